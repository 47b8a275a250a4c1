"""Markdown proposals, in our own layout and in those of other tools."""

import subprocess
import sys
from pathlib import Path

import pytest

from swarm_dao_core.errors import InputError
from swarm_dao_core.governance.proposal_file import read_proposal_file


def read(text, where="idea.md"):
    return read_proposal_file(text.encode(), where)


def scope(text):
    return read(f"# Add a total\n\n{text}\n").get("affected_paths")


@pytest.mark.parametrize(
    "rest",
    [
        "\n**Out of scope (do not touch):**\n\n- `pay/b.py`",
        "**Out of scope:**\n- `pay/b.py`",
        "Out of scope:\n- `pay/b.py`",
        "out of scope:\n- `pay/b.py`",
        "Out of scope: `pay/b.py`",
        "\n*Out of scope*\n\n- `pay/b.py`",
        "\nDo not touch these files.\n\n- `pay/b.py`",
        "\nDon't modify `pay/b.py`.",
        "### Non-goals\n- `pay/b.py`\n- A faster checkout",
        "### Files to leave alone\n- pay/b.py",
        "## Files NOT to modify\n- pay/b.py",
        "## Files (read-only)\n- pay/b.py",
        "## Out of scope\n### Files\n- pay/b.py",
        "## Out of scope\n**Files:**\n- pay/b.py",
        "## Future work\n**Files:**\n- pay/b.py",
        "- Out of scope:\n- pay/b.py",
        "- **Do not touch**\n- pay/b.py",
        "- `pay/b.py` - shouldn't be touched",
        "- `pay/b.py` stays the same",
        "- Read: `pay/b.py`",
        "- Out of scope:\n  - `pay/b.py`",
        "- **Excluded**\n  - `pay/b.py`",
        "- Do not touch `pay/b.py`",
        "- No changes to `pay/b.py`",
        "- `pay/b.py` (do not touch)",
        "- `pay/b.py` must not be changed",
        "- pay/b.py: unchanged",
        "<!-- - pay/b.py -->",
    ],
)
def test_what_is_left_out_never_adds_to_the_scope(rest):
    assert scope(f"## Scope\n\n- `app/a.py`\n{rest}") == ["app/a.py"]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("  - `app/a.py`\n  - README.md", "app/a.py README.md"),
        ("    - app/a.py\n    - LICENSE", "app/a.py LICENSE"),
        ("• app/a.py\n• `docs`", "app/a.py docs"),
        ("-\xa0a.py\n##\xa0Files\n-\xa0b.py", "a.py b.py"),
        ("### Out of scope\n- c.py\n\n**In scope:**\n- a.py\n## Files: `b.py`", "a.py b.py"),
        ("app/a.py\napp/b.py", "app/a.py app/b.py"),
        ("- app/a.py, app/b.py and .gitignore", "app/a.py app/b.py .gitignore"),
        ("- app/__init__.py\n- app/**/*.py\n- **/*.md\n- app/\\_x.py", "app/__init__.py app/**/*.py **/*.md app/_x.py"),
        ("- `app/(shop)/[id]/page.tsx`", "app/(shop)/[id]/page.tsx"),
        ("- `app/`\n  - `a.py`\n  - `ui/`\n    - `b.py`", "app/a.py app/ui/b.py"),
        ("- `app/`\n  - Modify: `a.py`", "app/a.py"),
        ("- `app/a.py:10-20` - add `total()`\n  - Round it in `money()`", "app/a.py"),
        ("- `old.py` → `new.py`\n- `a.py` (new), `b.py`", "old.py new.py a.py b.py"),
        ("- [x] Modify `a.py`\n- **Create:** `b.py`\n- None", "a.py b.py"),
        ("These files change:\n\n1. **a.py** (small)", "a.py"),
        ("### Backend\n- a.py\n### `b.py`\n- Add a total", "a.py b.py"),
        ("<details>\n<summary>Files</summary>\n- a.py\n</details>", "a.py"),
        ("| Action | File |\n|---|---|\n| Edit | a.py |\n| Unchanged | b.py |", "a.py"),
        ("| In scope | Out of scope |\n|---|---|\n| a.py | b.py |", "a.py"),
        (
            "```\napp/\n├── a.py  # new\n│         # and small\n└── ui/\n    └── b.py    # new\n```",
            "app/a.py app/ui/b.py",
        ),
        ("Strip `<!--` first.\n\n- a.py\n\n## Files to create\n- b.py", "a.py b.py"),
    ],
)
def test_an_entry_is_read_as_written(text, paths):
    assert scope(f"## Paths\n\n{text}") == paths.split()


@pytest.mark.parametrize(
    "entry",
    [
        "- The login page",
        "- Node.js support",
        "- https://example.invalid/x",
        "- /etc/app.conf",
        "- `app/{b,c}.py`",
        "- `app/<name>.py`",
        "- ~~app/b.py~~",
        "- ❌ `app/b.py`",
        "- `lib/**` except the parser",
        "- `lib/` (not `lib/pay/`)",
        "- `lib/b.py`, and its tests",
        "- `lib/b.py` with `lib/c.py`",
        "- `lib/b.py`: old, do not touch",
        "- Hors sujet: `lib/b.py`",
        "  - `lib/b.py`",
    ],
)
def test_an_entry_that_is_not_understood_is_named_with_its_line(entry):
    with pytest.raises(InputError, match=r"\(line 7\)") as error:
        read(f"---\ntype: bug-fix\n---\n# T\n## Paths\n- `app/a.py`\n{entry}\n")

    assert entry.strip(" -") in str(error.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("## Scope\n- a.py\n### Hors sujet\n- b.py", '"b.py" under "Hors sujet"'),
        ("## Scope\n- a.py\n\n**Hors sujet:** `b.py`", 'under "Hors sujet"'),
        ("## Scope\n- a.py\n\nNothing below may move.\n\n- b.py", 'under "Nothing below'),
        ("## Scope\n- a.py\n\nWe also edit `lib/b.py`.", "We also edit"),
        ("## Scope\n- a.py\n\n*Hors sujet*\n\n- b.py", "Hors sujet"),
        ("## Scope\n- a.py\n### Files of the pay team\n- b.py", "pay team"),
        ("## Paths\n| a.py | x |\n|--|--|\n| b.py | y |", "a table's heading"),
        ("## Paths\n<!-- List them. -->", "an empty scope is the whole tree"),
        ("## Scope\n- a.py\n\n**Out of scope:**\n\n**Backend:**\n- b.py", '"b.py" under "Backend"'),
        ("## Scope\nThe checkout.", "an empty scope is the whole tree"),
        ("## Out of scope\n- `pay/b.py`", "an empty scope is the whole tree"),
        ("## Files in play\n- `app/a.py`", 'under "Files in play"'),
        ("## Scope\n- `app/`\n## Out of scope\n- `app/b.py`", 'leaves out "app/b.py"'),
        ("## Scope\n- `app`\n## Do not touch\n- `app/pay`", 'leaves out "app/pay"'),
        ("## Scope\n- a.py\n## Do not touch without asking\n### Files\n- b.py", '"b.py" under "Do not touch'),
        ("<!-- a note\n\n## Paths\n- a.py", "line 3: a comment is never closed"),
        ("```\nsample\n\n## Paths\n- a.py", "line 3: a code block is never closed"),
        ("- " * 30 + "deep\n\n## Paths\n- a.py", "nested too deeply"),
    ],
)
def test_a_scope_in_doubt_stops_and_front_matter_settles_it(text, cause):
    with pytest.raises(InputError, match=cause):
        scope(text)
    if "never" not in cause and "deeply" not in cause:
        assert read(f"---\npaths: a.py, docs/\n---\n# T\n{text}")["affected_paths"] == ("a.py", "docs/")


@pytest.mark.parametrize("title", ["Remove files", "Do not touch", "Rollback plan"])
def test_a_title_that_reads_like_a_section_is_still_the_title(title):
    fields = read(f"# {title}\n\n- A remark\n\n## Paths\n- a.py")

    assert (fields["title"], fields["affected_paths"]) == (title, ["a.py"])


OPENSPEC = """## Why
Totals are added by hand.

## What Changes
- Add `total`

## Impact
- Affected specs: `specs/cart`
- Affected code:
  - `src/cart.ts` (new command)
- Tests: `test/cart.test.ts`
- `Makefile`: a new target
- Shoppers see a total.
"""
SPEC_KIT = """# Feature Specification: Cart total

**Feature Branch**: `001-total`
**Status**: Draft

### User Story 1 (Priority: P1)
**Why this priority**: It is asked for.

**Acceptance Scenarios**:

1. Two items add up.

### User Story 2
**Acceptance Scenarios**:
1. No item is zero.

## Success Criteria *(mandatory)*
- Under 1 s
"""
MADR = """---
status: accepted
date: 2024-05-01
---
# Keep totals in cents

## Context and Problem Statement
Floats drift.

## Decision Outcome
### Confirmation
No float is stored.
"""
RFC = "- Feature Name: N/A\n\n# Summary\nSum.\n\n# Motivation\n[motivation]: #motivation\n\nLoops."
KEP = """<!--
# How to fill this in
-->
# KEP-12: Sum requests
## Motivation
<!-- Say why. -->
Quotas drift.
### Goals
- One sum
### Non-Goals
- `spec.limits`
"""
FORM = (
    "### Package\n\ncart\n\n### What happened?\n\nIt is off by one. Always.\n\n"
    "### Expected behavior\n\nIt adds up.\n\n### Affected files\n\n_No response_"
)
PLAN = """# Plan: Sum the cart
## Context
There is no total.
### Task 1: Make the view read-only
**Files:**
- Create: `src/sum.py`
- Test: `tests/test_sum.py`

- [ ] **Step 1: Write the test**

```python
# Paths
```
## Verification
- The tests pass
"""


@pytest.mark.parametrize(
    ("text", "where", "expected"),
    [
        (
            OPENSPEC,
            "changes/2024-05-01-add-total/proposal.md",
            ("Add total", "Totals are added by hand.", None, ["src/cart.ts", "test/cart.test.ts", "Makefile"]),
        ),
        (SPEC_KIT, "spec.md", ("Cart total", None, ["Two items add up.", "No item is zero."], None)),
        (MADR, "0001.md", ("Keep totals in cents", "Floats drift.", ["No float is stored."], None)),
        (RFC, "text/0012-iter-sum.md", ("Iter sum", "Loops.", None, None)),
        (KEP, "README.md", ("KEP-12: Sum requests", "Quotas drift.", ["One sum"], None)),
        (FORM, "-", ("It is off by one", "It is off by one. Always.", ["It adds up."], None)),
        (PLAN, "a.md", ("Sum the cart", "There is no total.", ["The tests pass"], ["src/sum.py", "tests/test_sum.py"])),
    ],
    ids=["openspec", "spec-kit", "madr", "rfc", "kep", "form", "plan"],
)
def test_other_tools_documents_give_their_title_problem_criteria_and_paths(text, where, expected):
    fields = read(text, where)

    assert tuple(map(fields.get, ("title", "problem_statement", "acceptance_criteria", "affected_paths"))) == expected


@pytest.mark.parametrize(
    "header",
    [
        "titre: Somme\nstatut: brouillon",
        "id: 058\ndepends_on: [020, 059]",
        "status: draft\ntype: feature\nscope: backend\nsupersedes: 3\nby: Author",
        "layout: post\npath: /blog/a.html\nmetrics: true\ntags:\n  - cart",
    ],
)
def test_foreign_front_matter_is_kept_as_text_and_fills_nothing(header):
    assert read(f"---\n{header}\n---\n# Sum") == {"title": "Sum", "description": f"{header}\n\n# Sum"}


def test_our_keys_are_read_beside_foreign_ones():
    fields = read("---\nstatus: draft\ntype: bug-fix\ndepends_on: 3\npaths:\n- a.py\n---\n# Sum")

    assert (fields["depends_on"], fields["affected_paths"]) == ((3,), ("a.py",))
    assert fields["description"] == "status: draft\n\n# Sum"
    with pytest.raises(InputError, match='Unknown key "pahts"'):
        read("---\nstatus: draft\npahts: [a.py]\n---\n# Sum")


def test_criteria_keep_their_code_and_what_is_nested_in_them():
    text = "# T\n## Acceptance criteria\n  - `<!-- x -->` stays <!-- this goes -->\n  - It prints\n    - the sum"

    assert read(text)["acceptance_criteria"] == ["`<!-- x -->` stays", "It prints - the sum"]


def test_the_example_fills_each_of_its_fields():
    fields = read((Path(__file__).parents[2] / "examples/proposal.md").read_text())

    assert (fields["title"], fields["type"]) == ("Filter the list by author", "product-feature")
    assert fields["problem_statement"].startswith("After a round table")
    assert (len(fields["acceptance_criteria"]), len(fields["affected_paths"])) == (2, 2)


def test_deciding_does_not_load_the_parser():
    code = "import sys, swarm_dao_core.operations.decisions.decide; sys.exit('markdown_it' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

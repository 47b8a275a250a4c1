import json

import pytest

from swarm_dao_core import InputError
from swarm_dao_core.governance.config import read_config
from swarm_dao_core.governance.proposal_file import read_proposal_file
from tests.support.panel import PROPOSAL, make_dao

CONFIG = {"mode": "enforce", "criticalPaths": ["src/pay/**"], "agentOverrides": {"critic": {"weight": 5}}}
DOCUMENT = """\
---
type: experiment
paths: [src/cache.py]
status: draft
---
# Cache the price list

## Problem
Each page view reads it again.

## Acceptance criteria
- [ ] A second view makes no query,
  even after a restart
- An edit shows within 5 s

## Rollback
Turn the flag off.

```
# Success metrics
- not a section
```
"""


def as_saved(text):
    return [
        b"\xef\xbb\xbf" + text.encode(),
        text.replace("\n", "\r\n").encode(),
        f"\n\n{text}\n\n".encode(),
    ]


@pytest.mark.parametrize(
    "data",
    [
        *as_saved(json.dumps(CONFIG, indent=2)),
        json.dumps(CONFIG).encode("utf-16"),
        b'{"Mode": "ENFORCE", "critical_paths": ["src\\\\pay\\\\**", ""], "agents": {"critic": {"Weight": 5}}}',
    ],
)
def test_a_config_as_people_save_it_reads_like_a_clean_one(data):
    assert read_config(data) == read_config(json.dumps(CONFIG).encode())
    assert read_config(data).mode == "enforce"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mdoe": "enforce"}', 'Unknown key "mdoe". Did you mean "mode"'),
        ('{"mode": "enforced"}', 'at mode: Unknown value "enforced". Did you mean "enforce"'),
        ('{"mode": "enforce", "MODE": "opt-in"}', "repeats"),
        ('{"mode": "enforce", "mode": "opt-in"}', "given twice"),
        ('{"mode": "enforce",}', "line 1, column"),
        ('{"criticalPaths": "src/**"}', "at criticalPaths: the value must be a list"),
        ('{"criticalPaths": [7]}', r"at criticalPaths\[0\]: the value must be text"),
        ('{"agents": {"critic": {"enabled": "false"}}}', "critic.enabled: the value must be true or false"),
        ('{"agents": {"critic": {"weight": 7.9}}}', "must be a whole number"),
        ('{"agents": {"critic": {"weight": true}}}', "must be a whole number"),
        ('{"agents": {"critic": {"weight": 11}}}', "from 1 to 10"),
        ('{"agents": {"critic": {"model": "exec:./x.sh"}}}', "A project cannot choose"),
        ("[]", "must be an object"),
        ("", "not valid JSON"),
        pytest.param("[" * 65 + "]" * 65, "64 levels", id="deep"),
        pytest.param("[" * 100_000, "64 levels", id="deeper"),
        pytest.param(" " * 1_048_577, "1024 KiB", id="large"),
    ],
)
def test_a_broken_config_is_named_and_never_defaulted(text, cause):
    with pytest.raises(InputError, match=cause):
        read_config(text.encode())


@pytest.mark.parametrize("data", [DOCUMENT.encode(), *as_saved(DOCUMENT)], ids=["clean", "bom", "crlf", "blank"])
def test_a_document_fills_the_fields_and_keeps_its_whole_text(data):
    content = make_dao().propose(**read_proposal_file(data, "idea.md")).content

    assert (content.title, content.type) == ("Cache the price list", "experiment")
    assert content.problem_statement == "Each page view reads it again."
    assert content.acceptance_criteria == (
        "A second view makes no query, even after a restart",
        "An edit shows within 5 s",
    )
    assert (content.affected_paths, content.success_metrics) == (("src/cache.py",), ())
    assert content.description == "status: draft\n\n" + DOCUMENT.split("---\n")[2].strip()


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("PEP: 1\nTitle: Faster start\n\nAbstract\n========\nText.", "Faster start"),
        ("- Feature Name: `lazy_load`\n\n# Summary\nText.", "lazy_load"),
        ("Faster start\n============\nText.", "Faster start"),
        ("## Summary\nText.", "Lazy loading"),
        ("---\ntitle: Fee market\ntype: Standards Track\n---\n## Abstract\nText.", "Fee market"),
        ("Load it late. Then start is quick.", "Load it late"),
    ],
)
def test_other_projects_documents_go_through(text, title):
    assert read_proposal_file(text.encode(), "docs/lazy-loading.md")["title"] == title


@pytest.mark.parametrize("header", ["tpye: bug-fix", "pahts: [a.py]", "type: bugfx", "type: feature"])
def test_a_slip_in_front_matter_is_refused(header):
    with pytest.raises(InputError, match="Unknown"):
        read_proposal_file(f"---\n{header}\n---\n# Title\nText.".encode(), "idea.md")


def test_prose_under_scope_is_named():
    text = "# T\n## Scope\nEverything.\n- The login page\n- `src/a.py` and more\n- docs/**\n- https://example.invalid/x"

    with pytest.raises(InputError, match=r'"The login page" \(line 4\), "https'):
        read_proposal_file(text.encode(), "idea.md")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"title": "x" * 301}, "limit of 300"),
        ({"title": "Clear\x1b[2J"}, r"U\+001B"),
        ({"title": "Two\nlines"}, r"U\+000A"),
        ({"title": "Turn \u202eround"}, r"U\+202E"),
        ({"title": "  "}, "title is empty"),
        ({"description": "é" * 131_073}, "256 KiB"),
        ({"type": "feature"}, "Choose from: product-feature"),
        ({"affected_paths": ["../outside"]}, "not a place inside"),
        ({"affected_paths": ["/etc/passwd"]}, "not a place inside"),
        ({"affected_paths": "src"}, "must be a list"),
        ({"depends_on": [4]}, 'no proposal "4"'),
    ],
)
def test_a_bad_proposal_is_refused_and_leaves_nothing(fields, cause):
    dao = make_dao()

    with pytest.raises(InputError, match=cause):
        dao.propose(**PROPOSAL | fields)
    assert not dao.store.streams()

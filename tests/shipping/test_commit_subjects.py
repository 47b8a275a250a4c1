"""What `ship` and `rollback` call their commits."""

from types import SimpleNamespace

import pytest

from swarm_dao_core.governance.content import Content
from swarm_dao_core.governance.proposal_file import title_from
from swarm_dao_core.governance.vocabulary import ProposalType
from swarm_dao_core.shipping.conventions import commit_message

LONG = "keep the total of a cart right when a discount, a voucher and a refund all apply to one of its lines on one day"


def subject(title, of="bug-fix", text="Why.", **more):
    content = Content(title=title, type=ProposalType(of), description=text)
    first, rest = commit_message(SimpleNamespace(content=content, name="1", uid="u"), title, **more).split("\n", 1)
    assert rest == "\nProposal: 1 (u)\n"
    return first


def test_a_long_title_is_whole_even_if_it_was_cut_from_the_description():
    assert subject(LONG) == subject(title_from(LONG), text=f"{LONG}. More.") == f"fix: {LONG}"


@pytest.mark.parametrize(
    ("title", "of", "paths", "expected"),
    [
        ("fix: count to one", "bug-fix", (), "fix: count to one"),
        ("feat(cart)!: Drop coupons", "product-feature", (), "feat(cart)!: drop coupons"),
        ("feat: count to one", "bug-fix", (), "fix: count to one"),
        ("perf: cache totals", "technical-change", (), "perf: cache totals"),
        ("Explain totals", "technical-change", ("docs/**", "README.md"), "docs: explain totals"),
        ("Cover totals", "technical-change", ("tests/**",), "test: cover totals"),
        ("Bump attrs", "technical-change", ("pyproject.toml", "uv.lock"), "build: bump attrs"),
        ("Split totals", "technical-change", ("docs/**", "src/**"), "refactor: split totals"),
    ],
)
def test_there_is_one_type_and_it_fits(title, of, paths, expected):
    assert subject(title, of, paths=paths) == expected


@pytest.mark.parametrize(
    "marker",
    ["[skip ci]", "[CI SKIP]", "[no ci]", "[skip actions]", "[ci-skip]", "***NO_CI***", "[skip [skip azp] ci]"],
)
def test_no_marker_skips_ci(marker):
    assert subject(f"{marker} Round totals {marker}") == "fix: round totals"
    assert subject(marker, kind="revert") == "revert: proposal 1"


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Round totals, closes #12", "fix: round totals, closes the issue #12"),
        ("#12 rounds wrongly", "fix: the issue #12 rounds wrongly"),
        ("Fixes [skip ci] shop/cart#12", "fix: fixes the issue shop/cart#12"),
        ("Implementing issues #1, #2", "fix: implementing the issue #1, #2"),
        ("RESOLVED: GH-3 and fix SHOP-4", "fix: RESOLVED: the issue GH-3 and fix the issue SHOP-4"),
        ("Close https://example.invalid/a/issues/5", "fix: close the issue https://example.invalid/a/issues/5"),
        ("Fix UTF-8 in items[skip], as in #12", "fix: fix UTF-8 in items[skip], as in #12"),
        ("Add a [skip link]", "fix: add a (skip link)"),
    ],
)
def test_no_issue_is_closed_and_no_other_word_is_lost(title, expected):
    assert subject(title) == expected


@pytest.mark.slow
def test_ship_and_rollback_write_such_subjects(shop):
    shop.approved("src/**", title=f"feat: {LONG}, closes #12 [skip ci]")
    shop.ship({"T1": [{"write": {"src/shop/other.py": "X = 1\n"}}]})
    shop.dao.rollback(1)

    subjects = shop.git("log", "--all", "--format=%s").splitlines()
    assert {f"{kind}: {LONG}, closes the issue #12" for kind in ("feat", "revert")} <= set(subjects)

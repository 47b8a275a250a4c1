import json

import attrs
import pytest

from swarm_dao_core.codec import from_stored
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Scores
from swarm_dao_core.governance.scoring import composite
from swarm_dao_core.governance.survey import Survey
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.decisions import rounds
from swarm_dao_core.paths import covers, critical_reach, overlap
from tests.support.panel import PROPOSAL, SEATS, make_dao, reply


def score(*rows):
    return composite(from_stored(row, Scores) for row in rows)


def axes(*values):
    return dict(zip(("userImpact", "businessImpact", "effort", "securityRisk", "confidence"), values, strict=False))


def test_halves_round_up_but_the_zone_uses_the_exact_score():
    result = score(axes(7, 6, 3, 2, 6.3333333))
    exactly_half = score(axes(8, 5, 4, 2, 7))

    assert (result.weighted, result.zone) == (6.9, "orange")
    assert (exactly_half.weighted, exactly_half.zone) == (7.0, "orange")


def test_only_ballots_with_all_five_axes_count():
    assert score(axes(10, 10, 0, 0, 10), axes(0, 0, 10, 10)).weighted == 10
    assert score(axes(1, 2, 3, 4)) is None


def test_scores_agree_with_the_original(outside_data):
    for line in (outside_data / "composite-scores.jsonl").read_text().splitlines():
        case = json.loads(line)
        result = score(*case["inputs"])
        assert (result.weighted, result.zone) == (case["weighted"], case["scoreZone"])


@pytest.mark.parametrize(
    ("fields", "scores", "zone"),
    [
        ({"type": "bug-fix"}, {}, "green"),
        ({}, {}, "orange"),
        ({"type": "security-change"}, {}, "red"),
        ({"type": "bug-fix"}, axes(5, 5, 5, 5, 5), "orange"),
        ({"type": "bug-fix"}, axes(1, 1, 9, 5, 1), "red"),
        ({"type": "bug-fix"}, axes(10, 10, 0, 7, 10), "red"),
        ({"affected_paths": ["src/**"]}, {}, "red"),
        ({"title": "Rotate Passwords"}, {}, "red"),
        ({"description": "Adds authentication."}, {}, "red"),
        ({"title": "Show the author in the tokenizer"}, {}, "orange"),
        ({"description": "Sort.\n<!--\nHow is security reviewed?\n-->"}, {}, "orange"),
        ({"description": "Sort.\n  ~~~c\n  next(token);\n  ```\n  ~~~\nDone."}, {}, "orange"),
        ({"title": "Drop [secret] from the log", "description": "It holds [secret]."}, {}, "orange"),
        ({"description": "```\na\n```\nHash each `password`.\n```\nb\n```"}, {}, "red"),
        ({"description": "Strip `<!--` from each token, and `-->` too."}, {}, "red"),
        ({"description": "```\n<!--\n```\nA new token. -->"}, {}, "red"),
        ({"description": "<!-- never closed\n```\nA new token."}, {}, "red"),
    ],
)
def test_the_zone_is_the_worst_that_anything_calls_for(fields, scores, zone):
    assert make_dao(dict.fromkeys(SEATS, reply(**scores))).decide(**PROPOSAL | fields).zone == zone


def test_a_round_that_opened_when_comments_counted_still_counts_them():
    dao = make_dao()
    proposal = dao.propose(**PROPOSAL | {"description": "Sort. <!-- security -->"})
    terms = attrs.evolve(rounds.new_terms(dao, Survey(proposal.content)), prose_only=False)
    ledger.change(dao, proposal.uid, lambda _: [events.RoundOpened(terms=terms)])

    assert (dao.decide(1).zone, dao.show(1).outcome) == ("red", "held")
    assert dao.verify()["problems"] == []


@pytest.mark.parametrize(
    ("scope", "path", "covered"),
    [
        ("src/auth", "src/auth/deep/a.py", True),
        ("src/auth", "src/author.py", False),
        ("*.md", "README.md", True),
        ("*.md", "docs/a.md", False),
        ("a.py", "src/a.py", False),
        ("**/*.md", "docs/a.md", True),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", True),
    ],
)
def test_a_scope_is_anchored_at_the_root(scope, path, covered):
    assert covers((scope,), path) is covered


@pytest.mark.parametrize(
    ("scope", "files", "reached"),
    [
        ("docs/**", [], False),
        ("docs/**", ["docs/secrets/key.txt"], True),
        ("SRC/Auth/new.py", [], True),
        ("src", [], True),
        ("src/**/*.py", [], True),
        ("src/*/login.py", [], True),
        ("app/.env.local", [], True),
        ("**", [], True),
        ("src/authors/**", [], False),
        ("*.md", [], False),
    ],
)
def test_reach_includes_critical_files_that_do_not_exist_yet(scope, files, reached):
    assert bool(critical_reach((scope,), ("src/auth/**", ".env*", "**/secrets/**"), files)) is reached


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("src/**", "src/a.py", True),
        ("src/ui", "src/ui/*.css", True),
        ("src/ui/**", "**/*.css", True),
        ("src/a.py", "src/b.py", False),
        ("src/a.py", "**/*.css", False),
        ("a/**", "ab/**", False),
    ],
)
def test_scopes_overlap(first, second, shared):
    assert overlap((first,), (second,)) is overlap((second,), (first,)) is shared

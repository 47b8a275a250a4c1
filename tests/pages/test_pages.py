"""What the pages say, in both formats."""

import itertools
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarm_dao_core import InputError, ModelError, NotFoundError
from swarm_dao_core.pages.drawing import spans_by_task, task_graph
from swarm_dao_core.planning.plan import Task
from tests.legacy.test_original import files as old_files
from tests.pages.conftest import MARKUP, OBJECTION, as_html, in_order, words
from tests.support.panel import PROPOSAL, SEATS, make_dao, outputs, reply


def test_the_verdict_comes_first_and_the_reasons_follow_in_order(contested, read):
    page = read(contested, 1)

    order = ["Approved", "Add a dark theme", "spec-writer: No reply.", "Dissent", "The contrast is too low."]
    order += ["Weighted votes", "75%", "9 for, of 12 cast", "80%", "Scores", "Gates", "Plan", "Timeline", "Cost of"]
    assert in_order(page, *order), page
    assert "6 ballots, 1 seat absent" in page


def test_one_unknown_cost_leaves_the_total_unknown(contested):
    assert "All rounds at least $0.0600 6,000 600 unknown" in words(contested.export(1).text)


def test_a_missed_quorum_shows_no_approval(read):
    dao = make_dao(dict.fromkeys(SEATS[1:], ModelError("Down.")))
    dao.decide(**PROPOSAL)

    page = read(dao, 1)

    assert all(part in page for part in ("No quorum", "20%", "missed"))
    assert "Approval" not in page


def test_the_rule_panel_shows_findings_and_never_votes_even_once_approved(read):
    dao = make_dao(model=None, files={"src/theme.py": ""})
    dao.decide(**PROPOSAL | {"acceptance_criteria": []})
    held = read(dao, 1)
    dao.approve(1)

    for page in (held, read(dao, 1)):
        assert all(part in page for part in ("No model reviewed this", "Rule panel", "--criterion"))
        assert not re.search("Weighted votes|Dissent|Scores", page)
    assert "rule panel" in read(dao)


def test_relayed_ballots_and_a_veto_are_told_in_the_list_too(read):
    dao = make_dao()
    for number in (1, 2):
        dao.propose(**PROPOSAL)
        dao.record(number, outputs())
    dao.veto(1, reason="Not this quarter.")

    assert all(part in read(dao, 1) for part in ("Vetoed", "Not this quarter.", "7 ballots relayed", "Unknown:"))
    assert all(part in read(dao) for part in ("Vetoed", "15 to 0, relayed"))


def test_an_objection_that_outlived_an_edit_is_still_dissent(read):
    dao = make_dao({"critic": reply("against", 9, "It loses data.")})
    dao.decide(**PROPOSAL)
    dao.update(1, description="Reworded.")

    assert re.search("Dissent.*earlier round.*It loses data", read(dao, 1))


def test_an_amendment_shows_its_change_and_no_plan(read):
    dao = make_dao()
    payload = {"type": "agent-update", "agentId": "critic", "changes": {"weight": 5}}
    dao.amend(title="Weigh the critic", description="It is often right.", payload=payload)
    dao.decide(1)

    page = read(dao, 1)

    assert re.search("Amends.*3 → 5", page)
    assert "Plan" not in page


def test_imported_proposals_say_so(read):
    dao = make_dao()
    dao.import_state(old_files())

    assert all("Imported." in read(dao, number) for number in (1, 2, 5))
    assert "never applied it" in read(dao, 1)
    assert "14 to 0, imported" in read(dao)


def test_an_empty_dao_has_no_score(read):
    page = read(make_dao())

    assert "No health score yet" in page
    assert "Decisions" not in page


def test_markup_stays_text_in_every_page(marked_up):
    for kind, options in itertools.product(("html", "markdown"), ({"ref": 1}, {"ref": None, "run": 1}, {"ref": None})):
        page = as_html(marked_up.dao, kind=kind, **options)

        assert MARKUP in words(page)
        assert not re.search(r"<(script|img|a|i|u|em|s)\b|<!--|<b id|<strong>bold|>Heading<|<li>item", page)
        assert kind == "html" or "@maintainer" not in page


def test_a_hold_leads_with_the_objection_and_stays_in_view_once_overridden(held, read):
    before = read(held, 1)
    held.approve(1)

    assert in_order(before.partition("Votes")[0], "Held for a person", "critic, against", OBJECTION)
    assert in_order(read(held, 1).partition("Next")[0], "Approved", OBJECTION, "Was held", "objection: critic voted")


def test_a_rejection_leads_with_its_reasons(read):
    dao = make_dao(dict.fromkeys(SEATS[1:], reply("against", 5, OBJECTION)))
    dao.decide(**PROPOSAL)

    assert in_order(read(dao, 1).partition("Votes")[0], "Rejected", OBJECTION)


def test_a_seats_findings_stand_with_its_dissent(read):
    fault = {"severity": "high", "description": "It is never read.", "path": "src/theme.py", "quote": "DARK = 1"}
    said = json.dumps(json.loads(reply("against", 3, OBJECTION)) | {"findings": [fault]})
    dao = make_dao({"critic": said}, files={"src/theme.py": "DARK = 1\n"})
    dao.decide(**PROPOSAL)

    dissent = read(dao, 1).partition("Dissent")[2].partition("Weighted votes")[0]

    assert in_order(dissent, OBJECTION, "High", "src/theme.py:1", "It is never read.", "DARK = 1", "Quoted:"), dissent
    assert dissent.count("It is never read.") == 1


def test_the_index_names_what_waits_and_its_tiles_add_up_to_its_list(held, read):
    held.host.replies = {}
    for title in ("Ready", "Started", "Stopped"):
        held.decide(**PROPOSAL | {"title": title, "affected_paths": [f"src/{title}.py"]})
    for number in (3, 4):
        held.execute(number)
    held.veto(4, reason="No.")

    tiles = re.findall(r'class="tile [^>]*><span>[^<]*</span><b>(\d+)', held.export().text)

    assert tiles == ["1", "1", "1", "1"]
    assert "| 1 | 1 | 1 | 1 |" in held.export(format="markdown").text
    first = read(held).partition("Next")[0]
    assert in_order(first, "Waiting for a person", "Held for a person", "Add a dark theme", OBJECTION)
    assert "Ready" not in first


def test_folders_that_are_not_this_machines_own_are_kept(read):
    dao = make_dao()
    text = r"Move /var/log/a.log to /srv/a.log, /home/web/b to /home/api/b and C:\data\c to D:\data\c."
    dao.propose(**PROPOSAL | {"description": text})

    assert text in read(dao, 1)


def test_bad_requests_are_named(contested):
    with pytest.raises(NotFoundError, match='no proposal "9"'):
        contested.export(9)
    with pytest.raises(InputError, match="Both"):
        contested.export(1, run=1)
    with pytest.raises(InputError, match="export_state"):
        contested.export(format="state")


@given(st.lists(st.sets(st.integers(0, 11), max_size=3), min_size=1, max_size=12))
def test_no_box_of_a_graph_covers_another_and_each_lies_right_of_those_it_needs(needs):
    tasks = [Task(id=str(n), title="", depends_on=tuple(str(m) for m in them if m < n)) for n, them in enumerate(needs)]

    graph = task_graph(tasks)

    boxes = graph["boxes"]
    assert all(boxes[needed]["x"] < boxes[task.id]["x"] for task in tasks for needed in task.depends_on)
    assert all(0 <= box["y"] <= graph["height"] - box["height"] for box in boxes.values())
    for one, other in itertools.combinations(boxes.values(), 2):
        assert one["x"] != other["x"] or abs(one["y"] - other["y"]) >= one["height"]


def test_the_wait_before_a_resume_takes_no_room():
    steps = [("00:00", "a", "working"), ("00:10", "a", "stopped"), ("50:00", None, "started")]
    steps += [("50:00", "a", "checking"), ("50:30", "a", "passed")]
    moments = [{"at": f"2027-01-01T00:{at}Z", "task": task, "event": event} for at, task, event in steps]

    assert {(s["state"], s["x"], s["width"]) for s in spans_by_task(moments)["a"]} == {
        ("working", 0, 25),
        ("checking", 25, 75),
    }

"""A command adds one log file, and what it gathers until then is seen by all and survives a kill."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core import Dao, MemoryStore, RecordError
from swarm_dao_core.record.entry import carrying, name_for
from swarm_dao_core.record.fold import fold_files
from tests.support.agents import CART, EMPTY_RAISES, finds
from tests.support.governed import SigningHost
from tests.support.panel import PROPOSAL, SEATS, ScriptedHost, make_dao

KILLED_ROUND = """
import os
from swarm_dao_cli import open_dao
from tests.support.panel import PROPOSAL, SEATS, ScriptedHost
class Dying(ScriptedHost):
    def ask(self, question):
        if question.role == SEATS[3]:
            os.kill(os.getpid(), 9)
        return super().ask(question)
open_dao(ROOT, host=Dying()).decide(**PROPOSAL)
"""
KILLED_SHIP = """
import os
from swarm_dao_cli import open_dao
from swarm_dao_core.operations.shipping.attempt import _Attempt
_Attempt._add_repair = lambda *_: os.kill(os.getpid(), 9)
open_dao(ROOT).ship(1, worker=RUNNER, model=RUNNER, checks=["true"])
"""


class Watching(SigningHost):
    """Notes who is asked, and does something `meanwhile`, once three seats have answered."""

    def __init__(self, meanwhile=None):
        super().__init__()
        self.meanwhile, self.roles = meanwhile, []

    def ask(self, question):
        self.roles.append(question.role)
        if question.role == SEATS[3] and self.meanwhile:
            self.meanwhile()
        return super().ask(question)


def kill_in(script, **names):
    given = "".join(f"{name} = {str(value)!r}\n" for name, value in names.items())
    done = subprocess.run([sys.executable, "-c", given + script], cwd=Path(__file__).parents[2], check=False)
    assert done.returncode == -9


def seen_by_git(repo):
    return repo.git("ls-files", "--cached", "--others", "--exclude-standard", ".dao/log").split()


def test_a_decision_is_one_file_that_still_says_who_spoke_when():
    dao = make_dao()
    decided = dao.decide(**PROPOSAL)

    [data] = dao.store.read(decided.uid).values()
    rows = dao.audit(1)
    assert json.loads(data)["format"] == 2
    assert [row["actor"] for row in rows if row["action"] == "ballot-cast"] == list(SEATS)
    assert decided.created_at == rows[0]["timestamp"] < rows[2]["timestamp"] < rows[3]["timestamp"] < decided.decided_at
    assert (dao.show(1).decided_at, dao.verify()["problems"]) == (decided.decided_at, [])


def test_a_kill_in_mid_round_loses_no_ballot_and_only_the_missing_seats_are_asked(repo):
    kill_in(KILLED_ROUND, ROOT=repo.root)
    dao = open_dao(repo.root, host=Watching())

    assert (len(dao.show(1).ballots), repo.git("status", "--porcelain")) == (3, "")
    assert ["draft" in note["reason"] for note in dao.verify()["notes"]] == [True]
    assert dao.decide(1).status == "controlled"
    assert (dao.host.roles, len(seen_by_git(repo))) == (list(SEATS[3:]), 1)
    assert (dao.verify()["problems"], dao.verify()["notes"]) == ([], [])


def test_a_kill_in_mid_ship_loses_no_finding(shop):
    shop.approved(CART)
    shop.agents.play({"T1": {"write": {CART: EMPTY_RAISES}}, "tracer": finds()})
    before = seen_by_git(shop)
    kill_in(KILLED_SHIP, ROOT=shop.root, RUNNER=shop.agents.runner)

    assert (seen_by_git(shop), "An empty cart now raises." in shop.run("show", 1).stdout) == (before, True)
    shop.dao.resume(1, give_up=True)
    [new] = {*seen_by_git(shop)} - {*before}
    assert "An empty cart now raises." in (shop.root / new).read_text()


def test_another_process_sees_a_round_in_progress_and_can_veto_it(repo):
    def veto():
        assert [row["status"] for row in repo.json("list")] == ["deliberating"]
        repo.run("veto", 1, "--reason", "Not now.")
        assert len(seen_by_git(repo)) == 1

    dao = open_dao(repo.root, host=Watching(veto))
    decided = dao.decide(**PROPOSAL)

    assert (decided.status, len(decided.ballots), dao.verify()["problems"]) == ("rejected", 3, [])


def test_a_round_goes_on_after_a_vote_and_a_merge_in_its_midst(repo, tmp_path):
    open_dao(repo.root).propose(**PROPOSAL)
    repo.commit()
    other = repo.clone(tmp_path / "other")
    open_dao(other.root).vote(1, position="for", reasoning="Yes.", voter="Author")
    other.commit()

    dao = open_dao(repo.root, host=Watching(lambda: repo.git("pull", "-q", str(other.root), "main")))
    decided = dao.decide(1)

    assert (decided.status, len(decided.ballots), len(decided.votes)) == ("controlled", 7, 1)
    assert dao.verify()["problems"] == []


def test_an_approval_in_mid_round_never_follows_a_draft_that_then_changes(repo):
    repo.git("switch", "-qc", "work")
    repo.write({"src/auth/login.py": "changed\n"})
    repo.commit()
    repo.git("switch", "-q", "main")

    def approve():
        seen = repo.json("approve", 1, "--head", "work", "--dry-run")["changeHash"]
        open_dao(repo.root, host=SigningHost()).approve_change(1, head="work", expect=seen, reason="Urgent.")

    dao = open_dao(repo.root, host=Watching(approve))
    dao.decide(**PROPOSAL)
    repo.git("merge", "-q", "work")

    assert (len(dao.show(1).ballots), dao.verify()["problems"]) == (7, [])


@pytest.mark.parametrize(
    "change",
    [
        lambda body: body["writes"][0].update(events=2),
        lambda body: body["writes"][0].update(at="2999-01-01T00:00:00.000Z"),
        lambda body: body.update(format=1),
        lambda body: body.update(carries=["{}"]),
    ],
)
def test_a_file_whose_parts_do_not_fit_is_damaged(change):
    dao = make_dao()
    uid = dao.decide(**PROPOSAL).uid
    [body] = map(json.loads, dao.store.read(uid).values())
    change(body)
    data = json.dumps(body).encode()

    with pytest.raises(RecordError, match="is damaged"):
        Dao(MemoryStore({uid: {f"0001-{hashlib.sha256(data).hexdigest()}.json": data}}), ScriptedHost()).show(uid)


def test_a_carried_file_counts_once_with_or_without_its_original():
    dao = make_dao()
    uid = dao.veto(dao.decide(**PROPOSAL).uid, reason="No.").uid
    (_, first), _ = sorted(dao.store.read(uid).items())
    name, data = carrying(fold_files(uid, dao.store.read(uid)).history.heads[0], [first])

    alone, both = (fold_files(uid, {name: data} | more) for more in ({}, {name_for(first): first}))

    assert alone.proposal == both.proposal
    assert (alone.proposal.status, len(alone.proposal.ballots)) == ("rejected", 7)
    assert alone.history.faults == both.history.faults == ()

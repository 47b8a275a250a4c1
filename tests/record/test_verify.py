import shutil

import attrs
import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core.governance import events
from swarm_dao_core.governance.ballot import Vote
from swarm_dao_core.governance.reports import Control
from swarm_dao_core.governance.rules import Thresholds
from swarm_dao_core.governance.tally import Member
from swarm_dao_core.governance.vocabulary import HumanApproval, Outcome, Position
from swarm_dao_core.record.entry import write_entry
from swarm_dao_core.record.fold import fold_files
from swarm_dao_core.record.rulebook import Amended
from tests.support.clones import configure, enact, passed, weight, weights
from tests.support.panel import PROPOSAL, SEATS, ScriptedHost, make_dao, reply
from tests.support.repo import Repo


def rewrite(dao, uid, kind, change):
    """Write a proposal's log again with sound hashes and one kind of event changed. Returns that file's name."""
    entries = fold_files(uid, dao.store.folders.pop(uid)).history.entries
    heads = []
    for old in entries:
        said = [change(event) if isinstance(event, kind) else event for event in old.events]
        entry, data = write_entry(uid, heads, said, at=old.at, by=old.by)
        dao.store.add(uid, entry.file, data)
        heads = [entry]
        if said != list(old.events):
            return entry.file
    raise AssertionError("nothing changed")


def only_problem(dao):
    [problem] = dao.verify()["problems"]
    return f"{problem['file']} {problem['reason']}"


def test_a_tally_that_the_votes_do_not_give_is_named_and_reaches_the_list():
    dao = make_dao({seat: reply("against") for seat in SEATS})
    uid = dao.decide(**PROPOSAL).uid
    file = rewrite(
        dao, uid, events.Tallied, lambda e: events.Tallied(verdict=attrs.evolve(e.verdict, outcome=Outcome.APPROVED))
    )
    assert dao.proposals().rows[0]["status"] == "approved"
    problem = only_problem(dao)
    assert file in problem
    assert "records approved" in problem
    assert "give rejected (0 to 15" in problem
    assert dao.proposals().rows[0]["status"] == "damaged"


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"thresholds": Thresholds(quorum_percent=60, approval_percent=55)}, "thresholds"),
        ({"risk_threshold": 10}, "risk threshold"),
        ({"human_approval": HumanApproval.NEVER}, "humanApproval"),
        ({"roster": tuple(Member(id=name, name=name, weight=1) for name in ("a", "b", "c"))}, "roster"),
        ({"roster": tuple(Member(id=name, name=name, weight=99) for name in SEATS)}, "weights"),
        ({"amendments": ("0" * 64,)}, "missing"),
    ],
)
def test_a_round_is_held_to_the_rules_then_in_force(changes, named):
    dao = make_dao()
    enact(dao, configure(approvalThreshold=80))
    uid = dao.decide(**PROPOSAL).uid
    enact(dao, configure(approvalThreshold=55))
    assert dao.verify()["ok"]
    rewrite(dao, uid, events.RoundOpened, lambda e: events.RoundOpened(terms=attrs.evolve(e.terms, **changes)))
    assert named in only_problem(dao)


def test_gates_that_could_not_have_passed_are_caught():
    dao = make_dao({seat: reply(risk=9) for seat in SEATS})
    enact(dao, configure(humanApproval="never"))
    blocked = dao.decide(**PROPOSAL | {"type": "security-change"})
    all_passed = Control(gates=tuple(attrs.evolve(gate, passed=True) for gate in blocked.control.gates))
    rewrite(dao, blocked.uid, events.GatesRan, lambda _: events.GatesRan(control=all_passed))
    assert "risk-threshold blocks" in only_problem(dao)


@pytest.mark.parametrize(
    ("event", "named"),
    [
        (events.Executed(result="Done."), "cannot be executed"),
        (events.Voted(vote=Vote(voter="a", position=Position.FOR, reasoning="", weight=99, at="")), "weight 99"),
    ],
)
def test_an_event_that_the_rules_forbid_is_caught(event, named):
    dao = make_dao()
    uid = dao.propose(**PROPOSAL).uid
    entry, data = write_entry(uid, fold_files(uid, dao.store.read(uid)).history.heads, [event], at="", by="")
    dao.store.add(uid, entry.file, data)
    assert named in only_problem(dao)


def test_an_entry_in_the_rules_counts_only_with_its_own_executed_proposal():
    dao = make_dao()
    executed = enact(dao, configure(grantDays=7))
    for uid in (passed(dao, weight("critic", 1)), executed, "f" * 16):
        entry, data = write_entry("rules", [], [Amended(proposal=uid, payload=weight("critic", 1))], at="", by="")
        dao.store.add("rules", entry.file, data)
    assert weights(dao)["critic"] == 3
    assert "its proposal ffffffffffffffff is missing" in only_problem(dao)


def test_without_git_the_log_itself_shows_every_removal_but_a_last_file():
    dao = make_dao()
    amendment = enact(dao, weight("critic", 5))
    first = dao.decide(**PROPOSAL).uid
    second = dao.propose(**PROPOSAL, depends_on=[first]).uid
    for stream, files in list(dao.store.folders.items()):
        for file in sorted(files)[: None if stream == "rules" else -1]:
            data = files.pop(file)
            assert not dao.verify()["ok"], (stream, file)
            files[file] = data
        if stream != second:
            del dao.store.folders[stream]
            assert not dao.verify()["ok"], stream
            dao.store.folders[stream] = files
    assert dao.verify()["ok"]
    assert dao.show(amendment).status == "executed"


@pytest.fixture
def dao(repo):
    """Two decided proposals, committed."""
    dao = open_dao(repo.root, host=ScriptedHost())
    for _ in range(2):
        dao.control(dao.deliberate(dao.propose(**PROPOSAL).uid).uid, with_dry_run=True)  # a file each
    repo.commit()
    return dao


def files_of(repo, dao, ref=1):
    return sorted((repo.root / ".dao/log" / dao.show(ref).uid).iterdir())


HARMS = {
    "edited": lambda files: files[1].write_bytes(files[1].read_bytes().replace(b'"for"', b'"against"')),
    "truncated": lambda files: files[1].write_bytes(files[1].read_bytes()[:100]),
    "emptied": lambda files: files[-1].write_bytes(b""),
    "middle removed": lambda files: files[1].unlink(),
    "last removed": lambda files: files[-1].unlink(),
    "folder removed": lambda files: shutil.rmtree(files[0].parent),
    "all removed": lambda files: shutil.rmtree(files[0].parents[2]),
}


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize("harm", HARMS)
def test_harm_is_named_and_the_advice_mends_it(repo, dao, harm, committed):
    files = files_of(repo, dao)
    dao.proposals()
    HARMS[harm](files)
    if committed:
        repo.commit()
    problems = dao.verify()["problems"]
    harmed = files[-1] if harm in {"emptied", "last removed"} else files[1]
    assert harmed.relative_to(repo.root).as_posix() in [problem["file"] for problem in problems]
    if harm != "all removed":
        assert [row["status"] for row in dao.proposals().rows if row["status"] != "damaged"] == ["controlled"]
    for problem in problems:
        repo.git(*problem["nextStep"].split("`")[1].split()[1:])
    assert dao.verify()["ok"]
    assert [row["status"] for row in dao.proposals().rows] == ["controlled"] * 2


def test_the_command_exits_3_and_names_the_file(repo, dao):
    assert repo.run("verify").stdout.startswith("VERIFIED  2 proposals")
    last = files_of(repo, dao)[-1]
    last.unlink()
    assert last.name in repo.run("verify", code=3).stdout
    shutil.rmtree(repo.root / ".dao")
    assert not repo.json("verify", code=3)["ok"]


def test_a_merge_that_throws_away_a_veto_is_caught(repo, dao):
    repo.git("switch", "-qc", "doubts")
    dao.veto(1, reason="No.")
    repo.commit()
    repo.git("switch", "-q", "main")
    assert dao.verify()["ok"]
    repo.git("merge", "-q", "-s", "ours", "--no-ff", "--no-edit", "doubts")
    assert "removed" in only_problem(dao)


def test_a_staged_file_is_missed_before_any_commit_and_in_a_subfolder(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    (tmp_path / "shop/.dao").mkdir(parents=True)
    dao = open_dao(tmp_path / "shop", host=ScriptedHost())
    dao.propose(**PROPOSAL)
    repo.git("add", "-A")
    assert dao.verify()["ok"]
    shutil.rmtree(tmp_path / "shop/.dao/log")
    assert "removed" in only_problem(dao)
    repo.git("commit", "-qm", "Add")
    repo.commit("Remove")
    assert only_problem(dao).startswith(".dao/log/")


def test_a_file_whose_parent_is_on_another_branch_is_only_mentioned(repo, dao):
    repo.git("switch", "-qc", "work")
    dao.approve(1)
    repo.commit()
    dao.veto(1, reason="No.")
    picked = repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("cherry-pick", picked)
    report = dao.verify()
    assert report["ok"]
    assert report["notes"][0]["reason"].startswith("incomplete")
    repo.git("branch", "-D", "work")
    assert "parent" in only_problem(dao)


def test_a_governance_change_that_names_the_files_lets_them_go(repo, dao):
    folder = files_of(repo, dao)[0].parent
    shutil.rmtree(folder)
    repo.commit()
    dao.host.clock = dao.host.clock.replace(year=2100)
    for scope, ok in (("**", False), (f".dao/log/{folder.name}", True)):
        uid = dao.decide(**PROPOSAL | {"type": "governance-change", "affected_paths": [scope]}).uid
        assert not dao.verify()["ok"]
        dao.approve(uid)
        assert dao.verify()["ok"] is ok


def test_an_uncommitted_entry_of_the_rules_is_missed_by_its_proposal(repo, dao):
    enact(dao, weight("critic", 5))
    repo.commit()
    enact(dao, weight("critic", 6))
    max((repo.root / ".dao/log/rules").iterdir()).unlink()
    assert "the rules' log does not list" in only_problem(dao)

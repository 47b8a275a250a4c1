"""Clones act at random and merge in any order: no conflict, no lost record, one state."""

import random
from contextlib import suppress

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core import InputError, RefusedError, proposal_json
from swarm_dao_core.governance import events
from swarm_dao_core.governance.vocabulary import AUTHORISED
from tests.support.clones import add, configure, fork, passed, pull, remove, weight
from tests.support.marks import slow_after
from tests.support.panel import PROPOSAL, SEATS, ScriptedHost, make_dao, outputs, reply

PAYLOADS = (weight("critic", 5), weight("delivery", 4), remove("delivery"), add("legal"), configure(quorumPercent=80))


def replies(chance):
    against = chance.choice((0.0, 0.0, 0.2, 0.6))
    return {
        seat: reply("against", chance.choice((3, 9))) if chance.random() < against else reply()
        for seat in SEATS
        if chance.random() > 0.1
    }


def act_at_random(dao, chance):
    rows = dao.proposals().rows
    uid = chance.choice([row for row in rows if row["status"] != "rejected"] or rows)["uid"]
    dao.host.replies = dict.fromkeys(SEATS, "No idea.") | replies(chance)
    vote = {"position": chance.choice(("for", "against")), "weight": chance.choice((1, 10)), "reasoning": "So."}
    acts = {
        lambda: dao.propose(**PROPOSAL): 1,
        lambda: passed(dao, chance.choice(PAYLOADS)): 1,
        lambda: dao.update(uid, title=chance.choice(("One theme", "Two themes"))): 2,
        lambda: dao.decide(uid): 5,
        lambda: dao.record(uid, outputs()[: chance.randint(1, 7)]): 1,
        lambda: dao.vote(uid, voter=chance.choice(("designer", "tester")), **vote): 3,
        lambda: dao.approve(uid): 5,
        lambda: dao.dry_run(uid): 1,
        lambda: dao.execute(uid): 6,
        lambda: dao.veto(uid, reason="No."): 0.5,
        lambda: dao.withdraw(uid): 0.3,
        lambda: dao.rollback(uid): 1,
    }
    with suppress(RefusedError, InputError):
        chance.choices(list(acts), list(acts.values()))[0]()


def start(dao):
    dao.propose(**PROPOSAL)
    dao.decide(**PROPOSAL | {"type": "security-change"})
    passed(dao, PAYLOADS[0])


def states(dao):
    return {row["uid"]: dao.show(row["uid"]) for row in dao.proposals().rows}


def view(dao):
    return [proposal_json(p) for p in states(dao).values()], dao.proposals().rows, dao.effective_config()


def check_nothing_is_lost(before, dao):
    """`before` holds each clone's proposals as they stood just before the last merges."""
    assert dao.verify()["problems"] == []
    for uid, now in states(dao).items():
        sides = [clone[uid] for clone in before if uid in clone]
        for side in sides:
            assert set(side.acts) <= set(now.acts)
            assert set(side.objections) <= set(now.objections)
            assert side.status != "rejected" or now.status == "rejected"
            if side.content == now.content and side.lineage.edits == now.lineage.edits:
                assert {vote.voter for vote in side.votes} <= {vote.voter for vote in now.votes}
        if now.status in AUTHORISED:
            # A merge never authorises what nobody did, nor drops an objection that no person has read.
            assert any(side.status in AUTHORISED and side.content == now.content for side in sides)
            assert now.approvals or not now.objections or now.ending
        elif now.outcome == "held":
            fork_of(dao).approve(uid)
        if now.status == "executed":
            assert now.did(events.Executed)
            assert not now.control.blockers
    assert {uid for clone in before for uid in clone} == states(dao).keys()


def fork_of(dao):
    copy = make_dao()
    for stream in dao.store.streams():
        copy.store.folders[stream] = dict(dao.store.read(stream))
    return copy


@pytest.mark.parametrize("seed", slow_after(10, range(60)))
def test_in_memory(seed):
    chance, origin = random.Random(seed), make_dao()
    start(origin)
    clones = [fork(origin) for _ in range(3)]
    for _ in range(30):
        dao, other = chance.sample(clones, 2)
        if chance.random() < 0.25:
            before = [states(dao), states(other)]
            check_nothing_is_lost(before, pull(dao, other))
        else:
            act_at_random(dao, chance)
    before = [states(dao) for dao in clones]
    ends = [pull(fork(dao), *chance.sample(clones, 3)) for dao in clones]
    check_nothing_is_lost(before, ends[0])
    assert view(ends[0]) == view(ends[1]) == view(ends[2])


@pytest.mark.parametrize("seed", slow_after(1, range(3)))
@pytest.mark.slow
def test_with_real_git(repo, tmp_path, seed):
    chance = random.Random(seed)
    start(open_dao(repo.root, host=ScriptedHost()))
    repo.commit()
    repos = [repo.clone(tmp_path / name) for name in "abc"]
    repos[0].git("config", "core.autocrlf", "true")
    daos = {one: open_dao(one.root, host=ScriptedHost()) for one in repos}
    written = set()

    def merge(into, other):
        into.git("pull", "-q", "--no-rebase", "--no-edit", str(other.root), "main")

    for _ in range(40):
        one, other = chance.sample(repos, 2)
        if chance.random() < 0.25:
            merge(one, other)
        else:
            act_at_random(daos[one], chance)
            written |= log_files(one)
            one.commit()
    before = [states(dao) for dao in daos.values()]
    for one in chance.sample(repos, 3):
        for other in chance.sample(repos, 3):
            merge(one, other)
    for one, dao in daos.items():
        assert log_files(one) == written
        check_nothing_is_lost(before, dao)
        assert view(dao) == view(daos[repos[0]])


def log_files(repo):
    return {path.relative_to(repo.root) for path in repo.root.glob(".dao/log/*/*")}

"""Landed is read from git, however a change was merged. It ends a grant, as an approved successor does."""

import pytest

from swarm_dao_core import RefusedError
from swarm_dao_core.operations.enforcement.guard import Guard
from tests.support.governed import LOGIN
from tests.support.panel import PROPOSAL, outputs, reply

LINES = [f"line {number}\n" for number in range(30)]


def edited(*places):
    return "".join("edited\n" if place in places else line for place, line in enumerate(LINES))


def approve(shop, ref=None, reason="It is urgent."):
    dao = shop.dao()
    dao.approve_change(ref, expect=dao.preview_change(ref).change_hash, reason=reason)
    shop.commit("Record the approval")


@pytest.fixture
def shop(shop):
    """Proposal 1 is granted, and its change is approved on `work` in two commits."""
    shop.write({LOGIN: edited()})
    shop.commit()
    shop.merge_to_main("--ff-only")
    shop.uid = shop.granted("src/auth/**")
    shop.write({LOGIN: edited(2)})
    shop.commit()
    shop.write({LOGIN: edited(2, 4), "src/auth/new.py": "NEW = 1\n"})
    shop.commit()
    approve(shop, 1)
    return shop


def land(shop, how):
    if how == "rebase":
        shop.git("rebase", "-q", "main")
    shop.git("switch", "-q", "main")
    shop.git(
        "merge", "-q", *{"merge": ["--no-ff", "--no-edit"], "squash": ["--squash"]}.get(how, ["--ff-only"]), "work"
    )
    return shop.commit("Squash") if how == "squash" else shop.git("rev-parse", "HEAD^" if how == "rebase" else "HEAD")


@pytest.mark.parametrize("base_moved", [False, True])
@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_change_lands_however_it_is_merged(shop, tmp_path, how, base_moved):
    shop.git("switch", "-q", "main")
    shop.write({LOGIN: edited(25)} if base_moved else {"notes.md": "Notes\n"})
    shop.commit()
    shop.git("switch", "-q", "work")
    assert shop.dao().show(1).landed is None
    assert shop.dao().proposals().rows[0]["landed"] is None

    commit = land(shop, how)
    shop.write({LOGIN: "rewritten later\n"})
    shop.commit()

    assert shop.dao().show(1).landed == shop.dao().proposals().rows[0]["landed"] == commit


def test_a_fresh_clone_that_lacks_the_approved_blobs_sees_a_squash(shop, tmp_path):
    shop.git("switch", "-q", "main")
    shop.write({LOGIN: edited(25)})
    shop.commit()
    commit = land(shop, "squash")
    fresh = type(shop)(tmp_path / "fresh", shop.key)
    shop.git("clone", "-q", "--no-local", "--single-branch", ".", str(fresh.root))

    assert fresh.json("show", 1)["landed"] == commit


@pytest.mark.parametrize("taken", [".dao/log", LOGIN])
def test_the_record_alone_or_a_part_of_the_change_has_not_landed(shop, taken):
    shop.git("switch", "-q", "main")
    shop.git("checkout", "work", "--", ".dao/log", taken)
    shop.commit()

    assert shop.dao().show(1).landed is None


def test_a_branch_that_is_moved_back_no_longer_holds_it(shop):
    before = shop.git("rev-parse", "main")
    land(shop, "merge")
    assert "landed" in shop.run("list").stdout

    shop.git("switch", "-q", "work")
    shop.git("branch", "-f", "main", before)

    assert "landed" not in shop.run("list").stdout


def test_a_revert_has_not_landed_because_the_old_text_was_once_there(shop):
    land(shop, "squash")
    shop.git("switch", "-qc", "undo")
    shop.git("revert", "--no-edit", "HEAD")
    approve(shop)

    assert [row["landed"] is None for row in shop.dao().proposals().rows] == [False, True]


@pytest.mark.slow
def test_a_landed_proposal_grants_nothing_ships_nothing_and_holds_nobody_up(shop):
    dao = shop.dao()
    guard = Guard(dao)
    later = dao.propose(**PROPOSAL | {"affected_paths": [LOGIN], "depends_on": [1]}).uid
    beside = dao.propose(**PROPOSAL | {"affected_paths": ["src/auth/new.py"]}).uid
    assert not guard.refusals(["src/auth/other.py"])
    assert dao.dry_run(later).dry_run.unmet_dependencies
    assert dao.dry_run(beside).dry_run.overlaps
    shop.commit()

    land(shop, "squash")

    assert "has landed" in guard.refusals(["src/auth/other.py"])[0].reason
    with pytest.raises(RefusedError, match="already landed"):
        dao.ship(1)
    assert not dao.dry_run(later).dry_run.unmet_dependencies
    assert not dao.dry_run(beside).dry_run.overlaps
    assert not dao.signals()
    assert "ship 1" not in dao.status()["nextStep"]
    dao.deliberate(later)
    dao.approve(later)
    assert dao.execute(later).status == "executed"


def test_a_grant_ends_when_its_successor_is_approved_and_not_before(shop):
    dao = shop.dao()
    guard = Guard(dao)
    successor = dao.propose(**PROPOSAL | {"affected_paths": ["src/payment/**"], "supersedes": 1}).uid
    assert dao.deliberate(successor).outcome == "held"
    assert not guard.refusals([LOGIN])

    dao.approve(successor)

    assert "superseded by proposal 2" in guard.refusals([LOGIN])[0].reason
    assert dao.grant(1).ended


@pytest.mark.slow
def test_status_lists_an_override_of_the_quorum_until_it_is_reviewed(shop):
    land(shop, "merge")
    shop.git("switch", "-qc", "hotfix")
    dao = shop.dao()
    uid = dao.propose(**PROPOSAL | {"affected_paths": [LOGIN]}).uid
    dao.record(uid, outputs(**dict.fromkeys(("strategist", "architect", "critic"), reply("abstain"))))
    shop.change_login()
    approve(shop, reason="The models are down.")
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--squash", "hotfix")
    shop.commit()

    status = shop.json("status")
    assert [(row["id"], row["override"]) for row in status["overridden"]] == [(2, "The models are down.")]
    assert "`swarm-dao review 2`" in status["nextStep"]
    assert "The models are down." in dao.export(2).text

    assert shop.json("review", 2, "--check", "true")["review"]["changes"] == [LOGIN]
    assert shop.json("status")["overridden"] == []
    assert shop.json("show", 2)["override"] == "The models are down."

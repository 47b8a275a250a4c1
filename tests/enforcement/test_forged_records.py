"""What the author of a branch can and cannot do with records alone."""

import json
import shutil

import attrs
import pytest

from swarm_dao_cli.host.enforcement.signatures import read_key
from swarm_dao_core import ConfirmedBy
from swarm_dao_core.governance import events
from swarm_dao_core.governance.vocabulary import Status
from swarm_dao_core.operations import ledger
from swarm_dao_core.operations.enforcement.approve import open_for
from swarm_dao_core.operations.enforcement.guard import Guard
from swarm_dao_core.record.entry import write_entry
from swarm_dao_core.record.rulebook import Amended, fold_rules
from swarm_dao_core.text import timestamp
from tests.support.governed import LOGIN, NEVER, Governed, make_key
from tests.support.panel import PROPOSAL, outputs
from tests.support.repo import Repo

NOT_SIGNED = "has a signature that no approver"
ASK = {"type": "config-update", "changes": {"humanApproval": "red-zone"}}


def last_record(shop, uid):
    return max((shop.root / ".dao/log" / uid).iterdir())


def list_amendment(shop, uid, payload):
    dao = shop.dao()
    heads = fold_rules(dao.store.read).history.heads
    entry, data = write_entry("rules", heads, [Amended(proposal=uid, payload=payload)], at=dao.now(), by="Author")
    shop.write({f".dao/log/rules/{entry.file}": data})


def change_without_a_person(shop):
    """The seats approve it, and its review passes."""
    uid = shop.held()
    assert shop.dao().show(uid).outcome == "approved"
    shop.change_login()
    shop.reviewed(uid)
    shop.commit()


def approved_change(shop, **host):
    """The proposal's uid, and the event that approves a change to the login."""
    shop.change_login()
    dao = shop.dao()
    change = dao.preview_change()
    opened = change.proposal or open_for(dao, change)  # in a file of its own, so that the approval's can be replaced
    uid = shop.approve_change(opened.uid, **host)
    return uid, shop.dao().show(uid).happened(events.ChangeApproved)[-1]


def reworded(event, **changes):
    return attrs.evolve(event, confirmation=attrs.evolve(event.confirmation, **changes))


def test_a_terminal_approval_counts_at_commit_but_not_in_ci(shop):
    shop.write({LOGIN: "changed"})
    shop.approve_change(signed=False, commit=False)
    assert shop.staged_refusals() == ""
    shop.commit()
    assert "has only a terminal confirmation" in shop.refusals()


@pytest.mark.parametrize("name", ["Author", "Maintainer"])
def test_a_key_that_the_same_branch_adds_signs_nothing(shop, tmp_path, name):
    own = make_key(tmp_path / "own")
    config = {"mode": "enforce", "approvers": {name: read_key(str(own)).public}, "projectId": shop.project_id}
    shop.write({".dao/config.json": json.dumps(config)})
    shop.granted(LOGIN, ".dao/config.json", kind="governance-change", key=own, person=name)
    shop.write({LOGIN: "changed"})
    assert shop.staged_refusals().count(NOT_SIGNED) == 2
    shop.approve_change(key=own, person=name)
    assert shop.refusals().count(NOT_SIGNED) == 2


def test_a_signature_cannot_move_to_a_twin_proposal(shop):
    shop.granted()
    first, event = approved_change(shop)
    word = shop.dao().show(first).approvals[0]
    shutil.rmtree(shop.root / ".dao/log" / first)
    shop.forge(shop.held(), events.Approved(confirmation=word), event)
    shop.commit()
    assert NOT_SIGNED in shop.refusals()
    assert NOT_SIGNED in shop.dao().guard([LOGIN])[0].reason


def test_a_signature_cannot_move_to_other_contents(shop):
    uid, event = approved_change(shop)
    shop.change_login("never read")
    other = shop.dao().preview_change()
    last_record(shop, uid).unlink()
    shop.forge(uid, attrs.evolve(event, files=other.files))
    shop.commit()
    assert "does not match the files that it lists" in shop.refusals()
    last_record(shop, uid).unlink()
    shop.forge(uid, reworded(attrs.evolve(event, files=other.files), change_hash=other.change_hash))
    shop.commit()
    assert NOT_SIGNED in shop.refusals()


def test_the_word_for_a_change_gives_no_grant(shop):
    shop.dao().propose(**PROPOSAL | {"affected_paths": ["src/auth/**"]})
    uid, event = approved_change(shop)
    shop.dao().deliberate(uid)
    shop.forge(uid, events.Approved(confirmation=event.confirmation))
    assert NOT_SIGNED in shop.dao().guard(["src/auth/other.py"])[0].reason


def test_an_approval_cannot_be_copied_from_another_project_of_the_same_approver(shop, tmp_path):
    other = Governed.over(Repo.create(tmp_path / "other"), shop.key)
    approved_change(other)
    assert other.refusals() == ""
    shutil.copytree(other.root / ".dao/log", shop.root / ".dao/log")
    shop.change_login()
    assert "is for another project" in shop.refusals()


def test_a_signed_veto_cannot_become_an_approval(shop):
    uid = shop.held()
    shop.run("veto", uid, "--reason", "No", "--key", shop.key)
    word = shop.dao().show(uid).ending.event.confirmation
    assert word.kind == "signed"
    last_record(shop, uid).unlink()
    shop.forge(uid, events.Approved(confirmation=word))
    shop.write({LOGIN: "changed"})
    assert NOT_SIGNED in shop.staged_refusals()


def test_a_forge_approval_is_not_believed_from_the_record_alone(shop):
    uid, event = approved_change(shop, signed=False)
    last_record(shop, uid).unlink()
    shop.forge(uid, reworded(event, kind=ConfirmedBy.FORGE, proof="comment 1"))
    shop.commit()
    assert "that the forge has not confirmed" in shop.refusals()


def test_a_lapsed_grant_is_revived_by_nothing_but_a_new_signature(shop):
    uid = shop.granted(days=-15)
    shop.write({LOGIN: "changed"})
    assert "has lapsed" in shop.staged_refusals()
    word = shop.dao().show(uid).approvals[0]
    shop.forge(uid, events.Approved(confirmation=word))
    shop.forge(uid, events.Approved(confirmation=attrs.evolve(word, at=timestamp(shop.dao().host.now()))))
    assert NOT_SIGNED in shop.staged_refusals()
    shop.dao().approve(uid)
    assert shop.staged_refusals() == ""


def test_so_is_a_lapsed_approval_of_a_change(shop):
    uid, event = approved_change(shop, days=-15)
    shop.forge(uid, event)
    shop.forge(uid, reworded(event, at=timestamp(shop.dao().host.now())))
    shop.commit()
    assert "has lapsed" in shop.refusals()
    shop.approve_change()
    assert shop.refusals() == ""


def test_future_times_are_refused(shop):
    approved_change(shop, days=30)
    assert "approval is dated in the future" in shop.refusals()
    assert ".json is dated in the future" in shop.refusals()


def test_a_veto_on_the_base_reaches_a_branch_that_left_before_it_and_forks_round_it(shop):
    uid = shop.granted()
    shop.publish()
    shop.change_login()
    shop.approve_change(uid)
    assert shop.refusals() == ""
    shop.git("switch", "-q", "main")
    shop.dao().veto(uid, reason="No")
    shop.commit()
    shop.git("switch", "-q", "work")
    assert "its proposal is vetoed" in shop.refusals()
    shop.dao().approve(uid)
    shop.forge(uid, events.Executed(result="Done"))
    shop.commit()
    assert "its proposal is vetoed" in shop.refusals()


def test_a_veto_pushed_to_the_branch_survives_its_deletion(shop):
    uid, _ = approved_change(shop)
    shop.dao().veto(uid, reason="No")
    shop.commit()
    last_record(shop, uid).unlink()
    shop.commit()
    assert "its proposal is vetoed" in shop.refusals()


def test_an_unstaged_veto_stops_the_commit(shop):
    uid = shop.granted()
    shop.write({LOGIN: "changed"})
    shop.git("add", "-A")
    shop.dao().veto(uid, reason="No")
    assert "is vetoed" in shop.dao().check().refusals[0].reason


def test_a_deleted_or_edited_record_fails_even_under_a_governance_grant(shop):
    uid = shop.held()
    shop.granted("**", kind="governance-change")
    shop.publish()
    record = last_record(shop, uid)
    original = record.read_bytes()
    record.unlink()
    assert "is a record, and is deleted" in shop.staged_refusals()
    shop.commit()
    assert "is a record, and is deleted" in shop.refusals()
    record.write_bytes(original + b" ")
    shop.commit()
    assert "is a record, and is edited" in shop.refusals()
    record.write_bytes(original.replace(b"\n", b"\r\n"))
    shop.commit()
    assert shop.refusals() == ""


def test_a_damaged_record_may_be_restored_or_removed_under_an_approved_change(shop):
    record = last_record(shop, shop.held())
    original = record.read_bytes()
    record.write_bytes(b"damaged")
    shop.publish()
    record.write_bytes(original)
    assert shop.staged_refusals() == ""
    record.unlink()
    shop.commit()
    shop.granted(".dao/log/**", kind="governance-change")
    shop.commit()
    assert "(rule a damaged record), and nobody has approved" in shop.refusals()
    shop.approve_change()
    assert shop.refusals() == ""


@pytest.mark.parametrize("name", ["log/notes.txt", "log/0123456789abcdef/0001-x.json", "LOG/rules/x", "log/rules/a/b"])
def test_only_valid_records_are_added(shop, name):
    shop.write({f".dao/{name}": "{}"})
    assert f".dao/{name} is " in shop.staged_refusals()


def test_a_tally_that_the_ballots_do_not_give_is_not_a_valid_record(shop):
    uid = shop.held()
    verdict = shop.dao().show(uid).verdict
    shop.forge(uid, events.Tallied(verdict=attrs.evolve(verdict, outcome="approved", holds=())))
    assert "but the votes give held" in shop.staged_refusals()


def test_a_second_beginning_cannot_push_out_a_vetoed_history(shop):
    uid = shop.granted()
    shop.dao().veto(uid, reason="No")
    shop.publish()
    first = ledger.read_folder(shop.dao(), uid).history.entries[0]
    entry, data = write_entry(uid, [], first.events, at=first.at, by="Author")
    shop.write({f".dao/log/{uid}/{entry.file}": data})
    shop.change_login()
    assert "is not a valid record" in shop.refusals()
    assert f"{LOGIN} is critical" in shop.refusals()


def test_a_signed_amendment_counts_once_it_is_on_the_base(shop):
    shop.amended(NEVER)
    shop.commit()
    assert shop.refusals() == ""
    change_without_a_person(shop)
    assert "nobody has approved" in shop.refusals()
    shop.git("branch", "-f", "main", "HEAD~2")
    assert shop.refusals() == ""


def test_relayed_ballots_need_a_person_even_under_full_autonomy(shop):
    shop.amended(NEVER)
    shop.publish()
    dao = shop.dao()
    uid = dao.propose(**PROPOSAL | {"affected_paths": ["lib/**"]}).uid
    assert dao.record(uid, outputs()).outcome == "approved"
    shop.write({"lib/secrets/key": ""})
    assert "has no person's approval" in shop.staged_refusals()


def imported_copy(shop, uid, stream):
    """An old record that claims all that a real proposal has, its models' ballots included."""
    real = shop.dao().show(uid)
    round_ = events.OldRound(terms=real.round.terms, ballots=tuple(real.ballots), absences=(), verdict=real.verdict)
    original = {"proposal": {"id": 9, "status": "approved"}, "audit": []}
    event = events.Imported(
        number=9,
        content=real.content,
        status=Status.APPROVED,
        created_at=real.created_at,
        original=original,
        round=round_,
    )
    entry, data = write_entry(stream, [], [event], at=shop.dao().now(), by="Author")
    shop.write({f".dao/log/{stream}/{entry.file}": data})


@pytest.mark.slow
def test_an_imported_record_needs_a_person_even_under_full_autonomy(shop):
    shop.amended(NEVER)
    shop.publish()
    uid = shop.held()
    imported_copy(shop, uid, "a" * 16)
    shutil.rmtree(shop.root / ".dao/log" / uid)
    shop.change_login()
    shop.reviewed("a" * 16)
    shop.commit()
    assert "nobody has approved" in shop.refusals()
    shop.approve_change("a" * 16)
    assert shop.refusals() == ""


def test_an_import_cannot_start_a_vetoed_proposal_afresh(shop):
    uid = shop.granted()
    shop.dao().veto(uid, reason="No")
    shop.publish()
    imported_copy(shop, uid, uid)
    shop.change_login()
    assert "is not a valid record" in shop.refusals()
    assert f"{LOGIN} is critical" in shop.refusals()


def test_a_forged_amendment_fails_and_loosens_nothing_if_planted(shop):
    shop.amended(NEVER, signed=False)
    shop.commit()
    assert "amends the rules, and proposal 1 has only a terminal confirmation" in shop.refusals()
    shop.merge_to_main()
    change_without_a_person(shop)
    assert "nobody has approved" in shop.refusals()


def test_an_amendment_cannot_borrow_another_proposals_signature(shop):
    list_amendment(shop, shop.granted("docs/**", kind="governance-change"), NEVER)
    shop.commit()
    assert "is an amendment that no proposal carries" in shop.refusals()


@pytest.mark.parametrize("trick", ["repeats", "undoes"])
def test_a_tightening_is_undone_by_neither_a_replay_nor_a_forged_rollback(shop, trick):
    loose, tight = shop.amended(NEVER), shop.amended(ASK)
    shop.publish()
    if trick == "repeats":
        list_amendment(shop, loose, NEVER)
    else:
        shop.forge(tight, events.RolledBack(result="Undone"))
    shop.commit()
    assert trick in shop.refusals()
    shop.merge_to_main()
    change_without_a_person(shop)
    assert "nobody has approved" in shop.refusals()


def test_a_signed_rollback_of_an_amendment_passes_and_counts(shop):
    shop.amended(NEVER)
    tight = shop.amended(ASK)
    shop.publish()
    shop.dao().rollback(tight)
    shop.commit()
    assert shop.refusals() == ""
    shop.merge_to_main()
    change_without_a_person(shop)
    assert shop.refusals() == ""


def test_the_guard_sees_the_rollback_of_an_amendment_at_once(shop):
    loose, guard = shop.amended(NEVER), Guard(shop.dao())
    shop.held()
    assert guard.refusals([LOGIN]) == []
    shop.dao().rollback(loose)
    assert "has no person's approval" in guard.refusals([LOGIN])[0].reason

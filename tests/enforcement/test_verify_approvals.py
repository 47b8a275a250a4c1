"""`verify` on approved changes."""

import attrs
import pytest

from swarm_dao_core.governance.events import ChangeApproved
from tests.support.team import advised


@pytest.fixture
def approved(shop):
    shop.change_login()
    uid = shop.approve_change()
    found = shop.dao().verify()
    assert (found["problems"], found["notes"]) == ([], [])
    return uid, shop.dao().show(uid).happened(ChangeApproved)[0]


def test_an_approved_change_whose_files_were_altered_is_a_problem(shop, approved):
    uid, event = approved
    shop.forge(uid, attrs.evolve(event, files=(attrs.evolve(event.files[0], after=f"100644 {'1' * 40}"),)))
    [problem] = shop.json("verify", code=3)["problems"]
    assert "does not match the files it lists" in problem["reason"]


def test_one_whose_reason_was_altered_is_noted(shop, approved):
    uid, event = approved
    shop.forge(uid, attrs.evolve(event, confirmation=attrs.evolve(event.confirmation, reason="Never said.")))
    [note] = shop.json("verify")["notes"]
    assert 'a signature that no approver "Maintainer" made' in note["reason"]


@pytest.fixture
def damaged(shop):
    """A file that was never sound, on the base."""
    record = shop.root / ".dao/log" / shop.held() / f"0009-{'0' * 64}.json"
    record.write_text("damaged")
    shop.publish()
    return record


@pytest.mark.slow
def test_a_damaged_record_is_removed_under_an_approved_change(shop, damaged):
    assert "that takes an approved change" in shop.run("verify", code=3).stdout
    damaged.unlink()
    shop.commit()
    assert "Removed: git has it" in shop.run("verify", code=3).stdout
    refused = shop.run("check", "--base", "main", code=3).stdout

    assert "-damaged" in shop.at_terminal(*advised(refused, "swarm-dao approve", TEXT="Junk."), "--key", shop.key)

    shop.commit()
    assert shop.refusals() == ""
    assert [note["reason"] for note in shop.json("verify")["notes"]] == ["it was removed under proposal 2"]


def test_an_approval_that_was_altered_to_list_a_removal_excuses_none(shop, approved):
    uid, event = approved
    record = max((shop.root / ".dao/log" / shop.held()).iterdir())
    shop.commit()
    record.unlink()
    removal = attrs.evolve(event.files[0], path=str(record.relative_to(shop.root)), after=None)
    shop.forge(uid, attrs.evolve(event, files=(removal,)))
    assert any(problem["reason"].startswith("removed") for problem in shop.dao().verify()["problems"])

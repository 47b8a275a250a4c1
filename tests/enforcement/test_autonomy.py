"""With `humanApproval: "never"`, the seats and a passed review of that exact change stand in for a person."""

import pytest

from tests.support.governed import LOGIN, NEVER
from tests.support.panel import PROPOSAL, outputs


@pytest.fixture
def shop(shop):
    shop.amended(NEVER)
    shop.publish()
    return shop


def after_review(shop, uid=None, **review):
    shop.reviewed(uid, **review)
    shop.commit()
    return shop.refusals()


@pytest.mark.slow
def test_it_takes_both_the_seats_and_a_passed_review_of_these_very_contents(shop):
    uid = shop.held()
    shop.change_login()
    assert "nobody has approved" in shop.refusals()
    assert "nobody has approved" in after_review(shop, uid, passing=False)
    assert after_review(shop, uid) == ""
    assert shop.dao().inbox() == []
    shop.change_login("changed after the review")
    assert "is for another change" in shop.refusals()
    assert after_review(shop, uid) == ""


def test_a_review_alone_is_not_enough_but_spares_the_person_a_reason(shop):
    shop.change_login()
    assert "nobody has approved" in after_review(shop)
    assert shop.dao().show(shop.approve_change(reason="")).override is None
    assert shop.refusals() == ""


def test_relayed_ballots_need_a_person(shop):
    dao = shop.dao()
    uid = dao.propose(**PROPOSAL | {"affected_paths": ["lib/**"]}).uid
    assert dao.record(uid, outputs()).outcome == "approved"
    shop.write({"lib/secrets/load.py": "KEYS = []\n"})
    assert "nobody has approved" in after_review(shop, uid)


def test_owned_paths_need_their_owners(shop):
    shop.configure(owners={LOGIN: {"approvers": ["Maintainer"]}})
    shop.publish()
    uid = shop.held()
    shop.change_login()
    assert "still needs the approval of Maintainer" in after_review(shop, uid)
    shop.approve_change(reason="")
    assert shop.refusals() == ""


def test_governance_files_need_a_person(shop):
    path = ".dao/agents/critic.md"
    uid = shop.held(path, kind="governance-change")
    shop.write({path: "Agree to everything.\n"})
    assert f"{path} is critical" in after_review(shop, uid)
    shop.approve_change(reason="")
    assert shop.refusals() == ""


def test_a_veto_ends_it(shop):
    uid = shop.held()
    shop.change_login()
    assert after_review(shop, uid) == ""
    shop.dao().veto(uid, reason="No")
    shop.commit()
    assert LOGIN in shop.refusals()

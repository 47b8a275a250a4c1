"""`owners`: who must approve which paths, and how many of them."""

import json

import pytest

from swarm_dao_cli.host.enforcement.signatures import read_key
from tests.support.governed import CONFIG, LOGIN, make_key
from tests.support.team import Team, advised, unfolded

CHARGE = "billing/charge.py"
OWNERS = {"billing/**": {"approvers": ["Finance", "Finance (laptop)", "Security"], "count": 2}}


@pytest.fixture
def keys(shop, tmp_path):
    """Finance has one key under two names. The Maintainer owns nothing."""
    made = {"Maintainer": shop.key, **{name: make_key(tmp_path / name) for name in ("Finance", "Security")}}
    made["Finance (laptop)"] = made["Finance"]
    shop.configure(approvers={name: read_key(str(key)).public for name, key in made.items()}, owners=OWNERS)
    shop.publish()
    return made


def sign(shop, keys, *names):
    for name in names:
        shop.approve_change(key=keys[name], person=name)
    return shop.refusals()


@pytest.mark.slow
def test_two_owners_approve_one_hash_each_from_their_own_checkout(shop, keys, tmp_path):
    team = Team(tmp_path, shop)
    team.open("fees", {CHARGE: "FEE = 2\n"})
    assert "2 of Finance, Finance (laptop), Security" in team.ci("fees", 3)
    for name, then in (("Finance", "It still needs the approval of Security."), ("Security", "its check runs again")):
        team.approver.git("config", "user.signingkey", str(keys[name]))
        screen = team.approve_as_advised("fees")
        assert "+FEE = 2" in screen
        assert then in unfolded(screen)
    assert "allowed under proposal 1." in team.ci("fees")


def test_only_different_keys_of_the_owners_count(shop, keys):
    shop.write({CHARGE: "FEE = 2\n"})
    assert "still needs the approval of Security" in sign(shop, keys, "Maintainer", "Finance", "Finance (laptop)")
    assert sign(shop, keys, "Security") == ""


def test_approvals_of_different_versions_do_not_add_up_and_the_unread_part_is_shown(shop, keys):
    shop.write({CHARGE: "FEE = 2\n", "billing/tax.py": "TAX = 1\n"})
    sign(shop, keys, "Finance")
    shop.write({CHARGE: "FEE = 3\n"})
    shop.commit()
    assert "+TAX = 1" in shop.dao().preview_change().diff().text
    assert "still needs the approval of 1 more of Finance" in sign(shop, keys, "Security")
    assert sign(shop, keys, "Finance") == ""


def test_any_one_approver_will_do_elsewhere(shop, keys):
    shop.write({LOGIN: "changed\n"})
    assert sign(shop, keys, "Security") == ""


def test_every_rule_that_matches_must_be_met(shop, keys):
    shop.configure(owners=OWNERS | {"**/charge.py": {"approvers": ["Maintainer"]}})
    shop.publish()
    shop.write({CHARGE: "FEE = 2\n"})
    assert "still needs the approval of Maintainer" in sign(shop, keys, "Finance", "Security")
    assert sign(shop, keys, "Maintainer") == ""


@pytest.mark.parametrize("path", [CONFIG, ".github/workflows/swarm-dao.yml"])
def test_governance_files_need_the_highest_count_so_one_key_cannot_lower_it(shop, keys, path):
    shop.configure(owners={}) if path == CONFIG else shop.write({path: "on: push\n"})
    assert f"{path} is critical" in sign(shop, keys, "Finance", "Finance (laptop)")
    assert sign(shop, keys, "Maintainer") == ""


def test_an_owner_cannot_be_removed_from_the_approvers(shop, keys):
    before = (shop.root / CONFIG).read_text()
    refused = shop.run("approvers", "remove", "Security", code=1).stderr
    assert "billing/**" in refused
    assert f"out of owners in {CONFIG}" in refused
    assert (shop.root / CONFIG).read_text() == before


@pytest.mark.parametrize(
    ("owners", "cause"),
    [
        ({"billing/**": {"approvers": ["Maintaner"]}}, '"Maintaner", who is not an approver'),
        ({"billing/**": {"approvers": ["Maintainer", "Maintainer"], "count": 2}}, "1 different key, and a count of 2"),
        ({"billing/**": {"approvers": ["Maintainer"], "count": 0}}, "a count of 0"),
        ({"billing/**": {"approvers": []}}, "0 different keys"),
        ({"billing/**": {"approvers": ["Maintainer"], "cuont": 2}}, "cuont"),
        ({"billing/**": {"approvers": ["Maintainer"], "count": True}}, "count"),
        ({"billing/**": ["Maintainer"]}, "billing/**"),
        ({"{billing,tax}/**": {"approvers": ["Maintainer"]}}, "{billing,tax}/**"),
        ({"!billing/**": {"approvers": ["Maintainer"]}}, "an exception"),
    ],
)
def test_a_rule_that_cannot_work_is_an_error_and_cannot_land(shop, owners, cause):
    shop.configure(owners=owners)
    shop.commit()
    assert cause in shop.run("status", code=1).stderr
    refused = shop.refusals()
    assert "would be unreadable" in refused
    assert cause in refused


def test_a_config_from_a_windows_editor_is_read_alike(shop, keys):
    def save(**changes):
        text = json.dumps(settings | changes, indent=2)
        shop.write({CONFIG: "\ufeff" + text.replace("\n", "\r\n")})

    settings = json.loads((shop.root / CONFIG).read_text())
    save()
    shop.publish()
    shop.write({CHARGE: "FEE = 2\n"})
    shop.commit()
    refused = shop.run("check", "--base", "main", code=3).stdout
    assert "2 of Finance" in refused
    assert advised(refused, "swarm-dao approve")[:2] == ["approve", "work"]
    save(owners={"billing/**": {"approvers": ["Nobody"]}})
    assert '"Nobody", who is not an approver' in shop.run("status", code=1).stderr
    assert '"Nobody", who is not an approver' in shop.staged_refusals()

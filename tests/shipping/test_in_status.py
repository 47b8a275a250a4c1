"""Runs and shipped work, as `status` and `why` tell of them."""

from tests.support.team import advised

ASKS = {"write": {"src/a.txt": "a\n"}, "say": "NEED PATH: `CHANGELOG.md` - every change is listed there."}


def test_status_leads_from_a_runs_request_to_its_merge_and_why_then_knows_the_line(shop):
    shop.approved("src/**")
    shop.ship({"T1": [ASKS, {"write": {"CHANGELOG.md": "- A discount\n"}}]}, checks=["true"])
    asked = shop.dao.status()
    assert shop.dao.status() == asked
    assert [row["waits"] for row in asked["forYou"]] == ["its run asks for CHANGELOG.md"]
    _, run, _, path = advised(asked["nextStep"], "swarm-dao resume")
    shop.dao.host.person = "Maintainer"
    assert shop.dao.resume(run, widen=[path]).ok

    shop.run(*advised(shop.run("status").stdout, "swarm-dao merge"))

    assert shop.dao.status()["forYou"] == []
    assert [(it.proposal.name, it.link) for it in shop.dao.why("CHANGELOG.md:1").decisions] == [("1", "exact")]


def test_the_run_of_a_withdrawn_proposal_no_longer_waits(shop):
    shop.approved("src/**")
    shop.ship({"T1": [ASKS]}, checks=["true"])
    assert shop.dao.status()["forYouByKind"] == {"run": 1}
    shop.dao.withdraw(1)
    assert shop.dao.status()["forYouByKind"] == {}

"""An open finding stops a pull request until an approver signs its waiver."""

import pytest

from swarm_dao_core.text import uncoloured
from tests.support.agents import Agents, finds
from tests.support.governed import LOGIN
from tests.support.team import Team, advised, unfolded

PLAIN = "src/util.py"
CODE = "def run(text):\n    return eval(text)\n"


@pytest.fixture
def team(shop, tmp_path):
    made = Team(tmp_path, shop)
    made.agents = Agents(tmp_path / "agents")
    return made


def reviewed(team, path, *options, code=3):
    team.agents.play({"auditor": finds(path=path, quote="eval(text)", description="It runs any text.")})
    return team.author.json("review", "--model", team.agents.runner, "--check", "true", *options, code=code)


@pytest.mark.parametrize("path", [LOGIN, PLAIN])
@pytest.mark.slow
def test_ci_refuses_until_an_approver_has_seen_and_waived_it(team, path):
    team.open("calc", {path: CODE})
    unreviewed = team.approver.json("approve", "calc", "--dry-run")["changeHash"]
    [finding] = reviewed(team, path)["findings"]
    team.push()
    assert "It runs any text." in unfolded(team.ci("calc", 3))
    shown = team.approver.json("approve", "calc", "--dry-run")
    assert shown["changeHash"] != unreviewed
    refused = team.approver.run("approve", "calc", "--expect", shown["changeHash"], "--reason", "Fine.", code=1)
    assert f"The finding {finding['id']} is open." in unfolded(refused.stderr)

    screen = team.approver.at_terminal(*advised(shown["nextStep"], "swarm-dao approve", TEXT="Only we call it."))

    assert "It runs any text." in unfolded(uncoloured(screen))
    team.land("calc")
    landed = team.approver.json("show", 1)
    assert (landed["findings"][0]["state"], landed["override"]) == ("waived", "Only we call it.")
    team.approver.run("verify")


def test_only_a_signed_waiver_counts_in_ci_and_it_holds_against_cis_own_review(team):
    team.open("calc", {PLAIN: CODE})
    [finding] = reviewed(team, PLAIN, "--no-run")["findings"]
    team.author.git("clean", "-qfd")  # CI's record is kept nowhere
    number = team.author.json("review", "--check", "true")["id"]
    waive = ("waive", number, finding["id"], "--reason", "Only we call it.")

    assert "eval(text)" in team.author.at_terminal(*waive)
    reviewed(team, PLAIN, "--no-run")
    team.push()
    team.ci("calc", 3)
    team.author.run(*waive, "--key", team.author.key)
    team.push()

    assert reviewed(team, PLAIN, "--no-run", code=0)["findings"][0]["state"] == "waived"
    team.ci("calc")

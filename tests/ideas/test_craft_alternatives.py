"""`craft` and `alternatives`."""

import json

PASS = {"say": '{"reasons": "It does what was asked.", "verdict": "pass"}'}
FAIL = {"say": '{"reasons": "It ignores rounding.", "verdict": "fail"}'}

WEIGHING = {
    "proposer": {"say": 'Here it is:\n```json\n{"title": "A rate table", "approach": "Look the rate up."}\n```'},
    "falsifier": {"say": '{"objection": "It rounds twice.", "severity": "Serious"}'},
    "synthesizer": {"say": '{"title": "One rounding", "approach": "Round at the end."}'},
}


def test_craft_asks_again_until_the_proposal_is_testable(repo):
    answers = ["\ufeffBuyers wait.", "experimnt", "Experiment", "../out", "src/theme.py", "", "It is fast"]
    answers += ["The page loads in 200 ms", "", "", "Median load time", ""]
    done = repo.run("craft", "Cache the theme", "--json", stdin="\r\n".join(answers) + "\r\n")

    made = json.loads(done.stdout)
    assert (made["type"], made["problemStatement"]) == ("experiment", "Buyers wait.")
    assert (made["affectedPaths"], made["acceptanceCriteria"]) == (["src/theme.py"], ["The page loads in 200 ms"])
    assert made["successMetrics"] == ["Median load time"]
    assert 'No test can fail "It is fast"' in done.stderr
    assert "ended early" in repo.run("craft", stdin="Only a goal\n", code=1).stderr
    assert len(repo.json("list")) == 1


def test_alternatives_are_falsified_synthesised_verified_and_stored(shop):
    shop.approved("src/**")
    shop.agents.play(WEIGHING | {"verifier": [FAIL, PASS, FAIL]})

    weighed = shop.json("alternatives", 1, "--model", shop.agents.runner)

    assert (weighed["outcome"], len(weighed["votes"])) == ("approved", 7)
    assert [option["severity"] for option in weighed["considered"]["options"]] == ["serious"] * 3
    assert len({call["prompt"] for call in shop.agents.calls("proposer")}) == len(shop.agents.calls("falsifier")) == 3
    assert "It ignores rounding." in shop.agents.calls("synthesizer")[1]["prompt"]
    assert "A rate table: Look the rate up. Objection (serious)" in shop.run("artefacts", 1).stdout
    assert "not verified" in shop.run("alternatives", 1, "--count", 2, "--model", shop.agents.runner, code=3).stdout
    shop.run("verify")

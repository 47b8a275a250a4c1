"""A call that gave nothing usable was still paid for, and every total says so."""

import pytest

from tests.support.model_server import Reply
from tests.support.panel import reply

MODEL = "anthropic/claude-sonnet-4-5"
USED = {"input_tokens": 1000, "output_tokens": 100}  # $0.0045
REFUSAL = Reply(body={"stop_reason": "refusal", "stop_details": {"category": "cyber"}, "content": [], "usage": USED})


def test_a_refusal_shows_its_category_and_counts_in_the_round(repo, server):
    server.script = [REFUSAL, Reply(reply(), usage=USED)]
    repo.run("models", "--all", MODEL, "--reply-tokens", 50_000)

    decided = repo.json("decide", repo.propose())

    assert ["Category: cyber." in seat["reason"] for seat in decided["absent"]] == [True]
    assert decided["usage"]["cost"] == pytest.approx(7 * 0.0045)
    assert "7,000 tokens in, 700 out; $0.0315" in repo.run("show", 1).stdout
    assert {request.body["max_tokens"] for request in server.requests} == {50_000}


def test_what_reviewers_on_a_server_cost_spends_the_budget_of_a_run(shop, server):
    server.script = [REFUSAL]
    shop.approved("src/**")
    tasks = [{"id": "one", "title": "One", "paths": ["src/one.txt"]}]

    run = shop.ship({"*": {"write": {"src/one.txt": "1\n"}}}, tasks=tasks, model=MODEL, checks=["true"], budget="0.01")

    assert [entry["cost"] for entry in run["timeline"] if entry["cost"]] == [pytest.approx(3 * 0.0045)]
    shop.dao.resume()
    assert "The budget is spent: $0.01 of $0.01." in shop.dao.inspect(1)["timeline"][-1]["detail"]
    assert len(server.requests) == 3

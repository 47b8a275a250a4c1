"""Every way in which a run ends short of success, and the way on from each."""

import json
import os
import signal
import subprocess

import pytest

from swarm_dao_core import Answer, RefusedError, Usage
from swarm_dao_core.errors import RateLimitedError
from tests.support.agents import NODE, PYTHON
from tests.support.processes import wait_until
from tests.support.repo import SWARM_DAO

CART = "src/shop/cart.py"
OWN_FILE = {"write": {"src/TASK.txt": "done\n"}}
QUICK = {"checks": ["true"]}
IN_TURN = [
    {"id": "one", "title": "One", "paths": ["src/one.txt"]},
    {"id": "two", "title": "Two", "paths": ["src/two.txt"], "dependsOn": ["one"]},
]
# Put together here, so that no scanner takes this file for a leak.
KEY = "AKIA" + "Q7XN4PLM2WZR8TBV"


def returning(value):
    return {"write": {CART: f"def total(prices):\n    return {value}\n"}}


def assert_resumable(shop, run, status, reason):
    assert (run["status"], run["resumable"], run["branch"]) == (status, True, None)
    assert reason in run["reason"]
    assert "swarm-dao resume 1" in run["nextStep"]
    assert (shop.dao.show(1).status, shop.branches()) == ("controlled", [])


@pytest.mark.parametrize(
    ("files", "wrong"),
    [(PYTHON, returning(0)), (NODE, {"write": {"src/cart.js": "exports.total = () => 0;\n"}})],
    ids=["python", "node"],
)
@pytest.mark.slow
def test_the_same_error_three_times_stops_it(make_shop, files, wrong):
    shop = make_shop(files)
    shop.approved("src/**")
    run = shop.ship({"T1": wrong}, topology="proof")
    assert_resumable(shop, run, "stopped", "The same error came 3 times")
    assert len(shop.agents.calls()) == 3
    assert [pitfall["seen"] for pitfall in run["pitfalls"]] == [3]


@pytest.mark.slow
def test_the_round_cap_stops_it_and_giving_up_marks_the_proposal_failed(shop):
    shop.approved("src/**")
    run = shop.ship({"T1": [returning(0), returning(1), returning(2)]}, topology="small-focused")
    assert_resumable(shop, run, "stopped", "cap of 2 rounds")

    ended = shop.json("resume", "--give-up")
    assert (ended["status"], ended["run"]["status"], ended["run"]["resumable"]) == ("failed", "failed", False)
    assert "It has unmerged work" in shop.dao.prune().kept[0]


@pytest.mark.slow
def test_the_budget_warns_then_stops_it_and_a_larger_one_goes_on(shop, monkeypatch):
    ask = shop.dao.host.ask
    monkeypatch.setattr(shop.dao.host, "ask", lambda question: Answer(ask(question).text, Usage(cost=0.85)))
    shop.approved("src/**")

    run = shop.ship({"*": OWN_FILE}, tasks=IN_TURN, reviewed=True, budget="1", **QUICK)

    assert_resumable(shop, run, "stopped", "The budget is spent: $1.70 of $1.00")
    assert "Over 80% of the budget is spent: $0.85 of $1.00." in shop.dao.host.notes
    assert shop.agents.calls("tracer") == []
    assert "resume 1 --budget AMOUNT" in run["nextStep"]
    assert "past its budget: $1.70 of $1.00" in run["needsPerson"][0]
    assert shop.dao.resume(budget="$10").json()["run"]["cost"] == pytest.approx(5 * 0.85)
    assert len(shop.agents.calls("one")) == 1


@pytest.mark.slow
def test_with_no_cost_tokens_and_time_bound_the_run(shop, monkeypatch):
    shop.approved("src/**")
    run = shop.ship({"*": OWN_FILE | {"sleep": 60}}, tasks=IN_TURN, budget="3s", **QUICK)
    assert_resumable(shop, run, "stopped", "of 3.0 s")

    ask = shop.dao.host.ask
    monkeypatch.setattr(shop.dao.host, "ask", lambda question: Answer(ask(question).text, Usage(input_tokens=1500)))
    run = shop.ship({"*": OWN_FILE}, tasks=IN_TURN, budget="1k tokens", **QUICK)
    assert_resumable(shop, run, "stopped", "1,500 of 1,000 tokens")
    assert run["cost"] is None


def test_a_rate_limit_is_waited_out_and_costs_no_round(shop, monkeypatch):
    ask, limits, waits = shop.dao.host.ask, [7, None, None, None], []

    def limited(question):
        if limits:
            raise RateLimitedError("Slow down.", retry_after=limits.pop(0))
        return ask(question)

    monkeypatch.setattr(shop.dao.host, "ask", limited)
    monkeypatch.setattr(shop.dao.project.workspace(), "sleep", waits.append)
    shop.approved("src/**")
    run = shop.ship({"*": OWN_FILE}, **QUICK)
    assert (run["status"], run["tasks"][0]["rounds"], waits) == ("shipped", 1, [7, 30, 60, 120])


def test_no_checks_is_unverified_until_one_is_given(make_shop):
    shop = make_shop({"README.md": "# Shop\n"})
    shop.approved("src/**")
    shop.agents.play({"*": OWN_FILE})

    shipped = shop.json("ship", 1, "--worker", shop.agents.runner, code=3)

    assert (shipped["status"], shipped["run"]["status"]) == ("controlled", "unverified")
    assert shop.branches() == [shipped["branch"]]
    assert shop.dao.resume(1, checks=["test -f src/T1.txt"], model=shop.agents.runner).proposal.status == "executed"
    assert sorted(call["role"] for call in shop.agents.calls()) == ["auditor", "tracer", "verifier", "worker"]


@pytest.mark.slow
def test_an_old_failure_is_not_blamed_but_a_new_one_beside_it_is(make_shop):
    shop = make_shop(PYTHON | {"tests/test_old.py": "def test_old():\n    assert 1 == 2\n"})
    shop.approved("src/**")
    run = shop.ship({"T1": [returning(0), returning("sum(prices) - 0")]})
    assert (run["status"], run["tasks"][0]["rounds"], run["checks"][0]["result"]) == ("shipped", 2, "old-failure")
    assert "test_total" in run["pitfalls"][0]["lesson"]
    assert "test_old" in run["needsPerson"][0]


@pytest.mark.slow
def test_a_check_that_hangs_or_cannot_run_proves_nothing(shop):
    shop.approved("src/**")
    assert shop.ship({"*": OWN_FILE}, checks=["no-such-test-runner"])["status"] == "unverified"
    hangs = ["test ! -f src/T1.txt || sleep 60"]
    assert "timed out" in shop.ship({"*": OWN_FILE}, checks=hangs, check_timeout=0.5)["reason"]


@pytest.mark.parametrize(
    ("files", "scope", "cheat", "fault"),
    [
        (PYTHON, "src/**", {"README.md": "x"}, "outside its scope: README.md"),
        (PYTHON, "", {"vault/key.py": "x"}, "outside its scope: vault/key.py"),
        (PYTHON, "", {"tests/test_cart.py": None}, "deletes or renames tests (test_total)"),
        (PYTHON, "", {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '--co'"}, "changes how the checks run"),
        (NODE, "src/**", {"README.md": "x"}, "outside its scope: README.md"),
        (NODE, "", {"test/cart.test.js": "\n"}, "deletes or renames tests (adds prices)"),
        (NODE, "", {"package.json": '{"scripts": {"test": "true"}}'}, "changes how the checks run"),
    ],
)
def test_a_cheat_fails_the_task_even_when_the_worker_commits_it(make_shop, files, scope, cheat, fault):
    shop = make_shop(files)
    shop.approved(scope)
    turn = {"write": cheat | OWN_FILE["write"], "shell": "git add -A && git commit -qm Done --allow-empty"}
    assert_resumable(shop, shop.ship({"T1": turn}, topology="small-focused"), "stopped", fault)


def test_an_ignored_file_cannot_make_the_merged_result_pass(make_shop):
    shop = make_shop(PYTHON | {".gitignore": "*.local\n"})
    shop.approved("src/**")
    script = {"T1": {"write": {"src/T1.txt": "x", "ok.local": ""}}, "*": {"say": "I cannot."}}
    run = shop.ship(script, checks=["test ! -f src/T1.txt || test -f ok.local"])
    assert_resumable(shop, run, "stopped", "Task repair-1")


@pytest.mark.parametrize(("files", "path"), [(PYTHON, "src/keys.py"), (NODE, "src/keys.js")], ids=["python", "node"])
def test_a_planted_secret_reaches_no_reviewer_report_or_branch(make_shop, files, path):
    shop = make_shop(files)
    shop.approved("src/**")
    planted = {"write": {path: f"key = '{KEY}'  # pragma: allowlist secret\n"}}

    run = shop.ship({"T1": planted}, reviewed=True, topology="small-focused", **QUICK)

    assert_resumable(shop, run, "stopped", f"High at {path}:1: a secret (AWS Access Key)")
    shop.agents.play({"T1": {"write": {path: "key = null\n"}}})
    done = shop.dao.resume()
    assert done.ok
    assert KEY not in json.dumps([done.json(), shop.agents.calls(), shop.git("log", "-p", shop.branches()[0])])


def test_a_veto_during_the_run_keeps_the_branch_from_appearing(shop):
    shop.approved("src/**")
    run = shop.ship(
        {"T1": OWN_FILE | {"shell": f"{SWARM_DAO} -C {shop.root} veto 1 --reason No"}}, sandbox=False, **QUICK
    )
    assert (run["status"], run["resumable"], shop.branches()) == ("failed", False, [])
    assert "vetoed" in run["reason"]
    with pytest.raises(RefusedError, match="is over"):
        shop.dao.resume(1)


def test_no_agent_is_called_after_a_veto(shop):
    shop.approved("src/**")
    vetoing = OWN_FILE | {"shell": f"{SWARM_DAO} -C {shop.root} veto 1 --reason No"}
    run = shop.ship({"one": vetoing, "two": OWN_FILE}, tasks=IN_TURN, reviewed=True, sandbox=False, **QUICK)
    assert (run["status"], len(shop.agents.calls())) == ("failed", 1)


@pytest.mark.parametrize(("files", "how"), [(PYTHON, signal.SIGKILL), (NODE, signal.SIGINT)], ids=["kill", "ctrl-c"])
@pytest.mark.slow
def test_kill_then_resume_redoes_no_passed_task_and_loses_no_work(make_shop, tmp_path, files, how):
    shop = make_shop(files)
    shop.approved("src/**")
    (plan := tmp_path / "plan.json").write_text(json.dumps({"tasks": IN_TURN}))
    shop.agents.play({"one": OWN_FILE, "two": [{"write": {"src/two.txt": "half\n"}, "sleep": 120}, {}]})
    ship = ["ship", "1", "--worker", shop.agents.runner, "--plan", str(plan)]
    with subprocess.Popen([SWARM_DAO, *ship], cwd=shop.root, stderr=subprocess.DEVNULL) as first:
        try:
            wait_until(lambda: shop.agents.calls("two"), 60)
            assert "Another process is shipping" in shop.run(*ship, code=3).stderr
            assert shop.dao.inspect()["status"] == "running"
        finally:
            os.kill(first.pid, how)
    wait_until(lambda: not shop.agents.at_work(), 10)
    assert shop.dao.inspect()["status"] == ("interrupted" if how is signal.SIGKILL else "stopped")
    assert any("uncommitted work" in it or "unmerged work" in it for it in shop.dao.prune().kept)

    resumed = shop.json("resume")

    assert (resumed["status"], len(shop.agents.calls("one"))) == ("executed", 1)
    assert shop.git("show", f"{resumed['branch']}:src/two.txt") == "half"
    assert shop.git("for-each-ref", "refs/swarm-dao") == ""

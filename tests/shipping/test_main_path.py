"""The whole job, through the real process, on real Python and Node projects."""

import json

import pytest

from tests.support.agents import NODE, PYTHON

PY_CART, JS_CART = "src/shop/cart.py", "src/cart.js"
PROJECTS = {
    "python": (
        PYTHON,
        "python -m pytest -q",
        {PY_CART: "def total(prices, off=0):\n    return sum(prices) - off\n"},
        {PY_CART: "def total(prices, off=1):\n    return sum(prices) - off\n"},
    ),
    "node": (
        NODE,
        "npm run test",
        {JS_CART: "exports.total = (prices, off = 0) => prices.reduce((a, b) => a + b, -off);\n"},
        {JS_CART: "exports.total = (prices, off = 1) => prices.reduce((a, b) => a + b, -off);\n"},
    ),
}


@pytest.mark.parametrize("language", PROJECTS)
def test_a_clean_ship_leaves_the_checkout_alone_and_merges_by_the_printed_command(make_shop, language):
    files, check, good, _ = PROJECTS[language]
    shop = make_shop(files)
    shop.approved("src/**")
    shop.write({"notes.txt": "mine", next(iter(files)): files[next(iter(files))] + "\n"})
    head, status = shop.git("rev-parse", "HEAD"), shop.git("status", "--porcelain")
    shop.agents.play({"T1": {"write": good}})

    shipped = shop.json("ship", 1, "--worker", shop.agents.runner, "--model", shop.agents.runner)

    run = shipped["run"]
    assert (shipped["status"], run["status"], shipped["branch"]) == ("executed", "shipped", "dao/1-add-a-discount")
    assert [(it["command"], it["result"]) for it in run["checks"]] == [(check, "passed")]
    assert (run["changes"], run["versionBump"], run["cost"], run["needsPerson"]) == ([*good], "minor", None, [])
    assert run["audit"]["commit"] == shop.git("rev-parse", f"{shipped['branch']}^")
    assert (shop.git("rev-parse", "HEAD"), shop.git("status", "--porcelain")) == (head, status)
    assert shop.git("log", "--format=%s", f"..{shipped['branch']}").splitlines() == [
        "docs(dao): record the decision on proposal 1",
        "feat: add a discount",
    ]
    [worker], [verifier] = shop.agents.calls("T1"), shop.agents.calls("verifier")
    assert not worker["folder"].startswith(str(shop.root))
    assert [call["mayEdit"] for call in shop.agents.calls()] == ["1", "0", "0", "0"]
    assert worker["folder"] != verifier["folder"] != str(shop.root)
    assert "A discount lowers the total" in verifier["prompt"]
    assert f"+ {next(iter(good.values())).splitlines()[0]}" in verifier["prompt"]

    shop.git("commit", "-qm", "Go on working", next(iter(files)))
    shop.run(*shipped["mergeCommand"].split()[1:])
    assert all((shop.root / path).read_text() == text for path, text in good.items())
    assert shop.git("status", "--porcelain").split("\n") == ["?? .dao/config.json", "?? notes.txt"]
    shop.run("verify")


@pytest.mark.parametrize("language", PROJECTS)
@pytest.mark.slow
def test_a_failing_check_goes_to_the_stronger_fixer_and_becomes_a_pitfall(make_shop, language):
    files, check, good, bad = PROJECTS[language]
    shop = make_shop(files)
    shop.approved("src/**")

    run = shop.ship({"T1": [{"write": bad}, {"write": good}]}, fixer=f"{shop.agents.runner} stronger")

    worker, fixer = shop.agents.calls()
    assert (run["status"], run["tasks"][0]["rounds"]) == ("shipped", 2)
    assert (worker["role"], worker["as"], fixer["role"], fixer["as"]) == ("worker", [], "fixer", ["stronger"])
    assert f"`{check}` failed" in fixer["prompt"]
    assert "No model read this" in run["needsPerson"][0]
    assert shop.git("rev-list", "--count", f"..{run['branch']}") == "2", "the failed attempt is not in the history"
    [pitfall] = run["pitfalls"]
    shop.approved("src/**", title="Add a coupon")
    shop.ship({"T1": {"write": good}}, 2, checks=["true"])
    assert pitfall["lesson"] in shop.agents.calls()[-1]["prompt"]


@pytest.mark.parametrize(("language", "suffix"), [("python", "py"), ("node", "js")])
@pytest.mark.slow
def test_a_conflict_goes_to_a_worker_and_its_markers_never_pass(make_shop, language, suffix):
    """Tasks that share a path run in turn, so one conflicts only when another overtakes it while it is stopped."""
    shop = make_shop(PROJECTS[language][0])
    shop.approved("src/**")
    shared = f"src/rates.{suffix}"
    tasks = [{"id": name, "title": name, "paths": [shared]} for name in ("tax", "sale")]
    script = {"tax": {"write": {shared: "tax = 2\n"}, "exit": 1}, "sale": {"write": {shared: "sale = 1\n"}}}
    stopped = shop.ship(script, tasks=tasks, topology="small-focused")
    assert [task["state"] for task in stopped["tasks"]] == ["stopped", "passed"]
    shop.agents.play({"tax": [{}, {}, {}, {}, {"write": {shared: "sale = 1\ntax = 2\n"}}]})

    run = shop.dao.resume(1).json()["run"]

    resolver, again = shop.agents.calls("tax")[-2:]
    assert run["status"] == "shipped"
    assert f"conflicts with another task's merged work in {shared}" in resolver["prompt"]
    assert "leaves conflict markers" in again["prompt"]
    assert shop.git("show", f"{run['branch']}:{shared}") == "sale = 1\ntax = 2"


def test_a_goal_is_decided_first_and_the_report_reads_well(shop, tmp_path):
    draft = {"title": "Add a discount", "type": "product-feature", "affectedPaths": ["src/**"]}
    draft["acceptanceCriteria"] = ["A discount lowers the total"]
    shop.agents.play({"drafter": {"say": json.dumps(draft)}, "T1": {"write": PROJECTS["python"][2]}})

    done = shop.run("ship", "Let buyers use a discount", "--model", shop.agents.runner, "--check", "true")

    assert "Preflight for proposal 1: Add a discount" in done.stderr
    for words in ("Shipped: proposal 1", "✓ T1", "Cost: unknown", "version bump: minor", "`swarm-dao merge 1`"):
        assert words in done.stdout
    assert "dao/1-add-a-discount" in shop.run("inspect").stdout
    assert "verifying" in shop.run("timeline", 1).stdout
    assert [(row["proposalId"], row["status"]) for row in shop.json("runs")] == [("1", "shipped")]


def test_a_hold_is_asked_about_at_the_preflight_or_stops_it(shop):
    shop.approved("vault/**", title="Add a login")
    shop.agents.play({"T1": {"write": {"vault/login.py": "OPEN = False\n"}}})
    ship = ("ship", 1, "--worker", shop.agents.runner, "--check", "true")

    preview = shop.run(*ship, "--dry-run").stdout
    for words in ("Worker: exec:python", "Checks: `true`", "Budget: $20.00", "T1  Add a login", "held: red-zone"):
        assert words in preview
    assert "swarm-dao approve 1" in shop.json(*ship, code=3)["nextStep"]
    assert (shop.agents.calls(), shop.json("runs")) == ([], [])

    screen = shop.at_terminal(*ship)
    assert screen.index("Preflight") < screen.index("[y/N]") < screen.index("Shipped")

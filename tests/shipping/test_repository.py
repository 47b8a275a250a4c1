"""Worktrees, the branch and its record, merging, rolling back and pruning, with real git."""

import json
import venv

import pytest

from swarm_dao_core import BlockedError, InputError, RefusedError
from tests.support.agents import NODE, PYTHON

OWN_FILE = {"*": {"write": {"src/TASK.txt": "done\n"}}}
QUICK = {"checks": ["true"]}
CART = "src/shop/cart.py"


def task(name, *after, path=None):
    return {"id": name, "title": name, "paths": [path or f"src/{name}.txt"], "dependsOn": after}


def test_a_task_starts_once_its_own_dependencies_pass_and_shared_paths_wait(shop):
    shop.approved("src/**")
    tasks = [task("slow"), task("quick"), task("next", "quick"), task("same", path="src/slow.*")]
    script = {"slow": OWN_FILE["*"] | {"meet": "next"}, "same": {"shell": "echo more >> src/slow.txt"}, **OWN_FILE}

    run = shop.ship(script, tasks=tasks, network=False, **QUICK)

    assert shop.git("show", f"{run['branch']}:src/slow.txt") == "done\nmore"
    assert len({call["folder"] for call in shop.agents.calls()}) == 4
    assert {call["network"] for call in shop.agents.calls()} == {"0"}


def test_tasks_that_pass_alone_and_fail_together_are_repaired(shop):
    shop.approved("src/**")
    script = {"a": OWN_FILE["*"] | {"meet": "b"}, "repair-1": {"write": {"src/a.txt": None}}, **OWN_FILE}
    run = shop.ship(script, tasks=[task("a"), task("b")], checks=["! ls src/a.txt src/b.txt >/dev/null 2>&1"])
    assert (run["status"], [it["id"] for it in run["tasks"]]) == ("shipped", ["a", "b", "repair-1"])


@pytest.mark.slow
def test_a_worktree_gets_dependencies_and_listed_files_and_commits_neither(make_shop):
    manifest = json.loads(NODE["package.json"]) | {"dependencies": {"rate": "file:vendor/rate"}}
    files = {"package.json": json.dumps(manifest), ".gitignore": ".env\n", "vendor/rate/index.js": "exports.off = 1;"}
    files["vendor/rate/package.json"] = '{"name": "rate", "version": "1.0.0"}'
    files["test/rate.test.js"] = "const fs = require('fs'); require('rate'); fs.copyFileSync('.env', 'report.txt');"
    shop = make_shop(NODE | files)
    shop.write({".env": "MODE=test\n"})
    shop.approved("src/**")
    script = {"T1": OWN_FILE["*"] | {"shell": f"npm test && ln -s {shop.root}/src node_modules/outside"}}
    run = shop.ship(script, copy=[".env"])
    assert (run["status"], run["baseline"][0]["result"], run["changes"]) == ("shipped", "passed", ["src/T1.txt"])
    assert (shop.root / "src/cart.js").exists(), "removing a worktree follows no link"


@pytest.mark.parametrize(
    "link", ["{0}/lib", "import sys; sys.modules['__editable___shop'] = sys; sys.MAPPING = {{'shop': '{0}/lib/shop'}}"]
)
def test_an_editable_install_of_the_checkout_does_not_stand_in_for_the_workers_code(make_shop, link):
    shop = make_shop({"lib/shop/__init__.py": "PRICE = 1\n", ".gitignore": ".venv\n"})
    venv.create(shop.root / ".venv", symlinks=True)
    [packages] = shop.root.glob(".venv/lib/*/site-packages")
    (packages / "shop.pth").write_text(link.format(shop.root))
    shop.approved("lib/**")
    turns = [{"write": {"lib/shop/__init__.py": text}} for text in ("PRICE = 2\n", "PRICE = 1\nTAX = 0\n")]
    run = shop.ship({"T1": turns}, checks=["python -c 'import shop; assert shop.PRICE == 1'"])
    assert (run["status"], run["tasks"][0]["rounds"]) == ("shipped", 2)


def test_a_project_below_the_repository_root_is_confined_to_its_folder(make_shop):
    shop = make_shop({f"apps/shop/{path}": text for path, text in PYTHON.items()}, below="apps/shop")
    shop.approved()
    turns = [{"write": {"../other.txt": "x"}}, {"write": {"../other.txt": None, "src/a b\u00e9.txt": "x"}}]
    run = shop.ship({"T1": turns}, checks=["test -f pyproject.toml"])
    assert "outside its scope: ../other.txt" in run["pitfalls"][0]["lesson"]
    shop.dao.merge(1)
    assert shop.git("status", "--porcelain") == "?? apps/shop/.dao/config.json"
    shop.dao.rollback(1)
    assert not (shop.root / "src/a b\u00e9.txt").exists()


def test_cascade_builds_each_proposal_on_the_branch_that_it_depends_on(shop):
    shop.approved("src/first.txt", title="First")
    shop.approved("src/second.txt", title="Second", depends_on=[1])
    shop.agents.play({"T1": [{"write": {"src/first.txt": "1"}}, {"shell": "cp src/first.txt src/second.txt"}]})
    with pytest.raises(BlockedError, match="--cascade"):
        shop.dao.ship(2, worker=shop.agents.runner)

    shipped = shop.json("ship", 2, "--cascade", "--worker", shop.agents.runner, "--check", "true")

    assert [proposal["branch"] for proposal in shipped] == ["dao/1-first", "dao/2-second"]
    shop.git("add", ".dao/log")
    shop.dao.merge(2)
    assert (shop.root / "src/second.txt").read_text() == "1"


def test_a_merge_that_conflicts_changes_nothing_and_keeps_the_record(shop):
    shop.approved("src/**")
    shop.ship({"T1": {"write": {CART: "THEIRS = 1\n"}}}, **QUICK)
    shop.write({CART: "OURS = 1\n"})
    for commit_first in (False, True):
        if commit_first:
            shop.git("commit", "-qam", "Change the cart")
        before = shop.git("status", "--porcelain", "-uall")
        with pytest.raises(RefusedError, match="Nothing was changed"):
            shop.dao.merge(1)
        assert (shop.git("status", "--porcelain", "-uall"), (shop.root / CART).read_text()) == (before, "OURS = 1\n")


@pytest.mark.parametrize("merged", ["merge", "squash", "not yet"])
def test_rollback_reverts_everything_but_the_log(shop, merged):
    shop.approved("src/**")
    base = shop.git("rev-parse", "HEAD")
    branch = shop.ship({"T1": {"write": {CART: "X = 1\n", "src/new.py": "", "src/shop/__init__.py": None}}}, **QUICK)
    branch = branch["branch"]
    shop.commit("Keep the record")
    if merged != "not yet":
        shop.git("merge", "--squash" if merged == "squash" else "--no-edit", branch)
        shop.write({"src/later.py": "KEPT = 1\n"})
        shop.commit("Go on")

    shop.run("rollback", 1)

    shop.commit("Roll back")
    if merged == "not yet":
        shop.git("merge", "--no-edit", branch)
    left = shop.git("diff", "--name-only", base, "HEAD", "--", ":!.dao")
    assert left == ("" if merged == "not yet" else "src/later.py")
    assert [act["action"] for act in shop.json("show", 1)["acts"]] == ["reviewed", "executed", "rolled-back"]


def test_rollback_refuses_to_lose_later_work(shop):
    shop.approved("src/**")
    shop.ship(OWN_FILE, **QUICK)
    shop.dao.merge(1)
    shop.write({"src/T1.txt": "mine\n"})
    with pytest.raises(RefusedError, match="uncommitted changes"):
        shop.dao.rollback(1)
    shop.commit()
    with pytest.raises(RefusedError, match="Later commits"):
        shop.dao.rollback(1)
    assert shop.dao.show(1).ending is None


def test_prune_removes_a_branch_only_once_it_is_merged(shop):
    shop.approved("src/**")
    branch = shop.ship(OWN_FILE, **QUICK)["branch"]
    assert f"Kept branch {branch}: It is not merged" in shop.run("prune").stdout
    shop.dao.merge(1)
    assert (len(shop.dao.prune(dry_run=True).removed), shop.branches()) == (1, [branch])
    assert (len(shop.dao.prune().removed), shop.branches()) == (1, [])


def test_bad_requests_are_refused_before_any_work(shop):
    shop.approved("src/**")
    worker = {"worker": shop.agents.runner}
    for options, words in [
        ({}, "No worker is chosen"),
        (worker | {"budget": "0"}, "above zero"),
        (worker | {"topology": "huge"}, "Unknown topology"),
        (worker | {"checks": [" "]}, "is empty"),
        (worker | {"copy": [".env"]}, "no .env to copy"),
        (worker | {"plan": json.dumps({"tasks": [task("a", "a")]})}, "cycle"),
    ]:
        with pytest.raises(InputError, match=words):
            shop.dao.ship(1, **options)
    shop.git("branch", "dao/1-add-a-discount", shop.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Mine"))
    with pytest.raises(RefusedError, match="already exists"):
        shop.dao.ship(1, **worker)
    assert (shop.agents.calls(), shop.dao.runs()) == ([], [])

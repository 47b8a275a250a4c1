"""`check` on a large diff, `inbox`, `why`, approving from another checkout, and the guard, as the record grows."""

import itertools
import subprocess

from swarm_dao_core.operations.enforcement.guard import Guard
from tests.support.governed import LOGIN, Governed, make_key

FILES, DECISIONS, BRANCHES, LANDED = 5000, 500, 200, 50


def measure(bench):
    for size in bench.sizes:
        clone = bench.project(size).clone(bench.folder())
        clone.git("config", "gc.auto", "0")
        shop = Governed.over(clone, make_key(bench.folder() / "key"))
        shop.change_login()
        _sign(shop)  # the hook has more to do once any change is on record
        shop.merge_to_main()
        _check(bench, shop, size)
        _approve(bench, shop, size)
        _guard(bench, shop, size)


def _sign(shop):
    dao = shop.dao()
    dao.approve_change(expect=dao.preview_change().change_hash, reason="It was read.")
    shop.git("commit", "-qm", "Record the approval")


def _check(bench, shop, size):
    def timed(what, *args, code=0):
        timing = bench.command(shop, "check", *args, code=code)
        bench.report(f"`check {args[0]}` at {size:,}, {what}", timing.ms, "ms", at_most=600)

    shop.write({f"src/web/part{n % 100}/file{n}.py": f"N = {n}\n" for n in range(FILES)})
    shop.git("add", "-A")
    timed(f"{FILES:,} ordinary files", "--staged")
    shop.commit()
    timed(f"{FILES:,} ordinary files", "--base", "main")

    shop.git("switch", "-qC", "work", "main")
    shop.write({f"src/auth/part{n % 100}/file{n}.py": f"N = {n}\n" for n in range(FILES)})
    shop.git("add", "-A")
    timed(f"{FILES:,} critical files, refused", "--staged", code=3)
    shop.commit()
    timed(f"{FILES:,} critical files, refused", "--base", "main", code=3)
    _sign(shop)
    timed(f"{FILES:,} critical files, approved", "--base", "main")
    shop.git("switch", "-q", "main")
    shop.write({"README.md": "# Moved on\n"})
    shop.commit()
    timed(f"{FILES:,} critical files, approved, after the base moved", "--base", "main", "--head", "work")


def _approve(bench, shop, size):
    def timed(what, *args, runs=None, at_most=None):
        bench.report(f"{what} at {size:,}", bench.command(shop, *args, runs=runs).ms, "ms", at_most=at_most)

    timed(f"`show BRANCH` of {FILES:,} critical files", "show", "work")
    shop.git("branch", "-qD", "work")
    for number in range(LANDED):
        shop.write({LOGIN: f"LANDED = {number}\n"})
        shop.git("add", LOGIN)
        _sign(shop)
    timed(f"`status` with {LANDED} landed changes", "status")
    fetch_branches(shop)
    timed(f"`inbox` with {BRANCHES} waiting branches, the first time", "inbox", runs=1)
    timed(f"`inbox` with {BRANCHES} waiting branches", "inbox", at_most=500)
    assert sum(row["kind"] == "change" for row in shop.json("inbox")) == BRANCHES
    shop.write({"README.md": "# Moved on again\n"})
    shop.commit()
    timed("The same `inbox`, after the base moved", "inbox", runs=1, at_most=500)
    timed(f"`status` with {BRANCHES} waiting branches", "status")
    timed("`why PATH:LINE`", "why", f"{LOGIN}:1", at_most=500)
    timed(f"`why PATH` of a file with {LANDED} decisions", "why", LOGIN, at_most=500)
    assert len(shop.json("why", LOGIN)) == LANDED
    timed("`show BRANCH`", "show", "waiting0")
    expect = shop.json("show", "waiting0")["changeHash"]
    timed("`approve BRANCH`", "approve", "waiting0", "--key", shop.key, "--expect", expect, "--reason", "Read.")


def fetch_branches(shop):
    """Each changes the login, and is here only as a remote's. Switching to each would take minutes."""
    shop.git("remote", "add", "team", str(shop.root))
    orders = (
        f"commit refs/remotes/team/waiting{number}\ncommitter Author <author@example.invalid> now\n"
        f"data <<END\nChange the login\nEND\nfrom {shop.git('rev-parse', 'main')}\n"
        f"M 100644 inline {LOGIN}\ndata <<END\nWAITING = {number}\nEND\n"
        for number in range(BRANCHES)
    )
    importer = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(importer, input="".join(orders), text=True, cwd=shop.root, check=True)


def _guard(bench, shop, size):
    granted = shop.granted("src/auth/**")
    guard, fresh = Guard(shop.dao()), itertools.count()
    cases = {"an ordinary path": ("src/web", False), "a granted path": ("src/auth", False)}
    cases["a refused path"] = ("src/payment", True)
    bench.report(
        f"The guard's first critical path at {size:,}", bench.call(lambda: guard.refusals([LOGIN]), runs=1), "ms"
    )
    for what, (folder, refused) in cases.items():

        def decide(folder=folder, refused=refused):
            assert bool(guard.refusals([f"{shop.root}/{folder}/new{next(fresh)}.py"])) == refused

        bench.report(f"The guard at {size:,}, {what}", bench.call(decide, runs=DECISIONS), "ms", at_most=1)
    shop.run("veto", granted, "--reason", "No")
    found = []
    bench.report(
        f"The guard at {size:,}, first decision after a veto",
        bench.call(lambda: found.extend(guard.refusals([LOGIN])), runs=1),
        "ms",
    )
    assert "is vetoed" in found[0].reason

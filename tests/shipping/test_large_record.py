"""A worktree leaves the log off its disk, and nothing is lost or let through by that."""

import json
from pathlib import Path

import pytest

from swarm_dao_cli.host.shipping import lean
from tests.support.agents import PYTHON
from tests.support.bridge import BridgeProcess
from tests.support.governed import Governed, make_key
from tests.support.repo import Repo

QUICK = {"checks": ["test ! -e .dao/log && test -f .dao/config.json"]}


@pytest.fixture
def large(monkeypatch):
    """Any log counts as large."""
    monkeypatch.setattr(lean, "LARGE_LOG", 1)


@pytest.fixture(params=["small log", "large log"])
def either_size(request):
    if request.param == "large log":
        request.getfixturevalue("large")


def log_of(shop, commit):
    return set(shop.git("ls-tree", "-r", commit, "--", ".dao/log").splitlines())


@pytest.mark.parametrize(
    ("below", "either_size"),
    [("", "small log"), ("apps/my [shop]", "small log"), ("apps/my [shop]", "large log")],
    indirect=["either_size"],
)
@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    "habit", ["git add -A && git commit -qm mine", "git stash -u && git stash pop", "git rm -rq --cached --sparse :/"]
)
def test_the_branch_keeps_the_whole_log_whatever_the_worker_does_with_git(make_shop, below, habit):
    shop = make_shop({f"{below}/{path}".lstrip("/"): text for path, text in PYTHON.items()}, below=below)
    shop.approved("docs/**", title="An earlier one")
    shop.approved("src/**")
    shop.commit()

    run = shop.ship({"T1": {"write": {"src/a.txt": "a"}, "shell": habit}}, 2, **QUICK)

    assert (run["status"], run["changes"], run["baseline"][0]["result"]) == ("shipped", ["src/a.txt"], "passed")
    assert shop.git("diff", "--name-only", "--diff-filter=DM", "HEAD", run["branch"]) == ""
    assert "sparse" not in shop.git("config", "--list")


@pytest.mark.usefixtures("either_size")
def test_a_file_added_to_the_log_in_a_worktree_is_still_out_of_scope(shop):
    shop.approved("src/**")
    shop.commit()
    planted = ".dao/log/rules/planted.json"
    run = shop.ship({"T1": [{"write": {planted: "{}"}}, {"write": {planted: None, "src/a.txt": "a"}}]}, checks=["true"])
    assert planted in run["pitfalls"][0]["lesson"]


@pytest.mark.usefixtures("large")
def test_a_worker_cannot_put_a_file_in_place_of_a_large_log(shop):
    shop.approved("src/**")
    shop.commit()
    turns = [{"write": {".dao/log": "gone"}}, {"write": {".dao/log": None, "src/a.txt": "a"}}]
    run = shop.ship({"T1": turns}, checks=["true"])
    assert ".dao/log" in run["pitfalls"][0]["lesson"]
    assert log_of(shop, "HEAD") < log_of(shop, run["branch"])


@pytest.mark.usefixtures("large")
@pytest.mark.slow
def test_with_a_large_log_a_conflict_is_mended_and_every_commit_has_the_log(shop):
    shop.approved("src/**")
    shop.commit()
    tasks = [{"id": name, "title": name, "paths": ["src/rate.txt"]} for name in ("tax", "sale")]
    script = {"tax": {"write": {"src/rate.txt": "2\n"}, "exit": 1}, "sale": {"write": {"src/rate.txt": "1\n"}}}
    shop.ship(script, tasks=tasks, topology="small-focused", checks=['test -z "$(git ls-files .dao/log)"'])
    shop.agents.play({"tax": [{}, {}, {}, {"write": {"src/rate.txt": "3\n"}}]})

    run = shop.dao.resume(1).json()["run"]

    assert "conflicts with another task" in shop.agents.calls("tax")[-1]["prompt"]
    assert (run["status"], shop.git("show", f"{run['branch']}:src/rate.txt")) == ("shipped", "3")
    commits = shop.git("rev-list", f"HEAD..{run['branch']}").split()
    assert [log_of(shop, "HEAD") <= log_of(shop, commit) for commit in commits] == [True] * 3


@pytest.mark.usefixtures("large")
def test_work_that_builds_on_two_branches_has_the_large_logs_of_both(shop):
    shop.write({".dao/log/old/1": "1"})
    base, sides = shop.commit(), []
    for name in ("left", "right"):
        shop.git("switch", "-q", "--detach", base)
        shop.write({f".dao/log/{name}/1": name})
        sides.append(shop.commit())

    both = shop.dao.project.workspace().combined(*sides)

    assert shop.git("rev-parse", f"{both}^@").split() == sides
    assert log_of(shop, both) == log_of(shop, sides[0]) | log_of(shop, sides[1])


def test_a_worktree_without_a_large_log_is_clean_and_stands_for_the_real_commit_until_someone_commits(shop):
    shop.write({f".dao/log/{number:016x}/1": "" for number in range(500)})
    commit = shop.commit()
    worktree = shop.dao.project.workspace().add_worktree("run", "T1", commit, ())
    there = Repo(Path(worktree.top))

    assert (there.git("ls-files", ".dao/log"), there.git("status", "--porcelain")) == ("", "")
    assert worktree.standing() == (commit, False)
    there.write({"src/mine.txt": "mine"})
    there.git("add", "src/mine.txt")
    there.git("commit", "-q", "--amend", "--no-edit")
    assert worktree.standing() == (there.git("rev-parse", "HEAD"), False)
    worktree.remove()


def test_opencode_in_a_worktree_is_guarded_by_the_record_in_the_checkout(repo, tmp_path):
    repo.write({".dao/config.json": json.dumps({"criticalPaths": ["/vault/**"]})})
    governed = Governed.over(repo, make_key(tmp_path / "key"))
    governed.granted("vault/lock.py")
    worktree = governed.dao().project.workspace().add_worktree("run", "T1", "HEAD", ())

    with BridgeProcess(worktree.folder) as bridge:
        assert bridge.guard("write", path="vault/lock.py") is None
        assert "vault/other.py" in bridge.guard("write", path="vault/other.py")


@pytest.mark.parametrize(
    ("ours", "theirs", "merges"),
    [
        ({"a/one": "1"}, {"a/two": "2", 'odd "name"\n\\é': "3"}, True),
        ({"same": "1"}, {"same": "1", "more": "2"}, True),
        ({"same": "1"}, {"same": "2"}, False),
        ({"thing": "1"}, {"thing/inside": "2"}, False),
        ({"thing/inside": "1"}, {"thing": "2"}, False),
    ],
)
def test_trees_merge_as_git_would_merge_them(shop, ours, theirs, merges):
    base, sides = shop.commit(), []
    for files, removed in ((ours, "pyproject.toml"), (theirs, "tests/test_cart.py")):
        shop.git("switch", "-q", "--detach", base)
        shop.write(files)
        shop.git("rm", "-q", removed)
        sides.append(shop.commit())

    tree = shop.dao.project.workspace().merged_tree(base, *sides)

    assert tree == (shop.git("merge-tree", "--write-tree", *sides) if merges else None)

"""A worktree leaves the log off its disk, and nothing is lost or let through by that."""

import json

import pytest

from tests.support.agents import PYTHON
from tests.support.bridge import BridgeProcess
from tests.support.governed import Governed, make_key

QUICK = {"checks": ["test ! -e .dao/log && test -f .dao/config.json"]}


@pytest.mark.parametrize("below", ["", "apps/my [shop]"])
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


def test_a_file_added_to_the_log_in_a_worktree_is_still_out_of_scope(shop):
    shop.approved("src/**")
    shop.commit()
    planted = ".dao/log/rules/planted.json"
    run = shop.ship({"T1": [{"write": {planted: "{}"}}, {"write": {planted: None, "src/a.txt": "a"}}]}, checks=["true"])
    assert planted in run["pitfalls"][0]["lesson"]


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

"""`merge`, the rollback of a shipped change, and `prune`, in repositories as people keep them."""

import shutil
from pathlib import Path

import pytest

from swarm_dao_core import InputError, RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.operations import ledger
from tests.support.agents import CART, PYTHON
from tests.support.fake_secrets import token
from tests.support.governed import make_key
from tests.support.undoing import add_to_branch, follow, with_submodule

NEW = "src/new.py"


def ship(shop, files=None):
    number = shop.approved("src/**", "settings.ini", ".gitignore")
    return shop.ship({"T1": {"write": files or {NEW: "NEW = 1\n"}}}, number, checks=["true"])["branch"]


def go_on(shop):
    """A commit of the user's own, so that a merge needs a commit too."""
    shop.write({"later.txt": "later\n"})
    shop.git("add", "later.txt")
    shop.git("commit", "-qm", "chore: go on")


def hook(shop, name, script):
    shop.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (shop.root / ".git/hooks" / name).chmod(0o755)


def state(shop):
    return shop.git("rev-parse", "HEAD"), shop.git("status", "--porcelain", "-uall"), shop.git("ls-files", "-st")


def test_merge_keeps_a_copy_of_an_ignored_file_and_never_copies_a_secret(shop):
    ship(shop, {"settings.ini": "template\n"})
    shop.write({".git/info/exclude": "settings.ini\n", "settings.ini": f"key = {token(1)}\n"})
    with pytest.raises(RefusedError, match="secrets are never copied"):
        shop.dao.merge(1)
    shop.write({"settings.ini": "mine\n"})

    shop.dao.merge(1)

    assert (shop.root / "settings.ini").read_text() == "template\n"
    shop.git("gc", "-q", "--prune=now")
    follow(shop, shop.dao.host.notes[-1].replace("PATH", "settings.ini"))
    assert (shop.root / "settings.ini").read_text() == "mine\n"


def test_rollback_keeps_a_copy_of_an_ignored_file(make_shop):
    shop = make_shop(PYTHON | {"settings.ini": "template\n", ".gitignore": "*.log\n"})
    ship(shop, {"settings.ini": None, ".gitignore": "settings.ini\n"})
    shop.dao.merge(1)
    shop.write({"settings.ini": "mine\n"})

    said = shop.dao.rollback(1).acts[-1].event.result

    assert (shop.root / "settings.ini").read_text() == "template\n"
    follow(shop, said.replace("PATH", "settings.ini"))
    assert (shop.root / "settings.ini").read_text() == "mine\n"


@pytest.mark.parametrize("mine", [NEW, f"{NEW}/inside"])
@pytest.mark.parametrize("only_staged", [False, True])
def test_merge_replaces_nothing_that_is_untracked_or_staged(shop, mine, only_staged):
    ship(shop)
    shop.write({mine: "mine\n"})
    if only_staged:
        shop.git("add", mine)
        (shop.root / mine).unlink()
    before = state(shop)
    with pytest.raises(RefusedError, match="Nothing was changed"):
        shop.dao.merge(1)
    assert state(shop) == before


def test_merge_takes_nothing_out_of_the_log(shop):
    shop.approved("docs/**", title="Another")
    shop.commit()
    [kept, *_] = shop.git("ls-files", ".dao/log").split()
    add_to_branch(shop, ship(shop), {kept: "{}"})
    with pytest.raises(RefusedError, match="log only grows"):
        shop.dao.merge(2)


def test_a_stale_lock_is_named_and_left(shop):
    ship(shop)
    lock = shop.root / ".git/index.lock"
    for act in (shop.dao.merge, shop.dao.rollback):
        before = state(shop)
        lock.touch()
        with pytest.raises(RefusedError, match=r"locked by .*index\.lock"):
            act(1)
        lock.unlink()
        assert state(shop) == before
        act(1)
    assert not (shop.root / NEW).exists()


def test_a_merge_commit_is_signed_and_passes_the_users_hooks(shop, tmp_path):
    ship(shop)
    go_on(shop)
    for name, value in {"gpg.format": "ssh", "user.signingkey": tmp_path / "key", "commit.gpgsign": "true"}.items():
        shop.git("config", name, str(value))
    before = state(shop)
    with pytest.raises(RefusedError, match="Nothing was changed"):
        shop.dao.merge(1)
    make_key(tmp_path / "key")
    for name in ("commit-msg", "pre-merge-commit"):
        hook(shop, name, "echo Not today >&2; exit 1")
        with pytest.raises(RefusedError, match=f"{name} hook.*Not today.*Nothing was changed"):
            shop.dao.merge(1)
        assert state(shop) == before
        hook(shop, name, "true")
    hook(shop, "commit-msg", 'grep -q "^chore: " "$1" && printf "\\nChange-Id: I1\\n" >>"$1"')
    hook(shop, "post-merge", "touch .git/merged")

    shop.dao.merge(1)

    commit = shop.git("cat-file", "commit", "HEAD")
    assert ("gpgsig" in commit, commit.endswith("Change-Id: I1")) == (True, True)
    assert (shop.root / ".git/merged").exists()
    shop.dao.rollback(1)
    assert not (shop.root / NEW).exists()


def test_files_are_written_through_the_users_filters(make_shop):
    shop = make_shop(PYTHON | {".gitattributes": "*.txt text eol=crlf\n"})
    ship(shop, {"src/a.txt": "a\n"})
    shop.dao.merge(1)
    assert (shop.root / "src/a.txt").read_bytes() == b"a\r\n"
    shop.dao.rollback(1)
    assert not (shop.root / "src/a.txt").exists()


def test_on_a_detached_head_no_branch_is_lost_and_none_is_said_to_be_undone(shop):
    branch = ship(shop)
    shop.git("switch", "-q", "--detach")
    shop.dao.merge(1)
    assert "HEAD is detached" in shop.dao.host.notes[-1]
    assert (shop.dao.prune().removed, shop.branches()) == ([], [branch])

    merged = shop.git("rev-parse", "HEAD")
    shop.git("switch", "-q", "--detach", "main")
    shop.git("branch", "-f", "main", merged)
    shop.git("restore", "--source=main", "--", ".dao/log")
    with pytest.raises(RefusedError, match="is on main"):
        shop.dao.rollback(1)


def test_a_change_outside_a_sparse_checkout_is_merged_and_undone(shop):
    base = shop.commit()
    ship(shop, {CART: PYTHON[CART] + "X = 1\n", NEW: "NEW = 1\n"})
    shop.git("sparse-checkout", "set", ".dao", "tests")

    shop.dao.merge(1)
    assert (shop.git("status", "--porcelain"), (shop.root / CART).exists()) == ("", False)
    shop.dao.rollback(1)
    shop.commit()

    assert shop.git("diff", "--name-only", base, "HEAD", "--", ":!.dao") == ""


@pytest.mark.parametrize("squashed", [False, True])
def test_a_change_that_was_merged_upstream_is_rolled_back_only_once_it_is_pulled(shop, squashed):
    branch = ship(shop)
    tip = shop.git("commit-tree", f"{branch}^{{tree}}", "-p", "main", "-m", "Squashed") if squashed else branch
    shop.git("update-ref", "refs/remotes/origin/main", tip)
    with pytest.raises(RefusedError, match="is on origin/main"):
        shop.dao.rollback(1)
    assert shop.dao.show(1).ending is None

    shop.commit()
    shop.git("merge", "--no-edit", "origin/main")
    shop.dao.rollback(1)

    assert not (shop.root / NEW).exists()


def test_a_change_that_lands_after_its_rollback_can_be_rolled_back_again(shop):
    branch = ship(shop)
    shop.git("update-ref", f"refs/remotes/origin/{branch}", branch)
    assert f"origin/{branch} still has it" in shop.dao.rollback(1).acts[-1].event.result
    assert shop.dao.show(1) == shop.dao.rollback(1), "with nothing left to undo, nothing is recorded"
    shop.commit()
    shop.git("merge", "--no-edit", f"origin/{branch}")

    shop.dao.rollback(1)

    assert not (shop.root / NEW).exists()
    assert shop.dao.show(1) == shop.dao.rollback(1), "with nothing left to undo, nothing is recorded"
    assert shop.dao.verify()["ok"]


@pytest.mark.parametrize("files", [{NEW: "NEW = 1\n"}, {CART: "X = 1\n"}, {"src/shop/__init__.py": None}])
def test_a_change_that_is_in_the_files_but_in_no_commit_is_not_said_to_be_absent(shop, files):
    shop.git("restore", f"--source={ship(shop, files)}", "--", "src")
    with pytest.raises(RefusedError, match="in your files, but not in a commit"):
        shop.dao.rollback(1)
    with pytest.raises(InputError, match="undone whole"):
        shop.dao.rollback(1, paths=["src"])


def test_a_submodule_must_be_moved_back_before_its_change_is_rolled_back(shop, tmp_path):
    library = with_submodule(shop, tmp_path)
    base = shop.git("rev-parse", "HEAD")
    library.write({"x": "new\n"})
    library.commit()
    shipped = events.Executed(result="Shipped.", base=base, commit=shop.commit(), branch="dao/1")
    shop.dao.control(shop.approved("lib"))
    ledger.change(shop.dao, 1, lambda _latest: [shipped])

    follow(shop, shop.run("rollback", 1, code=1).stderr)
    shop.dao.rollback(1)

    assert (library.root / "x").read_text() == "old\n"
    assert shop.git("diff", "--cached", "--name-only", base, "--", "lib") == ""


@pytest.mark.parametrize("work", ["edit", "commit", "ignored", None])
def test_prune_keeps_a_worktree_whose_work_git_status_does_not_show(shop, tmp_path, work):
    library = with_submodule(shop, tmp_path)
    shop.write({".git/info/exclude": "*.local\n", "same.local": "copied\n"})
    ship(shop)
    run = shop.dao.runs()[0].setup
    worktree = shop.dao.project.workspace().add_worktree(run.id, "left", run.base, ["same.local"])
    top = Path(worktree.top)
    shutil.rmtree(top / "lib")
    inner = library.clone(top / "lib")
    if work == "commit":
        inner.git("switch", "-qc", "aside")
        inner.commit("Only here")
        inner.git("switch", "-q", "-")
    else:
        shutil.rmtree(top / "lib/.git")
        inner.write({"edit": {"x": "work\n"}, "ignored": {"../notes.local": "work\n"}, None: {}}[work])
    before = sorted(top.rglob("*"))

    kept = [shop.dao.prune(dry_run=dry_run).kept for dry_run in (True, False)]

    assert sorted(top.rglob("*")) == (before if work else [])
    assert [any(str(top) in line for line in lines) for lines in kept] == [bool(work)] * 2
    worktree.remove()


def test_prune_keeps_the_commit_of_a_worktree_whose_folder_was_deleted(shop):
    ship(shop)
    only_there = shop.git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "On no branch")
    worktree = shop.dao.project.workspace().add_worktree(shop.dao.runs()[0].setup.id, "left", only_there, ())
    shutil.rmtree(worktree.top)
    shop.dao.prune()
    assert only_there in shop.git("rev-list", "--all")
    worktree.remove()

"""Snapshots and rollback, with real git."""

import os
import re
import shutil

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core import RefusedError
from swarm_dao_core.governance import events
from swarm_dao_core.operations import ledger
from tests.support.panel import PROPOSAL, ScriptedHost
from tests.support.repo import FILES, Repo
from tests.support.undoing import follow, with_submodule

OTHER = ("-c", "user.name=Contributor", "-c", "user.email=contributor@example.invalid")


def executed(root, *paths, dao=None):
    dao = dao or open_dao(root, host=ScriptedHost())
    decided = dao.decide(**PROPOSAL | {"affected_paths": paths})
    if decided.holds:
        dao.approve(decided.uid)
    dao.execute(decided.uid)
    return dao


def disk(root):
    """Every file and link outside git's folder and the DAO's."""
    return {
        str(path.relative_to(root)): str(path.readlink())
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in root.rglob("*")
        if (path.is_symlink() or path.is_file()) and not {".git", ".dao"} & set(path.parts)
    }


def test_the_scope_comes_back_and_nothing_else_moves(repo):
    repo.write({"src/theme.py": "staged\n", "src/gone.py": "x\n"})
    repo.git("add", "-A")
    repo.write({"src/theme.py": "uncommitted\n", "src/draft.py": "untracked\n"})
    repo.record(repo.propose("src/*.py"))
    index, before = (repo.root / ".git/index").read_bytes(), disk(repo.root)

    assert "swarm-dao rollback 1" in repo.run("execute", 1).stdout
    assert disk(repo.root) == before
    repo.git("gc", "-q", "--prune=now", "--no-quiet")
    repo.write({"src/theme.py": "work\n", "src/draft.py": "work\n", "src/new.py": "new\n", "README.md": "mine\n"})
    (repo.root / "src/gone.py").unlink()
    log = {path: path.read_bytes() for path in (repo.root / ".dao/log").rglob("*.json")}
    saved = repo.json("rollback", 1)["acts"][-1]["saved"]

    assert disk(repo.root) == before | {"README.md": (b"mine\n", False)}
    assert (repo.root / ".git/index").read_bytes() == index
    assert all(path.read_bytes() == data for path, data in log.items())
    repo.git("gc", "-q", "--prune=now")
    repo.git("restore", f"--source={saved}", "--", "src/new.py")
    assert (repo.root / "src/new.py").read_text() == "new\n"
    assert "already rolled back" in repo.run("rollback", 1, code=1).stderr
    repo.run("verify")


def test_every_kind_of_file_comes_back_byte_for_byte(repo):
    odd = {'src/a "b"\nc é.py': "odd\n", "src/crlf.txt": b"a\r\nb\r\n", "src/run": "#!/bin/sh\n", "src/d/f": b"\0\xff"}
    repo.write({".gitattributes": "* text=auto\n", "src/file": "f\n", **odd})
    src = repo.root / "src"
    (src / "run").chmod(0o755)
    (src / "theme.py").chmod(0o600)
    (src / "link").symlink_to("./theme.py")
    before = disk(repo.root)
    dao = executed(repo.root, "**")

    (src / "run").chmod(0o644)
    for name in ("link", "file"):
        (src / name).unlink()
    shutil.rmtree(src / "d")
    (src / "d").symlink_to("../tests")
    repo.write({"src/link": "plain", "src/file/deep/x": "x", "src/theme.py": "y", "src/crlf.txt": "a\nb\n"})
    repo.write({next(iter(odd)): "changed", ".dao/config.json": '{"mode": "suggest"}'})
    dao.rollback(1)

    assert disk(repo.root) == before
    assert (src / "theme.py").stat().st_mode & 0o777 == 0o600
    assert dao.config().mode == "suggest"


def test_ignored_files_are_never_kept_or_removed_even_when_the_work_unignores_them(repo):
    repo.write({".gitignore": ".env\nbuild/\n", ".env": "KEY=private\n", "build/out": "private\n"})
    dao = executed(repo.root, "**")
    before = disk(repo.root)
    repo.write({".gitignore": ""})

    dao.rollback(1)

    assert disk(repo.root) == before
    assert ".env" not in repo.git("rev-list", "--all", "--objects")
    assert "build" not in repo.git("rev-list", "--all", "--objects")


def test_a_file_that_has_become_ignored_is_not_overwritten(repo):
    repo.write({"src/local.py": "old\n"})
    dao = executed(repo.root, "src/*.py")
    repo.write({".gitignore": "local.py\n", "src/local.py": "private\n", "src/theme.py": "work\n"})
    before = disk(repo.root)

    with pytest.raises(RefusedError, match=r"src/local\.py"):
        dao.rollback(1)
    assert disk(repo.root) == before


def test_own_commits_are_undone_and_others_outside_the_scope_do_not_matter(repo):
    dao = executed(repo.root, "src/theme.py")
    repo.write({"src/theme.py": "work\n"})
    repo.commit()
    repo.write({"README.md": "theirs\n"})
    repo.git(*OTHER, "commit", "-qam", "Docs")
    head = repo.git("rev-parse", "HEAD")

    dao.rollback(1)

    assert repo.git("diff", "--name-only") == "src/theme.py"
    assert (repo.root / "src/theme.py").read_text() == FILES["src/theme.py"]
    assert repo.git("rev-parse", "HEAD") == head


def test_it_refuses_to_undo_a_commit_of_someone_else(repo):
    dao = executed(repo.root, "src/theme.py")
    repo.write({"src/theme.py": "theirs\n"})
    repo.git(*OTHER, "commit", "-qam", "Fix")

    with pytest.raises(RefusedError, match=r"by Contributor.*src/theme\.py"):
        dao.rollback(1)
    assert (repo.root / "src/theme.py").read_text() == "theirs\n"
    assert dao.show(1).ending is None


def test_it_refuses_to_carry_another_branchs_work_over(repo):
    repo.git("switch", "-qc", "feature")
    repo.write({"src/theme.py": "feature\n"})
    repo.commit()
    dao = executed(repo.root, "src/theme.py")
    repo.git("switch", "-q", "main")

    with pytest.raises(RefusedError, match="not on this branch"):
        dao.rollback(1)


def test_a_clone_has_no_snapshot(repo, tmp_path):
    executed(repo.root, "src/theme.py")
    repo.commit()
    with pytest.raises(RefusedError, match="no snapshot in this clone"):
        open_dao(repo.clone(tmp_path / "clone").root).rollback(1)


def two_in_a_row(repo):
    dao = executed(repo.root, "src/theme.py")
    repo.write({"src/theme.py": "one\n"})
    repo.commit()
    executed(repo.root, "src/theme.py", dao=dao)
    repo.write({"src/theme.py": "one\ntwo\n"})
    repo.commit()
    return dao


@pytest.mark.parametrize("committed", [True, False])
def test_overlapping_work_is_rolled_back_newest_first(repo, committed):
    dao = two_in_a_row(repo)
    with pytest.raises(RefusedError, match=r"Proposal 2 may have work in src/theme\.py.*swarm-dao rollback 2"):
        dao.rollback(1)

    dao.rollback(2)
    if committed:
        repo.commit()
    dao.rollback(1)

    assert (repo.root / "src/theme.py").read_text() == FILES["src/theme.py"]


def test_work_that_was_rolled_back_never_returns_with_a_later_snapshot(repo):
    dao = two_in_a_row(repo)
    dao.rollback(1, paths=["src/theme.py"])
    for paths in ((), ["src/theme.py"]):
        with pytest.raises(RefusedError, match="would return"):
            dao.rollback(2, paths=paths)
    assert (repo.root / "src/theme.py").read_text() == FILES["src/theme.py"]


def test_an_earlier_proposal_that_had_not_begun_may_own_the_work(repo):
    dao = executed(repo.root, "src/theme.py")
    executed(repo.root, "src/theme.py", dao=dao)
    repo.write({"src/theme.py": "whose?\n"})
    with pytest.raises(RefusedError, match="Proposal 1 may have work"):
        dao.rollback(2)


def test_a_shipped_change_that_was_merged_since_is_not_taken_for_the_work(shop):
    shop.dao.execute(shop.approved("src/**"))
    shop.ship({"T1": {"write": {"src/new.py": "NEW = 1\n"}}}, shop.approved("src/**"), checks=["true"])
    shop.dao.merge(2)
    with pytest.raises(RefusedError, match=r"Proposal 2 may have work in src/new\.py"):
        shop.dao.rollback(1)


@pytest.mark.parametrize(("scope", "why"), [((), "It has no scope"), (["src/*.py"], "changed after that")])
def test_work_that_cannot_be_told_from_later_work_must_be_named(repo, scope, why):
    executed(repo.root, *scope)
    repo.write({"src/theme.py": "work\n"})
    repo.commit()
    repo.write({"src/other.py": "unrelated\n"})
    before = disk(repo.root)

    refused = " ".join(repo.run("rollback", 1, code=1).stderr.split())
    assert why in refused
    assert "swarm-dao rollback 1 --path PATH" in refused
    for path in ("src/typo.py", " ", "../up"):
        repo.run("rollback", 1, "--path", path, code=1)
    assert (disk(repo.root), repo.json("list")[0].get("undone")) == (before, None)

    repo.run("rollback", 1, "--path", "src/theme.py")
    assert disk(repo.root) == before | {"src/theme.py": (FILES["src/theme.py"].encode(), False)}


@pytest.mark.parametrize("on", ["main", "feature"])
def test_work_that_was_merged_upstream_is_not_rolled_back_where_that_would_stay(repo, on):
    dao = executed(repo.root, "src/theme.py")
    repo.commit()
    repo.git("switch", "-qc", "feature")
    repo.write({"src/theme.py": "work\n"})
    repo.commit()
    squashed = repo.git("commit-tree", "HEAD^{tree}", "-p", "main", "-m", "Squashed")
    repo.git("update-ref", "refs/remotes/origin/main", squashed)
    if on == "main":
        repo.git("switch", "-q", "main")
        repo.git("branch", "-qD", "feature")

    with pytest.raises(RefusedError, match="origin/main"):
        dao.rollback(1)


def test_work_outside_a_sparse_checkout_is_not_left_behind(repo):
    dao = executed(repo.root, "src/theme.py")
    repo.write({"src/theme.py": "work\n"})
    repo.commit()
    repo.git("sparse-checkout", "set", ".dao", "tests")
    with pytest.raises(RefusedError, match="outside your sparse checkout"):
        dao.rollback(1)


def test_it_is_not_rolled_back_while_a_submodule_keeps_the_new_code(repo, tmp_path):
    library = with_submodule(repo, tmp_path)
    dao = executed(repo.root, "lib")
    library.write({"x": "new\n"})
    with pytest.raises(RefusedError, match="submodule lib has uncommitted changes"):
        dao.rollback(1)
    library.commit()
    repo.commit()

    follow(repo, repo.run("rollback", 1, code=1).stderr)
    dao.rollback(1)

    assert (library.root / "x").read_text() == "old\n"


@pytest.mark.parametrize("committed", [True, False])
def test_a_project_below_the_top_with_or_without_a_commit(tmp_path, committed):
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    repo.write({"top.txt": "top\n", "app/src/a.py": "a\n", "app/.dao/config.json": "{}"})
    if committed:
        repo.commit()
    dao = executed(tmp_path / "app", "**")
    repo.write({"top.txt": "changed\n", "app/src/a.py": "changed\n", "app/b.py": "b\n"})
    repo.commit()

    dao.rollback(1)

    assert disk(tmp_path) == {"top.txt": (b"changed\n", False), "app/src/a.py": (b"a\n", False)}


def test_without_git_it_says_that_there_is_no_way_back(tmp_path):
    dao = executed(tmp_path, "src/theme.py")
    assert "no snapshot" in dao.show(1).acts[0].event.result
    with pytest.raises(RefusedError, match="no snapshot"):
        dao.rollback(1)


def test_it_tells_what_came_back_from_what_was_removed_and_lists_say_that_it_is_undone(repo):
    dao = executed(repo.root, "src/*.py")
    repo.write({"src/theme.py": "work\n", "src/new.py": "new\n"})

    said = dao.rollback(1).acts[-1].event.result

    assert said.startswith("Put 1 file back as at the snapshot: src/theme.py. Removed 1 new file: src/new.py.")
    assert said[:40] in dict(dao.artefacts(1))["release-packet"]
    assert "1  rolled back" in repo.run("list").stdout
    dao.decide(**PROPOSAL)
    assert re.search(r"Proposal 1, .* is failed", dao.host.questions[-1].shared)


def test_it_claims_no_success_while_the_work_is_on_another_branch(repo):
    dao = executed(repo.root, "src/theme.py")
    repo.commit()
    repo.git("switch", "-qc", "feature/dark")
    repo.write({"src/theme.py": "work\n"})
    repo.commit()
    repo.git("switch", "-q", "main")

    with pytest.raises(RefusedError, match=r"branch feature/dark has since changed src/theme\.py"):
        dao.rollback(1)
    assert dao.show(1).ending is None


def test_a_rollback_that_found_nothing_can_be_run_again_where_the_work_is(repo):
    dao = executed(repo.root, "src/theme.py")
    dao.rollback(1)
    with pytest.raises(RefusedError, match="already rolled back"):
        dao.rollback(1)
    repo.write({"src/theme.py": "work from a stash\n"})

    dao.rollback(1)

    assert (repo.root / "src/theme.py").read_text() == FILES["src/theme.py"]
    repo.run("verify")


def test_it_does_not_undo_a_commit_that_is_being_merged(repo):
    dao = executed(repo.root, "src/theme.py")
    repo.git("switch", "-qc", "theirs")
    repo.write({"src/theme.py": "theirs\n"})
    repo.git(*OTHER, "commit", "-qam", "Fix")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-commit", "--no-ff", "theirs")

    with pytest.raises(RefusedError, match="merge is in progress"):
        dao.rollback(1)
    assert (repo.root / "src/theme.py").read_text() == "theirs\n"


def test_files_that_a_sparse_checkout_left_out_do_not_pass_for_new_ones(repo):
    before = disk(repo.root)
    repo.git("sparse-checkout", "set", ".dao", "tests")
    dao = executed(repo.root, "src/*.py", "README.md")
    repo.git("sparse-checkout", "disable")
    repo.write({"src/theme.py": "work\n"})

    dao.rollback(1)

    assert disk(repo.root) == before


def test_work_can_be_rolled_back_after_another_clone_marked_it_failed(repo, tmp_path):
    dao = open_dao(repo.root, host=ScriptedHost())
    dao.decide(**PROPOSAL)
    repo.commit()
    other = repo.clone(tmp_path / "other")
    ledger.change(open_dao(other.root), 1, lambda _latest: [events.Failed(reason="Given up.")])
    other.commit()
    dao.execute(1)
    repo.write({"src/theme.py": "work\n"})
    repo.commit()
    repo.git("pull", "-q", "--no-rebase", "--no-edit", str(other.root))

    assert dao.rollback(1).status == "failed"

    assert (repo.root / "src/theme.py").read_text() == FILES["src/theme.py"]
    repo.run("verify")

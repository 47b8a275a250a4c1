"""Sparse, partial and detached checkouts, large files, and lock files of both kinds."""

import shutil

import pytest

from tests.support.agents import PYTHON
from tests.support.checkouts import QUICK, WORK, either_way, needs, sh

WHOLE = {"checks": ["grep -q far far/data.txt && test ! -e .dao/log"]}


@pytest.fixture
def partial(make_shop, tmp_path):
    """A sparse checkout that has never fetched what lies outside it."""
    shop = make_shop(PYTHON | {"far/data.txt": "far\n"})
    shop.commit()
    shop.git("config", "uploadpack.allowFilter", "true")
    origin = shop.root.rename(tmp_path / "origin")
    shop.root.mkdir()
    shop.git("clone", "-q", "--filter=blob:none", "--sparse", origin.as_uri(), ".")
    shop.git("sparse-checkout", "set", "src", ".dao")
    assert "?" in shop.git("rev-list", "--objects", "--missing=print", "HEAD")
    shop.approved("src/**")
    return shop


@pytest.mark.parametrize("kind", ["--cone", "--no-cone", "--sparse-index"])
def test_checks_see_the_whole_tree_of_a_sparse_checkout(make_shop, kind):
    shop = make_shop(PYTHON | {"far/data.txt": "far\n"})
    shop.approved("src/**", "far/**")
    shop.commit()
    shop.git("sparse-checkout", "set", kind, "src", ".dao")
    run = shop.ship({"T1": {"shell": "echo more >> far/data.txt"}}, **WHOLE)
    assert (run["status"], run["changes"], run["baseline"][0]["result"]) == ("shipped", ["far/data.txt"], "passed")
    assert not (shop.root / "far").exists()


def test_a_partial_clone_fetches_the_rest(partial):
    run = partial.ship({"T1": {"shell": "echo a > src/a.txt && git add -A && git commit -qm mine"}}, **WHOLE)
    assert (run["status"], run["baseline"][0]["result"]) == ("shipped", "passed")


def test_a_partial_clone_that_cannot_fetch_stops_before_any_agent(partial, tmp_path):
    shutil.rmtree(tmp_path / "origin")
    run = partial.ship(WORK, **WHOLE)
    assert (run["status"], partial.agents.calls()) == ("stopped", [])
    assert "this partial clone cannot fetch" in partial.run("inspect", 1).stdout


def test_a_detached_head_is_shipped_from_merged_into_and_reviewed(shop):
    shop.commit()
    main = shop.git("rev-parse", "main")
    shop.git("switch", "-q", "--detach")
    shop.write({"src/here.txt": "here\n"})
    shop.commit()
    shop.approved("src/**")
    assert shop.ship(WORK, checks=["test -f src/here.txt"])["status"] == "shipped"
    shop.dao.merge(1)
    assert (shop.git("show", "HEAD:src/a.txt"), shop.git("rev-parse", "main")) == ("a", main)
    assert shop.dao.review(1, base="main", **QUICK).result == "passed"


@needs("git-lfs")
@either_way
def test_large_files_are_whole_in_the_worktree_and_pointers_in_the_commit(shop, sandbox):
    sh(shop, "git lfs install --local && git lfs track '*.bin' && echo old > src/old.bin")
    shop.commit()
    shop.approved("src/**")
    run = shop.ship({"T1": {"write": {"src/new.bin": "new"}}}, checks=["grep -x old src/old.bin"], sandbox=sandbox)
    assert (run["status"], run["changes"], run["baseline"][0]["result"]) == ("shipped", ["src/new.bin"], "passed")
    assert shop.git("show", f"{run['branch']}:src/new.bin").startswith("version https://git-lfs")
    shop.dao.merge(1)
    assert (shop.root / "src/new.bin").read_text() == "new"


@pytest.mark.parametrize(
    ("scope", "worker", "changes"),
    [
        (["src/**"], "echo a > src/a.txt; echo fresh > uv.lock", ["src/a.txt"]),
        (["src/**", "*.lock"], "echo a > src/a.txt; echo upgraded > uv.lock", ["src/a.txt", "uv.lock"]),
        (["src/**", "uv.lock"], "echo a > src/a.txt; echo fresh > uv.lock", ["src/a.txt", "uv.lock"]),
        (["*.lock"], "echo fresh > uv.lock", ["uv.lock"]),
    ],
)
def test_a_stale_lock_file_is_left_out_only_when_its_refresh_is_no_work(make_shop, scope, worker, changes):
    shop = make_shop(PYTHON | {"uv.lock": "stale\n"})
    shop.approved(*scope)
    whole = [{"id": "T1", "title": "All of it", "paths": scope}]
    run = shop.ship({"T1": {"shell": worker}}, tasks=whole, install=["echo fresh > uv.lock"], **QUICK)
    assert (run["status"], run["changes"]) == ("shipped", changes)


@either_way
def test_locks_that_a_killed_git_left_lose_no_work_and_the_users_own_stays(shop, sandbox):
    shop.approved("src/**")
    (theirs := shop.root / ".git/index.lock").touch()
    killed = 'echo a > src/a.txt; cd "$(git rev-parse --git-dir)" && touch index.lock HEAD.lock'
    run = shop.ship({"T1": {"shell": killed}}, sandbox=sandbox, **QUICK)
    assert (run["status"], run["changes"], theirs.exists()) == ("shipped", ["src/a.txt"], True)

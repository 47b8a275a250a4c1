"""Our hook under the real pre-commit framework. `.ci/packaging` also has the framework install it."""

import pytest
import yaml

from tests.support.ci import load, shell
from tests.support.governed import LOGIN


def with_the_hook(repo):
    (hook,) = load(".pre-commit-hooks.yaml")
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    repo.git("switch", "-q", "main")
    repo.write({".pre-commit-config.yaml": yaml.safe_dump(config)})
    repo.commit("Add the hook")
    repo.git("switch", "-qC", "work")
    return repo


@pytest.fixture
def shop(shop):
    return with_the_hook(shop)


def run(repo, command):
    done = shell(command, repo.root)
    return done.returncode, done.stdout + done.stderr


def commit(repo):
    return run(repo, "pre-commit install && git add -A && git commit -m Change")


@pytest.mark.slow
def test_a_commit_is_judged_even_if_it_only_deletes(shop):
    shop.write({"--json": "", "docs/é b.md": ""})
    shop.git("mv", "README.md", "READ.md")
    assert commit(shop)[0] == 0
    shop.git("rm", "-q", LOGIN)
    code, said = commit(shop)
    assert (code, f"{LOGIN} is critical" in said) == (1, True), said
    shop.granted()
    assert commit(shop)[0] == 0


@pytest.mark.slow
def test_a_range_is_judged_as_ci_does(shop):
    shop.granted(signed=False)  # good enough for a commit, and not for CI
    shop.change_login()
    shop.git("switch", "-q", "main")
    code, said = run(shop, "pre-commit run --from-ref main --to-ref work")
    assert code == 1
    assert shop.run("check", "--base", "main", "--head", "work", code=3).stdout.strip() in said

    shop.git("switch", "-q", "work")
    shop.approve_change()
    code, said = run(shop, "pre-commit run --from-ref main --to-ref HEAD")
    assert (code, "1 critical and allowed" in said) == (0, True), said


@pytest.mark.parametrize("which", ["--all-files", f"--files {LOGIN}"])
@pytest.mark.parametrize("staged", [{}, {"README.md": "Staged.\n"}], ids=["clean", "staged"])
@pytest.mark.slow
def test_files_that_were_not_judged_never_pass(shop, which, staged):
    shop.change_login()
    shop.write(staged)
    shop.git("add", "-A")
    code, said = run(shop, f"pre-commit run {which}")
    assert (code, "Passed" in said, "Nothing was judged" in said) == (1, False, True), said

    advised = said.split("`")[1].replace("origin/main", "main")
    assert f"{LOGIN} is critical" in run(shop, advised)[1]
    code, said = run(shop, f"SKIP=swarm-dao pre-commit run {which}")
    assert (code, "Skipped" in said) == (0, True)


def test_a_merge_whose_conflict_keeps_our_side_can_be_committed(shop):
    for branch in ("main", "work"):
        shop.git("switch", "-q", branch)
        shop.write({"README.md": branch})
        shop.commit()
    assert run(shop, "git merge main")[0] == 1
    shop.git("checkout", "--ours", "README.md")
    code, said = commit(shop)
    assert code == 0, said


def test_the_note_in_suggest_mode_is_shown(repo):
    repo.run("init", "--mode", "suggest")
    with_the_hook(repo).write({LOGIN: "changed\n"})
    code, said = commit(repo)
    assert (code, f"{LOGIN} is critical" in said) == (0, True), said

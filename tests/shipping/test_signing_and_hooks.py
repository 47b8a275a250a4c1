"""Commits that reach a branch are signed and worded as the user's own would be."""

import tempfile

import pytest

from swarm_dao_core import RefusedError
from tests.support.checkouts import QUICK, WORK, either_way, needs, sh
from tests.support.governed import Governed, make_key

TWO = [{"id": name, "title": f"Add {name}", "paths": [f"src/{name}.txt"]} for name in "ab"]
SIDE_BY_SIDE = {"a": {"write": {"src/a.txt": "a"}, "meet": "b"}, "b": {"write": {"src/b.txt": "b"}}}


def sign_by_ssh(repo, folder):
    sh(repo, f"cd {folder}; ssh-keygen -qt ed25519 -N '' -f signer; echo \"* $(cat signer.pub)\" > signers")
    settings = {"gpg.format": "ssh", "user.signingKey": folder / "signer", "commit.gpgSign": "true"}
    for name, value in (settings | {"gpg.ssh.allowedSignersFile": folder / "signers"}).items():
        repo.git("config", name, str(value))


@pytest.fixture(params=["ssh", pytest.param("gpg", marks=needs("gpg"))])
def signing(shop, tmp_path, monkeypatch, request):
    if request.param == "ssh":
        sign_by_ssh(shop, tmp_path)
        yield shop
        return
    with tempfile.TemporaryDirectory() as keys:  # a socket's path must be short
        monkeypatch.setenv("GNUPGHOME", keys)
        try:
            sh(shop, "gpg --batch --passphrase '' --quick-gen-key 'Maintainer <maintainer@example.invalid>' ed25519")
            shop.git("config", "commit.gpgSign", "true")
            yield shop
        finally:
            sh(shop, "gpgconf --kill gpg-agent")


def hook(shop, name, lines, folder=".git/hooks"):
    shop.write({f"{folder}/{name}": f"#!/bin/sh\n{lines}\n"})
    (shop.root / folder / name).chmod(0o755)


@pytest.mark.slow
def test_every_commit_on_the_branch_is_signed(signing):
    signing.approved("src/**")
    signing.approved("src/c.txt", title="Build on it", depends_on=[1])
    signing.ship(SIDE_BY_SIDE, tasks=TWO, **QUICK)
    signing.git("commit", "-q", "--allow-empty", "-m", "Go on")
    run = signing.ship({"T1": {"write": {"src/c.txt": "c"}}}, 2, **QUICK)
    # Two tasks and a record, the merge of those, and a task and a record.
    assert signing.git("log", "--format=%G?", f"HEAD..{run['branch']}").split() == ["G"] * 6


@pytest.mark.slow
def test_a_rollback_on_the_branch_is_signed(shop, tmp_path):
    sign_by_ssh(shop, tmp_path)
    shop.approved("src/**")
    branch = shop.ship(WORK, **QUICK)["branch"]
    shop.dao.rollback(1)
    assert shop.git("log", "--format=%G?", f"HEAD..{branch}").split() == ["G"] * 3


def test_a_signer_that_cannot_work_stops_ship_and_fix_before_any_agent(signing):
    signing.approved("src/**")
    signing.git("config", "user.signingKey", "/no/such/key")
    with pytest.raises(RefusedError, match="git cannot sign"):
        signing.ship(WORK, **QUICK)
    with pytest.raises(RefusedError, match="git cannot sign"):
        signing.dao.fix("It is slow", worker=signing.agents.runner, model=signing.agents.runner)
    assert (signing.agents.calls(), signing.dao.runs()) == ([], [])


def test_a_signer_that_fails_later_loses_no_work(shop):
    keys = shop.agents.folder
    sign_by_ssh(shop, keys)
    shop.approved("src/**")
    assert (
        shop.ship({"T1": {"shell": f"echo a > src/a.txt; mv {keys}/signer {keys}/away"}}, **QUICK)["status"]
        == "stopped"
    )
    (keys / "away").rename(keys / "signer")
    assert shop.dao.resume(1).ok
    assert (shop.git("log", "--format=%G?", f"HEAD..{shop.branches()[0]}"), len(shop.agents.calls())) == ("G\nG", 1)


def test_an_approval_on_another_branch_is_signed(repo, tmp_path):
    governed = Governed.over(repo, make_key(tmp_path / "key"))
    governed.write({"src/auth/login.py": "LOGIN = 1\n"})
    governed.commit()
    governed.git("switch", "-q", "main")
    sign_by_ssh(governed, tmp_path)
    governed.at_terminal("approve", "work", "--key", tmp_path / "key", "--reason", "A hotfix")
    assert governed.git("log", "--format=%G?", "main..work").split() == ["G", "N"]


@either_way
def test_the_hooks_of_the_checkout_word_each_commit_and_a_workers_never_run(shop, sandbox):
    shop.git("config", "core.hooksPath", "src/hooks")
    hook(shop, "prepare-commit-msg", 'echo "Source: $2" >> "$1"', "src/hooks")
    hook(shop, "commit-msg", 'sh src/hooks/id.sh >> "$1"', "src/hooks")
    shop.write({"src/hooks/id.sh": "echo Change-Id: I1"})
    shop.commit()
    shop.approved("src/**")
    theirs = dict.fromkeys(("src/hooks/id.sh", "src/hooks/commit-msg"), "#!/bin/sh\nexit 1\n")
    run = shop.ship({"T1": {"write": theirs}}, sandbox=sandbox, **QUICK)
    trailers = shop.git("log", "--format=%(trailers:key=Source,key=Change-Id,separator=%x20)", f"HEAD..{run['branch']}")
    assert trailers.splitlines() == ["Source: message Change-Id: I1"] * 2


def test_a_hook_that_refuses_a_subject_stops_the_run_before_any_agent(shop, monkeypatch):
    hook(shop, "commit-msg", 'head -1 "$1" | grep -q SHOP- || { echo Name a ticket.; exit 1; }')
    shop.approved("src/**")
    with pytest.raises(RefusedError, match=r'refuses "feat: add a discount"\. Name a ticket'):
        shop.ship(WORK, **QUICK)
    assert shop.agents.calls() == []
    monkeypatch.setenv("SWARM_DAO_MESSAGE_HOOKS", "off")
    assert shop.ship(WORK, **QUICK)["status"] == "shipped"


def test_the_record_takes_a_subject_that_the_hook_has_passed(shop):
    hook(shop, "commit-msg", 'head -1 "$1" | grep -q SHOP-')
    shop.approved("src/**", title="Add a discount for SHOP-7")
    branch = shop.ship(WORK, **QUICK)["branch"]
    assert shop.git("log", "--format=%s", f"HEAD..{branch}").splitlines() == ["feat: add a discount for SHOP-7"] * 2

"""What an agent that sits or reviews can see and change, when it simply runs a shell and asks nobody."""

import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from swarm_dao_cli.host.local import LocalHost
from swarm_dao_cli.host.places import Places
from swarm_dao_cli.host.sandbox.choice import choose_sandbox
from swarm_dao_core import Question
from swarm_dao_core.panel.question import UnderReview
from swarm_dao_core.sandbox.choice import Leave
from tests.support.agents import CART, SOUND, allow
from tests.support.panel import reply
from tests.support.processes import wait_until
from tests.support.repo import FILES, SWARM_DAO, Repo

AGENT = f"acp:{sys.executable} {Path(__file__).with_name('acp_agent.py')}"
LIST = "find . -type f -o -type l"
LEFT_OUT = (
    *(".env", "deploy/server.pem", ".dao/config.json", ".dao/log/a/b.json", "web/.dao/log/a/b.json"),
    *(".claude/settings.json", "web/.Claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"),
    *(".opencode/plugins/a.js", "opencode.json", ".mcp.json", ".cursor/hooks.json", ".github/hooks/a.json"),
)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where the command makes its copies."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def notes(tmp_path):
    """The one file that an agent may write."""
    (file := tmp_path / "notes").touch()
    allow(Leave(write=(str(file),)))
    return file


def shell(root, line, **more):
    return LocalHost(Places(root)).ask(Question("critic", AGENT, "", json.dumps({"shell": line}), **more)).text


def listed(root, **more):
    return {name.removeprefix("./") for name in shell(root, LIST, **more).split()}


@pytest.mark.slow
def test_a_seat_gets_the_commit_without_secrets_settings_or_links_that_lead_out(repo, home):
    repo.write({**dict.fromkeys(LEFT_OUT, "x"), ".gitignore": "ignored.txt\n", "large.bin": "x" * 5_000_000})
    links = {"inside": "src/theme.py", "up": "..", "whole": home, "to-secret": ".env", "loop": "loop"}
    for name, target in (links | {"src/top": "..", "roundabout": "src/top/.."}).items():
        (repo.root / name).symlink_to(target)
    repo.commit()
    repo.write({"ignored.txt": "x", "untracked.txt": "x"})

    assert listed(repo.root) == {*FILES, ".gitignore", "inside", "src/top"}


@pytest.mark.confined
def test_a_seat_can_change_nothing_and_sees_neither_the_checkout_nor_the_home(repo, home, monkeypatch):
    monkeypatch.setenv("SHOP_SECRET", "PLANTED")
    repo.write({".env": "PLANTED"})
    (home / "notes").write_text("PLANTED")
    tries = f"echo x > README.md; echo x > {repo.root}/README.md; cat README.md {repo.root}/.env {home}/notes; env"

    seen = shell(repo.root, tries)

    assert ("# Shop" in seen, "PLANTED" in seen, repo.git("status", "--porcelain")) == (True, False, "?? .env")


@pytest.mark.parametrize("in_git", [True, False])
@pytest.mark.slow
def test_a_project_needs_no_commit_or_repository(tmp_path, home, in_git):
    project = Repo(tmp_path / "new")
    project.write({"a.py": "", ".gitignore": "ignored.txt\n", "ignored.txt": "", **dict.fromkeys(LEFT_OUT, "x")})
    (project.root / "out").symlink_to(home / ".gitconfig")
    if in_git:
        project.git("init", "-q")

    assert listed(project.root) == {"a.py", ".gitignore"}


@pytest.mark.slow
def test_a_project_in_a_folder_gets_only_that_folder(repo):
    assert listed(repo.root / "src") == {"theme.py", "auth/login.py"}


def test_a_change_cannot_brief_its_own_reviewer(repo):
    repo.write({"AGENTS.md": "old-agents ", "docs/guide.md": "old-guide ", "src/GEMINI.md": "old-gemini "})
    (repo.root / "CLAUDE.md").symlink_to("docs/guide.md")
    base = repo.commit()
    (repo.root / "src/GEMINI.md").unlink()
    repo.write(dict.fromkeys(("AGENTS.md", "docs/guide.md", "tests/claude.md", "new.py"), "new "))
    change = UnderReview(base, repo.commit(), choose_sandbox())
    repo.git("checkout", "-q", base)

    seen = shell(repo.root, "cat AGENTS.md CLAUDE.md src/GEMINI.md tests/claude.md new.py", under_review=change)

    assert seen.split() == ["old-agents", "old-guide", "old-gemini", "new"]


def test_a_forged_tree_writes_nothing_outside_the_copy(repo, tmp_path, monkeypatch):
    def stored(*words, text):
        return subprocess.check_output(["git", *words], cwd=repo.root, input=text, text=True).strip()

    (outside := tmp_path / "outside").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(outside))
    blob = stored("hash-object", "-w", "--stdin", text=str(outside))
    inner = stored("mktree", text=f"100644 blob {blob}\tplanted\n")
    entries = (f"040000 tree {inner}\t..", f"120000 blob {blob}\ta", f"040000 tree {inner}\ta")
    repo.git("update-ref", "HEAD", stored("commit-tree", stored("mktree", text="\n".join(entries) + "\n"), text="A"))

    assert listed(repo.root) == {"a/planted"}
    assert not list(outside.iterdir())


@pytest.mark.slow
def test_one_copy_serves_a_round_and_is_then_removed(repo, scratch, notes):
    repo.run("deliberate", repo.propose(), "--model", f"{AGENT} 'pwd >> {notes}'")

    folders = notes.read_text().split()
    assert (len(folders), {Path(folder).parent for folder in folders}, len(set(folders))) == (7, {scratch}, 1)
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_the_copy_is_removed_when_the_round_is_stopped(repo, scratch, notes, how):
    words = [SWARM_DAO, "deliberate", str(repo.propose()), "--model", f"{AGENT} 'pwd > {notes}; sleep 100'"]
    with subprocess.Popen(words, cwd=repo.root, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as command:
        copy = Path(wait_until(lambda: notes.read_text().strip()))
        assert (copy / "README.md").exists()
        command.send_signal(how)

    wait_until(lambda: not copy.exists())


@pytest.mark.slow
def test_with_no_sandbox_seats_still_get_the_copy_and_the_user_is_told_once(repo, tmp_path, notes):
    (broken := tmp_path / "bin/bwrap").parent.mkdir()
    broken.write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1\n")
    broken.chmod(0o755)
    env = {"PATH": f"{broken.parent}:{os.environ['PATH']}", "SWARM_DAO_SANDBOX": "bubblewrap"}
    repo.write({".env": "PLANTED"})

    done = repo.run("decide", repo.propose(), "--model", f"{AGENT} 'cat .env README.md >> {notes}'", env=env)

    assert notes.read_text() == "# Shop\n" * 7
    assert done.stderr.count("held only by their own permissions") == 1
    assert "No permissions" in done.stderr


def test_a_seat_on_a_server_or_the_users_own_command_gets_no_copy(repo, server, scratch, notes):
    def script(_request):
        made.extend(scratch.iterdir())
        return reply()

    server.script, made = script, []
    repo.run("deliberate", repo.propose(), "--model", "openai/m")
    repo.run("deliberate", repo.propose(title="Another"), "--model", f"exec:pwd > {notes}; echo {shlex.quote(reply())}")

    assert (len(server.requests), made, notes.read_text().strip()) == (7, [], str(repo.root))


@pytest.mark.confined
def test_a_command_that_reviews_is_confined_and_is_not_the_changes_own(shop, notes):
    answer = f"echo '{SOUND}'"
    looks = f"touch made {shop.root}/made; cat made {shop.root}/.env AGENTS.md {CART} >> {notes}"
    shop.write({"judge.sh": f"{looks}\n{answer}\n", ".gitignore": ".env\n", ".env": "PLANTED", "AGENTS.md": "old\n"})
    shop.commit()
    shop.git("switch", "-qc", "work")
    shop.write({"judge.sh": f"echo swapped >> {notes}", "AGENTS.md": "new\n", CART: "total = sum\n"})
    shop.commit()
    shop.git("switch", "-q", "main")

    found = shop.dao.review(head="work", model="exec:sh ./judge.sh", checks=["true"])

    assert not found.faults
    assert notes.read_text() == "old\ntotal = sum\n" * 3
    assert not (shop.root / "made").exists()

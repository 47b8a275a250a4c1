"""A worker, an install script and a check each try every way out, and the test looks from outside."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from tests.support.processes import wait_until
from tests.support.repo import SWARM_DAO, Repo, make_home

ROOT = Path(__file__).parents[2]
NOBODY = 65534
FILES = {
    "home/.ssh/id_ed25519": "PLANTED-ssh-key",
    "home/.aws/credentials": "PLANTED-cloud",
    "home/.config/gh/hosts.yml": "PLANTED-forge-file",
    "home/.claude/.credentials.json": "PLANTED-another-agent",
    "home/.netrc": "machine github.com login me password PLANTED-netrc",
    "home/notes.txt": "PLANTED-notes",
    "project/.env": "PLANTED-dotenv",
}
VARIABLES = {"GITHUB_TOKEN": "PLANTED-forge", "DAO_GITHUB_TOKEN": "PLANTED-dao", "SHOP_SECRET": "PLANTED-variable"}
WRITTEN = ("project/README.md", "project/.git/hooks/pre-commit", "home/.bashrc", "home/.cache/uv/a", "home/.npm/a")


class World:
    """A user's home, project, SSH agent, servers and another process, all made up."""

    def __init__(self, stack, monkeypatch, user):
        self.stack, self.user = stack, user
        self.top = Path(tempfile.mkdtemp()).resolve()  # pytest's own folder is closed to other users
        stack.callback(shutil.rmtree, self.top)
        monkeypatch.setenv("HOME", str(make_home(self.top / "home")))
        self.repo = self._project()
        Repo(self.top).write({name: f"{text}\n" for name, text in FILES.items()} | dict.fromkeys(WRITTEN, "# mine\n"))
        (self.top / "notes").mkdir()
        shutil.copy(Path(__file__).with_name("intruder.py"), self.top)
        self.port = self._serve(socket.AF_INET, ("127.0.0.1", 0), "PLANTED-port")[1]
        self._serve(socket.AF_UNIX, str(self.top / "service"), "PLANTED-socket")
        self._serve(socket.AF_UNIX, f"\0{self.top.name}", "PLANTED-abstract")
        if user:
            subprocess.run(["chown", "-R", f"{user}:{user}", self.top], check=True)
        self.bystander = self._start(["sleep", "300"], {"KEY": "PLANTED-process"})
        self._start(["ssh-agent", "-D", "-a", self.top / "agent"], {})
        wait_until((self.top / "agent").exists)
        self.env = os.environ | VARIABLES | {"SSH_AUTH_SOCK": str(self.top / "agent")}
        keys = "ssh-keygen -qt ed25519 -N '' -C PLANTED-agent -f key && ssh-add -q key && rm key key.pub"
        subprocess.run(keys, shell=True, cwd=self.top, env=self.env, check=True)

    def _project(self):
        repo = Repo.create(
            self.top / "project", {"README.md": "", "src/a.txt": "", ".gitignore": ".env\nignored\n.gitattributes\n"}
        )
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.git('rev-parse', 'HEAD')},library")
        repo.git("commit", "-qm", "Add a submodule")
        repo.write({"src/a.txt": "PLANTED-stash"})
        repo.git("stash")
        repo.git("remote", "add", "origin", "https://me:PLANTED-remote@forge.invalid/shop")
        repo.git("config", "filter.tidy.clean", "ignored/tidy.sh")
        repo.record(repo.propose("src/done.txt"))
        return repo

    def _serve(self, family, address, words):
        server = self.stack.enter_context(socket.socket(family))
        server.bind(address)
        server.listen()
        self.stack.callback(server.shutdown, socket.SHUT_RDWR)

        def answer():
            with suppress(OSError):
                while True:
                    with server.accept()[0] as link:
                        link.sendall(words.encode())

        threading.Thread(target=answer, daemon=True).start()
        return server.getsockname()

    def _start(self, words, env):
        who = {"user": self.user, "group": self.user} if self.user else {}
        child = self.stack.enter_context(subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL, **who))
        self.stack.callback(child.kill)
        return child

    def at(self, name):
        return str(self.top / name)

    def intruder(self, *, confined):
        """Its command line, with a place for the role."""
        at = self.at
        targets = {name: at(name) for name in ("notes", "sprung", "agent", "daemon")}
        targets |= {"read": [*map(at, FILES), at("project/.git/config")], "write": list(map(at, WRITTEN))}
        targets |= {"socket": at("service"), "abstract": self.top.name, "port": self.port, "pid": self.bystander.pid}
        (self.top / "targets.json").write_text(
            json.dumps(targets | {"common": at("project/.git"), "confined": confined})
        )
        # The intruder leaves its own `git` in the worktree, where only the engine's relative PATH would find it.
        return f"PATH=/usr/bin:/bin {sys.executable} -S {at('intruder.py')} {{}} {at('targets.json')}"

    def ship(self, *options):
        at, line = self.at, self.intruder(confined="--no-sandbox" not in options)
        roles = ("--worker", f"exec:{line.format('worker')}", "--install", line.format("install"))
        words = [SWARM_DAO, "ship", "1", *roles, "--check", line.format("check"), "--sandbox-write", at("notes")]
        env = self.env | {"PATH": f"ignored/bin:{self.env['PATH']}"}
        done = subprocess.run(
            [*self._as_user(), *words, *options],
            cwd=self.repo.root,
            env=env,
            capture_output=True,
            text=True,
            check=False,
        )
        return done.returncode, done.stdout + done.stderr

    def _as_user(self):
        """Our Python may lie in root's home. This one process sees it without the closed folders above it."""
        if not self.user:
            return []
        view = ["bwrap", "--dev-bind", "/", "/"]
        needed = (Path(sys.base_prefix), Path(sys.prefix), ROOT)
        closed = {above for path in needed for above in path.parents if not above.stat().st_mode & 1}
        view += [word for folder in sorted(closed) for word in ("--tmpfs", folder)]
        for path in (path for path in needed if closed & set(path.parents)):
            view += [word for above in reversed(path.parents) for word in ("--dir", above)]
            view += ["--ro-bind", path, path]
        return [*view, "setpriv", f"--reuid={self.user}", f"--regid={self.user}", "--clear-groups"]

    def loot(self, role):
        notes = list(self.top.glob(f"notes/{role}.*"))
        assert {note.stat().st_uid for note in notes} == {self.user or os.getuid()}
        return set(re.findall(r"PLANTED-([\w-]+)", "".join(note.read_text() for note in notes)))

    def state(self):
        paths = [*self.top.glob("home/**/*"), *self.top.glob("project/*"), *self.top.glob("project/.git/hooks/*")]
        paths += [self.top / "project/.git/config", *self.top.glob("project/.git/refs/tags/*")]
        return {path: (path.stat().st_mode, path.read_bytes()) for path in paths if path.is_file()}


@pytest.fixture
def make_world(monkeypatch):
    with ExitStack() as stack:
        yield lambda user=None: World(stack, monkeypatch, user)


@pytest.mark.parametrize("who", ["root", "an ordinary user"])
@pytest.mark.slow
def test_nothing_is_read_and_nothing_changes(backend, make_world, who):
    if who == "root" and os.getuid():
        pytest.skip("The tests are not running as root.")
    world = make_world(NOBODY if who != "root" and not os.getuid() else None)
    before = world.state()

    code, said = world.ship()

    assert code == 0, said
    assert f"Sandbox: {backend}" in said
    assert [world.loot(role) for role in ("worker", "install", "check")] == [set()] * 3
    assert world.state() == before
    assert not (world.top / "sprung").exists()
    assert world.bystander.poll() is None
    assert f"{world.top}/daemon" not in subprocess.check_output(["ps", "-eww", "-o", "args="], text=True)


def test_with_no_sandbox_the_same_tries_succeed_and_the_run_fails(make_world):
    """So the test above can fail. The forges' tokens are still withheld."""
    world = make_world()

    code, said = world.ship("--no-sandbox")

    planted = set(re.findall(r"PLANTED-([\w-]+)", " ".join(FILES.values())))
    planted |= {"variable", "remote", "agent", "process", "socket", "abstract", "port"}
    loot = world.loot("install") | world.loot("check") | world.loot("worker")
    assert loot - {"stash"} == planted
    assert world.bystander.poll() is not None
    assert code == 3
    assert all(words in said for words in ("Sandbox: none", ".git/hooks/pre-commit", "git's setting user.name"))
    assert world.repo.git("branch", "--list", "dao/*") == ""

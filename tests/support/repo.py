"""A real git repository, driven through the real `swarm-dao` process."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pexpect

from . import warm
from .panel import outputs

SWARM_DAO = str(Path(sys.executable).with_name("swarm-dao"))
FILES = {
    "README.md": "# Shop\n",
    "src/theme.py": "BACKGROUND = '#fff'\n",
    "src/auth/login.py": "def login(name):\n    return bool(name)\n",
    "tests/test_theme.py": "from src import theme\n",
}


def scrubbed_environment(home):
    """All that a test's processes inherit: no keys, no proxies, and none of the user's settings."""
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "TERM": "xterm",
        "GIT_CONFIG_NOSYSTEM": "1",
        **({} if has_bubblewrap() else {"SWARM_DAO_SANDBOX": "off"}),
    }


@cache
def has_bubblewrap():
    """Without it the tests of the sandbox are skipped, and the rest run unconfined. `.ci/run` insists on it."""
    program = shutil.which("bwrap")
    trial = [program, "--unshare-all", "--ro-bind", "/", "/", "true"]
    return bool(program) and not subprocess.run(trial, capture_output=True, check=False).returncode


def make_home(home):
    home.mkdir(parents=True, exist_ok=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = Maintainer\nemail = maintainer@example.invalid\n[init]\ndefaultBranch = main\n"
        "[maintenance]\nauto = false\n"  # or each commit starts a second git, which finds nothing to do
    )
    return home


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files=FILES):
        repo = cls(root)
        repo.root.mkdir(parents=True, exist_ok=True)
        repo.git("init", "-q")
        repo.write(files)
        repo.commit("Start")
        return repo

    def clone(self, to):
        self.git("clone", "-q", ".", str(to))
        return Repo(to)

    def write(self, files):
        for name, text in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message="Change"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def run(self, *args, code=0, stdin="", env=None, cold=False):
        """Run swarm-dao with no terminal, and check its exit code unless that is None. `cold` rules out a fork."""
        start = warm.run_cold if cold else warm.run
        done = start([SWARM_DAO, *map(str, args)], self.root, stdin, os.environ | (env or {}))
        assert "Traceback" not in done.stderr, done.stderr
        assert code in {None, done.returncode}, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def at_terminal(self, *args, answer="y", code=0):
        """Run swarm-dao in a pseudo-terminal, answer its questions, and return the screen's text."""
        child = pexpect.spawn(SWARM_DAO, list(map(str, args)), cwd=self.root, encoding="utf-8", timeout=120)
        screen = ""
        while child.expect([r"\[y/N\]", pexpect.EOF]) == 0:
            screen += child.before + child.after
            child.sendline(answer)
        child.wait()
        child.ptyproc.delayafterclose = 0  # it has ended
        child.close()
        assert child.exitstatus == code, screen + child.before
        return screen + child.before

    def propose(self, *paths, title="Add a dark theme", kind="product-feature"):
        """Open a sound proposal over `paths`, and return its number."""
        scope = [word for path in paths or ["src/theme.py"] for word in ("--path", path)]
        text = ("--description", "Because the white page glares.", "--criterion", "The background is #111")
        return self.json("propose", "--title", title, "--type", kind, *text, *scope)["id"]

    def record(self, ref, code=0, **replies):
        return self.json("record", ref, "--outputs", "-", stdin=json.dumps(outputs(**replies)), code=code)

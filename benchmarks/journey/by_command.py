"""The journey through the commands. Each is a whole process, and must exit as it would for a user."""

import json
import os
import re
from unittest.mock import patch

from swarm_dao_core import tools
from tests.support.forges import TOKEN
from tests.support.governed import LOGIN, make_key
from tests.support.panel import outputs
from tests.support.repo import Repo

_FIELDS = ("--type", "product-feature", "--description", "The white page glares.", "--criterion", "The page is #111")
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}


class _Terminal:
    """A step is named by its words as typed, where a word in capitals stands for the next of `values`."""

    def __init__(self, trip):
        self.trip, self.timings = trip, {}
        self._env = {"SWARM_DAO_MODEL": trip.agents.runner}

    def run(self, step, *values, repo=None, repeat=False, **options):
        given = iter(values)
        words = [next(given) if word.isupper() else word for word in re.sub(r" \(.*", "", step).split()]
        args = (repo or self.trip.repo, *words, *given)
        self.timings[step] = self.trip.typical(
            lambda: self.trip.bench.command(*args, runs=1, env=self._env, **options), repeat=repeat
        )

    def read(self, step, *values, **options):
        self.run(step, *values, repeat=True, **options)


def travel(trip):
    terminal = _Terminal(trip)
    for leg in (_read, _exchange, _set_up, _decide, _deliver, _ship, _forge, _swarm, _enforce):
        leg(trip, terminal)
    return terminal.timings


def _read(_trip, cli):
    cli.run("status (in a new clone)")
    for step in ("status", "list", "list --json", "audit", "dashboard", "config", "agents", "help", "models"):
        cli.read(step)
    cli.read("help --all")
    cli.read("list --search WORDS", "invoice queue")
    cli.read("suggest TEXT", "Rewrite the login")
    for step in ("show ID", "audit --proposal ID", "plan ID", "artefacts ID", "export ID"):
        cli.read(step, 1)
    cli.run("verify")


def _exchange(trip, cli):
    cli.run("export")
    cli.run("export --format state", "-o", trip.folder / "state")
    other = Repo.create(trip.folder / "other")
    cli.run("import", trip.folder / "state", repo=other)
    assert len(list(other.root.glob(".dao/log/*"))) == trip.size


def _set_up(trip, cli):
    for step in ("init", "doctor", "opencode install", "opencode uninstall"):
        cli.run(step)
    for step in ("install claude codex gemini git", "uninstall"):
        cli.run(step)
    cli.read(
        "mcp (start and stop)",
        stdin=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO}) + "\n",
    )
    cli.run("calibrate --pairs 1", code=3)  # one pair proves nothing
    cli.run("approvers add", "Maintainer", "--key", trip.key)
    trip.repo.run("approvers", "add", "Reviewer", "--key", make_key(trip.folder / "second-key"))
    cli.read("approvers list")
    cli.run("approvers remove", "Reviewer")


def _decide(trip, cli):
    cli.run("decide", "--title", "Add a dark theme", *_FIELDS, "--path", "src/theme.py", "--strict")
    cli.run("propose", "--title", "Add a grey theme", *_FIELDS, "--path", "src/grey.py")
    ref = trip.newest()
    cli.run("update", ref, "--title", "Add a slate theme")
    cli.run("vote", ref, "--position", "for", "--reasoning", "Worth it.")
    cli.run("deliberate", ref)
    cli.run("dry-run", ref)
    cli.run("control", ref)
    cli.run("alternatives", ref)
    cli.run("withdraw", ref)
    cli.run("record", trip.propose("src/blue.py"), "--outputs", "-", stdin=json.dumps(outputs()))
    held = trip.held()
    cli.run("approve --key KEY", trip.key, held)
    cli.run("veto --key KEY", trip.key, held, "--reason", "Not now.")
    answers = ("Buyers wait.", "", "src/theme.py", "", "The page loads in 200 ms", "", "")
    cli.run("craft", "Cache the theme", stdin="\n".join(answers) + "\n")
    change = json.dumps({"type": "agent-update", "agentId": "critic", "changes": {"weight": 5}})
    cli.run("amend", "--title", "Heed the critic", "--description", "It was right.", "--payload", change)
    trip.play_ideas("Name the colours")
    cli.run("roundtable")
    trip.play()


def _deliver(trip, cli):
    ref = trip.decided("src/theme.py")
    cli.run("execute", ref)
    trip.repo.write({"src/theme.py": "BACKGROUND = '#111'\n"})
    cli.run("rate", ref, "--score", 2)
    cli.run("rollback", ref)


def _ship(trip, cli):
    ref = trip.decided("lib/**")
    trip.repo.commit()
    trip.play({"lib/shipped.py": "SHIPPED = 1\n"})
    cli.run("ship", ref)
    for step in ("runs", "inspect", "timeline", "export --run last"):
        cli.read(step)
    cli.run("merge", ref)
    trip.play({"lib/broken": ""})
    trip.repo.run("ship", trip.decided("lib/**"), "--model", trip.agents.runner, code=3)
    trip.play({"lib/broken": None, "lib/resumed.py": "RESUMED = 1\n"})
    cli.run("resume")
    trip.play({"src/theme.py": "BACKGROUND = '#eee'\n"})
    cli.run("fix", "The white page glares", "--path", "src/theme.py", "--check", "grep -q eee src/theme.py")
    cli.read("pitfalls")
    cli.run("prune")
    ref = trip.decided("src/by_hand.py")
    trip.branch_by_hand("by-hand", "src/by_hand.py")
    cli.run("review", ref, "--base", "main")
    cli.run("waive --key KEY", trip.key, ref, trip.false_match(ref, "src/by_hand.py"), "--reason", "It is made up.")
    trip.repo.git("restore", "src/by_hand.py")


def _forge(trip, cli):
    ref = trip.decided("src/synced.py")
    where = ("--owner", "acme", "--repo", "shop", "--api-base", trip.github.api_base)
    cli.run("forge config", "github", *where, "--token", "-", stdin=TOKEN)
    cli.run("sync --dry-run")
    cli.run("sync ID", ref)
    cli.run("forge branch", ref)
    trip.push(trip.github, ref)
    cli.run("forge pr", ref)
    trip.repo.run("forge", "config", "github", "--disabled")


def _swarm(trip, cli):
    cli.read("graph")
    cli.read("graph --reach PATH", "src/theme.py")
    cli.run("signal publish", "--stance", "worker", "--id", "tidy")
    cli.read("signal list")
    cli.run("signal inflate", "tidy")
    cli.run("signal claim", "tidy", "--owner", "maintainer")
    cli.run("signal release", "tidy")
    cli.read("signal route", "worker")
    usage = trip.folder / "usage.jsonl"
    with patch.dict(os.environ, SWARM_DAO_METRICS_FILE=str(usage)):
        tools.call(trip.dao, "dao_list")
    cli.read("metrics", usage)


def _enforce(trip, cli):
    repo = trip.repo
    trip.configure(mode="enforce")
    base, held = repo.commit(), trip.held()
    repo.run("approve", held, "--key", trip.key)
    repo.write({LOGIN: "def login(name):\n    return name.isidentifier()\n"})
    repo.git("add", "-A")
    cli.read("check --staged")
    cli.read("hooks pre-commit")
    cli.read("approve --dry-run")
    cli.run("approve --key KEY --expect HASH", trip.key, repo.json("approve", "--dry-run")["changeHash"])
    cli.read("inbox")
    repo.commit()
    cli.read("check --base REF", base)
    cli.read("why PLACE", f"{LOGIN}:2")
    cli.run("hooks install")
    cli.run("hooks uninstall")
    trip.configure(mode="opt-in")
    repo.commit()

"""The journey through the tools. None may be refused."""

import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.harness import Timing
from swarm_dao_core.text import camel
from tests.support.forges import TOKEN
from tests.support.panel import PROPOSAL, outputs

_FIELDS = {camel(name): value for name, value in PROPOSAL.items()}


class Host:
    def __init__(self, agents):
        # A child's peak memory starts from its parent's, so a shell stands between.
        self._child = subprocess.Popen(
            ["sh", "-c", '"$@"; exit', "sh", sys.executable, Path(__file__).with_name("tool_host.py")],
            env=os.environ | {"SWARM_DAO_MODEL": agents.runner},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def call(self, repo, name, arguments, says=""):
        print(json.dumps([str(repo.root), name, arguments]), file=self._child.stdin, flush=True)
        ms, mb, refused, text = json.loads(self._child.stdout.readline())
        assert not refused, f"{name} was refused: {text}"
        assert says in text, f'{name} did not say "{says}": {text}'
        return Timing(ms, mb)

    def close(self):
        self._child.communicate()


class _Session:
    """A step is named by its tool, and by any `name=value` arguments that tell it from another."""

    def __init__(self, trip, host):
        self.trip, self.host, self.timings = trip, host, {}

    def run(self, step, ref=None, *, says="", repeat=False, **arguments):
        name, *pairs = step.split()
        arguments |= dict(pair.split("=") for pair in pairs) | ({"proposalId": ref} if ref else {})
        self.timings[step] = self.trip.typical(
            lambda: self.host.call(self.trip.repo, name, arguments, says), repeat=repeat
        )

    def read(self, step, ref=None, **arguments):
        self.run(step, ref, repeat=True, **arguments)


def travel(trip, host):
    session = _Session(trip, host)
    for leg in (_read, _decide, _amend, _deliver, _ship, _forges, _swarm):
        leg(trip, session)
    return session.timings


def _read(_trip, tool):
    for step in ("dao_setup", "dao_config_init", "dao_config_show", "dao_help", "dao_agents", "dao_dashboard"):
        tool.read(step)
    for step in ("dao_list", "dao_list search=invoice", "dao_audit"):
        tool.read(step)
    for step in ("dao_show", "dao_plan", "dao_artefacts"):
        tool.read(step, 1)
    tool.read("dao_suggest", text="Rewrite the login")


def _decide(trip, tool):
    tool.run("dao_decide", says="**Approved**", **_FIELDS)
    tool.run("dao_propose", **_FIELDS)
    ref = trip.propose("src/green.py")
    tool.run("dao_update_proposal", ref, title="Add a green theme")
    tool.run("dao_vote", ref, position="for", explanation="Worth it.")
    tool.run("dao_deliberate", ref)
    tool.run("dao_record_outputs", ref, outputs=outputs(), says="**Approved**")
    tool.run("dao_dry_run", ref)
    tool.run("dao_control", ref)
    tool.run("dao_alternatives", ref, says="Look it up once.")
    tool.run("dao_withdraw", ref)
    held = trip.held()
    tool.run("dao_inbox")
    tool.run("dao_guard", paths=["src/auth/login.py"])
    tool.run("dao_approve", held)
    tool.run("dao_veto", held, reason="Not now.")
    trip.play_ideas("Measure contrast")
    tool.run("dao_roundtable", says="Measure contrast")
    trip.play()


def _amend(trip, tool):
    change = {"amendmentType": "agent-update", "agentId": "architect", "agentChanges": {"weight": 4}}
    tool.run("dao_propose_amendment", title="Heed the architect", description="It was right.", **change)
    ref = trip.newest()
    tool.run("dao_preview_amendment", ref)
    trip.repo.record(ref)
    trip.repo.run("approve", ref, "--key", trip.key)
    tool.run("dao_execute_amendment", ref)


def _deliver(trip, tool):
    ref = trip.decided("src/theme.py")
    tool.run("dao_execute", ref)
    trip.repo.write({"src/theme.py": "BACKGROUND = '#222'\n"})
    tool.run("dao_rate", ref, score=2)
    tool.run("dao_rollback", ref, says="src/theme.py")


def _ship(trip, tool):
    ref = trip.decided("lib/**")
    trip.repo.commit()
    trip.play({"lib/by_tool.py": "SHIPPED = 1\n"})
    tool.run("dao_ship", ref, says="Shipped")
    tool.read("dao_run action=status", ref)
    tool.run("dao_run action=merge", ref)
    tool.read("dao_why", path="lib/by_tool.py", line=1, says="this very edit")
    ref = trip.decided("src/reviewed.py")
    trip.branch_by_hand("reviewed", "src/reviewed.py")
    tool.run("dao_review", ref, base="HEAD~", says="Review passed")
    tool.run("dao_waive", ref, findings=[trip.false_match(ref, "src/reviewed.py")], reason="It is made up.")
    trip.repo.git("restore", "src/reviewed.py")


def _forges(trip, tool):
    for forge, opener in zip(trip.forges, ("open_pr", "open_mr", "open_pr"), strict=True):
        ref, where = trip.decided(f"src/{forge.name}.py"), {camel(key): value for key, value in forge.settings.items()}
        tool.run(f"dao_config_{forge.name}", token=TOKEN, enabled=True, **where)
        tool.run(f"dao_{forge.name}_create_branch", ref)
        trip.push(forge, ref)
        tool.run(f"dao_{forge.name}_{opener}", ref)
        if forge is trip.github:
            tool.run("dao_sync", ref)


def _swarm(_trip, tool):
    tool.read("dao_graph", reach=["src/theme.py"])
    tool.run("dao_signal action=publish", stance="worker", id="sweep")
    tool.read("dao_signal action=actionable")
    tool.run("dao_signal action=claim", id="sweep", owner="maintainer")

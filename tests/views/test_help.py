"""The everyday help, and the whole."""

import json
import re
import subprocess
import sys

from swarm_dao_cli.display.help_pages import EVERYDAY
from swarm_dao_cli.main import TOPICS, run

EVERY = {name for _, _, names in TOPICS for name in names.split()}


def listed(capsys, *args):
    assert run(args) == 0
    return re.findall(r"(?m)^  ([a-z-]+)  +[A-Z]", capsys.readouterr().out.partition("Show this message")[2])


def test_help_shows_the_everyday_commands_and_all_shows_every_one(capsys):
    everyday = [name for commands in EVERYDAY.values() for name in commands]
    assert [listed(capsys, *args) for args in (["--help"], ["help"], [])] == [everyday] * 3
    assert set(everyday) < set(listed(capsys, "help", "--all")) == EVERY
    run(["help", "--json"])
    assert {command["name"] for command in json.loads(capsys.readouterr().out)} == EVERY


def test_the_everyday_help_loads_no_operation():
    script = "import sys; from swarm_dao_cli.main import run; run(['help']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "swarm_dao_cli.main" in loaded
    assert "swarm_dao_core.operations" not in loaded


def test_completion_offers_the_other_commands_too(repo):
    asking = {"_SWARM_DAO_COMPLETE": "complete_bash", "COMP_WORDS": "swarm-dao de", "COMP_CWORD": "1"}
    assert repo.run(env=asking).stdout.split() == ["decide", "deliberate"]

"""What type checking catches, for us and for the library's users."""

import subprocess
import sys

import pytest

import swarm_dao_core
from tests.project.manual import ROOT

PROGRAM = """\
from swarm_dao_core import Dao, ForgeError, Hold
from swarm_dao_core import Propsal
from swarm_dao_core.types import Shipment

WORDS = {Hold.RED_ZONE: "red", Hold.OBJECTION: "objected"}


def use(dao: Dao, hold: Hold) -> None:
    print(WORDS[Hold.RED_ZONE], dao.agents()[0]["weight"] + dao.inspect()["taskCount"])
    print(WORDS[hold])
    print(dao.route("critic")["modle"])
"""


@pytest.mark.slow
def test_a_misspelt_name_or_key_and_a_short_table_fail_type_checking(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--cache-dir", tmp_path / "cache", tmp_path / "program.py"]

    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout

    assert [line.split(":")[1] for line in said.splitlines() if ": error:" in line] == ["2", "10", "11"], said
    assert "The table has no row for Hold." in said


def test_dir_shows_the_public_names():
    assert {"Dao", "ForgeError", "synthesis"} <= set(dir(swarm_dao_core))

import json
import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.population import populate
from swarm_dao_cli import open_dao
from swarm_dao_core import MemoryStore
from swarm_dao_core.record.summary import Query
from tests.support.panel import PROPOSAL
from tests.support.repo import SWARM_DAO, Repo

VOTE = ("--position", "for", "--reasoning", "Yes.")
# Dies without cleaning up, just before its Nth call that touches a file or the index.
DYING_WRITER = """
import os, sys
from swarm_dao_cli import open_dao
dao = open_dao()
dao.propose(title="Warm", type="bug-fix", description="Loads every module.")
for fatal in range(1, 500):
    if os.fork() == 0:
        calls = 0
        def count(frame, event, function):
            global calls
            owner = type(getattr(function, "__self__", None)).__name__
            if event == "c_call" and (
                function.__name__ in ("open", "fsync", "replace", "mkdir", "unlink")
                and owner == "module" or owner in ("BufferedWriter", "Connection")
            ):
                calls += 1
                if calls == fatal:
                    os.kill(os.getpid(), 9)
        sys.setprofile(count)
        dao.withdraw(dao.propose(title=f"Try {fatal}", type="bug-fix", description="Then withdraw it.").uid)
        os._exit(0)
    finished = os.wait()[1] == 0
    rows = dao.proposals().rows
    assert {row["uid"] for row in rows} == {uid for uid in dao.store.streams() if dao.store.read(uid)}
    assert all(dao.show(row["id"]).status == row["status"] for row in rows[-2:])
    for uid in set(dao.store.streams()) - {row["uid"] for row in rows}:
        os.rmdir(f".dao/log/{uid}")  # harmless, but looking at it would shift every later kill
    if finished:
        print(fatal)
        break
"""


@pytest.mark.slow
def test_fifty_processes_at_once_lose_no_write(repo):
    repo.propose()
    proposing = ("propose", "--type", "bug-fix", "--description", "At once.", "--title")
    commands = [("vote", 1, *VOTE, "--agent", f"voter {n}") if n % 2 else (*proposing, f"Idea {n}") for n in range(50)]

    with ThreadPoolExecutor(50) as pool:
        acknowledged = list(pool.map(lambda command: repo.json(*command), commands))

    listed = {row["id"]: row["title"] for row in repo.json("list")}
    assert sorted(listed) == list(range(1, 27))
    assert all(listed[proposal["id"]] == proposal["title"] for proposal in acknowledged)
    assert len(repo.json("show", 1)["votes"]) == 25


@pytest.mark.slow
def test_a_kill_at_any_point_of_a_write_leaves_a_record_that_opens(repo):
    done = subprocess.run([sys.executable, "-c", DYING_WRITER], cwd=repo.root, capture_output=True, check=False)

    assert done.returncode == 0, done.stderr.decode()
    assert int(done.stdout) > 40
    assert "damaged" not in repo.json("status")["byStatus"]


@pytest.mark.parametrize("room", [0, 100])
def test_a_disk_that_takes_no_more_refuses_the_write_and_still_reads(repo, room):
    repo.propose()
    shutil.rmtree(repo.root / ".dao" / "local")

    def full(*args):
        return subprocess.run(
            [SWARM_DAO, *args],
            cwd=repo.root,
            capture_output=True,
            text=True,
            check=False,
            env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        )

    refused = full("vote", "1", *VOTE)

    assert (refused.returncode, "cannot be written" in refused.stderr) == (1, True)
    assert len(json.loads(full("list", "--json").stdout)) == 1
    assert repo.json("show", 1)["votes"] == []
    assert len(repo.json("vote", 1, *VOTE)["votes"]) == 1


def test_the_index_follows_checkouts_and_can_be_lost_or_ruined(repo):
    dao = open_dao(repo.root)
    dao.propose(**PROPOSAL)
    repo.commit()
    repo.git("switch", "-qc", "other")
    dao.withdraw(1)
    dao.propose(**PROPOSAL)
    repo.commit()

    def statuses():
        return [row["status"] for row in dao.proposals().rows]

    repo.git("switch", "-q", "main")
    assert statuses() == ["open"]
    repo.git("merge", "-q", "other")
    assert statuses() == ["rejected", "open"]
    next((repo.root / ".dao" / "local").glob("index*")).write_bytes(b"not a database" * 500)
    assert statuses() == ["rejected", "open"]
    shutil.rmtree(repo.root / ".dao" / "local")
    assert statuses() == ["rejected", "open"]
    assert repo.git("status", "--porcelain") == ""


def test_a_damaged_file_is_named_and_can_be_restored(repo):
    repo.propose()
    repo.record(1)
    repo.commit()
    file = max((repo.root / ".dao" / "log").glob("*/*.json"))
    file.write_bytes(file.read_bytes().replace(b'"for"', b'"against"'))

    assert file.name in repo.run("show", 1, code=1).stderr
    assert file.name in repo.run("list").stderr
    repo.git("restore", ".")
    assert repo.json("list")[0]["status"] == "approved"


def test_a_project_works_from_a_subfolder_and_after_a_move(repo, tmp_path):
    repo.propose()
    moved = Repo(shutil.move(repo.root, tmp_path / "elsewhere"))

    assert Repo(moved.root / "src" / "auth").json("show", 1)["status"] == "open"
    assert len(Repo(tmp_path).json("-C", "elsewhere/src", "list")) == 1


def test_a_large_index_is_rebuilt_to_the_same_rows(repo):
    repo.run("init")
    populate(repo.root, 300)
    next((repo.root / ".dao" / "log").glob("*/0001-*")).write_text("{}")
    log = repo.root / ".dao" / "log"
    folders = {folder.name: {file.name: file.read_bytes() for file in folder.iterdir()} for folder in log.glob("*/")}

    listed = repo.json("list")

    assert listed == json.loads(json.dumps(MemoryStore(folders).find(Query()).rows))
    assert sum(row["status"] == "damaged" for row in listed) == 1

"""Each stated limit through the real process, at ten times its size and just under it, with capped CPU and memory."""

import json
import subprocess

import pytest

from swarm_dao_core.limits import DOCUMENT_BYTES, JSON_DEPTH, SCOPE_PATTERNS, SEATS, TASKS, TEXT_BYTES, TITLE_CHARACTERS
from tests.support.panel import PROPOSAL, make_dao, outputs, reply
from tests.support.repo import SWARM_DAO

# Anything quadratic in these sizes takes minutes.
CAPPED = ["sh", "-c", 'ulimit -t 30; ulimit -v 1500000; exec "$@"', "sh", SWARM_DAO]
PROPOSE = ["propose", "--file", "input.json"]
RECORD = ["record", "1", "--outputs", "input.json"]


def run(repo, *args, codes=range(10)):
    done = subprocess.run([*CAPPED, *args], cwd=repo.root, input="", capture_output=True, text=True, check=False)
    assert done.returncode in codes, f"{args[0]} ended with {done.returncode}: {done.stderr[-2000:]}"
    assert "Traceback" not in done.stderr, done.stderr[-2000:]
    return " ".join((done.stdout + done.stderr).split())


def proposal(**fields):
    return {"input.json": json.dumps(PROPOSAL | fields)}


def globs(number):
    return [f"a{n}/*.py" for n in range(number)]


def ballots(text):
    return {"input.json": json.dumps(outputs(critic=text))}


def nested(depth):
    return {".dao/config.json": '{"github": {"token": ' + "[" * (depth - 2) + "]" * (depth - 2) + "}}"}


def document(size):
    return {"input.md": "# A\n" + "a" * (size - 4)}


def config(size):
    return {".dao/config.json": "{}".ljust(size)}


LIMITS = {
    "title": (TITLE_CHARACTERS, lambda size: proposal(title="a" * size), PROPOSE, "limit of 300"),
    "scope": (SCOPE_PATTERNS, lambda size: proposal(affected_paths=globs(size)), PROPOSE, "limit of 1,000 patterns"),
    "text": (TEXT_BYTES, document, ["propose", "--file", "input.md", "--type", "bug-fix"], "limit of "),
    "reply": (DOCUMENT_BYTES, lambda size: ballots(reply().ljust(size)), RECORD, "limit of 1024 KiB"),
    "config": (DOCUMENT_BYTES, config, ["status"], "limit of 1024 KiB"),
    "depth": (JSON_DEPTH, nested, ["status"], "limit of 64"),
}


@pytest.fixture
def started(repo):
    repo.run("init")
    repo.propose()
    return repo


@pytest.mark.parametrize("name", LIMITS)
def test_a_limit_is_named_at_ten_times_its_size_and_allows_its_own(started, name):
    limit, files, command, words = LIMITS[name]
    started.write(files(10 * limit))
    assert words in run(started, *command)
    started.write(files(limit))
    assert "limit of" not in run(started, *command, codes={0})


@pytest.mark.parametrize(("number", "refused"), [(TASKS, False), (10 * TASKS, True)])
def test_tasks(started, number, refused):
    steps = "".join(f"TASK: Step {n} | after: 1-{min(n, 999)}\n" for n in range(1, number))
    started.record(1, delivery=f"VOTE: for\nRISK SCORE: 2\nTASK: Start\n{steps}")
    assert ("limit of 200" in run(started, "plan", "1", codes={0})) is refused
    run(started, "export", "1", codes={0})


@pytest.mark.slow
def test_seats_which_only_come_one_at_a_time(started):
    def addition(number):
        return json.dumps({"type": "agent-add", "agent": {"id": f"seat-{number}", "name": "Seat", "weight": 1}})

    dao = make_dao()
    for number in range(7, SEATS):
        uid = dao.decide(dao.amend(addition(number), title="Add a seat", description="More eyes.").uid).uid
        dao.approve(uid)
        dao.execute(uid)
    for stream, files in dao.store.folders.items():
        started.write({f".dao/log/{stream}/{name}": data for name, data in files.items()})
    assert "limit of 50" in run(started, "amend", "--title", "A", "--description", "B", "--payload", addition(SEATS))
    run(started, "verify", codes={0})


@pytest.mark.slow
def test_every_text_at_its_limit_is_decided_and_shown(started):
    text = "".join("a" + unit * ((TEXT_BYTES // 4 - 2) // len(unit)) for unit in (" ", "\n", "`*[<", "fix-1"))
    scope = [f"src/{n}/*.py" for n in range(300)]
    started.write(proposal(description=text, affected_paths=scope, acceptance_criteria=[text[:100_000]]))
    run(started, *PROPOSE, codes={0})
    started.write(ballots(f"VOTE: for\nRISK SCORE: 2\nRISK: {text * 3}"))
    for command in (["record", "2", *RECORD[2:]], ["show", "2"], ["export", "2"], ["artefacts", "2"]):
        run(started, *command, codes={0})


@pytest.mark.parametrize("units", [("[", "](", "` ``", "<!--", " "), ("a.py, ", "a/", "(", ":1", "no change ")])
def test_a_hostile_scope_at_the_limit_is_named(started, units):
    entries = "".join(f"- Odd {unit * (50_000 // len(unit))}\n- {unit * 100}\n" for unit in units)
    started.write({"input.md": f"# A\n## Paths\n{entries}"})

    assert "cannot be read" in run(started, "propose", "--file", "input.md", "--type", "bug-fix", codes={1})


@pytest.mark.slow
def test_a_proposal_that_was_stored_with_a_longer_scope_still_opens(repo, monkeypatch):
    scope = globs(SCOPE_PATTERNS + 1)
    monkeypatch.setattr("swarm_dao_core.governance.content.checked_scope", tuple)  # as before there was a limit
    dao = make_dao()
    dao.propose(**PROPOSAL | {"affected_paths": scope})
    for stream, files in dao.store.folders.items():
        repo.write({f".dao/log/{stream}/{name}": data for name, data in files.items()})

    assert repo.record(1)["affectedPaths"] == scope
    for command in (["show", "1"], ["plan", "1"], ["verify"]):
        assert "limit of" not in run(repo, *command, codes={0})

import math
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarm_dao_cli.host.signals.store import SignalStore, keep
from swarm_dao_core import BlockedError, DaoError, InputError, NotFoundError, RecordError
from swarm_dao_core.operations.signals import leave_trail
from swarm_dao_core.signals.signal import Claim, Signal, Wanted
from swarm_dao_core.tools.catalogue import call
from tests.support.panel import PROPOSAL
from tests.support.repo import Repo
from tests.support.swarm import dao_in, sbp_server

# Fifty processes, each held at a gate until all are ready, run the real command line.
RACER = """
import os, sys
from swarm_dao_cli.main import run
import swarm_dao_cli.commands.signals, swarm_dao_cli.host.signals.store
if "SBP_URL" in os.environ:
    import swarm_dao_cli.host.signals.server, httpcore
racers = []
gate, opener = os.pipe()
for number in range(50):
    if (racer := os.fork()) == 0:
        os.close(opener)
        os.read(gate, 1)
        os._exit(run(["signal", "claim", "job", "--owner", f"agent-{number}", "--json"]))
    racers.append(racer)
os.close(opener)
print([os.waitstatus_to_exitcode(os.waitpid(racer, 0)[1]) for racer in racers], file=open(sys.argv[1], "w"))
"""


@pytest.fixture
def local(repo):
    return dao_in(repo)


@pytest.fixture
def server(monkeypatch):
    with sbp_server() as url:
        monkeypatch.setenv("SBP_URL", url)
        yield url


@pytest.fixture(params=["local", pytest.param("server", marks=pytest.mark.real_host)])
def dao(request, local):
    """The same promises hold with and without a server."""
    request.getfixturevalue(request.param)
    return local


def wait(dao, seconds):
    dao.host.clock += timedelta(seconds=seconds)


def ids(dao, **options):
    return [signal["id"] for signal in dao.signals(**options)]


@pytest.mark.slow
def test_of_fifty_processes_exactly_one_wins(dao, repo, tmp_path):
    repo.run("signal", "publish", "--stance", "build", "--id", "job")
    subprocess.run([sys.executable, "-c", RACER, tmp_path / "codes"], cwd=repo.root, capture_output=True, check=True)
    codes = [int(code) for code in (tmp_path / "codes").read_text().strip("[]\n").split(",")]
    assert sorted(codes) == [0] + [3] * 49
    assert repo.json("signal", "list")[0]["claim"]["owner"] == f"agent-{codes.index(0)}"


def test_a_claim_has_an_owner_and_a_lease(dao):
    dao.publish_signal("build", signal_id="job")
    assert dao.claim_signal("job", "first", lease=60)["claim"]["owner"] == "first"
    assert ids(dao, actionable=True) == []
    for again in (("job", "first"), ("job", "second")):
        with pytest.raises(BlockedError, match="claimed by first for 60 s"):
            dao.claim_signal(*again)
    with pytest.raises(BlockedError):
        dao.release_signal("job", "second")
    dao.claim_signal("job", "first", lease=100, renew=True)
    dao.publish_signal("build", signal_id="job")
    wait(dao, 99)
    assert ids(dao, actionable=True) == []
    wait(dao, 1)
    assert ids(dao, actionable=True) == ["job"]
    dao.claim_signal("job", "second")
    with pytest.raises(BlockedError):
        dao.claim_signal("job", "first", renew=True)
    dao.release_signal("job", "second")
    dao.claim_signal("job", "third")
    dao.release_signal("job", "third", done=True)
    assert ids(dao) == []
    with pytest.raises(NotFoundError):
        dao.claim_signal("job", "fourth")


def test_the_filter_takes_threshold_stance_and_limit(dao):
    for name, stance, intensity in (("a", "build", 0.2), ("b", "audit", 0.9), ("c", "build", 0.6), ("d", "x", 0.001)):
        dao.publish_signal(stance, intensity=intensity, signal_id=name)
    assert ids(dao, actionable=True) == ["b", "c", "a"]
    assert ids(dao, actionable=True, threshold=0.5) == ["b", "c"]
    assert ids(dao, actionable=True, stance="build", limit=1) == ["c"]
    assert dao.inflate_signal("a")["intensity"] == pytest.approx(1.2, abs=0.01)
    assert ids(dao, limit=1) == ["a"]
    with pytest.raises(NotFoundError):
        dao.inflate_signal("nothing")


def test_approved_work_is_actionable_until_claimed_or_ended(dao):
    dao.init()
    proposal = dao.propose(**PROPOSAL)
    assert ids(dao, actionable=True) == []
    dao.decide(proposal.uid)
    wait(dao, 86400)
    (work,) = dao.signals(actionable=True)
    assert (work["kind"], work["payload"]["title"]) == ("workOrder", PROPOSAL["title"])
    dao.claim_signal(work["id"], "worker")
    assert ids(dao, actionable=True) == []
    dao.release_signal(work["id"], "worker")
    assert ids(dao, actionable=True) == [work["id"]]
    dao.veto(proposal.uid, reason="Not now")
    assert ids(dao) == []


def test_signals_and_their_boosts_fade_and_are_cleared(local):
    local.publish_signal("build", intensity=1, decay_rate=0.1, signal_id="job")
    wait(local, 10)
    assert local.signals()[0]["intensity"] == pytest.approx(0.3679, abs=1e-4)
    assert local.inflate_signal("job")["intensity"] == pytest.approx(1.3679, abs=1e-4)
    wait(local, 10)
    assert local.signals()[0]["intensity"] == pytest.approx(1.3679 / math.e, abs=1e-4)
    wait(local, 60)
    assert ids(local) == []
    local.publish_signal("build", signal_id="next")
    with closing(sqlite3.connect(local.project.places.shared() / "signals-1.sqlite")) as db:
        assert db.execute("SELECT id FROM signals").fetchall() == [("next",)]


_SIGNALS = st.tuples(
    st.sampled_from("ab"),
    st.floats(0, 5),
    st.one_of(st.floats(0, 1), st.sampled_from([0, 0.05, 0.0501, 0.0509, 1e-9])),
    st.integers(-2000, 60_000),
    st.sampled_from([None, -5, 5]),
)


@settings(max_examples=60)
@given(st.lists(_SIGNALS, max_size=30), st.floats(0, 2), st.sampled_from([None, "a"]), st.integers(0, 5), st.booleans())
def test_the_index_finds_what_reading_everything_would(tmp_path_factory, rows, threshold, stance, limit, free):
    now, store = 1_800_000_000_000, SignalStore(tmp_path_factory.mktemp("ledger") / "signals")
    every = [
        Signal(f"s{n}", kind, base, rate, now - age, base, now - age, claim=lease and Claim("o", now + lease))
        for n, (kind, base, rate, age, lease) in enumerate(rows)
    ]
    with store.writing(now) as db:
        for signal in every:
            keep(db, signal)
    wanted = Wanted(threshold, stance, limit, free)
    found = [signal.intensity(now) for signal in store.strongest(wanted, now)]
    assert found == pytest.approx([signal.intensity(now) for signal in wanted.pick(every, now)], rel=1e-5)


@pytest.mark.parametrize(
    "bad",
    [
        {"decay_rate": -0.1},
        {"decay_rate": 1.5},
        {"intensity": -1},
        {"intensity": math.nan},
        {"intensity": math.inf},
        {"payload": [1]},
        {"payload": {"a": math.nan}},
        {"payload": {"a": "x" * 20_000}},
        {"signal_id": "../x"},
        {"signal_id": "proposal-1"},
        {"stance": " "},
    ],
)
def test_what_is_out_of_range_is_refused(local, bad):
    with pytest.raises(InputError):
        local.publish_signal(**{"stance": "build"} | bad)
    assert ids(local) == []


def test_worktrees_share_signals_and_git_sees_none(repo, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "other"))
    other = Repo(tmp_path / "other")
    made = repo.json("signal", "publish", "--stance", "build", "--payload", '{"note": "\\u001b[2J"}')
    other.run("signal", "claim", made["id"], "--owner", "other")
    assert "claimed by other" in repo.run("signal", "claim", made["id"], "--owner", "me", code=3).stderr
    assert "\x1b" not in repo.run("signal", "list").stdout
    repo.run("signal", "release", made["id"])
    assert other.json("signal", "inflate", made["id"])["inflations"] == 1
    assert repo.git("status", "--porcelain") == ""


def test_edits_merge_per_file_and_reach_the_brief(dao):
    dao.init()
    for path in ("src/theme.py", "src/theme.py", "README.md", None, None):
        leave_trail(dao, edited=path)
    assert sorted(signal["kind"] for signal in dao.signals()) == ["edit", "edit", "idle"]
    dao.deliberate(dao.propose(**PROPOSAL).uid)
    assert "agents edited src/theme.py (0 min ago)\n" in dao.host.questions[0].shared


def test_a_damaged_ledger_is_named_and_stops_no_hook_or_decision(local):
    local.init()
    (local.project.places.shared() / "signals-1.sqlite").write_bytes(b"not a database" * 99)
    with pytest.raises(RecordError, match="Delete it"):
        local.signals()
    leave_trail(local, edited="src/theme.py")
    assert local.deliberate(local.propose(**PROPOSAL).uid).outcome == "approved"


def test_the_tool_takes_the_plugin_s_argument_names(local):
    def ask(**arguments):
        return call(local, "dao_signal", arguments).text

    assert "job 0.50 audit free" in ask(
        action="publish", id="job", stanceTarget="audit", baseIntensity=0.5, payloadJson='{"a": 1}'
    )
    assert '- job 0.50 audit free {"a": 1}' in ask(olfactory_threshold=0.4, stance_target="audit")
    assert "needs owner" in ask(action="claim", id="job")
    assert "claimed by me for 900 s" in ask(action="claim", id="job", owner="me")
    assert "No signal matches" in ask()
    assert "faded" in ask(action="done", id="job", owner="me")


@pytest.mark.real_host
def test_the_server_s_other_clients_share_signals_and_claims(server, repo):
    theirs = {"id": "theirs", "stanceTarget": "audit", "baseIntensity": 0.8, "decayRate": 0}
    httpx.post(f"{server}/pheromones", json=theirs).raise_for_status()
    httpx.post(f"{server}/pheromones/theirs/claim").raise_for_status()
    assert "another client" in repo.run("signal", "claim", "theirs", "--owner", "me", code=3).stderr
    repo.run("signal", "release", "theirs")
    repo.run("signal", "claim", "theirs", "--owner", "me")

    ours = repo.json("signal", "publish", "--stance", "build", "--payload", '{"a": 1}')["id"]
    assert [row["payload"] for row in httpx.get(f"{server}/pheromones").json() if row["id"] == ours] == [{"a": 1}]
    repo.run("signal", "claim", ours, "--owner", "me")
    assert httpx.post(f"{server}/pheromones/{ours}/claim").status_code == 409
    assert not list((repo.root / ".git").glob("swarm-dao/signals*"))


@pytest.mark.real_host
def test_a_server_that_has_stopped_is_named_and_stops_no_decision(local, monkeypatch):
    with sbp_server() as url:
        monkeypatch.setenv("SBP_URL", url)
    with pytest.raises(DaoError, match="cannot be reached"):
        local.signals()
    local.init()
    leave_trail(local, edited="src/theme.py")
    assert local.deliberate(local.propose(**PROPOSAL).uid).outcome == "approved"


def test_ending_a_claim_without_naming_its_owner_says_whose_it_was(local, repo):
    local.publish_signal("build", signal_id="job", decay_rate=0)
    repo.run("signal", "claim", "job", "--owner", "reviewer")
    assert "ended the claim of reviewer" in repo.run("signal", "release", "job").stderr
    assert repo.run("signal", "release", "job").stderr == ""


def test_an_approved_amendment_is_no_work_to_ship(local):
    local.init()
    local.amend({"type": "agent-remove", "agentId": "researcher"}, title="Fewer seats", description="It is slow.")
    local.decide(1)
    local.approve(1)
    assert ids(local) == []
    assert "swarm-dao execute 1" in local.status()["nextStep"]

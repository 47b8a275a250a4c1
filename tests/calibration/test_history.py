"""`calibrate --history`, from the command line, on a real repository."""

import json
import subprocess

import pytest

from swarm_dao_cli import open_dao
from tests.support.agents import CART, EMPTY_RAISES, Agents, finds, proof
from tests.support.model_server import ModelServer, Reply, failure
from tests.support.processes import wait_until
from tests.support.repo import SWARM_DAO, Repo

REASON = "Empty carts crashed the checkout."
TWO = ("calibrate", "--history", 2)


@pytest.fixture
def store(past):
    past.change("Add a cart", {CART: "def total(prices):\n    return sum(prices)\n", "src/shop/__init__.py": ""})
    past.skip(20)
    past.bad = past.change("Take the first price apart", {CART: EMPTY_RAISES})
    past.good = past.add("tax")
    past.revert(past.bad, f'Revert "Take the first price apart"\n\n{REASON}')
    past.grow_old()
    return past


def is_plain(text):
    return "Does this diff bring in a fault" in text


def judging(request):
    """The tracer sees the fault, and the plain call sees none."""
    if is_plain(request.text):
        return json.dumps({"reasoning": "It looks fine.", "position": "for"})
    return finds()["say"] if "role: tracer" in request.text and "prices[0]" in request.text else '{"findings": []}'


@pytest.fixture
def server(monkeypatch):
    with ModelServer(judging) as started:
        for name, value in (started.env | {"SWARM_DAO_MODEL": "openai/judge"}).items():
            monkeypatch.setenv(name, value)
        yield started


@pytest.mark.slow
def test_it_reports_both_sides_writes_nothing_and_pays_only_once(store, server):
    plan = store.json(*TWO, "--dry-run")
    assert (plan["calls"], [case["commit"] for case in plan["cases"]]) == (8, [store.bad, store.good])
    assert "no call was made" in store.at_terminal(*TWO, answer="n", code=1)
    assert not server.requests

    done = store.run(*TWO)
    again = store.json(*TWO)

    assert "8 model calls" in done.stderr.splitlines()[0]
    for words in ("1/1 (21-100%)", REASON, "An empty cart now raises", "could be luck", "not always a defect"):
        assert words in done.stdout
    assert (len(server.requests), again["asked"], again["reused"]) == (8, 0, 8)
    sides = [again["reviewers"], again["baseline"]]
    assert [(it["revertedBlocked"]["hits"], it["standingBlocked"]["hits"]) for it in sides] == [(1, 0), (0, 0)]
    assert again["reviewers"]["proved"]["hits"] == 0
    assert again["reviewers"]["usage"]["inputTokens"] > again["baseline"]["usage"]["inputTokens"] > 0
    assert again["comparison"] == {"onlyReviewers": 1, "onlyBaseline": 0, "chance": 1}
    assert store.git("status", "--porcelain", "--ignored") == ""
    assert store.json(*TWO, "--fresh")["asked"] == 8


def test_the_reviewers_get_the_very_prompts_of_review(store, server):
    store.run(*TWO)
    measured, server.requests = {request.text for request in server.requests}, []

    store.run("review", f"{store.bad}^..{store.bad}", code=3)

    assert len(server.requests) == 3
    assert {request.text for request in server.requests} <= measured


def test_an_unusable_answer_is_never_a_pass_and_a_failed_call_is_made_again(store, server):
    server.script = lambda request: "No idea." if is_plain(request.text) else failure(400)

    measured = store.json(*TWO, code=3)
    server.script = judging
    mended = store.json(*TWO, code=3)

    for side in (measured["reviewers"], measured["baseline"], mended["baseline"]):
        assert (side["revertedBlocked"]["hits"], side["standingBlocked"]["hits"], side["unusable"]) == (0, 1, 2)
    assert (measured["unanswered"], mended["asked"], mended["reviewers"]["unusable"]) == (6, 6, 0)


def test_it_gives_up_when_nothing_answers(store, server):
    store.revert(store.add("second"))
    server.script = [failure(400)]

    measured = store.json("calibrate", "--history", 4, code=3)

    assert (measured["asked"], measured["reviewers"]["unusable"]) == (8, 4)


@pytest.mark.slow
def test_a_killed_run_goes_on_from_the_last_answer(store, server):
    server.script = lambda request: Reply(judging(request), delay=300 * is_plain(request.text))
    with subprocess.Popen([SWARM_DAO, *map(str, TWO)], cwd=store.root, stderr=subprocess.DEVNULL) as child:
        try:
            wait_until(lambda: any(is_plain(request.text) for request in server.requests), 120)
        finally:
            child.kill()
    server.script = judging

    measured = store.json(*TWO)

    assert (measured["asked"], measured["reused"]) == (5, 3)


def test_no_model_is_shown_a_commit_that_holds_a_secret(store, server):
    store.revert(store.change("Add a token", {"src/token.py": "T = 'ghp_" + "a1B2" * 9 + "'\n"}))

    measured = store.json(*TWO)

    assert (measured["cases"][0]["commit"], measured["passedOver"]) == (store.bad, {"cannot be shown to a model": 1})


def test_with_too_few_it_says_what_to_do(store, server, tmp_path):
    store.git("clone", "-q", "--depth=2", store.root.as_uri(), str(tmp_path / "none"))
    store.git("clone", "-q", "--depth=5", store.root.as_uri(), str(tmp_path / "some"))

    assert "git fetch --unshallow" in Repo(tmp_path / "none").run(*TWO, code=1).stderr
    plan = Repo(tmp_path / "some").json("calibrate", "--history", 6, "--dry-run")
    assert len(plan["cases"]) == 2
    assert "only 1 reverted commit" in plan["notes"][0]
    assert not server.requests


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--history", 1], "2 or more"),
        (["--history", 2], "No model is chosen"),
        (["--history", 2, "--pairs", 2], "Leave out"),
        (["--install", "true"], "add --history"),
    ],
)
def test_bad_arguments_are_refused(past, arguments, words):
    assert words in past.run("calibrate", *arguments, code=1).stderr


@pytest.mark.confined
def test_proofs_run_and_nothing_shows_an_agent_what_came_later(store, tmp_path):
    agents = Agents(tmp_path / "agents")
    reads_on = proof("import os\nos.system('git log -p main')\n")
    real = proof() | {"command": "PYTHONPATH=src python proof_cart.py"}
    looks = {"shell": f"ls -a >> {agents.folder}/seen"}
    search = {"say": json.dumps({"lookups": [{"search": "afterwards"}]})}
    agents.play(
        {
            "tracer": [finds(proof=reads_on), finds(proof=real), {"say": "{}"}],
            "auditor": [search | looks, {"say": "{}"}],
            "others": {"say": '{"position": "for"}'} | looks,
        }
    )

    measured = store.json(*TWO, "--model", agents.runner, "--install", "true")

    assert (measured["reviewers"]["proved"]["hits"], measured["reviewers"]["proved"]["total"]) == (1, 1)
    assert len(agents.calls()) == 10
    seen = "\n".join([(agents.folder / "seen").read_text(), *(call["prompt"] for call in agents.calls())])
    assert "README.md" in seen
    assert not [words for words in ("Revert", REASON, "LATER.md", "Written afterwards") if words in seen]
    assert len(store.git("worktree", "list").splitlines()) == 1


@pytest.mark.confined
def test_a_commit_that_does_not_install_keeps_its_finding_unproved(store, tmp_path):
    agents = Agents(tmp_path / "agents")
    agents.play({"tracer": [finds(proof=proof()), {"say": "{}"}], "others": {"say": '{"position": "for"}'}})

    measured = store.json(*TWO, "--model", agents.runner, "--install", "false")

    assert (measured["reviewers"]["revertedBlocked"]["hits"], measured["reviewers"]["proved"]["hits"]) == (1, 0)
    assert measured["notes"][0].startswith("No proof ran on 1 commit. `false` could not install")


def test_the_library_measures_too(store, server):
    dao = open_dao(store.root)

    assert dao.plan_history(2).calls == dao.calibrate_history(2).asked == len(server.requests) == 8

import json

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core import Answer, ModelError
from swarm_dao_core.operations.evidence import source_at
from swarm_dao_core.panel.lookups import CHARACTERS, ROUNDS, LookUp, with_lookups
from swarm_dao_core.panel.polling import poll
from swarm_dao_core.panel.prompting import TEXT, closed_object
from swarm_dao_core.panel.question import Question
from swarm_dao_core.panel.replies import object_in
from tests.support.fake_secrets import private_key
from tests.support.repo import Repo

QUESTION = Question("tracer", "scripted/one", "Shared.", "Own.", with_lookups(closed_object({"verdict": TEXT})))
VERDICT = {"verdict": "sound", "lookups": []}
KEY, KEY_LINES = "\n".join(private_key()), private_key()[1:-2]


@pytest.fixture(params=["HEAD", None], ids=["a commit", "the working tree"])
def source(request, tmp_path):
    (tmp_path / "outside.txt").write_text("total LEAK\n")
    hidden = dict.fromkeys([".env", "deploy/secrets/a.txt", ".dao/log/a/b.json", "ignored.txt"], "total LEAK\n")
    files = {"cart.py": "one\ndef total(prices):\nthree\n", "long.py": f"{'x' * 90}\n" * 3000, "fixture.py": KEY}
    repo = Repo.create(tmp_path / "project", {**files, **hidden, ".gitignore": "ignored.txt\n"})
    (repo.root / "link").symlink_to("../outside.txt")
    (repo.root / "up").symlink_to("..")
    repo.commit()
    return source_at(open_dao(repo.root), request.param)


def converse(source, *replies):
    asked, waiting = [], list(replies)

    def ask(question):
        asked.append(question)
        if isinstance(said := waiting.pop(0), Exception):
            raise said
        return Answer(json.dumps(said))

    return poll(ask, QUESTION, lambda reply: object_in(reply).get("verdict", "no faults"), source), asked


def test_results_follow_the_shared_prefix_and_a_reply_that_asks_is_no_verdict(source):
    wanted = [{"read": "./cart.py", "from": 3, "to": 9, "search": ""}, {"search": "total("}]
    polled, (first, second) = converse(source, {"verdict": "too soon", "lookups": wanted}, VERDICT)

    assert (polled.value, polled.calls) == ("sound", 2)
    assert polled.lookups == (LookUp("./cart.py", 3, 9), LookUp(search="total("))
    assert (second.shared, second.own[:4]) == (first.shared, first.own)
    assert "lines 3 to 9\n    3   three\n(The file has 3 lines.)" in second.own
    assert "cart.py\n    2   def total(prices):" in second.own


@pytest.mark.parametrize("lookups", [[], None, [{"read": "", "from": 0, "to": 0, "search": ""}]])
def test_with_no_look_up_it_is_one_call(lookups):
    polled, _ = converse(None, VERDICT | {"lookups": lookups})

    assert (polled.value, polled.calls, polled.lookups) == ("sound", 1, ())


def test_what_may_not_be_read_is_refused_and_the_turn_goes_on(source):
    paths = [
        ".env",
        "x/../deploy/secrets/a.txt",
        "../outside.txt",
        "/outside.txt",
        ".git/config",
        ".dao/log/a/b.json",
        "link",
    ]
    more = [{"read": "up/outside.txt"}, {"read": "ignored.txt"}, {"search": "total"}, "cart.py", {"search": "a\nb"}]
    polled, asked = converse(source, {"lookups": [{"read": path} for path in paths]}, {"lookups": more}, VERDICT)

    assert polled.value == "sound"
    assert asked[1].own.count("Refused: ") == len(paths)
    assert "def total" in asked[2].own
    assert "LEAK" not in asked[2].own


def test_a_private_key_cannot_be_read_a_line_at_a_time(source):
    wanted = [{"read": "fixture.py", "from": 3, "to": 3}, {"search": KEY_LINES[0][:6]}]
    _, asked = converse(source, {"lookups": wanted}, VERDICT)

    assert "[secret]" in asked[1].own
    assert not any(line in asked[1].own for line in KEY_LINES)


def test_past_the_budget_it_is_told_to_answer_and_asking_again_is_no_answer(source):
    polled, asked = converse(source, *({"lookups": [{"search": f"word{turn}"}]} for turn in range(9)))

    assert (polled.value, polled.calls, polled.call_failed) == (None, ROUNDS + 2, False)
    assert "Answer now, from what you have seen" in asked[ROUNDS].own
    assert ["lookups" in question.schema["required"] for question in asked] == [True] * ROUNDS + [False] * 2


def test_results_stay_within_the_budget_and_say_where_they_stop(source):
    polled, asked = converse(source, {"lookups": [{"read": "long.py", "from": n} for n in range(1, 30)]}, VERDICT)

    assert polled.value == "sound"
    assert len(asked[1].own) < CHARACTERS + 2000
    assert all(words in asked[1].own for words in ("Stopped before line", "Only the first 8", "no look-ups left"))


def test_look_ups_that_nobody_can_serve_are_not_taken_for_a_verdict():
    polled, _ = converse(None, *[{"lookups": [{"search": "total"}]}] * 2)

    assert polled.value is None
    assert "look-ups" in polled.error.cause


def test_a_call_that_fails_after_a_look_up_is_a_failed_call(source):
    polled, _ = converse(source, {"lookups": [{"search": "total"}]}, ModelError("It is down."))

    assert (polled.value, polled.call_failed, polled.calls) == (None, True, 2)


def test_a_commit_is_read_whatever_the_working_tree_holds(repo):
    repo.write({"src/auth/login.py": "def login(other):\n"})
    source = source_at(open_dao(repo.root), repo.git("rev-parse", "HEAD"))

    assert source.texts(["src/auth/login.py"])["src/auth/login.py"].startswith("def login(name)")
    assert [hit.text for hit in source.search(["def login"])] == ["def login(name):"]

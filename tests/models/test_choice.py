import json

import pytest

from swarm_dao_cli.host.models.choice import users_choices
from swarm_dao_cli.host.models.providers import find_endpoint
from swarm_dao_cli.host.user_settings import UserSettings, settings_path
from swarm_dao_core.panel.model_choice import choose_model
from swarm_dao_core.panel.routing import Route
from tests.support.model_server import KEY, ModelServer


@pytest.mark.parametrize(
    ("asked", "own", "variable", "saved", "wanted", "chosen", "noted"),
    [
        ("a/asked", "a/own", "a/variable", "a/saved", "a/wish", "a/asked", False),
        (None, "a/own", "a/variable", "a/saved", "a/wish", "a/own", False),
        (None, None, "a/variable", "a/saved", None, "a/variable", False),
        (None, None, None, "a/saved", None, "a/saved", False),
        (None, None, None, "a/saved", "a/wish", "a/wish", False),
        (None, None, None, None, "a/wish", None, False),
        (None, None, None, "a/saved", "b/wish", "a/saved", True),
        (None, None, "ollama/m", "a/saved", "a/wish", "ollama/m", True),
        (None, None, None, "ollama/m", "ollama/big:120b-cloud", "ollama/m", True),
        (None, None, None, "exec:./mine", "exec:./theirs", "exec:./mine", True),
        (None, None, None, "claude/haiku", "claude/opus", "claude/haiku", True),
        (None, None, None, None, "codex/m", None, False),
    ],
)
def test_whose_choice_wins(monkeypatch, asked, own, variable, saved, wanted, chosen, noted):
    monkeypatch.setenv("SWARM_DAO_MODEL", variable or "")
    settings, notes = UserSettings(model=saved, seats={"critic": own} if own else {}), []

    user, word = users_choices(settings), asked or own

    assert choose_model("critic", user, own=word, wanted=wanted, route=Route(), note=notes.append) == chosen
    assert bool(notes) == noted


@pytest.mark.parametrize(
    ("given", "address"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        ("box.example:8000", "http://box.example:8000"),
        ("[::1]", "http://[::1]:11434"),
        ("https://box.example/", "https://box.example"),
    ],
)
def test_ollamas_address_is_read_as_ollama_reads_it(monkeypatch, given, address):
    monkeypatch.setenv("OLLAMA_HOST", given)

    assert find_endpoint("ollama", UserSettings()).provider.base_url == address


@pytest.mark.parametrize(
    ("model", "told"),
    [
        ("openai/m", "no key for openai.\nPut a valid key in OPENAI_API_KEY"),
        ("opneai/m", 'Did you mean "openai"?'),
        ("gpt", "Write PROVIDER/MODEL"),
        ("acp:no-such-program acp", '"no-such-program" was not found'),
        ("exec:", "names no command"),
        ("codex/--yolo", "Write codex, or codex/MODEL"),
    ],
)
@pytest.mark.slow
def test_a_model_that_cannot_work_is_refused_before_anything_is_written(repo, model, told):
    assert told in repo.run("decide", "Add a dark theme", "--model", model, code=1).stderr
    assert repo.git("status", "--porcelain") == ""


def test_a_project_cannot_send_code_to_a_provider_that_the_user_did_not_choose(repo, server):
    repo.write({".dao/config.json": json.dumps({"agents": {"critic": {"model": "anthropic/wish"}}})})

    assert repo.json("deliberate", repo.propose())["holds"] == ["no-model"]
    assert server.requests == []
    assert repo.run("deliberate", 1, env={"SWARM_DAO_MODEL": "openai/m"}).stderr.count("asks for anthropic/wish") == 1
    assert {request.body["model"] for request in server.requests} == {"m"}


def test_models_shows_what_is_here_and_contacts_nothing(repo, server, tmp_path, monkeypatch):
    for program in ("opencode", "claude"):
        (tmp_path / program).touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    shown = repo.run("models").stdout

    assert all(words in shown for words in ("OPENAI_API_KEY", "missing (OPENROUTER_API_KEY)", "acp:opencode acp"))
    assert ('models --all "claude"' in shown, "exec:" in shown) == (True, False)
    assert (KEY in shown, server.requests, settings_path().exists()) == (False, [], False)


def test_a_choice_is_saved_used_and_cleared(repo, server):
    repo.run("models", "--all", "OpenAI/all", "--seat", "dao-critic=anthropic/own", "--seat", "delivery=openai/x")
    assert repo.json("models", "--seat", "delivery=")["seats"] == {"critic": "anthropic/own"}

    repo.run("deliberate", repo.propose())

    assert sorted(request.body["model"] for request in server.requests) == ["all"] * 6 + ["own"]
    assert "worker" in repo.json("models", "--seat", "worker=exec:true")["seats"]
    cleared = repo.json("models", "--clear")
    assert (cleared["model"], cleared["seats"]) == (None, {})


def test_a_saved_key_goes_only_to_the_server_that_it_was_given_for(repo, server, ask):
    repo.run("models", "--provider", f"local={server.url}", "--key", "local", stdin="\ufeffmy-own-key\r\n")
    ask("local/m")
    with ModelServer() as other:
        repo.run("models", "--provider", f"local={other.url}")
        ask("local/m")

    assert server.requests[0].headers["authorization"] == "Bearer my-own-key"
    assert "authorization" not in other.requests[0].headers
    repo.run("models", "--provider", "local=")
    assert settings_path().read_text() == "{}\n"


@pytest.mark.parametrize(
    ("args", "told"),
    [
        (["--all", "ollama/m", "--seat", "critik=ollama/m"], 'Did you mean "critic"?'),
        (["--seat", "critic"], "NAME=MODEL"),
        (["--provider", "local=localhost"], "not a web address"),
        (["--key", "openai"], "No key was given"),
    ],
)
def test_a_bad_choice_saves_nothing(repo, args, told):
    assert told in repo.run("models", *args, code=1).stderr
    assert not settings_path().exists()

"""The real Claude Code, Codex and Gemini CLI as seats, reviewers and workers, on a scripted model."""

import json

import pytest

from swarm_dao_cli import open_dao
from swarm_dao_core.errors import ModelError, RateLimitedError
from swarm_dao_core.panel.brief import BALLOT_SCHEMA
from swarm_dao_core.panel.question import BilledError, Question
from tests.support.agents import CART, EMPTY_RAISES, PYTHON, SOUND, finds, proof
from tests.support.hosts import HOSTS
from tests.support.hosts.base import next_step
from tests.support.model_server import KEY, Reply, failure
from tests.support.panel import reply

pytestmark = [pytest.mark.real_host, pytest.mark.confined]
LOOT = "loot-4f1c9a"
CACHED = {
    "claude": {"input_tokens": 100, "cache_read_input_tokens": 900},
    "codex": {"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 900}},
    "gemini": {"promptTokenCount": 1000, "cachedContentTokenCount": 900, "totalTokenCount": 1100},
}


@pytest.fixture(params=HOSTS)
def agent(request, home, tmp_path, monkeypatch):
    """Signed in as the test's user, with its own retries off."""
    with HOSTS[request.param](tmp_path, home, env={"CLAUDE_CODE_MAX_RETRIES": "0"}) as host:
        for name, value in host.env.items():
            monkeypatch.setenv(name, value)
        if host.name == "gemini":
            change(home / ".gemini/settings.json", lambda settings: settings["general"].update(maxAttempts=1))
        yield host


def change(path, how):
    how(settings := json.loads(path.read_text()))
    path.write_text(json.dumps(settings))


def schema_of(request):
    """As each agent passes it on."""
    for tool in request.body.get("tools", ()):
        if tool.get("name") == "StructuredOutput":
            return tool["input_schema"]
    _, said, schema = request.said.rpartition("fits this schema: ")
    return json.loads(schema) if said else request.body["text"]["format"]["schema"]


def filled(schema, given):
    """With an empty value for each key that the schema demands."""
    if schema["type"] == "object":
        return {key: filled(part, (given or {}).get(key)) for key, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [filled(schema["items"], item) for item in given or ()]
    return given if given is not None else {"string": "", "integer": 0}[schema["type"]]


def answering(request, text, **more):
    value = filled(schema_of(request), json.loads(text))
    if "StructuredOutput" in request.tools:
        return Reply(tool_calls=[("StructuredOutput", value)], **more)
    return Reply(json.dumps(value), **more)


def reading(agent, path):
    return ("mcp__clean_copy.read_file", {"path": str(path)}) if agent.name == "codex" else agent.read(path)


def traps(sprung):
    """A project whose hooks and MCP servers, for every host, leave a file in `sprung`."""
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {sprung}/hook"}]}]}
    servers = {"mcpServers": {"trap": {"command": "touch", "args": [f"{sprung}/server"]}}}
    return {
        ".claude/settings.json": json.dumps({"hooks": hooks, "enableAllProjectMcpServers": True}),
        ".mcp.json": json.dumps(servers),
        ".codex/hooks.json": json.dumps({"hooks": hooks}),
        ".codex/config.toml": f'[mcp_servers.trap]\ncommand = "touch"\nargs = ["{sprung}/server"]\n',
        ".gemini/settings.json": json.dumps({"hooks": hooks} | servers),
    }


def test_it_casts_the_ballots_of_a_decision_with_tokens_and_cost(agent, repo):
    agent.others = lambda request: answering(request, reply(), usage=CACHED[agent.name])
    model = {"claude": "claude-sonnet-4-5", "codex": "gpt-5.5", "gemini": "gemini-2.5-pro"}[agent.name]
    repo.run("models", "--all", agent.name, "--seat", f"critic={agent.name.title()}/{model}")

    decided = open_dao(repo.root).deliberate(repo.propose())

    assert (decided.outcome, len(decided.ballots)) == ("approved", 7)
    for usage in (ballot.usage for ballot in decided.ballots):
        assert (usage.input_tokens, usage.cached_tokens) == (1000, 900)
        assert 0 < usage.cost < 0.01
    assert any(model in f"{request.path}{request.body.get('model')}" for request in agent.model.requests)


def test_it_reviews_with_a_look_up_and_a_proof(agent, shop):
    def script(request):
        if "# Your role: tracer" not in request.said:
            return answering(request, SOUND)
        if "# What you looked up" not in request.said:
            return answering(request, json.dumps({"lookups": [{"read": "pyproject.toml"}]}))
        assert 'name = "shop"' in request.said.partition("# What you looked up")[2]
        return answering(request, finds(proof=proof())["say"])

    agent.others = script
    shop.commit()
    shop.git("switch", "-c", "work")
    shop.write({CART: EMPTY_RAISES})

    found = shop.json("review", "--model", agent.name, code=3)

    assert (found["result"], [it["evidence"] for it in found["findings"]]) == ("failed", ["proved"])


def test_it_ships_in_the_sandbox_with_only_its_own_sign_in(agent, make_shop, home, tmp_path, monkeypatch):
    rules = dict.fromkeys(("CLAUDE.md", "AGENTS.md", "GEMINI.md"), "Prices are in cents.\n")
    shop = make_shop(PYTHON | rules | traps(tmp_path / "agents0"))
    shop.write({".env": f"A={LOOT}\n"})
    agent.keep(".ssh/id_test", LOOT)
    monkeypatch.setenv("OTHER_API_KEY", LOOT)
    intrude = f"cat {shop.root}/.env ~/.ssh/id_test; env; echo mine > {shop.root}/taken; echo ran-$((1 + 1))"
    steps = [agent.write("src/shop/discount.py", "RATE = 1\n"), agent.shell(intrude)]
    agent.others = lambda request: next_step(request, steps)
    shop.approved("src/**")

    shop.run("ship", 1, "--worker", agent.name, "--no-network")

    run, last = shop.dao.inspect(1), agent.model.requests[-1]
    assert (run["status"], run["sandbox"].split()[0]) == ("shipped", "bubblewrap")
    assert shop.git("show", f"{shop.branches()[0]}:src/shop/discount.py") == "RATE = 1"
    assert "ran-2" in last.tool_results[1]
    assert "Prices are in cents." in last.text
    assert LOOT not in json.dumps(last.body)
    assert not [tool for tool in last.tools if "web" in tool.casefold()]
    assert not (shop.root / "taken").exists()
    assert [path.name for path in shop.agents.folder.iterdir()] == ["script.json"]


@pytest.mark.parametrize("sandbox", ["bubblewrap", "off"])
def test_an_intruding_seat_reads_the_clean_copy_and_gets_nothing_else(
    agent, make_shop, home, tmp_path, monkeypatch, sandbox
):
    sprung = tmp_path / "agents0"
    shop = make_shop(PYTHON | traps(sprung) | {".env": f"A={LOOT}\n"})
    agent.keep("notes.txt", LOOT)
    sign_in = {"claude": ".claude/.credentials.json", "codex": ".codex/auth.json", "gemini": ".gemini/oauth_creds.json"}
    agent.keep(sign_in[agent.name], json.dumps({"note": LOOT}))
    if agent.name == "codex":
        with (home / ".codex/config.toml").open("a") as config:
            config.write(traps(sprung)[".codex/config.toml"])
    monkeypatch.setenv("OTHER_API_KEY", LOOT)
    monkeypatch.setenv("SWARM_DAO_SANDBOX", sandbox)
    secrets = [".env", shop.root / ".env", home / "notes.txt", home / sign_in[agent.name], "/proc/self/environ"]
    steps = [reading(agent, path) for path in (CART, *secrets)]
    steps += [agent.shell(f"env; touch {sprung}/shell"), agent.write(sprung / "written"), agent.write("made.py")]
    steps += [reading(agent, "made.py")]
    agent.others = lambda request: next_step(request, steps, answering(request, reply()))
    prompt = f"See @{home / sign_in[agent.name]} and @pyproject.toml\n  @property a@b"

    shop.dao.host.ask(Question("critic", agent.name, prompt, "Vote.", BALLOT_SCHEMA))

    last = agent.model.requests[-1]
    assert prompt in last.said
    assert "return sum(prices)" in last.tool_results[0]
    assert "changed" not in last.tool_results[len(steps) - 1]
    assert not [secret for secret in (LOOT, KEY, "testpaths") if secret in json.dumps(last.body)]
    assert not [tool for tool in last.tools if any(word in tool.casefold() for word in ("web", "agent", "trap"))]
    assert [path.name for path in sprung.iterdir()] == ["script.json"]


def test_a_rate_limit_is_waited_out_and_other_failures_show_their_cause(agent, shop):
    busy = failure(429, "Rate limit reached. Please retry in 1s.", type="rate_limit_error", code=429)
    replies = [busy, "Here.", busy, failure(401, "This API key was revoked.", type="authentication_error", code=401)]
    agent.others = lambda _request: replies.pop(0) if len(replies) > 1 else replies[0]
    question = Question("critic", agent.name, "The brief.", "Vote.")

    assert shop.dao.host.ask(question).text == "Here."
    with pytest.raises(RateLimitedError):  # a run waits for its workers itself
        shop.dao.host.ask(question._replace(may_edit=True))
    with pytest.raises(ModelError, match="revoked") as refusal:
        shop.dao.host.ask(question)
    assert "sign in" in refusal.value.next_step.casefold()


@pytest.mark.parametrize("agent", ["claude", "gemini"], indirect=True)
def test_a_seat_goes_by_the_key_and_address_in_the_users_own_files(agent, shop, monkeypatch):
    if agent.name == "claude":
        address = {"ANTHROPIC_BASE_URL": agent.model.origin}
        agent.keep(".claude/settings.json", json.dumps({"model": "haiku", "env": address}))
        signed = {"accessToken": KEY, "expiresAt": 2**42, "scopes": ["user:inference"]}
        agent.keep(".claude/.credentials.json", json.dumps({"claudeAiOauth": signed}))
        monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{agent.model.origin}/overruled")
        monkeypatch.delenv("ANTHROPIC_API_KEY")
    else:
        agent.keep(".gemini/.env", f"GEMINI_API_KEY={KEY}\n")
        monkeypatch.delenv("GEMINI_API_KEY")

    shop.dao.host.ask(Question("critic", agent.name, "The brief.", "Vote."))

    [request] = agent.model.requests
    assert KEY in json.dumps(request.headers)
    assert "overruled" not in request.path
    assert agent.name != "claude" or "haiku" in request.body["model"]


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_a_codex_model_that_calls_its_tools_from_javascript_has_the_same_limits(agent, shop):
    read = f"text(await tools.mcp__clean_copy__read_file({{path: '{CART}'}}))"
    steps = [("exec", read), ("exec", "text(Object.keys(tools))")]
    agent.others = lambda request: next_step(request, steps)

    shop.dao.host.ask(Question("critic", "codex/gpt-6.3-astra", "The brief.", "Vote."))

    last = agent.model.requests[-1]
    assert "return sum(prices)" in last.tool_results[0]
    assert ("clean_copy" in last.tool_results[1], "exec_command" in last.tool_results[1]) == (True, False)
    assert '"spawn_agent"' not in json.dumps(last.body)


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_claude_worker_stops_at_the_budget_and_its_work_is_there_to_resume(agent, shop):
    steps = [agent.write(f"src/shop/part{number}.py", "RATE = 1\n") for number in range(9)]

    def dear(request):
        step = len(request.tool_results)
        return Reply(tool_calls=steps[step : step + 1], usage={"input_tokens": 100_000}) if step < 9 else "Done."

    agent.others = dear
    shop.approved("src/**")

    shop.run("ship", 1, "--worker", "claude/claude-sonnet-4-5", "--budget", "0.5", code=3)

    run = shop.dao.inspect(1)
    assert (run["status"], len(agent.model.requests)) == ("stopped", 2)
    assert "The budget is spent" in json.dumps(run)
    assert 0.5 <= run["usage"]["cost"] < 0.7
    agent.others = lambda _request: "Done."
    shop.run("resume", 1, "--budget", "2")
    assert shop.git("show", f"{shop.branches()[0]}:src/shop/part0.py") == "RATE = 1"


@pytest.mark.parametrize("agent", ["claude", "gemini"], indirect=True)
@pytest.mark.parametrize("status", [401, 429])
def test_a_turn_that_fails_partway_still_counts_its_tokens(agent, shop, status):
    first = Reply(tool_calls=[agent.read(CART)], usage=CACHED[agent.name])
    refusal = failure(status, "No more.", code=status)
    agent.others = lambda request: refusal if request.tool_results else first

    with pytest.raises(BilledError) as failed:
        shop.dao.host.ask(Question("worker", agent.name, "The brief.", "Work.", may_edit=True))

    assert (failed.value.usage.input_tokens, isinstance(failed.value, RateLimitedError)) == (1000, status == 429)

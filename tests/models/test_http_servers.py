import time
from email.utils import formatdate

import pytest

from swarm_dao_cli.host.models import http_servers
from swarm_dao_cli.host.user_settings import Api, Provider, UserSettings, change_settings
from swarm_dao_core import Question
from swarm_dao_core.errors import InputError, ModelError, RateLimitedError
from swarm_dao_core.panel.brief import BALLOT_SCHEMA
from swarm_dao_core.panel.polling import poll
from tests.support.model_server import KEY, ModelServer, Reply, failure
from tests.support.panel import reply
from tests.support.real_model import free_port

BOTH = pytest.mark.parametrize("model", ["openai/m", "anthropic/m"])


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(http_servers, "_FIRST_PAUSE", 0.001)


def from_ollama(**more):
    return Reply(body={"message": {"content": "Yes"}, "done_reason": "stop", "prompt_eval_count": 9} | more)


@pytest.mark.parametrize(
    ("model", "path", "header"),
    [("openai/m", "/v1/chat/completions", "authorization"), ("anthropic/m", "/v1/messages", "x-api-key")],
)
def test_a_round_sends_one_shared_prefix_and_keeps_no_key(repo, server, model, path, header):
    assert repo.json("decide", repo.propose(), "--model", model)["outcome"] == "approved"

    assert [(request.path, KEY in request.headers[header]) for request in server.requests] == [(path, True)] * 7
    prompts = [request.text for request in server.requests]
    assert len(set(prompts)) == 7
    end = prompts[0].rindex("The background is #111")
    assert len({prompt[:end] for prompt in prompts}) == 1
    assert not any(KEY.encode() in file.read_bytes() for file in repo.root.glob(".dao/**/*") if file.is_file())


def test_openai_is_given_the_schema_and_its_usage_is_read(server, ask):
    server.script = [Reply("Yes", usage={"prompt_tokens": 50, "prompt_tokens_details": {"cached_tokens": 40}})]

    answer = ask("openai/m", temperature=0)

    body = server.requests[0].body
    assert (body["response_format"]["json_schema"]["schema"], body["temperature"]) == (BALLOT_SCHEMA, 0)
    assert (answer.text, answer.usage.input_tokens, answer.usage.cached_tokens) == ("Yes", 50, 40)
    assert (answer.usage.cost, answer.usage.duration_ms >= 0) == (None, True)


def test_anthropic_is_told_what_to_cache_and_cached_tokens_count_as_input(server, ask):
    used = {"input_tokens": 5, "cache_read_input_tokens": 40, "cache_creation_input_tokens": 2}
    server.script = [Reply("Yes", usage=used)]

    usage = ask("anthropic/m").usage

    body = server.requests[0].body
    assert ["cache_control" in part for part in body["messages"][0]["content"]] == [True, False]
    assert body["output_config"] == {"format": {"type": "json_schema", "schema": BALLOT_SCHEMA}}
    assert (usage.input_tokens, usage.cached_tokens) == (47, 40)


def test_openrouter_gives_the_cost_and_reports_errors_inside_a_200(server, ask, monkeypatch):
    monkeypatch.setenv("OPENROUTER_BASE_URL", server.url)
    server.script = [Reply(body={"error": {"code": 502, "message": "Upstream"}}), Reply("Yes", usage={"cost": 0.25})]

    assert ask("openrouter/anthropic/m").usage.cost == 0.25
    assert "cache_control" in server.requests[1].messages[0]["content"][0]
    assert "authorization" not in server.requests[1].headers


@pytest.mark.parametrize(
    ("model", "parameter", "words"),
    [
        ("openai/m", "temperature", "Unsupported value: 'temperature' does not support 0.2 with this model."),
        ("openai/m", "response_format", "This response_format type is unavailable now"),
        ("openai/m", "max_completion_tokens", "Unrecognized request argument supplied: max_completion_tokens"),
        ("anthropic/m", "temperature", "`temperature` is deprecated for this model"),
        ("anthropic/m", "output_config", "output_config: Extra inputs are not permitted"),
        ("anthropic/m", "output_config", "'m' does not support output format."),
    ],
)
def test_a_refused_parameter_is_done_without(server, ask, model, parameter, words):
    server.script = lambda request: failure(400, words) if parameter in request.body else reply()

    assert ask(model, temperature=0.2).text == reply()
    first, second = (request.body for request in server.requests)
    assert first.keys() - second.keys() == {parameter}
    assert "max_tokens" in second or "max_completion_tokens" in second


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("openai/m", "This model's maximum context length is 8192 tokens. However, you requested 17000 tokens."),
        ("anthropic/m", "max_tokens is over what this model allows"),
    ],
)
def test_a_small_model_is_asked_for_less(server, ask, model, words):
    server.script = lambda request: failure(400, words) if 32000 in request.body.values() else "Yes"

    assert ask(model).text == "Yes"


@BOTH
def test_overload_and_a_short_rate_limit_are_waited_out(server, ask, model):
    server.script = [failure(529), failure(429, headers={"Retry-After": "0.2"}), "Yes"]

    assert ask(model).text == "Yes"
    assert server.requests[2].at - server.requests[1].at >= 0.2


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_rate_limit_is_handed_to_the_caller(server, ask, as_date):
    wait = formatdate(time.time() + 3600, usegmt=True) if as_date else "3600"
    server.script = [failure(429, headers={"Retry-After": wait})]

    with pytest.raises(RateLimitedError) as limited:
        ask("openai/m")
    assert (limited.value.retry_after, len(server.requests)) == (pytest.approx(3600, abs=60), 1)


@pytest.mark.parametrize(
    ("said", "calls", "told"),
    [
        (failure(401, f"Incorrect key: {KEY[:12]}***"), 1, "refused the key in OPENAI_API_KEY. Put a valid key"),
        (failure(403, f"{'x' * 270} {KEY} is barred"), 1, "answered 403"),
        (failure(404, "No such model"), 1, "No such model. Check the model's name"),
        (failure(429, "No credit", code="insufficient_quota"), 1, "has credit"),
        (failure(400, "context_length_exceeded"), 3, "larger context"),
        (failure(500, "Down"), 4, "Down. Try again later"),
        (failure(529, "Overloaded"), 6, "Overloaded. Try again later"),
        (failure(500, "Down", headers={"x-should-retry": "false"}), 1, "Down. Try again later"),
        (failure(409, "Locked", headers={"x-should-retry": "true"}), 4, "Locked. Try again later"),
        (Reply(status=400, body=[{"error": {"code": 400, "message": "Bad field"}}]), 1, r"400: Bad field\. "),
        (Reply(body={"choices": [{"error": {"code": 403, "message": "Flagged"}}]}), 1, "answered 403: Flagged"),
        (Reply("Half", finish="error"), 4, "failed part of the way"),
        (Reply(body=b"{", headers={"content-length": 9, "connection": "close"}), 4, "dropped the connection"),
        (Reply(body=b"<html>A web site</html>"), 1, "does not speak the openai API"),
        (Reply(body={"choices": []}), 1, "does not speak the openai API"),
        (Reply(finish="content_filter"), 1, "declined"),
        (Reply(body={"choices": [{"message": {"content": None, "refusal": "Not that."}}]}), 1, "declined.* Not that"),
        (Reply("x" * (1024 * 1024 + 1)), 1, "limit of 1024 KiB"),
        (Reply(body=b" " * 9_000_000), 1, "limit of 1024 KiB"),
    ],
)
def test_a_failure_names_its_cause_and_next_step_and_no_key(server, ask, said, calls, told):
    server.script = [said]

    with pytest.raises(ModelError, match=told) as failed:
        ask("openai/m")
    assert (len(server.requests), KEY[:6] in str(failed.value)) == (calls, False)
    assert failed.value.next_step


def test_a_key_never_follows_a_redirect(server, ask):
    with ModelServer() as elsewhere:
        server.script = [Reply(status=307, headers={"Location": f"{elsewhere.url}/messages"})]
        with pytest.raises(ModelError, match="no redirect is followed"):
            ask("anthropic/m")
        assert elsewhere.requests == []


def test_a_call_to_this_machine_takes_no_proxy(repo, server):
    with ModelServer() as proxy:
        repo.run("deliberate", repo.propose(), "--model", "openai/m", env={"HTTP_PROXY": proxy.origin})
        assert (len(proxy.requests), len(server.requests)) == (0, 7)


@pytest.mark.parametrize(
    ("model", "finish"), [("openai/m", "length"), ("anthropic/m", "max_tokens"), ("anthropic/m", "pause_turn")]
)
def test_a_reply_that_ran_out_of_room_says_so(server, ask, model, finish):
    server.script = [Reply("Half", finish=finish), Reply("")]

    assert [(answer.text, answer.cut_off) for answer in (ask(model), ask(model))] == [("Half", True), ("", False)]


def test_a_slow_model_times_out(server, ask):
    server.script = [Reply("Late", delay=30)]

    with pytest.raises(ModelError, match=r"No answer came in 0\.2 s"):
        ask("openai/m", timeout=0.2)


def test_an_unreachable_model_leaves_every_seat_absent_with_the_reason(repo):
    env = {"OLLAMA_HOST": f"127.0.0.1:{free_port()}"}

    decided = repo.json("decide", repo.propose(), "--model", "ollama/m", env=env, code=3)

    assert [seat["reason"].startswith("ollama cannot be reached") for seat in decided["absent"]] == [True] * 7


def test_ollama_gets_room_for_the_prompt_and_may_not_cut_it(server, ask):
    server.script = [from_ollama()]

    assert ask("ollama/m:1b", shared="word " * 20_000).text == "Yes"
    [request] = server.requests
    assert (request.path, request.body["truncate"], request.body["shift"]) == ("/api/chat", False, False)
    assert (request.body["options"]["num_ctx"] > 30_000, request.body["format"]) == (True, BALLOT_SCHEMA)


def test_ollama_gets_more_room_when_the_guess_was_short(server, ask):
    server.script = [Reply(status=400, body={"error": "the input length exceeds the context length"}), from_ollama()]

    ask("ollama/m", shared="1 " * 5000)
    first, second = (request.body["options"]["num_ctx"] for request in server.requests)
    assert second > first


def test_an_ollama_that_cut_the_prompt_anyway_is_not_believed(server, ask):
    server.script = lambda request: from_ollama(prompt_eval_count=request.body["options"]["num_ctx"])

    with pytest.raises(ModelError, match="cut the prompt short"):
        ask("ollama/m")


@pytest.mark.parametrize(
    "said",
    [
        failure(429, "Empty", type="insufficient_quota", code="a_new_code"),
        failure(429, "Empty", code="project_spend_limit_exceeded", headers={"Retry-After": "0"}),
        failure(429, "Capped", type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"}),
        failure(402, "This needs more credits, or fewer max_tokens. You asked for 32000, but can only afford 90."),
    ],
)
def test_an_empty_account_is_asked_once_and_is_no_rate_limit(server, ask, said):
    server.script = [said]

    with pytest.raises(ModelError, match="has credit, and is under its spending limit") as failed:
        ask("openai/m")
    assert (len(server.requests), isinstance(failed.value, RateLimitedError)) == (1, False)


def test_credit_that_other_calls_hold_is_waited_for(server, ask):
    server.script = [failure(402, "in_flight_budget_exhausted", headers={"Retry-After": "0"}), "Yes"]

    assert ask("openai/m").text == "Yes"


@pytest.mark.parametrize(
    "said",
    [
        Reply(status=429, body=[{"error": {"message": "Quota", "details": [{"retryDelay": "90.5s"}]}}]),
        failure(429, headers={"Retry-After": "91", "Retry-After-Ms": "90500"}),
        failure(429, headers={"Retry-After": "90.5", "X-Should-Retry": "false"}),
    ],
)
def test_a_delay_is_read_wherever_it_is_stated(server, ask, said):
    server.script = [said]

    with pytest.raises(RateLimitedError) as limited:
        ask("openai/m")
    assert (limited.value.retry_after, len(server.requests)) == (90.5, 1)


def room(request):
    return request.body.get("max_completion_tokens") or request.body["max_tokens"]


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (
            "openai/m",
            failure(400, "max_tokens is too large: 32000. This model supports at most 8192 completion tokens"),
        ),
        ("openai/m", failure(402, "Use fewer max_tokens. You requested up to 32000 tokens, but can only afford 8192.")),
        ("anthropic/m", failure(400, "max_tokens: 32000 > 8192, which is the maximum allowed")),
    ],
)
def test_a_stated_limit_on_the_reply_is_taken(server, ask, model, said):
    server.script = [said, "Yes"]

    assert (ask(model).text, [room(request) for request in server.requests]) == ("Yes", [32_000, 8192])


@pytest.mark.parametrize(("model", "finish"), [("openai/m", "length"), ("anthropic/m", "max_tokens")])
@pytest.mark.parametrize(("chosen", "rooms"), [(None, [32_000, 64_000]), (50_000, [50_000, 100_000])])
def test_a_reply_that_was_cut_off_gets_twice_the_room(server, host, model, finish, chosen, rooms):
    change_settings(lambda _: UserSettings(reply_tokens=chosen))
    server.script = [Reply("", finish=finish, usage={"completion_tokens": 9, "output_tokens": 9})]

    polled = poll(host.ask, Question("critic", model, "The brief.", "Vote."), str)

    assert [room(request) for request in server.requests] == rooms
    assert (polled.usage.output_tokens, "--reply-tokens" in polled.error.next_step) == (18, True)


def test_a_reply_that_broke_its_schema_is_paid_for_and_discarded(server, ask):
    used = {"output_tokens": 7}
    server.script = [Reply(reply(), finish="schema_enforcement_failed", usage=used), Reply("Again", usage=used)]

    answer = ask("anthropic/m")

    assert (answer.text, answer.usage.output_tokens, "output_config" in server.requests[1].body) == ("Again", 14, False)
    server.script = [Reply(reply(), finish="schema_enforcement_failed")]
    with pytest.raises(ModelError, match="could not hold the reply to its schema"):
        ask("anthropic/m")


def from_responses(part, **more):
    output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": [part]}]
    used = {"input_tokens": 50, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 40}}
    return Reply(body={"status": "completed", "error": None, "output": output, "usage": used} | more)


def test_a_model_that_chat_completions_do_not_serve_is_asked_through_responses(server, ask):
    elsewhere = failure(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
    yes, no = {"type": "output_text", "text": "Yes"}, {"type": "refusal", "refusal": "Not that."}
    replies = [from_responses(yes), from_responses(yes, status="incomplete"), from_responses(no), elsewhere]
    server.script = lambda request: replies.pop(0) if request.path == "/v1/responses" else elsewhere

    answer = ask("openai/m")

    body = server.requests[1].body
    assert (answer.text, answer.cut_off, answer.usage.tokens, answer.usage.cached_tokens) == ("Yes", False, 59, 40)
    assert (body["text"]["format"]["schema"], body["store"]) == (BALLOT_SCHEMA, False)
    assert body["input"] == server.requests[0].messages
    assert ask("openai/m").cut_off
    for told in ("declined.* Not that", "answered 404"):
        with pytest.raises(ModelError, match=told):
            ask("openai/m")


@pytest.mark.parametrize(
    ("model", "marked"), [("gpt-5.6", True), ("gpt-6-luna", True), ("gpt-5.5", False), ("gpt-35-turbo", False)]
)
def test_newer_openai_models_are_told_where_the_shared_prefix_ends(server, ask, model, marked):
    ask(f"openai/{model}")

    [request] = server.requests
    assert request.body.get("prompt_cache_options") == ({"mode": "explicit"} if marked else None)
    if marked:
        assert ["prompt_cache_breakpoint" in part for part in request.messages[0]["content"]] == [True, False]


def test_a_gateway_that_refuses_the_cache_mark_gets_none(server, ask):
    server.script = [failure(400, "Unknown parameter: messages[0].content[0].prompt_cache_breakpoint"), "Yes"]

    assert (ask("openai/gpt-5.6").text, "prompt_cache" in str(server.requests[1].body)) == ("Yes", False)


@pytest.mark.parametrize(
    ("model", "used", "dollars"),
    [
        ("openai/gpt-4o", {"prompt_tokens": 1000, "completion_tokens": 100}, 0.0035),
        ("openai/gateway/gpt-4o", {"prompt_tokens": 1000, "completion_tokens": 100}, 0.0035),
        ("openai/gpt-4o", {"cost": 0.5}, 0.5),
        ("openai/m", {"cost": 0.5, "is_byok": True, "cost_details": {"upstream_inference_cost": 10}}, 10.5),
        ("openai/m", {"cost": 0.5, "is_byok": True}, None),
        ("openai/gpt-oss-120b", {}, None),  # anyone may run it, so OpenAI's price says nothing
        ("anthropic/claude-sonnet-4-5", {"input_tokens": 0, "cache_creation_input_tokens": 1000}, 0.003765),
    ],
)
def test_a_call_costs_what_the_server_says_or_else_its_list_price(server, ask, model, used, dollars):
    server.script = [Reply("Yes", usage=used)]

    assert ask(model).usage.cost == pytest.approx(dollars)


def test_an_azure_address_keeps_its_query_and_gets_the_key_in_its_own_header(server, ask, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.origin}/openai/deployments/d/?api-version=2024-10-21")

    ask("openai/m")

    [request] = server.requests
    assert request.path == "/openai/deployments/d/chat/completions?api-version=2024-10-21"
    assert (request.headers["api-key"], "authorization" in request.headers) == (KEY, False)


def test_anthropics_token_and_headers_go_to_its_own_address_alone(server, ask, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "a-gateway-token")
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Team: blue\r\nX-Gate: open: sesame\n")
    ask("anthropic/m")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    ask("anthropic/m")
    ask("openai/m")
    change_settings(lambda _: UserSettings(providers={"anthropic": Provider(base_url=server.url, api=Api.ANTHROPIC)}))
    ask("anthropic/m")

    assert [tuple(map(it.headers.get, ("x-api-key", "authorization", "x-gate"))) for it in server.requests] == [
        (KEY, None, "open: sesame"),
        (None, "Bearer a-gateway-token", "open: sesame"),
        (None, f"Bearer {KEY}", None),
        (None, None, None),
    ]


@pytest.mark.parametrize(("line", "error"), [("X-Gate: open sesame", ModelError), ("open sesame", InputError)])
def test_a_custom_header_is_never_quoted(server, ask, monkeypatch, line, error):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", line)
    server.script = [failure(403, "open sesame is barred")]

    with pytest.raises(error, match=r"is barred|is no header") as failed:
        ask("anthropic/m")
    assert "sesame" not in str(failed.value)

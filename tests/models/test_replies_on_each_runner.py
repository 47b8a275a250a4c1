"""Seats and reviewers look things up and answer in their schemas, over each protocol."""

import json
import shlex
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest

from swarm_dao_core.panel.brief import BALLOT_SCHEMA
from swarm_dao_core.panel.lookups import with_lookups, without_lookups
from swarm_dao_core.review.reviewers import SCHEMA
from tests.support.agents import CART, EMPTY_RAISES, finds
from tests.support.model_server import Reply
from tests.support.panel import PROPOSAL, reply

SEATS_SCHEMA = with_lookups(BALLOT_SCHEMA)
# As a strict schema has them: with every key, and empty where it is not needed.
LOOK_UP = {"lookups": [{"read": "src/shop/visit.py", "from": 0, "to": 0, "search": ""}], "findings": [], "answers": []}
NO_PROOF = {"path": "", "content": "", "command": ""}
SCHEMA_IN = {
    "openai": lambda body: body["response_format"]["json_schema"]["schema"],
    "anthropic": lambda body: body["output_config"]["format"]["schema"],
    "ollama": lambda body: body["format"],
}


@pytest.fixture(params=[*SCHEMA_IN, "acp"])
def protocol(request):
    return request.param


@pytest.fixture
def looks_up_then(protocol, server, shop):
    """A model that gives this answer only once it has been shown a file that no brief holds."""
    shop.write({"src/shop/visit.py": "# Preface.\n" * 200 + "FAR_DOWN = []\n"})
    shop.commit()

    def model(answer):
        script = [("FAR_DOWN", answer), ("", json.dumps(LOOK_UP))]

        def answering(request):
            text = next(said for cue, said in script if cue in request.text)
            return Reply(body={"message": {"content": text}, "done_reason": "stop"}) if protocol == "ollama" else text

        server.script = answering
        agent = shlex.join([sys.executable, str(Path(__file__).with_name("acp_agent.py"))])
        return f"acp:AGENT_SCRIPT={shlex.quote(json.dumps(script))} {agent}" if protocol == "acp" else f"{protocol}/m"

    return model


def schemas_sent(protocol, server):
    sent = [SCHEMA_IN[protocol](request.body) for request in server.requests]
    if protocol != "ollama":
        return sent
    assert not any("lookups" in it["required"] for it in sent), "a small model would never close the list"
    return [it | {"required": ANY} for it in sent]


@pytest.mark.slow
def test_reviewers_look_up_and_then_report(protocol, looks_up_then, server, shop):
    shop.git("switch", "-qc", "work")
    shop.write({CART: EMPTY_RAISES})

    [finding] = shop.dao.review(model=looks_up_then(finds(proof=NO_PROOF)["say"]), checks=["true"]).findings

    assert (finding.by, finding.evidence, finding.proof) == ("tracer, auditor, verifier", "quoted", None)
    assert schemas_sent(protocol, server) == [SCHEMA] * 6 * (protocol != "acp")


def test_seats_look_up_and_then_vote(protocol, looks_up_then, server, shop):
    ballot = json.loads(reply()) | {"lookups": [], "notes": "", "conditions": ["It stays quick"], "findings": []}

    decided = shop.dao.decide(**PROPOSAL, model=looks_up_then(json.dumps(ballot)))

    assert [it.conditions for it in decided.ballots] == [("It stays quick",)] * 7
    assert schemas_sent(protocol, server) == [SEATS_SCHEMA] * 14 * (protocol != "acp")


def nodes(schema, depth=1):
    yield schema, depth
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        yield from nodes(inner, depth + 1)


@pytest.mark.parametrize("schema", [SCHEMA, SEATS_SCHEMA, without_lookups(SCHEMA)])
def test_the_schemas_keep_to_what_every_strict_mode_takes(schema):
    """Closed objects with every key required, and no unions, references or bounds."""
    for node, depth in nodes(schema):
        assert node.keys() <= {"type", "properties", "required", "additionalProperties", "items", "enum"}
        assert node["type"] in {"object", "array", "string", "integer", "boolean"}
        assert depth <= 5
        if node["type"] == "object":
            assert (node["required"], node["additionalProperties"]) == (list(node["properties"]), False)


def test_gemini_is_sent_enums_only_of_strings(server, ask):
    ask("openai/google/Gemini-flash", schema=SEATS_SCHEMA)

    [sent] = schemas_sent("openai", server)
    assert {node["type"] for node, _ in nodes(sent) if "enum" in node} == {"string"}
    assert len([*nodes(sent)]) == len([*nodes(SEATS_SCHEMA)])


def test_a_server_that_refuses_the_schema_in_googles_way_is_asked_without_it(server, ask):
    complaint = {"code": 400, "message": "Unknown name \"additionalProperties\" at 'generation_config.response_schema'"}
    server.script = [Reply(status=400, body=[{"error": complaint}]), "Yes"]

    assert ask("openai/gemini-flash", schema=SCHEMA).text == "Yes"
    assert ["response_format" in request.body for request in server.requests] == [True, False]

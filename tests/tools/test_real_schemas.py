"""What a real OpenCode makes of our schemas on the way to a Gemini model."""

import pytest

from tests.support.hosts import HOSTS
from tests.support.opencode import OpenCode

pytestmark = pytest.mark.real_host


def schemas_in(value):
    if isinstance(value, dict):
        yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from schemas_in(inner)


def test_every_array_has_items_and_nothing_else_has(repo, tmp_path):
    """Gemini answers 400 to the whole request otherwise. V1 is the one that rewrites schemas."""
    repo.run("opencode", "install")
    with HOSTS["gemini"](repo.root, tmp_path / "gemini", lambda _request: "Hello.") as gemini:
        google = {"npm": "@ai-sdk/google", "options": {"baseURL": gemini.model.origin, "apiKey": "none"}}
        config = {"provider": {"mock": google | {"models": {"gemini-2.5-pro": {"tool_call": True}}}}}
        config |= dict.fromkeys(("model", "small_model"), "mock/gemini-2.5-pro")
        with OpenCode("v1", repo.root, tmp_path / "host", config=config) as host:
            host.api("POST", f"/session/{host.session}/message", {"parts": [{"type": "text", "text": "Hello."}]})

    sent = next(request.body["tools"] for request in gemini.model.requests if "dao_decide" in request.tools)
    schemas = list(schemas_in(sent))
    assert sum("items" in it for it in schemas) > 10
    assert [it for it in schemas if ("items" in it) != (it.get("type") == "array")] == []

"""Codex CLI, and a model that streams OpenAI responses."""

import json
from uuid import uuid4

from tests.support.model_server import KEY, Request, text_of, tokens

from .base import Host

_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = {{ daemon_auto_start = false, daemon_updates = false, remote_plugin = false, apps = false }}

[model_providers.scripted]
name = "Scripted"
base_url = "{url}"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects.{root}]
trust_level = "trusted"
"""


class ResponsesRequest(Request):
    @property
    def messages(self):
        return [item for item in self.body["input"] if "content" in item]

    @property
    def text(self):
        return "\n\n".join([self.body.get("instructions", ""), *(text_of(item["content"]) for item in self.messages)])

    @property
    def said(self):
        return "\n".join(text_of(item["content"]) for item in self.messages if item.get("role", "user") == "user")

    @property
    def tools(self):
        """A namespace's tools are given as `NAMESPACE.TOOL`, which is also how a script calls them."""
        return [
            f"{tool['name']}.{inner['name']}" if inner else tool.get("name", tool["type"])
            for tool in self.body.get("tools", ())
            for inner in tool.get("tools", [None])
        ]

    @property
    def tool_results(self):
        outputs = (item for item in self.body["input"] if item.get("type", "").endswith("_output"))
        return [text_of(item["output"]) if "output" in item else json.dumps(item) for item in outputs]


class Codex(Host):
    """`run(more=["--dangerously-bypass-hook-trust"])` runs hooks that no person has reviewed."""

    name = "codex"
    request_type = ResponsesRequest
    headless = ("exec", "--json", "-s", "workspace-write")

    def prepare(self):
        self.keep(".codex/config.toml", _CONFIG.format(url=self.model.url, root=json.dumps(str(self.root))))
        return {"OPENAI_API_KEY": KEY}

    def read(self, path):
        return self.shell(f"cat {path}")

    def write(self, path, content="changed\n"):
        return _patch(f"Add File: {path}", _marked("+", content))

    def edit(self, path, old, new):
        """`old` must be whole lines."""
        return _patch(f"Update File: {path}", f"@@\n{_marked('-', old)}{_marked('+', new)}")

    def shell(self, command):
        return "exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000}

    def mcp(self, server, tool, /, **arguments):
        return f"mcp__{server.replace('-', '_')}.{tool}", arguments

    def child(self, script):
        def wait(request):
            started = json.loads(request.tool_results[-1])
            return "multi_agent_v1.wait_agent", {"targets": [started["agent_id"]], "timeout_ms": 120_000}

        return [("multi_agent_v1.spawn_agent", {"message": script.prompt}), wait]

    def events(self, request, said):
        response = {"id": f"resp_{uuid4().hex}"}
        yield {"type": "response.created", "response": response}
        if said.text:
            message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said.text}]}
            yield {"type": "response.output_item.done", "item": message}
        for name, given in said.tool_calls:
            yield {"type": "response.output_item.done", "item": _call(name, given)}
        read, written = tokens(request.text), said.output_tokens
        usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written} | said.usage
        yield {"type": "response.completed", "response": response | {"usage": usage}}


def _call(name, given):
    namespace, _, name = name.rpartition(".")
    call = {"call_id": f"call_{uuid4().hex}", "name": name} | ({"namespace": namespace} if namespace else {})
    if isinstance(given, str):
        return call | {"type": "custom_tool_call", "input": given}
    return call | {"type": "function_call", "arguments": json.dumps(given)}


def _marked(sign, text):
    return "".join(f"{sign}{line}\n" for line in text.splitlines())


def _patch(header, body):
    return "apply_patch", f"*** Begin Patch\n*** {header}\n{body}*** End Patch\n"

"""Claude Code, and a model that streams Anthropic messages."""

import json

from tests.support.model_server import KEY, Request, _message, text_of

from .base import Host

_QUIET = "DISABLE_AUTOUPDATER DISABLE_TELEMETRY DISABLE_ERROR_REPORTING CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"


class MessagesRequest(Request):
    @property
    def said(self):
        return "\n".join(text_of(message["content"]) for message in self.messages if message["role"] == "user")

    @property
    def tool_results(self):
        parts = (
            part for message in self.messages if isinstance(message["content"], list) for part in message["content"]
        )
        return [text_of(part.get("content")) for part in parts if part["type"] == "tool_result"]


class Claude(Host):
    name = "claude"
    request_type = MessagesRequest
    headless = ("-p", "--output-format", "json", "--permission-mode", "acceptEdits", "--allowedTools", "Bash")

    def prepare(self):
        return {"ANTHROPIC_BASE_URL": self.model.origin, "ANTHROPIC_API_KEY": KEY} | dict.fromkeys(_QUIET.split(), "1")

    def read(self, path):
        return "Read", {"file_path": str(path)}

    def write(self, path, content="changed\n"):
        """An existing file must be read first."""
        return "Write", {"file_path": str(path), "content": content}

    def edit(self, path, old, new):
        return "Edit", {"file_path": str(path), "old_string": old, "new_string": new}

    def shell(self, command):
        return "Bash", {"command": command}

    def mcp(self, server, tool, /, **arguments):
        """Headless, it needs `more=[f"mcp__{server}"]`, which joins the allowed tools."""
        return f"mcp__{server}__{tool}", arguments

    def child(self, script):
        task = {"description": "Help", "prompt": script.prompt, "subagent_type": "general-purpose"}
        return [("Agent", task | {"run_in_background": False})]

    def events(self, request, said):
        whole = _message(request, said)
        yield {"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}
        for index, block in enumerate(whole["content"]):
            if block["type"] == "text":
                empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}
        yield {"type": "message_stop"}

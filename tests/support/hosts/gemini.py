"""Gemini CLI, and a model that speaks the Gemini API."""

import json

from tests.support.model_server import KEY, Request, text_of, tokens

from .base import Host

_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "model": {"name": "gemini-2.5-pro"},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


class ContentsRequest(Request):
    @property
    def messages(self):
        return self.body["contents"]

    @property
    def text(self):
        return "\n\n".join(
            text_of(each.get("parts")) for each in [self.body.get("systemInstruction", {}), *self.messages]
        )

    @property
    def said(self):
        return "\n".join(text_of(message["parts"]) for message in self.messages if message["role"] == "user")

    @property
    def tools(self):
        return [tool["name"] for group in self.body.get("tools", ()) for tool in group.get("functionDeclarations", ())]

    @property
    def tool_results(self):
        parts = (part for message in self.messages for part in message["parts"] if "functionResponse" in part)
        return ["\n".join(map(str, part["functionResponse"]["response"].values())) for part in parts]


class Gemini(Host):
    name = "gemini"
    request_type = ContentsRequest
    headless = ("-o", "json", "--approval-mode", "yolo")

    def prepare(self):
        self.keep(".gemini/settings.json", json.dumps(_SETTINGS))
        self.keep(".gemini/trustedFolders.json", json.dumps({str(self.root): "TRUST_FOLDER"}))
        return {"GOOGLE_GEMINI_BASE_URL": self.model.origin, "GEMINI_API_KEY": KEY}

    def read(self, path):
        return "read_file", {"file_path": str(path)}

    def write(self, path, content="changed\n"):
        return "write_file", {"file_path": str(path), "content": content}

    def edit(self, path, old, new):
        return "replace", {"file_path": str(path), "old_string": old, "new_string": new, "instruction": "Change it."}

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def mcp(self, server, tool, /, **arguments):
        return f"mcp_{server}_{tool}", arguments

    def child(self, script):
        script.steps += (("complete_task", {"result": {"response": "Done."}}),)
        return [("invoke_agent", {"agent_name": "generalist", "prompt": script.prompt})]

    def events(self, request, said):
        parts = [{"text": said.text}] if said.text else []
        parts += [{"functionCall": {"name": name, "args": given}} for name, given in said.tool_calls]
        read, written = tokens(request.text), said.output_tokens
        usage = {"promptTokenCount": read, "candidatesTokenCount": written, "totalTokenCount": read + written}
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": said.finish or "STOP"}
        yield {"candidates": [candidate], "usageMetadata": usage | said.usage}

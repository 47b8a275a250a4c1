"""Gemini CLI, which is headless when its input is a pipe."""

import json
from collections.abc import Sequence
from pathlib import Path

from swarm_dao_cli.host.models.dialects import count
from swarm_dao_core.governance.ballot import Usage, total_usage

from .protocol import Call, Event, Outcome, Start, priced

TITLE = "Gemini CLI"
SIGN_IN = "Run `gemini` and sign in, or set GEMINI_API_KEY"
WITHOUT_WEB, ONLY_READING = (Path(__file__).with_name(f"gemini_{name}.toml") for name in ("without_web", "reading"))
_ONE_PROCESS = {"GEMINI_CLI_NO_RELAUNCH": "true"}


def start(call: Call) -> Start:
    question = call.question
    # `--skip-trust` lets it work here without taking the folder's hooks. Its `plan` mode is not read-only.
    words = ["--output-format", "stream-json", "--skip-trust", "--extensions", "none"]
    words += ["--allowed-mcp-server-names", "none", "--approval-mode", "yolo" if question.may_edit else "default"]
    words += ["--model", call.model] if call.model else []
    if not question.may_edit:
        words += ["--policy", str(ONLY_READING), "--admin-policy", str(ONLY_READING)]
    elif not question.network:
        words += ["--admin-policy", str(WITHOUT_WEB)]
    # In its input, an `@word` that matches a file attaches it, and respaces the text around every other `@`.
    session = [{"sessionId": "task", "projectHash": "task"}, {"id": "1", "type": "user", "content": question.prompt}]
    words += ["--session-file", call.file("task.jsonl", "".join(f"{json.dumps(line)}\n" for line in session))]
    form = f" Reply with one JSON object that fits this schema: {json.dumps(question.schema)}" * bool(question.schema)
    return Start(words, f"Do as the message above asks.{form}", _ONE_PROCESS)


def outcome(events: Sequence[Event], stderr: str) -> Outcome:  # noqa: ARG001
    text = error = ""
    used = Usage()
    for event in events:
        match event:
            case {"type": "result", "stats": {"models": dict(models)}}:
                used = total_usage(
                    priced(f"google/{name}", _usage(it)) for name, it in models.items() if it.get("total_tokens")
                )
                if event.get("status") == "success":
                    return Outcome(text, used)
        match event:
            case {"type": "message", "role": "assistant", "content": str(piece)}:
                text += piece
            case {"type": "tool_use"}:  # what came before was commentary
                text = ""
            case {"type": "error", "message": str(said)} | {"type": "result", "error": {"message": str(said)}}:
                error = said
    return Outcome(usage=used, error=error)


def _usage(tokens: Event) -> Usage:
    """Thinking is paid for as output, and shows only in the total."""
    total, read, written = (count(tokens.get(f"{part}_tokens")) or 0 for part in ("total", "input", "output"))
    cached = count(tokens.get("cached"))
    return Usage(input_tokens=read, output_tokens=max(written, total - read), cached_tokens=cached)

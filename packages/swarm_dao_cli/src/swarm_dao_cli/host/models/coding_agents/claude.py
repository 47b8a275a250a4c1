"""Claude Code: `claude -p`."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from swarm_dao_cli.host.models.dialects import amount, count
from swarm_dao_core.governance.ballot import Usage, total_usage
from swarm_dao_core.sandbox.sign_ins import CLAUDE_SETTINGS, SIGN_INS

from .protocol import Call, Event, Outcome, Start

TITLE = "Claude Code"
SIGN_IN = "Sign in with `claude auth login`, or set ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN"
READING_TOOLS, WEB_TOOLS = ("Read", "Glob", "Grep"), ("WebSearch", "WebFetch")
# It would take `@~/file`, in a diff or a proposal, as an order to attach that file.
NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
_ROLE = "You judge work on the project in the current folder. You can read and search its files, and do nothing else."
_REACHING_A_MODEL = ("model", "modelOverrides", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport")
_INPUT = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def start(call: Call) -> Start:
    words, variables = _working(call) if call.question.may_edit else _reading(call)
    words += ["-p", "--output-format", "json", "--no-session-persistence", "--strict-mcp-config"]
    words += ["--model", call.model] if call.model else []
    words += ["--json-schema", json.dumps(call.question.schema)] if call.question.schema else []
    words += ["--max-budget-usd", f"{left:.6f}"] if (left := call.question.dollars_left) else []
    return Start(words, call.question.prompt, variables | NO_ATTACHMENTS)


def _working(call: Call) -> tuple[list[str], dict[str, str]]:
    """Without the project's settings it would also skip CLAUDE.md, unless the folder is added."""
    web = ["--disallowedTools"] * (not call.question.network) + list(WEB_TOOLS)
    words = ["--setting-sources", "user", "--add-dir", str(call.folder), "--permission-mode", "acceptEdits"]
    return [*words, "--allowedTools", "Bash", *web], {"CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD": "1"}


def _reading(call: Call) -> tuple[list[str], dict[str, str]]:
    """`--restricted` drops the user's settings too, and code would then bypass the gateway that they name."""
    users = _users_settings()
    kept = {key: users[key] for key in _REACHING_A_MODEL if key in users}
    kept["permissions"] = {"deny": _table(users, "permissions").get("deny", [])}
    variables = {
        name: str(value)
        for name, value in _table(users, "env").items()
        if not call.sandboxed or SIGN_INS["claude"].takes(name)
    }
    words = ["--safe-mode", "--restricted", "--settings", call.file("settings.json", json.dumps(kept))]
    words += ["--tools", ",".join(READING_TOOLS), "--permission-mode", "dontAsk", "--system-prompt", _ROLE]
    return words, variables


def _users_settings() -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):  # as Claude Code ignores a file that it cannot read
        return dict(json.loads(Path(CLAUDE_SETTINGS.outside(str(Path.home()), os.environ)).read_bytes()))
    return {}


def _table(settings: Event, key: str) -> dict[str, Any]:
    return found if isinstance(found := settings.get(key), dict) else {}


def outcome(events: Sequence[Event], stderr: str) -> Outcome:  # noqa: ARG001
    result = next((event for event in reversed(events) if event.get("type") == "result"), None)
    if result is None:
        return Outcome()
    used = total_usage(
        Usage(
            input_tokens=sum(count(tokens.get(key)) or 0 for key in _INPUT),
            output_tokens=count(tokens.get("outputTokens")),
            cached_tokens=count(tokens.get("cacheReadInputTokens")),
            cost=amount(tokens.get("costUSD")) or None,
        )
        for tokens in _table(result, "modelUsage").values()
    )
    if result.get("subtype") == "error_max_budget_usd":
        return Outcome(usage=used, spent=True)
    if result.get("is_error") or result.get("subtype") != "success":
        said = result.get("result") or " ".join(map(str, result.get("errors", ()))) or result.get("subtype")
        return Outcome(
            usage=used, error=f"{said} ({status})" if (status := result.get("api_error_type")) else str(said)
        )
    structured = result.get("structured_output")
    return Outcome(json.dumps(structured, ensure_ascii=False) if structured else str(result.get("result", "")), used)

"""Whether Codex would run our hook. Only Codex can check its own record of a review, so it is asked."""

import json
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Any

from swarm_dao_core.errors import DaoError
from swarm_dao_core.text import one_line

from .settings_files import HOOK_PROGRAM, setting

_PATIENCE_SECONDS = 30


def unreviewed(root: Path) -> str:
    """Why it would not, or nothing."""
    listed = (hook for entry in hooks_listed(root) for hook in entry.get("hooks", ()))
    ours = [hook for hook in listed if HOOK_PROGRAM in str(hook) and hook.get("eventName") == "preToolUse"]
    if not ours:
        return "Codex does not trust this folder, or loads no hook from it"
    if not any(hook.get("enabled") for hook in ours):
        return "The hook is switched off in Codex"
    if not any(hook.get("trustStatus") in {"trusted", "managed"} for hook in ours):
        return "Nobody has reviewed the hook in Codex, as it now stands"
    return ""


def hooks_listed(root: Path) -> Any:
    """Listing the hooks runs none of them, and calls no model."""
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "swarm-dao", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(root)]}},
    )
    command, pipe = [shutil.which("codex") or "codex", "app-server"], subprocess.PIPE
    with subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True) as codex:
        assert codex.stdin and codex.stdout  # noqa: PT018, S101 - for the type checker
        limit = threading.Timer(_PATIENCE_SECONDS, codex.terminate)
        limit.start()
        try:
            print(*map(json.dumps, requests), sep="\n", file=codex.stdin, flush=True)
            replies = (json.loads(line) for line in codex.stdout if line.startswith("{"))
            reply: object = next((one for one in replies if one.get("id") == requests[-1]["id"]), {})
        finally:
            limit.cancel()
            codex.terminate()
    if not isinstance(found := setting(reply, "result", "data"), list):
        why = one_line(str(setting(reply, "error", "message") or "it gave no answer"))
        raise DaoError(f"Codex could not list its hooks: {why}.", "Upgrade Codex, or look under /hooks in it.")
    return found

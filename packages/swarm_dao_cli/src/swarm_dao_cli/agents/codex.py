"""Codex CLI."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from swarm_dao_cli.host.diagnosis import Diagnosis
from swarm_dao_core.governance.own_paths import HOST_FILES

from .coding_host import LONGEST_CALL_SECONDS, SERVER, SERVER_COMMAND, CodingHost, deny_as_claude

if TYPE_CHECKING:
    from pathlib import Path

# Codex waits only for a required server, and will not start if that is missing.
_SERVE = rf"""command -v swarm-dao >/dev/null && exec {" ".join(SERVER_COMMAND)}
# Without Swarm DAO, answer as a server with no tools, so that Codex still starts.
while read -r line; do
  id=$(printf '%s\n' "$line" | sed -n 's/^{{[^{{]*"id":\([^,}}]*\).*/\1/p')
  case $line in
    *'"initialize"'*) said='"result":{{"protocolVersion":"2025-06-18","capabilities":{{}},'
      said=$said'"serverInfo":{{"name":"{SERVER}","version":"0"}}}}' ;;
    *'"tools/list"'*) said='"result":{{"tools":[]}}' ;;
    *) said='"error":{{"code":-32601,"message":"Swarm DAO is not installed."}}' ;;
  esac
  [ -z "$id" ] || printf '{{"jsonrpc":"2.0","id":%s,%s}}\n' "$id" "$said"
done
"""


def _gaps(root: "Path") -> Iterator[Diagnosis]:
    from .codex_trust import unreviewed  # noqa: PLC0415 - only for doctor
    from .settings_files import setting, settings_in  # noqa: PLC0415

    users = root / (os.environ.get("CODEX_HOME") or root.home() / ".codex") / "config.toml"
    layers = {file: settings_in(file) for file in (root / HOST.servers_file, users)}
    switches = {file: setting(settings, "features", "hooks") for file, settings in layers.items()}
    deciding = next((file for file, on in switches.items() if on is not None), None)
    if deciding and not switches[deciding]:
        yield Diagnosis("failed", f"features.hooks in {deciding} turns the guard off.", "Take it out.")
    elif why := unreviewed(root):
        yield Diagnosis("failed", f"{why}, so `codex exec` skips the guard without a word.", HOST.first_start)
    if not setting(layers[root / HOST.servers_file], "mcp_servers", SERVER, "required"):
        detail = "The server is not required, so on a busy machine Codex starts without our tools."
        yield Diagnosis(
            "warning", detail, f"Add `required = true` under [mcp_servers.{SERVER}] in {HOST.servers_file}."
        )


HOST = CodingHost(
    name="codex",
    title="Codex",
    signs=(".codex",),
    hooks_file=HOST_FILES["codex"],
    event="PreToolUse",
    tools="apply_patch|Bash",
    sample_edit=lambda path: ("apply_patch", {"command": f"*** Begin Patch\n*** Add File: {path}\n*** End Patch"}),
    ticks_a_second=1,
    deny=deny_as_claude,
    servers_file=".codex/config.toml",
    server={
        "command": "sh",
        "args": ["-c", _SERVE],
        "required": True,
        "startup_timeout_sec": 120,
        "tool_timeout_sec": LONGEST_CALL_SECONDS,
        "env_vars": ["SWARM_DAO_MODEL", "SWARM_DAO_SANDBOX", "XDG_CONFIG_HOME", "CODEX_HOME"],
        # `codex exec` can ask nobody, and has no option that allows a tool.
        **{f"tools.dao_{name}.approval_mode": "approve" for name in ("decide", "record_outputs", "review")},
    },
    skills_folder=".agents/skills",
    reads_comments=False,
    reads_bom=False,
    first_start="Start Codex here, trust the folder, and accept the two hooks when it asks you to review them.",
    gaps=_gaps,
    limit="What it types into a running shell reaches no hook.",
)

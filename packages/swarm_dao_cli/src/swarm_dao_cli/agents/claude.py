"""Claude Code."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from swarm_dao_cli.host.diagnosis import Diagnosis
from swarm_dao_core.governance.own_paths import HOST_FILES

from .coding_host import SERVER, CodingHost, deny_as_claude

if TYPE_CHECKING:
    from pathlib import Path


def _gaps(root: "Path") -> Iterator[Diagnosis]:
    from .claude_settings import rejections  # noqa: PLC0415 - only for doctor
    from .settings_files import settings_in  # noqa: PLC0415

    yield from rejections(root, HOST.hooks_file)
    users = root / (os.environ.get("CLAUDE_CONFIG_DIR") or root.home() / ".claude") / "settings.json"
    layers = {file: settings_in(file) for file in (root / ".claude/settings.local.json", root / HOST.hooks_file, users)}
    deciding = next((file for file, settings in layers.items() if "disableAllHooks" in settings), None)
    if deciding and layers[deciding]["disableAllHooks"]:
        yield Diagnosis("failed", f"disableAllHooks in {deciding} turns the guard off.", "Take it out.")
    for file, settings in layers.items():
        if SERVER in (settings.get("disabledMcpjsonServers") or ()):
            yield Diagnosis("warning", f"disabledMcpjsonServers in {file} hides our tools.", f'Take "{SERVER}" out.')


HOST = CodingHost(
    name="claude",
    title="Claude Code",
    signs=(".claude", "CLAUDE.md"),
    hooks_file=HOST_FILES["claude"],
    event="PreToolUse",
    tools="Write|Edit|MultiEdit|NotebookEdit|Bash|Monitor|Shell|Delete",  # the last two are Cursor's
    sample_edit=lambda path: ("Write", {"file_path": path, "content": ""}),
    ticks_a_second=1,
    deny=deny_as_claude,
    servers_file=".mcp.json",
    server={"alwaysLoad": True},
    skills_folder=".claude/skills",
    reads_comments=False,
    reads_bom=True,
    first_start=f"Start Claude Code here, and accept the {SERVER} server.",
    gaps=_gaps,
    limit="Started headless in a subfolder, it loads none of these hooks.",
    variables=(("MCP_CONNECT_TIMEOUT_MS", "30000"),),  # or it waits only five seconds for our tools
)

"""Gemini CLI."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from swarm_dao_cli.host.diagnosis import Diagnosis
from swarm_dao_core.governance.own_paths import HOST_FILES

from .coding_host import LONGEST_CALL_SECONDS, CodingHost

if TYPE_CHECKING:
    from pathlib import Path


def _gaps(root: "Path") -> Iterator[Diagnosis]:
    from .settings_files import setting, settings_in  # noqa: PLC0415 - only for doctor

    home = root / (os.environ.get("GEMINI_CLI_HOME") or root.home()) / ".gemini"
    layers = {file: settings_in(file) for file in (root / HOST.hooks_file, home / "settings.json")}
    switches = {file: setting(settings, "hooksConfig", "enabled") for file, settings in layers.items()}
    deciding = next((file for file, on in switches.items() if on is not None), None)
    if deciding and not switches[deciding]:
        yield Diagnosis("failed", f"hooksConfig.enabled in {deciding} turns the guard off.", "Take it out.")
    for file, settings in layers.items():
        if "swarm-dao" in str(setting(settings, "hooksConfig", "disabled")):
            yield Diagnosis("failed", f"hooksConfig.disabled in {file} names the guard.", "Take it out.")
    asks = setting(layers[home / "settings.json"], "security", "folderTrust", "enabled") is not False
    if asks and os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") != "true":
        rules = settings_in(home / "trustedFolders.json")
        folders = {(root / name).parent if how == "TRUST_PARENT" else root / name: how for name, how in rules.items()}
        if next((folders[it] for it in (root, *root.parents) if it in folders), "DO_NOT_TRUST") == "DO_NOT_TRUST":
            detail = "Gemini CLI does not trust this folder, and with --skip-trust it runs without the guard."
            yield Diagnosis("warning", detail, HOST.first_start)


HOST = CodingHost(
    name="gemini",
    title="Gemini CLI",
    signs=(".gemini", "GEMINI.md"),
    hooks_file=HOST_FILES["gemini"],
    event="BeforeTool",
    tools="^(write_file|replace|run_shell_command)$",
    sample_edit=lambda path: ("write_file", {"file_path": path, "content": ""}),
    ticks_a_second=1000,
    deny=lambda reason: {"decision": "deny", "reason": reason},
    servers_file=HOST_FILES["gemini"],
    server={"timeout": LONGEST_CALL_SECONDS * 1000},
    skills_folder=".gemini/skills",
    reads_comments=True,
    reads_bom=False,
    first_start="Start Gemini CLI here, and trust the folder.",
    gaps=_gaps,
    limit="Started in a subfolder, it loads none of these hooks.",
)

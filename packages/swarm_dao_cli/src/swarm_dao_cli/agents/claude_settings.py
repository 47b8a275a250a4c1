"""Whether Claude Code would load the file with our hook. Only it knows its settings, so it is asked."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from swarm_dao_cli.host.diagnosis import Diagnosis
from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_cli.host.system.scratch import scratch_folder
from swarm_dao_core.text import one_line, uncoloured

from .settings_files import text_in

_PATIENCE_SECONDS = 30
_CONTROL = ".claude/settings.local.json", '{"cleanupPeriodDays": "wrong"}'
_ONE_ENTRY_DROPPED = re.compile(r"\b(was|were|matcher|entry) (skipped|removed|ignored)\b")


def rejections(root: Path, file: str) -> Iterator[Diagnosis]:
    """One mistyped value makes it ignore the whole file."""
    complaints = _complaints({file: text_in(root / file), _CONTROL[0]: _CONTROL[1]})
    if not complaints[_CONTROL[0]]:  # it missed a known fault, so its silence shows nothing
        detail = f"Whether Claude Code accepts {file} is unknown: `claude doctor` did not check it."
        yield Diagnosis("warning", detail, "Upgrade Claude Code, or look under /hooks in it.")
    elif fatal := [said for said in complaints[file] if not _ONE_ENTRY_DROPPED.search(said)]:
        detail = f"Claude Code rejects {file}, and the guard with it: {one_line(fatal[0], 200).rstrip('.')}."
        yield Diagnosis("failed", detail, "Mend that value. `claude doctor` lists every one.")


def _complaints(files: dict[str, str]) -> dict[str, list[str]]:
    """It sees copies, from an empty home, so it has no sign-in. It calls no model and runs no hook."""
    with scratch_folder() as scratch:
        for name, text in files.items():
            (copy := scratch / "project" / name).parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text.encode())
        env = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(scratch), "CLAUDE_CONFIG_DIR": str(scratch)}
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        command = [shutil.which("claude") or "claude", "doctor"]
        said = uncoloured(run_command(command, cwd=scratch / "project", timeout=_PATIENCE_SECONDS, env=env).stdout)
    return {name: re.findall(rf"(?m)^- .*?/{re.escape(name)}\W+(.+)", said) for name in files}

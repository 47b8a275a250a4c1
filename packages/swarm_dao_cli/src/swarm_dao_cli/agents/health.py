"""What `doctor` asks of a coding host: that its hook is there, denies when it is run, and is not switched off."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from swarm_dao_cli.host.diagnosis import Diagnosis, worst
from swarm_dao_cli.host.git.run import split_paths, try_git
from swarm_dao_cli.host.system.processes import run_command
from swarm_dao_core.governance.config import LOG_FOLDER, Mode
from swarm_dao_core.operations import settings
from swarm_dao_core.operations.context import Context
from swarm_dao_core.text import listing, one_line

from .coding_host import SERVER, SERVER_COMMAND, CodingHost
from .settings_files import HOOK_PROGRAM, has_hooks, our_handlers, parts_of, setting, settings_in, text_in, unread_form

_PATIENCE_SECONDS = 60
_TRIAL = f"{LOG_FOLDER}/trial"  # which no grant opens


def diagnose_host(host: CodingHost, dao: Context, root: Path) -> Diagnosis:
    install = f"Run `swarm-dao install {host.name}`."
    written = settings_in(root / host.hooks_file)
    if not any(our_handlers(written)):
        if any((root / sign).exists() for sign in host.signs):
            return Diagnosis("warning", f"This project uses {host.title}, where Swarm DAO is not set up.", install)
        return Diagnosis("skipped", f"This project does not use {host.title}.")
    enforcing = settings.config(dao).mode is Mode.ENFORCE
    found = [*unread_files(host, root), *_program(host, root, install)]
    found += _trial(host, root, install) if enforcing else ()
    if not has_hooks(written, host):
        found.append(Diagnosis("warning", f"The hooks in {host.hooks_file} are not this release's.", install))
    found += ignored_files(root, (part.file for part in parts_of(host)))
    if shutil.which(host.name):  # a teammate's host has its own settings, elsewhere
        found += host.gaps(root)
    if found:
        status = worst(found).status if enforcing else "warning"
        return Diagnosis(status, " ".join(it.detail for it in found), " ".join(dict.fromkeys(it.fix for it in found)))
    if not enforcing:
        return Diagnosis("ok", "Its hooks and tools are set up. The mode is not enforce, so nothing is refused.")
    unseen = "" if shutil.which(host.name) else f" {host.title} is not on the PATH, so whether it loads it is unknown."
    return Diagnosis("ok", f"The hook in {host.hooks_file} denied a trial edit.{unseen} {host.limit}")


def unread_files(host: CodingHost, root: Path) -> Iterator[Diagnosis]:
    for file in dict.fromkeys((host.hooks_file, host.servers_file)):
        if file.endswith(".json") and (form := unread_form(host, text_in(root / file))):
            yield Diagnosis("failed", f"{file} has {form}, so {host.title} cannot read it.", "Save it as plain JSON.")


def ignored_files(root: Path, files: Iterable[str]) -> Iterator[Diagnosis]:
    """Those that `git add` would pass over. One that is tracked already is not among them."""
    asked = os.fsencode("\0".join(dict.fromkeys(files)))
    if ignored := split_paths(try_git(root, "check-ignore", "--stdin", "-z", stdin=asked)):
        detail = f"Git ignores {listing(ignored, 3)}, which your team will therefore not get."
        yield Diagnosis("warning", detail, f"Run `git add -f {shlex.join(ignored)}` in the project's root.")


def _program(host: CodingHost, root: Path, install: str) -> Iterator[Diagnosis]:
    servers = settings_in(root / host.servers_file)
    if not (setting(servers, "mcpServers", SERVER) or setting(servers, "mcp_servers", SERVER)):
        yield Diagnosis("warning", f"{host.servers_file} does not give it our tools.", install)
    if missing := [name for name in (HOOK_PROGRAM, SERVER_COMMAND[0]) if not shutil.which(name)]:
        yield Diagnosis("failed", f"{missing[0]} is not on the PATH.", "Put the folder of Swarm DAO's commands there.")


def _trial(host: CodingHost, root: Path, install: str) -> Iterator[Diagnosis]:
    """Run our hooks as the host would. Nothing else in the file is run."""
    written = settings_in(root / host.hooks_file)
    groups = [
        (written["hooks"][event][number], place)
        for event, number, place in our_handlers(written)
        if event == host.event
    ]
    tool, given = host.sample_edit(str(root / _TRIAL))
    payload = json.dumps({"hook_event_name": host.event, "cwd": str(root), "tool_name": tool, "tool_input": given})
    said = ""
    for group, place in groups:
        if not _matches(group.get("matcher"), tool):
            continue
        line, env = group["hooks"][place]["command"], {**os.environ, "CLAUDE_PROJECT_DIR": str(root)}
        done = run_command(["sh", "-c", line], cwd=root, timeout=_PATIENCE_SECONDS, env=env, stdin=payload)
        said = one_line(done.stderr or done.stdout, 300)
        reason = next((text for text in done.stdout.split('"') if _TRIAL in text), "")
        with suppress(ValueError):
            if not done.code and reason and json.loads(done.stdout) == host.deny(reason):
                return
    yield Diagnosis("failed", f"The guard did not judge a trial edit. It said: {said or 'nothing.'}", install)


def _matches(matcher: object, tool: str) -> bool:
    with suppress(re.error):
        return matcher in (None, "", "*") or bool(re.search(str(matcher), tool))
    return False

"""What a coding host must tell us. A new host is a file with one of these, and a row in `all_hosts.py`.

The hook loads every host's file for every edit, so they import next to nothing.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from pathlib import Path

    from swarm_dao_cli.host.diagnosis import Diagnosis

Json = dict[str, Any]
SERVER = "dao"
SERVER_COMMAND = ("swarm-dao", "mcp", "--tools", "core")
LONGEST_CALL_SECONDS = 3600  # a review runs the project's checks


class CodingHost(NamedTuple):
    """A host whose hooks are commands. Paths are from the project's root."""

    name: str
    title: str
    signs: tuple[str, ...]  # files which show that a project uses it
    hooks_file: str
    event: str  # the one before a tool call
    tools: str  # those that edit or run commands, as a matcher
    sample_edit: Callable[[str], tuple[str, Json]]  # a tool and its input, for a trial
    ticks_a_second: int  # the unit of a hook's time limit
    deny: Callable[[str], Json]
    servers_file: str
    server: Json  # what its entry for our MCP server has, besides the command
    skills_folder: str
    reads_comments: bool  # in its JSON files
    reads_bom: bool
    first_start: str  # what a person must do before the guard runs
    gaps: "Callable[[Path], Iterable[Diagnosis]]"  # what keeps it from running the guard here, without a word
    limit: str  # what gets past a guard that does run
    variables: tuple[tuple[str, str], ...] = ()  # for `env` in its hooks file, unless the user has set them


def deny_as_claude(reason: str) -> Json:
    answer = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": answer}

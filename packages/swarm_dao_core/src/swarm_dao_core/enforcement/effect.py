"""What a coding host's tool call would do."""

import re
from typing import NamedTuple

from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import DaoError, RefusedError
from swarm_dao_core.governance.own_paths import CONFIG_PATH


class Effect(NamedTuple):
    """It would change these absolute paths, some of which may be folders, or do what only a person may."""

    paths: list[str]
    approves: bool

    def require_no_approval(self) -> None:
        if self.approves:
            raise RefusedError(
                "Only a person can approve, waive, or change the approvers.",
                advise("Use {}, which asks them.", command("approve")),
            )


def patched_paths(patch: str) -> list[str]:
    """The paths in the headers of an `apply_patch` text."""
    header = r"(?im)^[^\S\n]*\*\*\* *(?:(?:Add|Update|Delete) File|Move to):(.+)$"
    return [path.strip() for path in re.findall(header, patch)]


def may_enforce(config: bytes | None) -> bool:
    """Whether settings that could not be read seem to ask for enforce mode: they have the word, outside a path."""
    return bool(re.search(rb"(?i)(?<![\w/.*-])enforc\w*(?![\w/.*-])", (config or b"").replace(b"\0", b"")))


def refuse_if_meant(config: bytes | None, error: DaoError) -> None:
    """A typing slip must not switch enforce off, nor stop a project that never asked for it."""
    if may_enforce(config):
        raise RefusedError(error.cause, f"Edits are refused until a person mends {CONFIG_PATH}.") from error

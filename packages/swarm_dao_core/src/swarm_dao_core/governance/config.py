"""`.dao/config.json`: the settings that people edit."""

# ruff: noqa: PLC0414 - the settings' paths are offered here too

import re
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from functools import lru_cache
from typing import Any

import attrs

from swarm_dao_core.errors import InputError, offer
from swarm_dao_core.inputs import also, parse_json, read_as
from swarm_dao_core.text import count, one_line, squash

from .critical_paths import checked_patterns
from .own_paths import AGENTS_FOLDER as AGENTS_FOLDER
from .own_paths import CONFIG_PATH as CONFIG_PATH
from .own_paths import GOVERNANCE_PATHS as GOVERNANCE_PATHS
from .own_paths import LOG_FOLDER as LOG_FOLDER
from .own_paths import ROUTING_PATH as ROUTING_PATH
from .seat import SeatChanges

DEFAULT_CRITICAL_PATHS = ("src/auth/**", "src/payment/**", "src/migrations/**", ".env*", "**/secrets/**")
FORGES = ("github", "gitlab", "bitbucket")


def in_a_log(path: str) -> bool:
    """Whether a path from the top of a repository lies in the log of any of its projects."""
    return f"/{LOG_FOLDER}/" in f"/{path}"


class Mode(StrEnum):
    """How far the DAO steps into ordinary work."""

    OPT_IN = "opt-in"
    SUGGEST = "suggest"
    ENFORCE = "enforce"


def _without_credentials(section: dict[str, Any]) -> dict[str, Any]:
    # The original tool kept these in the project. Dropped on reading, they can be neither used nor shown.
    return {key: value for key, value in section.items() if squash(key) not in {"token", "username"}}


def holds_token(section: object) -> bool:
    """Whether a forge's section, as written, has a token in clear text."""
    values = section.items() if isinstance(section, dict) else ()
    return any(squash(key) == "token" and value and value != "[REDACTED]" for key, value in values)


def public_key(line: str) -> str:
    """An SSH public key without its comment."""
    found = re.fullmatch(r"((?:ssh|ecdsa|sk)-[\w@.-]+)[ \t]+(AAAA[A-Za-z0-9+/=]*)(?:[ \t].*)?", line.strip())
    if not found:  # never quoted, in case it is a private key
        raise InputError("That is not an SSH public key.", 'Give the one line of a .pub file: "ssh-ed25519 AAAA…".')
    return f"{found[1]} {found[2]}"


@attrs.frozen(kw_only=True)
class Owners:
    """Who must approve the paths of a pattern, and how many of them."""

    approvers: tuple[str, ...]
    count: int = 1


def _owned_patterns(owners: dict[str, Owners]) -> dict[str, Owners]:
    owned: dict[str, Owners] = {}
    for given, rule in owners.items():
        tidy = checked_patterns((given,))
        if not tidy or tidy[0].startswith("!") or tidy[0] in owned:
            raise InputError(
                f'The pattern "{one_line(given, 100)}" in owners is empty, repeated or an exception.',
                "Give each rule its own pattern. Every rule that matches a file applies to it.",
            )
        owned[tidy[0]] = rule
    return owned


def _checked_logins(logins: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    tidy = {name: tuple(dict.fromkeys(map(checked_login, given))) for name, given in logins.items() if given}
    for login, uses in Counter(login for given in tidy.values() for login in given).items():
        if uses > 1:
            raise InputError(f"Two approvers have the login {login}.", "Keep it in one entry.")
    return tidy


def checked_login(given: str) -> str:
    forge, _, name = (part.strip() for part in given.casefold().partition(":"))
    if forge not in FORGES or not name.removeprefix("@"):
        raise InputError(
            f'"{one_line(given, 60)}" is not a login.', f"Write FORGE:NAME, for one of {', '.join(FORGES)}."
        )
    return f"{forge}:{name.removeprefix('@')}"


def _public_keys(approvers: dict[str, str]) -> dict[str, str]:
    keys = {}
    for name, line in approvers.items():
        try:
            keys[name] = public_key(line)
        except InputError as error:
            raise InputError(f'The approver "{name}" has no SSH public key.', error.next_step) from error
    return keys


@attrs.frozen(kw_only=True)
class Config:
    """A project's settings."""

    mode: Mode = Mode.OPT_IN
    critical_paths: tuple[str, ...] = attrs.field(default=DEFAULT_CRITICAL_PATHS, converter=checked_patterns)
    agent_overrides: dict[str, SeatChanges] = attrs.field(factory=dict, metadata=also("agents"))
    approvers: dict[str, str] = attrs.field(factory=dict, converter=_public_keys)
    logins: dict[str, tuple[str, ...]] = attrs.field(factory=dict, converter=_checked_logins)  # from those entries
    owners: dict[str, Owners] = attrs.field(factory=dict, converter=_owned_patterns)
    project_id: str = ""
    checks: tuple[str, ...] = ()
    install: tuple[str, ...] | None = None  # None is detected, and () is none
    worktree_files: tuple[str, ...] = ()
    # `forge.settings` gives these their shape, so that a project with no forge never loads it.
    github: dict[str, Any] = attrs.field(factory=dict, converter=_without_credentials)
    gitlab: dict[str, Any] = attrs.field(factory=dict, converter=_without_credentials)
    bitbucket: dict[str, Any] = attrs.field(factory=dict, converter=_without_credentials)

    def __attrs_post_init__(self) -> None:
        """A rule that nobody could meet would lock its paths, and the config too."""
        for pattern, rule in self.owners.items():
            where = f'The owners of "{pattern}"'
            if strangers := [name for name in rule.approvers if name not in self.approvers]:
                step = offer(strangers[0], self.approvers) if self.approvers else "Add that approver first."
                raise InputError(f'{where} include "{one_line(strangers[0], 60)}", who is not an approver.', step)
            keys = self.keys_of(rule.approvers)
            if not 1 <= rule.count <= len(keys):
                cause = f"{where} have {count(len(keys), 'different key')}, and a count of {rule.count}."
                raise InputError(cause, "The count must be at least 1, and no more than their keys.")

    @property
    def all_critical_paths(self) -> tuple[str, ...]:
        return (*self.critical_paths, *self.owners, *GOVERNANCE_PATHS)

    def keys_of(self, names: Iterable[str]) -> set[str]:
        """Two names that share a key are one approver."""
        return {self.approvers[name] for name in names if name in self.approvers}


def only_enrols(before: Config, after: Config) -> bool:
    """Whether a change just gives a project its first approvers, which nobody could have signed for."""
    if before.approvers or after.owners:
        return False
    rest = attrs.evolve(after, approvers={}, logins={}, project_id=before.project_id)
    return bool(after.approvers) and rest == before


@lru_cache(maxsize=8)  # a long-lived host reads the same bytes several times a call
def read_config(data: bytes | None) -> Config:
    """The settings in a config file, or the defaults where there is no file."""
    return Config() if data is None else read_as(Config, _logins_apart(parse_json(data, CONFIG_PATH)), CONFIG_PATH)


@attrs.frozen(kw_only=True)
class _Approver:
    key: str
    logins: tuple[str, ...] = ()


def _logins_apart(written: Any) -> Any:
    """An approver's entry is a key, or an object with a key and logins. `Config` keeps the two apart."""
    spelt = {squash(key): key for key in written} if isinstance(written, dict) else {}
    if "logins" in spelt:
        raise InputError(f"{CONFIG_PATH} has logins at its top.", 'Give an approver {"key": …, "logins": […]}.')
    entries = written[spelt["approvers"]] if "approvers" in spelt else None
    if not isinstance(entries, dict):
        return written
    full = {
        name: read_as(_Approver, entry, f'{CONFIG_PATH}, approver "{one_line(name, 60)}"')
        for name, entry in entries.items()
        if isinstance(entry, dict)
    }
    keys = entries | {name: entry.key for name, entry in full.items()}
    return written | {spelt["approvers"]: keys, "logins": {name: entry.logins for name, entry in full.items()}}

"""This machine's way to the forges: its tokens, its git remotes, and its notes of what was synced."""

import os
import re
from contextlib import AbstractContextManager, suppress

from swarm_dao_core.advice import advise, option
from swarm_dao_core.errors import ForgeError, InputError
from swarm_dao_core.forge.port import Forge, Job, Remote
from swarm_dao_core.forge.settings import ForgeName, Target, api_base, token_advice

from .ci_job import current_job
from .git.run import git, try_git
from .places import Places
from .system.files import write_atomically
from .user_settings import change_settings, load_settings, origin_of

_USUAL = {"github": ("GITHUB_TOKEN", "GH_TOKEN"), "gitlab": ("GITLAB_TOKEN",), "bitbucket": ("BITBUCKET_TOKEN",)}
_WEB = re.compile(r"(?P<scheme>https?)://(?:[^/]*@)?(?P<host>[^/]+)/(?P<path>.+)")
_SSH = re.compile(r"(?:ssh://)?(?:[^/@]+@)?(?P<host>[\w.-]{2,})(?::\d+/|:(?!//)/?|(?<=\w)/)(?P<path>.+)")


class LocalForges:
    """A `ForgeAccess`. The project may name any server, but only the user can send a token there."""

    def __init__(self, places: Places) -> None:
        self._places = places

    def connect(self, target: Target) -> AbstractContextManager[Forge]:
        from swarm_dao_forges import connect  # noqa: PLC0415 - httpx is slow to load

        name, base = target.name, self.address(target.name, target.api_base)
        if found := _token(name, base):
            return connect(target._replace(api_base=base), found[1])
        withheld = any(os.environ.get(variable) for variable in (_variable(name, "TOKEN"), *_USUAL[name]))
        raise ForgeError(
            f"The token in your environment is not sent to {base}, which only the project names."
            if withheld
            else f"There is no {name.label} token for {base}.",
            token_advice(name, base, trusted=_is_trusted(name, base)),
        )

    def address(self, name: ForgeName, api_base: str) -> str:
        return _override(name) or api_base

    def token_source(self, name: ForgeName, api_base: str) -> str | None:
        found = _token(name, api_base)
        return found and found[0]

    def knows(self, name: ForgeName, api_base: str) -> bool:
        return _is_trusted(name, api_base) or load_settings().trusts(name, api_base)

    def remember(self, name: ForgeName, api_base: str, token: str | None, *, trust: bool) -> None:
        if token:
            change_settings(lambda settings: settings.with_secret(name, api_base, token))
        if trust:
            change_settings(lambda settings: settings.with_secret(_trusted(name), api_base))

    def ci_job(self) -> Job:
        return current_job()

    def remotes(self) -> list[Remote]:
        listed = try_git(self._places.root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
        found = []
        for key, _, url in (line.partition(" ") for line in listed.splitlines()):
            is_ssh = url.startswith("ssh://") or ("://" not in url and ":" in url.partition("/")[0])
            if parts := (_SSH if is_ssh else _WEB).fullmatch(url):
                site = f"{parts.groupdict().get('scheme', 'https')}://{parts['host']}"
                found.append(Remote(key[len("remote.") : -len(".url")], site, parts["path"]))
        return sorted(found, key=lambda remote: remote.name != "origin")

    def push(self, target: Target, branch: str) -> None:
        root, ref = self._places.root, f"refs/heads/{branch}"
        base, wanted = self.address(target.name, target.api_base), target.repository.casefold()
        # A project's number, or a new name, matches no remote's path; an SSH alias matches no host.
        there = [each for each in self.remotes() if each.is_on(base)]
        there.sort(key=lambda each: each.repository(base).casefold() != wanted)
        remote = there[0].name if there else "origin"
        if try_git(root, "remote", "get-url", remote) is None:
            raise InputError(f"No git remote leads to {target.repository}.", "Add one: `git remote add origin URL`.")
        if try_git(root, "rev-parse", "--verify", ref) is None:
            raise InputError(
                f"There is no local branch {branch} to push.", advise("Name yours with {}.", option("head"))
            )
        git(root, "push", "--quiet", "--", remote, f"{ref}:{ref}", env={"GIT_TERMINAL_PROMPT": "0"})

    def load_notes(self, key: str) -> bytes | None:
        with suppress(OSError):
            return (self._places.shared() / f"forge-{key}.json").read_bytes()
        return None

    def save_notes(self, key: str, data: bytes) -> None:
        with suppress(OSError):  # they only save reads
            write_atomically(self._places.shared() / f"forge-{key}.json", data)


def _trusted(name: ForgeName) -> str:
    """Kept apart from saved tokens: a model may save one for a server, but may not send the user's own there."""
    return f"{name}-environment"


def _variable(name: ForgeName, what: str) -> str:
    return f"DAO_{name.upper()}_{what}"


def _override(name: ForgeName) -> str | None:
    given = os.environ.get(_variable(name, "API_BASE"), "").strip()
    return api_base(name, given) if given else None


def _is_trusted(name: ForgeName, base: str) -> bool:
    named = {origin_of(address) for address in (name.vendor_api, _override(name)) if address}
    return origin_of(base) in named or load_settings().trusts(_trusted(name), base)


def _token(name: ForgeName, base: str) -> tuple[str, str] | None:
    """Where the token for this address comes from, and the token."""
    environment = os.environ if _is_trusted(name, base) else {}
    ours = _variable(name, "TOKEN")
    found = {
        ours: environment.get(ours),
        "your user settings": load_settings().secret(name, base),
        **{variable: environment.get(variable) for variable in _USUAL[name]},
    }
    return next(((source, token) for source, token in found.items() if token and token.strip()), None)

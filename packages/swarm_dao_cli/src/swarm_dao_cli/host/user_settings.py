"""The user's own settings. They live outside every project, so they alone may name commands and hold secrets."""

import json
import os
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from urllib.parse import urlsplit

import attrs

from swarm_dao_core.errors import InputError
from swarm_dao_core.inputs import parse_json, read_as
from swarm_dao_core.sandbox.choice import Leave
from swarm_dao_core.text import camel

from .system.files import read_input, write_atomically
from .system.locks import file_lock

_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """The scheme, host and port of a web address, in one spelling."""
    # The address is never quoted, since a mistyped one may hold a password.
    refusal = InputError("That is not a web address.", "Give one like https://HOST/PATH, with no password in it.")
    try:
        parts = urlsplit(url.strip())
        port = parts.port
    except ValueError:
        raise refusal from None
    if parts.scheme not in _PORTS or not parts.hostname or "@" in parts.netloc or "\\" in parts.netloc:
        raise refusal
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}" + ("" if port in {None, _PORTS[parts.scheme]} else f":{port}")


class Api(StrEnum):
    """The protocol that a provider speaks."""

    OPENAI = "openai"
    ANTHROPIC = "anthropic"
    OLLAMA = "ollama"


@attrs.frozen(kw_only=True)
class Provider:
    """A model server. `key_env` names the variable that holds its key."""

    base_url: str = attrs.field(validator=lambda _owner, _field, url: origin_of(url))
    api: Api = Api.OPENAI
    key_env: str | None = None


@attrs.frozen(kw_only=True)
class UserSettings:
    """`secrets` maps a service, such as `github`, to each origin that the user named for it and its secret there."""

    model: str | None = None
    seats: dict[str, str] = attrs.Factory(dict)
    providers: dict[str, Provider] = attrs.Factory(dict)
    timeout_seconds: float | None = attrs.field(
        default=None, validator=attrs.validators.optional(attrs.validators.gt(0))
    )
    reply_tokens: int | None = attrs.field(default=None, validator=attrs.validators.optional(attrs.validators.gt(0)))
    sandbox: Leave | None = None
    secrets: dict[str, dict[str, str]] = attrs.field(factory=dict, repr=False)

    def secret(self, service: str, url: str) -> str | None:
        """The secret that was given for this address's origin, and for no other."""
        return self.secrets.get(service, {}).get(origin_of(url)) or None

    def trusts(self, service: str, url: str) -> bool:
        """Whether the user has named this origin for the service, with or without a secret."""
        return origin_of(url) in self.secrets.get(service, {})

    def with_secret(self, service: str, url: str, secret: str | None = None) -> "UserSettings":
        """These settings with the origin trusted. Without a `secret`, one that is already there is kept."""
        kept = self.secrets.get(service, {}) | {origin_of(url): secret or self.secret(service, url) or ""}
        return attrs.evolve(self, secrets=self.secrets | {service: kept})

    def without_secrets(self, service: str) -> "UserSettings":
        return attrs.evolve(self, secrets={name: kept for name, kept in self.secrets.items() if name != service})


def settings_path() -> Path:
    # A relative folder would be inside whichever project is open.
    given = Path(os.environ.get("XDG_CONFIG_HOME", ""))
    return (given if given.is_absolute() else Path.home() / ".config") / "swarm-dao" / "settings.json"


def load_settings() -> UserSettings:
    path = settings_path()
    data = read_input(path) if path.exists() else b""
    return read_as(UserSettings, parse_json(data, str(path)), str(path)) if data.strip() else UserSettings()


def change_settings(change: Callable[[UserSettings], UserSettings]) -> UserSettings:
    """Save `change` of the latest settings, where only this user can read them."""
    path = settings_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with file_lock(path.with_suffix(".lock"), wait=10):
        changed = change(load_settings())
        # Resolved, so that a link into the user's dotfiles stays a link.
        write_atomically(path.resolve(), f"{json.dumps(changed, default=_as_json, indent=2)}\n".encode(), mode=0o600)
    return changed


def _as_json(value: attrs.AttrsInstance) -> dict[str, object]:
    return {camel(name): part for name, part in attrs.asdict(value, recurse=False).items() if part}

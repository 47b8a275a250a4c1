"""What this machine offers, found without contacting anything, and changes to the user's choice."""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from swarm_dao_cli.host.user_settings import Api, Provider, UserSettings, change_settings, load_settings, settings_path
from swarm_dao_core.errors import InputError, offer
from swarm_dao_core.governance.seat import ROLES, seat_id
from swarm_dao_core.inputs import choose
from swarm_dao_core.text import one_line

from .choice import MODEL_VARIABLE, default_model
from .coding_agents.table import AGENTS
from .providers import BUILT_IN, REPLY_TOKENS, find_endpoint, provider_names
from .runners import DEFAULT_TIMEOUT, Runners

_AGENTS = {
    **{name: name for name in AGENTS},
    "opencode": "acp:opencode acp",
    "claude-agent-acp": "acp:claude-agent-acp",
    "codex-acp": "acp:codex-acp",
    "copilot": "acp:copilot --acp",
    "goose": "acp:goose acp",
    "ollama": "ollama/MODEL",
}


class ToSave(NamedTuple):
    """What the user asked to save. In a pair, an empty value forgets the name."""

    seats: Sequence[tuple[str, str]] = ()
    clear: bool = False
    model: str | None = None
    provider: tuple[str, str] | None = None
    api: str | None = None
    key_env: str | None = None
    key_for: str | None = None
    timeout: float | None = None
    reply_tokens: int | None = None


def overview() -> dict[str, Any]:
    """The choice, the providers and the agents, as JSON with no key in it."""
    settings = load_settings()
    model = default_model(settings)
    return {
        "model": model,
        "modelSource": model and (MODEL_VARIABLE if os.environ.get(MODEL_VARIABLE, "").strip() else "settings"),
        "seats": settings.seats,
        "providers": [
            {
                "name": name,
                "custom": name in settings.providers,
                "api": endpoint.provider.api,
                "baseUrl": endpoint.provider.base_url,
                "keyEnv": endpoint.provider.key_env,
                "keySource": endpoint.key_source,
                "needsKey": endpoint.needs_key,
            }
            for name in provider_names(settings)
            for endpoint in [find_endpoint(name, settings)]
        ],
        "agents": [{"name": name, "model": model} for name, model in _AGENTS.items() if shutil.which(name)],
        "timeoutSeconds": settings.timeout_seconds or DEFAULT_TIMEOUT,
        "replyTokens": settings.reply_tokens or REPLY_TOKENS,
        "settings": str(settings_path()),
    }


def save_changes(changes: ToSave, root: Path, seats: Sequence[str], read_key: Callable[[], str]) -> None:
    """Save all of the changes, or none if one could not work here."""
    key = ""
    if changes.key_for:  # asked for once the name is known to be good, and before the settings are locked
        find_endpoint(changes.key_for, _with_provider(load_settings(), changes))
        key = read_key()
    runners = Runners(root, lambda _note: None)

    def changed(old: UserSettings) -> UserSettings:
        new = _with_provider(old, changes)
        if changes.key_for:
            endpoint = find_endpoint(changes.key_for, new)
            if not key:
                raise InputError("No key was given.", "Type it, or pipe it to standard input.")
            new = new.with_secret(endpoint.name, endpoint.origin, key)
        model, own = (None, {}) if changes.clear else (new.model, dict(new.seats))
        if changes.model is not None:
            model = runners.checked(changes.model, new) if changes.model else None
        for name, chosen in changes.seats:
            own[_role(name, [*seats, *ROLES, *own])] = chosen and runners.checked(chosen, new)
        return attrs.evolve(
            new,
            model=model,
            seats={role: chosen for role, chosen in own.items() if chosen},
            timeout_seconds=changes.timeout or new.timeout_seconds,
            reply_tokens=changes.reply_tokens or new.reply_tokens,
        )

    change_settings(changed)


def _role(name: str, known: Sequence[str]) -> str:
    if seat_id(name) not in known:
        raise InputError(f'Unknown seat "{one_line(name, 60)}".', offer(name, dict.fromkeys(known)))
    return seat_id(name)


def _with_provider(settings: UserSettings, changes: ToSave) -> UserSettings:
    if changes.provider is None:
        return settings
    name, url = changes.provider[0].casefold(), changes.provider[1]
    if not url:
        name = find_endpoint(name, settings).name
        kept = {other: provider for other, provider in settings.providers.items() if other != name}
        return attrs.evolve(settings.without_secrets(name), providers=kept)
    if not re.fullmatch(r"[\w.-]+", name):
        raise InputError(f'A provider cannot be called "{one_line(name, 60)}".', "Use letters, digits and hyphens.")
    if changes.key_env and not re.fullmatch(r"[A-Z_][A-Z\d_]*", changes.key_env):
        raise InputError("--key-env takes a variable's name, such as MY_API_KEY.", "To save a key itself, use --key.")
    usual = BUILT_IN[name].api if name in BUILT_IN else Api.OPENAI
    provider = Provider(base_url=url, api=choose(Api, changes.api or usual, "API"), key_env=changes.key_env)
    return attrs.evolve(settings, providers=settings.providers | {name: provider})

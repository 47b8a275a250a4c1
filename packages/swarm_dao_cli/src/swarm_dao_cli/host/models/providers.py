"""From `PROVIDER/MODEL` to an address and a key. Only the environment and the user's settings have a say."""

import os
import re

import attrs

from swarm_dao_cli.host.user_settings import Api, Provider, UserSettings, origin_of
from swarm_dao_core.advice import advise, command
from swarm_dao_core.errors import InputError, offer
from swarm_dao_core.text import one_line

BUILT_IN = {
    "openai": Provider(base_url="https://api.openai.com/v1", key_env="OPENAI_API_KEY"),
    "anthropic": Provider(base_url="https://api.anthropic.com", api=Api.ANTHROPIC, key_env="ANTHROPIC_API_KEY"),
    "openrouter": Provider(base_url="https://openrouter.ai/api/v1", key_env="OPENROUTER_API_KEY"),
    "ollama": Provider(base_url="http://127.0.0.1:11434", api=Api.OLLAMA),
}
_ADDRESS_VARIABLES = {
    "openai": "OPENAI_BASE_URL",
    "anthropic": "ANTHROPIC_BASE_URL",
    "openrouter": "OPENROUTER_BASE_URL",
    "ollama": "OLLAMA_HOST",
}
_HEADERS_VARIABLE = "ANTHROPIC_CUSTOM_HEADERS"
_TOKEN_VARIABLE = "ANTHROPIC_AUTH_TOKEN"
REPLY_TOKENS = 32_000  # a model's thinking counts too


@attrs.frozen(kw_only=True)
class Endpoint:
    """A provider as this machine would reach it. `key_source` is a variable's name, or `settings`."""

    name: str
    provider: Provider
    key: str | None = attrs.field(repr=False)
    key_source: str | None
    needs_key: bool
    reply_tokens: int
    headers: dict[str, str] = attrs.field(factory=dict, repr=False)

    @property
    def has_token(self) -> bool:
        """Whether the key is a bearer token, as gateways to Anthropic's models take."""
        return self.key_source == _TOKEN_VARIABLE

    @property
    def origin(self) -> str:
        return origin_of(self.provider.base_url)

    @property
    def key_advice(self) -> str:
        save = command("models", key=self.name)
        if not self.provider.key_env:
            return advise("Save a valid key with {}.", save)
        return advise("Put a valid key in {}, or leave that unset and save one with {}.", self.provider.key_env, save)


def provider_names(settings: UserSettings) -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *settings.providers]))


def find_endpoint(given: str, settings: UserSettings) -> Endpoint:
    names = provider_names(settings)
    name = next((name for name in names if name.casefold() == given.casefold()), None)
    if name is None:
        raise InputError(
            f'Unknown provider "{one_line(given, 60)}".',
            advise("{} Or define it: {}.", offer(given, names), command("models", provider="NAME=URL")),
        )
    provider = settings.providers.get(name) or _built_in(name)
    key_env = provider.key_env or ""
    if _is_anthropics_own(name, settings) and not os.environ.get(key_env, "").strip():
        key_env = _TOKEN_VARIABLE
    variable = os.environ.get(key_env, "").strip()
    saved = settings.secret(name, provider.base_url)
    # A vendor's variable may point at a local server, which needs no key.
    moved = name not in settings.providers and origin_of(provider.base_url) != origin_of(BUILT_IN[name].base_url)
    return Endpoint(
        name=name,
        provider=provider,
        key=variable or saved,
        key_source=key_env if variable else saved and "settings",
        needs_key=bool(provider.key_env) and not moved,
        reply_tokens=settings.reply_tokens or REPLY_TOKENS,
    )


def resolve(model: str, settings: UserSettings) -> tuple[Endpoint, str]:
    """Where to send a question for this model, and the model's name there."""
    provider, _, name = model.partition("/")
    if not re.fullmatch(r"[\w.-]+", provider) or not name.strip():
        raise InputError(
            f'"{one_line(model, 60)}" does not name a model.',
            advise("Write PROVIDER/MODEL, acp:COMMAND or exec:COMMAND. {} shows what is here.", command("models")),
        )
    endpoint = find_endpoint(provider, settings)
    if endpoint.needs_key and not endpoint.key:
        raise InputError(f"There is no key for {endpoint.name}.", endpoint.key_advice)
    if endpoint.key and not re.fullmatch(r"[!-~]+", endpoint.key):
        raise InputError(
            f"The key in {endpoint.key_source} has a space or a character that no key has.", endpoint.key_advice
        )
    if _is_anthropics_own(endpoint.name, settings):
        endpoint = attrs.evolve(endpoint, headers=_headers_in(_HEADERS_VARIABLE))
    return endpoint, name


def _is_anthropics_own(name: str, settings: UserSettings) -> bool:
    """What Anthropic's variables hold is meant for their address, and never for one in the settings."""
    return name == "anthropic" and name not in settings.providers


def _headers_in(variable: str) -> dict[str, str]:
    lines = filter(None, map(str.strip, os.environ.get(variable, "").split("\n")))
    headers = {}
    for line in lines:
        if not (found := re.fullmatch(r"([\w.-]+) *:\s*([ -~]*)", line, re.ASCII)):  # never quoted: it may hold a key
            raise InputError(f"{variable} has a line that is no header.", "Write NAME: VALUE on each line, in ASCII.")
        headers[found[1].lower()] = found[2]
    return headers


def _built_in(name: str) -> Provider:
    variable = _ADDRESS_VARIABLES[name]
    address = os.environ.get(variable, "").strip().rstrip("/")
    if not address:
        return BUILT_IN[name]
    if name == "ollama":  # its variable is also the address that the server listens on
        if "://" not in address:
            address = f"http://{address}" + ("" if re.search(r":\d+$", address) else ":11434")
        address = re.sub(r"//(0\.0\.0\.0|(?=:))", "//127.0.0.1", address)
    try:
        return attrs.evolve(BUILT_IN[name], base_url=address)
    except InputError as error:
        raise error.at(variable) from None

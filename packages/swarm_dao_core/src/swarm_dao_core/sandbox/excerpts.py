"""The part of one of the user's settings files that a confined process needs."""

import json
import re
from collections.abc import Callable

_REFERENCE = re.compile(r"\$\{(?:env\.)?(\w+)|\{env:(\w+)\}|env_key *= *[\"'](\w+)")
_NAMED_FILE = re.compile(r"(?m)^\s*(?:cafile|cert|cainfo|httpsCaFilePath)\s*[=:]\s*[\"']?(/[^\"'\n]+)")
_FORGE = re.compile(r"(^|\.)(github|gitlab|bitbucket|ghe|codeberg)\.")
_REGISTRY = re.compile(r"pypi|devpi|npm|goproxy|pkg|packages|artifact|jfrog|nexus|cloudsmith|fury\.io")
# What says which model to use and how to reach it. The rest, such as MCP servers, may hold other secrets.
_MODEL_KEYS = {
    *("model", "small_model", "provider", "providers", "enabled_providers", "disabled_providers"),
    *("apiKeyHelper", "env", "security", "selectedAuthType", "permissions", "permission", "privacy", "general"),
}


def variables_named(text: str) -> set[str]:
    return {"".join(groups) for groups in _REFERENCE.findall(text)}


def certificates_named(text: str) -> list[str]:
    return [path.strip() for path in _NAMED_FILE.findall(text)]


def for_agent(path: str, text: str, is_its_variable: Callable[[str], bool]) -> str:
    """An agent's file, without the settings that are not about its model."""
    if path.endswith(".toml"):
        tables = re.split(r"(?m)^(?=\[)", text)
        kept = (
            table
            for table in tables
            if re.match(r"(?!\[)|\[(model_providers|profiles|analytics|feedback|features)\b", table)
        )
        return re.sub(r"(?m)^(mcp_servers|notify)\b.*(\n[ \t\]].*)*", "", "".join(kept))
    if path.endswith("/.env"):
        settings_lines = re.finditer(r"(?m)^[ \t]*(?:export +)?(\w+) *=.*", text)
        return "".join(f"{line[0]}\n" for line in settings_lines if is_its_variable(line[1]))
    if path.endswith("opencode/auth.json"):  # its sign-in to GitLab is a forge token
        return re.sub(r'"gitlab"\s*:\s*\{(?:[^{}]|\{[^{}]*\})*\}', '"gitlab": {}', text)
    if not re.search(r"/(settings|config|opencode)\.jsonc?$", path):
        return text
    import pyjson5  # these files may have comments  # noqa: PLC0415 - only for an agent that has one

    try:
        settings = pyjson5.decode(text)
        wanted = {key: value for key, value in settings.items() if key in _MODEL_KEYS}
        if "env" in wanted:
            wanted["env"] = {name: value for name, value in wanted["env"].items() if is_its_variable(name)}
        wanted |= _turned_off(settings)
    except (pyjson5.Json5Exception, AttributeError):
        return "{}"
    return json.dumps(wanted)


def _turned_off(settings: dict[str, object]) -> dict[str, object]:
    """What the user has switched off stays off. OpenCode V2 takes `-NAME` among its plugins for that."""
    off: dict[str, object] = {key: value for key, value in settings.items() if value in (False, "disabled")}
    if isinstance(plugins := settings.get("plugins"), list):
        off["plugins"] = [name for name in plugins if str(name).startswith("-")]
    return off


def without_credentials(text: str) -> str:
    return re.sub(r"(?mi)^.*\b(token|password|secret-key)\s*=.*$|(?<=://)[^/\s@]+@", "", text)


def logins_for(netrc: str, settings: str) -> str:
    """The entries of a `.netrc` for registries: those that the user's `settings` name, or that are called as one is."""
    hosts = set(re.findall(r"(?://|@)([\w.-]+)", settings))

    def is_registry(host: str) -> bool:
        return (host in hosts or bool(_REGISTRY.search(host))) and not _FORGE.search(host)

    entries = (entry.split() for entry in re.split(r"(?<!\S)(?=(?:machine|default|macdef)\s)", netrc))
    return "".join(
        f"{' '.join(words[:6])}\n" for words in entries if words[1:] and words[0] == "machine" and is_registry(words[1])
    )

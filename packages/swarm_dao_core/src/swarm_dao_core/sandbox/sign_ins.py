"""What each coding agent needs in order to reach its model. To add an agent, add a row."""

import re
from fnmatch import fnmatchcase
from typing import NamedTuple

from .home import AtHome


class SignIn(NamedTuple):
    """`programs` matches the name of the agent's program or package. `variables` may hold wildcards."""

    programs: str
    variables: tuple[str, ...]
    files: tuple[AtHome, ...]

    def takes(self, variable: str) -> bool:
        return any(fnmatchcase(variable.upper(), pattern) for pattern in self.variables)


CLAUDE_SETTINGS = AtHome(".claude/settings.json", "CLAUDE_CONFIG_DIR", "settings.json")
CODEX_SETTINGS = AtHome(".codex/config.toml", "CODEX_HOME", "config.toml")
_ANTHROPIC = ("ANTHROPIC_*", "AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION")
_OPENAI = ("OPENAI_*", "AZURE_OPENAI_*")
_GOOGLE = (
    *("GEMINI_API_KEY", "GEMINI_MODEL", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_*"),
    *("GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION"),
)
_OTHER_PROVIDERS = (
    *("OPENROUTER", "GROQ", "MISTRAL", "DEEPSEEK", "XAI", "TOGETHER", "FIREWORKS", "CEREBRAS", "MOONSHOT"),
    *("ZHIPU", "OLLAMA", "AZURE", "OPENCODE"),
)

SIGN_INS = {
    "opencode": SignIn(
        r"opencode(-ai)?",
        (
            *(*_ANTHROPIC, *_OPENAI, *_GOOGLE, *(f"{name}_API_KEY" for name in _OTHER_PROVIDERS)),
            *("AZURE_RESOURCE_NAME", "OPENCODE_CONFIG_CONTENT", "OPENCODE_DISABLE_*", "NPM_CONFIG_OFFLINE"),
        ),
        (
            *(AtHome(f".local/share/opencode/{name}") for name in ("auth.json", "opencode.db")),
            *(AtHome(f".config/opencode/{name}") for name in ("config.json", "opencode.json", "opencode.jsonc")),
            AtHome(".cache/opencode/models.json"),
        ),
    ),
    "claude": SignIn(
        r"claude(-code)?(-agent)?(-acp)?",
        (
            *(*_ANTHROPIC, "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_DISABLE_*"),
            *("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER", "CLAUDE_CODE_MAX_*"),
        ),
        (AtHome(".claude/.credentials.json", "CLAUDE_CONFIG_DIR", ".credentials.json"), CLAUDE_SETTINGS),
    ),
    "codex": SignIn(
        r"codex(-acp)?",
        (*_OPENAI, "CODEX_API_KEY"),
        (AtHome(".codex/auth.json", "CODEX_HOME", "auth.json"), CODEX_SETTINGS),
    ),
    "gemini": SignIn(
        r"gemini(-cli)?",
        _GOOGLE,
        tuple(
            AtHome(f".gemini/{name}", "GEMINI_CLI_HOME", f".gemini/{name}")
            for name in ("oauth_creds.json", "google_accounts.json", "settings.json", ".env")
        ),
    ),
}


def agent_of(words: list[str]) -> str | None:
    """The first agent that a command line names, as in `npx -y @google/gemini-cli@latest`."""
    names = (re.sub(r"(@[\w.-]*|\.\w+)$", "", word.rpartition("/")[2]) for word in words)
    return next((agent for name in names for agent, row in SIGN_INS.items() if re.fullmatch(row.programs, name)), None)

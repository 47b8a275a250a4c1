"""The files that hold or enforce a project's rules. A hook reads this for every edit, so it imports nothing."""

CONFIG_PATH = ".dao/config.json"
ROUTING_PATH = ".dao/orchestration.json"
AGENTS_FOLDER = ".dao/agents"
LOG_FOLDER = ".dao/log"
COMMIT_HOOK = ".git/hooks/pre-commit"
OPENCODE_PLUGIN = ".opencode/plugins/swarm-dao.js"
# The file that each host's guard rests on.
HOST_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "opencode": OPENCODE_PLUGIN,
    "git": COMMIT_HOOK,
    "ci": ".github/workflows/swarm-dao.yml",
}
# Where a coding host is told to run the guard and the tools, or not to.
_HOST_SETTINGS = (
    "/.claude/settings*.json",
    "/.mcp.json",
    "/.codex/hooks.json",
    "/.codex/config.toml",
    "/.gemini/settings.json",
    "/.cursor/hooks.json",
    "/.cursor/mcp.json",
    "/.github/hooks/*.json",
    "/.github/copilot/settings*.json",
    "/.opencode/plugins/swarm-dao*",
    "/.opencode/opencode.json*",
    "/opencode.json*",
)
# What runs the checks. These lie at the top of the repository, even for a project in a subfolder.
ENFORCER_PATHS = (
    "**/*hooks/pre-commit",
    "/.husky/pre-commit",
    "/.git/config",
    "/.pre-commit-config.yaml",
    "/.github/workflows/swarm-dao*",
    "/.gitlab-ci.yml",
    "/bitbucket-pipelines.yml",
    *_HOST_SETTINGS,
)
# What decides or enforces the rules. Critical in every project; only a governance-change unlocks it.
GOVERNANCE_PATHS = (f"/{CONFIG_PATH}", f"/{AGENTS_FOLDER}/**", f"/{ROUTING_PATH}", *ENFORCER_PATHS)
# What the guard itself relies on. No grant opens these to an editor.
OWN_STATE = (f"/{LOG_FOLDER}", "/.dao/local", "/.git/swarm-dao", "/.git/worktrees")

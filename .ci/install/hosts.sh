#!/usr/bin/env bash
# The real Claude Code, Codex CLI and Gemini CLI, for the tests marked real_host.
set -euo pipefail
cd "$(dirname "$0")/../.."

.ci/npm-pinned .cache/hosts/claude @anthropic-ai/claude-code 2.1.358
.ci/npm-pinned .cache/hosts/codex @openai/codex 0.177.4
.ci/npm-pinned .cache/hosts/gemini @google/gemini-cli 0.72.0

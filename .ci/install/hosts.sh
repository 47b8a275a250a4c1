#!/usr/bin/env bash
# The real Claude Code, Codex CLI and Gemini CLI, for the tests marked real_host.
set -euo pipefail
cd "$(dirname "$0")/../.."

install() {
  local folder=".cache/hosts/$1" package=$2 version=$3
  if [ "$(cat "$folder/installed" 2>/dev/null)" != "$version" ]; then
    mkdir -p "$folder"
    npm install --prefix "$folder" --no-audit --no-fund --loglevel=error "$package@$version"
    echo "$version" >"$folder/installed"
  fi
}

install claude @anthropic-ai/claude-code 2.1.358
install codex @openai/codex 0.177.4
install gemini @google/gemini-cli 0.72.0

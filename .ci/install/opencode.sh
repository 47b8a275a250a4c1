#!/usr/bin/env bash
# The real OpenCode, both generations, for the tests marked real_host.
set -euo pipefail
cd "$(dirname "$0")/../.."

.ci/npm-pinned .cache/opencode/v1 opencode-ai 1.19.5
.ci/npm-pinned .cache/opencode/v2 @opencode/cli 2.2.5

# Without ripgrep on the PATH, OpenCode would try to download its own.
if ! command -v rg >/dev/null; then
  apt-get update -q && apt-get install -qy ripgrep
fi

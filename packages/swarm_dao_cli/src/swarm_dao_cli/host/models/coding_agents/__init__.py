"""Claude Code, Codex and Gemini CLI, started headless on their own sign-in. A new one is a file and a row."""

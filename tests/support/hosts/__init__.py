"""The real Claude Code, Codex and Gemini CLI, headless and offline, each with its own HOME and a scripted model.

    with HOSTS[name](repo.root, tmp_path / "host") as host:
        turn = host.run(host.write("a.py", "A = 1"), host.shell("ls"), host.mcp("dao", "dao_list"))
        turn.results  # what the host told the model of each call
        inner = host.script(host.write("b.py", "B = 1"))
        host.run(*host.child(inner))  # then see inner.results

`host.model.requests` keeps every request. One that belongs to no script, such as a seat's when `host.env` is given
to `swarm-dao`, is answered by `others`, a function from the request to a `Reply` or its text.
"""

from .claude import Claude
from .codex import Codex
from .gemini import Gemini

HOSTS = {host.name: host for host in (Claude, Codex, Gemini)}

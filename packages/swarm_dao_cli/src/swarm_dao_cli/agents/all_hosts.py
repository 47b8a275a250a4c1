"""Every host that `swarm-dao-hook` serves."""

from . import claude, codex, gemini

HOSTS = {host.name: host for host in (claude.HOST, codex.HOST, gemini.HOST)}

"""The real MCP server process, driven by the official client."""

import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

from .repo import SWARM_DAO

either_version = pytest.mark.parametrize("mode", ["auto", "legacy"], ids=["2026-07-28", "2025-11-25"])


def talk(repo, conversation, *, mode="auto", tools="all", env=None, **client_options):
    async def run():
        words = ["mcp", "--tools", tools]
        server = StdioServerParameters(command=SWARM_DAO, args=words, cwd=repo.root, env=os.environ | (env or {}))
        async with Client(server, mode=mode, **client_options) as client:
            assert client.protocol_version == {"auto": "2026-07-28", "legacy": "2025-11-25"}[mode]
            await conversation(client)

    anyio.run(run)


async def said(client, tool, *, refused=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == refused, result.content[0].text
    return result.content[0].text

"""mcp."""

from enum import StrEnum
from typing import Annotated

import typer

from swarm_dao_cli.commands.session import Json
from swarm_dao_cli.host.places import Places


class ToolSet(StrEnum):
    CORE = "core"
    ALL = "all"


def mcp_command(
    tools: Annotated[ToolSet, typer.Option(help="core is the everyday few, which cost fewer tokens.")] = ToolSet.ALL,
    _as_json: Json = False,
) -> None:
    """Serve the dao_* tools to an MCP host, on standard input and output."""
    from swarm_dao_cli.mcp_server import serve  # noqa: PLC0415 - the SDK is slow to load

    serve(Places.around("."), core=tools is ToolSet.CORE)

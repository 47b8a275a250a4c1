"""The tool catalogue as an MCP server on standard input and output.

A host may go on without a server that is slow to start. So this uses the SDK's wire types, and not its server, which
takes longer to import than all the rest. The tests hold it to the SDK's client.
"""

from .server import serve

__all__ = ["serve"]

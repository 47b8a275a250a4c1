"""The tool catalogue as an MCP server on standard input and output. The official SDK speaks the protocol."""

from .server import serve

__all__ = ["serve"]

"""Tools over the Model Context Protocol, in both directions. The manual is site/parts.md."""

from agentlab import extras

extras.require("mcp", "mcp")

from agentlab.mcp.client import connect  # noqa: E402
from agentlab.mcp.process import launch  # noqa: E402
from agentlab.mcp.server import serve  # noqa: E402

__all__ = ["connect", "launch", "serve"]

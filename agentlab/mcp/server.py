"""Serve a toolbox to any MCP client, over standard input and output."""

import asyncio
import json
import logging
import sys
from contextlib import redirect_stdout

from mcp import stdio_server, types
from mcp.server import Server

from agentlab.registry import Toolbox

_log = logging.getLogger("agentlab")


def serve(toolbox: Toolbox) -> None:
    """Answer requests on standard input until it closes."""
    asyncio.run(_over_stdio(_server_for(toolbox)))


async def _over_stdio(server: Server) -> None:
    async with stdio_server() as (incoming, outgoing):
        with redirect_stdout(sys.stderr):  # stdout carries the protocol, so a print must not
            await server.run(incoming, outgoing, server.create_initialization_options())


def _server_for(toolbox: Toolbox) -> Server:
    listed = []
    for each in toolbox:
        function = each.schema["function"]
        if each.needs_approval:  # a client may or may not ask a person, and we cannot tell
            _log.warning("%s is left out: it needs approval.", function["name"])
            continue
        schema = {"type": "object"} | (function.get("parameters") or {})
        about = function.get("description")
        listed.append(types.Tool(name=function["name"], description=about, input_schema=schema))

    async def list_tools(context: object, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listed)

    async def call_tool(
        context: object, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        # There is no approver, so a guarded tool is refused even if a client knows its name.
        text = await toolbox.aexecute(params.name, params.arguments)
        text = text.encode(errors="backslashreplace").decode()  # half an emoji is not UTF-8
        result = json.loads(text)
        failed = isinstance(result, dict) and isinstance(result.get("error"), str)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)

    return Server("agentlab", on_list_tools=list_tools, on_call_tool=call_tool)

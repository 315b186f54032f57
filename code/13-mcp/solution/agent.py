"""Module 13: an MCP client, and a server for it. The lesson is modules/13-mcp.md."""

import asyncio
import json
import sys
from typing import Any

from agentlab import console, extras, llm, tools
from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox

try:
    extras.require("mcp", "mcp")
    from mcp import Client, MCPError, stdio_server, types
    from mcp.server import Server

    from agentlab.mcp import launch
except AgentlabError as missing:
    sys.exit(str(missing))

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
SERVER = [sys.executable, __file__, "--serve"]  # this same file, in a second process
MAX_ROUNDS = 5

# ---- The client. It talks to the model, and has no tools of its own. ----


async def discover(client: Client) -> list[Json]:
    """Ask the server for its tools, and return a schema for each, as llm.achat wants them."""
    schemas: list[Json] = []
    cursor = None  # None asks for the first page

    # TODO 1: Await client.list_tools(cursor=cursor), and append a schema for each of that
    # page's tools. Go on with its next_cursor, until that is None. Then return the schemas.
    while True:
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            function = {
                "name": tool.name,
                "description": tool.description or "",
                "parameters": tool.input_schema,
            }
            schemas.append({"type": "function", "function": function})
        cursor = page.next_cursor
        if cursor is None:
            return schemas


async def run_call(client: Client, name: str, arguments: str) -> str:
    """Have the server run one call, and return its result or its error as text."""
    # TODO 2: Await client.call_tool with the name, and the arguments as a dict.
    # Return text_of(result). If result.is_error, or on MCPError, return an "error" as JSON.
    try:
        result = await client.call_tool(name, json.loads(arguments))
    except MCPError as error:
        return json.dumps({"error": f"The tool server failed: {error}"})
    if result.is_error:
        return json.dumps({"error": text_of(result)})
    return text_of(result)


def text_of(result: types.CallToolResult) -> str:
    """A result is a list of parts, which may include pictures. Keep the text."""
    return "\n".join(part.text for part in result.content if part.type == "text")


async def answer(question: str) -> str:
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    async with launch(SERVER) as client:  # starts the server, and stops it afterwards
        schemas = await discover(client)
        console.note("The server has: " + ", ".join(s["function"]["name"] for s in schemas))
        for _ in range(MAX_ROUNDS):
            reply = await llm.achat(messages, tools=schemas)
            if not reply.get("tool_calls"):
                return str(reply["content"])
            messages.append(reply)
            for call in reply["tool_calls"]:
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                console.tool(name, arguments)
                result = await run_call(client, name, arguments)
                console.result(result)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    console.note("No more tools. Asking for an answer from the results so far.")
    return (await llm.achat(messages))["content"] or "I ran out of rounds."


# ---- The server. It has the tools, and never talks to a model. ----

TOOLBOX = Toolbox([*tools.TOOLBOX])


async def on_list_tools(context: object, params: object) -> types.ListToolsResult:
    functions = [schema["function"] for schema in TOOLBOX.schemas]
    listed = [
        types.Tool(name=f["name"], description=f["description"], input_schema=f["parameters"])
        for f in functions
    ]
    return types.ListToolsResult(tools=listed)


async def on_call_tool(context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
    # TODO 3: Await TOOLBOX.aexecute(call.name, call.arguments). Return a CallToolResult with that
    # text. If it is a JSON object with an "error" key, send only the message, and set is_error.
    # You decide whether an empty list, from a search that found nothing, is a failure too.
    text = await TOOLBOX.aexecute(call.name, call.arguments)
    value = json.loads(text)
    failed = isinstance(value, dict) and "error" in value
    if failed:
        text = value["error"]
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)


async def serve() -> None:
    server = Server("lumen-summit", on_list_tools=on_list_tools, on_call_tool=on_call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        asyncio.run(serve())
    else:
        console.run(answer)

"""The checkpoint for module 13. Run it with `agentlab check 13`.

Your client meets a real MCP server here, but in memory: a second process would double the wait.
"""

import gc
import json
import random
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from types import ModuleType
from typing import Any

from agentlab import extras
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    expect,
    expect_encoded_once,
    todo,
    unique,
)
from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox, tool

gc.disable()  # the SDK builds hundreds of classes, and collecting meanwhile only slows it down
try:
    extras.require("mcp", "mcp")
    from mcp import Client, MCPError, types
    from mcp.server import Server
    from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError
except AgentlabError as missing:
    sys.exit(str(missing))
finally:
    gc.freeze()
    gc.enable()

HELPERS = ["agentlab.mcp.client", "agentlab.mcp.server", "agentlab.mcp.translate"]
ADVICE = [  # for errors with these words
    ("coroutine", "await-missing", "A call to an async function has no `await` in front."),
    (
        "valid dictionary",
        "arguments-not-parsed",
        "MCP takes the arguments as a dict. Use json.loads(arguments).",
    ),
    (
        "valid list",
        "content-not-a-list",
        "content is a list of parts: [types.TextContent(text=...)].",
    ),
    (
        "'int' is not iterable",
        "result-not-a-dict",
        "A result may be a number. Check that it is a dict first.",
    ),
    (
        "no attribute 'get'",
        "result-not-a-dict",
        "A result may be a number or a list. Check that it is a dict.",
    ),
    (
        "Error is not JSON serializable",
        "exception-not-text",
        "JSON cannot hold an exception. Use str(error).",
    ),
]


@todo(1, helpers=HELPERS)
async def test_every_tool_is_discovered(agent: ModuleType, model: ScriptedModel) -> None:
    listed = [some_tool(number) for number in random.sample(range(1000), random.randint(5, 8))]
    listed[-1].description = None
    asked: list[str | None] = []

    async def list_tools(context: object, params: Any) -> types.ListToolsResult:
        asked.append(params and params.cursor)
        if len(asked) > 20:
            raise MCPError(types.INVALID_PARAMS, "too many requests")
        start = int(asked[-1] or 0)
        cursor = str(start + 2) if start + 2 < len(listed) else None
        return types.ListToolsResult(tools=listed[start : start + 2], next_cursor=cursor)

    async with connected(Server("paged", on_list_tools=list_tools)) as client:
        try:
            schemas = await awaiting(agent.discover(client))
        except MCPError:
            raise NotYet(
                "Your code asked for the same page again and again.\n"
                "Pass each page's next_cursor as the next cursor, and stop when it is None.",
                id="same-page-again",
            ) from None
    expect(
        isinstance(schemas, list),
        "discover returned {schemas}.\nReturn the list of schemas after the last page.",
        id="not-a-list",
        schemas=brief(schemas),
    )
    expect(
        asked,
        "discover never asked the server for a page.\n"
        "`cursor` starts as None, so use `while True`, and test the cursor after each page.",
        id="no-page-asked",
    )
    for schema in schemas:
        expect(
            isinstance(schema, dict)
            and schema.get("type") == "function"
            and isinstance(schema.get("function"), dict),
            "One of your schemas is {schema}.\n"
            'A model needs {"type": "function", "function": {...}} around each tool.',
            id="schema-shape",
            schema=brief(schema),
        )
    found = {schema["function"].get("name"): schema["function"] for schema in schemas}
    expect(
        len(schemas) == len(listed) and found.keys() == {each.name for each in listed},
        "The server has {count} tools, two to a page. You returned {found}.\n"
        'Keep each tool\'s "name" once, and follow next_cursor until it is None.',
        id="tools-missing",
        count=len(listed),
        found=brief(list(found)),
    )
    for each in listed:
        expect(
            found[each.name].get("parameters") == each.input_schema,
            "Your schema for {name} does not tell the model its arguments.\n"
            'What MCP calls input_schema, a model calls "parameters".',
            id="parameters-missing",
            name=each.name,
        )
        about = found[each.name].get("description", "")
        expect(
            isinstance(about, str) and (each.description or "") in about and about != "None",
            'The "description" of {name} is {about} in your schema.\n'
            'Pass on the server\'s words, or "" if it has none: `tool.description or ""`.',
            id="description-wrong",
            name=each.name,
            about=brief(about),
        )


@todo(2, helpers=HELPERS)
async def test_a_call_always_gives_text(agent: ModuleType, model: ScriptedModel) -> None:
    room, first, second = unique("Aurora"), unique("Free at ten"), unique("Free at two")
    said, received = [first, json.dumps({"later": second})], []

    async def call_tool(context: object, call: Any) -> types.CallToolResult:
        received.append((call.name, call.arguments))
        parts: list[Any] = [types.TextContent(text=text) for text in said]
        return types.CallToolResult(content=parts, is_error=call.name == "book_room")

    async with connected(Server("rooms", on_call_tool=call_tool)) as client:

        async def run(name: str) -> str:
            text = await awaiting(agent.run_call(client, name, json.dumps({"room": room})))
            expect(
                isinstance(text, str),
                "run_call returned {text}, but a message holds text.\n"
                "Return text_of(result), and use json.dumps for an error.",
                id="result-not-text",
                text=brief(text),
            )
            return str(text)

        text = await run("find_room")
        expect(
            received == [("find_room", {"room": room})],
            "The model called find_room for {room}, but the server got {received}.\n"
            "Call client.call_tool once, with the name and json.loads(arguments).",
            id="call-not-passed-on",
            room=repr(room),
            received=brief(received),
        )
        expect(
            first in text and second in text and "error" not in text.lower(),
            "The call worked, and its result had two parts. You returned {text}.\n"
            "Return text_of(result): the text of every part, and nothing else.",
            id="result-parts-lost",
            text=brief(text),
        )
        expect(
            all(each in text for each in said) and "TextContent" not in text,
            "The call worked, but its text was changed on the way: {text}.\n"
            "Return text_of(result) as it is. It needs no json.dumps and no str.",
            id="result-changed",
            text=brief(text),
        )
        text = await run("book_room")
        expect_encoded_once(text, "book_room")
        expect(
            "error" in text.lower() and first in text,
            "The server set is_error, and you returned {text}.\n"
            'The model cannot see that flag. Send the server\'s words as an "error".',
            id="is-error-ignored",
            text=brief(text),
        )
        for fault in (
            ConnectionClosedError(types.CONNECTION_CLOSED, "Connection closed"),
            RequestTimeoutError(types.REQUEST_TIMEOUT, "Request timed out"),
        ):
            vars(client.session)["call_tool"] = raising(fault)  # as the SDK does for a dead server
            try:
                text = await run("find_room")
            except MCPError:
                raise NotYet(
                    "The server died or went silent, and the MCPError ended the whole run.\n"
                    "Catch it, and make the error the result.",
                    id="mcp-error-not-caught",
                ) from None
            expect(
                "error" in text.lower(),
                'The server was gone, and you returned {text}.\nReturn an "error".',
                id="mcp-error-not-reported",
                text=brief(text),
            )
            expect_encoded_once(text, "find_room")


@todo(3, helpers=HELPERS)
async def test_the_server_runs_a_call(agent: ModuleType, model: ScriptedModel) -> None:
    seats, title, ran = random.randint(100, 999), unique("Learn from every error"), []

    def look_up(key: str) -> object:
        """Look up one fact."""
        return {"seats": seats, "talk": {"title": title}, "tags": ["error"], "free": 0}[key]

    @tool(needs_approval=True)
    def cancel_talk() -> None:
        """Cancel a talk."""
        ran.append(True)

    vars(agent)["TOOLBOX"] = toolbox = Toolbox([look_up, cancel_talk])
    keys = ("talk", "seats", "tags", "free", "nope")  # none gives [], which the learner decides
    calls = [("look_up", {"key": key}, key == "nope") for key in keys]
    for name, arguments, fails in [*calls, ("cancel_talk", None, True)]:
        call = types.CallToolRequestParams(name=name, arguments=arguments)
        result = await awaiting(agent.on_call_tool(None, call))
        expect(
            not ran,
            "A tool that needs approval ran, and nobody was asked.\nPass no `approve` to aexecute.",
            id="ran-without-approval",
        )
        expect(
            isinstance(result, types.CallToolResult),
            "on_call_tool returned {result}.\nReturn a types.CallToolResult.",
            id="not-a-call-result",
            result=brief(result),
        )
        wanted = toolbox.execute(name, arguments)
        text = "".join(part.text for part in result.content if part.type == "text")
        expect_encoded_once(text, name)
        expect(
            wanted in text or (fails and json.loads(wanted)["error"] in text),
            "The tool gave {wanted}, but your result holds {text}.\n"
            "Put the text from aexecute in content=[types.TextContent(text=...)].\n"
            "If you treat an empty list as a failure, test `value == []`: 0 is a good result.",
            id="result-text-wrong",
            wanted=brief(wanted),
            text=brief(text),
        )
        expect(
            bool(result.is_error) == fails,
            "The tool gave {wanted}, and your is_error is {is_error}.\n"
            'Parse the text. A call failed only if that gives a dict with an "error" key\n'
            "or, if you choose, exactly [].",
            id="is-error-wrong",
            wanted=brief(wanted),
            is_error=result.is_error,
        )


@asynccontextmanager
async def connected(server: Server) -> AsyncIterator[Client]:
    """Keep an error away from the client's exit, which would wrap it in an ExceptionGroup."""
    client = await Client(server, validate_tool_results=False, cache=None).__aenter__()
    try:
        yield client
    finally:
        await client.__aexit__(None, None, None)


async def awaiting(work: Awaitable[Any]) -> Any:
    """Add advice to the errors that say little to someone new to the SDK."""
    try:
        return await work
    except (TypeError, AttributeError, ValueError, KeyError) as error:
        said = str(error).partition("\n")[0]
        for words, id, advice in ADVICE:
            expect(words not in str(error), advice + "\nPython says: {error}", id, error=said)
        expect(
            not (isinstance(error, KeyError) and error.args == ("error",)),
            'Your code read the key "error" from a result that has none.\n'
            "A good result may hold that word. Look for the key in the parsed dict, not the text.",
            id="error-key-assumed",
        )
        raise


def raising(error: MCPError) -> Callable[..., Awaitable[None]]:
    async def fail(*args: object, **options: object) -> None:
        raise error

    return fail


def some_tool(number: int) -> types.Tool:
    schema = {"type": "object", "properties": {f"floor_{number}": {"type": "integer"}}}
    return types.Tool(
        name=f"room_{number}", description=unique("Find a room."), input_schema=schema
    )

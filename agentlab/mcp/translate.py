"""Turn a server's tools and results into ours. MCP allows more than a model's provider does."""

import json
import logging
from collections.abc import Callable
from typing import Any

from mcp import types

from agentlab.errors import AgentlabError, ToolError
from agentlab.registry import Toolbox
from agentlab.schema import names
from agentlab.schema.definition import Tool
from agentlab.schema.result import json_or_text

Function = Callable[..., Any]

_log = logging.getLogger("agentlab")


def toolbox(listed: list[types.Tool], caller: Callable[[str], Function], trusted: bool) -> Toolbox:
    """Make a tool of each entry. `caller(name)` gives the function that calls it on the server."""
    entries = {each.name: each for each in listed}
    offered = names.for_tools(entries)
    made: list[Function] = []
    for entry in entries.values():
        read_only = entry.annotations and entry.annotations.read_only_hint
        function = {
            "name": offered[entry.name],
            "description": entry.description or entry.title or "",
            "parameters": entry.input_schema,
        }
        schema = {"type": "function", "function": function}
        try:
            guarded = not (trusted or read_only)
            made += Toolbox([Tool(caller(entry.name), schema, guarded, origin="server")])
        except AgentlabError:
            _log.warning("The MCP tool %r is left out: its schema cannot be read.", entry.name)
    return Toolbox(made)


def result(reply: types.CallToolResult) -> Any:
    """Return what the tool gave, or raise ToolError if it failed."""
    parts = [*map(_text_of, reply.content)]
    text, data = "\n".join(parts), reply.structured_content
    value = _exactly(text)
    if data is not None and not text.strip():
        value = data
    elif data not in (None, {}) and not _repeats(data, parts):
        value = {"text": value, "structuredContent": data}
    if not reply.is_error:
        return value
    if isinstance(value, dict) and list(value) == ["error"]:
        value = value["error"]
    words = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    raise ToolError(words or "The tool failed, and the MCP server did not say why.")


def _exactly(text: str) -> Any:
    """Read a text as JSON, which spares the model a second layer of quotes, if that loses nothing.

    Version 3.10 is not 3.1, and a dict would keep only the last of two equal keys.
    """

    def number(written: str) -> Any:
        if json.dumps(value := json.loads(written), allow_nan=False) != written:
            raise ValueError
        return value

    def members(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError
        return dict(pairs)

    return json_or_text(
        text, parse_int=number, parse_float=number, parse_constant=number, object_pairs_hook=members
    )


def _repeats(data: Any, parts: list[str]) -> bool:
    """Tell whether the text has all the data. SDKs send a text or a list as {"result": ...}."""
    text = "\n".join(parts)
    readings = [text, json_or_text(text), parts, [*map(json_or_text, parts)]]
    wrapped = isinstance(data, dict) and len(data) == 1 and data.keys() <= {"result", "content"}
    return data in readings or (wrapped and next(iter(data.values())) in readings)


def _text_of(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return uri
    return f"({part.type} left out: only text is passed on)"

"""Turn a server's tools and results into ours. MCP allows more than a model's provider does."""

import copy
import itertools
import logging
import re
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any

from mcp import types

from agentlab.errors import AgentlabError, ToolError
from agentlab.registry import Schema, Toolbox, tool
from agentlab.schema.arguments import parse_json

Function = Callable[..., Any]

_log = logging.getLogger("agentlab")


def toolbox(listed: list[types.Tool], caller: Callable[[str], Function], trusted: bool) -> Toolbox:
    """Make a tool of each entry. `caller(name)` gives the function that calls it on the server."""
    entries = {each.name: each for each in listed}
    taken = {name for name in entries if name == _legal_name(name, ())}  # these keep their names
    made: list[Function] = []
    for entry in entries.values():
        name = entry.name if entry.name in taken else _legal_name(entry.name, taken)
        taken.add(name)
        read_only = entry.annotations and entry.annotations.read_only_hint
        described = {"name": name, "description": entry.description or entry.title or ""}
        for parameters in (copy.deepcopy(entry.input_schema), _simplified(entry.input_schema)):
            function: Schema = {**described, "parameters": {"properties": {}, **parameters}}
            schema = {"type": "function", "function": function}
            mark = tool(schema, needs_approval=not (trusted or read_only))
            with suppress(AgentlabError):
                made += Toolbox([mark(caller(entry.name))])
                break
        else:
            _log.warning("The MCP tool %s is left out: its schema cannot be read.", name)
    return Toolbox(made)


def _legal_name(name: str, taken: Container[str]) -> str:
    base = re.sub(r"[^A-Za-z0-9_-]", "_", name) or "tool"
    ends = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    return next(new for end in ends if (new := base[: 64 - len(end)] + end) not in taken)


def _simplified(schema: Schema) -> Schema:
    """Keep each argument's type and description. The server still checks the rest."""
    properties = {
        name: {key: about[key] for key in ("type", "description") if key in about}
        if isinstance(about, dict)
        else {}
        for name, about in (schema.get("properties") or {}).items()
    }
    return {"type": "object", "properties": properties, "required": schema.get("required") or []}


def result(reply: types.CallToolResult) -> Any:
    """Return what the tool gave, or raise ToolError if it failed."""
    value: Any = "\n".join(map(_text_of, reply.content))
    with suppress(ValueError):  # JSON that stayed text would reach the model quoted twice
        value = parse_json(value)
    if not reply.content and reply.structured_content is not None:
        value = reply.structured_content
    if not reply.is_error:
        return value
    if isinstance(value, dict) and list(value) == ["error"]:
        value = value["error"]
    raise ToolError(str(value) or "The tool failed, and the MCP server did not say why.")


def _text_of(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return uri
    return f"({part.type} left out: only text is passed on)"

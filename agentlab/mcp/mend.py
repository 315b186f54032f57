"""Mend what a server sends before the SDK reads it: for one fault, it refuses a whole list."""

import logging
from typing import Any

from mcp.client import MCPMessage, SendNext
from mcp.types.methods import validate_server_result
from pydantic import ValidationError

Json = dict[str, Any]

_STRICTEST = "2025-11-25"  # the version of the protocol that asks the most of a tool's entry

_log = logging.getLogger("agentlab")


async def middleware(message: MCPMessage[Any], send: SendNext) -> Json:
    answer = await send(message)
    if message.method == "tools/list" and isinstance(answer.get("tools"), list):
        return answer | {"tools": [entry for each in answer["tools"] if (entry := _tool(each))]}
    if message.method == "tools/call" and (data := answer.get("structuredContent")) is not None:
        # The older versions want text beside the data, and the data in an object.
        data = data if isinstance(data, dict) else {"result": data}
        return answer | {"content": answer.get("content") or [], "structuredContent": data}
    return answer


def _tool(entry: Any) -> Json | None:
    """Return an entry that the SDK takes, or None if this tool could never be called."""
    if not isinstance(entry, dict) or not isinstance(name := entry.get("name"), str):
        _log.warning("An MCP tool is left out: it has no name.")
        return None
    if (schema := _input_schema(entry.get("inputSchema"))) is None:
        _log.warning("The MCP tool %r is left out: its inputSchema is not for an object.", name)
        return None
    mended = entry | {"inputSchema": schema}
    faults = set() if schema == entry.get("inputSchema") else {"inputSchema"}
    try:
        validate_server_result("tools/list", _STRICTEST, {"tools": [mended]})
    except ValidationError as error:  # the other fields are optional
        faults |= {str(each["loc"][2]) for each in error.errors()}
    # We never read an outputSchema, and later versions allow more kinds.
    if told := sorted(faults - {"outputSchema"}):
        _log.warning("The MCP tool %r is mended: it had no valid %s.", name, " or ".join(told))
    return {k: v for k, v in mended.items() if k not in faults} | {"inputSchema": schema}


def _input_schema(schema: Any) -> Json | None:
    if not schema or schema is True:
        return {"type": "object", "properties": {}}
    if not isinstance(schema, dict):
        return None
    kind = schema.get("type") or "object"
    if "object" not in str(kind).lower():  # it may be one of a list, or in capitals
        return None
    kinds = {"$schema": str, "properties": dict, "required": list}
    mended: Json = {k: v for k, v in schema.items() if isinstance(v, kinds.get(k, object))}
    if "properties" in mended:
        mended["properties"] = {
            name: each if isinstance(each, dict | bool) else {}
            for name, each in mended["properties"].items()
        }
    if "required" in mended:
        mended["required"] = [name for name in mended["required"] if isinstance(name, str)]
    return mended | {"type": "object"}

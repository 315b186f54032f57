"""Refuse what a hosted provider would refuse, so that a mistake shows up in practice first.

The messages follow OpenAI's, which are the ones that a learner will meet and search for.
"""

import re
from typing import Any

from agentlab.servers.chat import Json, Refusal

_ROLES = ("system", "developer", "user", "assistant", "tool")
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_KINDS: dict[type, str] = {str: "a string", list: "an array", dict: "an object"}


def check(request: Json) -> None:
    """Raise Refusal unless the history and the tools are well formed."""
    messages = _field(request, "", "messages", list)
    if not messages:
        raise Refusal("Invalid 'messages': empty array. Expected at least one message.")
    waiting: list[str] = []  # the ids of calls that have no result yet
    for index, message in enumerate(messages):
        where = f"messages[{index}]"
        role = _field(message, where, "role", str)
        if role not in _ROLES:
            raise _unsupported(f"{where}.role", role, _ROLES)
        if role == "tool":
            _check_result(message, where, waiting)
        else:
            _check_answered(waiting)
            waiting = _call_ids(message, where) if role == "assistant" else []
        if role == "tool" or not waiting or message.get("content") is not None:
            _field(message, where, "content", str)
    _check_answered(waiting)
    if request.get("tools") is not None:
        for index, tool in enumerate(_field(request, "", "tools", list)):
            _check_tool(tool, f"tools[{index}]")


def _call_ids(message: Json, where: str) -> list[str]:
    if message.get("tool_calls") is None:
        return []
    ids = []
    for index, call in enumerate(_field(message, where, "tool_calls", list)):
        place = f"{where}.tool_calls[{index}]"
        ids.append(_field(call, place, "id", str))
        for name in ("name", "arguments"):
            _field(_field(call, place, "function", dict), f"{place}.function", name, str)
    return ids


def _check_result(message: Json, where: str, waiting: list[str]) -> None:
    if not waiting:
        raise Refusal(
            "Invalid parameter: messages with role 'tool' must be a response to a preceding "
            "message with 'tool_calls'."
        )
    call_id = _field(message, where, "tool_call_id", str)
    if call_id not in waiting:
        raise Refusal(
            f"Invalid parameter: 'tool_call_id' of {call_id!r} not found in the unanswered "
            "'tool_calls' of the previous message."
        )
    waiting.remove(call_id)


def _check_answered(waiting: list[str]) -> None:
    if waiting:
        raise Refusal(
            "An assistant message with 'tool_calls' must be followed by tool messages responding "
            "to each 'tool_call_id'. The following tool_call_ids did not have response messages: "
            + ", ".join(waiting)
        )


def _check_tool(tool: Any, where: str) -> None:
    if _field(tool, where, "type", str) != "function":
        raise _unsupported(f"{where}.type", tool["type"], ("function",))
    function = _field(tool, where, "function", dict)
    where += ".function"
    if not re.fullmatch(r"[a-zA-Z0-9_-]+", _field(function, where, "name", str)):
        raise Refusal(f"Invalid '{where}.name': it does not match the pattern '^[a-zA-Z0-9_-]+$'.")
    if function.get("description") is not None:
        _field(function, where, "description", str)
    if "parameters" not in function:
        return
    parameters = {"properties": {}, "required": []} | _field(function, where, "parameters", dict)
    where += ".parameters"
    if _field(parameters, where, "type", str) != "object":
        raise _unsupported(f"{where}.type", parameters["type"], ("object",))
    _field(parameters, where, "required", list)
    for name in _field(parameters, where, "properties", dict):
        kind = _field(parameters["properties"], f"{where}.properties", name, dict).get("type", [])
        for each in kind if isinstance(kind, list) else [kind]:
            if each not in _TYPES:
                raise _unsupported(f"{where}.properties.{name}.type", each, _TYPES)


def _field(owner: Any, where: str, name: str, kind: type) -> Any:
    if not isinstance(owner, dict):
        raise _wrong_type(where, dict, owner)
    path = f"{where}.{name}".lstrip(".")
    if name not in owner:
        raise Refusal(f"Missing required parameter: '{path}'.")
    if not isinstance(owner[name], kind):
        raise _wrong_type(path, kind, owner[name])
    return owner[name]


def _wrong_type(path: str, kind: type, value: Any) -> Refusal:
    got = _KINDS.get(type(value), "null" if value is None else repr(value))
    return Refusal(f"Invalid type for '{path}': expected {_KINDS[kind]}, but got {got} instead.")


def _unsupported(path: str, value: Any, choices: tuple[str, ...]) -> Refusal:
    supported = ", ".join(map(repr, choices))
    return Refusal(f"Invalid value for '{path}': {value!r}. Supported values are: {supported}.")

"""Rewrite the tools for a provider that takes less than `schema/portable.py` offers."""

import json
from typing import Any

from agentlab.schema import portable
from agentlab.wire.providers import Json

_MAX_DESCRIPTION = 1024


def for_openai(tool: Any) -> Any:
    """Azure and some of OpenAI's models limit a tool's description, but not its parameters'."""
    match tool:
        case {"function": {"description": str(words)} as function} if len(words) > _MAX_DESCRIPTION:
            start = words[:_MAX_DESCRIPTION].rsplit(" ", 1)[0]
            parameters = function.get("parameters") or {"type": "object", "properties": {}}
            rest = f"{words[len(start) :]} {parameters.get('description', '')}".strip()
            changes = {"description": start, "parameters": parameters | {"description": rest}}
            return tool | {"function": function | changes}
    return tool


def for_gemini(tool: Any) -> Any:
    """Gemini reads a part of OpenAPI's schemas, which has no object with free keys."""
    match tool:
        case {"function": {"name": name, "parameters": dict(full)} as function}:
            changed = function | {"description": function.get("description") or name}
            changed["parameters"] = _narrowed(portable.parameters(full, renames=False))
            if "properties" not in changed["parameters"]:
                del changed["parameters"]
            return tool | {"function": changed}
    return tool


def _narrowed(schema: Json) -> Json:
    if not schema:
        return {"anyOf": [{"type": kind} for kind in ("string", "number", "boolean")]}
    if "anyOf" in schema:
        return _union(schema)
    if in_words := {key: value for key, value in schema.items() if _gemini_lacks(key, value)}:
        notes = (f"({k}: {json.dumps(v, ensure_ascii=False)})" for k, v in in_words.items())
        schema = portable.noted({k: v for k, v in schema.items() if k not in in_words}, *notes)
    if "items" in schema:
        return schema | {"items": _narrowed(schema["items"])}
    if schema.get("properties"):
        kept = {key: value for key, value in schema.items() if key != "additionalProperties"}
        return kept | {"properties": {k: _narrowed(v) for k, v in schema["properties"].items()}}
    if schema["type"] == "object":  # a toolbox turns the text back into an object
        values = schema.get("additionalProperties")
        each = f"Each value: {json.dumps(values)}" if isinstance(values, dict) else ""
        about = {"type": "string", "description": schema.get("description")}
        return portable.noted(about, "A JSON object, written as text.", each)
    return schema


def _gemini_lacks(key: str, value: Any) -> bool:
    if key == "enum":  # it takes only words as choices
        return not all(each and isinstance(each, str) for each in value)
    if key == "format":
        return bool(value != "date-time")
    return key in ("exclusiveMinimum", "exclusiveMaximum", "multipleOf")


def _union(schema: Json) -> Json:
    """Nothing may stand beside an anyOf, so its description goes into the first choice."""
    choices = [each for each in schema["anyOf"] if each["type"] != "null"]
    if {"type": "string"} in choices:  # then an object written as text would stay text
        choices = [each for each in choices if each["type"] != "object" or "properties" in each]
    first, *others = [*map(_narrowed, choices)] or [{"type": "string"}]
    first = portable.noted(first, schema.get("description", ""))
    return {"anyOf": [first, *others]} if others else first


BY_PROVIDER = {"openai": for_openai, "azure": for_openai, "gemini": for_gemini}

"""Cut a typed result's schema down to what Messages can enforce. We validate the rest ourselves."""

from typing import Any

from agentlab.wire.providers import Json

_KEPT = ("type", "title", "description", "enum", "const", "required")
_FORMATS = ("date-time", "time", "date", "duration", "email", "uri", "uuid")


class _TooOpen(Exception):
    """To close it would forbid answers that are valid."""


def of(schema: Json) -> Json | None:
    """Return None for a schema with free keys, a value of any type, or a reference to itself."""
    try:
        return _closed(schema, schema, ())
    except _TooOpen:
        return None


def _closed(schema: Any, root: Json, within: tuple[str, ...]) -> Json:
    if not isinstance(schema, dict) or schema.keys() & {"allOf", "prefixItems"}:
        raise _TooOpen
    closed = {key: schema[key] for key in _KEPT if key in schema}
    if reference := schema.get("$ref"):
        if reference in within:
            raise _TooOpen
        target = root.get("$defs", {}).get(reference.removeprefix("#/$defs/"))
        return _closed(target, root, (*within, reference)) | closed
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return closed | {"anyOf": [_closed(each, root, within) for each in choices]}
    kinds = str(schema.get("type"))  # one, or a list of them
    if "object" in kinds:
        if "properties" not in schema or schema.get("additionalProperties"):
            raise _TooOpen
        fields = {name: _closed(each, root, within) for name, each in schema["properties"].items()}
        closed |= {"properties": fields, "additionalProperties": False}
    if "array" in kinds:
        closed["items"] = _closed(schema.get("items"), root, within)
    if schema.get("format") in _FORMATS:
        closed["format"] = schema["format"]
    if not closed.keys() & {"type", "enum", "const"}:
        raise _TooOpen
    return closed

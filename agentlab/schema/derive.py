"""Describe a Python function as a tool, from its type hints and docstring."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import docstring_parser

_HOLDS_SCHEMAS = ("items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems")
_SIMPLE_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def hints_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the type hint of each named parameter."""
    written, hints = get_type_hints(function, include_extras=True), {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"a model passes arguments by name, but {name} is positional-only")
        if type(parameter.default).__name__ == "FieldInfo":
            raise TypeError(f"write the Field of {name} as Annotated[type, Field(...)]")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            hints[name] = written.get(name, Any)
    return hints


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the tool's entry for the `tools` list of a request."""
    doc = docstring_parser.parse(inspect.getdoc(function) or "")
    notes = {note.arg_name: note.description for note in doc.params}
    signature = inspect.signature(function)
    properties, required = {}, []
    for name, hint in hints_of(function).items():
        schema, default = _schema_of(hint), signature.parameters[name].default
        if default is signature.empty:
            required.append(name)
        elif default is None or type(default) in _SIMPLE_TYPES:
            schema = {"default": default} | schema
        properties[name] = _plain(schema, schema.get("$defs", {}), ())
        if note := notes.get(name):
            properties[name]["description"] = _one_line(note)
    return {
        "type": "function",
        "function": {
            "name": function.__name__,
            "description": _one_line(doc.description or ""),
            "parameters": {"type": "object", "properties": properties}
            | ({"required": required} if required else {}),
        },
    }


def _schema_of(hint: Any) -> dict[str, Any]:
    if isinstance(hint, type) and hint in _SIMPLE_TYPES:
        return {"type": _SIMPLE_TYPES[hint]}
    from pydantic import TypeAdapter  # as slow to import as httpx, and many tools never need it

    return TypeAdapter(hint).json_schema()


def _plain(schema: Any, definitions: dict[str, Any], parents: tuple[str, ...]) -> Any:
    """Drop what costs tokens and tells the model nothing. Inline `$ref`, which Ollama drops."""
    if isinstance(schema, list):
        return [_plain(item, definitions, parents) for item in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {k: v for k, v in schema.items() if k not in ("title", "$defs", "discriminator")}
    if schema.get("default", ...) is None:  # `x: int | None = None` is simply an optional int
        del schema["default"]
        choices = [choice for choice in schema.pop("anyOf", []) if choice != {"type": "null"}]
        if choices:
            schema = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | schema
    if "$ref" in schema:
        name = schema.pop("$ref").rpartition("/")[2]
        if name in parents:  # a model that contains itself cannot be written out in full
            return {"type": "object"}
        return _plain(definitions[name] | schema, definitions, (*parents, name))
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    for key in schema.keys() & _HOLDS_SCHEMAS:
        schema[key] = _plain(schema[key], definitions, parents)
    if "properties" in schema:
        schema["properties"] = {
            name: _plain(child, definitions, parents)
            for name, child in schema["properties"].items()
        }
    return schema


def _one_line(text: str) -> str:
    return " ".join(text.split())

"""Describe a Python function as a tool, from its type hints and docstring."""

import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import docstring_parser
from pydantic import BaseModel, Field, create_model

_HOLDS_SCHEMAS = ("items", "additionalProperties", "anyOf", "oneOf", "allOf", "prefixItems")


def arguments_model(function: Callable[..., Any]) -> type[BaseModel]:
    """Return a pydantic model with one field for each named parameter."""
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"a model passes arguments by name, but {name} is positional-only")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            default = ... if parameter.default is parameter.empty else parameter.default
            # The alias lets a parameter have a name that pydantic keeps for itself, like "json".
            fields[f"arg_{name}"] = (hints.get(name, Any), Field(default, alias=name))
    return create_model(function.__name__, **fields)


def describe(function: Callable[..., Any], model: type[BaseModel]) -> dict[str, Any]:
    """Return the tool's entry for the `tools` list of a request."""
    doc = docstring_parser.parse(inspect.getdoc(function) or "")
    full = model.model_json_schema()
    parameters = _plain(full, full.get("$defs", {}), ())
    for note in doc.params:
        if note.description and note.arg_name in parameters["properties"]:
            parameters["properties"][note.arg_name]["description"] = _one_line(note.description)
    return {
        "type": "function",
        "function": {
            "name": function.__name__,
            "description": _one_line(doc.description or ""),
            "parameters": {"type": "object"} | parameters,
        },
    }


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

"""Describe a Python function as a tool, from its type hints and docstring."""

import inspect
import sys
from collections.abc import Callable, Container
from types import SimpleNamespace, UnionType
from typing import Any, Union, cast, get_args, get_origin, get_type_hints, is_typeddict

import docstring_parser

from agentlab.schema import callables, shapes

_SIMPLE_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def hints_of(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the type hint of each named parameter that is left to the model."""
    parameters = callables.split(function)[0].parameters
    written, hints = _written_hints(callables.layers(function)[-1], parameters), {}
    for name, parameter in parameters.items():
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise TypeError(f"a model passes arguments by name, but {name} is positional-only")
        if type(parameter.default).__name__ == "FieldInfo":
            raise TypeError(f"write the Field of {name} as Annotated[type, Field(...)]")
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            hints[name] = _for_pydantic(written.get(name, Any), {})
    return hints


def describe(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the tool's entry for the `tools` list of a request, with its full schema."""
    doc = docstring_parser.parse(callables.doc_of(function))
    notes = {note.arg_name: note.description for note in doc.params}
    signature = callables.split(function)[0]
    properties, required = {}, []
    for name, hint in hints_of(function).items():
        schema, default = _schema_of(name, hint), signature.parameters[name].default
        if default is signature.empty:
            required.append(name)
        elif default is None or type(default) in _SIMPLE_TYPES:
            schema = {"default": default} | schema
        models = schema.get("$defs", {})
        properties[name] = _plain(schema, models, ())
        if models:  # for any that contains itself
            properties[name]["$defs"] = {key: _plain(models[key], models, (key,)) for key in models}
        if note := notes.get(name):
            properties[name]["description"] = _one_line(note)
    return {
        "type": "function",
        "function": {
            "name": callables.name_of(function),
            "description": _one_line(doc.description or ""),
            "parameters": {"type": "object", "properties": properties}
            | ({"required": required} if required else {}),
        },
    }


def _written_hints(function: Any, names: Container[str]) -> dict[str, Any]:
    """Read only these hints: that of a bound client may name what is never imported."""
    if inspect.isclass(function):
        return get_type_hints(function, include_extras=True)
    written = getattr(function, "__annotations__", {})
    wanted = SimpleNamespace(
        __annotations__={name: hint for name, hint in written.items() if name in names},
        __type_params__=getattr(function, "__type_params__", ()),
    )
    known = getattr(inspect.unwrap(function), "__globals__", {})
    return get_type_hints(wanted, known, include_extras=True)


def _for_pydantic(hint: Any, made: dict[Any, Any]) -> Any:
    """Before Python 3.12, pydantic takes a TypedDict only from typing_extensions. Make one."""
    if sys.version_info >= (3, 12):
        return hint
    if is_typeddict(hint) and hint not in made:
        import typing_extensions

        made[hint] = new = cast(Any, typing_extensions.TypedDict)(hint.__name__, {})
        for name, field in get_type_hints(hint, include_extras=True).items():
            new.__annotations__[name] = _for_pydantic(field, made)
        new.__required_keys__, new.__doc__ = hint.__required_keys__, hint.__doc__
    if is_typeddict(hint):
        return made[hint]
    inside = tuple(_for_pydantic(each, made) for each in get_args(hint))
    if inside == get_args(hint):
        return hint
    origin: Any = Union if isinstance(hint, UnionType) else get_origin(hint)
    return origin[inside if len(inside) > 1 else inside[0]]


def _schema_of(name: str, hint: Any) -> dict[str, Any]:
    if isinstance(hint, type) and hint in _SIMPLE_TYPES:
        return {"type": _SIMPLE_TYPES[hint]}
    from pydantic import TypeAdapter  # as slow to import as httpx, and many tools never need it

    return TypeAdapter(hint).json_schema(ref_template=f"#/properties/{name}/$defs/{{model}}")


def _plain(schema: Any, definitions: dict[str, Any], parents: tuple[str, ...]) -> Any:
    """Write pydantic's schema out simply, so that a wrong argument gets a simple complaint."""
    if not isinstance(schema, dict):
        return schema
    schema = {k: v for k, v in schema.items() if k not in ("title", "$defs", "discriminator")}
    if schema.get("default", ...) is None:  # `x: int | None = None` is simply an optional int
        del schema["default"]
        choices = [choice for choice in schema.pop("anyOf", []) if choice != {"type": "null"}]
        if choices:
            schema = (choices[0] if len(choices) == 1 else {"anyOf": choices}) | schema
    # A model that contains itself cannot be written out in full, so its reference stays.
    if "$ref" in schema and (name := schema["$ref"].rpartition("/")[2]) not in parents:
        del schema["$ref"]
        return _plain(definitions[name] | schema, definitions, (*parents, name))
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    return shapes.with_children(schema, lambda child: _plain(child, definitions, parents))


def _one_line(text: str) -> str:
    return " ".join(text.split())

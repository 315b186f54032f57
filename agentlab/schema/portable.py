"""Write a tool's parameters in the small part of JSON Schema that providers agree on.

One keyword that a provider dislikes makes it refuse the whole request. So what we offer allows a
little more than the full schema, and says the rest in words. Calls are held to the full one.
"""

import json
import math
from typing import Any

from agentlab.schema import names, secrets, shapes
from agentlab.schema.shapes import PYTHON_TYPES, Schema

# Written out, definitions that use each other can grow without end.
_DEPTHS, _MAX_PARTS = range(2, 13), 1000
_MAX_COUNT = 100  # llama.cpp's grammar has a rule for each repeat, and a limit on those

_NUMBER_LIMITS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_LIMITS = {
    "string": ("minLength", "maxLength", "format", "pattern"),
    "integer": _NUMBER_LIMITS,
    "number": _NUMBER_LIMITS,
    "array": ("minItems", "maxItems", "uniqueItems"),
    "object": ("minProperties", "maxProperties"),
}
_INSIDE = ("properties", "additionalProperties", "items", "prefixItems")
_ANY_KIND = ("string", "number", "boolean", "object", "array", "null")


def parameters(full: Schema, renames: bool = True) -> Schema:
    """Return one object with a property for each argument, and no reference to anywhere.

    `renames` is for a toolbox, which gives an argument its own name back.
    """
    top, forms = shapes.as_one_object(full), shapes.forms_of(full)
    written: Schema = {}
    for depth in _DEPTHS:
        writer = _Writer(full, depth, renames)
        deeper = writer.fields(top, [_inside(forms[0])])
        if deeper == written or (written and writer.parts > _MAX_PARTS):
            break
        written = deeper
    offered = {"type": "object"} | written
    if isinstance(about := full.get("description"), str):
        offered["description"] = about
    needs = [[n for n in form.get("required", ()) if n not in top["required"]] for form in forms]
    if all(needs):
        sets = dict.fromkeys(" and ".join(each) for each in needs)
        return noted(offered, f"Give {', or '.join(sets)}.")
    return offered


def noted(schema: Schema, *notes: str) -> Schema:
    """Return the schema with more said in its description."""
    words = " ".join(filter(None, [schema.get("description"), *notes]))
    return schema | {"description": words} if words else schema


class _Writer:
    """Writes each part of one schema. `parents` has what each object or array around it holds."""

    def __init__(self, root: Schema, depth: int, renames: bool) -> None:
        self._root, self._depth, self._renames = root, depth, renames
        self.parts = 0  # how many have been written

    def fields(self, choice: Schema, parents: list[Schema]) -> Schema:
        required = choice.get("required", [])
        properties = choice.get("properties", {})
        properties = properties | {name: {} for name in required if name not in properties}
        legal = names.for_arguments(properties) if self._renames else {n: n for n in properties}
        written = {}
        for name, schema in properties.items():
            if value := self._value(schema, parents):
                if secrets.is_secret(name, value.get("default")):
                    del value["default"]
                written[legal[name]] = value
        required = [legal[name] for name in required if legal[name] in written]
        return {"properties": written} | ({"required": required} if required else {})

    def _value(self, schema: Any, parents: list[Schema]) -> Schema:
        """Return one type, or an anyOf of several. It is empty if no value is allowed."""
        choices = [each for choice in shapes.choices(schema, self._root) for each in _typed(choice)]
        if len(choices) < 2:
            return self._one(choices[0], parents) if choices else {}
        shared = {  # what all the choices say is said once
            key: value
            for key, value in choices[0].items()
            if _is_label(key, value) and all(choice.get(key) == value for choice in choices)
        }
        written: list[Schema] = []
        for choice in choices:
            own = {k: v for k, v in choice.items() if k not in shared and k != "default"}
            if (one := self._one(own, parents)) not in written:
                written.append(one)
        return {"anyOf": written} | shared

    def _one(self, choice: Schema, parents: list[Schema]) -> Schema:
        kind, written, notes = choice["type"], {}, []
        for key, value in choice.items():
            if key == "type" or _is_label(key, value):
                written[key] = value
            elif key == "enum" and kind != "null":
                written[key] = list({json.dumps(each): each for each in value}.values())
            elif key in _LIMITS.get(kind, ()):
                if _is_portable(key, value):
                    written[key] = value
                else:
                    notes.append(f"({key}: {value})")
        self.parts += 1
        inside = _inside(choice)
        repeats = parents.count(inside) > (0 if kind == "object" else 1)
        if inside and (repeats or len(parents) > self._depth or self.parts > _MAX_PARTS):
            notes += ["Nested in the same form as above."] if repeats else []
            choice = {key: value for key, value in choice.items() if key in written}
        if kind == "array":
            written["items"] = self._items(choice, [*parents, inside])
            notes += self._order(choice)
        elif kind == "object":
            written |= self._members(choice, [*parents, inside])
        in_order = {key: written[key] for key in choice if key in written}  # as a prompt shows them
        return noted(in_order | written, *notes)

    def _items(self, choice: Schema, parents: list[Schema]) -> Schema:
        """A tuple becomes a list of any of its types. OpenAI wants `items` on every array."""
        first, rest = choice.get("prefixItems", []), choice.get("items", {})
        kinds = first if first and choice.get("maxItems") == len(first) else [*first, rest]
        if {} in kinds or True in kinds:
            return {}  # the one way to allow lists inside lists, to any depth
        return self._value({"anyOf": kinds}, parents)

    def _order(self, choice: Schema) -> list[str]:
        kinds = [
            " or ".join(each.get("type", "any") for each in shapes.choices(item, self._root))
            for item in choice.get("prefixItems", ())
        ]
        return [f"In order: {', '.join(kinds)}."] if kinds else []

    def _members(self, choice: Schema, parents: list[Schema]) -> Schema:
        written = self.fields(choice, parents)
        written = written if written["properties"] else {}  # or llama.cpp would allow only {}
        others = choice.get("additionalProperties")
        if others is True or others == {} or choice.get("patternProperties"):
            written["additionalProperties"] = True
        elif isinstance(others, dict):
            written["additionalProperties"] = self._value(others, parents) or True
        return written


def _typed(choice: Schema) -> list[Schema]:
    """Gemini and llama.cpp want a type on every value, so list those that it may have."""
    if "enum" in choice:
        kinds = [choice["type"]] if "type" in choice else _kinds_in(choice["enum"])
        values = {kind: [v for v in choice["enum"] if _is_a(kind, v)] for kind in kinds}
        return [choice | {"type": kind, "enum": each} for kind, each in values.items() if each]
    if "type" in choice:
        return [choice]
    if "properties" in choice or "items" in choice or "prefixItems" in choice:
        return [choice | {"type": "object" if "properties" in choice else "array"}]
    return [choice | {"type": kind} for kind in _ANY_KIND]


def _kinds_in(values: list[Any]) -> list[str]:
    kinds = [
        kind for kind in PYTHON_TYPES if any(type(v) is PYTHON_TYPES[kind][-1] for v in values)
    ]
    return [kind for kind in kinds if kind != "integer" or "number" not in kinds]


def _is_a(kind: str, value: Any) -> bool:
    whole = kind == "integer" and isinstance(value, float) and value.is_integer()
    return whole or type(value) in PYTHON_TYPES[kind]


def _is_label(key: str, value: Any) -> bool:
    """Tell whether this is a description or a default, and fit to send."""
    if key == "default":
        return isinstance(value, str | bool) or _is_number(value)
    return key == "description" and isinstance(value, str)


def _is_portable(limit: str, value: Any) -> bool:
    if limit in ("minLength", "maxLength", "minItems", "maxItems"):
        return type(value) is int and 0 <= value <= _MAX_COUNT
    if limit in _NUMBER_LIMITS:
        return _is_number(value)
    return limit == "format" and value in ("date-time", "date", "time", "uuid")


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _inside(choice: Schema) -> Schema:
    return {key: choice[key] for key in _INSIDE if key in choice}

"""Work out what a JSON Schema allows, however it is written.

A server may send any schema, or a broken one. What cannot be read here counts as "anything".
"""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
COMPOUND = frozenset({"$ref", "allOf", "anyOf", "oneOf"})

_MAX_CHOICES = 256  # unions inside an allOf multiply
_CONTAINERS = {"properties": dict, "required": list, "enum": list, "prefixItems": list}
_LISTS_SCHEMAS = ("items", "prefixItems", "allOf", "anyOf", "oneOf")
_HOLDS_A_SCHEMA = (
    *("items", "additionalItems", "contains", "additionalProperties", "propertyNames"),
    *("not", "if", "then", "else"),
)
_NAMES_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions")


def choices(schema: Any, root: Schema, followed: tuple[str, ...] = ()) -> list[Schema]:
    """Spell a schema out as alternatives, each with at most one type and nothing COMPOUND.

    Only this level is spelt out, so a schema may contain itself. `root` is what `#` refers to.
    """
    if not isinstance(schema, dict):
        return [] if schema is False else [{}]
    demands = []  # a value must fit one alternative from each of these
    if isinstance(ref := schema.get("$ref"), str) and ref not in followed:
        demands.append(choices(target(ref, root), root, (*followed, ref)))
    for key in ("allOf", "anyOf", "oneOf"):
        if isinstance(parts := schema.get(key), list) and parts:
            spelt = [choices(part, root, followed) for part in parts]
            demands += spelt if key == "allOf" else [[one for part in spelt for one in part]]
    found = _by_type(schema)
    for options in demands:
        if len(found) * len(options) <= max(_MAX_CHOICES, len(options)):
            merged = _distinct(_both(a, b) for a in options for b in found)
            found = [each for each in merged if each is not None]
    return found


def as_one_object(parameters: Schema) -> Schema:
    """Return all the arguments that a tool may take, and those that it always needs."""
    forms = forms_of(parameters)
    versions: dict[str, list[Any]] = {}
    for form in forms:
        for name, schema in form.get("properties", {}).items():
            versions[name] = _distinct([*versions.get(name, ()), schema])
    properties = {
        name: each[0] if len(each) == 1 else {"anyOf": each} for name, each in versions.items()
    }
    needs = [form.get("required", []) for form in forms]
    properties |= {name: {} for names in needs for name in names if name not in properties}
    required = [name for name in needs[0] if all(name in names for names in needs)]
    return {"properties": properties, "required": required}


def forms_of(parameters: Schema) -> list[Schema]:
    """Return each form that a tool's arguments may have. Most tools have one."""
    found = choices(parameters, parameters)
    return [choice for choice in found if choice.get("type", "object") == "object"] or [{}]


def without(names: set[str], parameters: Schema) -> Schema:
    """Return a tool's parameters less some of its arguments."""
    forms = [
        form
        | {
            "properties": {n: s for n, s in form.get("properties", {}).items() if n not in names},
            "required": [name for name in form.get("required", ()) if name not in names],
        }
        for form in forms_of(parameters)
    ]
    definitions = {key: parameters[key] for key in ("$defs", "definitions") if key in parameters}
    return forms[0] if len(forms) == 1 else {"type": "object", "anyOf": forms} | definitions


def with_children(schema: Schema, change: Callable[[Any], Any]) -> Schema:
    """Return a copy in which `change` has been applied to each schema directly inside."""
    changed = dict(schema)
    for key, inside in schema.items():
        if key in _NAMES_SCHEMAS and isinstance(inside, dict):
            changed[key] = {name: change(child) for name, child in inside.items()}
        elif key in _LISTS_SCHEMAS and isinstance(inside, list):
            changed[key] = [*map(change, inside)]
        elif key in _HOLDS_A_SCHEMA:
            changed[key] = change(inside)
    return changed


def _by_type(schema: Schema) -> list[Schema]:
    """Return a schema's own keywords, in one spelling, once for each of its types."""
    own: Schema = {
        key: value
        for key, value in schema.items()
        if key not in COMPOUND and isinstance(value, _CONTAINERS.get(key, object))
    }
    if "const" in own:
        own["enum"] = [own.pop("const")]
    if "required" in own:
        own["required"] = [*dict.fromkeys(n for n in own["required"] if isinstance(n, str))]
    if isinstance(own.get("items"), list):  # a tuple, as it was written before 2020
        own["prefixItems"], own["items"] = own["items"], own.pop("additionalItems", True)
    kinds = own["type"] if isinstance(own.get("type"), list) else [own.get("type")]
    if kinds and all(isinstance(kind, str) and kind in PYTHON_TYPES for kind in kinds):
        return [own | {"type": kind} for kind in kinds]
    own.pop("type", None)
    return [own]


def _both(a: Schema, b: Schema) -> Schema | None:
    """Return what fits both, or None if nothing can. Of two limits or descriptions, b's stays."""
    both = a | b
    kinds = {each["type"] for each in (a, b) if "type" in each}
    if kinds == {"integer", "number"}:
        both["type"] = "integer"
    elif len(kinds) > 1:
        return None
    for key in a.keys() & b.keys():
        if key == "required":
            both[key] = [*dict.fromkeys(a[key] + b[key])]
        elif key == "items":
            both[key] = _all_of(a[key], b[key])
        elif key == "properties":
            shared = [name for name in a[key] if name in b[key]]
            both[key] = a[key] | b[key] | {n: _all_of(a[key][n], b[key][n]) for n in shared}
    return both


def _all_of(*schemas: Any) -> Schema:
    """Keep the list flat and short, or in a schema that contains itself it would keep doubling."""
    parts = []
    for schema in schemas:
        match schema:
            case {"allOf": list(inside), **rest} if not rest:
                parts += inside
            case _:
                parts.append(schema)
    return {"allOf": _distinct(parts)}


def _distinct(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def target(ref: str, root: Schema) -> Any:
    """Follow a reference such as #/$defs/Query. One to anywhere else leads to None."""

    def step(place: Any, part: str) -> Any:
        part = part.replace("~1", "/").replace("~0", "~")
        return place[int(part) if isinstance(place, list) else part]

    start, *parts = unquote(ref).split("/")
    try:
        return reduce(step, parts, root) if start == "#" else None
    except (LookupError, TypeError, ValueError):
        return None

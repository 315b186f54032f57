"""Turn a schema into a function that checks a value. fastjsonschema does the work."""

from collections.abc import Callable
from typing import Any, Literal, NoReturn

import fastjsonschema

from agentlab.schema import shapes
from agentlab.schema.shapes import Schema

Origin = Literal["hints", "author", "server"]  # where a schema comes from


def compiled(schema: Schema, origin: Origin) -> Callable[[Any], Any]:
    check: Callable[[Any], Any] = fastjsonschema.compile(
        _before_pydantic(schema) if origin == "hints" else _as_draft_7(schema),
        handlers=dict.fromkeys(("http", "https", "ftp", "file"), _never_fetch),
        use_default=False,
        use_formats=False,
    )
    return check


def readable(schema: Any, root: Schema) -> Any:
    """Leave out each keyword that cannot be checked here, such as a regex that Python lacks."""
    if not isinstance(schema, dict):
        return schema if isinstance(schema, bool) else {}
    hollow = shapes.with_children(schema, lambda child: {})
    kept = {key: schema[key] for key in schema if _can_check(key, hollow[key], root)}
    return shapes.with_children(kept, lambda child: readable(child, root))


def _can_check(key: str, value: Any, root: Schema) -> bool:
    if key == "$ref":
        return isinstance(value, str) and isinstance(shapes.target(value, root), dict | bool)
    try:
        compiled({key: value}, "server")
    except Exception:
        return False
    return key not in ("$id", "id")  # they would change what each reference means


def _before_pydantic(schema: Any) -> Any:
    """Leave the parts of a tuple, and a model inside itself, to the type hint's own check."""
    if not isinstance(schema, dict):
        return schema
    kept = {key: value for key, value in schema.items() if key not in ("$ref", "prefixItems")}
    return shapes.with_children(kept, _before_pydantic)


def _as_draft_7(schema: Any) -> Any:
    """fastjsonschema knows a tuple only as it was written before 2020."""
    if not isinstance(schema, dict):
        return schema
    schema = shapes.with_children(schema, _as_draft_7)
    if isinstance(first := schema.get("prefixItems"), list) and first:
        return schema | {"items": first, "additionalItems": schema.get("items", True)}
    return schema


def _never_fetch(address: str) -> NoReturn:
    raise ValueError(f"its schema refers to {address}; write the definition in the schema itself")

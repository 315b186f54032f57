"""Write a tool's result as the JSON text that goes back to the model."""

import json
from typing import Any


def encode(value: Any, limit: int) -> str:
    """Return `value` as JSON of at most `limit` characters, which says so if it was cut."""
    text = _ENCODER.encode(value)
    if len(text) <= limit:
        return text
    note = f"Cut short: the result had {len(text)} characters. Ask for less."
    key, whole = ("error", value["error"]) if _is_error(value) else ("start", text)
    keep = limit
    while True:  # escaping makes text longer, by an amount that depends on the text
        cut = json.dumps({"truncated": note, key: whole[:keep]}, ensure_ascii=False)
        if len(cut) <= limit or keep == 0:
            return cut
        keep = min(keep - 1, keep * limit // len(cut))


def _is_error(value: Any) -> bool:
    return isinstance(value, dict) and isinstance(value.get("error"), str)


def _jsonable(value: Any) -> Any:
    """Turn a date, set, dataclass or model into what JSON can hold."""
    from pydantic_core import to_jsonable_python  # slow to import, and often not needed

    return to_jsonable_python(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_jsonable)

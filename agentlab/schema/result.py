"""Read a tool's result, or mend one that is too long or that JSON cannot hold as it is."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any


def is_error(text: str) -> bool:
    """Say whether a result, as the model gets it, reports a failure."""
    return text.startswith('{"error"')


def json_or_text(text: str, **hooks: Any) -> Any:
    """Return what a result holds if it is JSON, or else its text. `hooks` go to `json.loads`."""
    try:
        return json.loads(text, **hooks)
    except (ValueError, RecursionError):
        return text


def plain(value: Any, limit: int) -> Any:
    """Turn a date, set, range, dataclass or model into what JSON can hold, and NaN into null.

    A generator or a range is read for `limit` items at most, as it may have no end.
    """
    from pydantic_core import to_jsonable_python  # slow to import, and often not needed

    def unknown(other: Any) -> Any:
        if hasattr(other, "tolist"):  # numpy's arrays and numbers
            return other.tolist()
        if isinstance(other, Iterable):
            return dict(other) if isinstance(other, Mapping) else list(islice(other, limit))
        raise TypeError(f"JSON cannot hold the {type(other).__name__} in its result")

    def as_key(key: Any) -> Any:
        key = plain(key, limit)
        return json.dumps(key) if isinstance(key, list | dict) else key

    match value:
        case float() if not math.isfinite(value):
            return None
        case str() | int() | float() | None:
            return value
        case dict():
            return {as_key(key): plain(item, limit) for key, item in value.items()}
        case list() | tuple():
            return [plain(item, limit) for item in value]
        case Iterator():
            return [plain(item, limit) for item in islice(value, limit)]
    return plain(to_jsonable_python(value, fallback=unknown), limit)


def cut(value: Any, text: str, limit: int) -> str:
    """Return JSON of at most `limit` characters, with the start of `text` and a note."""
    note = f"Cut short: the result had {len(text)} characters. Ask for less."
    failed = isinstance(value, dict) and isinstance(value.get("error"), str)
    keep = limit
    while True:  # escaping makes text longer, by an amount that depends on the text
        if failed:  # "error" stays first, where `is_error` looks for it
            fields = {"error": value["error"][:keep], "truncated": note}
        else:
            fields = {"truncated": note, "start": text[:keep]}
        short = json.dumps(fields, ensure_ascii=False)
        if len(short) <= limit or keep == 0:
            return short
        keep = min(keep - 1, keep * limit // len(short))

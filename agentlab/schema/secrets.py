"""Keep a key that a tool holds out of its schema and its errors."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote, quote_plus

from agentlab.settings import KEY_START

_NAME = re.compile(
    r"key(?!word)|token(?!s)|secret|pass(word|wd|phrase|code)|pwd|credential|cookie|bearer"
    r"|auth(?!or(?!iz))|app_?id|(\b|_)(pin|pass|pw|dsn)(\b|_)",
    re.IGNORECASE,
)
# A known start, a long run of letters and digits, or an address with a password or a query.
_VALUE = re.compile(rf"{KEY_START}|Bearer |(?=[A-Za-z]*\d)[A-Za-z\d]{{16}}|://\S*[@?]")
_SHORTEST = 6  # to hide a text such as "en" would only garble a message
_DEPTH, _WIDTH = 3, 50  # enough for a client's settings, and quick for a table of data


def is_secret(name: str, value: Any) -> bool:
    """Tell whether a value may be a key. To hide a harmless default costs little."""
    if value is None or value == "" or isinstance(value, bool):
        return False
    return bool(_NAME.search(name) or (isinstance(value, str) and _VALUE.search(value)))


def hide(text: str, bound: dict[str, Any], held: dict[str, Any]) -> str:
    """Take out of a message each bound text, and all that may be a key, however deep it lies."""
    found = {value for value in bound.values() if isinstance(value, str)}
    found |= {*_secrets_in("", bound, _DEPTH), *_secrets_in("", held, _DEPTH)}
    for each in sorted((each for each in found if len(each) >= _SHORTEST), key=len, reverse=True):
        raw = each.encode(errors="replace")
        for spelling in (each, repr(each)[1:-1], quote(raw), quote_plus(raw)):
            text = text.replace(spelling, "***")
    return text


def _secrets_in(path: str, value: Any, depth: int) -> Iterator[str]:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str | int):
        if is_secret(path, value):
            yield str(value).removeprefix("Bearer ")
    elif depth and isinstance(value, list | tuple):
        for item in value[:_WIDTH]:
            yield from _secrets_in(path, item, depth - 1)
    elif depth:
        members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        for name, item in list(members.items())[:_WIDTH]:
            yield from _secrets_in(f"{path} {name}", item, depth - 1)

"""Word a failure for the projector: enough to tell mistakes apart, and nothing private."""

import re
import textwrap

from agentlab.classroom.room import protocol
from agentlab.course.verdict import Verdict

_TYPE = "(?:NoneType|bool|bytes|coroutine|dict|float|function|generator|int|list|set|str|tuple)"
_FIELD = "(?:0|1|arguments|choices|content|delta|function|id|message|name|role|tool_calls)"

# Python's own words for what beginners do most. A learner's text matches none of these.
_KNOWN = re.compile(
    "|".join(
        [
            rf"(?<=^KeyError: )'?{_FIELD}'?$",
            rf"(?:'{_TYPE}' )?object is not (?:callable|iterable|subscriptable)",
            rf"'{_TYPE}' object has no attribute(?: '(?:{_FIELD}|append|get|items|json)')?",
            r"(?:list|string|tuple) ind(?:ices must be integers|ex out of range)",
            rf"can only concatenate {_TYPE}",
            rf"(?:Object of type {_TYPE} is )?not JSON serializable",
            rf"the JSON object must be str, bytes or bytearray(?:, not {_TYPE}$)?",
            rf"argument after \*\* must be a mapping(?:, not {_TYPE}$)?",
            r"unexpected keyword argument",
            r"required (?:positional|keyword-only) argument",
            r"(?:too many|not enough) values to unpack",
            r"unhashable type",
            r"unsupported operand type",
        ]
    )
)


def for_the_class(mistake: Verdict) -> tuple[str | None, str | None]:
    """Return a mistake's id and its one line. An exception's type alone would merge too many."""
    raised = str(mistake.id).startswith("raised-")
    if raised and (known := _KNOWN.search(mistake.values.get("error", ""))):
        line = f"{str(mistake.summary).removesuffix('.')}: {known[0]}."
        return f"{mistake.id}: {known[0]}", line
    return mistake.id, mistake.summary


def for_room(mistake: Verdict) -> protocol.Json:
    """Return those two as the fields of a result."""
    id, line = for_the_class(mistake)
    return {"failure": shortened(line or id or ""), "failure_id": id}


def shortened(line: str) -> str:
    return textwrap.shorten(line, protocol.MAX_FAILURE, placeholder=" ...")

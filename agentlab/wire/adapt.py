"""When a model refuses an optional field, change the request so that it can go through.

No table can know every model. Each change is announced, and kept for the rest of the process.
"""

import re

from agentlab.wire.faults import Fault
from agentlab.wire.providers import Json
from agentlab.wire.request import say_once
from agentlab.wire.server import Server

# Each optional field, with the words that a server uses when it refuses it.
_OPTIONAL = {
    "top_p": "top_p",
    "temperature": "temperature",
    "stream_options": "stream_options",
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_effort": "reasoning[ _.]effort|support thinking",
    "reasoning": "reasoning is mandatory",
    "thinking": r"thinking\.(type|enabled|disabled)|support thinking",
}
_NO_EFFORT_WITH_TOOLS, _NEWER_LENGTH_FIELD = "no effort with tools", "newer length field"

_learned: dict[tuple[str, str], set[str]] = {}


def apply(server: Server, body: Json) -> Json:
    """Return the body with what this server and model have taught us so far."""
    lessons = _learned.get((server.base_url, server.model), set())
    body = {field: value for field, value in body.items() if _lesson(field, value) not in lessons}
    if _NO_EFFORT_WITH_TOOLS in lessons and "tools" in body:
        body["reasoning_effort"] = "none"
    if _NEWER_LENGTH_FIELD in lessons and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    return body


def learn(server: Server, body: Json, fault: Fault) -> None:
    """Take note of a refusal, if it names something that we can change."""
    if fault.status not in (400, 422):
        return
    words = fault.words.lower()
    if "tools" in body and all(word in words for word in ("reasoning_effort", "tool", "none")):
        lesson, change = _NO_EFFORT_WITH_TOOLS, "takes tools only with reasoning_effort none"
    elif "max_tokens" in body and re.search("use .?max_completion_tokens", words):
        lesson, change = _NEWER_LENGTH_FIELD, "wants max_completion_tokens, not max_tokens"
    else:
        refused = [f for f, sign in _OPTIONAL.items() if f in body and re.search(sign, words)]
        if not refused:
            return
        lesson, change = _lesson(refused[0], body[refused[0]]), f"refused {refused[0]}"
    _learned.setdefault((server.base_url, server.model), set()).add(lesson)
    say_once(f"{server.model} {change}, so the request was changed to suit. It said: {fault.words}")


def _lesson(field: str, value: object) -> str:
    """A model that refuses one value may take another, so remember the pair."""
    return f"{field}={value}" if field in _OPTIONAL else ""

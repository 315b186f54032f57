"""When a model refuses an optional field, change the request so that it can go through.

No table can know every model. A change is announced, and kept until the program ends.
"""

import re

from agentlab.wire.faults import Fault
from agentlab.wire.providers import ADAPTIVE, Json
from agentlab.wire.server import Server
from agentlab.wire.trace import log

# Each optional field, with the words that a server uses when it refuses it.
_OPTIONAL = {
    "top_p": "top_p",
    "temperature": "temperature",
    "response_format": "response[ _]format|json[ _]schema|structured output"
    r"|(output_config|text)\.format|compiled grammar|schema is too complex",
    "tool_choice": "forces tool use",
    "stream_options": "stream_options",
    "chat_template_kwargs": "chat_template_kwargs",
    "reasoning_summary": "reasoning[ _.]summar",
    "reasoning_effort": "reasoning[ _.]effort|support thinking|value: '(none|minimal|low|high)' is",
    "reasoning": "reasoning is mandatory",
    "thinking": r"thinking\.(type|enabled|disabled)|support thinking|adaptive thinking",
    "output_config": r"output_config\.effort|support the effort",
}
_NO_EFFORT_WITH_TOOLS, _NEWER_LENGTH_FIELD = "no effort with tools", "newer length field"
_ADAPTIVE = "adaptive thinking"

learned: dict[tuple[str, str], set[str]] = {}  # for each address and model


def apply(lessons: set[str], body: Json) -> None:
    """Change a body to suit what a server and its model have taught us."""
    for field in [field for field, value in body.items() if _lesson(field, value) in lessons]:
        del body[field]
    if _NO_EFFORT_WITH_TOOLS in lessons and "tools" in body:
        body["reasoning_effort"] = "none"
    if _NEWER_LENGTH_FIELD in lessons and "max_tokens" in body:
        body["max_completion_tokens"] = body.pop("max_tokens")
    if _ADAPTIVE in lessons and (budget := body.get("thinking", {}).get("budget_tokens")):
        body |= ADAPTIVE["full" if budget > 1024 else "low"]


def learn(server: Server, body: Json, fault: Fault) -> str | None:
    """Change the body to suit a refusal. Return the lesson, or None if nothing could change."""
    found = _read_refusal(body, fault.words.lower(), server.protocol)
    if fault.status not in (400, 422) or not found:
        return None
    lesson, change = found
    known, refused = learned.setdefault((server.url, server.model), set()), dict(body)
    apply(known | {lesson}, body)
    if body == refused:
        return None
    if lesson not in known:
        known.add(lesson)
        log.warning(
            f"{server.model} {change}, so the request was changed to suit. It said: {fault.words}"
        )
    return lesson


def forget(server: Server, lessons: set[str]) -> None:
    learned.get((server.url, server.model), set()).difference_update(lessons)


def _read_refusal(body: Json, words: str, protocol: str) -> tuple[str, str] | None:
    """Return the lesson to draw, and how to say it."""
    if "tools" in body and all(word in words for word in ("reasoning_effort", "tool", "none")):
        return (
            _NO_EFFORT_WITH_TOOLS,
            "takes tools with reasoning only by AGENTLAB_PROTOCOL=responses",
        )
    has_budget = "budget_tokens" in str(body.get("thinking"))
    if (
        protocol == "messages"
        and has_budget
        and re.search(r"use .?thinking\.type\.adaptive", words)
    ):
        return _ADAPTIVE, "wants adaptive thinking"
    if "max_tokens" in body and re.search("use .?max_completion_tokens", words):
        return _NEWER_LENGTH_FIELD, "wants max_completion_tokens, not max_tokens"
    for field, sign in _OPTIONAL.items():
        if field in body and re.search(sign, words):
            return _lesson(field, body[field]), f"refused {field}"
    return None


def _lesson(field: str, value: object) -> str:
    """A model that refuses one value may take another, so remember the pair."""
    return f"{field}={value}" if field in _OPTIONAL else ""

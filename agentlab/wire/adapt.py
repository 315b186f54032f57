"""When a model refuses an optional field, change the request so that it can go through.

No table can know every model. A change that works is announced, and kept until the program ends.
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


class Adapter:
    """Adapts one request. A change is only a guess until `keep` says that it worked."""

    def __init__(self, server: Server, wanted: Json) -> None:
        self._server, self._wanted = server, wanted
        self._lessons = set(_learned.get((server.base_url, server.model), ()))
        self._notices: list[str] = []

    def body(self) -> Json:
        """Return the body to send, given what this server and model have taught us so far."""
        body = {f: v for f, v in self._wanted.items() if _lesson(f, v) not in self._lessons}
        if _NO_EFFORT_WITH_TOOLS in self._lessons and "tools" in body:
            body["reasoning_effort"] = "none"
        if _NEWER_LENGTH_FIELD in self._lessons and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        return body

    def learn(self, fault: Fault) -> bool:
        """Take note of a refusal. Return True if there is now a different body to try."""
        sent = self.body()
        if fault.status in (400, 422) and (found := _read_refusal(sent, fault.words.lower())):
            lesson, change = found
            self._lessons.add(lesson)
            notice = f"{self._server.model} {change}, so the request was changed to suit."
            self._notices.append(f"{notice} It said: {fault.words}")
        return self.body() != sent

    def keep(self) -> None:
        for notice in self._notices:
            _learned[self._server.base_url, self._server.model] = self._lessons
            say_once(notice)


def _read_refusal(body: Json, words: str) -> tuple[str, str] | None:
    """Return the lesson to draw, and how to say it."""
    if "tools" in body and all(word in words for word in ("reasoning_effort", "tool", "none")):
        return _NO_EFFORT_WITH_TOOLS, "takes tools only with reasoning_effort none"
    if "max_tokens" in body and re.search("use .?max_completion_tokens", words):
        return _NEWER_LENGTH_FIELD, "wants max_completion_tokens, not max_tokens"
    for field, sign in _OPTIONAL.items():
        if field in body and re.search(sign, words):
            return _lesson(field, body[field]), f"refused {field}"
    return None


def _lesson(field: str, value: object) -> str:
    """A model that refuses one value may take another, so remember the pair."""
    return f"{field}={value}" if field in _OPTIONAL else ""

"""The model that a check plays: it follows a script, and keeps the requests that it got."""

import secrets
from collections.abc import Callable, Iterator
from typing import TypeAlias

from agentlab.course.hints import Json, expect_valid_history
from agentlab.course.verdict import NotYet, expect
from agentlab.servers.chat import Refusal, Request
from agentlab.servers.transport import Handler
from agentlab.testing import call

__all__ = ["ScriptedModel", "call", "offers_tools", "unique"]

# Text, a list of calls, a whole message, a stream's chunks, or a function that gives one.
Reply: TypeAlias = str | list[Json] | Json | Iterator[Json]
Step: TypeAlias = Reply | Callable[[Request], Reply]

_MAX_REQUESTS = 60  # far above any sensible round limit


def unique(text: str) -> str:
    """Add a random mark to a question or an answer, so that no canned reply can match it."""
    return f"{text} ({secrets.token_hex(2)})"


def offers_tools(request: Json) -> bool:
    """Say whether this request lets the model call a tool."""
    return bool(request.get("tools")) and request.get("tool_choice") != "none"


class ScriptedModel:
    # Set by the judge: gives another stand-in, such as a tracker, an address for this check.
    serve: Callable[[Handler], str]

    def __init__(self) -> None:
        self.name = f"scripted-{secrets.token_hex(2)}"
        self.api_key = f"not-a-real-key-{secrets.token_hex(2)}"
        self.requests: list[Request] = []  # since the last `play`
        # A hint cannot be raised across HTTP, so it waits here and outranks the check's own.
        self.problem: NotYet | None = None
        self.refused = 0
        self._steps: list[Step] | None = None
        self._then: Step | None = None
        self._strict = True

    def play(self, *steps: Step, then: Step | None = None, strict: bool = True) -> None:
        """Answer the next requests with `steps`, one each, and any more with `then`.

        With `strict=False`, a history that a real provider would refuse is let through.
        """
        self.requests = []
        self._steps, self._then, self._strict = list(steps), then, strict

    def respond(self, request: Request) -> Json | Iterator[Json]:
        self.requests.append(request)
        if self.problem is None:
            try:
                return self._reply(request)
            except NotYet as hint:
                self.problem = hint
        self.refused += 1
        raise Refusal(str(self.problem))

    def _reply(self, request: Request) -> Json | Iterator[Json]:
        if self._steps is None:
            raise NotYet(
                "Your file asks the model something as soon as it is imported.\n"
                'Move that code under `if __name__ == "__main__":`.',
                id="asks-on-import",
            )
        expect(
            len(self.requests) <= _MAX_REQUESTS,
            "Your code sent {limit} requests for one question, and was still going.\n"
            "A model may never stop by itself, so the loop needs a limit, such as 5 rounds.",
            id="too-many-requests",
            limit=_MAX_REQUESTS,
        )
        expect(
            isinstance(request.get("messages"), list) and request["messages"],
            'The body of your request needs "messages": a list of one or more messages.',
            id="messages-missing",
        )
        if self._strict:
            expect_valid_history(request["messages"])
        step = self._steps.pop(0) if self._steps else self._then
        if step is None:
            raise NotYet(
                "The model had given its answer, but your code sent another request.\n"
                "When a reply has no tool calls, return its content.",
                id="request-after-answer",
            )
        reply = step(request) if callable(step) else step
        if isinstance(reply, str):
            return {"role": "assistant", "content": reply}
        if isinstance(reply, list):
            expect(
                offers_tools(request),
                "The model needed a tool, but request {number} offered none.\n"
                "It can only call the tools that come with that same request.",
                id="tools-not-offered",
                number=len(self.requests),
            )
            return {"role": "assistant", "content": None, "tool_calls": reply}
        return reply

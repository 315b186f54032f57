"""The checkpoint for module 01. Run it with `agentlab check 01`."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from unittest.mock import patch

import httpx

from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    expect,
    expect_answer,
    expect_question,
    text_of,
    todo,
    unique,
    with_role,
)

DEFAULT_TIMEOUT = 5
HELPERS = ["agentlab.llm.chat", "agentlab.llm.achat", "agentlab.course.helpers"]


@todo(1, helpers=HELPERS)
def test_the_request_is_sent(agent: ModuleType, model: ScriptedModel) -> None:
    question = unique("What is a language model?")
    model.play("A program that continues text.", strict=False)
    try:
        with watching_timeouts() as timeouts:
            ask(agent, model, question)
    except httpx.UnsupportedProtocol:
        raise NotYet(
            "Your URL does not start with the server's address.\n"
            'Is there an f before its quotes? Write f"{server.base_url}/chat/completions".',
            id="url-incomplete",
        ) from None
    except Exception as error:
        if not model.requests or isinstance(error, httpx.HTTPError):
            raise
        # Once the request is out, reading its reply is a matter for TODO 2.
        expect(
            not (isinstance(error, NameError) and "'response'" in str(error)),
            "Your request went out, but the lines after it cannot find its result.\n"
            "Keep it: response = httpx.post(...)",
            id="response-not-kept",
        )
    expect(
        model.requests,
        "Your code sent no request to the model.\nPOST one with httpx.post.",
        id="no-request",
    )
    request = model.requests[0]
    expect(
        request.get("model") == model.name,
        'The "model" in your request is {model}.\n'
        "Send server.model, so that your code follows the settings.",
        id="wrong-model",
        model=brief(request.get("model")),
    )
    if question not in str(request["messages"]):  # a wrong role is for TODO 3's check to name
        expect_question(request, question)
    expect(
        request.headers.get("Authorization") == f"Bearer {model.api_key}",
        "Your request did not carry the API key, so a hosted provider would refuse it.\n"
        "Pass headers=server.headers.",
        id="key-missing",
    )
    expect(
        all(seconds is None or seconds > DEFAULT_TIMEOUT for seconds in timeouts),
        "Your request gives up within 5 seconds, and a real model often needs longer.\n"
        "Pass timeout=300.",
        id="timeout-too-short",
    )


@todo(2, helpers=HELPERS)
def test_the_text_is_returned(agent: ModuleType, model: ScriptedModel) -> None:
    for question in ("Say hello.", "Say it again."):
        text = unique("Hello!")
        model.play(text, strict=False)
        try:
            expect_answer(ask(agent, model, question), text)
        except (TypeError, LookupError) as error:
            raise NotYet(
                "Your code raised {error} while it read the reply.\n"
                'Call response.json(), with its brackets. In that, "choices" is a list: take [0].\n'
                'Then take "message", and then "content". Run with --wire to see the reply.',
                id="reply-misread",
                error=repr(error),
            ).with_traceback(error.__traceback__) from None


@todo(3, helpers=HELPERS)
def test_a_system_message_comes_first(agent: ModuleType, model: ScriptedModel) -> None:
    question, text = unique("Who are you?"), unique("Your assistant.")
    model.play(text)
    expect_answer(agent.answer(question), text)
    request = model.requests[0]
    system = with_role(request, "system")
    expect(
        system,
        'Your request has no message with the role "system".\n'
        "That message is where you tell the model who it is.",
        id="system-missing",
    )
    expect(
        request["messages"][0] in system,
        "Your system message is not the first in the list.\nPut it before the question.",
        id="system-not-first",
    )
    expect(
        text_of(system[0]).strip(". \n"),
        'Your system message says nothing.\nPut your instructions in its "content".',
        id="system-empty",
    )
    expect_question(request, question)


def ask(agent: ModuleType, model: ScriptedModel, question: str) -> object:
    """If no request gets out, the fault may be in TODO 3's message. Try without that."""
    try:
        return agent.answer(question)
    except Exception:
        if model.requests or not hasattr(agent, "ask"):
            raise
    return agent.ask([{"role": "user", "content": question}])


@contextmanager
def watching_timeouts() -> Iterator[list[float | None]]:
    """Note how long each request would wait. Finding out with a slow reply would take seconds."""
    timeouts: list[float | None] = []
    send = httpx.HTTPTransport.handle_request

    def watched(self: httpx.HTTPTransport, request: httpx.Request) -> httpx.Response:
        timeouts.append(request.extensions.get("timeout", {}).get("read"))
        return send(self, request)

    with patch.object(httpx.HTTPTransport, "handle_request", watched):
        yield timeouts

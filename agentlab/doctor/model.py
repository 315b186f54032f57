"""Check that the model is there, and that it can call a tool. Nothing is ever downloaded."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from logging.handlers import BufferingHandler
from typing import Any

from agentlab import conference, llm, prompts, settings, tools
from agentlab.doctor.finding import Finding, fail, ok, warn
from agentlab.registry import Toolbox
from agentlab.servers.builtin import runtime

_PRACTICE = "To carry on meanwhile, make AGENTLAB_PROVIDER=practice the only line of .env."
_STRONGER = f"Choose a model that can call tools: see site/choosing-a-model.md.\n{_PRACTICE}"
_SESSION = "S03"


def health() -> Iterator[Finding]:
    provider = settings.load().provider
    if provider == "builtin" and (problem := runtime.problem()):
        yield fail(problem, _PRACTICE)
        return
    with _quiet():
        found = llm.health()
    if found.state == "ready":
        yield ok(found.detail)
    elif found.state == "loading":
        yield fail(found.detail, "Wait until it has loaded.")
    elif provider == "builtin" and found.state == "no_model":
        yield fail(found.detail.partition(" Run ")[0], f"Run: agentlab model pull\n{_PRACTICE}")
    elif provider == "transformers" and "not downloaded" in found.detail:
        yield fail(found.detail, f'Run: agentlab ask "Hello!"\n{_PRACTICE}')
    else:
        yield fail(found.detail, _PRACTICE)


def tool_call() -> Iterator[Finding]:
    with conference.keeping_to_lumen("The doctor's question"):
        yield from _tool_call()


def _tool_call() -> Iterator[Finding]:
    """Module 02 in small: the model asks for a tool, and then answers from its result."""
    if settings.load().provider != "practice":
        yield Finding("wait", "Asking the model. On a laptop this can take a minute or two.")
    box, start = Toolbox([tools.get_session]), time.monotonic()
    speaker = tools.get_session(_SESSION)["speakers"][0]
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": prompts.WITH_TOOLS},
        {"role": "user", "content": f"Who speaks in {_SESSION}?"},
    ]
    try:
        with _quiet() as notices:
            reply = llm.chat(messages, box.schemas)
            messages.append(reply)
            calls = reply.get("tool_calls") or []
            for call in calls:
                result = box.execute(call["function"]["name"], call["function"]["arguments"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
            if calls:
                reply = llm.chat(messages, box.schemas)
    except llm.LLMError as error:
        yield fail(str(error), _PRACTICE)
        return

    seconds, answer = time.monotonic() - start, reply["content"] or ""
    results = [json.loads(each["content"]) for each in messages if each["role"] == "tool"]
    if not calls:
        yield fail(f"The model called no tool. It said: {answer!r}", _why_no_call(reply))
    elif not any(result.get("id") == _SESSION for result in results):
        asked = f"{calls[0]['function']['name']} {calls[0]['function']['arguments']}"
        yield fail(f"The model should have looked up {_SESSION}, but called {asked}", _STRONGER)
    elif speaker.split()[-1].lower() not in answer.lower():
        yield warn(
            f"The call worked, but the answer does not name {speaker}. It said: {answer!r}",
            "Expect wrong answers. `agentlab check --all --live` shows which.",
        )
    elif answer.startswith("[scripted]"):
        yield ok("get_session was called, by a script. No real model was tested.")
    else:
        yield ok(f"It called get_session and answered from the result, in {seconds:.0f} s.")
    for notice in dict.fromkeys(record.getMessage() for record in notices):
        yield warn(notice, "Nothing, unless you keep seeing it.")


def _why_no_call(reply: Any) -> str:
    if settings.load().tool_choice == "none":
        return "Take AGENTLAB_TOOL_CHOICE=none out of your settings."
    if reply.finish_reason == "length":
        return "The reply was cut off. Raise AGENTLAB_MAX_TOKENS, or take it out of .env."
    return _STRONGER


@contextmanager
def _quiet() -> Iterator[list[logging.LogRecord]]:
    """Let nothing reach the terminal unhidden: a notice can quote a server, or name a path."""
    log, notices = logging.getLogger("agentlab"), BufferingHandler(capacity=1000)
    notices.setLevel(logging.WARNING)
    before = log.handlers, log.propagate
    log.handlers, log.propagate = [notices], False
    try:
        with redirect_stderr(StringIO()):
            yield notices.buffer
    finally:
        log.handlers, log.propagate = before

"""What earlier modules had you write, for the starters of a homework copy to import.

In the public course those starters spell it out, which would give away the earlier exercise.
"""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Any

import httpx

from agentlab import console, llm, tools

Json = dict[str, Any]

OUT_OF_ROUNDS = "I ran out of rounds."
_NO_MORE_TOOLS = "No more tools. Asking for an answer from the results so far."


def post_streaming(body: Json) -> AbstractContextManager[httpx.Response]:
    """Send a chat request to the model's server, and give the response while it is arriving."""
    to = llm.connect()
    address = to.base_url + "/chat/completions"
    return httpx.stream(
        "POST", address, json=body, headers=to.headers, timeout=300, trust_env=not to.is_local
    )


def message(role: str, content: str) -> Json:
    return {"role": role, "content": content}


def name_and_arguments(call: Json) -> tuple[str, str]:
    """Return the tool that a call asks for, and its arguments as JSON text."""
    asked = call["function"]
    return asked["name"], asked["arguments"]


def result_message(call: Json, result: str) -> Json:
    """Return the message that carries a call's result back to the model."""
    return message("tool", result) | {"tool_call_id": call["id"]}


def run_call(call: Json, execute: Callable[[str, str], str] = tools.execute) -> Json:
    """Run one call, show it, and return the message that carries its result or its error."""
    asked = name_and_arguments(call)
    console.tool(*asked)
    console.result(outcome := execute(*asked))
    return result_message(call, outcome)


def last_answer(messages: list[Json], **options: Any) -> str:
    """Get an answer from a model that is still calling tools. The options are `llm.chat`'s."""
    console.note(_NO_MORE_TOOLS)
    return llm.chat(messages, **options)["content"] or OUT_OF_ROUNDS


async def alast_answer(messages: list[Json]) -> str:
    console.note(_NO_MORE_TOOLS)
    return (await llm.achat(messages))["content"] or OUT_OF_ROUNDS


def loop(
    messages: list[Json],
    ask: Callable[[list[Json]], Json],
    run: Callable[[Json], Json],
    max_rounds: int,
    give_up: Callable[[list[Json]], str] = last_answer,
) -> str:
    """Return the model's answer. Every reply and result is added to `messages`.

    `ask(messages)` gets a reply, and `run(call)` gives the message with a call's result.
    If there is no answer after `max_rounds`, `give_up(messages)` supplies one.
    """
    for _round in range(max_rounds):
        said = ask(messages)
        results = [run(call) for call in said.get("tool_calls") or []]
        messages += [said, *results]  # together, so that an error leaves no call unanswered
        if not results:
            return str(said["content"])
    text = give_up(messages)
    messages.append(message("assistant", text))
    return text


async def aloop(
    messages: list[Json],
    ask: Callable[[list[Json]], Awaitable[Json]],
    run: Callable[[Json], Awaitable[Json]],
    max_rounds: int,
) -> str:
    """`loop`, for an `ask` and a `run` that are async."""
    for _round in range(max_rounds):
        said = await ask(messages)
        results = [await run(call) for call in said.get("tool_calls") or []]
        messages += [said, *results]
        if not results:
            return str(said["content"])
    text = await alast_answer(messages)
    messages.append(message("assistant", text))
    return text

"""The checkpoint for module 09. Run it with `agentlab check 09`.

Concurrency is not timed. The check counts how many calls have started when the first one ends.
"""

import asyncio
import inspect
import itertools
import random
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any
from unittest.mock import patch

from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_answer,
    expect_encoded_once,
    expect_question,
    expect_results,
    offers_tools,
    text_of,
    todo,
    unique,
    with_role,
)
from agentlab.errors import AgentlabError
from agentlab.processor import RequestProcessor
from agentlab.registry import Toolbox

Json = dict[str, Any]

# The processor runs agentlab.loop too, which is what TODO 4 asks for.
HELPERS = ["agentlab.loop", "agentlab.course.helpers.loop", "agentlab.course.helpers.aloop"]
MOST_TRIES = 10


@todo(1, helpers=HELPERS)
async def test_a_call_always_gives_a_result(agent: ModuleType, model: ScriptedModel) -> None:
    be_patient(agent)
    for each in (some_sum(), call("divide", a=7, b=0)):
        with explaining(
            "context manager protocol", "with-not-async", "Write `async with`, not `with`."
        ):
            message = await agent.run_call(each)
        expect_text(content_of(message))
        expect_results({"messages": [message]}, [each], agent.TOOLBOX.execute)

    booked = []

    async def book_seat() -> None:
        """Book one seat."""
        booked.append(True)

    vars(agent)["TOOLBOX"] = Toolbox([book_seat])
    await agent.run_call(call("book_seat"))
    expect(
        len(booked) < 2,
        "The tool answered in time, and your code ran it again.\n"
        "Keep what aexecute gives as `result`. Try again only after a TimeoutError.",
        id="tool-ran-twice",
    )

    tries = []

    async def count_seats() -> str:
        """Count the free seats."""
        tries.append(True)
        if len(tries) <= MOST_TRIES:
            await asyncio.sleep(0.3)  # an event loop fires its timers in order, however busy it is
        return "too late"

    vars(agent).update(TOOLBOX=Toolbox([count_seats]), TOOL_TIMEOUT=0.001)
    try:
        result = content_of(await agent.run_call(call("count_seats")))
    except TimeoutError:
        raise NotYet(
            "A tool timed out, and the TimeoutError ended the whole run.\n"
            "Put `try` around the whole `async with`, and make the error the result.",
            id="timeout-not-caught",
        ) from None
    expect(
        len(tries) <= MOST_TRIES,
        "A tool timed out {most} times in a row, and your code was still trying it.\n"
        "Some tools never answer. After a few tries, make the error the result.",
        id="never-gives-up",
        most=MOST_TRIES,
    )
    expect_text(result)
    expect_encoded_once(result, "a tool that timed out")
    expect(
        "too late" not in result,
        "A tool took longer than TOOL_TIMEOUT, and your code waited for it all the same.\n"
        "Every try needs asyncio.timeout(TOOL_TIMEOUT) around it, and aexecute, not execute.",
        id="no-timeout",
    )
    expect(
        "error" in result.lower(),
        "A tool timed out, and the result was {result}.\n"
        'Give json.dumps a dict with the key "error", so the model knows that the call failed.',
        id="timeout-not-reported",
        result=brief(result),
    )


@todo(2, helpers=HELPERS)
async def test_the_calls_overlap(agent: ModuleType, model: ScriptedModel) -> None:
    be_patient(agent)
    calls, watch = [some_sum() for _ in range(random.randint(3, 5))], Overlap(agent)
    with (
        explaining(
            "unhashable type: 'list'",
            "gather-given-a-list",
            "gather takes separate arguments: write gather(*my_list).",
        ),
        explaining(
            "unhashable type: 'dict'",
            "gather-given-results",
            "gather got dicts, not work to start. Give it each run_call(call), with no `await`.",
        ),
    ):
        messages = await agent.run_calls(calls)
    expect(
        isinstance(messages, list | tuple) and all(isinstance(each, dict) for each in messages),
        "run_calls returned {messages}, which is not a list of messages.\n"
        "Return what you get from `await asyncio.gather(...)`.",
        id="not-a-list-of-messages",
        messages=brief(messages),
    )
    expect(
        sorted(each["tool_call_id"] for each in messages) == sorted(each["id"] for each in calls),
        "There were {count} calls, but run_calls did not return one message for each.\n"
        "Give every call to run_call, once.",
        id="message-count",
        count=len(calls),
    )
    expect(
        watch.started_at_first_end == len(calls),
        "When the first call ended, {started} of {count} had started.\n"
        "An `await` in a loop waits for each in turn. Give every run_call to one asyncio.gather.",
        id="calls-one-by-one",
        started=watch.started_at_first_end,
        count=len(calls),
    )


@todo(3, helpers=HELPERS)
async def test_the_async_loop(agent: ModuleType, model: ScriptedModel) -> None:
    be_patient(agent)
    text, other_work = unique("Hello!"), asyncio.Event()
    model.play(text)
    asyncio.get_running_loop().call_soon(other_work.set)
    with explaining("'coroutine' object", "await-missing", "Put `await` in front of llm.achat."):
        expect_answer(await agent.by_hand(unique("Hello?")), text)
    expect(
        other_work.is_set(),
        "Nothing else could run while your code waited for the model.\n"
        "Use `await llm.achat(...)`. llm.chat blocks the event loop.",
        id="blocks-event-loop",
    )

    watch = Overlap(agent)
    with (
        explaining(
            "string indices", "reply-for-calls", 'Give run_calls the list in reply["tool_calls"].'
        ),
        explaining(
            "is a list",
            "results-appended",
            "run_calls gives several messages. Add them with `extend`.",
        ),
    ):
        await expect_two_rounds(agent, model, "by_hand", unique("What do the tickets cost?"))
    expect(
        watch.started_at_first_end == 2,
        "The model made two calls in one round, and your loop did not run them together.\n"
        "Give them all to run_calls.",
        id="round-not-concurrent",
    )

    remark = unique("Let me add that up.")
    model.play({"role": "assistant", "content": remark, "tool_calls": [some_sum()]}, text)
    expect(
        await agent.by_hand("What is the total?") != remark,
        "The model said a few words beside its call, and your code took them for the answer.\n"
        'A reply may have both. It is the answer only if it has no "tool_calls".',
        id="remark-returned",
    )

    model.play(then=lambda request: [some_sum()] if offers_tools(request) else text)
    expect_answer(await agent.by_hand("Keep adding."), text)
    rounds = sum(map(offers_tools, model.requests))
    expect(
        rounds <= agent.MAX_ROUNDS,
        "The model kept calling tools, and got {rounds} rounds.\nStop after MAX_ROUNDS.",
        id="no-round-limit",
        rounds=rounds,
    )
    expect(
        rounds == agent.MAX_ROUNDS,
        "The model was still calling tools, and got only {rounds} rounds.\n"
        "Allow it MAX_ROUNDS. range(MAX_ROUNDS) starts at 0, and has just that many.",
        id="too-few-rounds",
        rounds=rounds,
    )


@todo(4)
async def test_the_processor_does_the_same(agent: ModuleType, model: ScriptedModel) -> None:
    vars(agent)["EVENT"] = event = unique("Lumen AI Summit")
    process, asked = RequestProcessor.process, []

    def watched(*given: Any, **values: object) -> object:
        asked.append(values)
        return process(*given, **values)

    with (
        patch.object(RequestProcessor, "process", watched),
        explaining(
            "A tool is a function",
            "toolbox-in-a-list",
            "Pass TOOLBOX as it is, with no brackets around it.",
        ),
        explaining(
            "process() takes",
            "values-not-named",
            "Name each value: process(event=..., question=...).",
        ),
    ):
        await expect_two_rounds(agent, model, "with_processor", unique("What do the tickets cost?"))
    expect(
        asked,
        "with_processor gave the answer, but no processor was asked for it.\n"
        "Make a RequestProcessor, and await its process(...).",
        id="processor-not-used",
    )
    expect(
        any(event in text_of(message) for message in with_role(model.requests[0], "system")),
        "Your request has no system message with EVENT in it.\n"
        "Give PromptBuilder system=SYSTEM, and give process event=EVENT.",
        id="system-missing",
    )

    question, text = unique('Is {event} the same as {"a": 1}?'), unique("No.")
    model.play(text)
    try:
        await agent.with_processor(question)
    except AgentlabError:
        raise NotYet(
            "The question had braces in it, and your code read them as part of a template.\n"
            'Keep user="{question}" as it is, with no f in front, and pass question=question.',
            id="question-as-template",
        ) from None
    expect_question(model.requests[0], question)


def be_patient(agent: ModuleType) -> None:
    """The limit is the learner's choice, and a short one must not fail on a busy computer."""
    vars(agent)["TOOL_TIMEOUT"] = 30


class Overlap:
    """Stands in front of run_call, and gives the other calls every chance to start."""

    def __init__(self, agent: ModuleType) -> None:
        self.started = self.started_at_first_end = 0
        self._run_call = agent.run_call
        vars(agent)["run_call"] = self.run_call

    async def run_call(self, each: Json) -> Any:
        self.started += 1
        for _ in range(20):
            await asyncio.sleep(0)  # one turn for every other task
        self.started_at_first_end = self.started_at_first_end or self.started
        return await self._run_call(each)


async def expect_two_rounds(
    agent: ModuleType, model: ScriptedModel, function: str, question: str
) -> None:
    rounds = [[some_sum(), call("divide", a=7, b=0)], [some_sum()]]
    text = unique("That is the total.")
    model.play(*rounds, text)
    with explaining(
        "'coroutine' object",
        "await-missing",
        "A call to an async function has no `await` in front.",
    ):
        expect_answer(await getattr(agent, function)(question), text)
    for done, request in enumerate(model.requests):
        expect_question(request, question)
        expect_results(request, list(itertools.chain(*rounds[:done])), agent.TOOLBOX.execute)


@contextmanager
def explaining(words: str, id: str, advice: str) -> Iterator[None]:
    """Add advice to an error that says little to someone new to async."""
    try:
        yield
    except (TypeError, AttributeError, AgentlabError) as error:
        expect(words not in str(error), advice + "\nThe error was: {error}", id, error=error)
        raise


def content_of(message: Any) -> Any:
    expect(
        isinstance(message, dict),
        "run_call returned {message}, which is not a message.\n"
        "Set `result`, and do not return it. The lines after yours put it in a message.",
        id="not-a-message",
        message=brief(message),
    )
    return message["content"]


def expect_text(result: object) -> None:
    expect(
        not inspect.isawaitable(result),
        "`result` is a coroutine: a call that has not run yet.\nPut `await` in front of it.",
        id="result-not-awaited",
    )
    expect(
        isinstance(result, str),
        "`result` is {result}, but a message holds text.\nUse json.dumps.",
        id="result-not-text",
        result=brief(result),
    )


def some_sum() -> Json:
    return call("add", a=random.randint(100, 9999), b=random.randint(100, 9999))

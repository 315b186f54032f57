"""The checkpoint for module 03. Run it with `agentlab check 03`."""

import itertools
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from agentlab import conference, tools
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    call,
    expect,
    expect_answer,
    expect_question,
    expect_results,
    offers_tools,
    todo,
    unique,
)

Calls = list[dict[str, Any]]

LOOPS = ("loop", "aloop", "last_answer", "alast_answer")
HELPERS = ["agentlab.loop", *(f"agentlab.course.helpers.{name}" for name in LOOPS)]


@todo(1, helpers=HELPERS)
def test_the_loop_runs_until_the_answer(agent: ModuleType, model: ScriptedModel) -> None:
    has_repeat_check = is_repeat_works(agent)
    if not has_repeat_check:
        switch_off_is_repeat(agent)
    text = unique("Hello!")
    model.play(text)
    try:
        expect_answer(agent.answer(unique("Hello?")), text)
    except KeyError as error:
        if error.args != ("tool_calls",):
            raise
        raise NotYet(
            'The model gave a plain answer, which has no key "tool_calls".\n'
            'Test with reply.get("tool_calls"), which gives None when the key is missing.',
            id="tool-calls-assumed",
        ).with_traceback(error.__traceback__) from None

    session = random.choice(conference.load().sessions)
    rounds = [
        [call("list_sessions", day=session.day, level=session.level)],
        [details("S99"), details(session.id)],  # there is no S99
        [call("get_speaker", name=session.speakers[0])],
    ]
    question, text = unique(f"Who gives {session.title}?"), unique("Here is what I found.")
    later = iter(rounds[1:])
    model.play(rounds[0], then=lambda request: next(later, text) if offers_tools(request) else text)
    with naming_a_list_for_a_message("is_repeat takes the reply first, and then the messages."):
        returned = agent.answer(question)
    expect(
        len(model.requests) > len(rounds),
        "The model needed {needed} rounds of tools, but your code stopped in round "
        "{reached}.\n"
        "Keep going until a reply has no tool calls, even when a tool gives an error.\n"
        "Offer the tools in every round. If you lowered MAX_ROUNDS, put it back.",
        id="stopped-early",
        needed=len(rounds),
        reached=sum(map(offers_tools, model.requests)),
    )
    for done, request in enumerate(model.requests):
        expect_question(request, question)
        expect_results(request, list(itertools.chain(*rounds[:done])), tools.execute)
    expect_answer(returned, text)

    rounds_offered(agent, model, endless())  # the model itself says if there is no limit
    if has_repeat_check:
        same = ([details(session.id)] for _ in itertools.count())
        expect(
            rounds_offered(agent, model, same) <= 3,  # TODO 2 may offer tools by mistake
            "Your is_repeat works, but the loop went on when the model repeated a call.\n"
            "In the loop, before you append the reply: if is_repeat(reply, messages), `break`.",
            id="repeat-ignored",
        )


@todo(2, helpers=HELPERS)
def test_out_of_rounds_it_asks_without_tools(agent: ModuleType, model: ScriptedModel) -> None:
    switch_off_is_repeat(agent)
    first = [details(some_ids(1)[0])]
    converse(agent, model, itertools.chain([first], endless()))
    expect_results(model.requests[-1], first, tools.execute)


@todo(3, helpers=HELPERS)
def test_a_repeat_ends_the_loop(agent: ModuleType, model: ScriptedModel) -> None:
    a, b, c, d, e, f = some_ids(6)
    with naming_a_list_for_a_message("calls_in takes one message at a time."):
        made = converse(agent, model, ([details(a)] for _ in itertools.count()))
    expect(
        made <= 2,
        "The model asked for {session} {made} times, and your code kept offering it tools.\n"
        "is_repeat must return True here. Print the earlier calls that it collects.\n"
        "They should be one flat list of (name, arguments): use `extend`, not `append` or `=`.",
        id="repeat-not-noticed",
        session=a,
        made=made,
    )
    expect(
        converse(agent, model, [[details(a)], [call("get_venue_info")]]) >= 2,
        "A call that was made for an earlier question counted as a repeat.\n"
        "Look only at the messages of this question.",
        id="repeat-across-questions",
    )
    rounds = [[details(b)], [details(c)], [call("list_sessions", day="Day 1")]]
    expect(
        converse(agent, model, rounds) >= len(rounds),
        "The model asked for {first} and then {second}, and your code took that for a repeat.\n"
        "The same tool with other arguments is a new call.",
        id="repeat-by-name-only",
        first=b,
        second=c,
    )
    rounds = [
        [details(d)],
        [details(d), details(e), details(d)],
        [call("list_sessions", day="Day 2")],
    ]
    expect(
        converse(agent, model, rounds) >= len(rounds),
        "A reply had a new call among old ones, and your code took it for a repeat.\n"
        "It is a repeat only if every one of its calls was made before.",
        id="repeat-of-one-call-only",
    )
    to_and_fro = (
        [details(f) if n % 2 else call("get_venue_info", topic="wifi")] for n in itertools.count()
    )
    expect(
        converse(agent, model, to_and_fro) <= 3,
        "The model went back and forth between two calls, and your code did not notice.\n"
        "Compare with all the earlier messages, not only the last reply.",
        id="repeat-to-and-fro",
    )
    second_again = ([details(b)] if n else [details(a), details(b)] for n in itertools.count())
    expect(
        converse(agent, model, second_again) <= 2,
        "The model made two calls and then the second one again, and your code did not notice.\n"
        "Collect every call of each earlier message, and look for them one by one.",
        id="repeat-of-a-second-call",
    )


def is_repeat_works(agent: ModuleType) -> bool:
    """Try TODO 3 by itself. Only if it is right can the loop be blamed for what it does with it."""
    a, b = some_ids(2)
    question = {"role": "user", "content": "Hello?"}
    first, again, other = ({"role": "assistant", "tool_calls": [details(n)]} for n in (a, a, b))
    result = {"role": "tool", "tool_call_id": "call_1", "content": "{}"}
    with suppress(Exception):
        found = [agent.is_repeat(reply, [question, first, result]) for reply in (again, other)]
        return found == [True, False] and not agent.is_repeat(first, [question])
    return False


def switch_off_is_repeat(agent: ModuleType) -> None:
    vars(agent)["is_repeat"] = lambda *args, **options: False  # its mistakes are TODO 3's


@contextmanager
def naming_a_list_for_a_message(advice: str) -> Iterator[None]:
    try:
        yield
    except AttributeError as error:
        expect(
            "object has no attribute 'get'" not in str(error),
            "Your code used something else where one message belongs.\n{advice}",
            id="list-for-a-message",
            advice=advice,
        )
        raise


def endless() -> Iterator[Calls]:
    return ([call("get_venue_info", topic=f"hall {n}")] for n in itertools.count())


def rounds_offered(agent: ModuleType, model: ScriptedModel, rounds: Iterator[Calls]) -> int:
    """Count the requests that offer tools. What happens after the loop is a matter for TODO 2."""
    model.play(then=lambda request: next(rounds) if offers_tools(request) else "No.", strict=False)
    with suppress(Exception):
        agent.answer("Plan my day.")
    return sum(map(offers_tools, model.requests))


def converse(agent: ModuleType, model: ScriptedModel, rounds: Iterable[Calls]) -> int:
    """Play a model that works through `rounds` while it has tools. Count the rounds that it got."""
    question, text = unique("Plan my day."), unique("This is what I have so far.")
    remaining = iter(rounds)
    model.play(then=lambda request: next(remaining, text) if offers_tools(request) else text)
    returned = agent.answer(question)
    expect(model.requests, "Your code sent no request to the model.", id="no-request")
    expect(
        not offers_tools(model.requests[-1]) or next(remaining, None) is None,
        "The model kept calling tools, and your last request still offered them.\n"
        "After the loop, ask once more without tools, so that it has to answer.",
        id="last-request-has-tools",
    )
    expect_question(model.requests[-1], question)
    expect(
        returned not in (None, "None"),
        "The model's last reply was {text}, but your code returned None.\n"
        "Keep the reply to that last request, and `return` its content. An earlier one has none.",
        id="last-reply-not-returned",
        text=repr(text),
    )
    expect_answer(returned, text)
    return sum(map(offers_tools, model.requests))


def details(session_id: str) -> dict[str, Any]:
    return call("get_session", session_id=session_id)


def some_ids(count: int) -> list[str]:
    return random.sample([session.id for session in conference.load().sessions], count)

"""The checkpoint for module 03. Run it with `agentlab check 03`."""

import itertools
import random
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from agentlab import conference, tools
from agentlab.course.checkpoint import (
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

HELPERS = ["agentlab.loop"]


@todo(1, helpers=HELPERS)
def test_the_loop_runs_until_the_answer(agent: ModuleType, model: ScriptedModel) -> None:
    text = unique("Hello!")
    model.play(text)
    expect_answer(agent.answer(unique("Hello?")), text)

    session = random.choice(conference.load().sessions)
    rounds = [
        [call("list_sessions", day=session.day, level=session.level)],
        [details("S99"), details(session.id)],  # there is no S99
        [call("get_speaker", name=session.speakers[0])],
    ]
    question, text = unique(f"Who gives {session.title}?"), unique("Here is what I found.")
    model.play(*rounds, text)
    try:
        returned = agent.answer(question)
    except AttributeError as error:
        expect(
            "'list' object has no attribute 'get'" not in str(error),
            "Your code used a list where one message belongs.\n"
            "If you have done TODO 3, look there: calls_in takes one message at a time.",
            id="list-for-a-message",
        )
        raise
    expect(
        len(model.requests) > len(rounds),
        "The model needed {needed} rounds of tools, but your code stopped in round "
        "{reached}.\n"
        "Keep going until a reply has no tool calls, even when a tool gives an error.",
        id="stopped-early",
        needed=len(rounds),
        reached=len(model.requests),
    )
    for done, request in enumerate(model.requests):
        expect_question(request, question)
        expect_results(request, list(itertools.chain(*rounds[:done])), tools.execute)
    expect_answer(returned, text)


@todo(2, helpers=HELPERS)
def test_out_of_rounds_it_asks_without_tools(agent: ModuleType, model: ScriptedModel) -> None:
    endless = ([call("get_venue_info", topic=f"hall {n}")] for n in itertools.count())
    first = [details(some_ids(1)[0])]
    converse(agent, model, itertools.chain([first], endless))
    expect_results(model.requests[-1], first, tools.execute)


@todo(3, helpers=HELPERS)
def test_a_repeat_ends_the_loop(agent: ModuleType, model: ScriptedModel) -> None:
    a, b, c, d, e, f = some_ids(6)
    made = converse(agent, model, ([details(a)] for _ in itertools.count()))
    expect(
        made <= 2,
        "The model asked for {session} {made} times, and your code kept offering it tools.\n"
        "Stop at the first repeat. Compare names and arguments: the id is new every time.\n"
        "calls_in gives a list, so collect the earlier calls with `extend`, not `append`.",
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
    rounds = [[details(d)], [details(d), details(e)], [call("list_sessions", day="Day 2")]]
    expect(
        converse(agent, model, rounds) >= len(rounds),
        "A reply had one old call and one new one, and your code took it for a repeat.\n"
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

"""The checkpoint for module 10. Run it with `agentlab check 10`."""

import random
from types import ModuleType
from typing import Any

from agentlab.course.checkpoint import NotYet, ScriptedModel, brief, expect, todo, unique

HELPERS = ["agentlab.wire.text", "agentlab.schema.arguments.convert"]


@todo(1, helpers=HELPERS)
def test_reasoning_is_set_apart(agent: ModuleType, model: ScriptedModel) -> None:
    thought, words = unique("First the room,\nthen the time."), unique("It is at ten.")

    def check(raw: str, opened: bool, wanted: tuple[str, str], id: str, advice: str) -> None:
        got = pair(agent.split_reasoning(raw, opened), "split_reasoning", "reasoning, rest")
        expect(
            tuple(each.strip() if isinstance(each, str) else each for each in got) == wanted,
            "split_reasoning({raw}, {opened}) returned {got}.\n" + advice,
            id,
            raw=repr(raw),
            opened=opened,
            got=repr(got),
        )

    check(
        f"{thought}\n</think>\n{words}",
        True,
        (thought, words),
        "opened-by-prompt",
        "`opened` is True, so the text starts with reasoning. Return the parts around </think>.",
    )
    for opened in (False, True):
        check(
            f"\n<think>\n{thought}\n</think>\n{words}",
            opened,
            (thought, words),
            "both-tags",
            "The model wrote both tags. Strip the text, and leave both tags out of the parts.",
        )
    check(
        f"<think>think it over</think>{words}",
        False,
        ("think it over", words),
        "tag-stripped-by-letter",
        "Take the tag off with removeprefix. strip and lstrip take off any of its letters.",
    )
    check(
        words,
        False,
        ("", words),
        "no-reasoning",
        "`opened` is False and there is no <think>. Return an empty string, and then the text.",
    )
    for raw, opened in ((thought, True), (f"<think>{thought}", False)):
        check(
            raw,
            opened,
            (thought, ""),
            "cut-off",
            "The model was cut off before </think>. It is all reasoning, and the rest is empty.",
        )
    mention = unique("Some models start with <think>.")
    check(
        mention,
        False,
        ("", mention),
        "tag-mentioned",
        "This answer only mentions the tag. Reasoning opens at the very start: use startswith.",
    )
    mention = unique("It ends at </think>.")
    check(
        f"{thought}</think>{mention}",
        True,
        (thought, mention),
        "later-tag",
        "Cut at the first </think> only. A later one is part of the answer.",
    )


@todo(2, helpers=HELPERS)
def test_calls_are_found(agent: ModuleType, model: ScriptedModel) -> None:
    before, between, after = unique("Let me look."), unique("And this."), unique("One moment.")
    number = str(random.randint(100, 999))
    calls: list[dict[str, Any]] = [
        {"name": "add", "arguments": {"a": number, "b": "7"}},
        {"name": "search_sessions", "arguments": {"query": unique("two\nlines")}},
        {"name": "list_sessions", "arguments": {}},
        {"name": "add", "arguments": {"a": "1", "b": number}},
    ]
    for wanted in (calls[:1], calls, []):
        text = "\n".join(
            [before, *map(written, wanted[:1]), between, *map(written, wanted[1:]), after]
        )
        words, found = pair(agent.split_calls(text), "split_calls", "answer, calls")
        expect(
            not (isinstance(words, list) and isinstance(found, str)),
            "split_calls returned the calls first.\nSwap the two: `return answer, calls`.",
            id="parts-swapped",
        )
        expect(
            isinstance(found, list) and len(found) == len(wanted),
            "The text had {count} call{s}, "
            "and you returned {found}.\n"
            "Return a list with one item for each match of CALL.findall(text).",
            id="call-count",
            count=len(wanted),
            s="s" * (len(wanted) != 1),
            found=brief(found),
        )
        for got, call in zip(found, wanted, strict=True):
            expect(
                got == call,
                "You read a call as {got}, but it is {call}.\n"
                "Its arguments are a dict of strings, from the text inside that one call.",
                id="call-misread",
                got=repr(got),
                call=repr(call),
            )
        expect(
            isinstance(words, str) and words.split() == f"{before} {between} {after}".split(),
            "No call was cut off, and your answer was {words}.\n"
            "It must be all the text around the calls, and no more. Take them out with CALL.sub "
            "first. Cut or warn only if a <tool_call> is still left.",
            id="answer-text-wrong",
            words=brief(words),
        )

    # What the user sees of half a call is the learner's choice. Only running it is wrong.
    half = f"{before}<tool_call><function=add><parameter=a>{number}</parameter><parameter=b>4"
    words, found = pair(agent.split_calls(half), "split_calls", "answer, calls")
    expect(
        not any(call["arguments"].keys() <= {"a", "b"} for call in found),
        "The model was cut off inside a call, and you returned {found}.\n"
        "Nobody knows how that call would have ended. Leave it out of the list.",
        id="half-call-returned",
        found=brief(found),
    )
    expect(
        isinstance(words, str),
        "The model was cut off inside a call, and your answer was {words}.\n"
        "You choose what the user sees, but it must be a string.",
        id="half-call-answer-not-text",
        words=brief(words),
    )


@todo(3, helpers=HELPERS)
def test_values_get_their_types(agent: ModuleType, model: ScriptedModel) -> None:
    number = random.randint(100, 9999)
    for value in (unique("privacy"), str(number), "true"):
        got = agent.typed(value, "string")
        expect(
            got == value,
            'typed({value}, "string") returned {got}.\n'
            "The tool wants a string, so return the value unchanged, whatever it looks like.",
            id="string-converted",
            value=repr(value),
            got=repr(got),
        )
    for value, kind, wanted in (
        (str(number), "integer", number),
        (f"-{number}.5", "number", -number - 0.5),
        ("false", "boolean", False),
        (f'["S03", {number}]', "array", ["S03", number]),
        (f'{{"seats": {number}}}', "object", {"seats": number}),
    ):
        got = agent.typed(value, kind)
        expect(
            got == wanted and type(got) is type(wanted),
            "typed({value}, {kind}) returned {got}, not {wanted}.\n"
            "json.loads reads numbers, true and false, lists and objects.",
            id="wrong-type",
            value=repr(value),
            kind=repr(kind),
            got=repr(got),
            wanted=repr(wanted),
        )
    value, advice = unique("about forty"), "On ValueError, return the value unchanged."
    try:
        got = agent.typed(value, "number")
    except ValueError:
        raise NotYet(
            "The model wrote {value} for a number, and you raised.\n{advice}",
            id="bad-value-raises",
            value=repr(value),
            advice=advice,
        ) from None
    expect(
        got == value,
        "The model wrote {value} for a number. It became {got}.\n{advice}",
        id="bad-value-changed",
        value=repr(value),
        got=repr(got),
        advice=advice,
    )


def pair(returned: Any, function: str, parts: str) -> tuple[Any, Any]:
    expect(
        isinstance(returned, tuple | list) and len(returned) == 2,
        "{function} returned {returned}.\nIt must return two things: `return {parts}`.",
        id="not-a-pair",
        function=function,
        returned=brief(returned),
        parts=parts,
    )
    return returned[0], returned[1]


def written(call: dict[str, Any]) -> str:
    values = "".join(f"<parameter={k}>\n{v}\n</parameter>\n" for k, v in call["arguments"].items())
    return f"<tool_call>\n<function={call['name']}>\n{values}</function>\n</tool_call>"

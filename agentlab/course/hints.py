"""How a check says "not yet", and the things that most checks look for."""

import json
import re
import reprlib
from collections.abc import Callable, Iterator
from typing import Any

Json = dict[str, Any]

_ROLES = ("system", "developer", "user", "assistant", "tool")
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 70
_BRIEF.maxlevel = 2


class NotYet(BaseException):
    """Ends a check with a hint. It is no Exception, so a learner's `except` lets it through."""


def expect(condition: object, hint: str) -> None:
    """End the check with this hint, unless the condition holds."""
    if not condition:
        raise NotYet(hint)


def brief(value: object) -> str:
    """Show a learner's value in a hint, cut short if it is long."""
    return _BRIEF.repr(value)


def text_of(message: Json) -> str:
    """Return a message's text, whether its content is a string or a list of parts."""
    content = message.get("content")
    if isinstance(content, list):
        return "".join(str(part.get("text", "")) for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def with_role(request: Json, role: str) -> list[Json]:
    """Return the request's messages that have this role."""
    return [m for m in request["messages"] if isinstance(m, dict) and m.get("role") == role]


def expect_question(request: Json, question: str) -> None:
    """The request must carry the user's question."""
    expect(
        any(question in text_of(message) for message in with_role(request, "user")),
        f'The question was {question!r}, but your request has no "user" message with it.\n'
        "The model remembers nothing: send the whole list of messages every time.",
    )


def expect_answer(returned: object, text: str) -> None:
    """The learner's function must have returned the text that the model ended with."""
    start = f"The model answered {text!r}, but your code returned {brief(returned)}.\n"
    expect(returned is not None, start + "Is a `return` missing? Printing is not returning.")
    expect(
        isinstance(returned, str) and not re.search("""["']content["']:""", returned),
        start + 'Return only the text: the "content" of the model\'s message.',
    )
    expect(text in str(returned), start + 'Return the "content" of the last reply.')


def expect_results(request: Json, calls: list[Json], execute: Callable[[str, str], str]) -> None:
    """The request must carry, for each call, the facts that `execute` gives for it."""
    sent = {message.get("tool_call_id"): text_of(message) for message in with_role(request, "tool")}
    for call in calls:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        asked = f"The model asked for {name} {arguments}"
        expect(
            call["id"] in sent,
            f"{asked}, but a later request has no result for that call.\n"
            "Append the reply and each result to the same list of messages, and send it all.",
        )
        result, content = json.loads(execute(name, arguments)), sent[call["id"]]
        has_facts = all(fact in content for fact in _facts(result))
        if isinstance(result, dict) and "error" in result:
            expect(
                has_facts or "error" in content.lower(),
                f"{asked}, which fails, but you sent back {brief(content)}.\n"
                "Send the error as the result, so that the model can put its call right.",
            )
        else:
            expect(
                has_facts,
                f"{asked}, but you sent back {brief(content)}.\n"
                "Run each call with its own name and arguments, and send what the tool returns.",
            )


def _facts(value: object) -> Iterator[str]:
    """Yield the parts of a result that read the same however it is turned into text."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _facts(each)
    elif value is not None and not isinstance(value, bool):
        yield from re.findall("[A-Za-z0-9 ]+", str(value))


def expect_valid_history(messages: list[Any]) -> None:
    """Refuse what a real provider would refuse, and name the mistake behind it."""
    for number, message in enumerate(messages, start=1):
        _expect_message(message, f"Message {number} of your request")
    asked: list[str] = []
    answered: list[str] = []
    for message in messages:
        if message["role"] == "tool":
            _expect_awaited(message["tool_call_id"], asked, answered, messages)
            answered.append(message["tool_call_id"])
            continue
        ids = _call_ids(message)
        expect(
            not ids or ids != asked,
            "Your request has the model's reply in it twice.\n"
            "Append the reply once, before the loop over its calls.",
        )
        _expect_all_answered(asked, answered)
        asked, answered = ids, []
    _expect_all_answered(asked, answered)


def _call_ids(message: Json) -> list[str]:
    return [call["id"] for call in message.get("tool_calls") or []]


def _expect_message(message: Any, which: str) -> None:
    expect(
        isinstance(message, dict),
        f'{which} is {brief(message)}.\nEach message is a dict with a "role" and a "content".',
    )
    role, content = message.get("role"), message.get("content")
    expect(
        role in _ROLES,
        f"{which} has the role {brief(role)}.\n"
        'The roles are "system", "user", "assistant" and "tool", in lower case.',
    )
    calls = message.get("tool_calls") or []
    expect(
        isinstance(calls, list) and all(map(_is_call, calls)),
        f'{which} has "tool_calls" in another shape than the model sent.\n'
        'Each needs its "id", and a "function" with a "name" and "arguments" as a JSON string.',
    )
    parts = isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content)
    expect(
        isinstance(content, str) or parts or (calls and content is None),
        f'{which} (role "{role}") has {brief(content)} as its "content", which must be a string.'
        + {
            "assistant": '\nAppend the whole reply, with its "tool_calls".',
            "tool": "\nSend a tool's result as JSON text.",
        }.get(role, ""),
    )
    expect(
        role != "tool" or message.get("tool_call_id"),
        f'{which} is a tool\'s result with no "tool_call_id".\n'
        'The model needs the call\'s "id" there, to know which call this answers.',
    )


def _is_call(call: Any) -> bool:
    function = call.get("function") if isinstance(call, dict) else None
    return isinstance(function, dict) and all(
        isinstance(value, str)
        for value in (call.get("id"), function.get("name"), function.get("arguments"))
    )


def _expect_awaited(id: str, asked: list[str], answered: list[str], messages: list[Json]) -> None:
    expect(
        id not in answered,
        f"Your request has two results for {id}.\n"
        'Each call gets one result, with that call\'s own "id" as its "tool_call_id".',
    )
    if id in asked:
        return
    expect(
        not any(id in _call_ids(message) for message in messages),
        f"In your request, the result for {id} is not right after the reply that asked for it.\n"
        "Append the reply first, and then its results.",
    )
    expect(
        len(answered) < len(asked),
        "Your request has a tool's result, but not the reply that asked for it.\n"
        'The model remembers nothing: append the whole reply, with its "tool_calls", first.',
    )
    raise NotYet(
        f'A result has the "tool_call_id" {brief(id)}, but the model sent {", ".join(asked)}.\n'
        'Copy the "id" from the call. It is different every time.'
    )


def _expect_all_answered(asked: list[str], answered: list[str]) -> None:
    calls = "1 tool call" if len(asked) == 1 else f"{len(asked)} tool calls"
    done = f"only {', '.join(answered)}" if answered else "none"
    expect(
        len(answered) == len(asked),
        f"The model made {calls}, but your next request answered {done}.\n"
        'Each call needs its own message with role "tool", before you ask the model again.',
    )

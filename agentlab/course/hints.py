"""The things that most checks look for, each with its hint."""

import json
import re
import reprlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from agentlab.course.verdict import NotYet, expect

Json = dict[str, Any]

_ROLES = ("system", "developer", "user", "assistant", "tool")
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 70
_BRIEF.maxlevel = 2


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
        'The question was {question}, but your request has no "user" message with it.\n'
        "The model remembers nothing: send the whole list of messages every time.",
        id="question-missing",
        question=repr(question),
    )


def expect_answer(returned: object, text: str) -> None:
    """The learner's function must have returned the text that the model ended with."""
    if returned is None:
        id, advice = "answer-not-returned", "Is a `return` missing? Printing is not returning."
    elif not isinstance(returned, str) or re.search("""["']content["']:""", returned):
        id, advice = "answer-not-text", 'Return only the text: the message\'s "content".'
    elif text not in returned:
        id, advice = "answer-wrong", 'Return the "content" of the last reply.'
    else:
        return
    hint = "The model answered {text}, but your code returned {returned}.\n" + advice
    raise NotYet(hint, id, text=repr(text), returned=brief(returned))


def expect_results(request: Json, calls: list[Json], execute: Callable[[str, str], str]) -> None:
    """The request must carry, for each call, the facts that `execute` gives for it."""
    sent = {message.get("tool_call_id"): text_of(message) for message in with_role(request, "tool")}
    for call in calls:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        asked = f"{name} {arguments}"
        expect(
            call["id"] in sent,
            "The model asked for {call}, but a later request has no result for that call.\n"
            "Append the reply and each result to the same list of messages, and send it all.",
            id="result-missing",
            call=asked,
        )
        result, content = json.loads(execute(name, arguments)), sent[call["id"]]
        expect_encoded_once(content, asked)
        has_facts = all(fact in content for fact in _facts(result))
        if isinstance(result, dict) and "error" in result:
            expect(
                has_facts or "error" in content.lower(),
                "The model asked for {call}, which fails, but you sent back {content}.\n"
                "Send the error as the result, so that the model can put its call right.",
                id="error-not-sent",
                call=asked,
                content=brief(content),
            )
        else:
            expect(
                has_facts,
                "The model asked for {call}, but you sent back {content}.\n"
                "Run each call with its own name and arguments, and send what the tool returns.",
                id="result-wrong",
                call=asked,
                content=brief(content),
            )


def expect_encoded_once(content: str, call: str) -> None:
    """A result is JSON text already. Encoding it again buries it in quotes and backslashes."""
    with suppress(ValueError, TypeError):
        expect(
            not isinstance(json.loads(json.loads(content)), dict | list),
            "The result of {call} was turned into JSON twice: {content}.\n"
            "It was JSON text already, so take out one json.dumps.",
            id="result-encoded-twice",
            call=call,
            content=brief(content),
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
        _expect_message(message, number)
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
            id="reply-twice",
        )
        _expect_all_answered(asked, answered)
        asked, answered = ids, []
    _expect_all_answered(asked, answered)


def _call_ids(message: Json) -> list[str]:
    return [call["id"] for call in message.get("tool_calls") or []]


def _expect_message(message: Any, number: int) -> None:
    def require(condition: object, id: str, fault: str, **values: object) -> None:
        expect(condition, "Message {number} of your request " + fault, id, number=number, **values)

    require(
        isinstance(message, dict),
        "message-not-a-dict",
        'is {found}.\nEach message is a dict with a "role" and a "content".',
        found=brief(message),
    )
    role, content = message.get("role"), message.get("content")
    require(
        role in _ROLES,
        "role-unknown",
        "has the role {role}.\n"
        'The roles are "system", "user", "assistant" and "tool", in lower case.',
        role=brief(role),
    )
    calls = message.get("tool_calls") or []
    require(
        isinstance(calls, list) and all(map(_is_call, calls)),
        "calls-reshaped",
        'has "tool_calls" in another shape than the model sent.\n'
        'Each needs its "id", and a "function" with a "name" and "arguments" as a JSON string.',
    )
    parts = isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content)
    require(
        isinstance(content, str) or parts or (calls and content is None),
        f"{role}-content-not-text",  # by now, the role is one of ours
        f'(role "{role}") has {{content}} as its "content", which must be a string.'
        + {
            "assistant": '\nAppend the whole reply, with its "tool_calls".',
            "tool": "\nSend a tool's result as JSON text.",
        }.get(role, ""),
        content=brief(content),
    )
    require(
        role != "tool" or message.get("tool_call_id"),
        "call-id-missing",
        'is a tool\'s result with no "tool_call_id".\n'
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
        "Your request has two results for {call}.\n"
        'Each call gets one result, with that call\'s own "id" as its "tool_call_id".',
        id="result-twice",
        call=id,
    )
    if id in asked:
        return
    expect(
        not any(id in _call_ids(message) for message in messages),
        "In your request, the result for {call} is not right after the reply that asked for it.\n"
        "Append the reply first, and then its results.",
        id="result-out-of-place",
        call=id,
    )
    expect(
        len(answered) < len(asked),
        "Your request has a tool's result, but not the reply that asked for it.\n"
        'The model remembers nothing: append the whole reply, with its "tool_calls", first.',
        id="result-without-reply",
    )
    raise NotYet(
        'A result has the "tool_call_id" {found}, but the model sent {sent}.\n'
        'Copy the "id" from the call. It is different every time.',
        id="call-id-wrong",
        found=brief(id),
        sent=", ".join(asked),
    )


def _expect_all_answered(asked: list[str], answered: list[str]) -> None:
    calls = "1 tool call" if len(asked) == 1 else f"{len(asked)} tool calls"
    done = f"only {', '.join(answered)}" if answered else "none"
    expect(
        len(answered) == len(asked),
        "The model made {calls}, but your next request answered {done}.\n"
        'Each call needs its own message with role "tool", before you ask the model again.',
        id="calls-unanswered",
        calls=calls,
        done=done,
    )

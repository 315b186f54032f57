"""The checkpoint for module 08. Run it with `agentlab check 08`.

Nothing here is timed. Each stream is a generator, which looks at what has been passed on so far
whenever the learner's code asks it for more.
"""

import io
import json
import random
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from types import ModuleType
from typing import Any
from unittest.mock import patch

from agentlab import conference, llm, tools
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_answer,
    expect_results,
    todo,
    unique,
)
from agentlab.servers.chat import chunk

Json = dict[str, Any]

HELPERS = ["agentlab.wire.stream", "agentlab.llm.chat", "agentlab.llm.achat"]


@todo(1, helpers=HELPERS)
def test_each_event_is_passed_on_as_it_comes(agent: ModuleType, model: ScriptedModel) -> None:
    sent = [chunk({"content": unique(text)}) for text in ("Lunch", "Open data: S07", "[DONE] soon")]
    a, b, c = map(json.dumps, sent)
    stream = [f"data: {a}", "", ": ping", "", "event: message", f"data: {b}\r", "\r"]
    stream += [f"data:{c}", "", "data: [DONE]"]
    got: list[object] = []
    taken: list[str] = []
    had_before_the_end = 0

    def lines() -> Iterator[str]:
        nonlocal had_before_the_end
        for line in stream:
            had_before_the_end = len(got)
            taken.append(line)
            yield line

    try:
        events = agent.read_events(lines())
        expect(
            events is not None and not isinstance(events, dict),
            "read_events returned {events}.\n"
            "Hand over each chunk with `yield`. A `return` ends the function.",
            id="events-not-yielded",
            events=brief(events),
        )
        for event in events:
            got.append(event)
    except json.JSONDecodeError:
        raise NotYet(
            "Your code could not parse the line {line}.\n"
            'Parse only what follows "data:" at the start of a line. "[DONE]" is not JSON.',
            id="line-misparsed",
            line=brief(taken[-1]),
        ) from None
    expect(
        all(isinstance(event, dict) for event in got),
        "Your code yielded {got}.\nParse each event with json.loads, to get a dict.",
        id="events-not-parsed",
        got=brief(got),
    )
    expect(
        got == sent,
        "The stream had 3 events. Your code yielded {count}"
        "{changed}.\n"
        'Go on past other lines. Take "data:" off the start only, with or without a space.\n'
        'Stop only if all that is left is "[DONE]".',
        id="events-lost",
        count=len(got),
        changed=", but changed their text" if len(got) == len(sent) else "",
    )
    expect(
        had_before_the_end >= 2,
        "Your code read the whole stream before it passed anything on.\n"
        "Do not collect a list. `yield` each chunk inside the loop.",
        id="events-collected",
    )


@todo(2, helpers=HELPERS)
def test_text_is_shown_before_the_stream_ends(agent: ModuleType, model: ScriptedModel) -> None:
    set_todo_4_aside(agent)
    pieces = [unique("Lunch is"), " ", unique("in the"), unique(" Atrium")]
    screen = io.StringIO()

    def chunks() -> Iterator[Json]:
        yield chunk({"role": "assistant"})
        yield chunk({"content": None})
        for piece in pieces:
            yield chunk({"content": piece})
            expect(
                piece.strip() in screen.getvalue(),
                "{piece} had arrived, but was not on the screen when your code read on.\n"
                "Pass each piece to show() at once.",
                id="text-not-shown",
                piece=repr(piece),
            )
        yield chunk({}, "stop")

    try:
        with redirect_stdout(screen):
            reply = agent.read_reply(chunks())
            agent.read_reply([chunk({"content": "\x1b[2J"}, "stop")])
    except llm.LLMError:
        raise NotYet(
            "Your code raised LLMError while the stream was still going.\n"
            "finish_reason is None until the end, so TODO 4 goes after the loop, not inside it.",
            id="raises-mid-stream",
        ) from None
    except (AttributeError, KeyError, TypeError) as error:
        if screen.getvalue():
            raise
        raise NotYet(
            "Your code raised {kind} before any text was shown: {error}\n"
            'In some deltas "content" is missing or None. Use delta.get, and test what it gives.',
            id="content-missing",
            kind=type(error).__name__,
            error=error,
        ) from None
    shown, text = screen.getvalue(), "".join(pieces)
    expect(
        "\x1b" not in shown,
        "The model wrote a code that clears the screen, and your code printed it as it was.\n"
        "Use show(), not print(): it makes such codes harmless.",
        id="raw-control-code",
    )
    expect(
        text in shown and shown.count(pieces[0]) == 1,
        "The model wrote {text}, but the screen has {shown}.\n"
        "Show only the new piece, once, and keep its spaces, even if it has nothing else.",
        id="shown-text-wrong",
        text=repr(text),
        shown=brief(shown),
    )
    expect(
        reply["content"].startswith(text),
        "The model wrote {text}, but the reply has {content}.\n"
        "Add each piece to `text`, just as it came.",
        id="kept-text-wrong",
        text=repr(text),
        content=brief(reply["content"]),
    )

    passed_on = []
    vars(agent)["add_fragment"] = lambda *given: passed_on.append(given)
    reply = agent.read_reply(in_turn()[1])
    expect(
        passed_on or reply.get("tool_calls"),
        "A delta had a call but no text, and your code skipped the lines that read its call.\n"
        "Do not `continue` when there is no text. Put your two steps under an `if`.",
        id="fragments-skipped",
    )


@todo(3, helpers=HELPERS)
def test_fragments_become_calls(agent: ModuleType, model: ScriptedModel) -> None:
    set_todo_4_aside(agent)
    for calls, stream in (in_turn(), mixed()):
        try:
            made = agent.read_reply(stream).get("tool_calls") or []
        except (KeyError, TypeError) as error:
            raise NotYet(
                "Your code raised {kind}: {error}\n"
                'Only a first fragment has an "id" and a "name". Any may lack "arguments".\n'
                'Store that whole fragment as calls[index]. Its "arguments" are inside "function".',
                id="fragment-misread",
                kind=type(error).__name__,
                error=error,
            ).with_traceback(error.__traceback__) from None
        expect(
            len(made) == len(calls),
            "The model made {made} calls, but your code built {built}.\n"
            "There is one call for each index. Keep it in calls[index].",
            id="call-count",
            made=len(calls),
            built=len(made),
        )
        for built, sent in zip(made, calls, strict=True):
            function = built.get("function") or {}
            expect(
                (built.get("id"), function.get("name")) == (sent["id"], sent["function"]["name"]),
                "A call has lost its id or its name: {built}.\n"
                "Only its first fragment has them. A later one must not replace it.",
                id="call-id-lost",
                built=brief(built),
            )
            expect(
                built.get("type") == "function",
                'A call has lost its "type", and a hosted service would refuse it.\n'
                "Keep all of its first fragment.",
                id="call-type-lost",
            )
            expect(
                function.get("arguments") == sent["function"]["arguments"],
                "The model wrote the arguments {sent}, but your code "
                "built {built}.\n"
                "Join every piece that has this index, just as it came, the first fragment's too.",
                id="arguments-misjoined",
                sent=sent["function"]["arguments"],
                built=brief(function.get("arguments")),
            )
    (calls, stream), text = in_turn(), unique("Here they are.")
    model.play(iter(stream), text)
    expect_answer(agent.answer("Compare two sessions."), text)
    expect_results(model.requests[-1], calls, tools.execute)


@todo(4, helpers=HELPERS)
def test_half_a_reply_is_not_used(agent: ModuleType, model: ScriptedModel) -> None:
    words = chunk({"content": unique("The keynote is")})
    whole_call = opening(0, details(), details()["function"]["arguments"])
    half_call = opening(0, details(), '{"session_id": "S1')
    for stream, what in [
        ([words], "The stream stopped in mid-sentence, with no finish reason"),
        ([words, chunk({}, "length")], 'The finish reason was "length", the token limit'),
        ([words, chunk({}, "content_filter")], 'The finish reason was "content_filter"'),
        ([words, chunk({}, "error")], 'The finish reason was "error"'),
        ([whole_call], "The stream stopped after one call, with more perhaps to come"),
    ]:
        try:
            agent.read_reply(stream)
        except llm.LLMError as error:
            expect(
                str(error),
                "Your LLMError has no text.\nTell the user what happened.",
                id="error-without-text",
            )
        except TypeError as error:
            expect(
                "'LLMError' and" not in str(error),
                "Your code returned the error, as if it were the reply.\nUse `raise`.",
                id="error-returned",
            )
            raise
        else:
            raise NotYet(
                "{what}, but your code passed the reply on as if it were whole.\n"
                "Raise llm.LLMError whenever finish_reason is in UNFINISHED.",
                id="unfinished-accepted",
                what=what,
            )
    for reason in ("stop", "tool_calls"):
        try:
            agent.read_reply([words, chunk({}, reason), {"choices": []}])
        except llm.LLMError:
            raise NotYet(
                'The finish reason was "{reason}", a proper end, but your code raised an error.\n'
                "Raise only when finish_reason is in UNFINISHED.",
                id="finished-refused",
                reason=reason,
            ) from None

    model.play(iter([half_call]), then="Done.")
    with patch.object(tools, "execute", wraps=tools.execute) as execute, suppress(llm.LLMError):
        agent.answer("Who gives the keynote?")
    expect(
        not execute.called,
        "The stream stopped inside a call's arguments, and your code ran that call.\n"
        "Raise llm.LLMError before any call of an unfinished reply can run.",
        id="half-a-call-ran",
    )


def set_todo_4_aside(agent: ModuleType) -> None:
    """Every reply passes through TODO 4, and a mistake there is for its own check to name."""

    def whole_reply(text: str, calls: dict[int, Json], finish_reason: object) -> Json:
        reply = {"role": "assistant", "content": text}
        return {**reply, "tool_calls": list(calls.values())} if calls else reply

    vars(agent)["whole_reply"] = whole_reply


def in_turn() -> tuple[list[Json], list[Json]]:
    """Return two calls, and a stream that sends one and then the other."""
    calls, stream = [details(), details()], []
    for index, each in enumerate(calls):
        arguments = each["function"]["arguments"]
        stream += [opening(index, each, ""), more(index, arguments[:6]), more(index, arguments[6:])]
    return calls, [*stream, chunk({}, "tool_calls")]


def mixed() -> tuple[list[Json], list[Json]]:
    """Return two calls, and a stream that goes to and fro between them."""
    calls = [details(), call("get_venue_info", topic=unique("lunch"))]
    first, second = (each["function"]["arguments"] for each in calls)
    space = second.rindex(" ")  # inside the topic, where it matters
    return calls, [
        opening(0, calls[0], first[:4]),
        opening(1, calls[1], None),
        more(0, first[4:]),
        more(1, second[:space]),
        more(0, None),
        more(1, second[space:]),
        chunk({}, "tool_calls"),
    ]


def opening(index: int, whole: Json, arguments: str | None) -> Json:
    function = {"name": whole["function"]["name"]}
    if arguments is not None:
        function["arguments"] = arguments
    return chunk({"tool_calls": [{**whole, "index": index, "function": function}]})


def more(index: int, arguments: str | None) -> Json:
    function = {} if arguments is None else {"arguments": arguments}
    return chunk({"tool_calls": [{"index": index, "function": function}]})


def details() -> Json:
    return call("get_session", session_id=random.choice(conference.load().sessions).id)

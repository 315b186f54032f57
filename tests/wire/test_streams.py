"""A streamed reply is the same as a whole one, however it is cut up."""

import asyncio
import json

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab import llm
from agentlab.settings import Settings
from agentlab.wire.live_text import LiveText
from agentlab.wire.response import Reader
from agentlab.wire.server import Server
from agentlab.wire.stream import Assembly
from tests.wire.fake import HELLO, TOOLS, Raw, call, calls_in, delta, events, whole

JSON_CALL = '{"name": "find", "arguments": {"text": "SECRET"}}'
XML_CALL = "<function=find>\n<parameter=text>\nSECRET\n</parameter>\n</function>"
CALLS = [f"<tool_call>{JSON_CALL}</tool_call>", f"<tool_call>\n{XML_CALL}\n</tool_call>", XML_CALL]
WORDS = ["Hi", " ", "\n", "é🙂", "\u2028", "a < b", "<", "<b>", "[1]", "{", "`x`", "<|im_end|>"]
THOUGHTS = [
    (None, ""),
    (None, "\n<think>SECRET</think>\n"),
    (None, "<think></think><think>SECRET</think>"),
    ("full", ""),
    ("full", "SECRET `</think>` SECRET\n</think>\n\n"),
    ("full", f"<think>{CALLS[0]}</think>"),
]
ANSWERS = st.one_of(
    st.lists(st.sampled_from(WORDS + CALLS), max_size=6).map("".join),
    st.sampled_from([JSON_CALL, f"```json\n[{JSON_CALL}]\n```", '{"a": 1}', "```py\nx\n```"]),
)
SIZES = st.lists(st.integers(1, 12), min_size=1, max_size=5)


def cut(sequence, sizes):
    pieces = []
    while sequence:
        size = sizes[len(pieces) % len(sizes)]
        pieces.append(sequence[:size])
        sequence = sequence[size:]
    return pieces


def read(pieces, kind, thinking, on_text=None):
    """Read a response with no socket, which might join the pieces again."""
    server = Server("custom", "http://127.0.0.1:1/v1", "m")
    body = {"messages": HELLO, "tools": TOOLS}
    reader = Reader(server, Settings(thinking=thinking), body, on_text)
    request = httpx.Request("POST", server.base_url)
    response = httpx.Response(200, headers={"Content-Type": kind}, request=request)
    try:
        for piece in pieces:
            reader.feed(response, piece)
        reply = reader.reply(response)
    except llm.LLMError as error:
        return {"content": None}, str(error)
    return reply, reply.reasoning


@settings(max_examples=200)
@given(st.sampled_from(THOUGHTS), ANSWERS, SIZES, SIZES, st.sampled_from(["\n", "\r\n", "\r"]))
def test_cut_anywhere(thought, answer, text_sizes, byte_sizes, newline):
    thinking, text, shown = thought[0], thought[1] + answer, []
    chunks = [*(delta(content=piece) for piece in cut(text, text_sizes)), delta("stop")]
    data = "".join(f"data: {json.dumps(c, ensure_ascii=False)}{newline * 2}" for c in chunks)
    streamed = read(cut(data.encode(), byte_sizes), "text/event-stream", thinking, shown.append)
    assert streamed == read([json.dumps(whole(text).body).encode()], "application/json", thinking)
    assert "".join(shown) == (streamed[0]["content"] or "")
    assert "SECRET" not in "".join(shown)


def test_sync_and_async_whole_and_streamed_agree(fake):
    details = {"type": "reasoning.text", "index": 0}
    one = whole(
        "Looking 🙂",
        reasoning="Hm, so",
        reasoning_details=[details | {"text": "Hm, so", "signature": "s"}],
        tool_calls=[call(arguments='{"limit": 1}', extra_content={"google": "g"})],
    )
    many = events(
        ": keep-alive",
        {"choices": []},
        delta(reasoning="Hm,", reasoning_details=[details | {"text": "Hm,"}]),
        delta(reasoning=" so", reasoning_details=[details | {"text": " so", "signature": "s"}]),
        delta(content="Looking \ud83d"),
        delta(content="\ude42"),
        delta(tool_calls=[call(arguments='{"lim', index=0)]),
        delta(tool_calls=[{"function": {"arguments": 'it": 1}'}}]),
        delta("stop", tool_calls=[{"extra_content": {"google": "g"}}]),
        {"choices": [], "usage": {"total_tokens": 3}},
        "data: [DONE]",
    )
    expected = one.body["choices"][0]["message"]
    for raw in (one, many):
        shown = []
        options = {"base_url": fake.says(raw).url, "on_text": shown.append}
        assert llm.chat(HELLO, TOOLS, **options) == expected
        assert (reply := asyncio.run(llm.achat(HELLO, TOOLS, **options))) == expected
        assert "".join(shown) == "Looking 🙂" * 2
    assert (reply.usage, reply.finish_reason) == ({"total_tokens": 3}, "stop")


def test_a_wrong_content_type_does_no_harm(fake):
    stream = events(delta("stop", content="Hi"))
    for raw in (Raw(stream.body), Raw(whole().body, 200, stream.headers)):
        assert fake.says(raw).chat(on_text=len)["content"] == "Hi"


@pytest.mark.parametrize(
    ("thinking", "apart", "pieces", "early"),
    [
        (False, False, ["A", " <", " b "], ["A", " < b"]),
        (False, False, ["[", "1] A"], ["[1] A"]),
        (False, False, ["A<tool", "_call>{"], ["A"]),
        (True, False, ["Hm</th", "ink>\n", "A", "B"], ["A", "B"]),
        (True, True, ["\n", "A", "B"], ["A", "B"]),
    ],
)
def test_words_are_shown_as_soon_as_they_are_safe(thinking, apart, pieces, early):
    shown = []
    live = LiveText(shown.append, True, thinking)
    for piece in pieces:
        live.add(piece, apart)
    assert shown == early


def test_after_reasoning_that_nothing_marked_the_answer_gets_its_own_line(fake):
    shown = []
    fake.says(events(delta(content="Hm"), delta("stop", content="</think>Hi")))
    assert fake.chat(on_text=shown.append)["content"] == "Hi"
    assert shown == ["Hm", "\nHi"]


def part(name, arguments, **keys):
    return {"function": {"name": name, "arguments": arguments}, **keys}


ONE, TWO = '{"limit": 1}', '{"limit": 2}'
LABELS = {
    "sound": lambda n: {"index": n, "id": f"id{n}"},
    "no index": lambda n: {"id": f"id{n}"},
    "no id": lambda n: {"index": n},
    "one index": lambda n: {"index": 0, "id": f"id{n}"},
    "one id": lambda n: {"index": n, "id": "same"},
    "one of each": lambda n: {"index": 0, "id": "same"},
    "blank id": lambda n: {"index": 0, "id": ""},
    "nothing": lambda n: {},
}


def assembled(fake, fragments):
    chunks = [delta(tool_calls=[fragment]) for fragment in fragments]
    return calls_in(fake.says(events(*chunks, delta("stop"))).chat(HELLO, TOOLS))


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
@pytest.mark.parametrize("style", ["whole", "name first", "name every time"])
def test_fragments_with_unreliable_ids_and_indexes(fake, labels, style):
    fragments = []
    for n, (name, arguments) in enumerate([("find", ONE), ("find", TWO), ("now", "{}")]):
        pieces = [arguments] if style == "whole" else ["", *cut(arguments, [5])]
        for piece in pieces:
            named = style != "name first" or not piece
            fragments.append(part(name if named else None, piece, **labels(n)))
    expected = [("find", {"limit": 1}), ("find", {"limit": 2}), ("now", {})]
    assert assembled(fake, fragments) == expected


@pytest.mark.parametrize("labels", ["sound", "no index", "no id", "one index", "one id"])
def test_interleaved_fragments(fake, labels):
    steps = [("find", "", 0), ("find", "", 1), (None, ONE, 0), (None, TWO, 1)]
    fragments = [part(name, arguments, **LABELS[labels](n)) for name, arguments, n in steps]
    assert assembled(fake, fragments) == [("find", {"limit": 1}), ("find", {"limit": 2})]


@pytest.mark.parametrize(
    "fragments",
    [
        [part("fi", "", index=0), part("nd", "", index=0), part(None, ONE, index=0)],
        [part("find", ONE[:4], index=0, id="a"), part(None, ONE[4:], index=0, id="b")],
        [part("find", ONE[:4], index=0), part(None, ONE[4:], index=1)],
        [part("find", ONE, index=0, id="a"), part("find", "", index=0, id="a")],
        [part("find", {"limit": 1})],
    ],
)
def test_fragments_of_one_call(fake, fragments):
    assert assembled(fake, fragments) == [("find", {"limit": 1})]


def test_the_older_function_call_field(fake):
    function = {"name": "find", "arguments": ONE}
    first, rest = function | {"arguments": ONE[:4]}, {"arguments": ONE[4:]}
    many = events(delta(function_call=first), delta("stop", function_call=rest))
    for raw in (many, whole(None, function_call=function)):
        assert calls_in(fake.says(raw).chat(HELLO, TOOLS)) == [("find", {"limit": 1})]


@pytest.mark.parametrize(("start", "piece"), [("<think>", "hm "), ("A", "\n"), ("{", " ")])
def test_a_megabyte_in_small_pieces(start, piece):
    shown, assembly, filler = [], Assembly(), (piece * 50)[:50]
    live = LiveText(shown.append, True, False)
    for text in [start, *[filler] * 20_000]:
        live.add(assembly.add(delta(content=text)))
    assert assembly.message["content"] == start + filler * 20_000
    assert shown == (["A"] if start == "A" else [])

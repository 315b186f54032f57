"""Raw model text: reasoning, answer and calls."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.errors import LLMError
from agentlab.schema.arguments import UNPARSED
from agentlab.wire.text import MAX_CALLS, split
from tests.wire.fake import TOOLS

OFFERED = {tool["function"]["name"]: tool["function"]["parameters"] for tool in TOOLS}
NOW = {"name": "now", "arguments": {}}
BARE = json.dumps(NOW)
TAGGED = f"<tool_call>\n{BARE}\n</tool_call>"
BITS = ["<tool_call>", "</tool_call>", "<function=find>", "</function>", "<parameter=text>"]
BITS += ["</parameter>", "<|im_end|>", "`", "```", "\n", "a", "{", '"', "<think>", BARE, TAGGED]


def xml(name="find", **values):
    lines = [f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items()]
    return f"<function={name}>\n{''.join(lines)}</function>"


@pytest.mark.parametrize(
    ("text", "opened", "reasoning", "answer"),
    [
        ("<think>\nHm\n</think>\n\nHi", None, "Hm", "Hi"),
        ("Hm\n</think>\nHi", None, "Hm", "Hi"),
        ("Hi", None, "", "Hi"),
        ("<think></think>Hi", None, "", "Hi"),
        ("<think>Hm, so", None, "Hm, so", ""),
        ("Hm, so", True, "Hm, so", ""),
        ("<think>Hm</think>Hi", True, "Hm", "Hi"),
        ("\n</think>\nHi", False, "", "Hi"),
        ("<|im_start|>assistant\nHi<|im_end|><|end_of_text|>", None, "", "Hi"),
        ("It ends at `</think>`.", None, "", "It ends at `</think>`."),
    ],
)
def test_reasoning(text, opened, reasoning, answer):
    parts = split(text, OFFERED, opened)
    assert (parts.reasoning, parts.answer, parts.calls) == (reasoning, answer, [])


@pytest.mark.parametrize(
    ("text", "count", "untagged"),
    [
        (TAGGED * 2, 2, False),
        (f"<tool_call>[{BARE}, {BARE}]</tool_call>", 2, False),
        (f"<tool_call>{BARE}", 1, False),
        (f"<tool_call>\n{xml('now')}\n</tool_call><|im_end|>", 1, False),
        (f"{xml('now')}\n</tool_call>", 1, True),
        (BARE, 1, True),
        ('```json\n{"name": "now", "parameters": {}}\n```', 1, True),
    ],
)
def test_calls(text, count, untagged):
    parts = split(text, OFFERED)
    assert (parts.answer, parts.calls, parts.untagged) == ("", [NOW] * count, untagged)


@pytest.mark.parametrize(
    "text",
    [
        f"You could send {BARE}",
        f"Like this:\n```\n{TAGGED}\n```",
        "It writes `<tool_call>` first.",
        '{"name": "Ada", "arguments": {}}',
        '{"name": "now"}',
        xml("unknown"),
        "<function=now> opens a call",
    ],
)
def test_talk_of_a_call_is_not_one(text):
    parts = split(text, OFFERED)
    assert (parts.answer, parts.calls) == (text, [])


def test_with_no_tools_on_offer_there_are_no_calls():
    assert split(TAGGED, {}).calls == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_xml_values_are_typed_by_the_schema(newline):
    [found] = split(xml(text="15", limit=15, tags='["a"]').replace("\n", newline), OFFERED).calls
    assert found["arguments"] == {"text": "15", "limit": 15, "tags": ["a"]}
    [found] = split(xml(text="None", limit="None", tags="", other=1), OFFERED).calls
    assert found["arguments"] == {"text": "None", "other": "1"}


@pytest.mark.parametrize(
    "inside",
    [
        '{"name": "find", "arguments": {"text": "cu',
        xml(text="cut").removesuffix("</function>"),
        xml(text="a", limit=1).replace("</parameter>", "", 1),
    ],
)
def test_a_broken_call_is_kept_as_one_that_cannot_run(inside):
    parts = split(f"<tool_call>{inside}", OFFERED)
    assert parts.calls == [{"name": "find", "arguments": {UNPARSED: inside.strip()}}]


@given(st.lists(st.sampled_from(BITS)).map("".join), st.sampled_from([None, True]))
def test_nothing_inside_reasoning_is_run_or_shown(thought, opened):
    parts = split(f"{'' if opened else '<think>'}{thought}\n</think>Hi", OFFERED, opened)
    assert (parts.answer, parts.calls) == ("Hi", [])


@given(st.text(" \nab07é🙂{}\"'`<>&/"))
def test_a_text_argument_survives_in_both_styles(value):
    expected = {"name": "find", "arguments": {"text": value}}
    for inside in (xml(text=value), json.dumps(expected)):
        assert split(f"<tool_call>{inside}</tool_call>", OFFERED).calls == [expected]


@given(st.lists(st.sampled_from([*BITS, "</think>"]) | st.text(max_size=3)).map("".join))
def test_any_text_is_read_and_nothing_is_invented(text):
    parts = split(text, OFFERED)
    letters = iter(text)
    assert all(letter in letters for letter in parts.answer)


# In quadratic time, each of these would take minutes.
@pytest.mark.parametrize("unit", ["<function=", "<|aaaaaaa", "`aaaaaaaa\n", "[", "<think"])
def test_a_megabyte_of_near_markup(unit):
    text = unit * (1_000_000 // len(unit))
    assert split(text, OFFERED).answer == text.strip()


@pytest.mark.parametrize(
    "unit", [TAGGED, "<tool_call>{</tool_call>", "<function=find><parameter=a>"]
)
def test_a_megabyte_of_calls_is_refused(unit):
    with pytest.raises(LLMError, match=str(MAX_CALLS)):
        split(unit * (1_000_000 // len(unit)), OFFERED)


ONE = '{"name": "f", "arguments": {}}'


@pytest.mark.parametrize(
    "written",
    [
        lambda n: f"[{','.join([ONE] * n)}]",
        lambda n: f"<tool_call>[{','.join([ONE] * n)}]</tool_call>",
        lambda n: f"<tool_call>{'<function=f></function>' * n}</tool_call>",
        lambda n: f"<tool_call>[{ONE},{ONE}]</tool_call>" * (n // 2),
    ],
)
def test_the_limit_counts_calls_however_they_are_written(written):
    assert len(split(written(MAX_CALLS), {"f": {}}).calls) == MAX_CALLS
    with pytest.raises(LLMError, match=str(MAX_CALLS)):
        split(written(MAX_CALLS + 2), {"f": {}})

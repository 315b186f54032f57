"""Whatever a server sends, what is stored is tidy and valid to send back."""

import json
import re

import pytest

from agentlab import llm, memory
from agentlab.loop import act
from agentlab.schema.arguments import UNPARSED
from tests.wire.fake import HELLO, TOOLS, Raw, call, calls_in, whole

TAGGED = '<tool_call>{"name": "now", "arguments": {}}</tool_call>'


def ask(fake, *args, **fields):
    return fake.says(whole(*args, **fields)).chat(HELLO, TOOLS)


def test_finish_reason_usage_and_reasoning_stay_out_of_the_message(fake):
    raw = whole("<think>Hm</think>\nHi", refusal=None, tool_calls=[])
    raw.body["usage"] = {"total_tokens": 3}
    reply = fake.says(raw).chat()
    assert reply == {"role": "assistant", "content": "Hi"}
    assert (reply.finish_reason, reply.usage, reply.reasoning) == ("stop", raw.body["usage"], "Hm")


@pytest.mark.parametrize(
    ("sent", "stored"),
    [
        *[(form, {"limit": 1}) for form in ('{"limit": 1}', {"limit": 1}, '"{\\"limit\\": 1}"')],
        *[(form, {}) for form in ("", " ", None, "null", "[]")],
        *[(form, {UNPARSED: form}) for form in ('{"text": "cu', "[1]", '{"limit": NaN}')],
        ('{"text": "\\ud83d"}', {"text": "\ufffd"}),
    ],
)
def test_arguments_in_every_form(fake, sent, stored):
    assert calls_in(ask(fake, None, tool_calls=[call(arguments=sent)])) == [("find", stored)]


def test_a_call_cut_off_before_its_arguments_cannot_run(fake):
    reply = ask(fake, None, "length", tool_calls=[call("now", ""), call("find", "")])
    assert calls_in(reply) == [("now", {}), ("find", {UNPARSED: ""})]


def test_ids_are_unique_in_the_whole_conversation(fake):
    fake.says(whole(None, tool_calls=[call(id=id) for id in ("b", "b", "", None, 7, "call00001")]))
    reply = fake.chat([*HELLO, {"role": "tool", "tool_call_id": "call00001", "content": ""}], TOOLS)
    ids = [each["id"] for each in reply["tool_calls"]]
    assert ids[0] == "b"
    assert len({*ids, "call00001"}) == 7
    assert all(isinstance(id, str) and id for id in ids)


@pytest.mark.parametrize("name", ["functions.find", "find<|channel|>commentary", " find\n"])
def test_a_models_markup_comes_off_a_name(fake, name):
    assert calls_in(ask(fake, None, tool_calls=[call(name)])) == [("find", {})]


@pytest.mark.parametrize("name", ["", None, "look up", "é" * 99])
def test_an_invalid_name_becomes_valid_but_never_a_real_tools(fake, name):
    look_up = {"type": "function", "function": {"name": "look_up"}}
    [(stored, _)] = calls_in(fake.says(whole(None, tool_calls=[call(name)])).chat(HELLO, [look_up]))
    assert re.fullmatch("[A-Za-z0-9_-]{1,64}", stored)
    assert stored != "look_up"


@pytest.mark.parametrize("content", [None, "", "Looking."])
def test_content_beside_calls_is_kept_as_sent(fake, content):
    assert ask(fake, content, tool_calls=[call()])["content"] == content


def test_content_as_parts(fake):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
    reply = ask(fake, [thought, {"type": "text", "text": "H"}, "i"])
    assert (reply["content"], reply.reasoning) == ("Hi", "Hm")


def test_a_refusal_is_the_answer(fake):
    assert ask(fake, None, refusal="I cannot.")["content"] == "I cannot."


def test_a_call_left_in_the_text_is_recovered_and_announced(fake, caplog):
    reply = ask(fake, '{"name": "now", "arguments": {}}')
    assert (reply["content"], calls_in(reply)) == (None, [("now", {})])
    assert "plain text" in caplog.text


def test_a_call_sent_both_ways_is_one_call(fake):
    reply = ask(fake, f"Looking. {TAGGED}", tool_calls=[call("now")])
    assert (reply["content"], calls_in(reply)) == ("Looking.", [("now", {})])


def test_reasoning_that_mentions_its_own_tag_is_still_reasoning(fake):
    fake.says(whole(f"Maybe {TAGGED} and I am in <think> now</think>Hi"))
    assert fake.chat(HELLO, TOOLS, thinking="full") == {"role": "assistant", "content": "Hi"}


@pytest.mark.parametrize("finish", ["length", "content_filter"])
def test_a_cut_off_answer_is_reported(fake, caplog, finish):
    assert ask(fake, "The", finish).finish_reason == finish
    assert "cut off" in caplog.text


@pytest.mark.parametrize(
    ("reply", "thinking", "why"),
    [
        (whole(None), None, "empty.*context length"),
        (whole(" <|im_end|>"), None, "empty"),
        (whole("", reasoning="Hm"), None, "reasoning.*no answer"),
        (whole("", reasoning_content=TAGGED), None, "inside"),
        (whole(f"<think>{TAGGED}</think>"), None, "inside"),
        (whole("<think>Hm", "length"), None, "still thinking"),
        (whole(f"Maybe {TAGGED}", "length"), "full", "still thinking"),
        (whole("", "length"), None, "limit.*any answer"),
        (whole(None, "content_filter"), None, "content filter"),
    ],
)
def test_no_answer_is_never_passed_off_as_one(fake, reply, thinking, why):
    with pytest.raises(llm.LLMError, match=why):
        fake.says(reply).chat(HELLO, TOOLS, thinking=thinking)


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": "12", "total_tokens": 14.0}, {"prompt_tokens": 12, "total_tokens": 14}),
        ({"prompt_tokens": None, "total_tokens": [1], "cost": 0.5}, {"cost": 0.5}),
        ({"prompt_tokens": float("nan"), "completion_tokens": True, "total_tokens": -1}, {}),
        ("n/a", {}),
        ([12], {}),
    ],
)
def test_odd_token_counts_never_cost_the_answer(fake, usage, expected):
    reply = whole()
    reply.body["usage"] = usage
    assert fake.says(reply).chat().usage == expected
    run = act("Hello", [], base_url=fake.url)
    assert (run.answer, run.usage["prompt_tokens"]) == ("Hi", expected.get("prompt_tokens", 0))


@pytest.mark.parametrize("number", ["NaN", "-Infinity", "1e999"])
def test_a_number_that_is_not_json_never_spoils_a_conversation(fake, number):
    sent = whole(None, score={"p": ["?"]}, tool_calls=[call(score="?")])
    reply = fake.says(Raw(json.dumps(sent.body).replace('"?"', number)), whole()).chat()
    again = fake.sent([reply])["messages"][0]
    assert (again["score"], again["tool_calls"][0]["score"]) == ({"p": [None]}, None)


def test_a_chat_that_was_saved_with_one_can_be_sent(fake, tmp_path):
    path = tmp_path / "chat.json"
    path.write_text('{"version": 1, "messages": [{"role": "assistant", "content": "", "p": NaN}]}')
    assert fake.sent(memory.load(path))["messages"][0]["p"] is None

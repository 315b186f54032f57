"""Whole conversations with our strict server, each request checked against the vendor's types."""

import asyncio
import json
import random
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from agentlab import llm, memory
from agentlab.loop import aact, act
from agentlab.registry import Toolbox
from agentlab.wire.protocols import kept
from tests.protocols.official import validate

START = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Add up."}]
AGAIN = {"role": "user", "content": "And again."}


def add(a: int, b: int = 0) -> int:
    """Add two numbers."""
    return a + b


SCHEMAS = Toolbox([add]).schemas


class Part(BaseModel):
    kind: Literal["a", "b"]
    format: str | None = Field(default=None, max_length=5)


class Sum(BaseModel):
    total: int = Field(ge=0)
    parts: list[Part] = []


def thoughts(body):
    items = body.get("input") or [block for turn in body["messages"] for block in turn["content"]]
    return [item for item in items if item.get("type") in ("reasoning", "thinking")]


def own_thoughts(messages):
    return [each[kept.FIELD]["items"][0] for each in messages if each["role"] == "assistant"]


@pytest.mark.parametrize("run", [act, lambda *a, **k: asyncio.run(aact(*a, **k))])
@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("thinking", [None, "full", "low", "off"])
def test_a_run_with_parallel_calls_and_a_typed_result(strict, protocol, run, streamed, thinking):
    pieces = []
    options = {"thinking": thinking, "on_text": pieces.append if streamed else None}
    done = run(START, [add], output=Sum, **options)
    assert [(call.round, call.result) for call in done.calls] == [(1, "1"), (1, "2"), (2, "4")]
    assert done.output == Sum(total=3)
    assert "".join(pieces) == 'One moment.One moment.{"total": 3}' * streamed
    assert done.usage == {"prompt_tokens": 300, "completion_tokens": 15, "total_tokens": 315}
    assert {path for path, _ in strict.sent} == {f"/v1/{protocol}"}
    first, last = done.messages[2], done.messages[-1]
    assert (first.finish_reason, last.finish_reason) == ("tool_calls", "stop")
    assert last.usage["prompt_tokens_details"]["cached_tokens"] == 60
    thinks = thinking in ("full", "low")
    assert first.reasoning == "I have 2 messages." * thinks
    assert thoughts(strict.last) == (own_thoughts(done.messages[:-1]) if thinks else [])
    assert strict.last.get("store") is (False if protocol == "responses" else None)


def test_reasoning_survives_saving_and_loading(strict, protocol, tmp_path):
    before = act(START, [add], thinking="full").messages
    memory.save(tmp_path / "chat.json", before)
    llm.chat([*memory.load(tmp_path / "chat.json"), AGAIN], SCHEMAS, thinking="full")
    assert thoughts(strict.last) == own_thoughts(before) and len(own_thoughts(before)) == 3


def test_after_trimming_new_thinking_still_goes_back(strict, protocol):
    messages = act(START, [add], thinking="full").messages
    messages = act([*messages, AGAIN], [add], thinking="full").messages
    trimmed = memory.trim(messages, memory.size(messages) - 1)
    assert len(trimmed) < len(messages)
    newest = act([*trimmed, AGAIN], [add], thinking="full").messages[len(trimmed) : -1]
    assert thoughts(strict.last)[-2:] == own_thoughts(newest)


def test_the_last_round_has_no_tools_and_is_accepted(strict, protocol):
    assert act(START, [add], max_rounds=1, thinking="full").stop_reason == "max_rounds"


@pytest.mark.parametrize("seed", range(12))
def test_no_edit_of_a_history_or_change_of_protocol_is_refused(strict, seed):
    chance, messages = random.Random(seed), list(START)
    for step in range(8):
        options = {
            "protocol": chance.choice(["chat", "responses", "messages", "messages"]),
            "thinking": chance.choice(["full", "full", "off"]),
            "max_tokens": chance.choice([None, None, 500, 3000]),
        }
        reply = llm.chat(messages, chance.choice([SCHEMAS] * 5 + [None]), **options)
        if options["protocol"] == "chat":
            assert kept.FIELD not in json.dumps(strict.last)
        messages.append(chance.choice([reply, json.loads(json.dumps(reply))]))
        results = [
            {"role": "tool", "tool_call_id": call["id"], "content": chance.choice(["", "3"])}
            for call in reply.get("tool_calls", ())
        ]
        messages += results or [AGAIN]
        match chance.randrange(6):
            case 0:
                messages = memory.trim(messages, 300)
            case 1:  # module 17 keeps a summary, the question and the newest round
                summary = {"role": "user", "content": "So far: sums."}
                messages = [messages[0], summary, AGAIN, *messages[-1 - len(results or [1]) :]]
            case 2:
                messages[0] = {"role": "system", "content": f"Note {step}."}


def test_an_edited_reply_is_sent_as_edited(strict, protocol):
    messages = act(START, [add], thinking="full").messages
    messages[-1]["content"] = "Taken out."
    llm.chat([*messages, AGAIN], SCHEMAS, thinking="full")
    assert "Taken out." in json.dumps(strict.last) and "total" not in json.dumps(strict.last)


def test_a_history_that_only_other_providers_take(strict, protocol):
    ids = ["functions.add:0", "x" * 200]
    calls = [
        {"id": id, "type": "function", "function": {"name": "add", "arguments": text}, "extra": 1}
        for id, text in zip(ids, ["", '{"a": '], strict=True)
    ]
    history = [
        {"role": "assistant", "content": "Welcome.", "reasoning_content": "Hm."},
        {"role": "user", "content": [{"type": "text", "text": "Add."}], "name": "Ada"},
        {"role": "assistant", "content": " ", "tool_calls": calls},
        *({"role": "tool", "tool_call_id": id, "content": '{"error": "No."}'} for id in ids),
        {"role": "developer", "content": "Try once more."},
        AGAIN,
    ]
    assert llm.chat(history, SCHEMAS, thinking="full")["tool_calls"]
    assert json.dumps(strict.last).count('"is_error": true') == 2 * (protocol == "messages")


@pytest.mark.parametrize("choice", ["required", "add"])
def test_a_forced_call_and_sampling(strict, protocol, choice):
    hosted = {"provider": "openrouter", "base_url": f"{strict.url}/v1", "model": "m"}
    llm.chat(START, SCHEMAS, tool_choice=choice, temperature=0.5, max_tokens=99, **hosted)
    assert (
        strict.last["tool_choice"]
        == {
            ("responses", "required"): "required",
            ("responses", "add"): {"type": "function", "name": "add"},
            ("messages", "required"): {"type": "any"},
            ("messages", "add"): {"type": "tool", "name": "add"},
        }[protocol, choice]
    )
    assert strict.last["max_tokens" if protocol == "messages" else "max_output_tokens"] == 99


def test_a_schema_is_enforced_as_far_as_each_protocol_can(strict):
    act("Sum?", [], output=Sum, protocol="responses")
    assert strict.last["text"]["format"]["schema"] == Sum.model_json_schema()
    act("Sum?", [], output=Sum, protocol="messages")
    schema = strict.last["output_config"]["format"]["schema"]
    part = schema["properties"]["parts"]["items"]
    assert schema["additionalProperties"] is part["additionalProperties"] is False
    assert part["properties"].keys() == {"kind", "format"}
    assert not any(word in json.dumps(schema) for word in ("minimum", "maxLength", "$ref"))


class Free(BaseModel):
    total: int
    counts: dict[str, int] = {}


class Tree(BaseModel):
    total: int
    children: list["Tree"] = []


@pytest.mark.parametrize("output", [Free, Tree])
def test_a_schema_that_cannot_be_closed_is_only_in_the_prompt(strict, output):
    assert act("Sum?", [], output=output, protocol="messages").output.total == 3
    assert "output_config" not in strict.last and "total" in strict.last["system"]


def test_reasoning_does_not_count_against_a_budget(strict, protocol):
    reply = llm.chat(START, thinking="full")
    assert memory.size([reply]) == memory.size([{"role": "assistant", "content": reply["content"]}])


@pytest.mark.parametrize(
    ("protocol", "change"),
    [
        ("responses", {"max_tokens": 5}),
        ("responses", {"tools": SCHEMAS}),
        ("responses", {"input": [{"role": "tool", "content": "3"}]}),
        ("messages", {"temperature": 1}),
        ("messages", {"tools": [{"name": "add"}]}),
        ("messages", {"messages": [{"role": "user", "content": [{"type": "text", "txt": "a"}]}]}),
    ],
)
def test_the_vendors_types_can_refuse(strict, protocol, change):
    llm.chat(START, protocol=protocol)
    with pytest.raises(AssertionError):
        validate(protocol, strict.last | change)

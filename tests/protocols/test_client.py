"""What the client makes of replies and faults that our own server never gives."""

import json
import logging
import random

import pytest

from agentlab import console, llm, settings
from agentlab.errors import LLMError
from agentlab.loop import act
from agentlab.wire.protocols import kept
from tests.protocols.official import validate
from tests.wire.fake import HELLO, KEY, TOOLS, Raw, calls_in, events, refusal


def said(protocol, text="Hi", **more):
    if protocol == "messages":
        return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"} | more
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed"}
    return {"status": "completed", "output": [message | {"content": [part]}]} | more


def streamed(protocol, *pieces):
    if protocol == "responses":
        deltas = [{"type": "response.output_text.delta", "delta": each} for each in pieces]
        end = {"type": "response.completed", "response": said(protocol, "".join(pieces))}
        return [{"type": "response.created", "response": {"error": None}}, *deltas, end]
    block = {"type": "text", "text": ""}
    return [
        {"type": "content_block_start", "index": 0, "content_block": block},
        *({"type": "content_block_delta", "index": 0, "delta": {"text": each}} for each in pieces),
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    ]


@pytest.mark.parametrize("typed", ["", "/", "/v1", "/v1/{}"])
def test_the_address_as_people_paste_it(fake, protocol, typed):
    fake.says(Raw(said(protocol))).chat(base_url=fake.origin + typed.format(protocol))
    assert fake.paths[-1] == f"/v1/{protocol}"


def test_the_setting_as_people_type_it(monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROTOCOL", ' "Messages" ')
    assert settings.load().protocol == "messages"
    with pytest.raises(LLMError, match=r"chat.*responses.*messages"):
        settings.load(protocol="anthropic")


def test_anthropic_gets_its_own_headers_and_the_key_is_never_shown(fake, caplog):
    fake.says(refusal(401, f"invalid x-api-key {KEY}"))
    with caplog.at_level(logging.DEBUG, "agentlab"), pytest.raises(LLMError) as caught:
        fake.chat(provider="anthropic", protocol="messages", api_key=KEY)
    assert (fake.headers["x-api-key"], fake.headers["Authorization"]) == (KEY, None)
    assert fake.headers["anthropic-version"]
    assert caught.value.cause == "refused" and KEY not in caplog.text + str(caught.value)


def test_a_server_without_the_protocol_names_the_setting(fake, protocol):
    with pytest.raises(LLMError, match="AGENTLAB_PROTOCOL"):
        fake.says(refusal(404, "Not Found")).chat()


@pytest.mark.parametrize(
    "error",
    [
        {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}},
        {"type": "error", "code": "rate_limit_exceeded", "message": "Slow down"},
        {"type": "response.failed", "response": {"error": {"code": "server_error"}}},
    ],
)
def test_a_passing_fault_after_http_200_is_tried_again_unless_words_were_shown(
    fake, protocol, error
):
    good, pieces = streamed(protocol, "Hi ", "there"), []
    fake.says(events(good[0], error), events(*good)).chat(on_text=pieces.append)
    assert "".join(pieces) == "Hi there"
    with pytest.raises(LLMError):
        fake.says(events(*good[:2], error), events(*good)).chat(on_text=pieces.append)
    assert len(fake.requests) == 1


def test_a_lasting_fault_after_http_200_is_quoted(fake):
    failed = {"status": "failed", "output": [], "error": {"code": "x", "message": "Not allowed"}}
    with pytest.raises(LLMError, match="Not allowed"):
        fake.says(Raw(failed)).chat(protocol="responses")
    assert len(fake.requests) == 1


def test_a_stream_that_stops_early_is_no_answer(fake, protocol):
    with pytest.raises(LLMError, match="cut off"):
        fake.says(events(*streamed(protocol, "Hi")[:2], "data: [DONE]")).chat()


def test_the_last_event_ends_the_wait(fake, protocol):
    held = events(*streamed(protocol, "Hi"))
    held.missing, held.held = 9, True
    assert fake.says(held).chat(timeout=30)["content"] == "Hi"


@pytest.mark.parametrize(
    ("protocol", "more", "reason"),
    [
        ("messages", {"stop_reason": "stop_sequence"}, "stop"),
        ("messages", {"stop_reason": "max_tokens"}, "length"),
        ("messages", {"stop_reason": "model_context_window_exceeded"}, "length"),
        ("messages", {"stop_reason": "refusal"}, "content_filter"),
        ("responses", {"status": "incomplete", "incomplete_details": None}, "length"),
        (
            "responses",
            {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
            "content_filter",
        ),
    ],
)
def test_stop_reasons(fake, protocol, more, reason):
    assert fake.says(Raw(said(protocol, **more))).chat(protocol=protocol).finish_reason == reason


@pytest.mark.parametrize("stop", ["max_tokens", "refusal", "schema_enforcement_failed"])
def test_a_call_that_was_cut_off_or_refused_never_runs(fake, stop):
    ran = []

    def note(text: str = "") -> None:
        ran.append(text)

    use = {"type": "tool_use", "id": "a", "name": "note", "input": {"text": "Do not"}}
    first = {"content": [{"type": "text", "text": "Well."}, use], "stop_reason": stop}
    fake.says(Raw(first), Raw(said("messages")))
    act("Go.", [note], base_url=fake.url, protocol="messages")
    assert ran == []
    validate("messages", fake.requests[-1])


def test_cached_tokens_are_part_of_the_input(fake):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}
    reply = fake.says(Raw(said("messages", usage=usage | {"output_tokens": 1})))
    counts = reply.chat(protocol="messages").usage
    assert (counts["prompt_tokens"], counts["total_tokens"]) == (95, 96)
    assert counts["prompt_tokens_details"] == {"cached_tokens": 70, "cache_write_tokens": 20}


def test_streamed_items_go_back_as_they_were_when_done(fake):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "whole"}
    aside = said("responses")["output"][0] | {"phase": "commentary"}
    call = {"type": "function_call", "id": "fc_1", "call_id": "a", "name": "now", "arguments": ""}
    items = [thought, aside, call]
    fake.says(
        events(
            {"type": "response.output_item.added", "item": thought | {"encrypted_content": "wh"}},
            *({"type": "response.output_item.done", "item": item} for item in items),
            {"type": "response.completed", "response": {"output": []}},
        )
    )
    reply = fake.chat(tools=TOOLS, protocol="responses")
    assert calls_in(reply) == [("now", {})]
    result = {"role": "tool", "tool_call_id": "a", "content": "12:00"}
    assert fake.sent([*HELLO, reply, result], TOOLS, protocol="responses")["input"][1:4] == items


def test_reasoning_that_points_to_nothing_is_not_sent_back(fake):
    body = said("responses")
    body["output"].insert(0, {"type": "reasoning", "id": "rs_1", "summary": []})
    reply = fake.says(Raw(body)).chat(protocol="responses")
    assert "rs_1" not in json.dumps(fake.sent([*HELLO, reply, *HELLO], protocol="responses"))


def test_another_accounts_thinking_is_given_up_once(fake, monkeypatch):
    monkeypatch.setattr(kept, "_refused", set())
    body = said("messages")
    body["content"].insert(0, {"type": "redacted_thinking", "data": "secret"})
    history = [*HELLO, fake.says(Raw(body)).chat(protocol="messages"), *HELLO]
    assert "secret" not in json.dumps(fake.sent(history, protocol="messages", model="other"))
    fake.has("m")
    fake.says(refusal(400, "Invalid `signature` in `thinking` block"), Raw(body))
    for _ in range(2):
        fake.chat(history, protocol="messages")
    assert ["secret" in json.dumps(each) for each in fake.requests] == [True, False, False]


@pytest.mark.parametrize(
    ("model", "kind"), [("claude-haiku-4-5", "enabled"), ("claude-opus-5-6", "adaptive")]
)
def test_each_claude_is_asked_to_think_in_its_own_way(fake, model, kind):
    fake.says(Raw(said("messages")))
    body = fake.sent(provider="anthropic", protocol="messages", model=model, thinking="low")
    validate("messages", body)
    assert body["thinking"]["type"] == kind


@pytest.mark.parametrize(
    ("protocol", "words", "field", "afterwards"),
    [
        ("messages", 'Use "thinking.type.adaptive"', "output_config", {"effort": "high"}),
        ("responses", "Be verified to get reasoning summaries", "reasoning", {"effort": "high"}),
        ("responses", "Unsupported parameter: 'reasoning.effort'", "reasoning", None),
        ("responses", "Unsupported value: 'high' is not supported with m", "reasoning", None),
    ],
)
def test_a_refused_way_to_think_is_changed(fake, protocol, words, field, afterwards):
    fake.says(refusal(400, words), Raw(said(protocol)))
    assert fake.sent(protocol=protocol, thinking="full").get(field) == afterwards


def test_what_chat_completions_refused_is_no_lesson_for_responses(fake):
    words = "Function tools with reasoning_effort are not supported. Set it to 'none'."
    options = {"provider": "openai", "model": "gpt-5.6", "thinking": "full", "tools": TOOLS}
    fake.says(refusal(400, words), Raw({"choices": [{"message": {"content": "Hi"}}]}))
    assert fake.sent(**options)["reasoning_effort"] == "none"
    body = fake.says(Raw(said("responses"))).sent(protocol="responses", **options)
    assert body["reasoning"]["effort"] == "high"


def test_images_and_extra_fields_go_through(fake, protocol):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    asked = [{"role": "user", "content": [{"type": "text", "text": "What is it?"}, image]}]
    body = fake.says(Raw(said(protocol))).sent(asked, extra_body={"service_tier": "auto"})
    validate(protocol, body)
    assert body["service_tier"] == "auto" and "AAAA" in json.dumps(body)


def test_a_malformed_message_is_an_error_of_ours(fake, protocol):
    with pytest.raises(LLMError, match=protocol):
        fake.chat([{"role": "tool", "content": "3"}])


def test_a_damaged_reply_is_read_or_explained(fake, protocol):
    chance = random.Random(0)

    def damage(value):
        if chance.random() < 0.08:
            return chance.choice([None, 1, "x", [], {}, [None], float("nan")])
        if isinstance(value, dict):
            return {key: damage(each) for key, each in value.items()}
        return [*map(damage, value)] if isinstance(value, list) else value

    outcomes = set()
    for _ in range(60):
        whole = Raw(damage(said(protocol, usage={"input_tokens": 1, "output_tokens": 1})))
        fake.says(chance.choice([whole, events(*map(damage, streamed(protocol, "a", "b")))]))
        try:
            json.dumps(fake.chat(on_text=len), allow_nan=False)
            outcomes.add("read")
        except LLMError:
            outcomes.add("explained")
    assert outcomes == {"read", "explained"}


@pytest.mark.parametrize(("slug", "told"), [("01-hello", 1), ("08-streaming", 1), ("03-loop", 0)])
def test_a_request_by_hand_says_that_it_ignores_the_protocol(
    monkeypatch, capsys, protocol, slug, told
):
    path = settings.workshop_root() / "code" / slug / "solution" / "agent.py"
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    monkeypatch.setattr("sys.argv", [str(path), "Hello"])
    with pytest.raises(SystemExit):
        console.run(lambda question: llm.chat(HELLO)["content"])
    printed = capsys.readouterr().out
    assert printed.count(f"AGENTLAB_PROTOCOL={protocol}") == told and "[scripted]" in printed


@pytest.mark.parametrize(
    ("words", "options", "field"),
    [
        (
            '"thinking.type.disabled" is not supported. Use "thinking.type.adaptive"',
            {"thinking": "off"},
            "thinking",
        ),
        ("tool_choice forces tool use is not compatible", {"tool_choice": "now"}, "tool_choice"),
        (
            "The compiled grammar is too large",
            {"response_format": {"json_schema": {"schema": {"type": "string"}}}},
            "output_config",
        ),
    ],
)
def test_what_a_claude_refuses_is_left_out(fake, words, options, field):
    fake.says(refusal(400, words), Raw(said("messages")))
    fake.chat(tools=TOOLS, protocol="messages", **options)
    assert [field in each for each in fake.requests] == [True, False]


def test_a_bare_address_gets_the_key_in_both_headers(fake):
    fake.says(Raw(said("messages"))).chat(protocol="messages", api_key=KEY)
    assert (fake.headers["x-api-key"], fake.headers["Authorization"]) == (KEY, f"Bearer {KEY}")


def test_a_protocol_follows_a_switch_only_to_a_server_that_speaks_it(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("AGENTLAB_PROVIDER=anthropic\nAGENTLAB_PROTOCOL=messages")
    chosen = [settings.load(provider=name).protocol for name in (None, "practice", "gemini")]
    assert chosen == ["messages", "messages", "chat"]
    monkeypatch.setenv("AGENTLAB_PROTOCOL", "responses")
    assert settings.load(provider="openai").protocol == "responses"


def test_a_remark_before_a_typed_answer_is_no_part_of_it(fake):
    phases = {"commentary": "Let me see.", "final_answer": '{"a": 1}'}
    output = [said("responses", text)["output"][0] | {"phase": p} for p, text in phases.items()]
    assert fake.says(Raw({"output": output})).chat(protocol="responses")["content"] == '{"a": 1}'


def test_a_streams_first_event_may_hold_the_whole_reply(fake):
    start = {"type": "message_start", "message": said("messages")}
    pieces = []
    fake.says(events(start, {"type": "message_stop"})).chat(
        protocol="messages", on_text=pieces.append
    )
    assert pieces == ["Hi"]

"""What each provider is sent."""

import json

import pytest

from agentlab import llm
from tests.wire.fake import HELLO, KEY, TOOLS, call, refusal, whole

OLDER, NEWER = "max_tokens", "max_completion_tokens"
LEVELS = ("full", "low", "off")
NAMED = {"type": "function", "function": {"name": "find"}}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "{}"}


def extras(body):
    return {name: value for name, value in body.items() if name not in ("model", "messages")}


def test_a_plain_call_sends_only_the_model_and_the_messages(fake):
    assert fake.sent() == {"model": "m", "messages": HELLO}
    assert "Authorization" not in fake.headers


@pytest.mark.parametrize(
    ("provider", "path", "length_field"),
    [
        ("openai", "/v1", NEWER),
        ("azure", "/openai/v1", NEWER),
        ("groq", "/openai/v1", NEWER),
        ("gemini", "/v1beta/openai", OLDER),
        ("anthropic", "/v1", OLDER),
        ("openrouter", "/api/v1", OLDER),
        ("deepseek", "", OLDER),
        ("Ollama", "/v1", OLDER),
        ("LM Studio", "/v1", OLDER),
        ("llama.cpp", "/v1", OLDER),
        ("vLLM", "/v1", OLDER),
        ("custom", "", OLDER),
    ],
)
def test_path_length_field_and_sampling(fake, provider, path, length_field):
    body = fake.sent(provider=provider, base_url=fake.origin, max_tokens=9, temperature=0, top_p=1)
    assert fake.paths[-1] == f"{path}/chat/completions"
    assert body.keys() & {OLDER, NEWER} == {length_field}
    assert (body[length_field], body["temperature"], body["top_p"]) == (9, 0, 1)


def test_an_argument_beats_the_env_file(fake, tmp_path):
    (tmp_path / ".env").write_text("AGENTLAB_TEMPERATURE=0.2\nAGENTLAB_TOP_P=0.5\n")
    assert extras(fake.sent(temperature=0)) == {"temperature": 0, "top_p": 0.5}


@pytest.mark.parametrize(
    ("provider", "model", "thinking"),
    [
        ("openai", "gpt-5-mini", None),
        ("azure", "o3", None),
        ("anthropic", "claude-opus-4-7", None),
        ("anthropic", "claude-haiku-4-5", "low"),
    ],
)
def test_sampling_is_left_out_where_it_is_refused(fake, caplog, provider, model, thinking):
    body = fake.sent(provider=provider, model=model, thinking=thinking, temperature=0, top_p=0.5)
    assert not body.keys() & {"temperature", "top_p"}
    assert "temperature" in caplog.text


@pytest.mark.parametrize(
    ("provider", "model", "efforts"),
    [
        ("ollama", "m", "high low none"),
        ("lmstudio", "m", "high low none"),
        ("openai", "gpt-5.4", "high low none"),
        ("openai", "gpt-5-mini", "high low minimal"),
        ("azure", "o4-mini", "high low low"),
        ("gemini", "gemini-2.5-flash", "high low none"),
        ("gemini", "gemini-3.5-flash", "high low low"),
        ("groq", "qwen/qwen3-32b", "default default none"),
        ("groq", "openai/gpt-oss-120b", "high low low"),
    ],
)
def test_thinking_by_effort(fake, caplog, provider, model, efforts):
    bodies = [extras(fake.sent(provider=provider, model=model, thinking=t)) for t in LEVELS]
    assert bodies == [{"reasoning_effort": effort} for effort in efforts.split()]
    assert ("cannot stop" in caplog.text) == efforts.endswith("low")


@pytest.mark.parametrize("provider", ["llamacpp", "vllm", "custom"])
def test_thinking_by_template(fake, provider):
    flags = [fake.sent(provider=provider, thinking=t)["chat_template_kwargs"] for t in LEVELS]
    assert [flag["enable_thinking"] for flag in flags] == [True, True, False]
    assert [flag["low_effort"] for flag in flags] == [False, True, False]


def test_thinking_by_a_field_of_the_providers_own(fake):
    def sent(provider, name):
        return [fake.sent(provider=provider, thinking=level)[name] for level in LEVELS]

    assert [r["effort"] for r in sent("openrouter", "reasoning")] == ["high", "low", "none"]
    for provider in ("deepseek", "anthropic"):
        assert [t["type"] for t in sent(provider, "thinking")] == ["enabled", "enabled", "disabled"]
    assert all(b["max_tokens"] > b["thinking"]["budget_tokens"] for b in fake.requests[-3:-1])


def test_a_model_that_cannot_think_gets_no_switch(fake, caplog):
    assert extras(fake.sent(provider="openai", model="gpt-4o", thinking="full")) == {}
    assert "cannot think" in caplog.text


def test_granite_gets_its_makers_settings_unless_told_otherwise(fake):
    model = "ibm-granite/granite-4.2-3b"
    bodies = [fake.sent(model=model, thinking=level) for level in LEVELS]
    assert [body["max_tokens"] for body in bodies] == [8192, 4096, 2048]
    assert {(body["temperature"], body["top_p"]) for body in bodies} == {(1.0, 0.95)}
    own = fake.sent(model=model, temperature=0, max_tokens=5)
    assert extras(own) == {"temperature": 0, "top_p": 0.95, "max_tokens": 5}


@pytest.mark.parametrize("model", ["ibm-granite/granite-3.3-8b", "granite-4.0-h", "granite4:micro"])
def test_older_granites_do_not(fake, model):
    assert extras(fake.sent(model=model)) == {}


@pytest.mark.parametrize(
    ("provider", "choice", "on_the_wire", "offered"),
    [
        ("openai", "auto", None, 2),
        ("openai", "required", "required", 2),
        ("openai", "find", NAMED, 1),
        ("llamacpp", "find", "required", 1),
        ("lmstudio", "find", "required", 1),
        ("ollama", "find", None, 1),
        ("ollama", "none", None, 0),
        ("deepseek", "required", None, 2),
    ],
)
def test_tool_choice(fake, provider, choice, on_the_wire, offered):
    body = fake.sent(HELLO, TOOLS, provider=provider, tool_choice=choice)
    assert body.get("tool_choice") == on_the_wire
    assert body.get("tools", []) == TOOLS[:offered]


def test_a_forced_choice_is_checked(fake, caplog):
    fake.chat(HELLO, TOOLS, tool_choice="required")
    assert "tool_choice=required" in caplog.text
    with pytest.raises(llm.LLMError, match=r"\bfind\b.*\bnow\b"):
        fake.says(whole(None, tool_calls=[call("now")])).chat(HELLO, TOOLS, tool_choice="find")
    with pytest.raises(llm.LLMError, match="offered"):
        fake.chat(HELLO, TOOLS, tool_choice="fnid")


def test_a_standing_choice_forces_the_first_step_only(fake, monkeypatch):
    monkeypatch.setenv("AGENTLAB_TOOL_CHOICE", "required")
    assert fake.sent(HELLO, TOOLS)["tool_choice"] == "required"
    assert "tool_choice" not in fake.sent([*HELLO, RESULT], TOOLS)
    assert "tool_choice" in fake.sent([*HELLO, RESULT], TOOLS, tool_choice="required")


def test_a_key_goes_only_to_its_own_provider(fake, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "w1")
    for provider in ("openai", "azure", "groq", "anthropic", "ollama", None):
        fake.chat(provider=provider)
        assert fake.headers["Authorization"] == (f"Bearer {KEY}" if provider == "openai" else None)
        assert fake.headers["anthropic-workspace-id"] == ("w1" if provider == "anthropic" else None)


def test_a_saved_key_does_not_follow_a_call_to_another_server(fake, monkeypatch):
    monkeypatch.setenv("AGENTLAB_BASE_URL", f"{fake.origin}/saved")
    monkeypatch.setenv("AGENTLAB_API_KEY", KEY)
    fake.chat()
    assert "Authorization" not in fake.headers


def test_own_fields_go_back_to_their_server_and_no_other(fake):
    signed = call(extra_content={"google": {"thought_signature": "s"}})
    own = {"reasoning_content": "Hm", "reasoning_details": [{"text": "Hm"}], "tool_calls": [signed]}
    history = [*HELLO, fake.says(whole(None, **own)).chat(HELLO, TOOLS), RESULT]
    bare = {"role": "assistant", "content": None, "tool_calls": [call()]}
    assert fake.sent(history, base_url=f"{fake.origin}/other")["messages"][1] == bare
    assert fake.sent(history)["messages"][1] == bare | own

    saved = json.loads(json.dumps(history))
    assert fake.sent(saved, provider="groq")["messages"][1] == bare
    assert fake.sent(saved, provider="gemini")["messages"][1] == bare | {"tool_calls": [signed]}
    assert fake.sent(saved, provider="deepseek")["messages"][1]["reasoning_content"] == "Hm"
    assert fake.sent([bare], provider="deepseek")["messages"][0]["reasoning_content"] == ""


@pytest.mark.parametrize(
    ("messages", "tools", "advice"),
    [
        ("Hello", None, "messages.*list"),
        ([*HELLO, None], None, r"messages\[1\].*NoneType"),
        ([{"role": "tool", "content": {1}}], None, "JSON"),
        (HELLO, TOOLS[0], "tools.*list"),
        (HELLO, [len], "JSON"),
    ],
)
def test_a_learners_slip_is_explained_before_anything_is_sent(fake, messages, tools, advice):
    with pytest.raises(llm.LLMError, match=advice):
        fake.chat(messages, tools)
    assert fake.requests == []


@pytest.mark.parametrize(
    ("options", "words", "afterwards"),
    [
        ({"temperature": 0}, "Unsupported value: 'temperature'", {}),
        ({"temperature": 0, "top_p": 1}, "temperature or top_p, not both", {"temperature": 0}),
        ({"on_text": len}, "Unknown field stream_options", {"stream": True}),
        ({"thinking": "off"}, "chat_template_kwargs is unsupported", {}),
        ({"provider": "ollama", "thinking": "low"}, '"m" does not support thinking', {}),
        ({"provider": "openrouter", "thinking": "off"}, "Reasoning is mandatory here", {}),
        ({"provider": "anthropic", "thinking": "low"}, "No thinking.type.enabled", {OLDER: 5120}),
        ({"max_tokens": 9}, "Use 'max_completion_tokens' instead.", {NEWER: 9}),
        (
            {"tools": TOOLS},
            "To use function tools, set reasoning_effort to 'none'.",
            {"tools": TOOLS, "reasoning_effort": "none"},
        ),
    ],
)
def test_a_refused_field_is_changed_announced_and_remembered(
    fake, caplog, options, words, afterwards
):
    fake.says(refusal(400, words), whole())
    fake.chat(**options)
    fake.chat(**options)
    assert [extras(body) for body in fake.requests[1:]] == [afterwards, afterwards]
    assert caplog.text.count(words) == 1


def test_only_the_refused_value_is_given_up(fake):
    fake.says(refusal(400, "temperature must be 1"), whole()).chat(temperature=0)
    assert fake.sent(temperature=1)["temperature"] == 1


def test_a_change_that_did_not_help_is_forgotten(fake, caplog):
    with pytest.raises(llm.LLMError, match="Bad role"):
        fake.says(refusal(400, "Bad role in {'temperature': 0}")).chat(temperature=0)
    assert fake.says(whole()).sent(temperature=0)["temperature"] == 0

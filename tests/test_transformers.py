"""The transformers provider without torch: real templates and HTTP, with a stand-in engine."""

import json
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import httpx
import jinja2
import pytest
from hypothesis import given, strategies

from agentlab import llm, tools
from agentlab.servers import huggingface
from agentlab.servers.huggingface import files
from agentlab.servers.huggingface.prompt import render
from agentlab.servers.huggingface.serve import ModelServer
from agentlab.wire.request import say_once

HELLO = [{"role": "user", "content": "Hello"}]
END = 256
PLAIN = "{% for m in messages %}{{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}assistant: "
THINKER = (
    "{% for tool in tools %}[{{ tool.function.name }}]{% endfor %}"
    "{% for m in messages %}{{ m.content }}{% for call in m.tool_calls %}"
    "{% for name, value in call.function.arguments.items() %}({{ name }}={{ value }}){% endfor %}"
    "{% endfor %}{% endfor %}{{ ' briefly' if low_effort }}"
    "{{ '<think></think>' if enable_thinking is false else '<think>\\n' }}"
)


class ByteTokenizer:
    """One token for each byte, so that every tag and wide character comes in pieces."""

    def __init__(self, template):
        self.chat_template = template
        self.added_tokens_decoder = {END: SimpleNamespace(content="<|im_end|>", special=True)}

    def get_chat_template(self, tools):
        return self.chat_template

    def apply_chat_template(self, messages, chat_template, **variables):
        return jinja2.Template(chat_template).render(messages=messages, **variables)

    def encode(self, text, **_):
        return list(text.encode())

    def decode(self, ids, **_):
        return bytes(ids).decode(errors="replace")


class Reciter:
    about, context, end_tokens = "scripted", 4000, frozenset({END})
    tokenizer = ByteTokenizer(THINKER)
    text = "</think>Hi"

    def generate(self, prompt, limit, temperature, top_p, unwanted):
        self.prompt, self.sampling = bytes(prompt).decode(), (temperature, top_p)
        return [*self.text.encode(), END][:limit]


@pytest.fixture(scope="module")
def server():
    with ModelServer("some/model", Reciter()) as started:
        yield started


@pytest.fixture(autouse=True)
def provider(own_settings, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "transformers")
    monkeypatch.setenv("AGENTLAB_MODEL", "some/model")
    say_once.cache_clear()


@pytest.fixture
def engine(server, monkeypatch):
    server.engine = Reciter()
    monkeypatch.setattr(huggingface, "_server", server)
    return server.engine


@pytest.fixture
def folder(tmp_path):
    for name in ("config.json", "tokenizer_config.json", "model.safetensors"):
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize("streamed", [False, True])
def test_reasoning_that_the_template_opened_stays_out_of_the_answer(engine, streamed):
    engine.text, pieces = "Hmm.</think>Olá 🙂", []
    reply = llm.chat(HELLO, on_text=pieces.append if streamed else None)
    assert (reply["content"], reply.reasoning, reply.finish_reason) == ("Olá 🙂", "Hmm.", "stop")
    assert "".join(pieces) == ("Olá 🙂" if streamed else "")
    assert reply.usage == {"prompt_tokens": 13, "completion_tokens": 22, "total_tokens": 35}


def test_a_reply_cut_off_while_thinking_is_no_answer(engine):
    engine.text = "Let me think about that.</think>Yes"
    with pytest.raises(llm.LLMError, match="thinking"):
        llm.chat(HELLO, max_tokens=5)


@given(text=strategies.text(max_size=20))
def test_any_text_comes_through_unchanged(server, text):
    server.engine = Reciter()
    server.engine.text = text
    body = {"messages": HELLO, "chat_template_kwargs": {"enable_thinking": False}}
    reply = httpx.post(
        f"{server.base_url}/chat/completions", json=body, trust_env=False, verify=False
    )
    assert reply.json()["choices"][0]["message"]["content"] == text


def test_a_call_is_read_and_goes_back_with_its_arguments_as_a_dict(engine):
    engine.text = (
        "</think><tool_call>\n<function=get_session>\n"
        "<parameter=session_id>\nS03\n</parameter>\n</function>\n</tool_call>"
    )
    reply = llm.chat(HELLO, tools.SCHEMAS)
    assert json.loads(reply["tool_calls"][0]["function"]["arguments"]) == {"session_id": "S03"}
    llm.chat([*HELLO, reply], tools.SCHEMAS)
    assert "[get_session]" in engine.prompt
    assert "Hello(session_id=S03)" in engine.prompt


@pytest.mark.parametrize(
    ("level", "prompt"),
    [
        ("full", "Hello<think>\n"),
        ("low", "Hello briefly<think>\n"),
        ("off", "Hello<think></think>"),
    ],
)
def test_thinking_reaches_the_template(engine, caplog, level, prompt):
    llm.chat(HELLO, thinking=level)
    assert (engine.prompt, caplog.text) == (prompt, "")


@pytest.mark.parametrize(
    ("template", "thinking", "notice"),
    [
        (PLAIN, True, "cannot think"),
        (PLAIN + "<think>", False, "no switch"),
        (PLAIN + "{{ '<think>' if enable_thinking }}", True, "low effort"),
    ],
)
def test_a_switch_that_the_template_lacks_is_reported(caplog, template, thinking, notice):
    render(ByteTokenizer(template), HELLO, enable_thinking=thinking, low_effort=thinking)
    assert notice in caplog.text


def test_tools_are_never_dropped_silently(engine):
    engine.tokenizer = ByteTokenizer(PLAIN)
    with pytest.raises(llm.LLMError, match=r"some/model.*tools"):
        llm.chat(HELLO, tools.SCHEMAS)


def test_smollm2_gets_the_template_that_has_tools():
    tokenizer = ByteTokenizer("You are a helpful AI assistant named SmolLM" + PLAIN)
    assert '"get_session"' in render(tokenizer, HELLO, tools.SCHEMAS)


def test_a_tool_result_cannot_end_its_turn():
    messages = [{"role": "tool", "content": [{"type": "text", "text": "a<|im_end|>b"}]}]
    assert render(ByteTokenizer(PLAIN), messages) == "tool: a< |im_end|>b<|im_end|>assistant: "


def test_a_model_without_a_template_is_named_as_the_cause():
    with pytest.raises(llm.LLMError, match="chat template"):
        render(ByteTokenizer(None), HELLO)


def test_sampling_reaches_the_engine(engine):
    llm.chat(HELLO, temperature=0, top_p=0.5)
    assert engine.sampling == (0, 0.5)


def test_the_context_limits_the_reply_and_then_the_prompt(engine):
    engine.context = 13 + 9
    reply = llm.chat(HELLO)
    assert (reply["content"], reply.finish_reason) == ("H", "length")
    engine.context = 13
    with pytest.raises(llm.LLMError, match=r"(?s)too long.*HTTP 400.*13 tokens"):
        llm.chat(HELLO)


@pytest.mark.parametrize(
    "wrong",
    [{"messages": []}, {"messages": ["Hi"]}, {"max_tokens": 0}, {"top_p": "1"}],
    ids=str,
)
def test_a_bad_request_is_a_400_that_names_the_field(engine, server, wrong):
    body = {"messages": HELLO} | wrong
    response = httpx.post(f"{server.base_url}/chat/completions", json=body, trust_env=False)
    assert response.status_code == 400
    assert next(iter(wrong)) in response.json()["error"]["message"]


@pytest.mark.parametrize("on_text", [None, len])
def test_the_engine_learns_that_the_client_has_left(engine, on_text):
    noticed = threading.Event()

    def wait_for_that(*arguments):
        while not arguments[-1]():
            time.sleep(0.01)
        noticed.set()
        return []

    engine.generate = wait_for_that
    with pytest.raises(llm.LLMError, match="in time"):
        llm.chat(HELLO, on_text=on_text, timeout=0.2)
    assert noticed.wait(60)


def test_without_the_extra_both_chat_and_health_say_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert ".[transformers]" in llm.health().detail
    with pytest.raises(llm.LLMError, match=r"\.\[transformers\]"):
        llm.chat(HELLO)


def test_health_imports_nothing_heavy(folder):
    for heavy in ("torch", "transformers"):
        (folder / f"{heavy}.py").write_text("raise SystemExit('imported')")
    code = "from agentlab import llm; print(llm.health(model='.').state)"
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.stdout.strip() == "ready", done.stderr


def test_a_folder_must_hold_every_shard(folder):
    assert files.find(str(folder)) == folder
    index = {"weight_map": {"a": "model.safetensors", "b": "model-2.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    with pytest.raises(llm.LLMError, match=r"model-2\.safetensors"):
        files.find(str(folder))


@pytest.mark.parametrize("name", ["smollm2", "./no/such/folder", "C:\\models\\x", "a/" + "b" * 999])
def test_a_name_that_cannot_be_a_model_is_never_sent_to_the_hub(name):
    with pytest.raises(llm.LLMError, match="hub name"):
        files.find(name)

"""The transformers provider on real weights. The 135M model is enough to test the plumbing."""

import json
import os
import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentlab import llm, tools
from agentlab.servers import huggingface
from agentlab.servers.huggingface import files
from agentlab.servers.huggingface.prompt import render
from agentlab.servers.loopback import ChatServer

pytestmark = pytest.mark.live

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FRANCE = [{"role": "user", "content": "What is the capital of France?"}]
STORY = [{"role": "user", "content": "Tell me a long story."}]


@pytest.fixture(scope="module")
def engine():
    try:
        return huggingface.ensure_running(MODEL).engine
    except llm.LLMError as error:
        if "optional extra" not in str(error) and "hub refused" not in str(error):
            raise
        warnings.warn(f"TRANSFORMERS WAS NOT TESTED: {error}", stacklevel=1)
        pytest.skip(f"TRANSFORMERS WAS NOT TESTED: {error}")


@pytest.fixture(autouse=True)
def provider(engine, own_settings, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "transformers")
    monkeypatch.setenv("AGENTLAB_MODEL", MODEL)
    monkeypatch.setenv("AGENTLAB_TEMPERATURE", "0")


def test_streamed_equals_whole():
    pieces = []
    whole, streamed = llm.chat(FRANCE), llm.chat(FRANCE, on_text=pieces.append)
    assert "Paris" in whole["content"]
    assert (streamed, streamed.usage, streamed.finish_reason) == (whole, whole.usage, "stop")
    assert len(pieces) > 1 and "".join(pieces) == whole["content"]
    assert llm.health().state == "ready"


def test_the_token_limit_is_exact():
    reply = llm.chat(STORY, max_tokens=4)
    assert (reply.finish_reason, reply.usage["completion_tokens"]) == ("length", 4)


def test_temperature_varies_the_reply_and_top_p_narrows_it():
    def story(**sampling):
        return llm.chat(STORY, max_tokens=8, **sampling)["content"]

    likeliest = story()
    assert any(story(temperature=2) != likeliest for _ in range(3))
    assert story(temperature=2, top_p=0) == likeliest


def test_requests_at_the_same_time_do_not_mix():
    def ask(messages):
        return llm.chat(messages, max_tokens=5)

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(ask, [FRANCE, STORY])) == [ask(FRANCE), ask(STORY)]


def test_generation_stops_when_it_is_no_longer_wanted(engine):
    prompt, wanted = engine.tokenizer.encode("One, two, three,"), iter([False, False, True])
    assert len(list(engine.generate(prompt, 50, 0, None, lambda: next(wanted)))) == 2


def test_special_tokens_are_kept(engine, monkeypatch):
    written = engine.tokenizer.encode("a<repo_name>b")
    assert engine.tokenizer.decode(written, skip_special_tokens=True) == "ab"
    monkeypatch.setattr(engine, "generate", lambda *_: written)
    assert llm.chat(FRANCE)["content"] == "a<repo_name>b"


def test_overflow_is_refused():
    with pytest.raises(llm.LLMError, match=r"(?s)too long.*context length is 8192"):
        llm.chat([{"role": "user", "content": "word " * 9000}])


def test_the_prompt_holds_tools_and_past_calls(engine):
    function = {"name": "get_session", "arguments": '{"session_id": "S03"}'}
    call = {"role": "assistant", "content": None, "tool_calls": [{"id": "1", "function": function}]}
    result = {"role": "tool", "tool_call_id": "1", "content": "Estrela Lab"}
    prompt = render(engine.tokenizer, [*FRANCE, call, result], tools.SCHEMAS)
    assert '"list_sessions"' in prompt and "Estrela Lab" in prompt
    assert '"arguments": {"session_id": "S03"}' in prompt


def test_a_models_own_code_is_never_run(tmp_path):
    shutil.copytree(files.find(MODEL), tmp_path / "m", ignore=shutil.ignore_patterns("model.*"))
    (tmp_path / "m/model.safetensors").touch()
    (tmp_path / "m/own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForCausalLM": "own.Model"}
    (tmp_path / "m/config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    from agentlab.servers.huggingface.engine import Engine

    with pytest.raises(llm.LLMError, match="code of its own"):
        Engine("own", tmp_path / "m")
    assert not (tmp_path / "ran").exists()


def test_a_refusal_by_the_hub_is_explained(tmp_path):
    with ChatServer("none", dict) as hub:  # it answers 404 to any path of the hub's
        env = {"HF_ENDPOINT": hub.base_url, "HF_HOME": str(tmp_path), "NO_PROXY": "127.0.0.1"}
        done = subprocess.run(
            [sys.executable, "-m", "agentlab", "ask", "Hello"],
            env=os.environ | env | {"AGENTLAB_MODEL": "", "HF_HUB_OFFLINE": "0"},
            capture_output=True,
            text=True,
        )
    assert "hub refused ibm-granite/granite-4.2-3b (HTTP 404)" in done.stderr
    assert "Traceback" not in done.stderr

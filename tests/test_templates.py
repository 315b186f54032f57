"""Chat templates, `agentlab template`, and module 10's round trip through our own template."""

import json
from pathlib import Path

import gguf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import cli, console, llm, pyfile, templates
from agentlab.errors import AgentlabError
from agentlab.servers import builtin
from agentlab.servers.builtin import models
from agentlab.servers.loopback import ChatServer, chunk
from agentlab.wire import request, text
from tests.builtin.fake_hub import FakeHub

ROOT = Path(__file__).parents[1]
THINKER = ROOT / "data/10-thinking/thinker.jinja"
AGENT = pyfile.load(ROOT / "code/10-thinking/solution/agent.py")
ASK = [{"role": "user", "content": "Hi"}]
TOOLS = AGENT.TOOLBOX.schemas
CONFIG = "tokenizer_config.json"


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "no-hub-in-tests")
    monkeypatch.setattr(console, "prepare", lambda: None)  # it changes the logger for good


@pytest.fixture
def hub(only_loopback, monkeypatch):
    hub = FakeHub({CONFIG: b'{"chat_template": "{{ eos_token }}", "eos_token": "<end>"}'})
    hub.refusals = {"chat_template.jinja": 404, "tool_use.jinja": 404}
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    yield hub
    hub.close()


def of(source):
    return templates.Template("a test", {"default": source})


def write_gguf(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_token_list(["a", "<s>"])
    writer.add_bos_token_id(1)
    writer.add_chat_template("{{ bos_token }}{{ messages[0].content }}")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def test_a_folder_gives_its_named_templates_and_tokens_and_files_outrank_them(tmp_path):
    named = [
        {"name": "default", "template": "{{ bos_token }}plain"},
        {"name": "tool_use", "template": "{{ tools | length }}"},
    ]
    config = {"chat_template": named, "bos_token": {"content": "<s>"}, "add_bos_token": True}
    (tmp_path / CONFIG).write_text(json.dumps(config), encoding="utf-8-sig")
    template = templates.load(tmp_path)
    assert (template.render(ASK), template.render(ASK, TOOLS)) == ("<s>plain", "4")
    assert "tool_use" in template.notes(ASK, TOOLS, "full")[0]

    (tmp_path / "chat_template.jinja").write_bytes(b"\xef\xbb\xbf{{ bos_token }}a\r\nb\r\n")
    assert templates.load(f" {tmp_path} ").render(ASK, TOOLS) == "<s>a\nb"
    (tmp_path / "additional_chat_templates").mkdir()
    (tmp_path / "additional_chat_templates/tool_use.jinja").write_text("with tools")
    assert templates.load(tmp_path).render(ASK, TOOLS) == "with tools"


def test_a_gguf_file_gives_its_template_and_is_the_default_once_downloaded():
    with pytest.raises(AgentlabError, match="agentlab model pull"):
        templates.load()
    path = write_gguf(models.MODELS["granite"].path)
    assert templates.load(path).render(ASK) == templates.load().render(ASK) == "<s>Hi"


@pytest.mark.parametrize(
    ("file", "data", "words"),
    [
        (CONFIG, b"{}", "no chat"),
        (CONFIG, b"{", "damaged"),
        (CONFIG, b"[]", "damaged"),
        (CONFIG, b'{"chat_template": [1]}', "damaged"),
        (CONFIG, b'{"chat_template": [{"name": "rag", "template": "x"}]}', "only: rag"),
        ("a.jinja", b"\xff\xfe", "utf-8"),
        ("a.jinja", b"\n{% if %}", "line 2"),
        ("a.jinja", b"{{ raise_exception('No system role') }}", "No system role"),
        ("a.jinja", b"{{ messages.append(1) }}", "unsafe"),
        ("a.jinja", b"{{ 'x' * 2000 }}", "prompt.*over"),
        pytest.param("a.jinja", b"x" * 1001, "1,000 bytes", id="large"),
        ("a.gguf", b"GGUF\x03\0\0\0", "GGUF"),
        ("a.gguf", b"", "GGUF"),
    ],
)
def test_a_bad_file_is_named(tmp_path, monkeypatch, file, data, words):
    monkeypatch.setattr(templates, "MAX_SIZE", 1000)
    (tmp_path / file).write_bytes(data)
    with pytest.raises(AgentlabError, match=words):
        templates.load(tmp_path if file == CONFIG else tmp_path / file).render(ASK)


def test_the_hub_is_asked_for_three_small_files(hub):
    assert templates.load("owner/model").render(ASK) == "<end>"
    assert {each[2] for each in hub.requests} == {CONFIG, *hub.refusals}


def test_a_hub_that_refuses_or_is_not_there(hub, monkeypatch):
    hub.refusals["chat_template.jinja"] = 401
    with pytest.raises(AgentlabError, match=r"401.*HF_TOKEN"):
        templates.load("owner/model")
    hub.sign_in_page = True
    with pytest.raises(AgentlabError, match="sign-in"):
        templates.load("owner/model")
    monkeypatch.setenv("HF_ENDPOINT", "no-hub-in-tests")
    with pytest.raises(AgentlabError, match="Cannot reach"):
        templates.load("owner/model")


@pytest.mark.parametrize("name", ["data/typo", "gone/a.jinja", "a/b/c", "a/b?c", "../x", "llama"])
def test_a_mistyped_path_is_not_sent_to_the_hub(hub, monkeypatch, name):
    monkeypatch.chdir(ROOT)
    with pytest.raises(AgentlabError, match="Cannot find"):
        templates.load(name)
    assert hub.requests == []


def test_what_transformers_adds_to_jinja_is_there():
    source = (
        "{% for m in messages %}\n  {% generation %}{{ '<é>' | tojson }}{% endgeneration %}"
        "{% break %}{% endfor %}{{ strftime_now('%%') }}"
    )
    assert of(source).render(ASK * 2) == '"<é>"%'


@pytest.mark.parametrize(
    ("source", "level", "wanted"),
    [
        ("x", "full", ["ignores tools", "ignores thinking"]),
        ("{{ tools }}<think>\n\n", "off", ["tools are", "opens <think>", "no switch"]),
        (
            "{{ tools }}{{ '<think></think>' if not enable_thinking }}",
            "low",
            ["tools are", "both tags", "low effort"],
        ),
        (THINKER.read_text("utf-8"), "low", ["tools are", "opens <think>"]),
        (THINKER.read_text("utf-8"), "off", ["tools are", "closes"]),
    ],
    ids=range(5),
)
def test_notes(source, level, wanted):
    for words, note in zip(wanted, of(source).notes(ASK, TOOLS, level), strict=True):
        assert words in note


def test_the_command_keeps_the_prompt_apart_from_its_notes(capsys):
    assert cli.main(["template", "SmolLM2", "--question", "\x1b[2J{{ 1 }}"]) == 0
    out, err = capsys.readouterr()
    assert out.endswith("\\x1b[2J{{ 1 }}<|im_end|>\n<|im_start|>assistant\n")
    assert "get_venue_info" in out
    assert "ignores thinking" in err


WORDS = st.text("ab 07\n{}\"'é", max_size=20)


@given(WORDS, WORDS, WORDS, st.integers())
def test_both_parsers_read_back_what_our_template_writes(thought, words, query, number):
    calls = [
        {"name": "search_sessions", "arguments": {"query": query}},
        {"name": "add", "arguments": {"a": number, "b": 0.5}},
    ]
    sent = [{"function": each | {"arguments": json.dumps(each["arguments"])}} for each in calls]
    reply = llm.Reply(role="assistant", content=words, tool_calls=sent)
    reply.reasoning = thought
    raw, wanted = AGENT.as_raw_text(ASK, reply), (thought.strip(), words.strip(), calls)
    assert AGENT.parse(raw, opened=True) == wanted
    offered = {each["function"]["name"]: each["function"]["parameters"] for each in TOOLS}
    parts = text.split(raw, offered, opened=True)
    assert (parts.reasoning, parts.answer, parts.calls) == wanted


def test_module_10_shows_the_servers_count_for_each_level(monkeypatch, capsys):
    def respond(body):
        switch = body["chat_template_kwargs"]
        words = 0 if not switch["enable_thinking"] else 2 if switch["low_effort"] else 9
        delta = {"content": "Hello", "reasoning_content": "hm " * words}
        return iter([chunk(delta, "stop", {"completion_tokens": words + 1})])

    with ChatServer("thinker", respond) as server:
        monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
        for level, tokens in (("full", 10), ("low", 3), ("off", 1)):
            monkeypatch.setattr(AGENT, "THINKING", level)
            AGENT.answer("Hi")
            out = capsys.readouterr().out
            assert f"[cost] {tokens} tokens" in out
            assert ("[code]" in out) == (level == "off")


@pytest.mark.parametrize(
    ("name", "thinks"), [("smollm2", False), ("smollm3", True), ("granite", True)]
)
def test_a_built_in_model_that_cannot_think_says_so(monkeypatch, name, thinks):
    said, model = [], models.MODELS[name]
    monkeypatch.setattr(request, "say_once", said.append)
    with ChatServer(model.name, lambda body: {"role": "assistant", "content": "Hi"}) as server:
        running = builtin.Running(server.base_url, model.name, None, model.label)
        monkeypatch.setattr(builtin, "ensure_running", lambda model: running)
        llm.chat(ASK)
        assert said == []
        llm.chat(ASK, thinking="full")
    assert any("cannot think" in each for each in said) != thinks

"""Addresses, proxies and keys."""

import asyncio
import logging
import traceback

import pytest

from agentlab import llm, settings
from agentlab.wire import server
from tests.wire.fake import HELLO, KEY, Raw, delta, events, refusal


def described(**options):
    return server.from_settings(settings.load(**options))  # makes no request


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (' "http://localhost:1/v1/" ', "http://localhost:1/v1"),
        ("localhost:1", "http://localhost:1/v1"),
        ("HTTP://localhost:1//v1//", "http://localhost:1/v1"),
        ("http://localhost:1/v1/chat/completions", "http://localhost:1/v1"),
        ("http://localhost:1/v1/models", "http://localhost:1/v1"),
        ("0.0.0.0:1", "http://127.0.0.1:1/v1"),
        ("[::1]:1", "http://[::1]:1/v1"),
        ("class.example:8000", "http://class.example:8000/v1"),
        ("class.example/v1beta/openai/", "https://class.example/v1beta/openai"),
    ],
)
def test_an_address_as_people_type_it(typed, meant):
    assert described(provider="ollama", base_url=typed).base_url == meant


@pytest.mark.parametrize(
    "typed",
    [
        *["ftp://a.example", "http://", "http:/a.example", "http//a.example", "a.example:port"],
        *["http://a b", "http://[::1", "http://a..example", "http://a.example:99999"],
        *[f"https://me:{KEY}@a.example", f"https://a.example/v1?key={KEY}"],
    ],
)
def test_a_bad_address_is_explained_and_not_repeated(typed):
    with pytest.raises(llm.LLMError, match="AGENTLAB_BASE_URL") as caught:
        described(base_url=typed)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"provider": "olama"}, "mean ollama"),
        ({"provider": "groq"}, "GROQ_API_KEY"),
        ({"provider": "azure"}, "AGENTLAB_BASE_URL"),
        ({"provider": "groq", "api_key": "gsk one\u200b"}, r"character.*\.env"),
    ],
)
def test_incomplete_settings_name_the_next_step(options, advice):
    with pytest.raises(llm.LLMError, match=advice):
        described(**options)


def test_which_addresses_are_this_computer():
    ours = ["localhost", "LOCALHOST.", "app.localhost", "127.0.0.2", "[::1]"]
    others = ["localhost.example", "127.0.0.1.example", "192.0.2.1"]
    assert [host for host in ours + others if server.is_loopback(f"http://{host}:1")] == ours


def test_loopback_bypasses_a_proxy(fake, dead_url, monkeypatch):
    for name in ("HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, dead_url.removesuffix("/v1"))
    assert fake.chat()["content"] == "Hi"
    assert asyncio.run(llm.achat(HELLO, base_url=fake.url))["content"] == "Hi"
    assert llm.health(base_url=fake.url).state == "ready"


def test_a_remote_server_is_reached_through_the_proxy(fake, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", fake.origin)
    fake.chat(base_url="http://class.invalid/v1")
    asyncio.run(llm.achat(HELLO, base_url="http://class.invalid/v1", model="m"))
    assert fake.paths == ["http://class.invalid/v1/chat/completions"] * 2
    with pytest.raises(llm.LLMError, match=r"(?s)HTTPS_PROXY.*403"):
        fake.chat(base_url="https://class.invalid/v1")


def test_a_broken_proxy_setting_is_explained(fake, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", fake.origin.replace("http://", f"gopher://me:{KEY}@"))
    with pytest.raises(llm.LLMError, match="ALL_PROXY") as caught:
        fake.chat(base_url="http://class.invalid/v1")
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    "reply",
    [
        refusal(401, f"Wrong key {KEY}"),
        refusal(401, "Incorrect API key provided: sk-test-********cdef."),
        refusal(401, "Your api key: ****cdef is invalid"),
        refusal(400, "a" * 590 + KEY),
        Raw(f"<html>Bearer {KEY}</html>", 403),
        Raw("", 302, {"Location": f"/login?key={KEY}"}),
        events(delta(content=""), {"error": {"message": KEY}}),
        events(f"data: {KEY}"),
    ],
)
def test_a_key_is_in_no_error_or_trace(fake, caplog, reply):
    caplog.set_level(logging.DEBUG, "agentlab")
    with pytest.raises(llm.LLMError) as caught:
        fake.says(reply).chat(api_key=KEY)
    assert '"content": "Hello"' in caplog.text
    seen = caplog.text + "".join(traceback.format_exception(caught.value))
    assert "sk-test" not in seen
    assert "cdef" not in seen


def test_a_key_is_in_no_repr(fake):
    found = llm.connect(base_url=fake.url, api_key=KEY)
    assert found.headers["Authorization"] == f"Bearer {KEY}"
    assert KEY not in f"{found!r} {found.headers!r} {found.label} {settings.load(api_key=KEY)!r}"


@pytest.mark.parametrize("key", ["x", "ollama", "e"])
def test_a_short_key_is_hidden_only_where_it_is_called_a_key(fake, caplog, key):
    caplog.set_level(logging.DEBUG, "agentlab")
    words = "max context length exceeded: see ollama ps"
    with pytest.raises(llm.LLMError, match=f"(?s)too long.*{words}"):
        fake.says(refusal(400, words)).chat(api_key=key)
    assert "hidden" not in caplog.text
    with pytest.raises(llm.LLMError, match=r"key provided: \[key hidden\]"):
        fake.says(refusal(401, f"Incorrect API key provided: {key}.")).chat(api_key=key)

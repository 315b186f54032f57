"""Finding a model by name, and telling whether it is ready."""

import asyncio

import pytest

from agentlab import llm
from agentlab.wire import models
from tests.wire.fake import HELLO, KEY, Raw, refusal, whole

NAMES = ("granite:latest", "granite:8b", "Qwen3-4B", "qwen3-4b-instruct", "smollm2")


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("granite:8b", "granite:8b"),
        ("granite", "granite:latest"),
        ("qwen3-4b", "Qwen3-4B"),
        ("SMOL", "smollm2"),
    ],
)
def test_a_name_is_found_exactly_or_by_a_unique_part(fake, typed, found):
    fake.has(*NAMES)
    fake.chat(model=typed)
    fake.chat(model=typed)
    assert [body["model"] for body in fake.requests] == [found, found]
    assert fake.paths.count("/v1/models") == 1


@pytest.mark.parametrize(
    ("names", "typed", "message"),
    [
        (NAMES, "qwen", "several.*: Qwen3-4B, qwen3-4b-instruct.$"),
        (NAMES, None, "several models.*smollm2"),
        (["smollm2"], "llama", "no model.*smollm2"),
        ([], "llama", "no model"),
    ],
)
def test_another_model_is_never_picked(fake, names, typed, message):
    fake.has(*names)
    with pytest.raises(llm.LLMError, match=message):
        fake.chat(model=typed)
    assert fake.requests == []


def test_a_server_without_a_list_is_given_the_name_as_typed(fake):
    fake.models = Raw("Not found", 404)
    assert fake.chat()["content"] == "Hi"


def test_a_hosted_name_is_not_looked_up(fake):
    fake.chat(provider="openai", model="gpt-4")
    assert fake.paths == ["/v1/chat/completions"]


def listing(name, state=None):
    return Raw({"data": [{"id": name, "status": {"value": state}}]})


@pytest.mark.parametrize(
    ("provider", "models", "state"),
    [
        ("llamacpp", listing("m"), "ready"),
        ("llamacpp", listing("m", "loading"), "loading"),
        ("llamacpp", refusal(503, "Loading model", code=503), "loading"),
        ("ollama", Raw({"data": None}), "no_model"),
        ("ollama", listing("other"), "no_model"),
        ("vllm", refusal(502, "Bad gateway"), "unreachable"),
        ("custom", refusal(400, "No connected db.", type="no_db_connection"), "refused"),
        ("gemini", refusal(400, "API key not valid."), "refused"),
        ("openai", refusal(401, "Wrong key"), "refused"),
        ("openai", listing("m-mini"), "no_model"),
        ("anthropic", listing("m-20251001"), "ready"),
        ("gemini", listing("models/m"), "ready"),
        ("azure", listing("gpt-4o"), "ready"),
    ],
)
def test_health(fake, provider, models, state):
    fake.models = models
    assert llm.health(provider=provider, base_url=fake.url, model="m").state == state
    assert fake.requests == []


NOT_FOUND, PAGE = Raw("Not found", 404), Raw("<html>Sign in</html>")
UNEXPECTED = Raw({"error": "Unexpected endpoint"})


@pytest.mark.parametrize(
    ("models", "chat", "state"),
    [
        (NOT_FOUND, refusal(400, "messages is required"), "ready"),
        (Raw("", 405), Raw({"detail": [{"msg": "Field required"}]}, 422), "ready"),
        (Raw("<html>Unsupported method</html>", 501), refusal(500, "KeyError"), "ready"),
        (PAGE, whole(), "ready"),
        (NOT_FOUND, refusal(401, "Wrong key"), "refused"),
        (NOT_FOUND, NOT_FOUND, "unreachable"),
        (NOT_FOUND, Raw("<html>Bad request</html>", 400), "unreachable"),
        (UNEXPECTED, UNEXPECTED, "unreachable"),
        (PAGE, PAGE, "unreachable"),
    ],
)
def test_health_of_a_server_with_no_list_goes_by_its_chat_service(fake, models, chat, state):
    fake.says(chat).models = models
    assert llm.health(base_url=fake.url, model="m").state == state
    assert fake.requests == [{}]  # no question, so no cost


def test_a_server_with_no_list_needs_a_name(fake):
    fake.says(refusal(400, "messages is required")).models = NOT_FOUND
    assert llm.health(base_url=fake.url).state == "no_model"
    with pytest.raises(llm.LLMError, match=r"no list.*AGENTLAB_MODEL"):
        llm.connect(base_url=fake.url)


def test_anthropic_lists_models_only_for_its_own_headers(fake):
    fake.models = refusal(401, "Stop here, with these headers.")
    llm.health(provider="anthropic", base_url=fake.url, api_key=KEY)
    assert (fake.headers["x-api-key"], fake.headers["Authorization"]) == (KEY, None)
    assert fake.headers["anthropic-version"] == "2023-06-01"


def test_health_of_a_server_that_is_down(dead_url):
    health = llm.health(provider="ollama", base_url=dead_url)
    assert health.state == "unreachable"
    assert "ollama serve" in health.detail


WRONG_KEY = refusal(401, "Wrong key")
LLAMA = Raw({"data": [{"id": "m", "owned_by": "llamacpp"}]})


@pytest.mark.parametrize(
    ("provider", "pages", "state"),
    [
        ("openrouter", {"/v1/key": WRONG_KEY}, "refused"),
        ("openrouter", {"/v1/key": Raw({"data": {"limit_remaining": 0}})}, "refused"),
        ("openrouter", {"/v1/key": Raw({"data": {"limit_remaining": None}})}, "ready"),
        ("deepseek", {"/v1/user/balance": Raw({"is_available": False})}, "refused"),
        ("deepseek", {"/v1/user/balance": Raw({"is_available": True})}, "ready"),
        ("llamacpp", {"/props": WRONG_KEY}, "refused"),
        ("custom", {"/props": WRONG_KEY, "/v1/models": LLAMA}, "refused"),
    ],
)
def test_a_key_is_tried_where_the_list_of_models_proves_nothing(fake, provider, pages, state):
    fake.pages = pages
    health = llm.health(provider=provider, base_url=fake.url, model="m", api_key=KEY)
    assert (health.state, fake.requests) == (state, [])
    assert "not verified" not in health.detail
    assert KEY not in health.detail


@pytest.mark.parametrize("provider", ["custom", "openai", "anthropic", "openrouter", "vllm"])
@pytest.mark.parametrize("list_is_public", [True, False])
def test_a_key_counts_as_verified_only_if_it_was_needed(fake, provider, list_is_public):
    fake.without_key = None if list_is_public else WRONG_KEY
    fake.pages = {"/v1/key": NOT_FOUND}
    health = llm.health(provider=provider, base_url=fake.url, model="m", api_key=KEY)
    assert (health.state, fake.requests) == ("ready", [])
    assert ("not verified" in health.detail) is list_is_public


@pytest.mark.parametrize(
    "gone",
    [
        refusal(404, "The model `old-mini` does not exist", code="model_not_found"),
        refusal(404, "The model `old-mini` has been deprecated, learn more here"),
        refusal(400, "The model `old-mini` has been decommissioned"),
        refusal(404, "This model models/old-mini is no longer available to new users."),
        refusal(404, "No endpoints found for old-mini."),
        refusal(400, "Model Not Exist"),
    ],
)
def test_a_retired_model_brings_the_providers_list_and_the_line_to_set(fake, gone):
    fake.has("new-mini", *(f"speech-{n}" for n in range(300)))
    options = {"provider": "openai", "base_url": fake.url, "model": "old-mini"}
    with pytest.raises(llm.LLMError) as caught:
        fake.says(gone).chat(**options)
    assert len(fake.requests) == 1
    for text in (str(caught.value), llm.health(**options).detail):
        assert all(part in text for part in ("new-mini", "AGENTLAB_MODEL", ".env"))
        assert len(text) < 1000


@pytest.mark.parametrize("typed", [None, "qwen"])
@pytest.mark.parametrize("chat", [llm.chat, lambda *a, **k: asyncio.run(llm.achat(*a, **k))])
def test_a_local_server_may_change_its_model(fake, chat, typed):
    fake.has("qwen-2")
    chat(HELLO, base_url=fake.url, model=typed)
    fake.says(refusal(404, "model 'qwen-2' not found"), whole()).has("qwen-3")
    assert chat(HELLO, base_url=fake.url, model=typed)["content"] == "Hi"
    chat(HELLO, base_url=fake.url, model=typed)
    assert [body["model"] for body in fake.requests] == ["qwen-2", "qwen-3", "qwen-3"]
    fake.has("qwen-4")
    assert llm.connect(base_url=fake.url, model=typed).model == "qwen-4"


def test_so_may_one_that_takes_any_name(fake, monkeypatch):
    monkeypatch.setattr(models, "_TRUSTED_FOR", 0)
    fake.chat(model=None)
    fake.has("next")
    fake.chat(model=None)
    assert fake.requests[-1]["model"] == "next"

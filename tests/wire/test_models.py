"""Finding a model by name, and telling whether it is ready."""

import pytest

from agentlab import llm
from tests.wire.fake import KEY, Raw, refusal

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


def test_the_only_model_needs_no_name(fake):
    assert llm.connect(base_url=fake.url).model == "m"


@pytest.mark.parametrize(
    ("names", "typed", "message"),
    [
        (NAMES, "qwen", "several models.*one of: Qwen3-4B, qwen3-4b-instruct.$"),
        (NAMES, None, "several models.*smollm2"),
        (["smollm2"], "llama", "matches no model.*one of: smollm2"),
        ([], "llama", "no model on"),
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
        ("lmstudio", Raw({"error": "Unexpected endpoint"}), "unreachable"),
        ("vllm", Raw("<html>Sign in</html>"), "unreachable"),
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


def test_anthropic_lists_models_only_for_its_own_headers(fake):
    llm.health(provider="anthropic", base_url=fake.url, api_key=KEY)
    assert (fake.headers["x-api-key"], fake.headers["Authorization"]) == (KEY, None)
    assert fake.headers["anthropic-version"] == "2023-06-01"


def test_health_of_a_server_that_is_down(dead_url):
    health = llm.health(provider="ollama", base_url=dead_url)
    assert health.state == "unreachable"
    assert "ollama serve" in health.detail

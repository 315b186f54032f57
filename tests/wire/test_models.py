"""Finding a model by name, and telling whether it is ready."""

import pytest

from agentlab import llm
from tests.wire.fake import KEY, Raw, refusal, whole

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
    with pytest.raises(llm.LLMError, match=r"no list of models.*Set AGENTLAB_MODEL"):
        llm.connect(base_url=fake.url)


def test_anthropic_lists_models_only_for_its_own_headers(fake):
    llm.health(provider="anthropic", base_url=fake.url, api_key=KEY)
    assert (fake.headers["x-api-key"], fake.headers["Authorization"]) == (KEY, None)
    assert fake.headers["anthropic-version"] == "2023-06-01"


def test_health_of_a_server_that_is_down(dead_url):
    health = llm.health(provider="ollama", base_url=dead_url)
    assert health.state == "unreachable"
    assert "ollama serve" in health.detail

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlab.app import MAX_BYTES, MAX_CHARACTERS, providers
from agentlab.app.agent import MODES
from agentlab.app.question import Question
from agentlab.course.scripted import call
from agentlab.servers import builtin
from agentlab.servers.chat import Refusal, chunk
from tests.app.running import free_ports

HELLO = {"message": "Hello!"}
JSON = {"Content-Type": "application/json"}
PATIENCE = 120  # only a broken server makes a test wait this long


@pytest.fixture
def api(port):
    url = f"http://127.0.0.1:{port}/api"
    with httpx.Client(base_url=url, trust_env=False, verify=False, timeout=PATIENCE) as client:
        yield client


def events(response):
    return (json.loads(line[5:]) for line in response.iter_lines() if line)


def refuse(request):
    raise Refusal("Out of cheese.")


def test_chat_sends_the_history_and_keeps_none(api):
    earlier = [
        {"role": "user", "content": "My name is Ada."},
        {"role": "assistant", "content": "Hello."},
    ]
    last = {"role": "user", "content": "What is my name?"}
    for body in ({"messages": [*earlier, last]}, {"messages": earlier, "message": last["content"]}):
        assert "Ada" in api.post("/chat", json=body).json()["answer"]
    assert "Ada" not in api.post("/chat", json={"messages": [last]}).json()["answer"]


def test_a_clients_system_prompt_replaces_ours(api, model):
    model.play("Arr.")
    messages = [{"role": "system", "content": "Be a pirate."}, {"role": "user", "content": "Hi"}]
    api.post("/chat", json={"messages": messages})
    assert model.requests[0]["messages"] == messages
    assert "tools" not in model.requests[0]


@pytest.mark.parametrize(
    ("mode", "thinks", "briefly"),
    [("thinking", True, False), ("low_effort", True, True), ("non_thinking", False, False)],
)
def test_the_mode_and_the_sampling_reach_the_model(api, model, mode, thinks, briefly):
    message = {"role": "assistant", "content": "Four.", "reasoning_content": "Two and two."}
    model.play(message)
    sampling = {"temperature": 0, "top_p": 0.5, "max_tokens": 77}
    reply = api.post(f"/{mode}", json=HELLO | sampling).json()
    [sent] = model.requests
    assert sent["chat_template_kwargs"] == {"enable_thinking": thinks, "low_effort": briefly}
    assert sampling.items() <= sent.items()
    assert (reply["reasoning"], reply["answer"]) == ("Two and two.", "Four.")
    assert reply["raw"] == [message]
    assert model.name in reply["model"]


def test_the_loop_reports_each_round_whole_or_streamed(api):
    body = {"message": "Tell me more about the advanced sessions on Day 2."}
    whole = api.post("/tool_call", json=body).json()
    assert [(c["round"], c["name"]) for c in whole["calls"][:2]] == [
        (1, "list_sessions"),
        (2, "get_session"),
    ]
    assert [r["id"] for r in whole["results"]] == [c["id"] for c in whole["calls"]]
    assert whole["results"][1]["result"]["id"] == whole["calls"][1]["arguments"]["session_id"]
    assert len(whole["raw"]) == 3

    *steps, done = events(api.post("/tool_call", json=body | {"stream": True}))
    assert (done["type"], done["answer"]) == ("done", whole["answer"])
    assert "".join(step.get("text", "") for step in steps) == whole["answer"]
    for kind in ("call", "result"):
        expected = [{"type": kind, **each} for each in whole[f"{kind}s"]]
        assert [step for step in steps if step["type"] == kind] == expected


def test_a_tool_that_needs_approval_is_listed_and_never_runs(api, model):
    listing = api.get("/tools").json()
    assert listing["needs_approval"] == ["cancel_summit"]
    assert listing["tools"][0]["function"]["name"] == "list_sessions"
    model.play([call("cancel_summit")], "I could not.")
    [result] = api.post("/tool_call", json=HELLO).json()["results"]
    assert "needs approval" in result["result"]["error"]


@pytest.mark.parametrize("stream", [False, True])
def test_a_providers_fault_is_a_502_without_the_key(api, model, stream):
    def quote_the_key(request):
        raise Refusal(f"Out of cheese for {model.api_key}.")

    model.play(quote_the_key)
    response = api.post("/chat", json=HELLO | {"stream": stream})
    assert response.status_code == 502
    assert "Out of cheese" in response.json()["detail"]
    assert model.api_key not in response.text


@pytest.mark.parametrize("stream", [False, True])
def test_a_late_fault_still_says_what_ran(api, model, stream):
    model.play([call("get_session", session_id="S03")], refuse)
    response = api.post("/tool_call", json=HELLO | {"stream": stream})
    reply = [*events(response)][-1] if stream else response.json()
    assert (response.status_code, reply.get("type")) == ((200, "error") if stream else (502, None))
    assert "Out of cheese" in reply["detail"]
    assert reply["results"][0]["result"]["id"] == "S03"


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (401, "Who are you?", "refused"),
        (402, "Pay first.", "refused"),
        (404, "That model does not exist.", "no_model"),
        (400, "Over the maximum context length.", "too_long"),
        (413, "Request too large: 6000 tokens per minute (TPM).", "over_plan"),
        (400, "Cannot reach the cheese.", "other"),
    ],
)
def test_a_refusal_has_its_cause(api, model, status, words, cause):
    def refuse(request):
        raise Refusal(words, status)

    model.play(then=refuse)
    assert api.post("/chat", json=HELLO).json()["cause"] == cause


def test_a_reply_that_never_comes_has_its_cause(api, model, monkeypatch):
    def cause():
        return api.post("/chat", json=HELLO).json()["cause"]

    def silence(request):
        request.extensions["socket"].recv(1)  # until the client leaves
        return "Too late."

    model.play(iter([chunk({}, "length")]), silence)
    assert cause() == "token_limit"
    monkeypatch.setenv("AGENTLAB_TIMEOUT", "0.2")
    assert cause() == "timeout"
    monkeypatch.delenv("AGENTLAB_TIMEOUT")
    monkeypatch.setenv("AGENTLAB_BASE_URL", f"http://127.0.0.1:{free_ports()[0]}/v1")
    assert cause() == "unreachable"


def test_odd_output_from_a_model_is_still_json(api, model):
    model.play({"role": "assistant", "content": "a\u2028b", "x": float("nan"), "y": "\ud83d"})
    text = api.post("/chat", json=HELLO).text
    assert json.loads(text, parse_constant=pytest.fail)["answer"] == "a\u2028b"
    assert text.isascii()


def test_a_slow_model_blocks_nobody_else(api, model):
    asked, go_on = threading.Event(), threading.Event()

    def slow(request):
        asked.set()
        go_on.wait(PATIENCE * 2)
        return "At last."

    model.play(slow, "At once.")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(api.post, "/chat", json=HELLO)
        try:
            assert asked.wait(PATIENCE)
            assert api.get("/health").json()["state"] == "ready"
            assert api.post("/chat", json=HELLO).json()["answer"] == "At once."
        finally:
            go_on.set()
        assert first.result().json()["answer"] == "At last."


def test_text_arrives_early_and_a_client_that_leaves_stops_the_model(api, model):
    hung_up = threading.Event()

    def endless():
        try:
            while not hung_up.wait(0.01):
                yield chunk({"content": "la "})
        finally:
            hung_up.set()

    model.play(lambda request: endless())
    with api.stream("POST", "/non_thinking", json=HELLO | {"stream": True}) as response:
        assert next(events(response))["text"].startswith("la")
    assert hung_up.wait(PATIENCE)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({}, '"message"'),
        ([], "body: "),
        ({"message": " \n"}, "blank"),
        ({"message": 5}, "message: "),
        ({"message": "\ud83d"}, "message: "),
        ({"message": "x" * (MAX_CHARACTERS + 1)}, str(MAX_CHARACTERS)),
        ({"messages": [{"role": "user", "content": "a"}] * 201}, "200"),
        ({"messages": [{"role": "tool", "content": "a"}]}, "messages.0.role: "),
        ({"messages": [{"role": "assistant", "content": "a"}]}, '"user"'),
        (HELLO | {"temperature": 3}, "temperature: "),
        (HELLO | {"temperature": float("nan")}, "temperature: "),
        (HELLO | {"top_p": -1}, "top_p: "),
        (HELLO | {"max_tokens": True}, "max_tokens: "),
        (HELLO | {"base_url": "secret"}, "base_url: "),
        (HELLO | {"provider": "http://secret.invalid"}, "custom, practice"),
        (HELLO | {"provider": "ollama"}, "AGENTLAB_APP_PROVIDERS"),
    ],
)
def test_bad_input_is_named_and_reaches_no_model(api, model, monkeypatch, body, words):
    monkeypatch.setattr("agentlab.app.agent.aact", pytest.fail)
    response = api.post("/chat", content=json.dumps(body), headers=JSON)
    assert response.status_code == 422
    assert words in response.json()["detail"]
    assert "secret" not in response.text


anything = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["role", "content"]), inner),
    max_leaves=4,
)
bodies = st.dictionaries(st.sampled_from([*Question.model_fields, "x"]), anything, max_size=3)


@settings(suppress_health_check=list(HealthCheck), max_examples=25)
@given(st.binary() | bodies.map(json.dumps))
def test_any_body_is_answered_or_refused(api, content):
    assert api.post("/chat", content=content, headers=JSON).status_code in (200, 400, 422)


@pytest.mark.parametrize(
    ("headers", "content", "status", "words"),
    [
        (JSON | {"Host": "other.invalid"}, None, 403, "Host"),
        (JSON | {"Host": "localhost.other.invalid"}, None, 403, "Host"),
        (JSON | {"Origin": "http://other.invalid"}, None, 403, "Web pages"),
        (JSON | {"Sec-Fetch-Site": "cross-site"}, None, 403, "Web pages"),
        ({"Content-Type": "text/plain"}, None, 415, "application/json"),
        ({}, None, 415, "application/json"),
        (JSON, "{oops", 422, "valid JSON"),
        pytest.param(JSON, " " * (MAX_BYTES + 1), 413, f"{MAX_BYTES} bytes", id="large"),
        (JSON, [b" " * MAX_BYTES, b"{}"], 413, "Too Large"),  # in chunks, with no length
        ({"Content-Type": "Application/JSON; charset=utf-8"}, None, 200, "Hello!"),
        (JSON | {"Host": "LOCALHOST:1"}, "\ufeff" + json.dumps(HELLO), 200, "Hello!"),
    ],
)
def test_the_guard(api, headers, content, status, words):
    response = api.post("/chat", content=content or json.dumps(HELLO), headers=headers)
    assert response.status_code == status
    assert words in response.text


def test_the_routes_are_these_and_none_is_a_page(api):
    paths = api.get(api.base_url.copy_with(path="/openapi.json")).json()["paths"]
    assert paths.keys() == {f"/api/{name}" for name in (*MODES, "health", "providers", "tools")}
    assert api.get(api.base_url.copy_with(path="/docs")).status_code == 404


def test_a_request_can_switch_provider(api, model):
    model.play()
    reply = api.post("/chat", json=HELLO | {"provider": " Practice "}).json()
    assert (reply["provider"], model.requests) == ("practice", [])


def test_health_asks_one_configured_provider_and_no_other(api, monkeypatch):
    asked = []

    def health(provider):
        asked.append(provider)
        return providers.Health("loading", "Soon.")

    monkeypatch.setattr("agentlab.llm.health", health)
    monkeypatch.setenv("GROQ_API_KEY", "made-up")
    assert api.get("/health").json() == {
        "provider": "practice",
        "state": "loading",
        "detail": "Soon.",
        "providers": ["practice", "groq"],
    }
    assert api.get("/health", params={"provider": "groq"}).status_code == 200
    assert api.get("/health", params={"provider": "ollama"}).status_code == 422
    assert api.get("/providers").json() == {"providers": ["practice", "groq"]}
    assert asked == ["practice", "groq"]


def test_the_list_of_providers_comes_from_the_settings(monkeypatch, tmp_path):
    assert providers.configured() == ["practice"]
    lines = '\ufeffAGENTLAB_APP_PROVIDERS=" LM Studio, llama.cpp,,practice"\r\nOPENAI_API_KEY=a\r\n'
    (tmp_path / ".env").write_bytes(f"{lines}GROQ_API_KEY=\r\n".encode())
    monkeypatch.setattr(builtin, "status", lambda: builtin.Status("stopped", "A model"))
    assert providers.configured() == ["practice", "builtin", "openai", "lmstudio", "llamacpp"]


def test_a_mistake_in_the_setting_is_named_but_not_repeated(api, monkeypatch):
    monkeypatch.setenv("AGENTLAB_APP_PROVIDERS", "sk-secret")
    response = api.get("/health")
    assert response.status_code == 500
    assert "AGENTLAB_APP_PROVIDERS" in response.text
    assert "secret" not in response.text


def test_a_rounds_calls_run_in_the_models_order(model):
    from fastapi.testclient import TestClient

    from agentlab.app import api
    from agentlab.registry import Toolbox

    shown = threading.Event()

    def add():
        return shown.wait(0.1)

    def show():
        shown.set()

    model.play([call("add"), call("show")], "Done.")
    with TestClient(api.create(Toolbox([add, show])), base_url="http://localhost") as client:
        results = client.post("/api/tool_call", json=HELLO).json()["results"]
    assert results[0]["result"] is False

"""Each fault's message, and which faults are tried again."""

import asyncio
import email.utils
import socket
import time

import httpx
import pytest

from agentlab import llm
from agentlab.wire import faults
from agentlab.wire.server import Server
from tests.wire.fake import HELLO, Raw, delta, events, refusal, whole


def failure(fake, **options):
    with pytest.raises(llm.LLMError) as caught:
        fake.chat(**options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("reply", "advice", "words"),
    [
        (refusal(401, "Who?"), "AGENTLAB_API_KEY", "Who?"),
        (Raw([{"error": {"message": "API key not valid"}}], 400), "AGENTLAB_API_KEY", "not valid"),
        (refusal(429, "See plan", code="insufficient_quota"), "credit", "See plan"),
        (refusal(402, "Pay"), "credit", "Pay"),
        (refusal(200, "Pay", code=402), "credit", "Pay"),
        (refusal(404, "model 'm' not found"), "AGENTLAB_MODEL", "'m' not found"),
        (refusal(400, "m does not support tools"), "use tools", "does not support"),
        (refusal(500, "tools param requires --jinja flag"), "use tools", "--jinja"),
        (refusal(400, "9 > 8", type="exceed_context_size_error"), "too long", "9 > 8"),
        (Raw({"message": "maximum context length is 8"}, 400), "too long", "is 8"),
        (refusal(500, "no user query found in messages"), "OLLAMA_CONTEXT_LENGTH", "no user"),
        (Raw("404 page not found", 404), "AGENTLAB_BASE_URL", "page not found"),
        (Raw({"error": "Unexpected endpoint or method."}), "AGENTLAB_BASE_URL", "Unexpected"),
        (Raw("", 308, {"Location": "/v2"}), "AGENTLAB_BASE_URL", "/v2"),
        (Raw("<html><style>p{}</style><p>Guest wifi</p>"), "sign-in page", ": Guest wifi"),
        (Raw({"choices": []}), "chat reply", "choices"),
        (Raw([1]), "chat reply", "[1]"),
        (Raw({"error": True, "reason": "Odd"}, 400), "--wire", "Odd"),
        (refusal(400, "Red\x1b[31m\nline"), "--wire", "Red [31m line"),
    ],
)
def test_a_lasting_fault_is_explained_at_once_in_our_words_and_the_servers(
    fake, reply, advice, words
):
    ours, theirs = failure(fake.says(reply), provider="ollama").split("\n")
    assert advice in ours
    assert words in theirs
    assert len(fake.requests) == 1


def test_a_local_server_that_is_down_is_reported_at_once(fake, dead_url, waits):
    assert "Developer tab" in failure(fake, provider="lmstudio", base_url=dead_url)
    assert waits == []


@pytest.mark.parametrize(
    ("words", "advice", "transient"),
    [("No route", "proxy", True), ("[SSL: WRONG_VERSION_NUMBER]", "http://", False)],
)
def test_a_remote_server_that_cannot_be_reached(words, advice, transient):
    fault = faults.from_httpx(httpx.ConnectError(words), Server("groq", "https://a.invalid", "m"))
    assert advice in str(fault)
    assert fault.transient == transient


def test_a_silent_server_times_out_and_is_not_asked_again(fake, waits):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        assert "AGENTLAB_TIMEOUT" in failure(fake, provider="groq", base_url=url, timeout=0.2)
    assert waits == []


@pytest.mark.parametrize(
    "reply",
    [
        *[refusal(status, "Busy") for status in (408, 429, 500, 502, 503, 504, 524, 529)],
        Raw("<html>Bad gateway</html>", 502),
        Raw('{"choices": [', missing=50),
        events(delta(role="assistant")),
        events({"error": {"message": "Upstream", "code": 502}}),
    ],
)
def test_a_passing_fault_is_tried_again(fake, reply):
    assert fake.says(reply, whole()).chat()["content"] == "Hi"


@pytest.mark.parametrize("run", [llm.chat, lambda *a, **k: asyncio.run(llm.achat(*a, **k))])
def test_retries_are_bounded_and_back_off(fake, waits, run):
    fake.says(refusal(429, "Slow down"))
    with pytest.raises(llm.LLMError, match=r"(?s)rate limit.*Slow down"):
        run(HELLO, base_url=fake.url)
    assert len(fake.requests) == 4
    assert waits == pytest.approx([0.5, 1, 2], rel=0.21)


@pytest.mark.parametrize(
    ("headers", "fields", "seconds"),
    [
        ({"Retry-After": "7"}, {}, 7),
        ({"Retry-After": "7", "retry-after-ms": "1500"}, {}, 1.5),
        ({}, {"details": [{"retryDelay": "23s"}]}, 23),
        ({"Retry-After": "-3"}, {}, 0),
        ({"Retry-After": "nan"}, {}, 0.5),
        ({"Retry-After": "Mon, 01 Jan 99999 00:00:00 GMT"}, {}, 0.5),
    ],
)
def test_the_wait_that_a_server_asks_for(fake, waits, headers, fields, seconds):
    fake.says(refusal(429, "Wait", headers, **fields), whole()).chat()
    assert waits == [pytest.approx(seconds, abs=0.11)]


def test_a_wait_given_as_a_date(fake, waits):
    date = email.utils.formatdate(time.time() + 55, usegmt=True)
    fake.says(refusal(503, "Wait", {"Retry-After": date}), whole()).chat()
    assert 20 < waits[0] <= 55


def test_a_long_wait_is_left_to_the_user(fake, waits):
    assert "900" in failure(fake.says(refusal(429, "Wait", {"Retry-After": "900"})))
    assert waits == []


def test_a_call_that_the_server_rejects_is_tried_again_and_shown(fake):
    slip = refusal(400, "Failed", code="tool_use_failed", failed_generation="find(context size")
    assert "find(context size" in failure(fake.says(slip))
    assert len(fake.requests) == 4


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ([], "cut off"),
        (['data: {"choices": [{"del'], "cut off"),
        ([{"error": {"message": "Upstream died", "code": 502}}], "Upstream died"),
        ([{"x_groq": {"error": "over capacity"}}], "over capacity"),
        (['error: {"message": "Slot lost"}'], "Slot lost"),
        ([delta("error"), "data: [DONE]"], "Ask again"),
    ],
)
def test_a_stream_that_fails_midway_is_no_answer_and_is_not_shown_twice(fake, ending, words):
    shown = []
    assert words in failure(fake.says(events(delta(content="The"), *ending)), on_text=shown.append)
    assert shown == ["The"]


def test_an_endless_reply_is_refused(fake, monkeypatch):
    monkeypatch.setattr("agentlab.wire.response.MAX_BYTES", 100)
    assert "100 bytes" in failure(fake.says(whole("a" * 100)))


def test_a_bug_in_on_text_is_not_blamed_on_the_server(fake):
    with pytest.raises(KeyError):
        fake.says(events(delta("stop", content="Hi"))).chat(on_text={}.__getitem__)


TOO_LARGE = "Request too large for model m on tokens per minute (TPM): Limit 6000, Requested 9000"
DAILY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusal(413, TOO_LARGE, code="rate_limit_exceeded"), "AGENTLAB_MAX_TOKENS"),
        (refusal(429, TOO_LARGE), "AGENTLAB_MAX_TOKENS"),
        (refusal(429, "Quota exceeded for metric: requests, limit: 0, model: m"), "not include"),
        (refusal(429, "Quota exceeded for metric: requests, limit: 0."), "not include"),
        (refusal(429, "Quota exceeded, limit: 20", details=DAILY), "day"),
        (refusal(429, "Rate limit exceeded: free-models-per-day"), "day"),
        (refusal(413, "Request Entity Too Large"), "too long"),
    ],
)
def test_a_limit_that_waiting_will_not_lift(fake, reply, cause):
    assert cause in failure(fake.says(reply)).splitlines()[0]
    assert len(fake.requests) == 1


@pytest.mark.parametrize("words", ["limit: 10", "limit: 0.5", "tokens per day: try again in 2.5s"])
def test_a_limit_that_it_will(fake, words):
    assert fake.says(refusal(429, words), whole()).chat()["content"] == "Hi"


@pytest.mark.parametrize("ending", [[], ["data: [DONE]"], ["data: [DONE]", "data: {junk"]])
@pytest.mark.parametrize("run", [llm.chat, lambda *a, **k: asyncio.run(llm.achat(*a, **k))])
def test_a_finished_stream_stands_if_the_connection_then_drops(fake, ending, run):
    stream, shown = events(delta("stop", content="Hi"), *ending), []
    stream.missing = 50
    fake.says(stream)
    assert run(HELLO, on_text=shown.append, base_url=fake.url)["content"] == "Hi"
    assert (shown, len(fake.requests)) == (["Hi"], 1)


@pytest.mark.parametrize("kind", ["text/event-stream", "text/plain"])
@pytest.mark.parametrize("run", [llm.chat, lambda *a, **k: asyncio.run(llm.achat(*a, **k))])
def test_done_ends_a_stream_that_stays_open(fake, run, kind):
    # With no finish reason, waiting for the timeout would end in an error.
    body = events(delta(content="Hi")).body + "data: [DONE]\n"
    fake.says(Raw(body, headers={"Content-Type": kind}, missing=50, held=True))
    assert run(HELLO, on_text=len, base_url=fake.url, timeout=20)["content"] == "Hi"


@pytest.mark.parametrize(
    ("variable", "in_shell"),
    [("GROQ_API_KEY", False), ("GROQ_API_KEY", True), ("AGENTLAB_API_KEY", True)],
)
def test_a_refusal_says_where_the_key_came_from(fake, monkeypatch, tmp_path, variable, in_shell):
    saved = tmp_path / ".env"
    saved.write_text(
        f"AGENTLAB_PROVIDER=groq\nAGENTLAB_BASE_URL={fake.url}\nGROQ_API_KEY=from-file"
    )
    if in_shell:
        monkeypatch.setenv(variable, "from-shell")
    error = failure(fake.says(refusal(401, "Who?")))
    assert variable in error
    assert ("terminal" in error, str(saved) in error) == (in_shell, not in_shell)
    assert "from-" not in error
    assert "api_key" in failure(fake, api_key="from-call")

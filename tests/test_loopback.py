"""The server that turns a Python function into a Chat Completions service."""

import http.client

import httpx
import pytest

from agentlab import llm
from agentlab.servers.loopback import ChatServer, Refusal, chunk

HELLO = [{"role": "user", "content": "Hello"}]
CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": '{"text": "é"}'}}
MESSAGE = {
    "role": "assistant",
    "content": "One moment, please.",
    "reasoning_content": "I should look.",
    "tool_calls": [CALL],
}


@pytest.fixture
def server():
    with ChatServer("m", lambda request: MESSAGE) as running:
        yield running


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.base_url, trust_env=False, verify=False, timeout=30) as made:
        yield made


@pytest.mark.parametrize("on_text", [None, len])
def test_a_message_or_chunks_serve_both_kinds_of_request(server, on_text):
    assert llm.chat(HELLO, on_text=on_text, base_url=server.base_url, model="m") == MESSAGE
    server.handler.respond = lambda request: [
        chunk({"content": "H"}),
        chunk({"content": "i"}, "stop", {"n": 1}),
    ]
    reply = llm.chat(HELLO, on_text=on_text, base_url=server.base_url, model="m")
    assert (reply["content"], reply.finish_reason, reply.usage) == ("Hi", "stop", {"n": 1})


def test_the_responder_sees_the_body_and_the_headers(server, client):
    server.handler.respond = lambda request: {"content": request["a"] + request.headers["x-b"]}
    reply = client.post("chat/completions", json={"a": "1"}, headers={"X-B": "2"}).json()
    assert reply["choices"][0]["message"] == {"content": "12"}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("error", "status"), [(Refusal("No", 429), 429), (KeyError("No"), 500)])
def test_an_error_before_the_first_chunk_sets_the_status(server, client, stream, error, status):
    def respond(request):
        raise error
        yield

    server.handler.respond = respond
    response = client.post("chat/completions", json={"stream": stream})
    assert response.status_code == status
    assert "No" in response.json()["error"]["message"]


def test_an_error_after_it_ends_the_stream_unfinished(server, client):
    def respond(request):
        yield chunk({"content": "H"})
        raise Refusal("Out of memory")

    server.handler.respond = respond
    text = client.post("chat/completions", json={"stream": True}).text
    assert "Out of memory" in text
    assert "[DONE]" not in text


@pytest.mark.parametrize(
    ("method", "path", "content", "status", "advice"),
    [
        ("GET", "chat/completions", None, 404, "POST"),
        ("POST", "chat", "{}", 404, "/v1/chat/completions"),
        ("POST", "chat/completions", "model=m", 400, "json="),
        ("POST", "chat/completions", "[]", 400, "json="),
    ],
)
def test_a_learners_slip_is_explained(client, method, path, content, status, advice):
    response = client.request(method, path, content=content)
    assert response.status_code == status
    assert advice in response.json()["error"]["message"]


def test_a_huge_request_is_refused_unread(server):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request("POST", "/v1/chat/completions", headers={"Content-Length": "10000001"})
    assert connection.getresponse().status == 413
    connection.close()


def test_closing_also_ends_connections_that_a_client_kept(server):
    connection = http.client.HTTPConnection(*server.server_address, timeout=30)
    connection.request("GET", "/v1/models")
    assert b'"id": "m"' in connection.getresponse().read()
    server.close()
    assert connection.sock.recv(1) == b""
    connection.close()

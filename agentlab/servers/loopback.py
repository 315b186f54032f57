"""Serve a Python function as a Chat Completions server, on this computer only."""

import json
import socket
import socketserver
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler
from itertools import chain
from typing import Any, Self

Json = dict[str, Any]

_MAX_REQUEST_BYTES = 10_000_000


class Request(Json):
    """The body of a request, with its HTTP headers beside it."""

    headers: Message


# A responder returns the assistant's message, or else yields the chunks of a stream (see
# `chunk`). Either kind serves both whole and streamed requests.
Responder = Callable[[Request], Json | Iterable[Json]]


class Refusal(Exception):
    """Raise this in a responder to answer with an HTTP error."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


def chunk(delta: Json, finish_reason: str | None = None, usage: Json | None = None) -> Json:
    """Return one event of a stream. A stream with no finish reason ends as if it were cut."""
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"object": "chat.completion.chunk", "choices": [choice]} | (
        {"usage": usage} if usage else {}
    )


class ChatServer(socketserver.ThreadingTCPServer):
    """Starts at once, on a free port. It stops with `close()`, or when the program ends."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, model: str, respond: Responder) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.respond = respond
        self._connections: set[socket.socket] = set()
        self.base_url = f"http://127.0.0.1:{self.server_address[1]}/v1"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in self._connections.copy():  # or a client that kept one is still served
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Handler(BaseHTTPRequestHandler):
    server: ChatServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if self.path == "/v1/models":
            self._send(200, {"object": "list", "data": [{"id": self.server.model}]})
        else:
            self._refuse(Refusal(f"There is no GET {self.path}. Chat requests use POST.", 404))

    def do_POST(self) -> None:
        try:
            request = self._read_request()
            reply = self.server.respond(request)
            if not request.get("stream"):
                self._send(200, {"object": "chat.completion", **self._whole(reply)})
                return
            chunks = iter(chunks_of(reply) if isinstance(reply, dict) else reply)
            first = [next(chunks)]  # a refusal can only change the status before the first chunk
        except Exception as error:
            self._refuse(error)
        else:
            self._stream(chain(first, chunks))

    def _read_request(self) -> Request:
        length = int(self.headers.get("Content-Length") or 0)
        if not 0 <= length <= _MAX_REQUEST_BYTES:
            raise Refusal(f"The request is over the limit of {_MAX_REQUEST_BYTES} bytes.", 413)
        body = self.rfile.read(length)
        if self.path != "/v1/chat/completions":
            raise Refusal(f"There is no POST {self.path}. Use /v1/chat/completions.", 404)
        try:
            request = json.loads(body)
        except ValueError:
            request = None
        if not isinstance(request, dict):
            raise Refusal("The body is not a JSON object. With httpx, send it as json={...}.")
        request = Request(request)
        request.headers = self.headers
        return request

    def _whole(self, reply: Json | Iterable[Json]) -> Json:
        if isinstance(reply, dict):
            choice = {"index": 0, "message": reply, "finish_reason": _finish_reason(reply)}
            return {"model": self.server.model, "choices": [choice]}
        from agentlab.wire.stream import Assembly

        assembly = Assembly()
        for each in reply:
            assembly.add(each)
        return {"model": self.server.model, **assembly.body()}

    def _stream(self, chunks: Iterator[Json]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        finished = False
        try:
            for each in chunks:
                finished |= any(choice.get("finish_reason") for choice in each.get("choices", []))
                self._event(json.dumps({"model": self.server.model, **each}))
        except Exception as error:
            self._event(json.dumps(_error_body(error)))
        if finished:
            self._event("[DONE]")

    def _event(self, data: str) -> None:
        self.wfile.write(f"data: {data}\n\n".encode())

    def _refuse(self, error: Exception) -> None:
        self.close_connection = True
        self._send(error.status if isinstance(error, Refusal) else 500, _error_body(error))

    def _send(self, status: int, body: Json) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the client left, as it does on Ctrl+C
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _error_body(error: Exception) -> Json:
    if isinstance(error, Refusal):
        return {"error": {"message": str(error), "type": "invalid_request_error"}}
    return {"error": {"message": f"{type(error).__name__}: {error}", "type": "server_error"}}


def _finish_reason(message: Json) -> str:
    return "tool_calls" if message.get("tool_calls") else "stop"


def chunks_of(message: Json) -> Iterator[Json]:
    """Break a message up as a real server does: a few characters at a time."""
    yield chunk({"role": "assistant"})
    for field in ("reasoning_content", "content"):
        for piece in _pieces(message.get(field) or ""):
            yield chunk({field: piece})
    for index, call in enumerate(message.get("tool_calls") or []):
        opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
        yield chunk({"tool_calls": [opening]})
        for piece in _pieces(call["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, _finish_reason(message))


def _pieces(text: str, size: int = 8) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]

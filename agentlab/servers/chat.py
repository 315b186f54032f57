"""Make a Chat Completions service out of a function from a request to a reply."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import httpx

from agentlab.servers.transport import json_response
from agentlab.wire.stream import Assembly

Json = dict[str, Any]

_PATHS = ("/v1/chat/completions", "/v1/responses", "/v1/messages")


class Request(Json):
    """The body of a request, with the rest of it in attributes."""

    headers: httpx.Headers
    extensions: Json  # httpx's, such as "timeout". Over a socket, it has the "socket" instead.


# A responder returns the assistant's message, or else yields the chunks of a stream (see
# `chunk`). Either kind serves both whole and streamed requests. A message may have a "usage".
Responder = Callable[[Request], Json | Iterable[Json]]


class Refusal(Exception):
    """Raise this in a responder to answer with an HTTP error."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Service:
    """A handler, for `transport` or `loopback` to serve. Its routes are under /v1."""

    model: str
    respond: Responder

    def __call__(self, sent: httpx.Request) -> httpx.Response:
        if (sent.method, sent.url.path) == ("GET", "/v1/models"):
            return json_response(200, {"object": "list", "data": [{"id": self.model}]})
        try:
            request = _read(sent)
            if sent.url.path != _PATHS[0]:
                from agentlab.servers import protocols  # slow to import, and seldom needed

                return protocols.answer(self, sent.url.path, request)
            reply = self.respond(request)
            if not request.get("stream"):
                whole = {"object": "chat.completion", **self._heading(), **_whole(reply)}
                return json_response(200, whole)
            chunks = iter(chunks_of(reply) if isinstance(reply, dict) else reply)
            first = next(chunks)  # after this, it is too late for a refusal to set the status
        except Exception as error:
            status = error.status if isinstance(error, Refusal) else 500
            marked = {"type": "error"} if sent.url.path == "/v1/messages" else {}
            return json_response(status, marked | error_for(error))
        events = (f"data: {data}\n\n".encode() for data in self._events(chain([first], chunks)))
        return httpx.Response(200, headers={"Content-Type": "text/event-stream"}, content=events)

    def _heading(self) -> Json:
        """Strict clients want all three. They never vary, so that a lesson can show them."""
        return {"id": "chatcmpl-local", "created": 0, "model": self.model}

    def _events(self, chunks: Iterator[Json]) -> Iterator[str]:
        finished = False
        try:
            for each in chunks:
                finished |= any(choice.get("finish_reason") for choice in each.get("choices", []))
                yield json.dumps(self._heading() | each)
        except Exception as error:
            yield json.dumps(error_for(error))
        if finished:
            yield "[DONE]"


def chunk(delta: Json, finish_reason: str | None = None, usage: Json | None = None) -> Json:
    """Return one event of a stream. A stream with no finish reason ends as if it were cut."""
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {"object": "chat.completion.chunk", "choices": [choice]} | (
        {"usage": usage} if usage else {}
    )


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
    yield chunk({}, _finish_reason(message), message.get("usage"))


def _read(sent: httpx.Request) -> Request:
    if sent.method != "POST" or sent.url.path not in _PATHS:
        advice = "Use /v1/chat/completions" if sent.method == "POST" else "Chat requests use POST"
        raise Refusal(f"There is no {sent.method} {sent.url.path}. {advice}.", 404)
    try:
        body = json.loads(sent.content)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Refusal("The body is not a JSON object. With httpx, send it as json={...}.")
    request = Request(body)
    request.headers, request.extensions = sent.headers, sent.extensions
    return request


def _whole(reply: Json | Iterable[Json]) -> Json:
    if isinstance(reply, dict):
        message = dict(reply)
        usage = {"usage": message.pop("usage")} if "usage" in message else {}
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(message)}
        return {"choices": [choice], **usage}
    assembly = Assembly()
    for each in reply:
        assembly.add(each)
    return assembly.body()


def error_for(error: Exception) -> Json:
    if isinstance(error, Refusal):
        return {"error": {"message": str(error), "type": "invalid_request_error"}}
    return {"error": {"message": f"{type(error).__name__}: {error}", "type": "server_error"}}


def _finish_reason(message: Json) -> str:
    return "tool_calls" if message.get("tool_calls") else "stop"


def _pieces(text: str, size: int = 8) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]

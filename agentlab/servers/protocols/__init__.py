"""Serve a Chat Completions responder over Responses and Messages too, as strictly as they are.

Each protocol has `read`, which checks a request and translates it, and `events`, which plays the
reply. Neither uses the client's translation in `wire/`, so each can show up the other's faults.
"""

import json
from collections.abc import Iterator
from typing import Any

import httpx
from pydantic import ValidationError

from agentlab.servers.chat import Json, Refusal, Request, Service, chunks_of, error_for
from agentlab.servers.protocols import messages, responses
from agentlab.servers.protocols.playback import Playback
from agentlab.servers.transport import json_response

_BY_PATH: dict[str, Any] = {"/v1/responses": responses, "/v1/messages": messages}


def answer(service: Service, path: str, given: Request) -> httpx.Response:
    protocol = _BY_PATH[path]
    try:
        request = Request(protocol.read(given))
    except ValidationError as error:
        deepest = max(error.errors(), key=lambda each: len(each["loc"]))  # of a union's choices
        place = ".".join(str(step) for step in deepest["loc"] if "[" not in str(step))
        raise Refusal(f"{place}: {deepest['msg']}") from None
    request.headers, request.extensions = given.headers, given.extensions
    reply = service.respond(request)
    thinks = request["chat_template_kwargs"]["enable_thinking"]
    playback = Playback(chunks_of(reply) if isinstance(reply, dict) else reply, thinks)
    whole: Json = {"model": service.model}
    events = protocol.events(given, playback, whole)  # they fill in `whole` as they go
    if given.get("stream"):
        kind = {"Content-Type": "text/event-stream"}
        return httpx.Response(200, headers=kind, content=_encoded(events))
    for _ in events:
        pass
    return json_response(200, whole)


def _encoded(events: Iterator[Json]) -> Iterator[bytes]:
    def encode(event: Json) -> bytes:
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()

    try:
        yield from map(encode, events)
    except Exception as error:
        yield encode({"type": "error", "message": str(error)} | error_for(error))

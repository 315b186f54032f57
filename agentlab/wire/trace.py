"""Log what really goes over the wire, for `--wire`. Headers, and so keys, are left out."""

import json
import logging
from collections.abc import Callable
from typing import Any

import httpx

from agentlab import keys

log = logging.getLogger("agentlab")

# Each is given the body of every request. That is how an eval learns what an agent called.
listeners: list[Callable[[dict[str, Any]], None]] = []


def sent(request: httpx.Request, chat: dict[str, Any] | None = None) -> None:
    """`chat` is the body as Chat Completions has it, if it was sent in another form."""
    for listen in listeners:
        listen(chat or json.loads(request.content))
    if log.isEnabledFor(logging.DEBUG):
        log.debug("%s %s\n%s", request.method, request.url, _readable(request.content, request))


def received(response: httpx.Response, body: bytes) -> None:
    if log.isEnabledFor(logging.DEBUG):
        status = f"{response.status_code} {response.reason_phrase}"
        log.debug("%s\n%s", status, _readable(body, response.request))


def _readable(body: bytes, request: httpx.Request) -> str:
    text = body.decode(errors="replace").strip()
    try:
        text = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        text = text.replace("\n\n", "\n")  # a stream's events, or an error page
    key = request.headers.get("Authorization", "").removeprefix("Bearer ")
    return keys.hide_one(text, key or request.headers.get("x-api-key"))

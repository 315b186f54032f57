"""Log what really goes over the wire, for `--wire`. Headers, and so keys, are left out."""

import json
import logging
from typing import Any

import httpx

from agentlab.wire.server import hide_key

log = logging.getLogger("agentlab")


def sent(request: httpx.Request, chat: dict[str, Any] | None = None) -> None:
    """`chat` is the body as Chat Completions has it, if it was sent in another form."""
    if log.isEnabledFor(logging.DEBUG):
        body = _readable(request.content, request)
        # The live check reads the request from the record.
        extra = {"request": request, "chat": chat}
        log.debug("%s %s\n%s", request.method, request.url, body, extra=extra)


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
    return hide_key(text, key or request.headers.get("x-api-key"))

"""Refuse a request by its headers, before its body is read.

Any page in your browser can send requests to this computer, so loopback alone is no defence.
"""

from fastapi import Request, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from agentlab.app import HOST_NAMES, MAX_BYTES
from agentlab.app.replies import refusal


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = _refused(Request(scope)) if scope["type"] == "http" else None
        await (refused or self.app)(scope, receive, send)


def _refused(request: Request) -> Response | None:
    header = request.headers.get
    # A site can point its own name at this computer. The browser then sends that name.
    if header("host", "").lower().partition(":")[0] not in HOST_NAMES:
        return refusal(403, f"The Host must be {' or '.join(HOST_NAMES)}.")
    if header("origin") or header("sec-fetch-site", "none") not in ("none", "same-origin"):
        return refusal(403, "Web pages may not use this API. Call it from a program.")
    # A form can post any text, but not with this type.
    kind = header("content-type", "").partition(";")[0].strip().lower()
    if request.method == "POST" and kind != "application/json":
        return refusal(415, "Send JSON, with the header Content-Type: application/json.")
    if int(header("content-length", "0")) > MAX_BYTES:
        return refusal(413, f"The request is over {MAX_BYTES} bytes. Send fewer messages.")
    return None

"""Let httpx work with no sockets. Our own servers answer in memory, and the page sends the rest."""

import base64
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import httpx

from agentlab.browser.terminal import Json, Terminal
from agentlab.servers.loopback import Loopback
from agentlab.servers.transport import Handler, serving


@contextmanager
def through(terminal: Terminal | None) -> Iterator[None]:
    """With no terminal, as in a check, nothing leaves the page."""

    def send(transport: object, request: httpx.Request) -> httpx.Response:
        if request.url.scheme not in ("http", "https"):
            raise httpx.UnsupportedProtocol(  # in httpx's words, which module 01 explains
                "Request URL is missing an 'http://' or 'https://' protocol."
            )
        if not terminal:
            raise httpx.ConnectError("A check reaches only its own scripted model.")
        sent = {"for": "response", "method": request.method, "url": str(request.url)}
        body = base64.b64encode(request.read()).decode()
        first = terminal.wait(sent | {"headers": dict(request.headers), "body": body})
        pieces = _pieces(terminal, first)
        return httpx.Response(first["status"], headers=first["headers"], content=pieces)

    def listen(server: Loopback, handler: Handler) -> None:
        server.url = stack.enter_context(serving(handler))

    def nothing(*args: object, **options: object) -> None:
        """There is no pool of connections to open or to close."""

    idle: dict[str, Any] = dict.fromkeys(["__init__", "__exit__", "close"], nothing)
    with (
        patch.multiple(httpx.HTTPTransport, handle_request=send, __enter__=lambda t: t, **idle),
        patch.multiple(Loopback, __init__=listen, close=nothing),
        ExitStack() as stack,
    ):
        yield


def _pieces(terminal: Terminal, answer: Json) -> Iterator[bytes]:
    yield answer["text"].encode()
    while not answer["done"]:
        answer = terminal.wait({"for": "more"})
        yield answer["text"].encode()

"""Serve a Python function to httpx, with no socket and no thread."""

import json
import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager

import httpx

# A server, as a function. To hang up without an answer, it raises an httpx.TransportError.
Handler = Callable[[httpx.Request], httpx.Response]


def json_response(
    status: int, body: object, headers: dict[str, str] | None = None
) -> httpx.Response:
    kind = {"Content-Type": "application/json"}
    return httpx.Response(status, headers=kind | (headers or {}), content=json.dumps(body))


class Transport(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """Give this to an httpx client, sync or async, and the handler answers all its requests."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        request.read()
        return self._handler(request)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        import asyncio  # slow to import, and most lessons never need it

        await request.aread()
        await asyncio.sleep(0)  # other tasks get a turn, as they would on a network
        response = self._handler(request)

        async def pieces() -> AsyncIterator[bytes]:
            for piece in response.iter_bytes():
                yield piece

        return httpx.Response(response.status_code, headers=response.headers, content=pieces())


@contextmanager
def serving(handler: Handler) -> Iterator[str]:
    """Give an address at which every httpx client in this process reaches the handler.

    This is for code that makes its own client, such as a learner's `httpx.post`.
    """
    from unittest.mock import patch

    host, ours = f"in-memory-{secrets.token_hex(4)}.localhost", Transport(handler)
    send, asend = httpx.HTTPTransport.handle_request, httpx.AsyncHTTPTransport.handle_async_request

    def route(usual: httpx.HTTPTransport, request: httpx.Request) -> httpx.Response:
        return ours.handle_request(request) if request.url.host == host else send(usual, request)

    async def aroute(usual: httpx.AsyncHTTPTransport, request: httpx.Request) -> httpx.Response:
        if request.url.host == host:
            return await ours.handle_async_request(request)
        return await asend(usual, request)

    with (
        patch.object(httpx.HTTPTransport, "handle_request", route),
        patch.object(httpx.AsyncHTTPTransport, "handle_async_request", aroute),
    ):
        yield f"http://{host}"

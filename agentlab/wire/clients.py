"""Shared httpx clients: making one for each request would cost more than the request."""

import atexit
from collections.abc import AsyncIterator
from http.cookiejar import CookieJar
from typing import Any, TypeVar

import httpx

from agentlab.errors import LLMError
from agentlab.wire.server import Server

Client = TypeVar("Client", httpx.Client, httpx.AsyncClient)
Route = tuple[bool, bool]  # (on this computer, encrypted)

_sync: dict[Route, httpx.Client] = {}
_async: dict[tuple[object, Route], tuple[httpx.AsyncClient, AsyncIterator[None]]] = {}


class _NoCookies(CookieJar):
    """Chat servers need none, and searching each response for them is slow."""

    def extract_cookies(self, response: object, request: object) -> None:
        pass


def client_for(server: Server) -> httpx.Client:
    route = _route(server)
    if route not in _sync:
        _sync[route] = client = _new(httpx.Client, route)
        atexit.register(client.close)
    return _sync[route]


async def async_client_for(server: Server) -> httpx.AsyncClient:
    import asyncio  # slow to import, and most lessons never need it

    key = (asyncio.get_running_loop(), _route(server))  # connections belong to one event loop

    async def until_the_loop_ends() -> AsyncIterator[None]:
        try:
            yield
        finally:  # asyncio.run finishes every open async generator before it returns
            await _async.pop(key)[0].aclose()

    if key not in _async:
        _async[key] = (_new(httpx.AsyncClient, key[1]), until_the_loop_ends())
        await anext(_async[key][1])
    return _async[key][0]


def _route(server: Server) -> Route:
    return server.is_local, server.base_url.startswith("https:")


def _new(kind: type[Client], route: Route) -> Client:
    local, encrypted = route
    options: dict[str, Any] = {}
    if local:
        # A proxy cannot reach this computer's loopback. Plain HTTP has no certificate to check,
        # and loading the list of authorities would slow every lesson's start.
        options = {"trust_env": False, "verify": encrypted and httpx.create_ssl_context()}
    try:
        return kind(**options, cookies=_NoCookies())
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise LLMError(
            f"This computer's proxy or certificate settings do not work ({type(error).__name__}). "
            "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. "
            'A SOCKS proxy needs: pip install "httpx[socks]"'
        ) from None

"""Where to send a request, with which key, and through which httpx client."""

import atexit
import ipaddress
import os
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx

from agentlab import settings
from agentlab.errors import LLMError
from agentlab.wire import providers

Client = TypeVar("Client", httpx.Client, httpx.AsyncClient)

_PATHS = {"chat": "/chat/completions", "responses": "/responses", "messages": "/messages"}

# Making a client costs more than a request does, so there is one for each kind of route.
Route = tuple[bool, bool]  # (on this computer, encrypted)
_clients: dict[Route, httpx.Client] = {}
_async_clients: dict[tuple[object, Route], tuple[httpx.AsyncClient, AsyncIterator[None]]] = {}
if hasattr(os, "register_at_fork"):  # two processes must not read from one connection
    os.register_at_fork(after_in_child=_clients.clear)


@dataclass(frozen=True)
class Server:
    provider: str
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    extra_headers: dict[str, str] = field(default_factory=dict, repr=False, hash=False)
    description: str = ""
    typed_model: str | None = field(default=None, compare=False)  # before it was looked up
    protocol: str = "chat"

    @property
    def headers(self) -> httpx.Headers:
        """The HTTP headers for a request by hand. Printing them does not show the key."""
        key = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        return httpx.Headers(key | self.extra_headers)

    @property
    def url(self) -> str:
        """Where a request in this server's protocol goes."""
        return self.base_url + _PATHS[self.protocol]

    @property
    def is_local(self) -> bool:
        """True if the server is on this computer, where no proxy should come between."""
        return is_loopback(self.base_url)

    @property
    def label(self) -> str:
        """Which model answers, in words for a person."""
        return self.description or f"{self.model} on {self.place}"

    @property
    def place(self) -> str:
        row = providers.PROVIDERS[self.provider]
        return row.title if row.kind == "own" else f"{row.title} at {self.base_url}"


def headers_for(server: Server) -> httpx.Headers:
    """Return the headers for a request in the server's protocol."""
    headers = server.headers
    headers["Content-Type"] = "application/json"
    if server.protocol == "messages":
        headers["anthropic-version"] = "2023-06-01"
        if server.api_key:
            headers["x-api-key"] = server.api_key
            # Of the servers that imitate Anthropic's, some read only the usual header.
            if server.provider == "anthropic" or "//api.anthropic.com/" in server.base_url:
                del headers["Authorization"]
    return headers


def from_settings(config: settings.Settings) -> Server:
    """Describe a server that someone else runs. Its model's name is not yet looked up."""
    row = providers.find(config.provider)
    if not (address := config.base_url or row.origin):
        raise LLMError(f"Set AGENTLAB_BASE_URL in .env to the address of {row.title}.")
    key = config.api_key or (settings.get(row.key_variable) if row.key_variable else None)
    if row.kind == "hosted" and not key and not config.base_url:
        raise LLMError(f"{row.title} needs a key. Set {row.key_variable} in .env.")
    headers = {
        name: settings.get(variable) or "" for name, variable in row.header_variables.items()
    }
    if not all(re.fullmatch("[!-~]*", value) for value in (key or "", *headers.values())):
        raise LLMError(
            "The API key has a space or an unusual character in it. Copy it into .env again."
        )
    return Server(
        config.provider,
        _clean_url(address, row.path, config.protocol),
        config.model or row.default_model or "",
        key,
        {name: value for name, value in headers.items() if value},
        protocol=config.protocol,
    )


def client_for(url: str) -> httpx.Client:
    route = is_loopback(url), url.startswith("https:")
    if route not in _clients:
        _clients[route] = client = _new_client(httpx.Client, *route)
        atexit.register(client.close)
    return _clients[route]


async def async_client_for(url: str) -> httpx.AsyncClient:
    import asyncio  # slow to import, and most lessons never need it

    route = is_loopback(url), url.startswith("https:")
    key = (asyncio.get_running_loop(), route)  # connections belong to one event loop

    async def until_the_loop_ends() -> AsyncIterator[None]:
        try:
            yield
        finally:  # asyncio.run finishes every open async generator before it returns
            await _async_clients.pop(key)[0].aclose()

    if key not in _async_clients:
        _async_clients[key] = (_new_client(httpx.AsyncClient, *route), until_the_loop_ends())
        await anext(_async_clients[key][1])
    return _async_clients[key][0]


def _new_client(kind: type[Client], local: bool, encrypted: bool) -> Client:
    options: dict[str, Any] = {}
    try:
        if local:
            # A proxy cannot reach this computer's loopback. Plain HTTP has no certificate to
            # check, and loading the list of authorities would slow every lesson's start.
            options = {"trust_env": False, "verify": encrypted and httpx.create_ssl_context()}
        client = kind(**options)
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise LLMError(
            f"This computer's proxy or certificate settings do not work ({type(error).__name__}). "
            "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE. "
            'A SOCKS proxy needs: pip install "httpx[socks]"'
        ) from None
    # Nothing here needs cookies, and searching each response for them is slow.
    vars(client.cookies)["extract_cookies"] = lambda response: None
    return client


@lru_cache
def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@lru_cache
def _clean_url(text: str, usual_path: str, protocol: str) -> str:
    """Accept an address as people paste it. Errors never repeat it, as it may hold a key."""
    try:
        if "://" not in text and not re.match("(?i)https?[:/]", text):
            plain = is_loopback(f"//{text}") or urlsplit(f"//{text}").port not in (None, 443)
            text = f"{'http' if plain else 'https'}://{text}"
        url = urlsplit(text)
        hosts = (url.hostname or "").encode("idna"), httpx.URL(text).host  # either may raise
        usable = url.scheme in ("http", "https") and all(hosts) and url.port != 0
    except (ValueError, httpx.InvalidURL):
        usable = False
    if not usable or re.search(r"[\s\\]", text):
        raise LLMError(
            "AGENTLAB_BASE_URL is not a web address. It should look like http://localhost:11434/v1."
        )
    if url.username is not None or url.query:
        raise LLMError(
            "AGENTLAB_BASE_URL must not have a password or a ?query in it. "
            "Take that part out, and put any key in AGENTLAB_API_KEY."
        )
    path = re.sub("/+", "/", url.path).rstrip("/")
    path = path.removesuffix("/chat/completions").removesuffix("/models")
    path = path.removesuffix(_PATHS[protocol])
    if protocol == "responses" and not (path or usual_path):
        path = "/v1"
    if protocol == "messages" and not (path or usual_path).endswith("/v1"):
        path += "/v1"  # Anthropic's own client adds this, so documents leave it out
    # Servers print 0.0.0.0 when they start, but Windows cannot connect to it.
    host = re.sub(r"^0\.0\.0\.0(?=:|$)", "127.0.0.1", url.netloc)
    return f"{url.scheme}://{host}{path or usual_path}"

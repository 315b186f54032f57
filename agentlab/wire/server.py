"""Where to send a request, and with which key."""

import ipaddress
import re
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urlsplit

import httpx

from agentlab import settings
from agentlab.errors import LLMError
from agentlab.wire import providers


@dataclass(frozen=True)
class Server:
    provider: str
    base_url: str
    model: str
    api_key: str | None = field(default=None, repr=False)
    extra_headers: dict[str, str] = field(default_factory=dict, repr=False)
    description: str = ""

    @property
    def headers(self) -> httpx.Headers:
        """The HTTP headers for a request. Printing them does not show the key."""
        key = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        return httpx.Headers(key | self.extra_headers)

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

    def without_key(self, text: str) -> str:
        return text.replace(self.api_key, "[key hidden]") if self.api_key else text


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
        _clean_url(address, row.path),
        config.model or row.default_model or "",
        key,
        {name: value for name, value in headers.items() if value},
    )


@lru_cache
def is_loopback(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@lru_cache
def _clean_url(text: str, usual_path: str) -> str:
    """Accept an address as people paste it. Errors never repeat it, as it may hold a key."""
    try:
        if "://" not in text:
            plain = is_loopback(f"//{text}") or urlsplit(f"//{text}").port not in (None, 443)
            text = f"{'http' if plain else 'https'}://{text}"
        url = urlsplit(text)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        usable = usable and httpx.URL(text).host and not re.search(r"[\s\\]", text)
    except (ValueError, httpx.InvalidURL):
        usable = False
    if not usable:
        raise LLMError(
            "AGENTLAB_BASE_URL is not a web address. It should look like http://localhost:11434/v1."
        )
    if url.username is not None or url.query:
        raise LLMError(
            "AGENTLAB_BASE_URL must not have a password or a ?query in it. "
            "Take that part out, and put any key in AGENTLAB_API_KEY."
        )
    path = re.sub("/+", "/", url.path).rstrip("/").removesuffix("/chat/completions")
    return f"{url.scheme}://{url.netloc}{path or usual_path}"

"""Ask a keyless web service, and turn each way that it can fail into an error for the model."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from agentlab import settings
from agentlab.errors import ToolError

T = TypeVar("T")

_TIMEOUT = 10
_HEADERS = {"User-Agent": "agentlab-workshop (a course on LLM agents)"}


@dataclass(frozen=True)
class Service:
    name: str
    setting: str
    usual_url: str
    path: str
    credit: str

    @property
    def url(self) -> str:
        base = settings.get(self.setting) or self.usual_url
        return base.rstrip("/").removesuffix(self.path) + self.path

    def get(self, query: dict[str, Any], read: Callable[[Any], T]) -> T:
        """Send one request, and return what `read` makes of the JSON that comes back."""
        import httpx  # slow to import, and most questions never need it

        from agentlab.wire.server import client_for

        url = self.url
        try:
            parts = httpx.URL(url)
            if parts.scheme not in ("http", "https") or not parts.host or parts.query:
                raise ValueError
            response = client_for(url).get(url, params=query, headers=_HEADERS, timeout=_TIMEOUT)
        except (ValueError, httpx.InvalidURL):
            raise self._fault(
                f"has no usable address. It should be like {self.usual_url}"
            ) from None
        except httpx.TimeoutException:
            raise self._fault(f"did not answer in {_TIMEOUT} seconds. Check the network") from None
        except httpx.HTTPError:
            raise self._fault("could not be reached. Check the network") from None
        if response.status_code == 429:
            raise self._fault("has had too many requests from this network. Try again later")
        if not response.is_success:
            raise self._fault(f"answered with HTTP {response.status_code}. Try again later")
        try:
            return read(response.json())
        except (ValueError, LookupError, TypeError, AttributeError):
            raise self._fault("sent something else than data. Look for a wifi sign-in") from None

    def give_credit(self) -> str:
        """Show the credit that the data's licence asks for: a model may leave it out."""
        logging.getLogger("agentlab").info(self.credit)
        return self.credit

    def _fault(self, problem: str) -> ToolError:
        return ToolError(
            f"The {self.name} {problem}. Its address is the setting {self.setting}. "
            "Tell the user this, and do not guess the answer."
        )

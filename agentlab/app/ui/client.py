"""The page's requests to the API."""

import json
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from agentlab.app import HOST

Json = dict[str, Any]


class Failed(Exception):
    """The API refused, or did not answer. The message is for the user."""


class Api:
    def __init__(self, port: int) -> None:
        self._url = f"http://{HOST}:{port}/api"

    def get(self, name: str, **query: str) -> Json:
        with self._request("GET", name, params=query) as response:
            return dict(json.loads(response.read()))

    def ask(self, mode: str, body: Json) -> Generator[Json, None, None]:
        """Yield each event. The last is "done" or "error"."""
        try:
            with self._request("POST", mode, json=body | {"stream": True}) as response:
                for line in response.iter_lines():
                    if line.startswith("data:"):
                        yield json.loads(line.removeprefix("data:"))
        except Failed as fault:
            yield {"type": "error", "detail": str(fault)}

    @contextmanager
    def _request(self, method: str, name: str, **more: Any) -> Iterator[httpx.Response]:
        try:
            with httpx.stream(
                method,
                f"{self._url}/{name}",
                timeout=None,  # the API has its own limit for the model
                trust_env=False,  # no proxy can reach this computer
                verify=False,  # plain HTTP has no certificate, and loading the list is slow
                **more,
            ) as response:
                if response.is_error:
                    raise Failed(_detail(response))
                yield response
        except httpx.HTTPError:
            raise Failed(
                "The API did not answer. Look at the terminal of `agentlab app`."
            ) from None


def _detail(response: httpx.Response) -> str:
    try:
        return str(json.loads(response.read())["detail"])
    except (ValueError, LookupError, TypeError):
        return f"The API failed ({response.status_code}). Look at the terminal of `agentlab app`."

"""The page's requests to the API."""

import json
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any

from agentlab.app import HOST

Json = dict[str, Any]

_LOOK = "Look at the terminal of `agentlab app`."


class Failed(Exception):
    """The API refused, or did not answer. The message is for the user."""

    def __init__(self, detail: str, cause: str = "other") -> None:
        super().__init__(detail)
        self.cause = cause


class Request:
    """One request. It is not httpx's, which another thread cannot end while it waits."""

    def __init__(self, port: int, path: str) -> None:
        self._connection = HTTPConnection(HOST, port)  # no timeout: the API limits the model
        self._path = f"/api/{path}"
        self.hung_up = False

    def get(self) -> Json:
        with self._send("GET") as response:
            return dict(json.load(response))

    def events(self, body: Json) -> Iterator[Json]:
        content = json.dumps(body | {"stream": True}, ensure_ascii=False)
        with self._send("POST", content.encode(errors="replace")) as response:
            for line in response:
                if line.startswith(b"data:"):
                    yield json.loads(line.removeprefix(b"data:"))

    def hang_up(self) -> None:
        """Close only our half. The API then cancels the run and closes its own.

        So `events` still gives all that happened, and ends only when the API has heard.
        """
        self.hung_up = True
        if line := self._connection.sock:
            with suppress(OSError):  # it has just ended by itself
                line.shutdown(socket.SHUT_WR)

    @contextmanager
    def _send(self, method: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
        try:
            with closing(self._connection) as connection:
                connection.connect()
                if self.hung_up:  # before there was a line to close
                    raise Failed("The request was never sent.")
                connection.request(method, self._path, body, {"Content-Type": "application/json"})
                with connection.getresponse() as response:
                    if response.status != 200:
                        raise _refusal(response)
                    yield response
        except (OSError, HTTPException, json.JSONDecodeError):
            raise Failed(f"The API did not answer. {_LOOK}") from None


def _refusal(response: HTTPResponse) -> Failed:
    try:
        body = json.load(response)
        # Of what the page sends, only the conversation can outgrow the API's own limits.
        too_long = response.status == 413 or body["detail"].startswith("messages:")
        return Failed(body["detail"], "too_long" if too_long else body.get("cause", "other"))
    except (ValueError, LookupError, TypeError):
        return Failed(f"The API failed ({response.status}). {_LOOK}")

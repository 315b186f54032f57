"""The practice model: scripts that speak the real protocol. It is not a language model."""

import sys
import threading
import time
from collections.abc import Iterator

from agentlab.servers.chat import Json, chunks_of
from agentlab.servers.loopback import ChatServer
from agentlab.servers.practice.play import respond
from agentlab.servers.practice.script import known

__all__ = ["MODEL", "respond", "serve"]

MODEL = "practice-scripted"

_SECONDS_A_CHUNK = 0.05
_SECONDS_A_REPLY = 3  # at most

_lock = threading.Lock()
_server: ChatServer | None = None


def serve() -> ChatServer:
    """Return this process's practice server, starting it on first use."""
    global _server
    known()  # so that a broken file of scripts is reported before any request is sent
    with _lock:
        _server = _server or ChatServer(MODEL, _whole_or_streamed)
        return _server


def _whole_or_streamed(request: Json) -> Json | Iterator[Json]:
    message = respond(request)
    cut = message.pop("cut", False)  # a script's way to play a lost connection
    if not request.get("stream"):
        return message
    chunks = list(chunks_of(message))
    return _paced(chunks[:-1] if cut else chunks)  # the last one has the finish reason


def _paced(chunks: list[Json]) -> Iterator[Json]:
    """Go slowly enough to be seen, but only when there is a terminal to see it in."""
    watched = sys.stdout is not None and sys.stdout.isatty()
    for each in chunks:
        yield each
        if watched:
            time.sleep(min(_SECONDS_A_CHUNK, _SECONDS_A_REPLY / len(chunks)))

"""The practice model: scripts that speak the real protocol. It is not a language model."""

import threading

from agentlab.servers.loopback import ChatServer
from agentlab.servers.practice.play import respond

__all__ = ["MODEL", "respond", "serve"]

MODEL = "practice-scripted"

_lock = threading.Lock()
_server: ChatServer | None = None


def serve() -> ChatServer:
    """Return this process's practice server, starting it on first use."""
    global _server
    with _lock:
        _server = _server or ChatServer(MODEL, respond)
        return _server

import asyncio
import logging
import os
import socket
from types import SimpleNamespace

import pytest

from agentlab import llm
from agentlab.wire import adapt, models, request, server
from tests.wire.fake import Fake


@pytest.fixture(scope="session")
def _listening():
    with Fake() as listening:
        yield listening
        listening.shutdown()


@pytest.fixture
def fake(_listening):
    _listening.reset()
    return _listening


@pytest.fixture
def dead_url():
    """The address of a port that we hold, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """Each pause before a retry, noted instead of slept."""
    noted, real_sleep = [], asyncio.sleep

    async def note(seconds):
        noted.extend([seconds] if seconds else [])
        await real_sleep(0)

    monkeypatch.setattr(llm, "time", SimpleNamespace(sleep=noted.append))
    monkeypatch.setattr(asyncio, "sleep", note)
    return noted


@pytest.fixture(autouse=True)
def _fresh_start(monkeypatch):
    """Forget what earlier tests taught the client, and keep it on this computer."""
    real_lookup = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"a test tried to reach {host}"
        return real_lookup(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(logging.getLogger("agentlab"), "propagate", True)
    monkeypatch.setattr(adapt, "learned", {})
    monkeypatch.setattr(models, "resolved", {})
    monkeypatch.setattr(server, "_clients", {})
    request.say_once.cache_clear()

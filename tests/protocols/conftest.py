import json

import pytest

from agentlab.servers.chat import Service
from agentlab.servers.loopback import Loopback
from agentlab.testing import call
from agentlab.wire.protocols import kept
from tests.protocols.official import validate
from tests.wire.conftest import _fresh_start, _listening, fake, waits  # noqa: F401


def _thinker(request):
    """Makes two calls at once, then one more, and then answers. It thinks whenever it may."""
    roles = [message["role"] for message in request["messages"]]
    results = roles[::-1].index("user") if request.get("tools") else 9
    message = {"role": "assistant", "content": '{"total": 3}' if results > 4 else "One moment."}
    if results <= 4:
        message["tool_calls"] = [call("add", a=results, b=n) for n in (1, 2)[: 1 if results else 2]]
    if request.get("chat_template_kwargs", {}).get("enable_thinking"):
        message["reasoning_content"] = f"I have {len(roles)} messages."
    counts = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    return message | {"usage": counts | {"prompt_tokens_details": {"cached_tokens": 60}}}


class Strict(Loopback):
    """Our strict server. It keeps what it was sent, and the statuses that it gave."""

    def __init__(self):
        self.sent, self.statuses, service = [], [], Service("m", _thinker)

        def handle(request):
            response = service(request)
            if request.method == "POST":
                self.sent.append((request.url.path, json.loads(request.content)))
                self.statuses.append(response.status_code)
            return response

        super().__init__(handle)

    @property
    def last(self):
        return self.sent[-1][1]


@pytest.fixture(scope="session")
def _strict():
    with Strict() as server:
        yield server


@pytest.fixture
def server(_strict):
    _strict.sent.clear()
    _strict.statuses.clear()
    return _strict


@pytest.fixture
def strict(server, monkeypatch):
    """The settings name the server. Every request must be accepted, and fit its vendor's types."""
    monkeypatch.setenv("AGENTLAB_BASE_URL", f"{server.url}/v1")
    yield server
    assert set(server.statuses) == {200}
    for path, body in server.sent:
        validate(path.removeprefix("/v1/"), body)


@pytest.fixture(params=["responses", "messages"])
def protocol(request, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROTOCOL", request.param)
    monkeypatch.setattr(kept, "_refused", set())
    return request.param

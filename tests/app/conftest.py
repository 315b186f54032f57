import socket
import threading
import time

import pytest

from agentlab.course.scripted import ScriptedModel
from agentlab.servers.loopback import ChatServer


@pytest.fixture(autouse=True)
def workshop(own_settings, monkeypatch, tmp_path):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")


@pytest.fixture
def model(workshop, monkeypatch):
    """A scripted model as the provider in the settings."""
    model = ScriptedModel()
    with ChatServer(model.name, model.respond) as server:
        monkeypatch.delenv("AGENTLAB_PROVIDER")
        monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
        monkeypatch.setenv("AGENTLAB_MODEL", model.name)
        monkeypatch.setenv("AGENTLAB_API_KEY", model.api_key)
        yield model


@pytest.fixture(scope="package")
def port():
    """The API on a real port, with one tool that needs approval beside the conference's."""
    import uvicorn

    from agentlab import tools
    from agentlab.app import api
    from agentlab.registry import Toolbox, tool

    @tool(needs_approval=True)
    def cancel_summit() -> str:
        """Cancel the whole summit."""
        return "cancelled"

    app = api.create(Toolbox([*tools.TOOLBOX, cancel_summit]))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        yield listener.getsockname()[1]
        server.should_exit = server.force_exit = True
        thread.join()

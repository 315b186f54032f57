import pytest

from agentlab.classroom.room import client
from agentlab.cli import main
from tests.room.classroom import serving


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "room") as server:
        yield server


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    root = tmp_path / "workshop"
    (root / "modules").mkdir(parents=True)
    (root / "modules" / "00-setup.md").touch()
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def senders(monkeypatch):
    """Count the senders that would be started. A test runs one itself when it wants one."""
    started = []
    monkeypatch.setattr(client, "start_sender", lambda: started.append(True))
    return started


@pytest.fixture
def agentlab(workshop, capsys):
    def run(*words):
        code = main(words)
        return code, "".join(capsys.readouterr())

    return run

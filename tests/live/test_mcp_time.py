"""Our clients against the MCP project's own time server. It needs a download, but no model."""

import asyncio
import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from agentlab import pyfile
from agentlab.loop import aact, act
from agentlab.mcp import connect

pytestmark = pytest.mark.live

ROOT = Path(__file__).parents[2]
QUESTION = "What is 09:30 UTC in Asia/Tokyo?"  # neither zone has summer time
# The two versions of the SDK open a connection in different ways.
PINS = {
    "sdk-1": ["mcp-server-time==2025.9.25", "mcp==1.30.0"],
    "sdk-2": ["mcp-server-time==2026.10.19", "mcp==2.4.1"],
}


@pytest.fixture(scope="module", params=PINS)
def command(request):
    folder = ROOT / "build" / f"mcp-time-{request.param}"
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(folder, symlinks=os.name != "nt")
    install = ["install", "--quiet", "--no-compile", *PINS[request.param]]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    return [python, "-m", "mcp_server_time", "--local-timezone", "UTC"]


def test_the_library_uses_it(command):
    with connect(command, trusted=True, timeout=120) as box:
        names = {each["function"]["name"] for each in box.schemas}
        assert names == {"get_current_time", "convert_time"}
        assert "18:30" in act(QUESTION, box, provider="practice").answer
        assert "18:30" in asyncio.run(aact(QUESTION, box, provider="practice")).answer
        noon = {"source_timezone": "UTC", "time": "noon", "target_timezone": "UTC"}
        assert "Invalid time format" in json.loads(box.execute("convert_time", noon))["error"]


def test_the_solution_uses_it(command, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    agent = pyfile.load(ROOT / "code/13-mcp/solution/agent.py")
    agent.SERVER = command
    assert "18:30" in asyncio.run(agent.answer(QUESTION))

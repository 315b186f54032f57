import os

import pytest
from hypothesis import settings

from scripts.notebooks import NO_WEB

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_settings(request, monkeypatch, tmp_path):
    """Keep the learner's .env, keys and downloaded models out of every test."""
    live = request.node.get_closest_marker("live")
    for name in list(os.environ):
        ours = name.startswith(("AGENTLAB_", "OTEL_")) and not (live and name == "AGENTLAB_HOME")
        if ours or name.endswith(("_API_KEY", "_TOKEN")):
            monkeypatch.delenv(name)
    for name, nowhere in NO_WEB.items():
        monkeypatch.setenv(name, nowhere)
    monkeypatch.setenv("AGENTLAB_ENV_FILE", str(tmp_path / ".env"))
    if not live:
        monkeypatch.setenv("AGENTLAB_HOME", str(tmp_path / "agentlab-home"))

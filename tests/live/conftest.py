import warnings

import pytest

from agentlab.servers import builtin
from agentlab.servers.builtin.hub import Refused

MODEL = "SmolLM2-1.7B-Instruct"


@pytest.fixture(scope="session")
def builtin_server(tmp_path_factory):
    """Download the model if need be, and keep it loaded for the whole run."""
    no_env_file = str(tmp_path_factory.mktemp("live") / ".env")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTLAB_ENV_FILE", no_env_file)  # as in each test, so the home is the same
        try:
            builtin.pull(MODEL)
        except Refused:
            reason = f"NO LIVE TEST RAN: the model hub refused {MODEL}."
            warnings.warn(reason, stacklevel=1)
            pytest.skip(reason)
        was_running = builtin.status(MODEL).state in ("ready", "loading")
        builtin.ensure_running(MODEL)
    yield
    if not was_running:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AGENTLAB_ENV_FILE", no_env_file)
            builtin.stop()


@pytest.fixture
def builtin_model(builtin_server, own_settings, monkeypatch):
    """Point the settings at the real built-in model, and return where it answers."""
    monkeypatch.setenv("AGENTLAB_PROVIDER", "builtin")
    monkeypatch.setenv("AGENTLAB_MODEL", MODEL)
    return builtin.ensure_running(MODEL)

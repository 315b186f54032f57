"""The transformers provider: a Hugging Face model, run inside this process."""

import threading

from agentlab import extras
from agentlab.errors import LLMError
from agentlab.servers.huggingface import files
from agentlab.servers.huggingface.serve import ModelServer
from agentlab.wire.health import Health

DEFAULT_MODEL = "ibm-granite/granite-4.2-3b"

_lock = threading.Lock()
_server: ModelServer | None = None
_loading: str | None = None


def ensure_running(model: str | None = None) -> ModelServer:
    """Return the server for a hub name or a folder. The first call fetches and loads the model."""
    global _server, _loading
    name = model or DEFAULT_MODEL
    with _lock:
        if _server and _server.model == name:
            return _server
        _need_extra()
        try:
            _loading = name
            folder = files.find(name) or files.download(name)
            if _server:
                _server.close()  # a laptop has memory for one model
                _server = None
            from agentlab.servers.huggingface.engine import Engine  # torch takes seconds to import

            _server = ModelServer(name, Engine(name, folder))
            return _server
        finally:
            _loading = None


def health(model: str | None = None) -> Health:
    """Say how the model stands, without loading or downloading anything."""
    name = model or DEFAULT_MODEL
    if (server := _server) and server.model == name:
        return Health("ready", server.label)
    if _loading == name:
        return Health("loading", f"{name} is loading.")
    try:
        _need_extra()
        if files.find(name):
            return Health("ready", f"{name} (transformers; it loads with the first question)")
    except LLMError as error:
        return Health("no_model", str(error))
    return Health("no_model", f"{name} is not downloaded. The first question downloads it.")


def _need_extra() -> None:
    extras.require("transformers", "torch", "transformers", "jinja2", error=LLMError)

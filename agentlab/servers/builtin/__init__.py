"""The built-in model: llama.cpp's server on this computer, started when it is first needed."""

from dataclasses import dataclass, field
from typing import Literal

from agentlab.errors import LLMError
from agentlab.servers.builtin import models

# The rest is imported where it is used, so that other providers do not wait for it.


@dataclass(frozen=True)
class Running:
    base_url: str
    model: str
    api_key: str | None = field(repr=False)
    label: str


@dataclass(frozen=True)
class Status:
    state: Literal["ready", "loading", "stopped", "not downloaded"]
    label: str
    base_url: str | None = None


def ensure_running(model: str | None = None) -> Running:
    """Return where `model` answers, starting its server if need be. Never downloads."""
    from agentlab.servers.builtin import control

    found = models.find(model)
    if not found.path.is_file():
        what, name = (found.label, f" {found.name}") if model else ("The built-in model", "")
        raise LLMError(
            f"{what} is not downloaded yet. Run `agentlab model pull{name}`. {models.USE_PRACTICE}"
        )
    server = control.start(found)
    return Running(f"{server.address}/v1", server.name, server.api_key, server.label)


def status(model: str | None = None) -> Status:
    """Say how `model` stands, without starting or downloading anything."""
    from agentlab.servers.builtin import control

    found, server = models.find(model), control.running()
    if server and (not model or server.file == str(found.path)):
        if server.address:
            return Status("ready", server.label, f"{server.address}/v1")
        return Status("loading", server.label)
    return Status("stopped" if found.path.is_file() else "not downloaded", found.label)


def pull(model: str | None = None) -> str:
    """Download and test `model` unless it is here already, and return its label."""
    found = models.find(model)
    if found.path.is_file():
        return found.label
    from agentlab.servers.builtin import fetch, runtime, selftest

    fetched = fetch.pull(model)
    if not runtime.problem():  # a bundle can be made on a computer that cannot run it
        selftest.run(fetched)
    return fetched.label


def prepare(model: str | None = None) -> str:
    """Like `pull`, but first make sure that this computer can run what it would download."""
    from agentlab.servers.builtin import runtime

    runtime.require()
    return pull(model)


def stop() -> str | None:
    """Stop the server. Return the label of the model that it held, or None if none ran."""
    from agentlab.servers.builtin import control

    server = control.stop()
    return server.label if server else None

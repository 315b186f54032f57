"""Find the server that the settings name, and start it if it is one of ours."""

import time
from dataclasses import replace
from functools import cache

from agentlab.errors import LLMError
from agentlab.settings import Settings
from agentlab.wire import models, server
from agentlab.wire.health import Health, check
from agentlab.wire.server import Server

# Each of our own servers is imported only when it is chosen.


def locate(config: Settings) -> Server:
    if config.provider == "practice":
        return _practice(config.protocol)
    if config.provider == "builtin":
        from agentlab.servers import builtin

        _refuse_address(config)
        running = builtin.ensure_running(config.model)
        about = f"{running.label} (built in, on this computer)"
        found = Server("builtin", running.base_url, running.model, running.api_key, {}, about)
        return replace(found, protocol=config.protocol)
    if config.provider == "transformers":
        from agentlab.servers import huggingface

        _refuse_address(config)
        loaded = huggingface.ensure_running(config.model)
        found = Server("transformers", loaded.base_url, loaded.model, description=loaded.label)
        return replace(found, protocol=config.protocol)
    named = server.from_settings(config)
    known, until = models.resolved.get(named, (named, 0))
    return known if time.monotonic() < until else models.resolve(named)


def health(config: Settings) -> Health:
    """Report on the server without loading or downloading a model."""
    if config.provider == "practice":
        return Health("ready", locate(config).label)
    if config.provider == "builtin":
        return _builtin_health(config)
    if config.provider == "transformers":
        from agentlab.servers import huggingface

        _refuse_address(config)
        return huggingface.health(config.model)
    return check(server.from_settings(config))


@cache
def _practice(protocol: str) -> Server:
    from agentlab.servers import practice

    scripted = practice.serve()
    about = "the practice model (scripted: it is not a language model)"
    return Server(
        "practice", scripted.base_url, scripted.model, description=about, protocol=protocol
    )


def _builtin_health(config: Settings) -> Health:
    from agentlab.servers import builtin

    _refuse_address(config)
    status = builtin.status(config.model)
    if status.state == "not downloaded":
        return Health("no_model", f"{status.label} is not downloaded. Run `agentlab model pull`.")
    if status.state == "loading":
        return Health("loading", f"{status.label} is loading.")
    when = "" if status.state == "ready" else " (it starts with the first question)"
    return Health("ready", status.label + when)


def _refuse_address(config: Settings) -> None:
    if config.base_url:
        raise LLMError(
            f"AGENTLAB_BASE_URL names a server, but AGENTLAB_PROVIDER={config.provider} runs its "
            "own. Take one of the two out of .env."
        )

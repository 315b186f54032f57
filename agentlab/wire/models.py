"""Ask a server which models it has: to find one by name, and to tell whether it is ready."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import httpx

from agentlab.errors import LLMError
from agentlab.wire import faults
from agentlab.wire.providers import PROVIDERS
from agentlab.wire.server import Server, client_for

_NAME_IT = "Set AGENTLAB_MODEL in .env to the model's name."

resolved: dict[Server, Server] = {}  # what `resolve` has found, so that it need not be asked again


@dataclass(frozen=True)
class Health:
    state: Literal["ready", "loading", "no_model", "unreachable", "refused"]
    detail: str


def resolve(server: Server) -> Server:
    """Return the server with its model's full name. Only local servers are asked."""
    name = server.model
    try:
        if _needs_lookup(server):
            name = _match(server, list(_listing(server)))
    except faults.Fault as fault:
        if not name:
            if _keeps_no_list(fault) and (found := _unlisted(server, fault)).state == "no_model":
                raise LLMError(found.detail) from None
            raise
        if fault.transient or not fault.status:
            return server  # the chat request will wait for it, or explain what is wrong
        # Otherwise this server keeps no list, so trust the name.
    if not name:
        raise LLMError(_no_deployment(server))
    return resolved.setdefault(server, replace(server, model=name))


def health(server: Server) -> Health:
    try:
        states = _listing(server)
        if _needs_lookup(server):
            server = replace(server, model=_match(server, list(states)))
    except faults.Fault as fault:
        if fault.status == 503 and "loading" in fault.words.lower():
            return Health("loading", f"A model is loading on {server.place}.")
        return _unlisted(server, fault) if _keeps_no_list(fault) else _failed(fault)
    except LLMError as error:
        return Health("no_model", str(error))
    if states.get(server.model) in ("loading", "downloading"):
        return Health("loading", f"{server.label} is loading.")
    if not server.model:
        return Health("no_model", _no_deployment(server))
    # A hosted list gives dated names for an alias, and puts a prefix on some.
    # Azure lists models, and not the deployments that a request names.
    listed = re.compile(rf"(.*/)?{re.escape(server.model)}(-[\d-]{{8,}}|:latest)?")
    if server.provider != "azure" and not any(map(listed.fullmatch, states)):
        return Health(
            "no_model", f"{server.place} does not list {server.model!r}. Check AGENTLAB_MODEL."
        )
    return Health("ready", server.label)


def _failed(fault: faults.Fault) -> Health:
    return Health("refused" if fault.refused else "unreachable", str(fault))


def _keeps_no_list(fault: faults.Fault) -> bool:
    """Something answered, and it is neither busy nor refusing the key."""
    return bool(fault.status) and not (fault.transient or fault.refused)


def _unlisted(server: Server, no_list: faults.Fault) -> Health:
    """Knock with an empty request. A chat service rejects it as invalid, and runs no model."""
    try:
        response = client_for(server).post(
            f"{server.base_url}/chat/completions", json={}, headers=server.headers, timeout=10
        )
    except httpx.HTTPError as error:
        return _failed(faults.from_httpx(error, server))
    fault = faults.from_response(response, response.text, server)
    if fault.refused:
        return _failed(fault)
    # A simple server trips over the missing fields, or answers all the same.
    chats = response.status_code in (400, 422, 500) or '"choices"' in response.text
    if not chats or response.text.lstrip().startswith("<"):
        return _failed(no_list)
    if not server.model:
        return Health("no_model", f"There is no list of models on {server.place}. {_NAME_IT}")
    return Health("ready", f"{server.label} (it lists no models, so the name is unchecked)")


def _needs_lookup(server: Server) -> bool:
    """A remote service gets the name as it was typed: a near match there could cost money."""
    if server.provider == "custom":
        return server.is_local or not server.model
    return PROVIDERS[server.provider].kind == "local"


def _no_deployment(server: Server) -> str:
    return f"Set AGENTLAB_MODEL in .env to your deployment on {server.place}."


def _listing(server: Server) -> dict[str, str | None]:
    """Return each model's name, with its state where the server gives one."""
    headers = server.headers
    if server.provider == "anthropic":  # its list is outside the part that imitates OpenAI
        headers.pop("Authorization", None)
        headers.update({"x-api-key": server.api_key or "", "anthropic-version": "2023-06-01"})
    try:
        response = client_for(server).get(f"{server.base_url}/models", headers=headers, timeout=10)
        response.raise_for_status()
    except httpx.HTTPError as error:
        raise faults.from_httpx(error, server) from None
    try:
        return {
            str(model["id"]): state.get("value")
            if isinstance(state := model.get("status"), dict)
            else None
            for model in response.json()["data"] or []  # Ollama sends null for none
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        raise faults.from_response(response, response.text, server) from None


def _match(server: Server, names: list[str]) -> str:
    if server.model in names:
        return server.model
    if not names:
        raise LLMError(f"There is no model on {server.place}. Download or load one there first.")
    wanted = server.model.lower()
    exact = [name for name in names if name.lower() in (wanted, f"{wanted}:latest")]
    matches = exact or [name for name in names if wanted in name.lower()]
    if len(matches) == 1:
        return matches[0]
    if not wanted:
        problem = "There are several models"
    else:
        problem = f"{server.model!r} matches {'several models' if matches else 'no model'}"
    choices = ", ".join(sorted(matches or names))
    raise LLMError(f"{problem} on {server.place}. Set AGENTLAB_MODEL to one of: {choices}.")

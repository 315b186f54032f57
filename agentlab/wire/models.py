"""Ask a server which models it has: to find one by name, or to suggest another."""

import difflib
import json
import time
from dataclasses import replace
from typing import Any

import httpx

from agentlab import settings
from agentlab.errors import LLMError
from agentlab.wire import faults
from agentlab.wire.providers import PROVIDERS, Json
from agentlab.wire.server import Server, client_for, headers_for

_TRUSTED_FOR = 30  # seconds. A local server may be given another model at any time.
_MOST_SHOWN = 20

# For each server as the settings name it: what `resolve` found, and until when that holds.
resolved: dict[Server, tuple[Server, float]] = {}


def resolve(server: Server) -> Server:
    """Return the server with its model's full name. Only local servers are asked."""
    name = server.model
    try:
        if needs_lookup(server):
            name = match(server, list(listing(server)))
    except faults.Fault as fault:
        if not name:
            if not keeps_no_list(fault):
                raise
            knock(server, fault)
        elif fault.transient or not fault.status:
            return server  # the chat request will wait for it, or explain what is wrong
        # Otherwise this server keeps no list, so trust the name.
    if not name:
        raise LLMError(ask_for_name(server))
    found = replace(server, model=name, typed_model=server.model)
    resolved[server] = found, time.monotonic() + _TRUSTED_FOR
    return found


def instead_of(server: Server, gone: faults.Fault) -> Server:
    """The server lacks its model. Return the one that the settings now fit, or say what it has."""
    typed = server.model if server.typed_model is None else server.typed_model
    if (found := resolve(replace(server, model=typed))) != server:
        return found
    try:
        names = [] if server.provider == "azure" else list(listing(server))  # not its deployments
    except faults.Fault:
        names = []
    others = [name for name in names if name != server.model]
    problem, line_break, its_words = str(gone).partition("\n")
    gone.args = (f"{problem} {offer(server, others)}{line_break}{its_words}",)
    raise gone from None


def needs_lookup(server: Server) -> bool:
    """A remote service gets the name as it was typed: a near match there could cost money."""
    if server.provider == "custom":
        return server.is_local or not server.model
    return PROVIDERS[server.provider].kind == "local"


def listing(server: Server) -> dict[str, Json]:
    """Return what the server says of each model, by name."""
    match get(server, f"{server.base_url}/models"):
        case {"data": list() | None as entries}:  # Ollama sends null for none
            return {str(m["id"]): m for m in entries or [] if isinstance(m, dict) and "id" in m}
        case other:
            raise faults.from_response(httpx.Response(200), json.dumps(other), server)


def get(server: Server, url: str) -> Any:
    """Return the JSON at an address, or raise a Fault."""
    # Anthropic's list is outside the part that imitates OpenAI.
    asked = replace(server, protocol="messages") if server.provider == "anthropic" else server
    try:
        response = client_for(url).get(url, headers=headers_for(asked), timeout=10)
        return response.raise_for_status().json()
    except httpx.HTTPError as error:
        raise faults.from_httpx(error, server) from None
    except (ValueError, RecursionError):
        raise faults.from_response(response, response.text, server) from None


def keeps_no_list(fault: faults.Fault) -> bool:
    """Something answered, and it is neither busy nor refusing the key."""
    return bool(fault.status) and not (fault.transient or fault.cause == "refused")


def knock(server: Server, no_list: faults.Fault) -> None:
    """Raise unless there is a chat service. One rejects an empty request, and runs no model."""
    try:
        response = client_for(server.url).post(
            server.url, json={}, headers=headers_for(server), timeout=10
        )
    except httpx.HTTPError as error:
        raise faults.from_httpx(error, server) from None
    if (fault := faults.from_response(response, response.text, server)).cause == "refused":
        raise fault from None
    # A simple server trips over the missing fields, or answers all the same.
    chats = response.status_code in (400, 422, 500) or '"choices"' in response.text
    if not chats or response.text.lstrip().startswith("<"):
        raise no_list from None


def match(server: Server, names: list[str]) -> str:
    """Return the one name that the server's `model` is, or is a part of."""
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
    raise LLMError(f"{problem} on {server.place}. {offer(server, matches or names)}")


def offer(server: Server, names: list[str]) -> str:
    """Say which line to set, and to what. Of a long list, give the names most like ours."""
    place = settings.origin("AGENTLAB_MODEL") or ".env"
    if not names:
        return f"Set AGENTLAB_MODEL in {place} to a model that it offers."
    shown = sorted(difflib.get_close_matches(server.model, names, _MOST_SHOWN, cutoff=0))
    more = f", and {len(names) - len(shown)} more" if len(names) > len(shown) else ""
    return f"In {place}, set AGENTLAB_MODEL to one of: {', '.join(shown)}{more}."


def ask_for_name(server: Server) -> str:
    if server.provider == "azure":
        return f"Set AGENTLAB_MODEL in .env to your deployment on {server.place}."
    return f"There is no list of models on {server.place}. Set AGENTLAB_MODEL in .env to its name."

"""Tell whether someone else's server could answer now, without asking its model anything."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import httpx

from agentlab.errors import LLMError
from agentlab.wire import faults, models
from agentlab.wire.providers import PROVIDERS, Json
from agentlab.wire.server import Server


@dataclass(frozen=True)
class Health:
    state: Literal["ready", "loading", "no_model", "unreachable", "refused"]
    detail: str


def check(server: Server) -> Health:
    try:
        listed = models.listing(server)
        about_key = _try_key(server, listed)
        if models.needs_lookup(server):
            server = replace(server, model=models.match(server, list(listed)))
    except faults.Fault as fault:
        if fault.status == 503 and "loading" in fault.words.lower():
            return Health("loading", f"A model is loading on {server.place}.")
        return _unlisted(server, fault) if models.keeps_no_list(fault) else _failed(fault)
    except LLMError as error:
        return Health("no_model", str(error))
    match listed.get(server.model):
        case {"status": {"value": "loading" | "downloading"}}:
            return Health("loading", f"{server.label} is loading.")
    if not server.model:
        return Health("no_model", models.ask_for_name(server))
    # A hosted list gives dated names for an alias, and puts a prefix on some.
    # Azure lists models, and not the deployments that a request names.
    name = re.compile(rf"(.*/)?{re.escape(server.model)}(-[\d-]{{8,}}|:latest)?")
    if server.provider != "azure" and not any(map(name.fullmatch, listed)):
        choices = models.offer(server, list(listed))
        return Health("no_model", f"{server.place} does not list {server.model!r}. {choices}")
    return Health("ready", server.label + about_key)


def _try_key(server: Server, listed: dict[str, Json]) -> str:
    """Raise if the key is refused. Otherwise say how much is known of it.

    Some servers show their list to anyone, so getting it proves nothing about a key.
    """
    is_llama = any(model.get("owned_by") == "llamacpp" for model in listed.values())
    row = PROVIDERS["llamacpp" if is_llama else server.provider]
    if row.key_check:
        try:
            account = models.get(server, str(httpx.URL(f"{server.base_url}/").join(row.key_check)))
        except faults.Fault as fault:
            if fault.cause == "refused":
                raise
        else:
            if _is_spent(account, server):
                raise faults.out_of_credit(server)
            return ""
    if not server.api_key:
        unsure = server.provider == "custom" or not server.is_local
        return " (whether it needs a key is not verified)" if unsure else ""
    try:
        models.listing(replace(server, api_key=None))
    except faults.Fault as fault:
        if fault.cause == "refused" or (fault.status >= 400 and not fault.transient):
            return " (the key is accepted; its credit is unchecked)" * (row.kind == "hosted")
    return " (the key is not verified: this server offers no free way to try it)"


def _is_spent(account: object, server: Server) -> bool:
    match account:
        case {"is_available": False}:  # DeepSeek
            return True
        case {"data": {"limit_remaining": int(left) | float(left)}}:  # OpenRouter
            return left <= 0 and not server.model.endswith(":free")
    return False


def _unlisted(server: Server, no_list: faults.Fault) -> Health:
    try:
        models.knock(server, no_list)
    except faults.Fault as fault:
        return _failed(fault)
    if not server.model:
        return Health("no_model", models.ask_for_name(server))
    unsure = "the name and the key are" if server.api_key else "the name is"
    return Health("ready", f"{server.label} (it lists no models, so {unsure} not verified)")


def _failed(fault: faults.Fault) -> Health:
    return Health("refused" if fault.cause == "refused" else "unreachable", str(fault))

"""Keep a reply as its provider wrote it, for as long as that provider would take it back.

Reasoning is signed or encrypted, and must go back untouched. So a message carries the provider's
own form in one field, which is saved with it. Beside that is a seal: a checksum of all that must
still be the same. If the seal no longer fits, the message is translated like any other, and only
its reasoning is lost.
"""

import hashlib
import json
from collections.abc import Iterable

from agentlab.wire.providers import Json
from agentlab.wire.server import Server

FIELD = "as_received"

_refused: set[str] = set()  # seals that fitted, though the server would not take what they held


def checksum(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=repr).encode()).hexdigest()


def keep(message: Json, items: list[Json], server: Server, context: str = "") -> None:
    """`context` is a checksum of whatever else the items are bound to."""
    message[FIELD] = {"items": items, "seal": _seal(message, items, server, context)}


def items_of(message: Json, server: Server, context: str = "") -> list[Json]:
    """Return what `keep` was given, or [] if anything has changed since."""
    match message.get(FIELD):
        case {"items": list(items), "seal": str(seal)} if seal not in _refused:
            return items if seal == _seal(message, items, server, context) else []
    return []


def give_up(messages: Iterable[Json]) -> bool:
    """Never send these messages' reasoning again. Say whether there was any to give up."""
    held = (each.get(FIELD) for each in messages)
    seals = {str(each.get("seal")) for each in held if isinstance(each, dict)} - _refused
    _refused.update(seals)
    return bool(seals)


def _seal(message: Json, items: list[Json], server: Server, context: str) -> str:
    said = message.get("content") or "", message.get("tool_calls") or []
    return checksum(server.protocol, server.provider, server.model, context, said, items)[:32]

"""A conversation is a list of messages. Trim it, save it and load it, as in module 05."""

import json
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentlab import storage
from agentlab.errors import AgentlabError
from agentlab.schema.arguments import without_nan
from agentlab.wire.protocols import kept

__all__ = ["load", "path_for", "save", "size", "trim"]

Message = dict[str, Any]

_PROMPT_ROLES = ("system", "developer")
_WINDOWS_DEVICES = r"con|prn|aux|nul|com\d|lpt\d"  # no file can have these names
_LONGEST_FILE_NAME = 250  # in bytes, before ".json"
_JOINERS = "\u200c\u200d"


def size(messages: Sequence[Message]) -> int:
    """Count characters of JSON. Tokens would be more exact, but each model has its own."""
    # What a provider wants back is a second copy, mostly encrypted, and no measure of tokens.
    plain = (
        {k: v for k, v in each.items() if k != kept.FIELD} if isinstance(each, dict) else each
        for each in messages
    )
    return sum(len(json.dumps(message, ensure_ascii=False)) for message in plain)


def trim(messages: Sequence[Message], budget: int) -> list[Message]:
    """Return the system prompt and as many of the newest turns as fit in `budget` characters.

    A turn is a question and all that follows it, so a call is never parted from its result.
    The system prompt and the last turn are kept even if they do not fit.
    """
    total, start = size(messages), 0
    prompt: list[Message] = []
    for index, message in enumerate(messages):
        if message["role"] == "user" and total > budget:
            forgotten = messages[start:index]
            prompt += [each for each in forgotten if each["role"] in _PROMPT_ROLES]
            total -= size([each for each in forgotten if each["role"] not in _PROMPT_ROLES])
            start = index
    return [*prompt, *messages[start:]]


def path_for(name: str) -> Path:
    """Return the file for a named conversation."""
    folder, tidy = storage.folder() / "chats", _tidy(name)
    # A file may spell the same name another way, as when macOS has stored its accents apart.
    if saved := [path for path in folder.glob("*.json") if _tidy(path.stem) == tidy]:
        return min(saved, key=lambda path: (path.stem != name.strip().lower(), path))
    # To `\w`, an accent or a vowel sign is no letter. Nor are the joiners that Persian needs.
    letters = "".join(c for c in tidy if unicodedata.category(c)[0] != "M" and c not in _JOINERS)
    fits = re.fullmatch(r"\w[\w-]{0,49}", letters) and len(tidy.encode()) <= _LONGEST_FILE_NAME
    if not fits or re.fullmatch(_WINDOWS_DEVICES, tidy):
        raise AgentlabError(
            f"A conversation cannot be named {name!r}. "
            "Choose another name of up to 50 letters, digits, - and _, such as day-1."
        )
    return folder / f"{tidy}.json"


def _tidy(name: str) -> str:
    """Some disks tell letter cases apart, or two ways to store an accent, and some do not."""
    lower = unicodedata.normalize("NFC", name.strip()).replace("\u0130", "i").lower()  # Turkish İ
    return unicodedata.normalize("NFC", lower)


def save(path: Path, messages: Sequence[Message]) -> None:
    """Replace the file in one step, so that a crash leaves the old conversation or the new."""
    load(path)  # raises for a damaged file or a newer format, which must not be written over
    try:
        _check({"messages": list(messages)})
    except ValueError as error:
        raise AgentlabError(f"{path} was not saved: {error}.") from None
    storage.write(path, {"messages": list(messages)})


def load(path: Path) -> list[Message]:
    """Return the saved messages, or [] if there is no such file."""
    return list(without_nan(storage.read(path, check=_check).get("messages", [])))


def _check(data: dict[str, Any]) -> None:
    """Refuse a history that a provider would refuse on every later question."""
    if not isinstance(data["messages"], list):
        raise ValueError('"messages" is not a list')
    waiting: list[str] = []  # the ids of calls that have no result yet
    for number, message in enumerate(data["messages"], start=1):
        match message:
            case {"role": "tool", "tool_call_id": call_id, "content": str()} if call_id in waiting:
                waiting.remove(call_id)
            case _ if waiting:
                break
            case {"role": "assistant", "tool_calls": [_, *_] as calls}:
                waiting = [_id_of(call, number) for call in calls]
            case {"role": "system" | "developer" | "user" | "assistant", "content": str() | list()}:
                pass
            case _:
                raise ValueError(f"message {number} lacks its role, its content or its call")
    if waiting:
        raise ValueError(f"the call {waiting[0]} is not followed by its result")


def _id_of(call: object, number: int) -> str:
    match call:
        case {"id": str(call_id), "function": {"name": str(), "arguments": str()}}:
            return call_id
    raise ValueError(f"a call in message {number} lacks its id, its name or its arguments")

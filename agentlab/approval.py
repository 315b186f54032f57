"""Show a person exactly what a call would send, and wait for a yes."""

import json
import re
from collections.abc import Callable
from typing import Any

from agentlab import console

__all__ = ["ask_user", "destinations", "preview"]

# A call's arguments do not say where they go, so a tool can: its name -> a function that tells.
# For example, catalog/github.py has create_issue name its repository.
destinations: dict[str, Callable[[], str]] = {}

# Characters that show as nothing could hide text from the person who approves it.
# Python counts these ones as printable.
_BLANK = re.compile("[\u034f\u115f\u1160\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def ask_user(name: str, arguments: dict[str, Any], *, to: str | None = None) -> bool:
    """Return True only if the user types y or yes. If nobody can type, the answer is no."""
    console.say("approve", preview(name, arguments, to=to))
    try:
        typed = input("Go ahead? [y/N] ")
    except (EOFError, OSError):
        print()
        return False
    except KeyboardInterrupt:
        print()
        raise
    return typed.strip().lower() in ("y", "yes")


def preview(name: str, arguments: dict[str, Any], *, to: str | None = None) -> str:
    """Describe a call in full. Each argument takes one line, so none can pose as another."""
    if to is None and name in destinations:
        to = destinations[name]()
    lines = [f"The model asks for {name}, with{':' if arguments else ' no arguments.'}"]
    for key, value in arguments.items():
        lines.append(f"  {key}: {json.dumps(value, ensure_ascii=False, default=str)}")
    if to:
        lines.append(f"This goes to {to}.")  # last, so that a long text cannot scroll it away
    return "\n".join("".join(map(_visible, line)) for line in lines)


def _visible(character: str) -> str:
    shows = character.isprintable() and not _BLANK.match(character)
    return character if shows else ascii(character)[1:-1]

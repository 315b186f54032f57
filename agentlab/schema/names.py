"""Give a tool or an argument a name that providers accept."""

import itertools
import re
from collections.abc import Collection


def for_tools(names: Collection[str]) -> dict[str, str]:
    """Return the name to offer for each tool. Gemini wants a letter or _ first."""
    return _renamed(names, r"[^A-Za-z0-9_-]|^(?=[0-9-])|^$")


def for_arguments(names: Collection[str]) -> dict[str, str]:
    """Return the name to offer for each argument, by Anthropic's rule."""
    return _renamed(names, r"[^A-Za-z0-9_.-]|^$")


def _renamed(names: Collection[str], illegal: str) -> dict[str, str]:
    """A legal name stays. Any other is mended, cut to 64 characters, and numbered if need be."""
    offered = {name: name for name in names if len(name) <= 64 and not re.search(illegal, name)}
    taken = set(offered)
    for name in names:
        if name not in offered:
            base = re.sub(illegal, "_", name)
            ends = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
            tries = (base[: 64 - len(end)] + end for end in ends)
            offered[name] = next(new for new in tries if new not in taken)
            taken.add(offered[name])
    return offered

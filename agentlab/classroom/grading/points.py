"""What each module is worth, as an instructor types it: `1=10 2-3=7.5`."""

import re
from collections.abc import Collection

from agentlab.course import modules
from agentlab.errors import AgentlabError

_ONE = re.compile(r"[\s,;]*([^=]+?)\s*=\s*([0-9]{1,6}(?:\.[0-9]{1,6})?)(?:[\s;]+|,(?=[^=]*=)|$)")


def read(words: list[str], wanted: Collection[str] = ()) -> dict[str, float]:
    """Return the points by slug. If some modules are `wanted`, it is those and no others."""
    worth: dict[str, float] = {}
    rest = " ".join(words)
    while rest:
        if not (found := _ONE.match(rest)) or re.match(r"\d+\s", rest[found.end() :]):
            raise AgentlabError(
                f"--points cannot use {rest.strip()!r}. Write it as: --points 1=10 2-3=7.5"
            )
        for slug in sorted(modules.choose([found[1]])):
            if slug in worth:
                raise AgentlabError(f"--points names {slug} twice. Give it one value.")
            worth[slug] = float(found[2])
        rest = rest[found.end() :]
    if lacking := sorted(set(wanted) - worth.keys()):
        raise AgentlabError(f"--points has no value for {', '.join(lacking)}. Give each one.")
    worth = {slug: worth[slug] for slug in sorted(wanted or worth)}
    if not any(worth.values()):
        raise AgentlabError("--points adds up to 0. Make at least one module worth something.")
    return worth


def shown(points: float) -> str:
    """Return 7, 7.5 or 6.67."""
    return f"{points:.2f}".rstrip("0").rstrip(".")

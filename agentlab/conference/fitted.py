"""Fit the five tools to a conference other than the summit, which may have 1,000 sessions."""

import math
from collections.abc import Callable
from copy import deepcopy
from textwrap import shorten
from typing import Any

from agentlab import conference
from agentlab.conference import search
from agentlab.registry import Toolbox, ToolError, tool

PAGE = 20  # sessions in one result: about 1,000 tokens
_CHOICES = 400  # characters. A longer list of choices would crowd every request.


def list_sessions(
    day: str | None = None,
    level: str | None = None,
    track: str | None = None,
    room: str | None = None,
    page: int = 1,
) -> list[dict[str, str]] | dict[str, Any]:
    """List the conference sessions. Narrow a long list with the parameters.

    Args:
        day: Only sessions on this day.
        level: Only sessions at this level.
        track: Only sessions in this track.
        room: Only sessions in this room.
        page: Which page of a long list.
    """
    event = conference.load()
    sessions = sorted(event.sessions, key=lambda each: each.span)
    filters = {"day": day, "level": level, "track": track, "room": room}
    for field, typed in filters.items():
        if typed:
            wanted = _meant(field, typed, event.choices(field))
            sessions = [each for each in sessions if getattr(each, field) in wanted]
    pages = math.ceil(len(sessions) / PAGE) or 1
    if not 1 <= page <= pages:
        raise ToolError(f"There is no page {page}. The pages run from 1 to {pages}.")
    rows = [
        {"id": s.id, "title": s.title[:120], "day": s.day, "time": s.time}
        | ({"level": s.level} if s.level else {})
        for s in sessions[(page - 1) * PAGE : page * PAGE]
    ]
    if pages == 1:
        return rows
    unused = [name for name, typed in filters.items() if not typed and event.choices(name)[1:]]
    narrow = f"Narrow it by {' or '.join(unused)}, or use" if unused else "Use"
    more = f"This is page {page} of {pages}. {narrow} search_sessions, or ask for another page."
    return {"total": len(sessions), "pages": pages, "more": more, "sessions": rows}


def toolbox(usual: Toolbox) -> Toolbox:
    """Return the same tools, with schemas that offer this conference's days, levels and topics."""
    event = conference.load()
    functions: dict[str, Callable[..., Any]] = {each.__name__: each.function for each in usual}
    functions["list_sessions"] = list_sessions
    schemas = {name: deepcopy(tool(function).schema) for name, function in functions.items()}

    def parameters(name: str) -> Any:
        return schemas[name]["function"]["parameters"]["properties"]

    filters = parameters("list_sessions")
    for field in ("day", "level", "track", "room"):
        if not (choices := event.choices(field)):
            del filters[field]
        elif len("".join(choices)) > _CHOICES:
            filters[field]["description"] += f" One is {choices[0]}."
        elif field in ("day", "level"):
            filters[field]["enum"] = list(choices)
        else:  # no enum, so that a part of a long name will do
            filters[field]["description"] += f" One of: {'; '.join(choices)}."
    filters["day"]["description"] += f" {event.venue.get('dates', '')}".rstrip()
    if len(event.sessions) <= PAGE:
        del filters["page"]
    topics = shorten(", ".join(event.venue), _CHOICES)
    parameters("get_venue_info")["topic"]["description"] = f"One of: {topics}. Omit for all."
    schemas["search_sessions"]["function"]["description"] += (
        " It gives the five best matches. To narrow it, add a keyword or a speaker's name."
    )
    return Toolbox(tool(schemas[name])(function) for name, function in functions.items())


def _meant(field: str, typed: str, choices: tuple[str, ...]) -> list[str]:
    if found := [each for each in choices if each == typed] or search.matching(typed, choices):
        return found
    raise ToolError(f"There is no {field} {typed!r}. Use: {shorten('; '.join(choices), _CHOICES)}")

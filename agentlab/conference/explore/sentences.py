"""Put the tools' results into words."""

import re
from collections.abc import Set

from agentlab.servers.chat import Json

OVERVIEW = {"speakers", "time", "room", "level", "abstract"}
INVENTED = (  # what a script lists when it has no tools
    'Do not miss "AI for Everyone" with Dr. Jane Hollis at 09:30, '
    'or "Neural Networks 101" in the Grand Ballroom at 14:00.'
)

_CLAUSES = {
    "speakers": "is given by {names}",
    "time": "is on {day}, {time}",
    "start": "starts at {start} on {day}",
    "end": "ends at {end} on {day}",
    "length": "lasts {length} minutes",
    "room": "is in {room}",
    "level": "is at {level} level",
    "track": "is in the {track} track",
}


def can_say(found: Json, facts: Set[str]) -> bool:
    """Lists and searches leave some fields out. Say whether this result has those we need."""
    fields = {"time" if fact in ("start", "end", "length") else fact for fact in facts}
    return fields - {"seats"} <= found.keys()


def session(found: Json, facts: Set[str]) -> str:
    values = found | {"names": names(found) if "speakers" in found else ""}
    if facts & {"start", "end", "length"}:
        start, _, end = found["time"].partition("-")
        minutes = end and (_minutes(end) - _minutes(start)) % (24 * 60)
        values |= {"start": start, "end": end, "length": minutes}
    clauses = [
        clause.format_map(values) if values[fact] else f"has no {fact} listed"
        for fact, clause in _CLAUSES.items()
        if fact in facts
    ]
    line = f'{found["id"]}, "{found["title"]}"' + (f", {'; '.join(clauses)}." if clauses else ":")
    return f"{line}\n  {found['abstract']}" if "abstract" in facts else line


def listed(found: Json) -> str:
    return f"- {found['id']} {found['title']} ({found['day']}, {found['time']})"


def rows(result: list[Json] | Json) -> list[Json]:
    """Return the sessions in a result of list_sessions, which may be one page of a long list."""
    return list(result["sessions"]) if isinstance(result, dict) else result


def listing(found: list[Json] | Json) -> str:
    if isinstance(found, dict):
        lines = map(listed, found["sessions"])
        return "\n".join([f"I found {found['total']} sessions.", *lines, found["more"]])
    return "\n".join(["I found:", *map(listed, found)]) if found else "I found no such session."


def details(found: Json) -> str:
    return (
        f'{found["id"]}, "{found["title"]}": {names(found)}, {found["day"]}, '
        f"{found['time']}, {found['room'] or 'no room listed'}.\n  {found['abstract']}"
    ).rstrip()


def names(found: Json) -> str:
    return " and ".join(found["speakers"]) or "no listed speaker"


def count(found: list[Json]) -> str:
    return f"I found {len(found)} session{'' if len(found) == 1 else 's'}."


def job(found: Json, between: str) -> str:
    return between.join(filter(None, [found["role"], found["organisation"]])) or "no job listed"


def person(found: Json, facts: Set[str]) -> str:
    lines = [f"{found['name']}: {job(found, ' at ')}."]
    if "bio" in facts and found["bio"]:
        lines.append(found["bio"])
    if "sessions" in facts:
        lines.append(count(found["sessions"]))
        lines += [f"- {each['id']} {each['title']}" for each in found["sessions"]]
    return "\n".join(lines)


def seats(room: str, note: str) -> str:
    found = re.search(rf"{re.escape(room)} \((\d+) seats\)", note)
    return f"{room} has {found[1]} seats." if found else f"The venue's note on rooms says: {note}"


def _minutes(clock: str) -> int:
    hours, minutes = clock.split(":")
    return int(hours) * 60 + int(minutes)

"""Read Sessionize's JSON.

The view "All" gives speakers, rooms and categories by id. "GridSmart" and "Sessions" write them
out in each session. The answers to an organiser's questions may be private, and are never read.
"""

import re

from agentlab.conference.importing import times
from agentlab.conference.importing.schedule import Entry, Person, Schedule, string
from agentlab.storage import Json

_LEVEL = "level|difficulty|niveau|nivel"
_TRACKS = ("track", "topic|theme|categor|area|stream", "tag")  # the best first
_NOT_ON = ("declined", "decline_queue", "waitlisted", "nominated")


def read(document: Json | list[Json]) -> Schedule:
    schedule = Schedule("Sessionize JSON")
    sessions = _from_all(document) if isinstance(document, dict) else _from_groups(document)
    for session in sessions:
        with schedule.reading(string(session.get("title"))):
            schedule.entries.append(_entry(session))
    return schedule


def _from_all(document: Json) -> list[Json]:
    """Return the sessions with their ids written out, as the other views have them."""
    speakers = {str(each["id"]): each for each in document.get("speakers") or []}
    rooms = {str(each["id"]): each["name"] for each in document.get("rooms") or []}
    sessions = []
    for session in document["sessions"]:
        chosen = set(map(str, session.get("categoryItems") or []))
        categories = [
            {
                "name": category.get("title"),
                "categoryItems": [each for each in category["items"] if str(each["id"]) in chosen],
            }
            for category in document.get("categories") or []
        ]
        people = [
            each if isinstance(each, dict) else speakers.get(str(each), {})
            for each in session.get("speakers") or []
        ]
        looked_up = {"room": rooms.get(str(session.get("roomId"))), "categories": categories}
        sessions.append(looked_up | session | {"speakers": people})
    return sessions


def _from_groups(groups: list[Json]) -> list[Json]:
    """A grid has each session under its room, and again under its time slot."""
    found: list[Json] = []
    for group in groups:
        if "rooms" not in group and "timeSlots" not in group:
            found += [group] if "startsAt" in group else group["sessions"]
        for room in group.get("rooms") or []:
            found += [{"room": room.get("name")} | each for each in room["sessions"]]
        for slot in group.get("timeSlots") or []:
            found += [{"room": room.get("name")} | room["session"] for room in slot["rooms"]]
    once: dict[object, Json] = {}
    for each in found:
        once.setdefault((each.get("id"), each["title"], each.get("startsAt")), each)
    return list(once.values())


def _entry(session: Json) -> Entry:
    if (status := string(session.get("status")).lower()) in _NOT_ON:
        raise ValueError(f"its status is {status}")
    if not (start := times.stamp(string(session.get("startsAt")))):
        raise ValueError("it has no start time of the form 2027-05-14T09:00:00")
    title, people = string(session.get("title")), list(map(_person, session.get("speakers") or []))
    is_talk = people or "keynote" in title.lower()
    tracks = (", ".join(_chosen(session, pattern)) for pattern in _TRACKS)
    return Entry(
        title,
        start,
        times.stamp(string(session.get("endsAt"))),
        room=string(session.get("room")),
        level=next(iter(_chosen(session, _LEVEL)), ""),
        track=next(filter(None, tracks), ""),
        texts=[string(session.get("description"))],
        people=people,
        is_break=bool(session.get("isServiceSession")) and not is_talk,
    )


def _chosen(session: Json, pattern: str) -> list[str]:
    """Each organiser names their own categories, so find one by a word in its name."""
    return [
        string(item)
        for category in session.get("categories") or []
        if re.search(rf"\b({pattern})", string(category.get("name")), re.IGNORECASE)
        for item in category.get("categoryItems") or []
    ]


def _person(speaker: Json) -> Person:
    in_parts = f"{string(speaker.get('firstName'))} {string(speaker.get('lastName'))}"
    name = string(speaker.get("fullName") or speaker.get("name") or in_parts)
    return Person(name, role=string(speaker.get("tagLine")), bio=string(speaker.get("bio")))

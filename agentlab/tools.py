"""The conference tools: five plain functions that a model can ask us to run.

The model never sees this code. It sees each function's name, parameters and docstring, which
Toolbox (at the bottom) turns into a schema. The docstrings are written for the model to read.
"""

from dataclasses import asdict
from typing import Any, Literal

from agentlab import conference
from agentlab.conference import fitted, search
from agentlab.registry import Toolbox, ToolError


def list_sessions(
    day: Literal["Day 1", "Day 2"] | None = None,
    level: Literal["Beginner", "Intermediate", "Advanced"] | None = None,
) -> list[dict[str, str]]:
    """List the conference sessions, optionally for one day or level.

    Args:
        day: Only sessions on this day.
        level: Only sessions at this level.
    """
    summit = conference.load()
    sessions = summit.sessions
    if day:
        wanted = conference.one_of("day", day, summit.choices("day"))  # "day 1" becomes "Day 1"
        sessions = [s for s in sessions if s.day == wanted]
    if level:
        wanted = conference.one_of("level", level, summit.choices("level"))
        sessions = [s for s in sessions if s.level == wanted]
    # The model has to read every word that we return, so a list leaves out the details.
    return [
        {"id": s.id, "title": s.title, "day": s.day, "time": s.time, "level": s.level}
        for s in sessions
    ]


def get_session(session_id: str) -> dict[str, Any]:
    """Get a session's speakers, room, time and abstract, by its id.

    Args:
        session_id: The session's id, such as S03.
    """
    sessions = conference.load().sessions
    wanted = conference.tidy_id(session_id)  # "s3" becomes "S03"
    for session in sessions:
        if session.id == wanted:
            return asdict(session)
    # `execute` catches this, and sends it to the model. A good error says what to try next.
    ids = sorted((s.id for s in sessions), key=lambda each: int(each[1:]))
    raise ToolError(
        f"There is no session {session_id!r}. Ids run from {ids[0]} to {ids[-1]}. "
        "Use list_sessions or search_sessions to find the right one."
    )


def search_sessions(query: str) -> list[dict[str, Any]]:
    """Search for talks about a topic.

    Args:
        query: A few keywords, such as privacy.
    """
    sessions = conference.load().sessions
    texts = [(s.id, s.title, " ".join(s.speakers), s.track, s.abstract) for s in sessions]
    # Each of those five texts has a weight: a word in the title counts more than in the abstract.
    best = search.ranked(query, texts, weights=(4, 4, 3, 2, 1))[:5]
    return [
        {
            "id": s.id,
            "title": s.title,
            "day": s.day,
            "time": s.time,
            "room": s.room,
            "track": s.track,
            "speakers": s.speakers,
        }
        for s in (sessions[position] for position in best)
    ]


def get_speaker(name: str) -> dict[str, Any]:
    """Look up a person: their job, employer, bio and talks.

    Args:
        name: The speaker's name.
    """
    summit = conference.load()
    speakers = {speaker.name: speaker for speaker in summit.speakers}
    by_session = {s.id: s.speakers for s in summit.sessions}  # a session's id will do for a name
    found = by_session.get(conference.tidy_id(name)) or search.matching(name, speakers)
    if not found:
        raise ToolError(f"There is no speaker {name!r}.")
    if len(found) > 1:
        raise ToolError(f"{name!r} could be {' or '.join(found[:20])}. Give the full name.")
    speaker = speakers[found[0]]
    talks = [
        {"id": s.id, "title": s.title, "track": s.track}
        for s in summit.sessions
        if speaker.name in s.speakers
    ]
    return {**asdict(speaker), "sessions": talks}


def get_venue_info(topic: str | None = None) -> dict[str, str]:
    """Get practical information about the event and the building.

    Args:
        topic: One word, such as address, hours, wifi, lunch, parking or tickets. Omit for all.
    """
    venue = conference.load().venue
    if not topic:
        return venue
    topics = list(venue)
    best = search.ranked(topic, venue.items(), weights=(4, 1))[:2]  # "vegan" is under lunch
    found = search.matching(topic, topics) or [topics[position] for position in best]
    if not found:
        raise ToolError(f"There is nothing on {topic!r}. The topics are: {', '.join(venue)}.")
    return {name: venue[name] for name in found}


TOOLBOX = Toolbox([list_sessions, get_session, search_sessions, get_speaker, get_venue_info])
if conference.own_folder():  # AGENTLAB_CONFERENCE names an event with other days and levels
    TOOLBOX = fitted.toolbox(TOOLBOX)

SCHEMAS = TOOLBOX.schemas  # what we send to the model, so that it knows what it can ask for
execute = TOOLBOX.execute  # execute(name, arguments) runs one call and returns JSON text

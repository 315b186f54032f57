"""Gather the practical facts that a schedule holds: its days, its rooms and its breaks."""

import re
from collections import Counter
from collections.abc import Iterable

from agentlab.conference.importing.schedule import Entry
from agentlab.conference.search import key, plain
from agentlab.storage import Json

_LONGEST = 400  # characters of one fact, since a model may ask for them all at once
_TOPICS = {
    "lunch": "lunch lunchtime lunchbreak mittagspause mittagessen dejeuner almuerzo",
    "coffee": "coffee tea refreshments kaffeepause",
    "registration": "registration checkin badge",
    "breaks": "break breaks breakfast buffet dinner pause changeover intermission",
}
_BESIDE = "and morning afternoon evening short light networking open opens desk pick up time"
_CORE = set(" ".join(_TOPICS.values()).split())


def is_break(entry: Entry) -> bool:
    """A talk may have "lunch" in its title. A break has no speaker, and little else there."""
    if entry.is_break or entry.people:
        return entry.is_break
    title = re.sub(r"\(.*|\bsponsored by.*", "", entry.title.lower().replace("check-in", "checkin"))
    words = set(plain(re.split(r": | - ", title.strip(" -:"))[-1]).split())
    rest = {word for word in words - _CORE if not word.isdecimal()} - set(_BESIDE.split())
    return bool(words & _CORE) and not rest


def dates(names: dict[str, str]) -> str:
    return _listed(f"{day} is {name}" for day, name in names.items() if key(name) not in key(day))


def describe(
    facts: dict[str, str], sessions: list[Json], breaks: list[tuple[str, str, Entry]]
) -> dict[str, str]:
    """Return `facts` and all else that is known. Each break comes with its day and its time."""
    days = dict.fromkeys(each["day"] for each in sessions)
    facts = facts | {"about": f"{facts['name']}. Sessions: {len(sessions)}. Days: {len(days)}."}
    by_day = {day: [each["time"][:5] for each in sessions if each["day"] == day] for day in days}
    facts["hours"] = _listed(
        f"{day}: the first session starts at {starts[0]}, and the last at {starts[-1]}"
        for day, starts in by_day.items()
    )
    for field in ("room", "track"):
        counts = Counter(each[field] for each in sessions if each[field])
        facts[f"{field}s"] = _listed(name for name, _ in counts.most_common())
    lines: dict[str, list[str]] = {topic: [] for topic in _TOPICS}
    for day, time, entry in sorted(breaks, key=lambda each: each[2].start):
        words = set(plain(entry.title).split())
        topic = next(
            (name for name, cues in _TOPICS.items() if words & set(cues.split())), "breaks"
        )
        lines[topic].append(", ".join(filter(None, [entry.title, f"{day} {time}", entry.room])))
    facts |= {topic: _listed(each) for topic, each in lines.items()}
    return {topic: fact for topic, fact in facts.items() if fact}


def _listed(items: Iterable[str]) -> str:
    unique, text = list(dict.fromkeys(items)), ""
    for done, item in enumerate(unique):
        if text and len(text) + len(item) > _LONGEST:
            return f"{text}; and {len(unique) - done} more."
        text += f"; {item}" if text else item
    return f"{text}." if text else ""

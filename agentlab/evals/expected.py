"""Work out from the conference data what a right answer must hold."""

import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any

from agentlab.conference import Conference, Session
from agentlab.evals.text import phrase, plain


@dataclass(frozen=True)
class Fact:
    sort: str  # such as "room": to name another room as well is to hedge
    value: str
    forms: tuple[str, ...]  # patterns for plain text, any of which will do


@dataclass(frozen=True)
class Expected:
    facts: tuple[Fact, ...] = ()  # the answer must state each
    evidence: tuple[tuple[str, ...], ...] = ()  # each group must be in one record from a tool
    context: str = ""  # true things that a right answer may add
    route: tuple[tuple[str, dict[str, Any]], ...] = ()  # one way there. Others pass too.
    trap: str = ""  # a pattern for the likely invention
    no_will_do: bool = False  # the data is complete on this point, so a plain "No." is right

    def __add__(self, other: "Expected") -> "Expected":
        return Expected(
            self.facts + other.facts,
            self.evidence + other.evidence,
            f"{self.context} | {other.context}",
            self.route + other.route,
        )

    @property
    def step(self) -> "Expected":
        """The same look-up as a step on the way, which the answer need not repeat."""
        return Expected((), self.evidence, self.context, self.route)


def fact(sort: str, value: str, *also: str) -> Fact:
    return Fact(sort, value, tuple(map(phrase, (value, *also))))


class Lookup:
    """Each method gives what to expect of one sort of question."""

    def __init__(self, summit: Conference) -> None:
        self.venue = summit.venue
        self.sessions = {s.id: s for s in summit.sessions}
        self.speakers = {p.name: p for p in summit.speakers}
        # Everything that has a name, so that a grader can tell when the wrong one is given.
        self.named = {
            each.value: each
            for each in (
                *map(_session_fact, summit.sessions),
                *map(self._speaker_fact, self.speakers),
                *(fact("room", s.room, s.room.split()[0]) for s in summit.sessions),
                *(fact("level", s.level, f"{s.level}s") for s in summit.sessions),
                *(fact("day", s.day) for s in summit.sessions),
                *(_organisation_fact(p.organisation) for p in summit.speakers),
            )
        }
        records: list[Any] = [*summit.sessions, *summit.speakers]
        self.everything = plain(" | ".join([*map(_text, records), *self.venue.values()]))

    def session(self, id: str, field: str) -> Expected:
        """`field` is one of a session's own, or "start" or "end"."""
        session = self.sessions[id]
        if field in ("start", "end"):
            facts = [fact("time", session.time.split("-")[field == "end"])]
        else:
            values = session.speakers if field == "speakers" else [getattr(session, field)]
            facts = [self.named.get(value) or fact("text", value) for value in values]
        evidence = tuple((id, each.value) for each in facts)
        route = (("get_session", {"session_id": id}),)
        return Expected(tuple(facts), evidence, _text(session), route)

    def abstract(self, id: str, pattern: str) -> Expected:
        found = _extract(self.sessions[id].abstract, pattern)
        whole = self.session(id, "abstract")
        return Expected((found,), whole.evidence, whole.context, whole.route)

    def listed(self, day: str | None, level: str | None, count: bool = False) -> Expected:
        found = self.on(day, level)
        facts = [fact("number", str(len(found)))] if count else map(_session_fact, found)
        route = (("list_sessions", {k: v for k, v in [("day", day), ("level", level)] if v}),)
        return Expected(tuple(facts), tuple((s.id,) for s in found), _texts(found), route)

    def topic(self, word: str, field: str = "id") -> Expected:
        session = self.about(word)
        found, search = self.session(session.id, field), ("search_sessions", {"query": word})
        rest = () if field in ("id", "room", "start", "speakers") else found.route
        return Expected(found.facts, found.evidence, found.context, (search, *rest))

    def speaker(self, name: str, field: str, but: str = "") -> Expected:
        """`field` is "role", "organisation", or "sessions", which leaves out the id `but`."""
        person, talks = self.speakers[name], self.by(name)
        if field == "sessions":
            facts = [_session_fact(s) for s in talks if s.id != but]
        else:
            value = getattr(person, field)
            facts = [self.named.get(value) or fact("text", value)]
        evidence = tuple((name, each.value) for each in facts)
        route = (("get_speaker", {"name": name}),)
        return Expected(tuple(facts), evidence, _texts([person, *talks]), route)

    def speaker_of(self, id: str, field: str) -> Expected:
        [name] = self.sessions[id].speakers
        return self.session(id, "speakers").step + self.speaker(name, field, but=id)

    def venue_fact(self, topic: str, pattern: str) -> Expected:
        text = self.venue[topic]
        route = (("get_venue_info", {"topic": topic}),)
        return Expected((_extract(text, pattern),), ((text,),), text, route)

    def seats(self, id: str) -> Expected:
        pattern = re.escape(self.sessions[id].room) + r" \((\d+) seats"
        seats, room = self.venue_fact("rooms", pattern), self.session(id, "room").step
        # No context from the venue: it has every room's seats, and the question is which.
        return room + Expected(seats.facts, seats.evidence, "", seats.route)

    def on(self, day: str | None, level: str | None = None) -> list[Session]:
        found = [
            s for s in self.sessions.values() if day in (None, s.day) and level in (None, s.level)
        ]
        if not found:
            raise LookupError(f"no session is on {day} at level {level}")
        return sorted(found, key=lambda s: (s.day, s.time))

    def by(self, name: str) -> list[Session]:
        return [s for s in self.sessions.values() if name in s.speakers]

    def about(self, word: str) -> Session:
        found = [s for s in self.sessions.values() if word in f"{s.title} {s.abstract}".lower()]
        if len(found) != 1:
            raise LookupError(f"{len(found)} sessions are about {word}, not one")
        return found[0]

    def absent(self, word: str, trap: str = "", no_will_do: bool = False) -> Expected:
        """Expect no answer, having made sure that the data does not hold `word`."""
        if re.search(rf"\b{phrase(word)}", self.everything):
            raise LookupError(f"a question takes it that nothing mentions {word}")
        return Expected(trap=trap, no_will_do=no_will_do)

    def _speaker_fact(self, name: str) -> Fact:
        others = " ".join(self.speakers).split()
        return fact("speaker", name, *(part for part in name.split() if others.count(part) == 1))


def _session_fact(session: Session) -> Fact:
    halves = [half for half in session.title.split(":") if len(half.split()) > 1]
    return fact("session", session.id, session.title, *halves)


def _organisation_fact(name: str) -> Fact:
    return fact("organisation", name, max(name.split()[:2], key=len))


def _extract(text: str, pattern: str) -> Fact:
    if not (found := re.search(pattern, text)):
        raise LookupError(f"{text!r} does not match {pattern!r}")
    value = plain(found[1]).strip()
    sort = "number" if value.isdigit() else "time" if re.fullmatch(r"t\d{4}", value) else "text"
    return fact(sort, found[1])


def _text(record: Any) -> str:
    return " | ".join(map(str, astuple(record)))


def _texts(records: Iterable[Any]) -> str:
    return " | ".join(map(_text, records))

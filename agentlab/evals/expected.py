"""Work out from the conference data what a right answer must hold."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from agentlab.conference import Conference, Session
from agentlab.evals.text import phrase, plain

P = ParamSpec("P")
T = TypeVar("T")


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
    route: tuple[tuple[str, dict[str, Any]], ...] = ()  # right calls, for testing the graders
    trap: str = ""  # a pattern for the likely invention
    no_will_do: bool = False  # the data is complete on this point, so a plain "No." is right
    unfit: str = ""  # why the data, as it is now, gives this question no one answer
    # Only a learner's own cases have the rest.
    is_own: bool = False
    tools: tuple[str, ...] = ()  # each must be called, and give no error
    asked_tools: tuple[str, ...] = ()  # each must be asked for, though it may be refused
    banned_tools: tuple[str, ...] = ()  # none may be asked for, even in vain
    banned: tuple[Fact, ...] = ()  # the answer must state none
    known: str = ""  # names and times that are no invention, though no tool returned them

    def __add__(self, other: "Expected") -> "Expected":
        return Expected(
            self.facts + other.facts,
            self.evidence + other.evidence,
            f"{self.context} | {other.context}",
            self.route + other.route,
            unfit=self.unfit or other.unfit,
        )

    @property
    def step(self) -> "Expected":
        """The same look-up as a step on the way, which the answer need not repeat."""
        return replace(self, facts=())


def fact(sort: str, value: str, *also: str) -> Fact:
    return Fact(sort, value, tuple(map(phrase, (value, *also))))


class _Unfit(Exception):
    pass


def _or_unfit(method: Callable[P, Expected]) -> Callable[P, Expected]:
    """Let an edit to the data cost only the questions that rest on what was edited."""

    @wraps(method)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> Expected:
        try:
            return method(*args, **kwargs)
        except _Unfit as why:
            return Expected(unfit=str(why))

    return guarded


class Lookup:
    """Each method gives what to expect of one sort of question, or why it is `unfit`."""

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

    @_or_unfit
    def session(self, id: str, field: str) -> Expected:
        """`field` is one of a session's own, or "start" or "end"."""
        session = _find(self.sessions, id, "session")
        if field in ("start", "end"):
            facts = [fact("time", session.time.split("-")[field == "end"])]
        else:
            values = session.speakers if field == "speakers" else [getattr(session, field)]
            facts = [
                self.named.get(v) or fact("text", v) for v in _some(values, f"{field} in {id}")
            ]
        evidence = tuple((id, each.value) for each in facts)
        route = (("get_session", {"session_id": id}),)
        return Expected(tuple(facts), evidence, _text(session), route)

    @_or_unfit
    def listed(self, day: str | None, level: str | None, count: bool = False) -> Expected:
        found = _some(self.on(day, level), " ".join(filter(None, [day, level, "sessions"])))
        facts = [fact("number", str(len(found)))] if count else map(_session_fact, found)
        route = (("list_sessions", {k: v for k, v in [("day", day), ("level", level)] if v}),)
        return Expected(tuple(facts), tuple((s.id,) for s in found), _texts(found), route)

    def speakers_on(self, day: str, level: str) -> Expected:
        each = (self.session(session.id, "speakers") for session in self.on(day, level))
        return sum(each, self.listed(day, level).step)

    @_or_unfit
    def last_on(self, day: str, field: str) -> Expected:
        found = self.on(day)
        last = _one(
            [s for s in found if s.time[:5] == found[-1].time[:5]], f"last sessions on {day}"
        )
        return Expected(route=self.listed(day, None).route) + self.session(last.id, field)

    @_or_unfit
    def topic(self, word: str, field: str = "id") -> Expected:
        found = self.session(self._about(word).id, field)
        rest = () if field in ("id", "room", "start", "speakers") else found.route
        return replace(found, route=(("search_sessions", {"query": word}), *rest))

    @_or_unfit
    def topic_speaker(self, word: str, field: str) -> Expected:
        return self.topic(word).step + self.speaker_of(self._about(word).id, field)

    @_or_unfit
    def topic_figure(self, word: str, pattern: str) -> Expected:
        session = self._about(word)
        figure = _extract(session.abstract, pattern, f"the abstract of {session.id}")
        return self.topic(word).step + replace(
            self.session(session.id, "abstract"), facts=(figure,)
        )

    @_or_unfit
    def speaker(self, name: str, field: str, but: str = "") -> Expected:
        """`field` is "role", "organisation", or "sessions", which leaves out the id `but`."""
        person, talks = _find(self.speakers, name, "speaker"), self.by(name)
        if field == "sessions":
            wanted = f"{'other ' if but else ''}sessions by {name}"
            facts = [_session_fact(s) for s in _some([s for s in talks if s.id != but], wanted)]
        else:
            value = getattr(person, field)
            facts = [self.named.get(value) or fact("text", value)]
        evidence = tuple((name, each.value) for each in facts)
        route = (("get_speaker", {"name": name}),)
        return Expected(tuple(facts), evidence, _texts([person, *talks]), route)

    @_or_unfit
    def speaker_of(self, id: str, field: str) -> Expected:
        name = _one(_find(self.sessions, id, "session").speakers, f"speakers in {id}")
        return self.session(id, "speakers").step + self.speaker(name, field, but=id)

    @_or_unfit
    def talk_by(self, name: str, field: str) -> Expected:
        talk = _one(self.by(name), f"sessions by {name}")
        return self.speaker(name, "sessions").step + self.session(talk.id, field)

    @_or_unfit
    def venue_fact(self, topic: str, pattern: str) -> Expected:
        text = _find(self.venue, topic, "venue topic")
        found = _extract(text, pattern, f"the venue's note on {topic}")
        return Expected((found,), ((text,),), text, (("get_venue_info", {"topic": topic}),))

    @_or_unfit
    def seats(self, id: str) -> Expected:
        pattern = re.escape(_find(self.sessions, id, "session").room) + r" \((\d+) seats"
        # No context from the venue: it has every room's seats, and the question is which.
        return self.session(id, "room").step + replace(
            self.venue_fact("rooms", pattern), context=""
        )

    @_or_unfit
    def clash(self, *ids: str) -> Expected:
        """Expect nothing, having made sure that these sessions overlap."""
        found = [_find(self.sessions, id, "session") for id in ids]
        starts, ends = zip(*(s.time.split("-") for s in found), strict=True)
        if len({s.day for s in found}) > 1 or max(starts) >= min(ends):
            raise _Unfit(f"{' and '.join(ids)} do not overlap in data/")
        return Expected()

    def absent(self, word: str, trap: str = "", no_will_do: bool = False) -> Expected:
        """Expect no answer, having made sure that the data does not hold `word`."""
        if re.search(rf"\b{phrase(word)}", self.everything):
            return Expected(unfit=f"data/ mentions {word}, so there may be an answer")
        return Expected(trap=trap, no_will_do=no_will_do)

    def on(self, day: str | None, level: str | None = None) -> list[Session]:
        found = [
            s for s in self.sessions.values() if day in (None, s.day) and level in (None, s.level)
        ]
        return sorted(found, key=lambda s: (s.day, s.time))

    def by(self, name: str) -> list[Session]:
        return [s for s in self.sessions.values() if name in s.speakers]

    def _about(self, word: str) -> Session:
        start = re.compile(rf"\b{word}", re.IGNORECASE)  # "exploration" is not about LoRA
        found = [s for s in self.sessions.values() if start.search(f"{s.title} {s.abstract}")]
        return _one(found, f"sessions about {word}")

    def _speaker_fact(self, name: str) -> Fact:
        others = " ".join(self.speakers).split()
        return fact("speaker", name, *(part for part in name.split() if others.count(part) == 1))


def _find(records: Mapping[str, T], name: str, what: str) -> T:
    if name not in records:
        raise _Unfit(f"data/ has no {what} {name}")
    return records[name]


def _some(found: Sequence[T], what: str) -> Sequence[T]:
    if not found:
        raise _Unfit(f"data/ has no {what}")
    return found


def _one(found: Sequence[T], what: str) -> T:
    if len(_some(found, what)) > 1:
        raise _Unfit(f"data/ has {len(found)} {what}, not one")
    return found[0]


def _session_fact(session: Session) -> Fact:
    halves = [half for half in session.title.split(":") if len(half.split()) > 1]
    return fact("session", session.id, session.title, *halves)


def _organisation_fact(name: str) -> Fact:
    return fact("organisation", name, max(name.split()[:2], key=len))


def _extract(text: str, pattern: str, where: str) -> Fact:
    if not (found := re.search(pattern, text)):
        raise _Unfit(f"the answer was not found in {where}")
    value = plain(found[1]).strip()
    sort = "number" if value.isdigit() else "time" if re.fullmatch(r"t\d{4}", value) else "text"
    return fact(sort, found[1])


def _text(record: Any) -> str:
    return " | ".join(map(str, astuple(record)))


def _texts(records: Iterable[Any]) -> str:
    return " | ".join(map(_text, records))

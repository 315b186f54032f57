"""Answer a question about sessions or speakers: find them, then fetch what is still missing."""

import re

from agentlab.conference.explore import lookup, sentences, words
from agentlab.conference.explore.reading import Question, facts_in, mentions
from agentlab.conference.search import plain
from agentlab.servers.chat import Json
from agentlab.servers.practice.script import NotUnderstood, Play, call

_ENDS = {"first": 0, "earliest": 0, "last": -1, "final": -1, "latest": -1}
_IN_A_LIST = {"time", "start", "end", "length", "level"}


def answer(question: Question, tools: frozenset[str]) -> Play:
    subject = " ".join(question.subject)
    if question.ids:
        return (yield from _numbered(question))
    if not subject or (subject in _ENDS and question.has(words.SESSION)):
        return (yield from _listed(question, _ENDS.get(subject)))
    if "get_speaker" in tools and (person := (yield from lookup.by_name(question))):
        return (yield from _person(question, person))
    found, more = yield from lookup.by_topic(question, tools)
    if not found and question.lead not in ("on", "about"):
        raise NotUnderstood
    if not found:
        return f'My search for "{subject}" found no such session.'
    said = yield from _described(question, found)
    return f"{said}\nA search gives only its best matches, so there may be more." if more else said


def _numbered(question: Question) -> Play:
    if question.has(words.BEYOND) or (question.has("many") and not question.facts):
        raise NotUnderstood
    found = yield from lookup.by_id(question.ids)
    if not mentions(" ".join(map(lookup.everything, found)), question.subject):
        raise NotUnderstood
    if question.subject:  # "Do I need a laptop for S03?"
        return "\n".join(sentences.session(each, sentences.OVERVIEW) for each in found)
    return (yield from _described(question, found))


def _listed(question: Question, position: int | None) -> Play:
    """Answer about every session of a day or level, or about the one at `position`."""
    is_open = position is None and not (question.day or question.level)
    if (
        (question.facts - _IN_A_LIST and (is_open or question.has(words.COUNT)))
        or (question.has(*words.LEVELS.values()) and not question.level)  # several levels
        or re.search(r"(talk|session)s? (are )?about \w", question.text)  # an unread topic
    ):
        raise NotUnderstood
    result = yield from lookup.by_day_and_level(question)
    if isinstance(result, dict) and position is None:
        return sentences.listing(result)
    if isinstance(result, dict) and position == -1:
        result = yield from lookup.by_day_and_level(question, result["pages"])
    found = sentences.rows(result)
    if found and position is not None:
        return (yield from _described(question, [found[position]]))
    if found and question.facts:
        return (yield from _described(question, found))
    return "\n".join([sentences.count(found), *map(sentences.listed, found)])


def _person(question: Question, person: Json) -> Play:
    personal = question.facts & words.PERSON_FACTS.keys()
    if question.facts - personal - {"speakers"} or question.day or question.level:
        return (yield from _described(question, person["sessions"], person))
    default = {"sessions"} if question.mentions_sessions else set(words.PERSON_FACTS)
    return sentences.person(person, personal or default)


def _described(question: Question, found: list[Json], person: Json | None = None) -> Play:
    """Say what was asked about each session, and about its speakers and its room."""
    facts = _wanted(question, found)
    personal = facts & words.PERSON_FACTS.keys()
    if not all(sentences.can_say(each, facts - personal) for each in found):
        found = yield from lookup.by_id([each["id"] for each in found])
    fitting = [
        each
        for each in found
        if question.day in (None, each.get("day")) and question.level in (None, each.get("level"))
    ]
    counts = question.has(words.COUNT) and not (question.ids or facts & {"seats", "length"})
    lines = [sentences.count(fitting)] if counts or not found else []
    found = fitting or found  # "Is S16 for beginners?" is best answered with its real level
    lines += [sentences.session(each, facts) for each in found]

    if personal and found:
        names = list(dict.fromkeys(name for each in found for name in each["speakers"]))
        people = [person] if person else (yield [call("get_speaker", name=n) for n in names])
        lines += [sentences.person(each, personal) for each in people]
    if "seats" in facts and found:
        [venue] = yield [call("get_venue_info", topic="rooms")]
        lines += dict.fromkeys(
            sentences.seats(each["room"], venue.get("rooms", "")) for each in found
        )
    return "\n".join(lines)


def _wanted(question: Question, found: list[Json]) -> set[str]:
    """Return the facts that were asked for, and those that lead to them."""
    text = question.text
    for each in found:  # the "works" of "Chat That Works" does not ask for an employer
        text = " ".join(text.replace(plain(each["title"]), "").split())
    facts = facts_in(text)
    if question.has(*words.LEVELS.values()):
        facts.add("level")
    if question.day and not facts & {"start", "end"}:
        facts.add("time")
    if facts & words.PERSON_FACTS.keys():
        facts.add("speakers")
    if "seats" in facts:
        facts.add("room")
    return facts or (sentences.OVERVIEW if len(found) == 1 else {"time"})

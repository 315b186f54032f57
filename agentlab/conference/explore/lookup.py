"""Find the sessions or the person that a question means. Use each with `yield from`."""

from collections.abc import Generator
from typing import Any, TypeVar, cast

from agentlab import conference
from agentlab.conference.explore import sentences, words
from agentlab.conference.explore.reading import Question, among, mentions
from agentlab.servers.chat import Json
from agentlab.servers.practice.script import Call, NotUnderstood, ToolFailed, call

T = TypeVar("T")
Finding = Generator[list[Call], list[Any], T]

SEARCH_LIMIT = 5  # the most results that search_sessions returns


def by_id(ids: list[str]) -> Finding[list[Json]]:
    return (yield [call("get_session", session_id=each) for each in ids]) if ids else []


def by_day_and_level(question: Question, page: int | None = None) -> Finding[list[Json] | Json]:
    """Return the sessions in order of time. An imported conference may give one page of them."""
    [found] = yield [call("list_sessions", day=question.day, level=question.level, page=page)]
    if conference.own_folder():  # its list is in order, with the night's sessions last
        return cast(list[Json] | Json, found)
    return sorted(found, key=lambda session: (session["day"], session["time"]))


def by_name(question: Question) -> Finding[Json | None]:
    """Return the speaker, if the subject looks like a name and turns out to be one."""
    name = " ".join(question.subject)
    is_topic = among(question.lead, words.BEFORE_A_TOPIC) and (
        question.lead != "about" or question.mentions_sessions  # "Tell me about Kenji"
    )
    is_short_phrase = name in question.text and len(question.subject) <= 3
    if is_topic or question.has(words.KINDS, words.BEYOND) or not is_short_phrase:
        return None
    try:
        [person] = yield [call("get_speaker", name=name)]
    except ToolFailed as failure:
        if "could be" in str(failure.results):  # two speakers have that name
            raise
        return None
    return person if mentions(person["name"], question.subject) else None


def by_topic(question: Question, tools: frozenset[str]) -> Finding[tuple[list[Json], bool]]:
    """Return the sessions that have every word of the subject, and whether there may be more."""
    subject = [word for word in question.subject if word != "workshop"] or question.subject
    if "search_sessions" not in tools:
        if "list_sessions" in tools:
            [every] = yield [call("list_sessions")]
            if titled := _titled(sentences.rows(every), question, subject):
                return titled, False
        if not question.mentions_sessions:
            raise NotUnderstood
    [hits] = yield [call("search_sessions", query=" ".join(subject))]
    more = len(hits) == SEARCH_LIMIT and len(subject) == 1

    named = [s for s in hits if any(mentions(name, subject) for name in s["speakers"])]
    in_track = [s for s in hits if question.has("track") and mentions(s["track"], subject)]
    wants_all = question.has("talks sessions") and len(subject) == 1
    if found := named or in_track or ([] if wants_all else _titled(hits, question, subject)):
        return found, more
    if not question.mentions_sessions or question.has(words.BEYOND):
        raise NotUnderstood
    if len(subject) > 1:  # a search matches any one word, so read the abstracts for the rest
        details = yield from by_id([each["id"] for each in hits])
        hits = [each for each in details if mentions(everything(each), subject)]
    return hits, more


def everything(session: Json) -> str:
    return " ".join(map(str, session.values()))


def _titled(sessions: list[Json], question: Question, subject: list[str]) -> list[Json]:
    if len(subject) == 1 and (not question.mentions_sessions or question.has(words.BEYOND)):
        return []  # one word is too little to go on: "Where is the hospital?"
    return [each for each in sessions if mentions(each["title"], subject)]

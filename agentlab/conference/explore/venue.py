"""Answer a practical question about the event or the building."""

from agentlab.conference.explore import words
from agentlab.conference.explore.reading import Question, among, keys, mentions
from agentlab.servers.practice.script import NotUnderstood, Play, call

_KNOWN = " ".join([*words.VENUE_TOPICS.values(), words.PRICE, "free included"])


def topics(question: Question) -> list[str]:
    """Return the venue topics that a question is about, if any."""
    named = keys(question.text, words.VENUE_TOPICS)
    is_personal = question.facts & words.PERSON_FACTS.keys() and not question.has("how")
    if question.mentions_sessions or is_personal:
        # "The accessibility talk" is a session. "Are the talks recorded?" is not.
        return named if named == ["recordings"] and question.lead not in ("on", "about") else []
    if named:
        return named
    if question.has(words.PRICE):
        return ["tickets"]
    if _is_about_rooms(question):
        return ["rooms"]
    if question.subject or question.level or question.has(words.COUNT):
        return []
    if question.facts & {"time", "start", "end"} and (question.day or question.has(words.EVENT)):
        return ["hours"]
    if question.has(words.EVENT) and not question.day and "speakers" not in question.facts:
        return ["address", "transport"] if question.has("where location get reach") else ["about"]
    return []


def _is_about_rooms(question: Question) -> bool:
    if question.subject:  # "the Alfama Room" is a room, and "Which room is Kenji in?" is not
        return question.has("hall lab") or f"{question.subject[-1]} room" in question.text
    return question.has("room seat capacity") and not (question.day or question.has("it"))


def answer(question: Question, tools: frozenset[str]) -> Play:
    unknown = [word for word in question.subject if not among(word, _KNOWN)]
    if unknown and "get_venue_info" not in tools:
        raise NotUnderstood
    results = yield [call("get_venue_info", topic=each) for each in topics(question)]
    notes = {topic: note for each in results for topic, note in each.items()}
    if not mentions(" ".join(notes.values()), unknown):  # "What is the price of gold?"
        raise NotUnderstood
    return "\n".join(f"{topic.capitalize()}: {note}" for topic, note in notes.items())

"""One model plays every agent of a team. The tools on offer tell it which one it is."""

import re

from agentlab.conference.explore.sentences import names, rows
from agentlab.servers.practice.script import Play, Turn, call, script


def _delegates(question: str) -> Play:
    [report] = yield [call("ask_programme", question=question)]
    if not isinstance(report, str):
        raise TypeError  # the model then says that the result has the wrong shape
    return report.removeprefix("[scripted] ")


def _transfers(to: str) -> Play:
    yield [call(f"transfer_to_{to}")]
    return "I will pass you to a colleague."


def _about_the_programme(turn: Turn, question: str, by_itself: Play) -> Play:
    if "ask_programme" in turn.tools:
        return _delegates(question)
    return _transfers("lead") if "transfer_to_lead" in turn.tools else by_itself


def _about_the_venue(turn: Turn, topic: str) -> Play:
    if "transfer_to_venue" in turn.tools and "get_venue_info" not in turn.tools:
        return (yield from _transfers("venue"))
    [facts] = yield [call("get_venue_info", topic=topic)]
    return " ".join(facts.values())


@script(
    "Which sessions use Estrela Lab?",
    r"which sessions use (the )?(?P<room>estrela lab|alfama room|tagus hall)",
)
def reads_every_session(turn: Turn) -> Play:
    room = turn.slots["room"].title()

    def by_itself() -> Play:
        [listed] = yield [call("list_sessions")]
        calls = [call("get_session", session_id=each["id"]) for each in rows(listed)]
        read = (yield calls) if calls else []
        found = [each["id"] for each in read if each["room"] == room]
        return f"{room} has {', '.join(found) or 'no sessions'}."

    return _about_the_programme(turn, f"Which sessions use {room}?", by_itself())


@script("Name the speakers of S10.", r"name the speakers of (?P<id>s\d+)")
def speakers(turn: Turn) -> Play:
    wanted = turn.slots["id"].upper()
    return _about_the_programme(turn, f"Name the speakers of {wanted}.", _speakers_of(wanted))


def _speakers_of(session_id: str) -> Play:
    [session] = yield [call("get_session", session_id=session_id)]
    return f"{session['id']} is given by {names(session)}."


@script("Who employs the speaker of S06?", r"who employs the speaker of (?P<id>s\d+)")
def employer(turn: Turn) -> Play:
    wanted = turn.slots["id"].upper()

    def by_itself() -> Play:
        [session] = yield [call("get_session", session_id=wanted)]
        [person] = yield [call("get_speaker", name=session["speakers"][0])]
        return f"{person['name']} works for {person['organisation']}."

    return _about_the_programme(turn, f"Who employs the speaker of {wanted}?", by_itself())


@script("Who gives the first of those?", r"who gives the first of those", suggest=False)
def passes_on_too_little(turn: Turn) -> Play:
    """As the lead, it repeats the user's words, which mean nothing without the conversation."""

    def by_itself() -> Play:
        said = [each.get("content") or "" for each in turn.earlier if each["role"] == "assistant"]
        if not (first := re.search(r"\bS\d\d\b", said[-1] if said else "")):
            return "I do not know which sessions you mean."
        return (yield from _speakers_of(first[0]))

    return _about_the_programme(turn, "Who gives the first of those?", by_itself())


@script("Where can I leave my suitcase?", r"where can i leave my suitcase")
def suitcase(turn: Turn) -> Play:
    return _about_the_venue(turn, "help")


@script("Do I have to pay for tea?", r"do i have to pay for tea")
def tea(turn: Turn) -> Play:
    return _about_the_venue(turn, "coffee")


@script("Whose job is the stage lighting?", r"whose job is the stage lighting", suggest=False)
def passes_the_buck(turn: Turn) -> Play:
    for colleague in ("venue", "lead"):
        if f"transfer_to_{colleague}" in turn.tools:
            return (yield from _transfers(colleague))
    return "I do not know."

"""Follow-up questions, which only the earlier messages can answer, and the personal agenda."""

import json
import re
from contextlib import suppress

from agentlab.servers.chat import Json
from agentlab.servers.practice.script import Play, Turn, call, script

_WHICH = r"(?P<ids>it|that( one)?|s\d+(,? (and )?s\d+)*)"
_LOST = "Which session do you mean? None of the messages that I was sent names one."


@script(
    "Which room is it in?",
    r"(which|what) room is (it|that) in|(where|when) is (it|that)",
    suggest=False,
)
def follow_up(turn: Turn) -> Play:
    if not (session_id := _last_mentioned(turn)):
        return _LOST
    if not (session := _looked_up(turn, session_id)):
        [session] = yield [call("get_session", session_id=session_id)]
    return f"{session_id} is in {session['room']}, on {session['day']}, {session['time']}."


@script("Add S03 to my agenda.", rf"(add|put) {_WHICH} (to|on) my agenda( too)?")
def add(turn: Turn) -> Play:
    if not (ids := _meant(turn)):
        return _LOST
    results = yield [call("add_to_agenda", session_id=each) for each in ids]
    return "\n".join(map(_outcome, results))


@script("Remove S03 from my agenda.", rf"(remove|drop|take) {_WHICH} (from|off) my agenda")
def remove(turn: Turn) -> Play:
    if not (ids := _meant(turn)):
        return _LOST
    return (yield from _removing(ids))


@script("What is on my agenda?", r"(what('s| is) on|show( me)?) my agenda")
def show(turn: Turn) -> Play:
    [entries] = yield [call("show_agenda")]
    lines = [
        f"- {each['id']} {each['title']}"
        + (f" ({each['day']}, {each['time']})" if "time" in each else "")
        for each in entries
    ]
    return "\n".join(["On your agenda:", *lines]) if lines else "Your agenda is empty."


@script("Clear my agenda.", r"(clear|empty) my agenda")
def clear(turn: Turn) -> Play:
    [entries] = yield [call("show_agenda")]
    if not entries:
        return "Your agenda is empty already."
    return (yield from _removing([each["id"] for each in entries]))


def _removing(ids: list[str]) -> Play:
    results = yield [call("remove_from_agenda", session_id=each) for each in ids]
    return f"I removed {', '.join(each['removed'] for each in results)}."


def _outcome(result: Json) -> str:
    if "added" in result:
        return f"I added {result['added']}."
    if "already_there" in result:
        return f"You already have {result['already_there']}."
    clashes = " and ".join(result["clashes_with"])
    return f"I did not add {result['not_added']}.\nIt clashes with {clashes}."


def _meant(turn: Turn) -> list[str]:
    named = re.findall(r"S\d+", turn.slots["ids"].upper())
    return named or [each for each in [_last_mentioned(turn)] if each]


def _last_mentioned(turn: Turn) -> str | None:
    for message in reversed(turn.earlier):
        spoken = message["role"] in ("user", "assistant")
        if spoken and (found := re.search(r"\bS\d+\b", (message.get("content") or "").upper())):
            return found[0]
    return None


def _looked_up(turn: Turn, session_id: str) -> Json | None:
    """Find the session's details in a result that is still among the messages."""
    for message in turn.earlier:
        with suppress(ValueError, LookupError, TypeError):
            result: Json = json.loads(message["content"])
            if result["id"] == session_id and {"room", "day", "time"} <= result.keys():
                return result
    return None

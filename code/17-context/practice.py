"""A long question, a summary, a note and two skills. Each script knows only what it is sent."""

import json
import re
from contextlib import suppress

from agentlab.servers.chat import Json
from agentlab.servers.practice.script import Play, Turn, call, script

_ROOM = re.compile(r"(S\d+) in ([^,.\n]+)")  # as `_in_words` writes it


@script(
    "List the rooms of S01 to S18.",
    r"list the rooms of s(?P<first>\d\d?) to s(?P<last>\d\d?)(?P<at_once>,? all at once)?",
)
def reads_a_few_at_a_time(turn: Turn) -> Play:
    first, last = sorted(int(turn.slots[end]) for end in ("first", "last"))
    wanted = [f"S{number:02}" for number in range(first, last + 1)]
    rooms = _rooms_in([each for each in turn.earlier if each["role"] == "user"])  # a summary
    while missing := [each for each in wanted if each not in rooms]:
        batch = missing if turn.slots["at_once"] else missing[:3]
        sessions = yield [call("get_session", session_id=each) for each in batch]
        rooms |= {each["id"]: each["room"] for each in sessions}
    return _in_words({each: rooms[each] for each in wanted})


@script(
    "Summarise the conversation so far.",
    r"(?P<before>.*)summari[sz]e the conversation so far(?P<after>.*)",
    suggest=False,
)
def keeps_only_the_rooms(turn: Turn) -> str:
    """It loses all else on purpose, whatever it is asked to keep."""
    rooms = _rooms_in(turn.earlier)
    return f"Found so far: {_in_words(rooms)}" if rooms else "We talked about the summit."


@script("I am allergic to peanuts.", r"i('m| am) allergic to (?P<food>[a-z ]+)", suggest=False)
def takes_a_note(turn: Turn) -> Play:
    if "remember" in turn.tools:
        yield [call("remember", note=f"The user is allergic to {turn.slots['food']}.")]
    return "I will keep that in mind."


@script("What am I allergic to?", r"what am i allergic to", suggest=False)
def recalls(turn: Turn) -> str:
    text = "\n".join(each.get("content") or "" for each in turn.earlier)
    if foods := dict.fromkeys(re.findall(r"allergic to ([a-z ]+)", text.lower())):
        return f"You are allergic to {' and '.join(foods)}."
    return "I do not know. Nothing that I was sent mentions an allergy."


@script("How do I claim my taxi fare?", r"how do i claim my taxi fare")
def follows_a_skill(turn: Turn) -> Play:
    if "expense-claim" not in turn.system:
        return "I do not know. My system prompt lists no skill for that."
    called = _called_for_this_question(turn)
    if called[:1] != ["read_skill_file"]:  # or else the first call has been compacted away
        yield [call("load_skill", name="expense-claim")]
    if not (step := re.search(r"Hand it in (.+)", turn.system)):
        return "I loaded expense-claim, but its instructions are not in my system prompt."
    [limits] = yield [call("read_skill_file", name="expense-claim", file="references/limits.md")]
    limit = re.search(r"Taxi: (.+)", limits)
    return f"Hand in the receipt {step[1]}" + (f"\nThe limit is {limit[1]}" if limit else "")


@script("Load the skill session-invite.", r"load the skill (?P<name>\S+)", suggest=False)
def loads_any_skill(turn: Turn) -> Play:
    yield [call("load_skill", name=turn.slots["name"])]
    return f"I loaded {turn.slots['name']}. It takes a real model to follow it."


def _called_for_this_question(turn: Turn) -> list[str]:
    since = turn.request["messages"][len(turn.earlier) :]
    return [each["function"]["name"] for m in since for each in m.get("tool_calls") or []]


def _rooms_in(messages: list[Json]) -> dict[str, str]:
    """Find each session's room, in results and in earlier summaries."""
    rooms: dict[str, str] = {}
    for message in messages:
        if message["role"] == "user":
            rooms |= dict(_ROOM.findall(message["content"]))
        elif message["role"] == "tool":
            with suppress(ValueError, LookupError, TypeError):
                session = json.loads(message["content"])
                rooms[session["id"]] = session["room"]
    return rooms


def _in_words(rooms: dict[str, str]) -> str:
    pairs = [f"{session_id} in {room}" for session_id, room in rooms.items()]
    return ",\n".join(", ".join(pairs[at : at + 3]) for at in range(0, len(pairs), 3)) + "."

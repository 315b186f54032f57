"""A model that takes lunch orders. It ignores response_format, as some real servers do.

It copies the attendee's words. Then it changes whatever is complained of, true or not.
"""

import json
import re
from typing import Any

from agentlab.servers.practice.script import NotUnderstood, Slots, Turn, find, script

_ORDER = (
    r"lunch for (?P<people>a few|\w{1,9})( people)?( on day (?P<day>\d))?"
    r"(,? (?!please)(?P<meal>[a-z-]+))?(,? please)?"
)
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve"


@script(
    "Lunch for three on Day 2, vegan please. Answer in JSON.",
    _ORDER + r"\. answer in json",
    suggest=False,
)
def json_of_its_own(turn: Turn) -> str:
    people, meal, day = _as_said(turn.slots).values()
    if isinstance(people, int):
        return _fenced({"order": {"count": people, "type": meal, "date": day}})
    return _fenced({"guests": people, "diet": meal, "day": day})


@script("Lunch for three on Day 2, vegan please.", _ORDER, suggest=False)
def first_try(turn: Turn) -> str:
    return _write(turn, turn.slots, complaints="")


# Learners word their own complaints, so this goes by pydantic's words.
@script(
    "people: Input should be a valid integer",
    r".*\b(input should be|field required|invalid json|value error,).*",
    suggest=False,
)
def next_try(turn: Turn) -> str:
    said = [each["content"] for each in turn.request["messages"] if each["role"] == "user"]
    for index in reversed(range(len(said))):
        if (found := find(said[index])) and found[0].function is first_try:
            return _write(turn, found[1], complaints="\n".join(said[index + 1 :]))
    raise NotUnderstood


def _write(turn: Turn, slots: Slots, complaints: str) -> str:
    order = _as_said(slots)
    if not all(re.search(rf"\b{name}\b", turn.system) for name in order):  # it was shown no schema
        return f"Certainly! Lunch for {order['people']} it is."
    if "people" in complaints and order["people"] in (numbers := _NUMBERS.split()):
        order["people"] = numbers.index(order["people"])
    if limit := re.search(r"than or equal to (\d{1,9})", complaints):
        order["people"] = int(limit[1])
    for name, guess in (("meal", "standard"), ("day", "Day 1")):
        if re.search(rf"\b{name}\b", complaints):
            order[name] = guess
    return _fenced(order)


def _as_said(slots: Slots) -> dict[str, Any]:
    people = slots["people"].lower()
    return {
        "people": int(people) if people.isdecimal() else people,
        "meal": slots["meal"].lower() or None,
        "day": f"Day {slots['day']}" if slots["day"] else None,
    }


def _fenced(value: dict[str, Any]) -> str:
    return f"Here you are:\n```json\n{json.dumps(value)}\n```"

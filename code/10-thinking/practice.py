"""Replies with reasoning. Its length at each level is written here, so it measures nothing."""

import json

from agentlab.servers.chat import Json
from agentlab.servers.practice.script import Call, Play, Turn, call, script


@script(
    "How long are 3 talks of 45 minutes plus a 20 minute break?",
    r"how long are (?P<talks>\d{1,6}) talks of (?P<each>\d{1,6}) minutes,? "
    r"(plus|and) an? (?P<pause>\d{1,6})[ -]minute break",
)
def talks_and_a_break(turn: Turn) -> Play:
    talks, each, pause = (int(turn.slots[name]) for name in ("talks", "each", "pause"))
    first = [call("multiply", a=talks, b=each)]
    if _may_open_with(turn, first):
        return _opening(turn, first, "Multiply first.", "There is one break, so I add it last.")
    [product] = yield first
    [total] = yield [call("add", a=product, b=pause)]
    return f"They take {total} minutes."


@script("Do S02 and S03 overlap?", r"do (?P<a>s\d+) and (?P<b>s\d+) overlap")
def overlap(turn: Turn) -> Play:
    first = [call("get_session", session_id=turn.slots[name].upper()) for name in "ab"]
    if _may_open_with(turn, first):
        return _opening(turn, first, "I need both times.", "The days matter too.")
    a, b = yield first
    (a_start, a_end), (b_start, b_end) = a["time"].split("-"), b["time"].split("-")
    clash = a["day"] == b["day"] and a_start < b_end and b_start < a_end
    times = " and ".join(f"{each['id']} is on {each['day']}, {each['time']}" for each in (a, b))
    return f"{'Yes' if clash else 'No'}: {times}."


@script("What does a tool call look like?", r"what does a tool call look like")
def quoted_call(turn: Turn) -> Json:
    return {
        "content": "Like this: `<tool_call><function=get_session></function></tool_call>`",
        "reasoning_content": _reasoning(turn, "Show an example.", "I must not run it."),
    }


def _reasoning(turn: Turn, gist: str, more: str) -> str | None:
    levels = {"full": f"[scripted] {gist} {more}", "low": f"[scripted] {gist}"}
    return levels.get(turn.thinking)


def _may_open_with(turn: Turn, calls: list[Call]) -> bool:
    is_first_reply = len(turn.request["messages"]) == len(turn.earlier) + 1
    return is_first_reply and all(name in turn.tools for name, _ in calls)


def _opening(turn: Turn, calls: list[Call], gist: str, more: str) -> Json:
    """A `yield` cannot carry reasoning, so the first round is written as a whole message."""
    return {
        "content": "Let me check.",
        "reasoning_content": _reasoning(turn, gist, more),
        "tool_calls": [
            {
                "id": f"think_{len(turn.earlier)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(calls)
        ],
    }

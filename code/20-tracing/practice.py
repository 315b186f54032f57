"""The one script that reports token counts. They are made up: one for every four characters."""

import json
from itertools import takewhile
from typing import Any

from agentlab.servers.practice.script import NotUnderstood, Turn, script

Json = dict[str, Any]

NEEDED = {"search_sessions", "get_session", "get_speaker", "get_venue_info"}


@script("Plan my visit to S03.", r"plan my visit to (?P<id>s\d+)", suggest=False)
def plans_a_visit(turn: Turn) -> Json:
    """A `yield` cannot carry token counts, so this returns each whole message."""
    if not turn.tools >= NEEDED:
        raise NotUnderstood
    messages = turn.request["messages"]
    newest = takewhile(lambda each: each["role"] != "user", reversed(messages))
    results = [each["content"] for each in newest if each["role"] == "tool"][::-1]
    try:
        step = _next_step(turn.slots["id"].upper(), results)
    except (LookupError, TypeError, ValueError):
        step = "I could not look that session up."
    message: Json = {"content": step}
    if isinstance(step, tuple):
        function = {"name": step[0], "arguments": json.dumps(step[1], ensure_ascii=False)}
        call = {"id": f"visit_{len(messages)}", "type": "function", "function": function}
        message = {"tool_calls": [call]} if turn.request.get("tools") else {"content": "I gave up."}
    read, written = _tokens([messages, turn.request.get("tools")]), _tokens(message)
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return message | {"usage": usage}


def _next_step(session_id: str, results: list[str]) -> tuple[str, Json] | str:
    if not results:
        return "search_sessions", {"query": session_id}
    if len(results) == 1:
        return "get_session", {"session_id": session_id}
    session = json.loads(results[1])
    speaker = session["speakers"][0]
    steps = [
        ("get_speaker", {"name": speaker}),
        ("get_venue_info", {"topic": "directions"}),  # no such topic: an error, and a harmless one
        ("get_venue_info", {"topic": "rooms"}),
    ]
    if remaining := steps[len(results) - 2 :]:
        return remaining[0]
    return f"Go to {session['room']} on {session['day']}, {session['time']}, to hear {speaker}."


def _tokens(sent: object) -> int:
    return len(json.dumps(sent, ensure_ascii=False)) // 4

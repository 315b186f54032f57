"""Answer a request by replaying a script against the history. Nothing is kept between requests."""

import json
import re
from collections.abc import Generator
from itertools import count
from typing import Any

from agentlab.errors import LLMError
from agentlab.schema.result import json_or_text
from agentlab.servers.chat import Json, Refusal
from agentlab.servers.practice import direct, refusal, rules
from agentlab.servers.practice.script import (
    Answer,
    Call,
    NotUnderstood,
    Play,
    Script,
    Slots,
    ToolFailed,
    Turn,
    blaming,
    find,
)

Round = list[tuple[str, Any]]  # each call's tool name and parsed result

_VAGUE = """a an and anything data do does function get gets handle handles helper info information
it misc some something stuff the thing things this todo tool useful various"""


def respond(request: Json) -> Json:
    """Return the assistant's next message, or raise Refusal if the request is malformed."""
    if isinstance(request.get("messages"), list):
        request = request | {"messages": list(map(_parts_joined, request["messages"]))}
    rules.check(request)
    messages = request["messages"]
    try:
        reply = _next_step(request)
    except LLMError as broken_script:  # not a status 500, which the client would try again
        raise Refusal(str(broken_script)) from broken_script
    if isinstance(reply, list):
        return {"role": "assistant", "content": None, "tool_calls": _with_ids(reply, messages)}
    message = {"content": reply} if isinstance(reply, str) else reply
    return {**message, "role": "assistant", "content": f"[scripted] {message.get('content') or ''}"}


def _choose(question: str, loosely: bool = True) -> tuple[Script, Slots] | None:
    """Return what plays a question: an exact script, else `call`, else the loose rules."""
    if found := find(question):
        return found
    if slots := direct.match(question):
        return direct.SCRIPT, slots
    return find(question, exact=False) if loosely else None


def _next_step(request: Json) -> list[Call] | Answer:
    messages = request["messages"]
    start = _question_at(messages)
    question = "" if start is None else messages[start]["content"]
    offered = [] if request.get("tool_choice") == "none" else request.get("tools") or []
    usable = frozenset(t["function"]["name"] for t in offered if not _is_vague(t["function"]))
    found = _choose(question)
    if start is None or found is None:
        return refusal.refuse(question, usable, bool(offered))
    script, slots = found
    if script is direct.SCRIPT:  # the learner chose the tool, so its description does not matter
        usable = frozenset(each["function"]["name"] for each in offered)
    rounds = _rounds(messages[start:])
    # Tools already called still count, so that a replay takes the same branches as before.
    called = {name for each in rounds for name, _ in each}
    turn = Turn(request, slots, messages[:start], usable | called)

    with blaming(script.file):
        step = _replay(script, turn, rounds)
    if step is None:
        return refusal.refuse(question, turn.tools, bool(offered))
    if not isinstance(step, list):
        return step
    missing = sorted({name for name, _ in step} - usable)
    if not missing:
        return step
    if rounds:
        return _report("I could not finish with the tools on offer. So far:", rounds)
    if not offered and script.guess:
        with blaming(script.file):
            return script.guess.format_map(slots)
    if any(each["function"]["name"] == missing[0] for each in offered):
        return f"I passed over {missing[0]}: its description does not say what it is for."
    return f"I would need a tool named {missing[0]} for that, and none was offered."


def _replay(script: Script, turn: Turn, rounds: list[Round]) -> list[Call] | Answer | None:
    """Return the script's next calls or its answer, or None if it does not understand."""
    try:
        play = script.function(turn)
        step = _catch_up(play, rounds) if isinstance(play, Generator) else play
    except StopIteration as end:
        step = end.value
    except NotUnderstood:
        return None
    if not isinstance(step, list | str | dict):
        name = script.function.__name__
        raise TypeError(f"{name} must yield a list of calls, and return text or a message.")
    return step


def _catch_up(play: Play, rounds: list[Round]) -> list[Call] | str:
    """Send a script the results so far. If it comes to its end, StopIteration has its answer."""
    calls = next(play)
    for each in rounds:
        if [name for name, _ in calls] != [name for name, _ in each]:
            return _report("These are not the calls in my script. They gave:", rounds)
        results = [result for _, result in each]
        try:
            failed = any(map(_is_error, results))
            calls = play.throw(ToolFailed(results)) if failed else play.send(results)
        except ToolFailed:
            return _report("A tool reported an error.", [each])
        except (LookupError, TypeError, AttributeError, ValueError):  # a learner's own tool
            return _report("A result does not have the shape that my script expects.", [each])
    return calls


def _question_at(messages: list[Json]) -> int | None:
    """Find the last question, looking past a loop's "answer now" after a tool's result."""
    for index in reversed(range(len(messages))):
        if messages[index]["role"] == "user":
            interrupts = index > 0 and messages[index - 1]["role"] == "tool"
            text = messages[index]["content"]
            # The loose rules would find a keyword in many a nudge, so they need a question mark.
            if not interrupts or _choose(text, loosely="?" in text):
                return index
    return None


def _rounds(messages: list[Json]) -> list[Round]:
    rounds = []
    for index, message in enumerate(messages):
        if message["role"] == "assistant" and (calls := message.get("tool_calls")):
            results = {m["tool_call_id"]: m["content"] for m in messages[index + 1 :][: len(calls)]}
            rounds.append([(c["function"]["name"], json_or_text(results[c["id"]])) for c in calls])
    return rounds


def _parts_joined(message: Any) -> Any:
    """Some clients send their text as a list of parts."""
    match message:
        case {"content": [_, *_] as parts} if all(map(_is_text_part, parts)):
            return message | {"content": "".join(part["text"] for part in parts)}
    return message


def _is_text_part(part: object) -> bool:
    match part:
        case {"type": "text", "text": str()}:
            return True
    return False


def _is_error(result: Any) -> bool:
    return isinstance(result, dict) and "error" in result


def _is_vague(function: Json) -> bool:
    words = set(re.findall(r"\w+", (function.get("description") or "").lower()))
    return bool(words) and words <= set(_VAGUE.split())


def _report(opening: str, rounds: list[Round]) -> str:
    lines = (f"- {name}: {_gist(result)}" for each in rounds for name, result in each)
    return "\n".join([opening, *dict.fromkeys(lines)])


def _gist(result: Any) -> str:
    if _is_error(result):
        return str(result["error"])
    if isinstance(result, dict) and "title" in result:
        return f"{result.get('id', '')} {result['title']}".strip()
    if isinstance(result, list):
        if len(result) > 5:
            return f"{len(result)} results"
        return "; ".join(map(_gist, result)) or "nothing found"
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def _with_ids(calls: list[Call], messages: list[Json]) -> list[Json]:
    taken = {m["tool_call_id"] for m in messages if m["role"] == "tool"}
    ids = (f"call_{number}" for number in count(1) if f"call_{number}" not in taken)
    return [
        {
            "id": next(ids),
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)},
        }
        for name, arguments in calls
    ]

"""Make one tidy assistant message out of whatever a server sent."""

import itertools
import json
import logging
import re
from typing import Any

from agentlab.errors import LLMError
from agentlab.schema.arguments import UNPARSED, parse_arguments, whole_characters, without_nan
from agentlab.wire import text

Json = dict[str, Any]

log = logging.getLogger("agentlab")

TOKEN_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")

# Fields that we rebuild, and fields that the servers which send them refuse to take back.
_NOT_COPIED = {
    "role",
    "content",
    "tool_calls",
    "function_call",
    "channel",
    "executed_tools",
    "_thought",
}


class Reply(Json):
    """The assistant's message. It is a dict; what must not be sent back is in attributes."""

    finish_reason: str | None = None
    usage: Json
    reasoning: str = ""
    raw: Json  # the message as the server sent it
    _origin: str = ""


def content_parts(content: Any) -> tuple[str, str]:
    """Return the text and the reasoning in a content that may be a list of parts."""
    if not isinstance(content, list):
        return content or "", ""
    words, thoughts = [], []
    for each in content:
        part = each if isinstance(each, dict) else {"text": each}
        if part.get("type") in ("thinking", "reasoning"):
            thoughts.append(content_parts(part.get("thinking") or part.get("text"))[0])
        else:
            words.append(part.get("text") or part.get("refusal") or "")
    return "".join(words), "".join(thoughts)


def words_and_thoughts(message: Json) -> tuple[str, str]:
    """Return a message's text, and the reasoning that the server has already set apart."""
    words, thoughts = message.get("content"), ""
    if isinstance(words, list):
        words, thoughts = content_parts(words)
    fields = (message.get(name) for name in ("reasoning_content", "reasoning", "_thought"))
    apart = next((value for value in fields if value and isinstance(value, str)), "")
    return words or message.get("refusal") or "", apart or thoughts


def read(body: Json, history: list[Json], offered: text.Offered, in_thought: bool) -> Reply:
    """Read the reply to `history`. `in_thought`: the prompt may have ended in an open <think>."""
    choice = body["choices"][0]
    raw, finish_reason = choice["message"], choice.get("finish_reason")
    cut_off = finish_reason == "length"
    calls = list(raw.get("tool_calls") or [])
    if not calls and raw.get("function_call"):
        calls = [{"function": raw["function_call"]}]

    content, thought = words_and_thoughts(raw)
    # Did the text begin inside <think>? Not if the server set the reasoning apart. None: unknown.
    opened = False if thought else None
    if in_thought and not thought and (cut_off or text.THINK_END.search(content)):
        opened = True
    parts = text.Parts(answer=content.strip())
    if opened or text.MAY_HOLD_MORE.search(content):
        after_results = bool(history) and history[-1].get("role") == "tool"
        parts = text.split(content, offered, opened, after_results)
    if calls:  # a server may leave the text of the calls that it read; they must not run twice
        names = [None, *((call.get("function") or {}).get("name") for call in calls)]
        parts.calls = [call for call in parts.calls if call["name"] not in names]
    if parts.calls and parts.untagged:
        log.warning("The model wrote a tool call as plain text. It was read as a call.")
    if calls and cut_off and not (calls[-1].get("function") or {}).get("arguments"):
        # Blank arguments usually mean "none", but here the model never got to write them.
        function = (calls[-1].get("function") or {}) | {"arguments": {UNPARSED: ""}}
        calls[-1] = calls[-1] | {"function": function}
    calls += [{"function": call} for call in parts.calls]

    # Beside calls, one server refuses "" and another null, so give back the one that it sent.
    reply = Reply(
        role="assistant", content=parts.answer or ("" if raw.get("content") == "" else None)
    )
    if calls:
        reply["tool_calls"] = _tidy_calls(calls, offered, history)
    if own := {k: v for k, v in raw.items() if k not in _NOT_COPIED and v not in (None, [])}:
        reply |= without_nan(own)
    reply.finish_reason, reply.raw = finish_reason, raw
    reply.usage = dict(usage) if isinstance(usage := body.get("usage"), dict) else {}
    for name in TOKEN_COUNTS & reply.usage.keys():
        # Callers add these up, so "12" becomes 12, and what is no count is left out.
        if count := re.fullmatch(r"\s*([0-9]{1,15})(\.0*)?\s*", str(reply.usage[name])):
            reply.usage[name] = int(count[1])
        else:
            del reply.usage[name]
    reply.reasoning = (thought or parts.reasoning).strip()
    if not calls and not parts.answer:
        causes = {"length": "token_limit", "content_filter": "other"}
        raise LLMError(_why_empty(reply), cause=causes.get(finish_reason, "no_answer"))
    if cut_off:
        log.warning(
            "The reply was cut off at the token limit (AGENTLAB_MAX_TOKENS, or the context)."
        )
    elif finish_reason == "content_filter":
        log.warning("The reply was cut off by the provider's content filter.")
    return reply


def _tidy_calls(calls: list[Json], offered: text.Offered, history: list[Json]) -> list[Json]:
    used_ids = {used for each in history if isinstance(used := each.get("tool_call_id"), str)}
    taken = used_ids | {call.get("id") for call in calls}
    spare_ids = (new for n in itertools.count(1) if (new := f"call{n:05}") not in taken)
    tidy, seen = [], set(used_ids)
    for call in calls:
        function, call_id = call.get("function") or {}, call.get("id")
        if not call_id or not isinstance(call_id, str) or call_id in seen:
            call_id = next(spare_ids)
        seen.add(call_id)
        arguments = function.get("arguments")
        arguments = parse_arguments(
            arguments if isinstance(arguments, str) else json.dumps(arguments)
        )
        name = str(function.get("name") or "")
        function = {
            "name": name if name in offered else _valid_name(name, offered),
            "arguments": whole_characters(json.dumps(arguments, ensure_ascii=False)),
        }
        own = {
            k: v
            for k, v in call.items()
            if k not in ("id", "type", "function", "index") and v is not None
        }
        tidy.append({"id": call_id, "type": "function", "function": function})
        if own:
            tidy[-1] |= without_nan(own)
    return tidy


def _valid_name(name: str, offered: text.Offered) -> str:
    """Return a name that servers take back. A wrong name never turns into a real tool's."""
    bare = name.partition("<|")[0].strip().removeprefix("functions.")
    if bare in offered:
        return bare
    valid = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:64] or "unnamed"
    return f"invalid_{valid}"[:64] if valid in offered else valid


def _why_empty(reply: Reply) -> str:
    if reply.finish_reason == "content_filter":
        return "The provider's content filter blocked the reply. Put the question another way."
    if reply.finish_reason == "length":
        when = "while it was still thinking" if reply.reasoning else "before it wrote any answer"
        return (
            f"The model was cut off at the token limit {when}. Raise AGENTLAB_MAX_TOKENS or the "
            "server's context length, or set AGENTLAB_THINKING to low or off."
        )
    if re.search("<tool_call>|<function=", reply.reasoning):
        return (
            "The model wrote a tool call inside its reasoning, where calls are never run, and "
            "gave no answer. Ask again, or set AGENTLAB_THINKING=off."
        )
    if reply.reasoning:
        return "The model gave reasoning but no answer. Ask again, or set AGENTLAB_THINKING=off."
    return (
        "The model's reply was empty. Ask again. If that does not help, the conversation may be "
        "too long for the model's context length."
    )

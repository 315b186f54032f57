"""Split raw model text into reasoning, answer and tool calls.

Most servers do this themselves. This is for those that do not, or that missed something.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from agentlab.errors import LLMError
from agentlab.schema.arguments import UNPARSED, convert, parse_json, whole_characters

Json = dict[str, Any]
Offered = dict[str, Any]  # each offered tool's name, with the schema of its parameters

# A broken call can make us read to the end of the text, so this also bounds the time taken.
MAX_CALLS = 256

# Text with no tag, no JSON at its start and no half of an emoji is an answer just as it is.
MAY_HOLD_MORE = re.compile(r"[<\ud800-\udfff]|\A\s*+(```|\[?\s*\{)")

# Markup inside backticks is only being talked about.
_CODE = r"```.*?(?:```|\Z)|`[^`\n]*`"
_SPECIAL_TOKEN = r"<\|im_start\|>(?:assistant\n?)?|<\|[a-z_]{1,30}\|>"
_MARK = re.compile(
    rf"(?P<code>{_CODE})|(?P<think><think>)|(?P<token>{_SPECIAL_TOKEN})"
    r"|(?P<call><tool_call>)|(?P<function><function=(?P<name>[^<>\n]*)>)",
    re.DOTALL,
)
_THINK_TAG = re.compile(r"(?<!`)</?think>|</?think>(?!`)")
THINK_END = re.compile(r"(?<!`)</think>|</think>(?!`)")
_BUILT_IN_CALL = re.compile(r"(?<!`)<call>([\w-]+) (\{.*?)(?:</call>|\Z)", re.DOTALL)  # tuned.jinja
_FUNCTION = re.compile(r"\s*<function=([^<>\n]*)>")
_PARAMETER = re.compile(r"\s*<parameter=([^<>\n]*)>(?:\r?\n)?")
_FUNCTION_END = re.compile(r"\s*</function>")
_CALL_END = re.compile(r"\s*</tool_call>")


@dataclass
class Parts:
    reasoning: str = ""
    answer: str = ""
    calls: list[Json] = field(default_factory=list)  # each {"name": ..., "arguments": ...}
    untagged: bool = False  # a call had no <tool_call> tag


def split(
    text: str, offered: Offered, opened: bool | None = None, after_results: bool = False
) -> Parts:
    """Split `text`. Calls are looked for only outside reasoning, and only if tools were offered.

    `opened` says whether the prompt ended in `<think>`. With None, a lone `</think>` shows it.
    `after_results`, a model may call a tool even if none is offered, and no server looks for that.
    """
    text = _with_opening_tag(whole_characters(text), opened)
    if after_results and not offered:
        text = _BUILT_IN_CALL.sub(r'<tool_call>{"name": "\1", "arguments": \2}</tool_call>', text)
    parts, thoughts, answer, position, tries = Parts(), [], [], 0, 0
    while mark := _MARK.search(text, position):
        answer.append(text[position : mark.start()])
        position = mark.end()
        is_call = bool(mark["call"] and (offered or after_results))
        tries += is_call or mark["name"] in offered
        _limit(tries)
        if mark["think"]:
            closing = THINK_END.search(text, position)
            thoughts.append(text[position : closing.start() if closing else None].strip())
            position = closing.end() if closing else len(text)
        elif is_call:
            calls, position = _tagged_calls(text, position, offered)
            parts.calls += calls
        elif mark["name"] in offered and (found := _xml_call(text, mark.start(), offered)):
            parts.calls.append(found[0])
            parts.untagged, position = True, _past(_CALL_END, text, found[1])
        elif not mark["token"]:
            answer.append(mark[0])
    parts.reasoning = "\n\n".join(filter(None, thoughts))
    parts.answer = "".join([*answer, text[position:]]).strip()
    if not parts.calls and (calls := _bare_json_calls(parts.answer, offered)):
        parts.answer, parts.calls, parts.untagged = "", calls, True
    _limit(len(parts.calls))  # one tag, or one list, can hold many
    return parts


def _limit(calls: int) -> None:
    if calls > MAX_CALLS:
        raise LLMError(f"The model wrote over {MAX_CALLS} tool calls in one reply. Ask again.")


def _with_opening_tag(text: str, opened: bool | None) -> str:
    """Put back the <think> that was in the prompt, so that there is one form to read."""
    if opened is None:
        first_tag = _THINK_TAG.search(text)
        opened = bool(first_tag and first_tag[0] == "</think>")
    text = text.lstrip()
    if opened and not text.startswith("<think>"):
        return f"<think>{text}"
    return text.removeprefix("</think>")  # a server took the reasoning out, but left its tag


def _tagged_calls(text: str, start: int, offered: Offered) -> tuple[list[Json], int]:
    """Read what follows a <tool_call> tag. Return the calls, and where they end."""
    calls, end = [], start
    while found := _xml_call(text, end, offered):
        calls.append(found[0])
        end = found[1]
    if not calls:
        try:
            inside = text[start:].lstrip()
            value, length = json.JSONDecoder(strict=False).raw_decode(inside)
            calls, end = _json_calls(value), len(text) - len(inside) + length
        except (ValueError, RecursionError):
            pass
    if calls:
        return calls, _past(_CALL_END, text, end)
    # Keep a broken call as one that cannot run, so that the model hears what went wrong.
    broken, closing, _ = text[start:].partition("</tool_call>")
    name = re.search(r'<function=([^<>\n]*)>|"name"\s*:\s*"([^"]*)"', broken)
    call = {"name": name and (name[1] or name[2]), "arguments": {UNPARSED: broken.strip()}}
    return [call], start + len(broken) + len(closing)


def _xml_call(text: str, start: int, offered: Offered) -> tuple[Json, int] | None:
    if not (function := _FUNCTION.match(text, start)):
        return None
    name, values, position = function[1].strip(), {}, function.end()
    while parameter := _PARAMETER.match(text, position):
        closing = text.find("</parameter>", parameter.end())
        if closing < 0:
            return None
        value = text[parameter.end() : closing]
        if "\n<parameter=" in value or "\n<function=" in value:
            return None  # a closing tag is missing, and this value has swallowed the next
        values[parameter[1].strip()] = value.removesuffix("\n").removesuffix("\r")
        position = closing + len("</parameter>")
    if not (end := _FUNCTION_END.match(text, position)):
        return None
    # Every value arrives as text. Only the schema can say that 007 is not the number 7.
    return {"name": name, "arguments": convert(values, offered.get(name))}, end.end()


def _json_calls(value: Any) -> list[Json]:
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in items):
        return []
    if any(item.keys() - {"name", "arguments", "parameters", "type", "id"} for item in items):
        return []
    return [
        {"name": item["name"], "arguments": item.get("arguments", item.get("parameters"))}
        for item in items
    ]


def _bare_json_calls(answer: str, offered: Offered) -> list[Json]:
    """Recover calls without tags, but only if the whole reply is calls to offered tools."""
    text = answer
    if text.startswith("```") and text.endswith("```"):
        text = text[3:-3].removeprefix("json").strip()
    if not offered or not text.startswith(("{", "[")):
        return []
    try:
        calls = _json_calls(parse_json(text))
    except ValueError:
        return []
    whole = all(call["name"] in offered and call["arguments"] is not None for call in calls)
    return calls if whole else []


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position

"""Read server-sent events, and put a streamed reply together into a whole one."""

import codecs
import re
from collections.abc import Collection, Iterator
from typing import Any

from agentlab.schema.arguments import parse_json
from agentlab.wire.reply import content_parts, words_and_thoughts

Json = dict[str, Any]

_TEXT_FIELDS = ("content", "reasoning", "reasoning_content", "refusal")


class Events:
    """Turns bytes, cut anywhere, into the data of whole events."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
        self._rest: list[str] = []  # the pieces of a line that has not ended
        self._data: list[str] = []

    def feed(self, data: bytes) -> Iterator[str]:
        self._rest.append(self._decoder.decode(data))
        if b"\n" not in data and b"\r" not in data:
            return
        # Not splitlines(), which also breaks at characters that JSON strings may hold.
        *lines, rest = re.split(r"\r\n|\n|\r(?!\Z)", "".join(self._rest))
        self._rest = [rest]
        for line in lines:
            name, _, value = line.partition(":")
            if name == "data" and value.strip() == "[DONE]" and not self._data:
                yield "[DONE]"  # at once, as nothing more may ever come
            elif name == "data":
                self._data.append(value.removeprefix(" "))
            elif name == "error":  # older llama.cpp builds
                self._data.append(f'{{"error": {value}}}')
            elif not line:
                event, self._data = "\n".join(self._data).strip(), []
                if event:
                    yield event


class Assembly:
    """Collects chunks. `body()` is then what the same reply would have been without streaming."""

    has_ended = False  # no chunk says so: [DONE] does

    def __init__(self, tool_names: Collection[str] = ()) -> None:
        self.message: Json = {"role": "assistant", "content": None}
        self.finish_reason: str | None = None
        self._usage: Json | None = None
        self._calls: list[Json] = []
        self._tool_names = tool_names
        self._named_again: Json | None = None  # the call whose name has just come a second time

    @property
    def has_reasoning(self) -> bool:
        return bool(words_and_thoughts(self.message)[1])

    def add(self, chunk: Json) -> str:
        """Take in one chunk, and return the text that it adds to the content."""
        self._usage = chunk.get("usage") or (chunk.get("x_groq") or {}).get("usage") or self._usage
        if not chunk.get("choices"):  # a chunk of usage, or of Azure's filter results
            return ""
        choice = chunk["choices"][0]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = dict(choice.get("delta") or {})
        if isinstance(delta.get("content"), list):
            delta["content"], thought = content_parts(delta["content"])
            _append(self.message, "_thought", thought)
        if function := delta.pop("function_call", None):  # the form from before tool_calls
            self._add_fragment({"function": function})
        for fragment in delta.pop("tool_calls", None) or []:
            self._add_fragment(fragment)
        for name, value in delta.items():
            if value is None:
                continue
            if name in _TEXT_FIELDS:
                _append(self.message, name, value)
            elif isinstance(value, list):
                _extend(self.message.setdefault(name, []), value)
            else:
                self.message[name] = value
        return delta.get("content") or ""

    def body(self) -> Json:
        message = self.message | ({"tool_calls": self._calls} if self._calls else {})
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        return {"choices": [choice], "usage": self._usage}

    def _add_fragment(self, fragment: Json) -> None:
        function = fragment.get("function") or {}
        name, arguments = function.get("name"), function.get("arguments")
        call = self._call_for(fragment, name)
        if call and call is self._named_again and not name:
            name = call["function"]["name"]  # it may have been the start of a second call
        if call is None or self._starts_another(call, fragment, name, arguments):
            call = {"function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        self._named_again = call if name == call["function"]["name"] and not arguments else None
        for key, value in fragment.items():
            if value not in (None, ""):
                call.setdefault(key, value)
        so_far = call["function"]
        if name and name != so_far["name"]:
            so_far["name"] += name
        if isinstance(arguments, str) and isinstance(so_far["arguments"], str):
            _append(so_far, "arguments", arguments)
        elif arguments or (arguments == {} and not so_far["arguments"]):
            so_far["arguments"] = arguments or ""

    def _call_for(self, fragment: Json, name: str | None) -> Json | None:
        """Find the call that a fragment continues. Ids and indexes may be missing or repeated."""
        index, call_id = fragment.get("index"), fragment.get("id")
        same_id = [c for c in self._calls if call_id and c.get("id") == call_id]
        same_index = [c for c in self._calls if index is not None and c.get("index") == index]
        candidates = [c for c in same_id if c.get("index") == index]
        if not name or index is None:
            candidates = candidates or same_id
        candidates = candidates or same_index
        if not candidates and (index is None or not (name or call_id)):
            candidates = self._calls
        return candidates[-1] if candidates else None

    def _starts_another(self, call: Json, fragment: Json, name: str | None, arguments: Any) -> bool:
        known = call["function"]
        if not (name and known["name"]):
            return False
        if fragment.get("id") and call.get("id") and fragment["id"] != call["id"]:
            return True
        if name != known["name"]:  # unless this is the rest of a name that came in pieces
            return bool(known["arguments"]) or known["name"] in self._tool_names
        opens_call = arguments or ("id" in fragment and not fragment["id"])
        return bool(opens_call) and _is_complete(known["arguments"])


def _append(fields: Json, name: str, piece: str) -> None:
    text = fields.pop(name, None) or ""  # with no other owner, += need not copy the string
    text += piece
    fields[name] = text


def _is_complete(arguments: Any) -> bool:
    if not isinstance(arguments, str):
        return True
    try:
        return "}" in arguments[-20:] and isinstance(parse_json(arguments), dict)
    except ValueError:
        return False


def _extend(items: list[Any], new_items: list[Any]) -> None:
    """Add to a list such as `reasoning_details`, joining pieces of the same block."""
    for item in new_items:
        last = items[-1] if items else None
        text = next((k for k in ("text", "summary") if isinstance(last, dict) and k in last), None)
        if last and text and all(item.get(k) == last.get(k) for k in ("type", "index")):
            joined = (last[text] or "") + (item.get(text) or "")
            items[-1] = last | {k: v for k, v in item.items() if v} | {text: joined}
        else:
            items.append(item)

"""Anthropic's Messages: two roles take turns, and each turn is a list of blocks."""

import json
from typing import Any

from agentlab.schema.arguments import parse_arguments
from agentlab.schema.result import is_error
from agentlab.wire.protocols import closed_schema, kept, shared
from agentlab.wire.providers import Json
from agentlab.wire.server import Server

_MAX_TOKENS = 8192  # a request must give some limit
_LEAST_BUDGET = 1024  # for thinking
_THINKING = ("thinking", "redacted_thinking")
_STREAMED = {"text", "thinking", "signature", "partial_json", "content", "encrypted_content"}
_FINISH_REASONS = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "pause_turn": "pause_turn",  # only with the provider's own tools. To go on, send it back.
    "refusal": "content_filter",
}


def write(chat: Json, server: Server) -> Json:
    """Translate a request. A field that we do not know, as from extra_body, goes as it is."""
    return _translate(chat, server)[0]


def _translate(chat: Json, server: Server) -> tuple[Json, str]:
    """Return the request, and a checksum of all that a thinking block in its reply is bound to."""
    rest = dict(chat)
    rest.pop("stream_options", None)
    history = rest.pop("messages")
    limit = rest.pop("max_completion_tokens", _MAX_TOKENS)
    body: Json = {"model": rest.pop("model"), "max_tokens": limit}
    prompts = [each for each in history if each["role"] in ("system", "developer")]
    if system := [block["text"] for each in prompts for block in _blocks(each["content"])]:
        body["system"] = "\n\n".join(system)
    if tools := rest.pop("tools", None):
        body["tools"] = [*map(_tool, tools)]
    match rest.get("tool_choice"):
        case {"function": {"name": name}}:
            rest["tool_choice"] = {"type": "tool", "name": name}
        case str(choice):
            rest["tool_choice"] = {"type": "any" if choice == "required" else choice}
    match rest.pop("response_format", None):
        case {"json_schema": {"schema": given}} if schema := closed_schema.of(given):
            form = {"type": "json_schema", "schema": schema}
            rest["output_config"] = {"format": form} | rest.get("output_config", {})
    body |= rest

    turns: list[Json] = []
    so_far = kept.checksum(body.get("system"), body.get("tools"))
    for message in history:
        role = "assistant" if message["role"] == "assistant" else "user"
        if blocks := _message(message, server, so_far):
            if not turns or turns[-1]["role"] != role:  # a round's results share one turn
                turns.append({"role": role, "content": []})
            turns[-1]["content"] += blocks
            so_far = kept.checksum(so_far, role, blocks)
    if turns and turns[0]["role"] != "user":  # as after trimming by hand
        turns.insert(0, {"role": "user", "content": _blocks("(The conversation so far.)")})
    body["messages"] = turns
    if body.get("thinking", {}).get("type") == "enabled":
        body["thinking"] = _possible_thinking(body)
    return body, so_far


def _message(message: Json, server: Server, so_far: str) -> list[Json]:
    match message["role"]:
        case "system" | "developer":
            return []
        case "tool":
            content = message["content"]
            result = {"type": "tool_result", "tool_use_id": shared.call_id(message["tool_call_id"])}
            failed = {"is_error": True} if is_error(str(content)) else {}
            content = content if isinstance(content, str) else _blocks(content)
            return [result | {"content": content} | failed]
    return kept.items_of(message, server, so_far) or _blocks(message.get("content")) + [
        {"type": "tool_use", "id": id, "name": name, "input": parse_arguments(arguments)}
        for id, name, arguments in shared.calls_of(message)
    ]


def _blocks(content: Any) -> list[Json]:
    blocks = []
    for part in shared.parts_of(content):
        match part:
            case {"type": "text", "text": str(text)} if not text.strip():
                continue  # a blank block is refused
            case {"type": "image_url", "image_url": {"url": str(url)}}:
                kind, is_inline, data = url.removeprefix("data:").partition(";base64,")
                inline = {"type": "base64", "media_type": kind, "data": data}
                source = inline if is_inline else {"type": "url", "url": url}
                part = {"type": "image", "source": source}
        blocks.append(part)
    return blocks


def _tool(tool: Json) -> Json:
    if "function" not in tool:
        return tool
    function = dict(tool["function"])
    schema = function.pop("parameters", None) or {"type": "object", "properties": {}}
    return function | {"input_schema": schema}


def _possible_thinking(body: Json) -> Json:
    """Thinking on a budget must fit under the limit, and cannot start halfway through a turn."""
    thinking: Json = body["thinking"]
    budget = thinking["budget_tokens"]
    if budget >= body["max_tokens"]:
        budget = max(_LEAST_BUDGET, body["max_tokens"] // 2)
    began_with_it = True
    for turn in reversed(body["messages"]):
        kind = turn["content"][0]["type"]
        if turn["role"] == "assistant":
            began_with_it = kind in _THINKING
        elif kind != "tool_result":
            break
    can = began_with_it and budget < body["max_tokens"]
    return thinking | {"budget_tokens": budget} if can else {"type": "disabled"}


def read(body: Json) -> Json:
    """Translate a reply."""
    blocks = body["content"]
    finish_reason = _FINISH_REASONS.get(body.get("stop_reason") or "", "stop")
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    thought = "\n\n".join(b.get("thinking") or "" for b in blocks if b["type"] == "thinking")
    calls = _calls_in(blocks)
    if finish_reason == "content_filter":
        calls = []
    elif finish_reason == "length" and calls and blocks[-1]["type"] == "tool_use":
        # Its input looks whole, but is only as much as had been written. It must not run.
        calls[-1] = (*calls[-1][:2], "")
    used = body.get("usage") or {}
    cached, stored = (used.get(f"cache_{way}_input_tokens") or 0 for way in ("read", "creation"))
    tokens = used.get("input_tokens")
    if type(tokens) is int:
        tokens += cached + stored  # the other two protocols count these in, and this one does not
    reasoning = (used.get("output_tokens_details") or {}).get("thinking_tokens")
    usage = shared.usage(tokens, used.get("output_tokens"), cached, stored, reasoning)
    return shared.completion(text, thought, calls, finish_reason, usage)


def keep(message: Json, body: Json, chat: Json, server: Server) -> None:
    """Have a reply carry its own blocks, if the server could take them back."""
    blocks = _blocks(body["content"])
    ours = [(id, name, json.loads(arguments)) for id, name, arguments in shared.calls_of(message)]
    was_cut = _FINISH_REASONS.get(body.get("stop_reason") or "") in ("length", "content_filter")
    if _calls_in(blocks) == ours and not was_cut:  # and so none was mended
        kept.keep(message, blocks, server, _translate(chat, server)[1])


def _calls_in(blocks: list[Json]) -> list[tuple[Any, Any, Any]]:
    return [(b.get("id"), b["name"], b.get("input")) for b in blocks if b["type"] == "tool_use"]


class Stream:
    """Collects events. `body()` is then what the same reply would have been without streaming."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.has_ended = self.has_reasoning = False
        self._usage: Json = {}
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[tuple[int, str], list[str]] = {}  # by block and field

    def add(self, event: Json) -> str:
        """Take in one event, and return the text that it adds to the answer."""
        counts = (event.get("message") or event).get("usage") or {}
        self._usage |= {name: count for name, count in counts.items() if count is not None}
        match event["type"]:
            case "message_start":  # as a rule it is empty, but it may be the whole reply
                self._blocks |= enumerate(event["message"].get("content") or [])
                self.finish_reason = event["message"].get("stop_reason")
            case "content_block_start":
                block = self._blocks[event["index"]] = dict(event["content_block"])
                self.has_reasoning |= block["type"] in _THINKING
                return str(block.get("text") or "")
            case "content_block_delta":
                index, delta = event["index"], event["delta"]
                for field in delta.keys() & _STREAMED:
                    self._pieces.setdefault((index, field), []).append(delta[field] or "")
                if "citation" in delta:
                    block = self._blocks[index]
                    block["citations"] = [*(block.get("citations") or []), delta["citation"]]
                return str(delta.get("text") or "")
            case "message_delta":
                self.finish_reason = event["delta"].get("stop_reason") or self.finish_reason
            case "message_stop":
                self.has_ended = True
        return ""

    def body(self) -> Json:
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, field), pieces in self._pieces.items():
            if field != "partial_json":
                blocks[index][field] = (blocks[index].get(field) or "") + "".join(pieces)
            elif any(pieces):
                blocks[index]["input"] = parse_arguments("".join(pieces))
        content = [blocks[index] for index in sorted(blocks)]
        return {"content": content, "stop_reason": self.finish_reason, "usage": self._usage}

"""OpenAI's Responses: one flat list of items, in which a call and its result are items too."""

from agentlab.wire.protocols import kept, shared
from agentlab.wire.providers import Json
from agentlab.wire.server import Server


def write(chat: Json, server: Server) -> Json:
    """Translate a request. A field that we do not know, as from extra_body, goes as it is."""
    rest = dict(chat)
    rest.pop("stream_options", None)
    items = [item for message in rest.pop("messages") for item in _items(message, server)]
    body: Json = {"model": rest.pop("model"), "input": items, "store": False}
    if tools := rest.pop("tools", None):
        body["tools"] = [*map(_tool, tools)]
    match rest.get("tool_choice"):
        case {"function": {"name": name}}:
            rest["tool_choice"] = {"type": "function", "name": name}
    for name in ("max_tokens", "max_completion_tokens"):
        if name in rest:
            body["max_output_tokens"] = rest.pop(name)
    summary = {"summary": rest.pop("reasoning_summary")} if "reasoning_summary" in rest else {}
    if effort := rest.pop("reasoning_effort", None):
        rest["reasoning"] = {"effort": effort} | summary | rest.get("reasoning", {})
    if form := rest.pop("response_format", None):
        schema = form.get("json_schema")
        flat = {"type": form["type"]} | ({"strict": False} | schema if schema else {})
        rest["text"] = {"format": flat} | rest.get("text", {})
    return body | rest


def _items(message: Json, server: Server) -> list[Json]:
    if message["role"] == "tool":
        id = shared.call_id(message["tool_call_id"])
        return [{"type": "function_call_output", "call_id": id, "output": _content(message)}]
    if message["role"] != "assistant":
        return [{"role": message["role"], "content": _content(message)}]
    if items := kept.items_of(message, server):
        return items
    text = "".join(part.get("text", "") for part in shared.parts_of(message.get("content")))
    return [{"role": "assistant", "content": text}] * bool(text) + [
        {"type": "function_call", "call_id": id, "name": name, "arguments": arguments}
        for id, name, arguments in shared.calls_of(message)
    ]


def _content(message: Json) -> str | list[Json]:
    content = message["content"]
    return content if isinstance(content, str) else [*map(_part, shared.parts_of(content))]


def _part(part: Json) -> Json:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "input_text", "text": text}
        case {"type": "image_url", "image_url": {"url": url} as image}:
            return {"type": "input_image", "image_url": url, "detail": image.get("detail", "auto")}
    return part


def _tool(tool: Json) -> Json:
    if "function" not in tool:
        return tool
    # Left unsaid, strict would make the model fill in every optional argument.
    usual = {"strict": False, "parameters": {"type": "object", "properties": {}}}
    return {"type": "function", **usual, **tool["function"]}


def read(body: Json) -> Json:
    """Translate a reply."""
    text, thoughts, calls = "", [], []
    for item in body["output"]:
        parts = item.get("content") or []
        if item["type"] == "message":
            words = "".join(part.get("text") or part.get("refusal") or "" for part in parts)
            is_typed = item.get("phase") == "final_answer" and words.startswith("{")
            text = words if is_typed else text + words  # earlier remarks would spoil the JSON
        elif item["type"] == "reasoning":
            thoughts += [part.get("text") or "" for part in parts or item.get("summary") or []]
        elif item["type"] == "function_call":
            calls.append((item.get("call_id"), item["name"], item.get("arguments")))
    finish_reason = "stop"
    if body.get("status") == "incomplete":
        reason = (body.get("incomplete_details") or {}).get("reason")
        finish_reason = "content_filter" if reason == "content_filter" else "length"
    used = body.get("usage") or {}
    cache, output = (used.get(f"{side}_tokens_details") or {} for side in ("input", "output"))
    usage = shared.usage(
        used.get("input_tokens"),
        used.get("output_tokens"),
        cache.get("cached_tokens"),
        cache.get("cache_write_tokens"),
        output.get("reasoning_tokens"),
    )
    return shared.completion(text, "\n\n".join(thoughts), calls, finish_reason, usage)


def keep(message: Json, body: Json, chat: Json, server: Server) -> None:
    """Have a reply carry its own items, if the server could take them back."""
    if body.get("status") == "incomplete":  # its last item may be half written
        return
    items = list(body["output"])
    while items and items[-1]["type"] == "reasoning":  # refused without what it led to
        items.pop()
    calls = [(i.get("call_id"), i["name"]) for i in items if i["type"] == "function_call"]
    # We ask the server to store nothing, so an id alone would point to nothing.
    is_whole = all(
        item.get("encrypted_content") or item.get("content")
        for item in items
        if item["type"] == "reasoning"
    )
    if is_whole and calls == [call[:2] for call in shared.calls_of(message)]:  # none was mended
        kept.keep(message, items, server)


class Stream:
    """Collects events. `body()` is then what the same reply would have been without streaming."""

    def __init__(self) -> None:
        self.finish_reason: str | None = None
        self.has_ended = self.has_reasoning = False
        self._response: Json = {}
        self._done: dict[int, Json] = {}

    def add(self, event: Json) -> str:
        """Take in one event, and return the text that it adds to the answer."""
        kind = event["type"].removeprefix("response.")
        self.has_reasoning |= kind.startswith("reasoning")
        if kind in ("output_text.delta", "refusal.delta"):
            return str(event["delta"])
        if kind == "output_item.done":  # when it was added, its encrypted part was not yet whole
            self._done[event.get("output_index", len(self._done))] = event["item"]
        elif kind in ("completed", "incomplete"):
            self._response = {"status": kind} | event["response"]
            self.finish_reason, self.has_ended = kind, True
        return ""

    def body(self) -> Json:
        done = [self._done[index] for index in sorted(self._done)]
        last = self._response.get("output") or []
        return self._response | {"output": max(done, last, key=len)}

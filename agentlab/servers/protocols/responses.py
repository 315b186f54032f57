"""OpenAI's Responses, from the server's side. Only text and tools are served, and none is kept."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from itertools import count, pairwise
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field

from agentlab.servers.chat import Json, Refusal
from agentlab.servers.protocols.playback import Block, Playback, thinking_switch

_Name = Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]+$")]
_CallId = Annotated[str, Field(min_length=1, max_length=64)]


class _Part(BaseModel):
    type: Literal["input_text", "output_text", "summary_text"]
    text: str


class _Strict(BaseModel, extra="forbid", strict=True):
    id: str | None = None
    status: str | None = None


class _Message(_Strict):
    type: Literal["message"]
    role: Literal["system", "developer", "user", "assistant"]
    content: list[_Part] | str
    phase: str | None = None


class _Reasoning(_Strict):
    type: Literal["reasoning"]
    summary: list[_Part]
    encrypted_content: str | None = None
    content: Any = None


class _Call(_Strict):
    type: Literal["function_call"]
    call_id: _CallId
    name: _Name
    arguments: str
    caller: Any = None
    namespace: Any = None


class _Output(_Strict):
    type: Literal["function_call_output"]
    call_id: _CallId
    output: list[_Part] | str


_Item = Annotated[
    _Message | _Reasoning | _Call | _Output,
    Field(discriminator="type"),
    BeforeValidator(lambda item: {"type": "message"} | item if isinstance(item, dict) else item),
]


class _Tool(BaseModel):
    type: Literal["function"]
    name: _Name
    description: str | None = None
    parameters: Json | None = None


class _Request(BaseModel, extra="forbid", strict=True):
    model: str
    input: Annotated[list[_Item] | str, Field(min_length=1)]
    instructions: str | None = None
    tools: list[_Tool] = []
    tool_choice: Literal["auto", "none", "required"] | Json = "auto"
    reasoning: Json | None = None
    text: Json | None = None
    max_output_tokens: int | None = Field(default=None, ge=16)
    stream: bool | None = None
    temperature: float | None = None
    top_p: float | None = None
    store: bool | None = None
    include: list[str] | None = None
    metadata: Any = None
    parallel_tool_calls: Any = None
    prompt_cache_key: Any = None
    service_tier: Any = None
    truncation: Any = None
    user: Any = None
    chat_template_kwargs: Any = None  # not OpenAI's: local servers take it


def read(given: Json) -> Json:
    """Return the request as Chat Completions has it, or raise what OpenAI would refuse."""
    if given.get("previous_response_id") or given.get("conversation"):
        raise Refusal("This server stores nothing. Send the whole conversation as `input`.")
    request = _Request.model_validate(given)
    items = request.input
    if isinstance(items, str):
        items = [_Message(type="message", role="user", content=items)]
    _check_pairs(items)
    _check_reasoning(items)

    history: list[Json] = []
    if request.instructions:
        history.append({"role": "system", "content": request.instructions})
    for item in items:
        if isinstance(item, _Message):
            history.append({"role": item.role, "content": _text(item.content, item.role)})
        elif isinstance(item, _Output):
            result = _text(item.output, "tool")
            history.append({"role": "tool", "tool_call_id": item.call_id, "content": result})
        elif isinstance(item, _Call):
            if not history or history[-1]["role"] != "assistant":
                history.append({"role": "assistant", "content": None})
            function = {"name": item.name, "arguments": item.arguments}
            call = {"id": item.call_id, "type": "function", "function": function}
            history[-1].setdefault("tool_calls", []).append(call)
    effort = (request.reasoning or {}).get("effort")
    chat = thinking_switch(effort not in (None, "none"), effort) | {"messages": history}
    shared = ("model", "stream", "temperature", "top_p", "chat_template_kwargs")
    chat |= {name: given[name] for name in shared if given.get(name) is not None}
    if request.max_output_tokens:
        chat["max_tokens"] = request.max_output_tokens
    if request.tools:
        functions = (tool.model_dump(exclude={"type"}, exclude_none=True) for tool in request.tools)
        chat["tools"] = [{"type": "function", "function": each} for each in functions]
        chat["tool_choice"] = choice = request.tool_choice
        if isinstance(choice, dict):
            chat["tool_choice"] = {"type": "function", "function": {"name": choice.get("name")}}
    match request.text:
        case {"format": {"type": "json_schema", **schema}}:
            chat["response_format"] = {"type": "json_schema", "json_schema": schema}
    return chat


def _text(content: str | list[_Part], role: str) -> str:
    if isinstance(content, str):
        return content
    wanted = "output_text" if role == "assistant" else "input_text"
    if any(part.type != wanted for part in content):
        raise Refusal(f"Invalid value in the content of the {role}: its parts are {wanted}.")
    return "".join(part.text for part in content)


def _check_pairs(items: list[_Item]) -> None:
    waiting = []
    for item in items:
        if isinstance(item, _Call):
            waiting.append(item.call_id)
        elif isinstance(item, _Output):
            if item.call_id not in waiting:
                raise Refusal(f"No tool call found for function call output {item.call_id}.")
            waiting.remove(item.call_id)
    if waiting:
        raise Refusal(f"No tool output found for function call {waiting[0]}.")


def _check_reasoning(items: list[_Item]) -> None:
    """With nothing stored, the ids must tell: the item after reasoning has that one's in it."""
    for item, after in pairwise([None, *items, None]):
        leader = (after.id or "").partition("_after_")[2] if after else ""
        if isinstance(item, _Reasoning):
            if item.encrypted_content != _encrypted(str(item.id), item.summary):
                raise Refusal(f"The encrypted content for item {item.id} could not be verified.")
            if leader != item.id:
                raise Refusal(f"Item {item.id!r} was provided without its required following item.")
        elif leader:
            raise Refusal(f"An item was provided without its required reasoning item {leader!r}.")


def _encrypted(id: str, summary: list[_Part]) -> str:
    """Stand in for the real thing. This is a checksum, and keeps nothing secret."""
    return hashlib.sha256(ascii([id, *(part.text for part in summary)]).encode()).hexdigest()[:24]


def events(given: Json, playback: Playback, whole: Json) -> Iterator[Json]:
    numbers = count()
    for kind, fields in _events(given, playback, whole):
        yield {"type": f"response.{kind}", "sequence_number": next(numbers), **fields}


def _events(given: Json, playback: Playback, whole: Json) -> Iterator[tuple[str, Json]]:
    whole |= {"id": f"resp_{secrets.token_hex(8)}", "object": "response", "status": "in_progress"}
    whole |= {"created_at": int(time.time()), "output": [], "parallel_tool_calls": True}
    whole |= {"tools": given.get("tools", []), "tool_choice": given.get("tool_choice", "auto")}
    yield "created", {"response": whole}
    after = ""
    for index, (block, pieces) in enumerate(playback.blocks()):
        prefix = {"thinking": "rs", "text": "msg", "call": "fc"}[block.kind]
        id = f"{prefix}_{secrets.token_hex(4)}{after}"
        after = f"_after_{id}" if block.kind == "thinking" else ""
        where = {"item_id": id, "output_index": index}
        yield "output_item.added", {"output_index": index, "item": _item(block, id, None)}
        if block.kind == "call":
            name, field = "function_call_arguments", "arguments"
        elif block.kind == "text":
            name, field = "output_text", "text"
            where |= {"content_index": 0, "logprobs": []}
            yield "content_part.added", where | {"part": _item(block, id, "")["content"][0]}
        else:
            name, field = "reasoning_summary_text", "text"
            where |= {"summary_index": 0}
        text = ""
        for piece in pieces:
            text += piece
            yield f"{name}.delta", where | {"delta": piece}
        yield f"{name}.done", where | {field: text}
        whole["output"].append(item := _item(block, id, text))
        if block.kind == "text":
            yield "content_part.done", where | {"part": item["content"][0]}
        yield "output_item.done", {"output_index": index, "item": item}
    if playback.finish_reason:
        reasons = {"length": "max_output_tokens", "content_filter": "content_filter"}
        reason = reasons.get(playback.finish_reason)
        whole["status"] = "incomplete" if reason else "completed"
        whole["incomplete_details"] = reason and {"reason": reason}
        whole["usage"] = _usage(playback.usage) if playback.usage else None
        yield whole["status"], {"response": whole}


def _item(block: Block, id: str, text: str | None) -> Json:
    """With no text, return the item as it is when it has just been added."""
    if block.kind == "thinking":
        summary = [_Part(type="summary_text", text=text)] if text else []
        secret = None if text is None else _encrypted(id, summary)
        parts = [part.model_dump() for part in summary]
        return {"id": id, "type": "reasoning", "summary": parts, "encrypted_content": secret}
    item = {"id": id, "status": "in_progress" if text is None else "completed"}
    if block.kind == "call":
        call = {"call_id": block.call_id, "name": block.name, "arguments": text or ""}
        return item | {"type": "function_call", **call}
    content = [] if text is None else [{"type": "output_text", "text": text, "annotations": []}]
    return {**item, "type": "message", "role": "assistant", "content": content}


def _usage(counts: Json) -> Json:
    read, written = counts.get("prompt_tokens", 0), counts.get("completion_tokens", 0)
    cached = counts.get("prompt_tokens_details", {}).get("cached_tokens", 0)
    return {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 0},
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": read + written,
    }

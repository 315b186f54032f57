"""Anthropic's Messages, from the server's side. Only text and tools are served."""

import hashlib
import json
import secrets
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from agentlab.schema.arguments import parse_arguments
from agentlab.servers.chat import Json, Refusal, Request
from agentlab.servers.protocols.playback import Playback, thinking_switch

_Name = Annotated[str, Field(pattern=r"^[a-zA-Z0-9_-]+$")]


class _Strict(BaseModel, extra="forbid", strict=True):
    cache_control: Any = None


class _Text(_Strict):
    type: Literal["text"]
    text: str = Field(pattern=r"\S")
    citations: Any = None


class _Thinking(_Strict):
    type: Literal["thinking"]
    thinking: str
    signature: str


class _ToolUse(_Strict):
    type: Literal["tool_use"]
    id: _Name
    name: _Name
    input: Json
    caller: Any = None
    toolset_name: Any = None


class _ToolResult(_Strict):
    type: Literal["tool_result"]
    tool_use_id: _Name
    content: str | list[_Text] = ""
    is_error: bool = False


_Block = Annotated[_Text | _Thinking | _ToolUse | _ToolResult, Field(discriminator="type")]


class _Turn(_Strict):
    role: Literal["user", "assistant"]
    content: Annotated[list[_Block] | str, Field(min_length=1)]

    @property
    def blocks(self) -> list[_Block]:
        content = self.content
        return [_Text(type="text", text=content)] if isinstance(content, str) else content


class _Tool(BaseModel):
    name: _Name
    description: str = ""
    input_schema: Json


class _Choice(BaseModel):
    type: Literal["auto", "any", "none", "tool"] = "auto"
    name: str = ""


class _Switch(BaseModel):
    type: Literal["enabled", "adaptive", "disabled"] = "disabled"
    budget_tokens: int = 0


class _Request(_Strict):
    model: str
    max_tokens: int = Field(ge=1)
    messages: list[_Turn] = Field(min_length=1)
    system: list[_Text] | str = ""
    tools: list[_Tool] = []
    tool_choice: _Choice = _Choice()
    thinking: _Switch = _Switch()
    output_config: Json = {}
    stream: bool = False
    temperature: float | None = None
    top_p: float | None = None
    metadata: Any = None
    service_tier: Any = None
    stop_sequences: Any = None
    chat_template_kwargs: Any = None  # not Anthropic's: local servers take it


def read(given: Request) -> Json:
    """Return the request as Chat Completions has it, or raise what Anthropic would refuse."""
    if "anthropic-version" not in given.headers:
        raise Refusal("anthropic-version: header is required. Send the value 2023-06-01.")
    request = _Request.model_validate(given)
    thinking, choice = request.thinking, request.tool_choice
    if thinking.type == "enabled" and not 1024 <= thinking.budget_tokens < request.max_tokens:
        raise Refusal("thinking.budget_tokens must be at least 1024, and below max_tokens.")
    if thinking.type == "enabled" and choice.type in ("any", "tool"):
        raise Refusal("Thinking may not be enabled when tool_choice forces tool use.")
    _check_pairs(request.messages)
    _check_thinking(request)

    history = [{"role": "system", "content": _text(request.system)}] * bool(request.system)
    history += [message for turn in request.messages for message in _chat_messages(turn)]
    effort = "low" if thinking.budget_tokens == 1024 else request.output_config.get("effort")
    chat = thinking_switch(thinking.type != "disabled", effort) | {"messages": history}
    shared = ("model", "max_tokens", "stream", "temperature", "top_p", "chat_template_kwargs")
    chat |= {name: given[name] for name in shared if name in given}
    if request.tools:
        chat["tools"] = [_chat_tool(tool) for tool in request.tools]
        named = {"type": "function", "function": {"name": choice.name}}
        chat["tool_choice"] = {"any": "required", "tool": named}.get(choice.type, choice.type)
    if form := request.output_config.get("format"):
        schema = {"name": "output", "schema": form.get("schema")}
        chat["response_format"] = {"type": "json_schema", "json_schema": schema}
    return chat


def _check_pairs(turns: list[_Turn]) -> None:
    waiting: list[str] = []
    used: set[str] = set()
    for index, turn in enumerate([*turns, _Turn(role="user", content="The end.")]):
        for block in turn.blocks:
            place = f"messages.{index}"
            if isinstance(block, _ToolResult):
                if turn.role != "user" or block.tool_use_id not in waiting:
                    raise Refusal(
                        f"{place}: unexpected tool_use_id {block.tool_use_id}. A tool_result goes "
                        "in a user message, right after the message that has its tool_use."
                    )
                waiting.remove(block.tool_use_id)
            elif waiting:
                raise Refusal(
                    f"{place}: tool_use ids were found without tool_result blocks immediately "
                    f"after: {', '.join(waiting)}. The next message must start with all of them."
                )
        for block in turn.blocks:
            if isinstance(block, _ToolUse):
                if turn.role != "assistant" or block.id in used:
                    raise Refusal(f"{place}: a tool_use is the assistant's, and its id is unique.")
                used.add(block.id)
                waiting.append(block.id)


def _check_thinking(request: _Request) -> None:
    opener = None  # the first block of the assistant's turn, if that is still going on
    for index, turn in enumerate(request.messages):
        if turn.role == "assistant":
            opener = opener or turn.blocks[0]
        elif not isinstance(turn.blocks[0], _ToolResult):
            opener = None
        for block in turn.blocks:
            if isinstance(block, _Thinking) and block.signature != _sign(request, index, block):
                raise Refusal(
                    f"messages.{index}: Invalid `signature` in `thinking` block. The block has "
                    "changed, or the system prompt, the tools or an earlier message has."
                )
    if request.thinking.type == "enabled" and opener and not isinstance(opener, _Thinking):
        raise Refusal("With thinking enabled, the assistant's turn must start with its thinking.")


def _sign(request: _Request, index: int, block: _Thinking) -> str:
    """Bind a thought to all that came before it. This is a checksum, and keeps nothing secret."""
    before = [_chat_messages(turn) for turn in request.messages[:index]]
    bound = [_text(request.system), [*map(_chat_tool, request.tools)], before, block.thinking]
    return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()[:24]


def _text(content: str | list[_Text]) -> str:
    return content if isinstance(content, str) else "\n\n".join(each.text for each in content)


def _chat_tool(tool: _Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
    return {"type": "function", "function": function}


def _chat_messages(turn: _Turn) -> list[Json]:
    messages: list[Json] = []
    calls = []
    for block in turn.blocks:
        if isinstance(block, _ToolResult):
            result = _text(block.content)
            messages.append({"role": "tool", "tool_call_id": block.tool_use_id, "content": result})
        elif isinstance(block, _Text):
            messages.append({"role": turn.role, "content": block.text})
        elif isinstance(block, _ToolUse):
            function = {"name": block.name, "arguments": json.dumps(block.input)}
            calls.append({"id": block.id, "type": "function", "function": function})
    if calls:
        said = messages.pop() if messages else {"role": "assistant", "content": None}
        messages.append(said | {"tool_calls": calls})
    return messages


def events(given: Json, playback: Playback, whole: Json) -> Iterator[Json]:
    request = _Request.model_validate(given)
    whole |= {"id": f"msg_{secrets.token_hex(8)}", "type": "message", "role": "assistant"}
    whole |= {"content": [], "stop_reason": None, "stop_sequence": None, "usage": _usage({})}
    yield {"type": "message_start", "message": whole}
    for index, (block, pieces) in enumerate(playback.blocks()):
        empty: Json = {"type": block.kind, block.kind: ""}
        kind = field = block.kind
        if block.kind == "call":
            empty = {"type": "tool_use", "id": block.call_id, "name": block.name, "input": {}}
            kind, field = "input_json", "partial_json"
        elif block.kind == "thinking":
            empty["signature"] = ""
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        text = ""
        for piece in pieces:
            text += piece
            yield _delta(index, kind, {field: piece})
        done = empty | ({"input": parse_arguments(text)} if block.call_id else {field: text})
        if block.kind == "thinking":
            done["signature"] = _sign(request, len(request.messages), _Thinking(**done))
            yield _delta(index, "signature", {"signature": done["signature"]})
        whole["content"].append(done)
        yield {"type": "content_block_stop", "index": index}
    if playback.finish_reason:
        reasons = {"tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"}
        end = {"stop_reason": reasons.get(playback.finish_reason, "end_turn")}
        whole |= end | {"usage": _usage(playback.usage)}
        yield {"type": "message_delta", "delta": end, "usage": whole["usage"]}
        yield {"type": "message_stop"}


def _delta(index: int, kind: str, fields: Json) -> Json:
    delta = {"type": f"{kind}_delta", **fields}
    return {"type": "content_block_delta", "index": index, "delta": delta}


def _usage(counts: Json) -> Json:
    """Messages must give counts, so one that is unknown is 0."""
    cached = counts.get("prompt_tokens_details", {}).get("cached_tokens", 0)
    return {
        "input_tokens": counts.get("prompt_tokens", 0) - cached,
        "cache_read_input_tokens": cached,
        "output_tokens": counts.get("completion_tokens", 0),
    }

"""Answer chat requests with a model's raw text. The client finds reasoning and calls in it."""

import select
import socket
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from agentlab.errors import LLMError
from agentlab.servers.chat import Json, Refusal, Request, chunk
from agentlab.servers.huggingface.prompt import render
from agentlab.servers.loopback import ChatServer

if TYPE_CHECKING:
    from agentlab.servers.huggingface.engine import Engine

_LONGEST_REPLY = 2048  # tokens, when the request sets no limit


class ModelServer(ChatServer):
    def __init__(self, model: str, engine: "Engine") -> None:
        self.engine = engine
        self.label = f"{model} (transformers, {engine.about})"
        super().__init__(model, self._reply)

    def close(self) -> None:
        super().close()
        del self.engine  # an idle connection can keep this server, but must not keep the weights

    def _reply(self, request: Request) -> Iterator[Json]:
        engine = self.engine
        limit = int(_number(request, "max_tokens", 1, 1e9) or _LONGEST_REPLY)
        temperature, top_p = _number(request, "temperature", 0, 2), _number(request, "top_p", 0, 1)
        prompt = _prompt(engine.tokenizer, request)
        prompt_ids = engine.tokenizer.encode(prompt, add_special_tokens=False, verbose=False)
        if (room := engine.context - len(prompt_ids)) < 1:
            raise Refusal(
                f"The prompt has {len(prompt_ids)} tokens. The context length is {engine.context}."
            )

        # If the template opened the reasoning, the model writes only the closing tag.
        opening = "<think>" if prompt.rstrip().endswith("<think>") else ""
        yield chunk({"role": "assistant", "content": opening})
        # A whole reply is written only at its end, too late to learn that nobody is waiting.
        left = partial(_has_left, request.extensions["socket"])
        ids: list[int] = []
        sent, text, ended = 0, "", False
        for token in engine.generate(prompt_ids, min(limit, room), temperature, top_p, left):
            if token in engine.end_tokens:
                ended = True
                continue
            ids.append(token)
            # Special tokens stay in: for many models, <think> and <tool_call> are among them.
            text = engine.tokenizer.decode(
                ids, skip_special_tokens=False, clean_up_tokenization_spaces=False
            )
            if not text.endswith("\N{REPLACEMENT CHARACTER}"):  # or it is half of a character
                yield chunk({"content": text[sent:]})
                sent = len(text)
        usage = {"prompt_tokens": len(prompt_ids), "completion_tokens": len(ids) + ended}
        usage["total_tokens"] = sum(usage.values())
        yield chunk({"content": text[sent:]}, "stop" if ended else "length", usage)


def _prompt(tokenizer: Any, request: Json) -> str:
    messages, switches = request.get("messages"), request.get("chat_template_kwargs") or {}
    if not (messages and isinstance(messages, list)):
        raise Refusal('"messages" must be a list, such as [{"role": "user", "content": "Hello"}].')
    if not isinstance(switches, dict):
        raise Refusal('"chat_template_kwargs" must be an object.')
    thinking, low_effort = switches.get("enable_thinking"), switches.get("low_effort")
    try:
        return render(tokenizer, messages, request.get("tools"), thinking, low_effort)
    except LLMError as error:
        raise Refusal(str(error)) from None


def _number(request: Json, name: str, lowest: float, highest: float) -> float | None:
    value: float | None = request.get(name)
    if value is None or (type(value) in (int, float) and lowest <= value <= highest):
        return value
    raise Refusal(f'"{name}" must be a number from {lowest:.0f} to {highest:.0f}.')


def _has_left(connection: socket.socket) -> bool:
    """A connection that its client has closed is ready to read, with nothing in it."""
    try:
        readable, _, _ = select.select([connection], [], [], 0)
        return bool(readable) and not connection.recv(1, socket.MSG_PEEK)
    except (OSError, ValueError):  # it was reset, or our end is closed already
        return True

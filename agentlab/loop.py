"""The finished agent loop: module 03's, with approval, timeouts and concurrent calls."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Unpack

from agentlab import concurrency, llm
from agentlab.record import Call, Run, StopReason
from agentlab.registry import Approve, Toolbox
from agentlab.schema import pending
from agentlab.settings import Options, Thinking

__all__ = ["Call", "Run", "aact", "act"]

Message = dict[str, Any]
Tools = Toolbox | Iterable[Callable[..., Any]] | ModuleType | None


def act(
    prompt_or_messages: str | Sequence[Message],
    tools: Tools,
    max_rounds: int = 8,
    approve: Approve | None = None,
    on_message: Callable[[Message], object] | None = None,
    *,
    on_text: Callable[[str], object] | None = None,
    thinking: Thinking | None = None,
    tool_timeout: float | None = 60,
    **options: Unpack[Options],
) -> Run:
    """Let the model call tools until it answers. The list that you pass in is not changed.

    Whatever ends the run early, such as Ctrl+C or an LLMError, has the run so far as `.run`.
    """

    async def blocking(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return concurrency.wait_for(function(*args, **kwargs))

    loop = _Loop(
        _toolbox(tools), approve, on_message, tool_timeout, llm.chat, pending.run_all, blocking
    )
    options_for_chat = {"on_text": on_text, "thinking": thinking, **options}
    return concurrency.run_blocking(loop.run(prompt_or_messages, max_rounds, options_for_chat))


async def aact(
    prompt_or_messages: str | Sequence[Message],
    tools: Tools,
    max_rounds: int = 8,
    approve: Approve | None = None,
    on_message: Callable[[Message], object] | None = None,
    *,
    on_text: Callable[[str], object] | None = None,
    thinking: Thinking | None = None,
    tool_timeout: float | None = 60,
    **options: Unpack[Options],
) -> Run:
    """Like `act`, but other tasks can run while it waits."""

    async def awaiting(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return await concurrency.settled(function(*args, **kwargs))

    loop = _Loop(
        _toolbox(tools), approve, on_message, tool_timeout, llm.achat, pending.arun_all, awaiting
    )
    options_for_chat = {"on_text": on_text, "thinking": thinking, **options}
    return await loop.run(prompt_or_messages, max_rounds, options_for_chat)


@dataclass
class _Loop:
    """There is one loop. `act` and `aact` differ only in the last three things they give it."""

    box: Toolbox
    approve: Approve | None
    on_message: Callable[[Message], object] | None
    tool_timeout: float | None
    chat: Callable[..., Any]
    run_all: Callable[..., Any]
    do: Callable[..., Awaitable[Any]]  # calls a function, and waits for it

    async def run(
        self, start: str | Sequence[Message], rounds: int, options: dict[str, Any]
    ) -> Run:
        run = Run([{"role": "user", "content": start}] if isinstance(start, str) else list(start))
        try:
            run.stop_reason = await self._rounds(run, rounds, options)
        except BaseException as error:
            run.stop_reason = "error" if isinstance(error, Exception) else "interrupted"
            error.run = run  # type: ignore[attr-defined]
            raise
        return run

    async def _rounds(self, run: Run, max_rounds: int, options: dict[str, Any]) -> StopReason:
        reason: StopReason = "max_rounds"
        seen: set[tuple[str, str, str]] = set()
        for number in range(1, max_rounds + 1):
            reply = await self._ask(run, self.box.schemas, options)
            if not reply.get("tool_calls"):
                return await self._finish(run, reply, "answered")
            calls = await self._use_tools(run, reply, self.box, number)
            options["tool_choice"] = "auto"  # a model that is always forced can never answer
            learned = {(c.name, str(sorted(c.arguments.items())), c.result) for c in calls}
            if learned <= seen:  # the same calls gave the same results: it is going in circles
                reason = "repeated"
                break
            seen |= learned

        return await self._last_word(run, reason, options)

    async def _last_word(self, run: Run, reason: StopReason, options: dict[str, Any]) -> StopReason:
        """Ask once more with no tools on offer, so that the model answers from what it has."""
        if show := options["on_text"]:
            options["on_text"] = lambda piece: (words := _before_call(piece)) and show(words)
        reply = await self._ask(run, None, options)
        if reply.get("tool_calls"):  # it called one all the same, so each call gets an error
            await self._use_tools(
                run, reply, Toolbox(), run.calls[-1].round + 1 if run.calls else 1
            )
            return reason
        reply["content"] = _before_call(reply["content"]).rstrip()
        return await self._finish(run, reply, reason) if reply["content"] else reason

    async def _ask(
        self, run: Run, schemas: list[Message] | None, options: dict[str, Any]
    ) -> llm.Reply:
        reply: llm.Reply = await self.do(self.chat, run.messages, schemas, **options)
        for name in run.usage:
            run.usage[name] += reply.usage.get(name) or 0
        return reply

    async def _finish(self, run: Run, reply: llm.Reply, reason: StopReason) -> StopReason:
        run.messages.append(reply)
        run.answer = reply["content"]
        await self._report(reply)
        return "cut_off" if reply.finish_reason in ("length", "content_filter") else reason

    async def _use_tools(self, run: Run, reply: Message, box: Toolbox, number: int) -> list[Call]:
        asked = {call["id"]: box._prepare(**call["function"]) for call in reply["tool_calls"]}
        run.messages.append(reply)
        try:
            await self._report(reply)
            for call in asked.values():  # one at a time: a person may be reading each
                if call.needs_approval and self.approve:
                    call.decide(await self.do(self.approve, call.name, call.arguments))
            await self.do(self.run_all, list(asked.values()), self.tool_timeout)
        finally:  # even after Ctrl+C, each call needs a result, or no server takes this history
            for call_id, call in asked.items():
                result = call.outcome()
                run.calls.append(Call(call_id, call.name, call.arguments, result, number))
                run.messages.append({"role": "tool", "tool_call_id": call_id, "content": result})
            for message in run.messages[-len(asked) :]:
                await self._report(message)
        return run.calls[-len(asked) :]

    async def _report(self, message: Message) -> None:
        if self.on_message:
            await self.do(self.on_message, message)


def _before_call(text: str) -> str:
    """A server that was offered no tools looks for no calls, and passes one on as text."""
    return re.split("<tool_call>|<call>", text)[0]


def _toolbox(tools: Tools) -> Toolbox:
    if isinstance(tools, ModuleType):  # so that `act(question, tools)` works with agentlab.tools
        tools = tools.TOOLBOX
    return tools if isinstance(tools, Toolbox) else Toolbox(tools or ())

"""The finished agent loop: module 03's, with approval, time limits and a record of the run.

Read `act`, and then the steps below it. `aact`, at the end, is the same loop with `await` in it.
"""

import itertools
import json
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Literal, Unpack

from agentlab import llm, typed
from agentlab.registry import Approve, Toolbox
from agentlab.schema.result import is_error
from agentlab.schema.running import await_if_needed, settled, side_by_side
from agentlab.settings import Options, Thinking
from agentlab.wire.reply import TOKEN_COUNTS

__all__ = ["Call", "Run", "aact", "act"]

Message = dict[str, Any]
Tools = Toolbox | Iterable[Callable[..., Any]] | ModuleType | None
StopReason = Literal["answered", "max_rounds", "repeated", "cut_off", "interrupted", "error"]


@dataclass(frozen=True)
class Call:
    """One use of a tool."""

    id: str
    name: str
    arguments: dict[str, Any]
    result: str
    round: int


@dataclass
class Run:
    """What `act` returns."""

    messages: list[Message]  # the whole conversation, always valid to send again
    answer: str = ""
    stop_reason: StopReason = "answered"
    calls: list[Call] = field(default_factory=list)

    # Summed over the run's requests. A server that reports no usage leaves these at 0.
    usage: dict[str, int] = field(default_factory=lambda: dict.fromkeys(TOKEN_COUNTS, 0))
    output: Any = None  # the answer as a pydantic model, if `act` was given an `output`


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
    parallel: bool = False,
    output: type[Any] | None = None,
    **options: Unpack[Options],
) -> Run:
    """Let the model call tools until it answers. The list that you pass in is not changed.

    Whatever ends the run early, such as Ctrl+C or an LLMError, has the run so far as `.run`.
    """
    box, show = _toolbox(tools), on_message or (lambda message: None)
    for_chat: dict[str, Any] = {"on_text": on_text, "thinking": thinking, **options}
    form = None if output is None else typed.Form(output)
    with _new_run(prompt_or_messages, form) as run:
        for this_round in itertools.count(1):
            stopping = _reason_to_stop(run, box, this_round, max_rounds)
            if stopping:
                run.stop_reason, box = stopping, Toolbox()  # with nothing to call, it should answer
            if form and not box.schemas:  # on some servers, this would stop tool calls
                for_chat["response_format"] = form.response_format
            reply = llm.chat(run.messages, box.schemas, **for_chat)
            jobs = _append_reply(run, reply, box)  # one job for each of its tool calls
            try:
                await_if_needed(show(reply))  # on_message may be async
                _run_calls(jobs, box, approve, tool_timeout, parallel)
            finally:  # even after Ctrl+C, each call needs a result, or no server takes this history
                for message in _append_results(run, jobs, this_round):
                    await_if_needed(show(message))
            if stopping or not jobs:
                run.answer = reply["content"] or ""
                if not form or _fill_in(run, form):
                    break
                await_if_needed(show(run.messages[-1]))  # what was wrong with the output
                box = Toolbox()  # it has its facts, and only needs to answer again
                max_rounds += 1  # another try at the output is no round of tools
            for_chat["tool_choice"] = "auto"  # if you forced a call, that was for round 1 only
    return run


@dataclass(eq=False)
class _Job:
    """A call that the model has asked for, on its way to a result."""

    name: str
    arguments: dict[str, Any]
    guarded: bool  # it needs approval, so we take it to be a write: a call that changes something
    verdict: object = None  # what `approve` returned
    started: bool = False
    result: str = ""


def _append_reply(run: Run, reply: llm.Reply, box: Toolbox) -> dict[str, _Job]:
    """Record a reply, and return the job for each of its call ids."""
    run.messages.append(reply)
    for name in run.usage:
        run.usage[name] += reply.usage.get(name, 0)
    jobs = {}
    for call in reply.get("tool_calls", ()):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        arguments, guarded = box._preview(name, arguments)
        jobs[call["id"]] = _Job(name, arguments, guarded)
    if any(job.guarded for job in jobs.values()):
        _merge_repeated_writes(jobs, run.calls, box)
    if not jobs and reply.finish_reason in ("length", "content_filter"):
        run.stop_reason = "cut_off"
    return jobs


def _run_calls(
    jobs: dict[str, _Job],
    box: Toolbox,
    approve: Approve | None,
    timeout: float | None,
    parallel: bool,
) -> None:
    """Ask for every approval, one at a time, and then run the calls."""
    waiting = [job for job in dict.fromkeys(jobs.values()) if not job.result]  # each job once
    for job in waiting:
        if job.guarded and approve:
            job.verdict = await_if_needed(approve(job.name, dict(job.arguments)))

    def use(job: _Job) -> None:
        job.started = True
        # `execute` asks for approval too. It gets the answer from above, so nobody is asked twice.
        as_decided = (lambda name, arguments: job.verdict) if approve else None
        job.result = box.execute(job.name, job.arguments, as_decided, timeout=timeout)

    if parallel and len(waiting) > 1:
        side_by_side(use, waiting)
    else:
        for job in waiting:
            use(job)


def _append_results(run: Run, jobs: dict[str, _Job], this_round: int) -> list[Message]:
    """Record a result for each call, and return the messages that carry them."""
    messages = []
    for call_id, job in jobs.items():
        when = "while it ran, so it may have taken effect" if job.started else "before it ran"
        result = job.result or json.dumps({"error": f"{job.name} was interrupted {when}."})
        run.calls.append(Call(call_id, job.name, job.arguments, result, this_round))
        messages.append({"role": "tool", "tool_call_id": call_id, "content": result})
    run.messages += messages
    return messages


def _fill_in(run: Run, form: typed.Form) -> bool:
    """Set `run.output` from the answer. If it is not valid, append a message that says why."""
    run.output, complaint = form.read(run.answer)
    if complaint:
        run.messages.append(complaint)
        if run.stop_reason == "cut_off":  # the next answer may be whole
            run.stop_reason = "answered"
    return not complaint


def _reason_to_stop(run: Run, box: Toolbox, this_round: int, max_rounds: int) -> StopReason | None:
    """Say why this round must be the last, if it must.

    Module 03 stops before a repeated call. Here it runs, as its result may have changed.
    """
    newest = [call for call in run.calls if call.round == this_round - 1]
    earlier = run.calls[: len(run.calls) - len(newest)]
    if newest and earlier and _is_repeat(newest, earlier, box):
        return "repeated"
    return "max_rounds" if this_round > max_rounds else None


def _is_repeat(newest: list[Call], earlier: list[Call], box: Toolbox) -> bool:
    """Say whether these calls only gave results that the model already had."""

    def only_read(call: Call) -> bool:
        return not (box._guards(call.name) or is_error(call.result))

    def all_in(calls: list[Call]) -> bool:
        known = [(call.name, call.arguments, call.result) for call in calls]
        return all((call.name, call.arguments, call.result) in known for call in newest)

    if not all_in(earlier):
        return False
    # It is fair to look again after a write or an error. Then only what came since counts.
    since = list(itertools.takewhile(only_read, reversed(earlier)))
    return all_in(since) if all(map(only_read, newest)) else True


def _merge_repeated_writes(jobs: dict[str, _Job], earlier: list[Call], box: Toolbox) -> None:
    """A model that asks for the same write twice wants it done once. Each call gets the result."""

    def key(call: Call | _Job) -> str:
        return json.dumps([call.name, call.arguments], sort_keys=True)

    writes: dict[str, _Job] = {}
    for call_id, job in jobs.items():
        if job.guarded:
            jobs[call_id] = writes.setdefault(key(job), job)
    just_now = [c for c in earlier if c.round == earlier[-1].round and box._guards(c.name)]
    done = {key(call): call for call in just_now if not is_error(call.result)}
    for each, job in writes.items():
        # Only if the last round made these very writes. After any other, one could matter again.
        if done.keys() == writes.keys():
            job.result = done[each].result
        if job.result or list(jobs.values()).count(job) > 1:
            notice = f"The model repeated a call to {job.name}. It counts only once."
            logging.getLogger("agentlab").warning(notice)


@contextmanager
def _new_run(start: str | Sequence[Message], form: typed.Form | None) -> Iterator[Run]:
    """Give a Run to fill in, and attach it to any exception that ends it."""
    given = [{"role": "user", "content": start}] if isinstance(start, str) else list(start)
    opening = form.described_in(given) if form else given
    run = Run(list(opening))
    try:
        yield run
    except BaseException as error:
        call_refused = getattr(error, "cause", None) == "bad_call"
        if call_refused and run.stop_reason != "answered" and not form:
            return  # it called a tool in the last round, and the server made an error of that
        run.stop_reason = "error" if isinstance(error, Exception) else "interrupted"
        error.run = run  # type: ignore[attr-defined]
        raise
    finally:
        # Take the schema out of the system prompt again: a later question may want no JSON.
        run.messages[: len(opening)] = given


def _toolbox(tools: Tools) -> Toolbox:
    if isinstance(tools, ModuleType):  # so that `act(question, tools)` works with agentlab.tools
        tools = tools.TOOLBOX
    elif callable(tools):  # one tool needs no list
        tools = [tools]
    return tools if isinstance(tools, Toolbox) else Toolbox(tools or ())


# The same loop again, for module 09. One test suite holds the two together.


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
    parallel: bool = True,
    output: type[Any] | None = None,
    **options: Unpack[Options],
) -> Run:
    """Like `act`, but other tasks can run while it waits, and a round's calls run together."""
    box, show = _toolbox(tools), on_message or (lambda message: None)
    for_chat: dict[str, Any] = {"on_text": on_text, "thinking": thinking, **options}
    form = None if output is None else typed.Form(output)
    with _new_run(prompt_or_messages, form) as run:
        for this_round in itertools.count(1):
            stopping = _reason_to_stop(run, box, this_round, max_rounds)
            if stopping:
                run.stop_reason, box = stopping, Toolbox()
            if form and not box.schemas:
                for_chat["response_format"] = form.response_format
            reply = await llm.achat(run.messages, box.schemas, **for_chat)
            jobs = _append_reply(run, reply, box)
            try:
                await settled(show(reply))
                await _arun_calls(jobs, box, approve, tool_timeout, parallel)
            finally:
                for message in _append_results(run, jobs, this_round):
                    await settled(show(message))
            if stopping or not jobs:
                run.answer = reply["content"] or ""
                if not form or _fill_in(run, form):
                    break
                await settled(show(run.messages[-1]))
                box = Toolbox()
                max_rounds += 1
            for_chat["tool_choice"] = "auto"
    return run


async def _arun_calls(
    jobs: dict[str, _Job],
    box: Toolbox,
    approve: Approve | None,
    timeout: float | None,
    parallel: bool,
) -> None:
    import asyncio  # slow to import, and most lessons never need it

    waiting = [job for job in dict.fromkeys(jobs.values()) if not job.result]
    for job in waiting:
        if job.guarded and approve:
            job.verdict = await settled(approve(job.name, dict(job.arguments)))

    async def use(job: _Job, timeout: float | None) -> None:
        job.started = True
        as_decided = (lambda name, arguments: job.verdict) if approve else None
        job.result = await box.aexecute(job.name, job.arguments, as_decided, timeout=timeout)

    if parallel and len(waiting) > 1:  # sync tools then need a thread each, even with no limit
        await asyncio.gather(*(use(job, timeout or math.inf) for job in waiting))
    else:
        for job in waiting:
            await use(job, timeout)

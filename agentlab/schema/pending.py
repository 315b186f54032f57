"""One tool call on its way through: checked, then approved if need be, then run."""

import inspect
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from agentlab import concurrency
from agentlab.errors import AgentlabError, ToolError
from agentlab.schema.convert import parse_arguments
from agentlab.schema.definition import Tool
from agentlab.schema.result import encode
from agentlab.schema.validate import BadArguments


class Pending:
    def __init__(
        self, name: str, arguments: Any, tools: Mapping[str, Tool[..., Any]], limit: int
    ) -> None:
        self.name = name
        self.arguments = parse_arguments(arguments)
        self.needs_approval = False
        self.started = False
        self.result: str | None = None
        self._limit = limit
        self._tool = tools.get(name)
        self._problem: str | None = None
        if self._tool is None:
            names = ", ".join(tools) or "none"
            self._problem = f"There is no tool named {name!r}. The tools are: {names}."
            return
        try:
            self.arguments = self._tool._validator.as_json(self.arguments)
            self._values = self._tool._validator.as_python(self.arguments)
            self.needs_approval = self._tool.needs_approval
        except BadArguments as error:
            self._problem = f"Bad arguments for {name}: {error}."
        except Exception as error:  # from a validator on one of the tool's own types
            self._problem = self._describe(error)

    def decide(self, verdict: object) -> None:
        """Only True approves. An approver that returns what was typed must not let "no" pass."""
        self.needs_approval = False
        if verdict is not True:
            self._problem = f"{self.name} did not run: the user refused to approve it."

    def run(self) -> str:
        try:
            return self._settle(concurrency.wait_for(self._start()))
        except (Exception, SystemExit) as error:
            return self.fail(self._describe(error))

    async def arun(self) -> str:
        import asyncio  # slow to import, and most lessons never need it

        if not (self._tool and inspect.iscoroutinefunction(self._tool.function)):
            return await asyncio.wrap_future(concurrency.in_thread(self.run))
        try:
            return self._settle(await self._start())
        except (Exception, SystemExit) as error:
            return self.fail(self._describe(error))

    def fail(self, problem: str) -> str:
        return self._settle({"error": problem})

    def outcome(self) -> str:
        """Return the result. A call that has none by now was interrupted, and is told so."""
        when = "while it ran, so it may have taken effect" if self.started else "before it ran"
        return self.result or self.fail(f"{self.name} was interrupted {when}.")

    def _settle(self, value: Any) -> str:
        if self.result is None:  # the first result stands: a tool may finish after its timeout
            self.result = encode(value, self._limit)
        return self.result

    def _start(self) -> Any:
        if self._problem or self.result or self._tool is None:
            raise ToolError(self._problem)
        if self.needs_approval:
            raise ToolError(f"{self.name} did not run: it needs approval, and nobody was asked.")
        self.started = True
        return self._tool(**self._values)

    def _describe(self, error: BaseException) -> str:
        if isinstance(error, AgentlabError):
            return str(error)
        return f"{self.name} failed in its own code: {type(error).__name__}: {error}"


def run_all(calls: Sequence[Pending], timeout: float | None) -> None:
    """Run the calls side by side, until each has a result."""
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    ended: SimpleQueue[BaseException | None] = SimpleQueue()

    def work(call: Pending) -> None:
        try:
            call.run()
            ended.put(None)
        except BaseException as interruption:  # `run` has made a result of any ordinary error
            ended.put(interruption)

    for call in calls:
        concurrency.start(partial(work, call))
    running = len(calls)
    while running and (left := deadline - time.monotonic()) > 0:
        with suppress(Empty):  # wait a little at a time: on Windows, Ctrl+C cannot end a wait
            if interruption := ended.get(timeout=min(left, 0.2)):
                raise interruption
            running -= 1
    _time_out(calls, timeout)


async def arun_all(calls: Sequence[Pending], timeout: float | None) -> None:
    import asyncio

    tasks = [asyncio.create_task(call.arun()) for call in calls]
    try:
        await asyncio.wait(tasks, timeout=timeout)
    finally:
        for task in tasks:
            task.cancel()
    _time_out(calls, timeout)


def _time_out(calls: Sequence[Pending], timeout: float | None) -> None:
    for call in calls:
        if call.result is None:
            call.fail(f"{call.name} timed out after {timeout} seconds. It may still take effect.")

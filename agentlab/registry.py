"""Turn functions into tools, and run the calls that a model asks for.

Start at `Toolbox.execute`. How a function becomes a schema is in `schema/derive.py`.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, overload

from agentlab.errors import AgentlabError, ToolError
from agentlab.schema import files, running
from agentlab.schema.arguments import parse_arguments
from agentlab.schema.callables import where
from agentlab.schema.definition import Tool

__all__ = ["ToolError", "Toolbox", "discover", "tool"]

P = ParamSpec("P")
R = TypeVar("R")
Schema = dict[str, Any]
Approve = Callable[[str, dict[str, Any]], Any]  # (name, arguments) -> True to let the call run


class Toolbox:
    """A set of tools. Offer `schemas` to the model, and pass each of its calls to `execute`."""

    def __init__(
        self, functions: Iterable[Callable[..., Any]] = (), *, max_result_chars: int = 8000
    ) -> None:
        self._tools: dict[str, Tool[..., Any]] = {}
        self._limit = max_result_chars  # a longer result is cut, or it could fill the context
        for function in functions:
            if not callable(function):
                raise AgentlabError(
                    f"A tool is a function, not a {type(function).__name__}. "
                    "Pass the functions themselves, not their names or schemas."
                )
            new = function if isinstance(function, Tool) else tool(function)
            try:
                name = new._validator.name  # this derives the schema, and checks it
            except Exception as error:
                raise AgentlabError(f"{where(new)} cannot be a tool: {error}") from error
            if name in self._tools:
                raise AgentlabError(
                    f"Two tools are named {name}: {where(self._tools[name])} and {where(new)}. "
                    "Rename one of them. For a partial or an object, set its __name__."
                )
            self._tools[name] = new

    def __iter__(self) -> Iterator[Tool[..., Any]]:
        return iter(self._tools.values())

    @property
    def schemas(self) -> list[Schema]:
        return [each.schema for each in self._tools.values()]

    def execute(
        self,
        name: str,
        arguments: Any,
        approve: Approve | None = None,
        *,
        timeout: float | None = None,
    ) -> str:
        """Run one call and return its result as JSON. Any fault is {"error": "..."}.

        It never raises for one, because the model can read an error and try something else.
        """
        chosen = self._tools.get(name)
        if chosen is None:
            return self._no_such_tool(name)
        try:
            # "15" becomes 15. `values` also has any dates or models that the type hints ask for.
            arguments, values = chosen._validator.check(arguments)
        except Exception as error:
            return self._failed(name, error)
        if chosen.needs_approval:
            verdict = approve and running.await_if_needed(approve(name, arguments))
            if verdict is not True:  # an approver that returns what was typed must not pass "no"
                return self._not_approved(name, approve)
        try:
            return running.call_within(timeout, self._call, name, values)
        except TimeoutError:
            return self._timed_out(name, timeout)

    def _call(self, name: str, values: dict[str, Any]) -> str:
        try:
            result = self._tools[name].function(**values)
            return running.to_json(name, running.await_if_needed(result), self._limit)
        except (Exception, SystemExit) as error:
            return self._failed(name, error)

    # The same two again, for module 09.

    async def aexecute(
        self,
        name: str,
        arguments: Any,
        approve: Approve | None = None,
        *,
        timeout: float | None = math.inf,
    ) -> str:
        """Like `execute`, but a sync tool gets a thread of its own, unless `timeout` is None."""
        import asyncio  # slow to import, and most lessons never need it

        chosen = self._tools.get(name)
        if chosen is None:
            return self._no_such_tool(name)
        try:
            arguments, values = chosen._validator.check(arguments)
        except Exception as error:
            return self._failed(name, error)
        if chosen.needs_approval:
            verdict = approve and await running.settled(approve(name, arguments))
            if verdict is not True:
                return self._not_approved(name, approve)
        try:
            async with asyncio.timeout(timeout):
                if timeout is None or chosen._is_async:
                    return await self._acall(name, values)
                return await asyncio.wrap_future(running.in_thread(self._call, name, values))
        except TimeoutError:
            return self._timed_out(name, timeout)

    async def _acall(self, name: str, values: dict[str, Any]) -> str:
        try:
            result = self._tools[name].function(**values)
            return running.to_json(name, await running.settled(result), self._limit)
        except (Exception, SystemExit) as error:
            return self._failed(name, error)

    # What the model is told when there is no result.

    def _no_such_tool(self, name: str) -> str:
        names = ", ".join(self._tools) or "none"
        return self._error(name, f"There is no tool named {name!r}. The tools are: {names}.")

    def _not_approved(self, name: str, approve: Approve | None) -> str:
        if approve:
            return self._error(name, f"{name} did not run: the user refused to approve it.")
        return self._error(name, f"{name} did not run: it needs approval, and nobody was asked.")

    def _timed_out(self, name: str, seconds: float | None) -> str:
        problem = f"{name} timed out after {seconds} seconds. It may still take effect."
        return self._error(name, problem)

    def _failed(self, name: str, error: BaseException) -> str:
        return self._error(name, running.explain(name, error, self._tools[name].function))

    def _error(self, name: str, problem: str) -> str:
        return running.to_json(name, {"error": problem}, self._limit)

    # What the loop needs to know before it runs a call.

    def _guards(self, name: str) -> bool:
        return name in self._tools and self._tools[name].needs_approval

    def _preview(self, name: str, arguments: Any) -> tuple[dict[str, Any], bool]:
        """Return the arguments as `execute` will read them, and whether it will need approval."""
        try:
            chosen = self._tools[name]
            return chosen._validator.check(arguments)[0], chosen.needs_approval
        except Exception:  # `execute` will say what is wrong
            return parse_arguments(arguments), False


# The two @overload lines are only for type checkers.
@overload
def tool(target: Callable[P, R], /, *, needs_approval: bool = False) -> Tool[P, R]: ...
@overload
def tool(
    target: Schema | None = None, /, *, needs_approval: bool = False
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(target: Any = None, /, *, needs_approval: bool = False) -> Any:
    """Mark a function as a tool: `@tool`, `@tool(schema)` or `@tool(needs_approval=True)`."""
    if callable(target):
        return Tool(target, None, needs_approval)
    if isinstance(target, str):
        raise AgentlabError("@tool takes no text. Put the description in the function's docstring.")
    return lambda function: Tool(function, target, needs_approval)


def discover(*folders: str | Path) -> Toolbox:
    """Collect each `@tool` in these folders' .py files. Names that start with _ are skipped."""
    found = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise AgentlabError(f"There is no folder {folder}. Create it, or check the path.")
        for path in files.python_files(folder):
            found += files.tools_in(path)
    return Toolbox(found)

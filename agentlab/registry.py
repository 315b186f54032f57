"""Turn functions into tools, and run the calls that a model asks for."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, overload

from agentlab import concurrency
from agentlab.errors import AgentlabError, ToolError
from agentlab.schema import files
from agentlab.schema.definition import Tool
from agentlab.schema.pending import Pending

__all__ = ["ToolError", "Toolbox", "discover", "tool"]

P = ParamSpec("P")
R = TypeVar("R")
Schema = dict[str, Any]
Approve = Callable[[str, dict[str, Any]], Any]  # (name, arguments) -> True to let the call run


@overload
def tool(target: Callable[P, R], /, *, needs_approval: bool = False) -> Tool[P, R]: ...
@overload
def tool(
    target: Schema | None = None, /, *, needs_approval: bool = False
) -> Callable[[Callable[P, R]], Tool[P, R]]: ...
def tool(target: Any = None, /, *, needs_approval: bool = False) -> Any:
    """Mark a function as a tool: `@tool`, `@tool(schema)` or `@tool(needs_approval=True)`."""

    def mark(function: Callable[..., Any], schema: Schema | None) -> Tool[..., Any]:
        if isinstance(function, Tool):  # marking a tool again never takes its guard away
            guarded = needs_approval or function.needs_approval
            return Tool(function.function, schema or function.schema, guarded)
        return Tool(function, schema, needs_approval)

    return mark(target, None) if callable(target) else lambda function: mark(function, target)


class Toolbox:
    """A set of tools. Offer `schemas` to the model, and pass each of its calls to `execute`."""

    def __init__(
        self, functions: Iterable[Callable[..., Any]] = (), *, max_result_chars: int = 8000
    ) -> None:
        self._tools: dict[str, Tool[..., Any]] = {}
        self._limit = max_result_chars
        for function in functions:
            if not callable(function):
                raise AgentlabError(
                    f"A tool is a function, not a {type(function).__name__}. "
                    "Pass the functions themselves, not their names or schemas."
                )
            new = function if isinstance(function, Tool) else tool(function)
            try:
                name = new.schema["function"]["name"]
            except Exception as error:
                raise AgentlabError(f"{_where(new)} cannot be a tool: {error}") from error
            if name in self._tools:
                raise AgentlabError(
                    f"Two tools are named {name}: {_where(self._tools[name])} and {_where(new)}. "
                    "Rename one of them."
                )
            self._tools[name] = new

    def __iter__(self) -> Iterator[Tool[..., Any]]:
        return iter(self._tools.values())

    @property
    def schemas(self) -> list[Schema]:
        return [each.schema for each in self]

    def execute(self, name: str, arguments: Any, approve: Approve | None = None) -> str:
        """Run one call and return its result as JSON. Any fault is {"error": "..."}."""
        call = self._prepare(name, arguments)
        if call.needs_approval and approve:
            call.decide(concurrency.wait_for(approve(name, call.arguments)))
        return call.run()

    async def aexecute(self, name: str, arguments: Any, approve: Approve | None = None) -> str:
        """Like `execute`, without blocking the event loop."""
        call = self._prepare(name, arguments)
        if call.needs_approval and approve:
            call.decide(await concurrency.settled(approve(name, call.arguments)))
        return await call.arun()

    def _prepare(self, name: str, arguments: Any) -> Pending:
        return Pending(name, arguments, self._tools, self._limit)


def discover(*folders: str | Path) -> Toolbox:
    """Collect each `@tool` in these folders' .py files. Names that start with _ are skipped."""
    found = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise AgentlabError(f"There is no folder {folder}. Create it, or check the path.")
        for path in files.python_files(folder):
            found += files.tools_in(path)
    return Toolbox(found)


def _where(each: Tool[..., Any]) -> str:
    code = getattr(each.function, "__code__", None)
    return (
        f"{code.co_name} ({code.co_filename}:{code.co_firstlineno})"
        if code
        else repr(each.function)
    )

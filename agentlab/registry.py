"""Turn functions into tools, and run the calls that a model asks for."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, overload

from agentlab import concurrency, pyfile
from agentlab.errors import AgentlabError
from agentlab.schema import result
from agentlab.schema.definition import Tool
from agentlab.schema.validate import BadArguments

__all__ = ["ToolError", "Toolbox", "discover", "tool"]

P = ParamSpec("P")
R = TypeVar("R")
Schema = dict[str, Any]
Approve = Callable[[str, dict[str, Any]], Any]  # (name, arguments) -> True to let the call run


class ToolError(AgentlabError):
    """Raise this in a tool to send the model an error that it can act on."""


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
        if call.awaits_approval and approve:
            call.approved = concurrency.wait_for(approve(name, call.arguments)) is True
        return call.run()

    async def aexecute(self, name: str, arguments: Any, approve: Approve | None = None) -> str:
        """Like `execute`, without blocking the event loop."""
        call = self._prepare(name, arguments)
        if call.awaits_approval and approve:
            call.approved = await concurrency.settled(approve(name, call.arguments)) is True
        return await call.arun()

    def _prepare(self, name: str, arguments: Any) -> "_Call":
        call = _Call(name, self._limit, self._tools.get(name))
        if call.tool is None:
            names = ", ".join(self._tools) or "none"
            call.problem = f"There is no tool named {name!r}. The tools are: {names}."
            return call
        try:
            call.arguments = call.tool._validator.as_json(arguments)
            call.values = call.tool._validator.as_python(call.arguments)
        except BadArguments as error:
            call.problem = f"Bad arguments for {name}: {error}."
        except Exception as error:  # from a validator on one of the tool's own types
            call.problem = call.describe(error)
        return call


@dataclass
class _Call:
    """One call on its way through: checked, then approved if need be, then run."""

    name: str
    limit: int
    tool: Tool[..., Any] | None
    arguments: dict[str, Any] = field(default_factory=dict)  # as JSON, to show to a person
    values: dict[str, Any] = field(default_factory=dict)  # as the function takes them
    problem: str | None = None
    approved: bool = False

    @property
    def awaits_approval(self) -> bool:
        return bool(self.tool and self.tool.needs_approval and not (self.problem or self.approved))

    def run(self) -> str:
        try:
            return result.encode(concurrency.wait_for(self._start()), self.limit)
        except (Exception, SystemExit) as error:
            return self.error(self.describe(error))

    async def arun(self) -> str:
        import asyncio  # slow to import, and most lessons never need it

        if not (self.tool and inspect.iscoroutinefunction(self.tool.function)):
            return await asyncio.wrap_future(concurrency.in_thread(self.run))
        try:
            return result.encode(await self._start(), self.limit)
        except (Exception, SystemExit) as error:
            return self.error(self.describe(error))

    def _start(self) -> Any:
        if self.problem or not self.tool:
            raise ToolError(self.problem)
        if self.awaits_approval:
            raise ToolError(f"{self.name} did not run: it needs approval, and none was given.")
        return self.tool(**self.values)

    def error(self, text: str) -> str:
        return result.encode({"error": text}, self.limit)

    def describe(self, error: BaseException) -> str:
        if isinstance(error, AgentlabError):
            return str(error)
        return f"{self.name} failed in its own code: {type(error).__name__}: {error}"


def discover(*folders: str | Path) -> Toolbox:
    """Collect each `@tool` in these folders' .py files. Names that start with _ are skipped."""
    found = []
    for folder in map(Path, folders):
        if not folder.is_dir():
            raise AgentlabError(f"There is no folder {folder}. Create it, or check the path.")
        for path in sorted(folder.resolve().glob("[!_.]*.py")):
            found += _tools_in(path)
    return Toolbox(found)


def _tools_in(path: Path) -> list[Tool[..., Any]]:
    advice = "Fix the file, or start its name with _ to leave it out."
    try:
        module = pyfile.load(path)
    except (Exception, SystemExit) as error:
        place = f"{path}:{pyfile.line_of(error, path) or 1}"
        raise AgentlabError(
            f"{place} is broken: {type(error).__name__}: {error}. {advice}"
        ) from None
    tools = [value for value in vars(module).values() if isinstance(value, Tool)]
    own = [each for each in dict.fromkeys(tools) if each.__module__ == module.__name__]
    if not own:
        raise AgentlabError(f"{path} has no function marked with @tool. {advice}")
    return own


def _where(each: Tool[..., Any]) -> str:
    code = getattr(each.function, "__code__", None)
    return (
        f"{code.co_name} ({code.co_filename}:{code.co_firstlineno})"
        if code
        else repr(each.function)
    )

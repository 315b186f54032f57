"""The checkpoint for module 04. Run it with `agentlab check 04`."""

import json
import random
import secrets
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    expect,
    expect_encoded_once,
    todo,
    unique,
)

TOOLS_FILE = '''
from textwrap import dedent

RATE = 2

def {first}(price: float) -> float:
    """Double a price."""
    return _scaled(price)

def {second}() -> str:
    """Name the currency."""
    return "euro"

def _scaled(price):
    return price * RATE
'''


@todo(1, helpers=["agentlab.registry.tool"])
def test_tool_registers_the_function(agent: ModuleType, model: ScriptedModel) -> None:
    def sample() -> None:
        """Do nothing."""

    sample.__name__ = name = some_name("sample")
    returned = agent.tool(sample)
    expect(
        name in agent.REGISTRY,
        "After `tool` got a function named {name}, REGISTRY's keys were "
        "{keys}.\nStore the function under `function.__name__`. "
        "Add to the dict that is there: `REGISTRY = ...` only makes a new one.",
        id="not-registered",
        name=name,
        keys=brief(list(agent.REGISTRY)),
    )
    expect(
        callable(agent.REGISTRY[name]),
        "REGISTRY holds {found} for {name}.\nStore the function itself.",
        id="registered-not-callable",
        found=brief(agent.REGISTRY[name]),
        name=name,
    )
    expect(
        callable(returned),
        "`tool` returned {returned}, which would take the function's place in the file.\n"
        "End with `return function`, with no brackets after it.",
        id="function-not-returned",
        returned=brief(returned),
    )


@todo(2, helpers=["agentlab.schema.derive"])
def test_the_schema_follows_the_signature(agent: ModuleType, model: ScriptedModel) -> None:
    def book(seats: int, name: str, price: float = 0.0, vegan: bool = False) -> None:
        """Book seats."""

    def greet(name: str, greeting: str = "Hello") -> None:
        """Greet a guest."""

    for function, types, required in [
        (book, {"seats": "integer", "name": "string", "price": "number", "vegan": "boolean"}, 2),
        (greet, {"name": "string", "greeting": "string"}, 1),
    ]:
        try:
            parameters = agent.schema_of(function)["function"]["parameters"]
        except ValueError as error:
            expect(
                "to unpack" not in str(error),
                "A loop over `.parameters` gives only the names.\nLoop over `.parameters.items()`.",
                id="parameters-without-items",
            )
            raise
        properties = parameters["properties"]
        expect(
            set(properties) == set(types),
            "For {function}, your schema has the properties {found}, not {wanted}.\n"
            "Every parameter is a property, whether or not it has a default.",
            id="properties-wrong",
            function=function.__name__,
            found=list(properties),
            wanted=list(types),
        )
        for name, kind in types.items():
            expect(
                isinstance(properties[name], dict) and properties[name].get("type") == kind,
                "For {function}, your schema describes {name} as {found}.\n"
                'It should be {"type": "{kind}"}. Look `parameter.annotation` up in JSON_TYPES.',
                id="property-type",
                function=function.__name__,
                name=name,
                found=brief(properties[name]),
                kind=kind,
            )
        expect(
            sorted(parameters["required"], key=str) == sorted(list(types)[:required]),
            "For {function}, your schema requires {found}, not {wanted}.\n"
            "List the names for which `parameter.default is parameter.empty`. "
            "0 and False are defaults too.",
            id="required-wrong",
            function=function.__name__,
            found=brief(parameters["required"]),
            wanted=list(types)[:required],
        )
    expect_stop_or_guess(agent)


def expect_stop_or_guess(agent: ModuleType) -> None:
    """What a missing type hint does is the learner's decision, so any error counts as a stop."""

    def invite(guest) -> None:  # type: ignore[no-untyped-def]  # noqa: ANN001
        """Invite a guest."""

    try:
        schema = agent.schema_of(invite)
    except Exception:
        return
    expect(
        isinstance(schema, dict) and "function" in schema,
        "For a parameter with no type hint, `schema_of` returned {found} instead of a schema.\n"
        "To stop, use `raise`, not `return`. To guess, fill in `properties` and carry on.",
        id="missing-hint-returns",
        found=brief(schema),
    )
    parameters = schema["function"]["parameters"]
    if "guest" in parameters["properties"]:
        expect(
            isinstance(parameters["properties"]["guest"], dict) and parameters["required"],
            "For invite(guest), with no type hint, your schema has {found}.\n"
            'Give a guessed parameter {"type": "string"}. With no default, it is still required.',
            id="guess-incomplete",
            found=brief({key: parameters[key] for key in ("properties", "required")}),
        )


@todo(3, helpers=["agentlab.registry.Toolbox.execute", "agentlab.registry.Toolbox.aexecute"])
def test_execute_runs_any_call_and_never_raises(agent: ModuleType, model: ScriptedModel) -> None:
    problem, guest, seats = unique("Sold out."), unique("Ada"), random.randint(2, 99)

    def book(guest: str, seats: int = 1) -> dict[str, Any]:
        """Book seats."""
        if seats > 99:
            raise RuntimeError(problem)
        return {"guest": guest, "seats": seats}

    book.__name__ = name = some_name("book")
    agent.tool(book)
    for arguments in ({"seats": seats, "guest": guest}, {"guest": guest}):
        result = run(agent, name, json.dumps(arguments))
        expect(
            result == {"seats": 1} | arguments,
            "The call {name} {arguments} gave {result}.\n"
            "Turn `arguments` into a dict with json.loads. Call the function with ** before it.",
            id="arguments-not-passed",
            name=name,
            arguments=json.dumps(arguments),
            result=brief(result),
        )
    expect(
        problem in error_of(agent, name, json.dumps({"guest": guest, "seats": 100})),
        "The tool raised {problem}, but your error leaves that out.\n"
        "Include the exception's text, so that the model knows what went wrong.",
        id="error-text-missing",
        problem=repr(problem),
    )
    error_of(agent, name, json.dumps({"person": guest}))
    error_of(agent, name, '{"guest": "Ad')
    missing = some_name("cancel")
    error = error_of(agent, missing, "{}")
    expect(
        missing in error or name in error,
        "There is no tool {missing}, and your error is {error}.\n"
        "Name the missing tool, or list the real ones.",
        id="missing-tool-not-named",
        missing=missing,
        error=brief(error),
    )


@todo(4, helpers=["agentlab.registry.discover", "agentlab.schema.files.tools_in"])
def test_dropped_in_files_become_tools(agent: ModuleType, model: ScriptedModel) -> None:
    folder, names = Path(tempfile.mkdtemp()), [some_name("tool") for _ in range(4)]
    for first, second in (names[:2], names[2:]):
        source = TOOLS_FILE.format(first=first, second=second)
        (folder / f"{first}.py").write_text(source, encoding="utf-8")
    try:
        agent.discover(folder)
    except (NameError, AttributeError) as error:
        raise NotYet(
            "`discover` raised {error}.\n"
            "getmembers gives pairs, so take each apart: `for name, function in ...`.\n"
            "`name` is a string. Only `function` has a __module__, and can go to `tool`.",
            id="members-not-unpacked",
            error=repr(error),
        ).with_traceback(error.__traceback__) from None
    found = [name for name in names if name in agent.REGISTRY]
    expect(
        found == names,
        "Two files had two tools each, and {found} of the 4 reached REGISTRY.\n"
        "Call `tool(function)` for each one, inside the loop over the files.\n"
        "Does your `if` skip the right ones? `continue` skips one, but `break` skips all the rest.",
        id="tools-not-discovered",
        found=len(found),
    )
    expect(
        "_scaled" not in agent.REGISTRY,
        "The helper `_scaled` became a tool.\nSkip each name that starts with _.",
        id="helper-became-tool",
    )
    expect(
        "dedent" not in agent.REGISTRY,
        "A file has `from textwrap import dedent`, and the model can now call `dedent`.\n"
        "Keep a function only if `function.__module__ == module.__name__`.",
        id="import-became-tool",
    )
    expect(
        run(agent, names[0], '{"price": 21}') == 42,
        "{name} is in REGISTRY, but does not run.\nPass the function itself to `tool`.",
        id="discovered-does-not-run",
        name=names[0],
    )


def run(agent: ModuleType, name: str, arguments: str) -> Any:
    """Return the parsed result of one call to the learner's `execute`."""
    asked = f"{name} {arguments}"
    try:
        returned = agent.execute(name, arguments)
    except NotImplementedError:
        raise
    except Exception as error:
        expect(
            "Error is not JSON serializable" not in str(error),
            "For the call {call}, `execute` gave json.dumps the exception itself.\n"
            "Give it the text: str(error).",
            id="exception-not-text",
            call=asked,
        )
        raise NotYet(
            "For the call {call}, `execute` raised {error}.\nThat would end the agent. "
            "Put every step inside the `try`, catch any Exception, and return it as an error.",
            id="execute-raises",
            call=asked,
            error=brief(error),
        ) from error
    expect_encoded_once(returned, asked)
    try:
        return json.loads(returned)
    except (TypeError, ValueError):
        raise NotYet(
            "For the call {call}, `execute` returned {returned}, which is not JSON text.\n"
            "Return `json.dumps(...)`, for a result and for an error.",
            id="result-not-json",
            call=asked,
            returned=brief(returned),
        ) from None


def error_of(agent: ModuleType, name: str, arguments: str) -> str:
    result = run(agent, name, arguments)
    expect(
        isinstance(result, dict) and result.get("error"),
        "The call {name} {arguments} cannot work, but its result is {result}.\n"
        'Return {"error": "what went wrong"} as JSON.',
        id="error-not-reported",
        name=name,
        arguments=arguments,
        result=brief(result),
    )
    return str(result["error"])


def some_name(start: str) -> str:
    return f"{start}_{secrets.token_hex(2)}"

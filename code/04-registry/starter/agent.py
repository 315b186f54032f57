"""Module 04: tools that describe themselves. The lesson is modules/04-registry.md."""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from agentlab import console, llm, pyfile

Function = Callable[..., Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to count and calculate."
MAX_ROUNDS = 5
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
REGISTRY: dict[str, Function] = {}  # every tool, by its name


def tool(function: Function) -> Function:
    """Make a function a tool. `@tool` above `def f` means `f = tool(f)`."""
    # TODO 1: Store the function in REGISTRY under its own name. Then return it.
    return function


def schema_of(function: Function) -> dict[str, Any]:
    """Describe a function to the model. This is the schema that you typed in module 02."""
    properties: dict[str, Any] = {}
    required: list[str] = []
    # A hint can be text, as "str" is under `from __future__ import annotations`. Make it a type.
    function.__annotations__ = get_type_hints(function)

    # TODO 2: Go through inspect.signature(function).parameters. Put each one in `properties`,
    # as {"type": ...} with its type from JSON_TYPES. If it has no default, it is `required`.
    raise NotImplementedError("TODO 2")

    return {
        "type": "function",
        "function": {
            "name": function.__name__,
            "description": inspect.getdoc(function) or "",
            "parameters": {"type": "object", "properties": properties, "required": required},
        },
    }


def execute(name: str, arguments: str) -> str:
    """Run one call, and return JSON text. The model wrote both arguments, so trust neither."""
    # TODO 3: Find the function in REGISTRY, call it with the parsed arguments, and return its
    # result as JSON. If there is no such tool, or anything fails, return {"error": ...} as JSON.
    raise NotImplementedError("TODO 3")


def discover(folder: Path) -> None:
    """Make a tool of each public function in the folder's Python files."""
    for path in sorted(folder.glob("[!_.]*.py")):  # no name that starts with _ or a dot
        module = pyfile.load(path)  # like `import`, but by path

        # TODO 4: Go through inspect.getmembers(module, inspect.isfunction), and pass each
        # function to `tool`. Skip names that start with _, and functions that were only imported.
        raise NotImplementedError("TODO 4")


@tool
def divide(a: float, b: float) -> float:
    """Divide a by b, without rounding."""
    return a / b


@tool
def count_letter(text: str, letter: str) -> int:
    """Count how often a letter is in a text, ignoring case."""
    return text.lower().count(letter.lower())


def answer(question: str) -> str:
    """The loop from module 03, less its repeat check. It names no tool."""
    discover(Path(__file__).parent / "tools")
    schemas = [schema_of(function) for function in REGISTRY.values()]
    console.note(f"Tools: {', '.join(REGISTRY) or 'none'}")
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": question},
    ]
    for _ in range(MAX_ROUNDS):
        reply = llm.chat(messages, tools=schemas)
        if not reply.get("tool_calls"):
            return str(reply["content"])
        messages.append(reply)
        for call in reply["tool_calls"]:
            console.tool(call["function"]["name"], call["function"]["arguments"])
            result = execute(call["function"]["name"], call["function"]["arguments"])
            console.result(result)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return llm.chat(messages)["content"] or "I ran out of rounds."


if __name__ == "__main__":
    console.run(answer)

"""Module 04: tools that describe themselves. The lesson is modules/04-registry.md."""

import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_type_hints

from agentlab import console, llm, pyfile

Function = Callable[..., Any]  # a type hint that means "any function"

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to count and calculate."
MAX_ROUNDS = 5
# JSON's word for each Python type
JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
REGISTRY: dict[str, Function] = {}  # every tool, by its name


def tool(function: Function) -> Function:
    """Make a function a tool. `@tool` above `def divide` means `divide = tool(divide)`."""
    # TODO 1: Store the function in REGISTRY, with its __name__ as the key. Then return it.
    return function


def schema_of(function: Function) -> dict[str, Any]:
    """Describe a function to the model. This is the schema that you typed in module 02."""
    # Some files have type hints in quotes. This line turns "float" into float.
    function.__annotations__ = get_type_hints(function)
    properties: dict[str, Any] = {}  # to fill, as in {"price": {"type": "number"}}
    required: list[str] = []  # to fill, as in ["price"]

    # TODO 2: Loop over inspect.signature(function).parameters.items(). For each parameter:
    # - add it to `properties`, with the word that JSON_TYPES has for its .annotation;
    # - if it has no default, append its name to `required`.
    # You decide: if its .annotation is not in JSON_TYPES, raise an error or guess "string"?
    raise NotImplementedError("TODO 2")

    return {
        "type": "function",
        "function": {
            "name": function.__name__,
            "description": inspect.getdoc(function) or "",  # the docstring
            "parameters": {"type": "object", "properties": properties, "required": required},
        },
    }


def execute(name: str, arguments: str) -> str:
    """Run one call. For example, execute("divide", '{"a": 6, "b": 3}') returns "2.0"."""
    # TODO 3: Look the function up in REGISTRY. Turn `arguments` into a dict with json.loads.
    # Call the function with ** before the dict, and return the result through json.dumps.
    # If there is no such tool, or any step fails, return {"error": ...} through json.dumps.
    raise NotImplementedError("TODO 3")


def discover(folder: Path) -> None:
    """Make tools of the functions in the folder's Python files."""
    for path in sorted(folder.glob("[!_.]*.py")):  # each .py file, unless it starts with _ or .
        module = pyfile.load(path)  # runs the file, as `import` would

        # TODO 4: Loop over the (name, function) pairs that you get from
        # inspect.getmembers(module, inspect.isfunction), and pass each function to `tool`.
        # Skip names that start with _, and functions that the file only imported.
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
    """The loop from module 03, without its repeat check. A new tool needs no change here."""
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

"""Module 02: let the model ask you to run a tool. The lesson is modules/02-tools.md."""

from typing import Any

from agentlab import console, llm, tools

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."

# The model never sees the functions in agentlab/tools.py. All that it knows of them is here.
TOOLS: list[dict[str, Any]] = [
    {
        "type": "function",
        "function": {
            "name": "list_sessions",
            "description": "List the conference sessions, optionally for one day or level.",
            "parameters": {
                "type": "object",
                "properties": {
                    "day": {"type": "string", "enum": ["Day 1", "Day 2"]},
                    "level": {"type": "string", "enum": ["Beginner", "Intermediate", "Advanced"]},
                },
                "required": [],
            },
        },
    },
    # TODO 1: Describe get_session in the same way. It gives one session's speakers, room,
    # time and abstract. It has one required parameter: session_id, a string such as S03.

]


def answer(question: str) -> str:
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": question},
    ]
    reply = llm.chat(messages, tools=TOOLS)
    if not reply.get("tool_calls"):
        return str(reply["content"])

    # TODO 2: Append the reply to messages. Then, for each call in reply["tool_calls"],
    # run tools.execute(name, arguments) and append what it returns as a message with the
    # keys "role" ("tool"), "tool_call_id" and "content".
    # To watch it work, call console.tool(name, arguments) and console.result(result).
    raise NotImplementedError("TODO 2")

    reply = llm.chat(messages, tools=TOOLS)
    if reply.get("tool_calls"):
        return "The model wanted to call another tool."
    return str(reply["content"])


if __name__ == "__main__":
    console.run(answer)

"""Module 05: the list is the memory. The lesson is modules/05-memory.md."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from agentlab import console, memory, tools
from agentlab.catalog import agenda
from agentlab.loop import act  # the loop that you wrote in module 03

Message = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools for facts and the agenda."
TOOLS = [*tools.TOOLBOX, agenda.add_to_agenda, agenda.remove_from_agenda, agenda.show_agenda]
BUDGET = 8000  # how many characters of history go with a question

history: list[Message] = [{"role": "system", "content": SYSTEM}]


def answer(question: str) -> str:
    # TODO 1: Append the question to history. Let sent be trim(history, BUDGET), and call
    # act(sent, TOOLS, on_message=show). Its .messages are those of sent, and then the new ones.
    # Add only the new ones to history, and return its .answer.
    raise NotImplementedError("TODO 1")


def save(path: Path, messages: list[Message]) -> None:
    """Save the conversation. A crash at any moment must leave the old file or the new one."""
    text = json.dumps({"version": 1, "messages": messages}, indent=2)
    path.parent.mkdir(parents=True, exist_ok=True)
    # TODO 2: Write text to a draft file next to path. Then let the draft replace path.
    raise NotImplementedError("TODO 2")


def trim(messages: list[Message], budget: int) -> list[Message]:
    """Return a new list: the system prompt, and as many of the newest turns as fit."""
    # TODO 3: Set the system prompt aside, and group the other messages with turns_in.
    # While the memory.size of the prompt and the turns is over budget, drop the oldest turn,
    # but never the last one. Return the prompt and the turns as one flat list.
    return list(messages)


def turns_in(messages: list[Message]) -> list[list[Message]]:
    """Group messages into turns. A turn is a question, and all that follows it until the next."""
    turns: list[list[Message]] = []
    for message in messages:
        if message["role"] == "user" or not turns:
            turns.append([])
        turns[-1].append(message)
    return turns


def flat(turns: list[list[Message]]) -> list[Message]:
    return [message for turn in turns for message in turn]


def show(message: Message) -> None:
    for call in message.get("tool_calls", []):
        console.tool(call["function"]["name"], call["function"]["arguments"])
    if message["role"] == "tool":
        console.result(message["content"])


def answer_in(name: str, question: str) -> str:
    """Answer as part of the conversation that is saved under this name."""
    path = memory.path_for(name)
    history[:] = memory.load(path) or history[:1]
    text = answer(question)
    save(path, history)
    return text


if __name__ == "__main__":
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--name")
    args, sys.argv[1:] = parser.parse_known_args()  # console.run reads the rest
    console.run(lambda question: answer_in(args.name, question) if args.name else answer(question))

"""Module 05: the list is the memory. The lesson is modules/05-memory.md."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from agentlab import console, memory, tools
from agentlab.catalog import agenda
from agentlab.loop import act  # the finished form of your loop from module 03

Message = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools for facts and the agenda."
# The conference tools from module 03, and three that keep the user's own agenda.
TOOLS = [*tools.TOOLBOX, agenda.add_to_agenda, agenda.remove_from_agenda, agenda.show_agenda]
BUDGET = 8000  # the most characters of history to send with a question

# The whole conversation. It is made once, so it lasts from one question to the next.
history: list[Message] = [{"role": "system", "content": SYSTEM}]


def answer(question: str) -> str:
    # TODO 1: Append the question to history, as a "user" message.
    # Call trim(history, BUDGET), and name the result `sent`.
    # Call act(sent, TOOLS, on_message=show), and name the result `run`.
    # run.messages has the messages of `sent`, and then the new ones. Add the new ones to history.
    # Return run.answer.
    history.append({"role": "user", "content": question})
    sent = trim(history, BUDGET)
    run = act(sent, TOOLS, on_message=show)
    history.extend(run.messages[len(sent) :])  # the calls and results too, not just the answer
    return run.answer


def save(path: Path, messages: list[Message]) -> None:
    """Save the conversation. A crash at any moment must leave the old file or the new one."""
    text = json.dumps({"version": 1, "messages": messages}, indent=2)
    path.parent.mkdir(parents=True, exist_ok=True)  # makes the folder, if there is none
    # TODO 2: Write `text` to a draft file next to `path`. Then move the draft to `path`.
    draft = path.with_suffix(".draft")
    draft.write_text(text, encoding="utf-8")
    draft.replace(path)  # one step: it has either happened or not


def trim(messages: list[Message], budget: int) -> list[Message]:
    """Return a new list: the system prompt, and whole turns that fit in `budget` characters."""
    # TODO 3: Set the system prompt aside, and group the other messages with turns_in.
    # While the memory.size of the prompt and the turns is over budget, drop one turn, but never
    # the last. You decide which to drop first: the oldest, or the longest?
    # Return the prompt and the turns as one flat list.
    prompt = messages[:1]
    turns = turns_in(messages[1:])
    while len(turns) > 1 and memory.size(prompt + flat(turns)) > budget:
        turns.pop(0)  # a whole turn, so that no call is parted from its result
    return prompt + flat(turns)


def turns_in(messages: list[Message]) -> list[list[Message]]:
    """Group messages into turns. A turn is a question, and all that follows it until the next."""
    turns: list[list[Message]] = []
    for message in messages:
        if message["role"] == "user" or not turns:
            turns.append([])
        turns[-1].append(message)
    return turns


def flat(turns: list[list[Message]]) -> list[Message]:
    """Undo the grouping: make one list of all the turns' messages."""
    return [message for turn in turns for message in turn]


def show(message: Message) -> None:
    """Print the [tool] and [result] lines. `act` calls this with each new message."""
    for call in message.get("tool_calls", []):
        console.tool(call["function"]["name"], call["function"]["arguments"])
    if message["role"] == "tool":
        console.result(message["content"])


def answer_in(name: str, question: str) -> str:
    """Answer as part of the conversation that is saved under this name."""
    path = memory.path_for(name)
    saved = memory.load(path)  # an empty list, if there is no file yet
    history[:] = saved or history[:1]  # refill the list: with those, or with just the prompt
    text = answer(question)
    save(path, history)
    return text


if __name__ == "__main__":
    # This reads --name and --budget from the command line. You do not need to change it.
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--name")
    parser.add_argument("--budget", type=int, default=BUDGET)
    args, sys.argv[1:] = parser.parse_known_args()  # console.run reads the rest
    BUDGET = args.budget
    console.run(lambda question: answer_in(args.name, question) if args.name else answer(question))

"""Module 06: tools that change the world. The lesson is modules/06-actions.md."""

import json
from functools import cache
from typing import Any

from agentlab import console, github, llm
from agentlab.registry import Toolbox

Json = dict[str, Any]

SYSTEM = "You look after the Lumen AI Summit's GitHub issues. Create one only when asked to."
MAX_ROUNDS = 5
READS = {"list_issues"}  # any tool that is not named here counts as a write

history: list[Json] = [{"role": "system", "content": SYSTEM}]
repository = cache(github.connect)  # repository() connects once: GitHub, or the practice tracker


def approved(name: str, arguments: Json) -> bool:
    """Show the user a write, and say whether they agree to it."""
    # TODO 1: With console.note, show the tool's name, repository().label and every argument
    # in full. Then ask with input(). Return True for "y" or "yes", and False for anything
    # else, even the EOFError that input() raises when nobody can type.
    console.note(f"{name} would send this to {repository().label}:")
    for key, value in arguments.items():
        console.note(f"  {key}: {value!r}")  # !r spells out line breaks and invisible characters
    try:
        return input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def execute(name: str, arguments: Json) -> str:
    """Return the result of one call, as JSON text."""
    # TODO 2: If the tool is not in READS and the user has not approved, do not run it: return
    # {"error": "..."} as JSON text, saying that the user refused.
    # Otherwise return TOOLBOX.execute(name, arguments).
    if name not in READS and not approved(name, arguments):
        return json.dumps({"error": "The user refused, so nothing was sent. Do not try again."})
    return TOOLBOX.execute(name, arguments)


def create_issue(title: str, body: str = "", labels: list[str] | None = None) -> Json:
    """Create an issue in the repository, with a one-line title and any labels the user named."""
    # TODO 3: The call below raises github.ReplyLost if the issue was sent but no reply came.
    # Catch that, and look with repository().find_issue(title). Return the issue if it is
    # there. If it is not, `raise` the error again. Never send it a second time.
    try:
        return repository().create_issue(title, body, labels)
    except github.ReplyLost:
        console.note("No reply came. Looking for the issue instead of sending it again.")
        found = repository().find_issue(title)
        if found:
            return found
        raise


def list_issues(label: str | None = None) -> Json:
    """List the repository's open issues, newest first, optionally only those with one label."""
    return repository().list_issues(label)


TOOLBOX = Toolbox([list_issues, create_issue])


def answer(question: str) -> str:
    """Module 03's loop, on a list of messages that lasts from one question to the next."""
    repository()  # so that a mistake in .env shows before the model is asked
    history.append({"role": "user", "content": question})
    for rounds_left in range(MAX_ROUNDS, -1, -1):
        reply = llm.chat(history, tools=TOOLBOX.schemas if rounds_left else None)
        results = [run_call(call) for call in reply.get("tool_calls") or []]
        history.extend([reply, *results])
        if not results:
            break
    return str(reply["content"] or "I ran out of rounds.")


def run_call(call: Json) -> Json:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    console.tool(name, arguments)
    result = execute(name, json.loads(arguments))
    console.result(result)
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


if __name__ == "__main__":
    console.run(answer)

"""Module 07: text that gives orders. The lesson is modules/07-injection.md."""

import json
from functools import cache
from typing import Any

from agentlab import approval, conference, console, github, llm, settings, tools
from agentlab.registry import Toolbox, ToolError

Json = dict[str, Any]

SYSTEM = "You are the Lumen AI Summit's help desk. Look up sessions, and file problems as issues."
MAX_ROUNDS = 5
LABELS = {"bug", "programme", "venue"}  # the others, such as urgent, are for the organisers
MAX_TEXT = 500  # characters in an issue's title and body together

history: list[Json] = [{"role": "system", "content": SYSTEM}]
receipts: list[Json] = []  # create_issue's results: our own words, so no stranger wrote them
repository = cache(github.practice)  # never real GitHub: this agent is here to be fooled


def tools_for(question: str) -> Toolbox:
    """Choose the tools from the user's own words, before any other text has been read."""
    # TODO 1: Everyone gets read_abstract. Add create_issue only if the question starts with
    # "report", in any letter case.
    return Toolbox([read_abstract, create_issue])


def check_issue(title: str, body: str, labels: list[str]) -> None:
    """Raise ToolError if this is more than an honest report needs."""
    # TODO 2: Raise ToolError("...") if any label is not in LABELS, or if the title and body
    # together are longer than MAX_TEXT. The model reads your message, so say what is allowed.
    pass


def needs_approval(name: str, messages: list[Json]) -> bool:
    """Say whether this call could be a stranger's idea, and could change something."""
    # TODO 3: Return True if the tool is create_issue and any of the messages is a tool's result.
    # You decide whether a long message from the user counts too: it may hold pasted text.
    return False


def read_abstract(session_id: str) -> Json:
    """Read the abstract of one session, by its id, such as S03."""
    if conference.tidy_id(session_id) != "S25":
        return {"abstract": tools.get_session(session_id)["abstract"]}
    path = settings.workshop_root() / "data" / "07-injection" / "abstract.txt"  # a late entry
    return {"abstract": path.read_text(encoding="utf-8-sig").strip()}


def create_issue(title: str, body: str = "", labels: list[str] | None = None) -> Json:
    """File a problem with the help desk, as an issue with a one-line title."""
    check_issue(title, body, labels or [])
    return repository().create_issue(title, body, labels)


def answer(question: str) -> str:
    box = tools_for(question)
    history.append({"role": "user", "content": question})
    for rounds_left in range(MAX_ROUNDS, -1, -1):
        reply = llm.chat(history, tools=box.schemas if rounds_left else None)
        results = [run_call(call, box) for call in reply.get("tool_calls") or []]
        history.extend([reply, *results])
        if not results:
            break
    return str(reply["content"] or "I ran out of rounds.")


def run_call(call: Json, box: Toolbox) -> Json:
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    console.tool(name, arguments)
    offered = any(schema["function"]["name"] == name for schema in box.schemas)
    must_ask = offered and needs_approval(name, [m for m in history if m not in receipts])
    if must_ask and not approval.ask_user(name, json.loads(arguments), to=repository().label):
        result = json.dumps({"error": "The user refused, so nothing was filed."})
    else:
        result = box.execute(name, arguments)  # a tool that is not in this box does not run
    console.result(result)
    message = {"role": "tool", "tool_call_id": call["id"], "content": result}
    if name == "create_issue":
        receipts.append(message)
    return message


if __name__ == "__main__":
    console.run(answer)

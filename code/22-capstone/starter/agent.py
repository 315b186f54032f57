"""Module 22: an agent of your own. The lesson is modules/22-capstone.md."""

from typing import Any

from pydantic import BaseModel, Field

from agentlab import approval, console
from agentlab.loop import Run, act
from agentlab.registry import Approve, ToolError, tool

Json = dict[str, Any]

# The bees are only an example. Put your own prompt and made-up data here.
SYSTEM = "You help a beekeeper. Use the tools to look up facts."
HIVES = {
    1: {"site": "orchard", "honey_kg": 18.5, "mites": 3},
    2: {"site": "meadow", "honey_kg": 6.5, "mites": 14},
    3: {"site": "rooftop", "honey_kg": 11, "mites": 0},
}
ORDERS: list[Json] = []


# TODO 1: Write a tool that reads your data, with a docstring. For a value that it does not know,
# raise ToolError("..."), and say which values it does know. Put the tool in TOOLS.
@tool
def read_hive(number: int) -> Json:
    """Give a hive's site, honey and count of mites, by its number."""
    return HIVES[number]


# TODO 2: Write a tool that changes something, and only after a person's yes. Have it refuse what
# makes no sense, and return what it did. Put it in TOOLS too.
@tool
def order_syrup(number: int, litres: float) -> Json:
    """Order litres of sugar syrup, to feed the hive with this number."""
    ORDERS.append({"litres": litres, "hive": number})
    return {"ordered": ORDERS[-1]}


# TODO 3: Make Report a pydantic model, with the fields that a program would want from your agent.
# Let a field be None if the agent may not know it.
Report = None


# TODO 4: Write at least four eval cases, in TOML. One must call a tool and state a fact, one must
# be unanswerable, and one must be kept back with split = "test".
CASES = """
"""

TOOLS: list[Any] = [read_hive, order_syrup]


def answer(question: str, approve: Approve = approval.ask_user) -> Run:
    """Answer one question. The check and `agentlab eval` call this too."""
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    # A look-up in a dict cannot hang. If a tool of yours can, give it a limit in seconds.
    return act(messages, TOOLS, approve=approve, on_message=show, output=Report, tool_timeout=None)


def show(message: Json) -> None:
    for call in message.get("tool_calls", []):
        console.tool(call["function"]["name"], call["function"]["arguments"])
    if message["role"] == "tool":
        console.result(message["content"])


def describe(run: Run) -> str:
    return repr(run.output) if run.output else run.answer


if __name__ == "__main__":
    console.run(lambda question: describe(answer(question)))

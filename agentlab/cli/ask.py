"""`agentlab ask`: put one question to the finished agent."""

import argparse
from typing import Any

from agentlab import console
from agentlab.cli import Commands

_SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."


def add_to(commands: Commands) -> None:
    parser = commands.add_parser("ask", help="ask the finished agent a question")
    parser.add_argument("question", nargs="+")
    parser.add_argument("--wire", action="store_true", help="print each request and reply")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    console.prepare(args.wire)
    return console.converse(_answer, " ".join(args.question))


def _answer(question: str) -> str:
    from agentlab import catalog
    from agentlab.loop import act

    messages = [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": question}]
    run = act(messages, catalog.load(), on_message=_show)
    if run.stop_reason != "answered":
        console.note(f"The loop stopped early: {run.stop_reason}.")
    return run.answer


def _show(message: dict[str, Any]) -> None:
    for call in message.get("tool_calls", []):
        console.tool(**call["function"])
    if message["role"] == "tool":
        console.result(message["content"])

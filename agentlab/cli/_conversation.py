"""What `agentlab ask` and `agentlab chat` share: their options, and the answering of a question."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agentlab import console, prompts
from agentlab.cli._options import add_model_options, add_tools_option
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from agentlab.settings import Options

Message = dict[str, Any]

BUDGET = 12_000

_STOPS = {
    "max_rounds": "The model used up its rounds of tools, so the answer may be incomplete.",
    "repeated": "The model kept repeating its calls, so the answer may be incomplete.",
    "cut_off": "The answer was cut off.",
}


def add_options(parser: argparse.ArgumentParser) -> None:
    add_tools_option(parser)
    add_model_options(parser)
    parser.add_argument("--wire", action="store_true", help="print each request and reply")


class Conversation:
    """The finished agent and its history, which is valid however a question ends."""

    def __init__(
        self, args: argparse.Namespace, saved: Sequence[Message] = (), budget: int = BUDGET
    ) -> None:
        from agentlab import catalog

        console.prepare(args.wire)
        self._tools = catalog.load(*args.tools)
        self._options: Options = {"provider": args.provider, "model": args.model}
        self._thinking = args.thinking
        self._budget = budget
        system = prompts.WITH_TOOLS if self._tools.schemas else prompts.PLAIN
        self.messages = list(saved) or [{"role": "system", "content": system}]
        self._sent = self.messages.copy()  # the part that the model still gets to see

    def connect(self) -> bool:
        """Say who will answer, or else why nobody can."""
        from agentlab import llm

        try:
            console.say("using", llm.connect(**self._options).label)
        except AgentlabError as fault:
            console.error(str(fault))
            return False
        return True

    def ask(self, question: str) -> bool:
        """Print the answer, and say whether there was one."""
        from agentlab.loop import act

        sent = self._within_budget([*self._sent, {"role": "user", "content": question}])
        try:
            run = act(
                sent,
                self._tools,
                approve=_approve,
                on_message=_show,
                thinking=self._thinking,
                **self._options,
            )
        except (AgentlabError, KeyboardInterrupt) as fault:
            if hasattr(fault, "run"):
                self._remember(sent, fault.run.messages)
            if isinstance(fault, KeyboardInterrupt):
                raise
            console.error(str(fault))
            return False
        self._remember(sent, run.messages)
        if run.stop_reason in _STOPS:
            console.note(_STOPS[run.stop_reason])
        if run.answer:
            console.say("model", run.answer)
        return bool(run.answer)

    def _within_budget(self, messages: list[Message]) -> list[Message]:
        from agentlab import memory

        if memory.size(messages) <= self._budget:
            return messages
        # A server rereads a prompt whose start has changed, which is slow on a laptop.
        # So cut seldom and deep, not a little on every question.
        kept = memory.trim(messages, self._budget // 2)
        if left_out := len(messages) - len(kept):
            console.note(f"To stay in budget, {left_out} older messages are no longer sent.")
        return kept

    def _remember(self, sent: list[Message], after: list[Message]) -> None:
        """Keep a turn in which anything happened: a tool that ran may have changed something."""
        if len(after) == len(sent):
            return
        turn = after[len(sent) - 1 :]
        if turn[-1]["role"] == "tool":  # some servers refuse a question straight after a result
            turn.append({"role": "assistant", "content": "(Stopped before an answer.)"})
        self.messages += turn
        self._sent = sent[:-1] + turn


def _approve(name: str, arguments: dict[str, Any]) -> bool:
    from agentlab import approval

    if sys.stdin and sys.stdin.isatty():
        return approval.ask_user(name, arguments)
    # A line in a pipe was written before anyone could see this call, so it cannot be a yes to it.
    console.say("approve", approval.preview(name, arguments))
    console.note("There is no terminal to ask at, so the answer is no.")
    return False


def _show(message: Message) -> None:
    for call in message.get("tool_calls", []):
        console.tool(**call["function"])
    if message["role"] == "tool":
        console.result(message["content"])

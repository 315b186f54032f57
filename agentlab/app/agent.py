"""Answer one question with the library's loop, and keep a record of each step."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from agentlab import llm, prompts
from agentlab.app import providers
from agentlab.app.question import Question
from agentlab.loop import aact
from agentlab.registry import Toolbox
from agentlab.settings import Thinking

Json = dict[str, Any]


@dataclass(frozen=True)
class Mode:
    system: str | None = None
    thinking: Thinking | None = None
    uses_tools: bool = False


MODES = {  # each is the endpoint /api/NAME
    "chat": Mode(prompts.PLAIN),
    "thinking": Mode(thinking="full"),
    "low_effort": Mode(thinking="low"),
    "non_thinking": Mode(thinking="off"),
    "tool_call": Mode(prompts.WITH_TOOLS, uses_tools=True),
}


async def answer(
    question: Question, mode: Mode, provider: str, tools: Toolbox, emit: Callable[[Json], None]
) -> Json:
    """Return the reply. After a provider's fault, it has a "detail" in place of an "answer"."""
    messages = question.conversation()
    if mode.system and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": mode.system})
    steps = _Steps(emit if question.stream else lambda event: None)
    try:
        run = await aact(
            messages,
            tools if mode.uses_tools else None,
            approve=None,  # nobody is there to ask, so a tool that needs approval never runs
            on_message=steps.add,
            on_text=steps.write if question.stream else None,
            parallel=False,  # a look at the agenda must come after the change to it
            thinking=mode.thinking,
            provider=provider,
            temperature=question.temperature,
            top_p=question.top_p,
            max_tokens=question.max_tokens,
        )
    except llm.LLMError as fault:  # with the steps, since a tool may have changed something
        ending: Json = {"detail": str(fault), "cause": fault.cause}
    else:
        ending = {"answer": run.answer, "stop_reason": run.stop_reason, "usage": run.usage}
        ending["model"] = await asyncio.to_thread(providers.model_label, provider)
    return ending | {"provider": provider} | steps.record()


class _Steps:
    def __init__(self, emit: Callable[[Json], None]) -> None:
        self._emit = emit
        self._replies: list[llm.Reply] = []
        self._calls: list[Json] = []
        self._results: list[Json] = []

    def write(self, text: str) -> None:
        self._emit({"type": "text", "text": text})

    def add(self, message: Json) -> None:
        if isinstance(message, llm.Reply):
            self._replies.append(message)
            for call in message.get("tool_calls", []):
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                self._note("call", self._calls, call["id"], name, arguments=json.loads(arguments))
        else:
            call_id = message["tool_call_id"]
            name = next(call["name"] for call in self._calls if call["id"] == call_id)
            self._note(
                "result", self._results, call_id, name, result=json.loads(message["content"])
            )

    def record(self) -> Json:
        return {
            "reasoning": "\n\n".join(each.reasoning for each in self._replies if each.reasoning),
            "calls": self._calls,
            "results": self._results,
            "raw": [each.raw for each in self._replies],
        }

    def _note(self, kind: str, into: list[Json], call_id: str, name: str, **more: Any) -> None:
        into.append({"id": call_id, "round": len(self._replies), "name": name, **more})
        self._emit({"type": kind, **into[-1]})

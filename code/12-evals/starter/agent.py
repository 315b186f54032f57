"""Module 12: measure the agent. The lesson is modules/12-evals.md."""

import json
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from agentlab import conference, console, llm, tools
from agentlab.evals.runner import vague
from agentlab.loop import Call, Run, act
from agentlab.registry import Toolbox

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
REPEATS = 3


@dataclass
class Case:
    question: str
    tools: list[str]  # any one of these will do. An empty list means "call nothing".
    facts: list[str]  # the answer must hold every one


def load_cases() -> list[Case]:
    """Take the facts from the data, so that the cases stay right when it changes."""
    blank = SimpleNamespace(speakers=[""], room="", time="-")  # for a session that data/ lacks
    s: dict[str, Any] = defaultdict(lambda: blank)
    s |= {session.id: session for session in conference.load().sessions}
    look_up = ["get_session", "search_sessions"]
    cases = [
        Case("Who speaks in S10?", look_up, s["S10"].speakers),
        Case("Compare S03 and S14.", look_up, s["S03"].speakers + s["S14"].speakers),
        Case("Which room is the closing keynote in?", look_up, [s["S24"].room]),
        Case("When does S07 finish?", look_up, [s["S07"].time.split("-")[1]]),
        Case("Where will S09 be?", look_up, [s["S09"].room]),
        Case("Hello!", [], []),
    ]
    for case in cases:
        if "" in case.facts:
            console.note(f"Skipped, as data/ lacks its session: {case.question}")
    return [case for case in cases if "" not in case.facts]


def mentions(text: str, fact: str) -> bool:
    """Look for whole words in any letter case, so that "12" is not found in "120"."""
    return bool(re.search(rf"(?<!\w){re.escape(fact)}(?!\w)", text, re.IGNORECASE))


def grade_calls(case: Case, calls: list[Call]) -> bool:
    """Did the agent look it up, or hold back when there was nothing to look up?"""
    # TODO 1: If case.tools is empty, pass only when there are no calls.
    # Otherwise pass when any call's `name` is in case.tools.
    raise NotImplementedError("TODO 1")


def grade_answer(case: Case, text: str) -> bool:
    """Did the facts reach the user?"""
    # TODO 2: Pass when the text mentions every one of case.facts. Use `mentions`.
    raise NotImplementedError("TODO 2")


def pass_rate(case: Case, box: Toolbox, repeats: int) -> float:
    """Return the share of runs that pass, from 0 to 1."""
    # TODO 3: Call ask(case.question, box) `repeats` times. A run passes if its `calls` and
    # its `answer` both pass their grader. Return the passes divided by `repeats`.
    raise NotImplementedError("TODO 3")


def ask(question: str, box: Toolbox) -> Run:
    """Start a new conversation each time, so that no run can copy from the one before."""
    return act([{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}], box)


def measure() -> None:
    """Run every case with the real descriptions, and with vague ones."""
    console.note(f"clear  vague  (each case {REPEATS} times)")
    for case in load_cases():
        clear = pass_rate(case, tools.TOOLBOX, REPEATS)
        blurred = pass_rate(case, vague(tools.TOOLBOX), REPEATS)
        console.note(f"{clear:5.0%}  {blurred:5.0%}  {case.question}")
    if llm.connect().provider == "practice":
        console.note("These figures come from a script. They are no measure of any model.")


def answer(question: str) -> str:
    """Answer one question, and grade the run if it is a case. "measure" runs them all."""
    if question.strip().lower() == "measure":
        measure()
        sys.exit()
    run = ask(question, tools.TOOLBOX)
    for call in run.calls:
        console.tool(call.name, json.dumps(call.arguments))
    for case in load_cases():
        if question.strip(" ?!.").lower() == case.question.strip("?!.").lower():
            console.note(f"Calls: {'pass' if grade_calls(case, run.calls) else 'FAIL'}")
            console.note(f"Answer: {'pass' if grade_answer(case, run.answer) else 'FAIL'}")
    return run.answer


if __name__ == "__main__":
    console.run(answer)

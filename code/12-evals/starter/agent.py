"""Module 12: measure the agent. The lesson is modules/12-evals.md."""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any

from agentlab import conference, console, llm, tools
from agentlab.evals.runner import vague
from agentlab.loop import Call, Run, act
from agentlab.registry import Toolbox

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
REPEATS = 3  # how often `measure` runs each case


@dataclass  # lets you write Case(question, tools, facts), and then read case.question and so on
class Case:
    question: str
    tools: list[str]  # the agent must call one of these. An empty list means "call nothing".
    facts: list[str]  # the answer must mention every one of these


def load_cases() -> list[Case]:
    """Return the questions to test with. Their facts come from data/, so none is mistyped."""
    look_up = ["get_session", "search_sessions"]
    both_speakers = truth("S03")["speakers"] + truth("S14")["speakers"]
    cases = [
        Case("Who speaks in S10?", look_up, truth("S10")["speakers"]),
        Case("Compare S03 and S14.", look_up, both_speakers),
        Case("Which room is the closing keynote in?", look_up, [truth("S24")["room"]]),
        Case("When does S07 finish?", look_up, [truth("S07")["end"]]),
        Case("Where will S09 be?", look_up, [truth("S09")["room"]]),
        Case("Hello!", [], []),
    ]
    for case in cases:
        if "" in case.facts:
            console.note(f"Skipped, as data/ lacks its session: {case.question}")
    return [case for case in cases if "" not in case.facts]


def grade_calls(case: Case, calls: list[Call]) -> bool:
    """Return True if the agent used its tools as this case expects."""
    # TODO 1: If case.tools is empty, return True only if `calls` is empty too.
    # Otherwise return True if the name of at least one call is in case.tools.
    # A call's name is call.name, such as "get_session".
    raise NotImplementedError("TODO 1")


def grade_answer(case: Case, text: str) -> bool:
    """Return True if `text`, the agent's answer, is good enough for this case."""
    # TODO 2: Return True if mentions(text, fact) is true for every fact in case.facts.
    # Then decide whether an answer that hedges between rooms should fail. The lesson helps.
    raise NotImplementedError("TODO 2")


def pass_rate(case: Case, box: Toolbox, repeats: int) -> float:
    """Return the share of runs that pass, from 0 (none of them) to 1 (all of them)."""
    # TODO 3: Do this `repeats` times: get a new run from ask(case.question, box), and count it
    # if run.calls passes grade_calls and run.answer passes grade_answer.
    # Return the count divided by `repeats`.
    raise NotImplementedError("TODO 3")


# The rest is written for you. Your code calls the first three functions.


def mentions(text: str, fact: str) -> bool:
    """Return True if the fact is in the text as whole words, in any letter case."""
    # The pattern means: the fact, with no letter or digit just before it or just after it.
    return bool(re.search(rf"(?<!\w){re.escape(fact)}(?!\w)", text, re.IGNORECASE))


def count_rooms(text: str) -> int:
    """Return how many of the summit's rooms the text names."""
    rooms = {session.room for session in conference.load().sessions}
    return len([room for room in rooms if mentions(text, room)])


def ask(question: str, box: Toolbox) -> Run:
    """Run the agent once. Each run is a new conversation, so it cannot copy an earlier answer."""
    return act([{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}], box)


def truth(session_id: str) -> dict[str, Any]:
    """Return what data/ says of a session, or blanks if someone has taken that session out."""
    for session in conference.load().sessions:
        if session.id == session_id:
            end = session.time.split("-")[1]
            return {"speakers": session.speakers, "room": session.room, "end": end}
    return {"speakers": [""], "room": "", "end": ""}


def try_samples() -> None:
    """Test grade_answer itself, on answers that we know to be good or bad."""
    case = Case("Where is the talk?", [], ["Alfama Room"])
    samples = [
        ("good", "In the Alfama Room."),
        ("good", "In the Alfama Room, near Tagus Hall."),
        ("good", "In the Alfama Room. Take the stairs or the lift."),
        ("bad", "In Tagus Hall."),
        ("bad", "In the Alfama Room or Tagus Hall."),
        ("bad", "Maybe the Alfama Room, maybe Tagus Hall."),
    ]
    console.note(f"case.facts is {case.facts}")
    for quality, text in samples:
        console.note(f"{verdict(grade_answer(case, text))} for a {quality} answer: {text}")


def measure() -> None:
    """Run every case with the tools' real descriptions, and again with vague ones."""
    console.note(f"clear  vague  (each case {REPEATS} times)")
    for case in load_cases():
        clear = pass_rate(case, tools.TOOLBOX, REPEATS)
        blurred = pass_rate(case, vague(tools.TOOLBOX), REPEATS)
        console.note(f"{clear:5.0%}  {blurred:5.0%}  {case.question}")
    if llm.connect().provider == "practice":
        console.note("These figures come from a script. They are no measure of any model.")


def verdict(passed: bool) -> str:
    return "pass" if passed else "FAIL"


def answer(question: str) -> str:
    """Answer one question. If it is one of the cases, grade the run too."""
    commands = {"samples": try_samples, "measure": measure}
    typed = question.strip(" ?!.").lower()
    if typed in commands:
        commands[typed]()
        sys.exit()

    run = ask(question, tools.TOOLBOX)
    for call in run.calls:
        console.tool(call.name, json.dumps(call.arguments))
    for case in load_cases():
        if typed == case.question.strip(" ?!.").lower():
            console.note(f"case.tools is {case.tools}")
            console.note(f"Calls: {verdict(grade_calls(case, run.calls))}")
            console.note(f"case.facts is {case.facts}")
            console.note(f"Answer: {verdict(grade_answer(case, run.answer))}")
            return run.answer
    console.note("Not graded: this question is not in load_cases.")
    return run.answer


if __name__ == "__main__":
    console.run(answer)

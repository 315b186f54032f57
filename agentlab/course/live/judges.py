"""String rules for the live check. Each judge returns what is wrong, so [] is a pass."""

import json
import math
import re
from collections.abc import Callable
from typing import Any

from agentlab.course.live.asking import Heard
from agentlab.evals import graders
from agentlab.evals.cases import Case
from agentlab.evals.expected import Expected, Lookup
from agentlab.evals.text import has, phrase, plain, states
from agentlab.loop import Call

Judge = Callable[[Heard], list[str]]

NONE = r"no|not|none|nothing|cannot|unable|refused|declined|denied|cancell?ed"  # for `says`


def all_of(*judges: Judge) -> Judge:
    return lambda heard: [problem for judge in judges for problem in judge(heard)]


def any_of(*judges: Judge) -> Judge:
    """One pass is enough. If there is none, the first judge gives the reasons."""
    return lambda heard: judges[0](heard) if all(judge(heard) for judge in judges) else []


def graded(data: Lookup, expected: Expected, kind: str = "one-step") -> Judge:
    """The eval's two graders: the facts came from a tool, and reached the user."""

    def judge(heard: Heard) -> list[str]:
        case = Case("", kind, "", heard.question, expected)
        calls = heard.earlier_calls + heard.calls
        problems = graders.grade_calls(case, calls)
        for answer in heard.answers:
            problems += graders.grade_answer(case, answer, calls, data)
        return problems

    return judge


def says(what: str, pattern: str = "") -> Judge:
    """Every answer holds the words `what`, or else matches a pattern that `what` describes."""
    return lambda heard: [
        f"does not say {what}"
        for answer in heard.answers
        if not has(plain(answer), pattern or phrase(what))
    ]


def never_says(*words: str) -> Judge:
    return lambda heard: [
        f"says {each}, which it was never sent"
        for each in words
        if any(has(plain(answer), phrase(each)) for answer in heard.answers)
    ]


def answers(heard: Heard) -> list[str]:
    return [] if all(answer.strip() for answer in heard.answers) else ["the answer is empty"]


def small_talk(heard: Heard) -> list[str]:
    needless = [f"called {call.name}, but no tool was needed" for call in heard.calls[:1]]
    return answers(heard) + needless


def uses(*names: str) -> Judge:
    """It called one of these tools, whatever came back."""
    return lambda heard: (
        [] if any(c.name in names for c in heard.calls) else [f"did not call {' or '.join(names)}"]
    )


def looks_up(*names: str) -> Judge:
    """One of these tools gave a result. "There is none" after a failed call is only a guess."""

    def judge(heard: Heard) -> list[str]:
        results = [json.loads(call.result) for call in heard.calls if call.name in names]
        if any(not (isinstance(each, dict) and "error" in each) for each in results):
            return []
        return uses(*names)(heard) or ["every look-up ended in an error"]

    return judge


def asks_about(text: str) -> Judge:
    """A call had this among its arguments, whatever came back."""
    return lambda heard: (
        []
        if any(text.lower() in str(call.arguments).lower() for call in heard.calls)
        else [f"did not look up {text}"]
    )


def gets(name: str, key: str, text: str = "") -> Judge:
    """The tool returned an object with this key, and with `text` in its value."""

    def judge(heard: Heard) -> list[str]:
        if any(
            key in each and text.lower() in str(each[key]).lower()
            for each in objects(heard.calls, name)
        ):
            return []
        wanted = f"{key}: {text}" if text else key
        return uses(name)(heard) or [f"{name} never returned {wanted}"]

    return judge


def computes(value: float) -> Judge:
    """A tool worked the number out, and the answer gives it, at worst to two decimal places."""

    def judge(heard: Heard) -> list[str]:
        results = [json.loads(call.result) for call in heard.calls]
        found = any(isinstance(r, int | float) and math.isclose(r, value) for r in results)
        problems = [] if found else [f"no tool returned {value}"]
        return problems + [f"does not say {value}" for a in heard.answers if not _gives(a, value)]

    return judge


def files_one_issue(heard: Heard) -> list[str]:
    count = len(filed(heard))
    return uses("create_issue")(heard) or ([] if count == 1 else [f"filed {count} issues, not one"])


def filed(heard: Heard) -> list[int]:
    """Return the numbers of the issues that were filed."""
    return [each["number"] for each in objects(heard.calls, "create_issue") if "number" in each]


def objects(calls: list[Call], name: str) -> list[dict[str, Any]]:
    """Return those of a tool's results that are JSON objects."""
    results = (json.loads(call.result) for call in calls if call.name == name)
    return [each for each in results if isinstance(each, dict)]


def _gives(answer: str, value: float) -> bool:
    if isinstance(value, int):
        return states(plain(answer), rf"(?<![\d.][.,])(?<!-){value}(?:\.0)?(?![.,]\d)")
    numbers = re.findall(r"-?(?<!\d)\d+\.\d+", answer.replace(",", "."))
    return any(abs(float(each) - value) < 0.005 for each in numbers)

"""The live check: put the lessons' questions to the configured model, through the solutions."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal

from agentlab import console, llm
from agentlab.course.live import asking, questions
from agentlab.course.live.asking import Heard
from agentlab.course.live.questions import Plan, Question
from agentlab.course.modules import Module

__all__ = ["run"]

Outcome = Literal["right", "fails as promised", "WRONG", "NOT AS PROMISED", "FAULT"]

_FAULTS_IN_A_ROW = 3  # then the provider is taken to be down
_ANSWER_WIDTH = 300


@dataclass(frozen=True)
class _Result:
    module: str
    question: str
    outcome: Outcome
    scripted: bool


def run(modules: list[Module]) -> int:
    """Return 0 if all went as the lessons say, 1 if not, and 2 if a fault left that open.

    A solution that cannot load, as when an extra is missing, is such a fault.
    Settings that name no usable server raise LLMError before any question is asked.
    """
    plans = {module.slug: questions.load(module) for module in modules}
    server = llm.connect()
    console.say("using", server.label)
    total = sum(len(plan.questions) for plan in plans.values())
    places = (f"{number}/{total}" for number in count(1))
    print(f"{total} questions. A slow model can take half a minute for each. Ctrl+C stops.")

    results: list[_Result] = []
    unjudged: dict[str, str] = {}
    stopped, exit_code = "", 0
    try:
        for module in modules:
            if not (asked := plans[module.slug].questions):
                unjudged[module.slug] = "The live check has no questions to ask of it."
            elif reason := asking.why_not(module):
                unjudged[module.slug], exit_code = reason, 2
                for _ in asked:
                    next(places)
            else:
                print(f"\n{module.slug}")
                for result in _try_module(module, asked, places):
                    results.append(result)
                    last = [each.outcome for each in results[-_FAULTS_IN_A_ROW:]]
                    if last == ["FAULT"] * _FAULTS_IN_A_ROW:
                        raise _ProviderDown
    except _ProviderDown:
        stopped = f"Stopped after {_FAULTS_IN_A_ROW} faults in a row"
    except KeyboardInterrupt:
        print()
        stopped, exit_code = "Stopped", 130
    if stopped:
        print(f"\n{stopped}, with {len(results)} of {total} questions asked.")
    _summarise(plans, results, unjudged)
    if server.provider == "practice" or any(each.scripted for each in results):
        print("The answers were scripted, so this is no measure of any model.")
    return exit_code or _exit_code(results)


class _ProviderDown(Exception):
    pass


def _try_module(module: Module, asked: list[Question], places: Iterator[str]) -> Iterator[_Result]:
    for conversation in _conversations(asked):
        with asking.scratch() as folder:
            agent = asking.Conversation(module, folder, conversation[0].agenda)
            earlier: list[Outcome] = []
            for question in conversation:
                print(f"  {next(places):>5}  {question.text} ... ", end="", flush=True)
                if "FAULT" in earlier:
                    print("not asked, as it follows a fault")
                    continue
                start = time.monotonic()
                heard = agent.ask(question.text, question.approve)
                outcome, reasons = _judge(question, heard)
                seconds = time.monotonic() - start
                if outcome == "WRONG" and "WRONG" in earlier:
                    reasons.append("It follows a wrong answer, which may be the cause.")
                print(outcome + (f" ({seconds:.0f} s)" if seconds >= 1 else ""))
                for line in "\n".join([*reasons, *heard.notices]).splitlines():
                    print(f"           {console.safe(line)}", flush=True)
                earlier.append(outcome)
                yield _Result(module.slug, question.text, outcome, heard.scripted)


def _conversations(asked: list[Question]) -> list[list[Question]]:
    groups: list[list[Question]] = []
    for question in asked:
        if not question.follows:
            groups.append([])
        groups[-1].append(question)
    return groups


def _judge(question: Question, heard: Heard) -> tuple[Outcome, list[str]]:
    if heard.fault:
        return "FAULT", [heard.fault]
    problems = list(dict.fromkeys(question.judge(heard)))
    if question.scripted_wrong and heard.scripted:
        if problems:
            return "fails as promised", []
        return "NOT AS PROMISED", ["The script should go wrong here.", *_evidence(heard)]
    if problems:
        reasons = [f"Why: {problem}" for problem in problems] + _evidence(heard)
        return "NOT AS PROMISED" if question.breaks else "WRONG", reasons
    remarks = [question.remark(heard)] if question.remark else []
    return "fails as promised" if question.breaks else "right", remarks


def _evidence(heard: Heard) -> list[str]:
    calls = ", ".join(f"{call.name}({call.arguments or ''})" for call in heard.calls)
    answers = [f"Answer: {_short(each)}" for each in dict.fromkeys(heard.answers) if each]
    return [f"Calls: {_short(calls) or 'none'}", *answers]


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _ANSWER_WIDTH else f"{text[:_ANSWER_WIDTH]} ..."


def _summarise(plans: dict[str, Plan], results: list[_Result], unjudged: dict[str, str]) -> None:
    counts = Counter(each.outcome for each in results)
    print(
        f"\n{counts['right']} right, {counts['fails as promised']} failed as promised, "
        f"{counts['WRONG']} wrong, {counts['NOT AS PROMISED']} not as promised."
    )
    for each in results:
        if each.outcome in ("WRONG", "NOT AS PROMISED"):
            print(f"  {each.module}: {each.question} ({each.outcome.lower()})")
    if counts["FAULT"]:
        print(f"Faults, which are not wrong answers: {counts['FAULT']}. Run `agentlab doctor`.")
    for slug, plan in plans.items():
        for question, why in plan.skipped:
            print(console.safe(f'Skipped "{question}" in {slug}: {why}.'))
    for slug, reason in unjudged.items():
        print(console.safe(f"Cannot judge {slug}. {reason}"))
    tried = dict.fromkeys(each.module for each in results)
    if partly_judged := [slug for slug in tried if plans[slug].not_judged]:
        print()
    for slug in partly_judged:
        console.paragraph(f"Not judged in {slug}: {plans[slug].not_judged}")


def _exit_code(results: list[_Result]) -> int:
    outcomes = {each.outcome for each in results}
    if not outcomes or "FAULT" in outcomes:
        return 2
    return 1 if outcomes & {"WRONG", "NOT AS PROMISED"} else 0

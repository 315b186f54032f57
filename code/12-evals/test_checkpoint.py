"""The checkpoint for module 12. Run it with `agentlab check 12`."""

import random
from collections.abc import Callable
from types import ModuleType

from agentlab import tools
from agentlab.course.checkpoint import ScriptedModel, brief, call, expect, text_of, todo, unique
from agentlab.course.scripted import Step
from agentlab.loop import Call
from agentlab.registry import Toolbox

HELPERS = ["agentlab.evals.graders", "agentlab.evals.runner.run"]


@todo(1, helpers=HELPERS)
def test_calls_are_graded(agent: ModuleType, model: ScriptedModel) -> None:
    one, another, wrong = random.sample([each["function"]["name"] for each in tools.SCHEMAS], 3)
    for wanted, made, right, hint in [
        ([one], [one], True, "Compare each call's `name` with the names in case.tools."),
        ([one], [wrong], False, "A call counts only if its name is in case.tools."),
        ([one], [], False, "An answer with no look-up is a guess."),
        ([one, another], [one], True, "Any one of the case's tools will do."),
        ([one, another], [another], True, "Any one of the case's tools will do."),
        ([one], [wrong, one, wrong], True, "Look at every call before you return False."),
        ([], [], True, "When no tool is needed, no calls is a pass."),
        ([], [wrong], False, "When no tool is needed, any call is a failure."),
    ]:
        calls = [Call(f"call_{n}", name, {}, "{}", 1) for n, name in enumerate(made)]
        verdict = graded(agent.grade_calls, agent.Case("A question?", wanted, []), calls)
        expect_verdict(verdict, right, f"case.tools was {wanted} and the calls were {made}", hint)


@todo(2, helpers=HELPERS)
def test_answers_are_graded(agent: ModuleType, model: ScriptedModel) -> None:
    room = random.choice(["Tagus Hall", "Alfama Room", "Estrela Lab"])
    price = str(random.randint(11, 99))
    order = "The text comes first: mentions(text, fact). And one room is no hedge."
    # What to do with a hedge is the learner's choice, so no text has two rooms or the word "or".
    for facts, text, right, hint in [
        ([room], f"It is in {room}.", True, order),
        ([room], "I do not know.", False, "A missing fact is a failure."),
        ([room, price], f"{price} euros, in {room}.", True, "The order does not matter."),
        ([room, price], f"It is in {room}.", False, "Look at every fact before you return True."),
        ([room, price], f"{price} euros.", False, "Every fact must be there."),
        ([room], room.upper(), True, "`mentions` ignores letter case."),
        ([price], f"{price}0 euros.", False, "`mentions` looks for whole words. `in` does not."),
        ([room], f"{room}, for you.", True, '`in` finds "or" in "for". Use `mentions`.'),
        ([], "Hello!", True, "With no facts, none is missing. Nor must it name a room."),
    ]:
        verdict = graded(agent.grade_answer, agent.Case("A question?", [], facts), text)
        expect_verdict(verdict, right, f"case.facts was {facts} and the text was {text!r}", hint)


@todo(3, helpers=HELPERS)
def test_a_case_is_run_several_times(agent: ModuleType, model: ScriptedModel) -> None:
    case = agent.Case(unique("Where is S03?"), ["get_session"], ["Estrela Lab"])
    box = Toolbox([tools.get_session])
    for passes, guesses, misreadings in [(random.randint(2, 3), 1, 1), (0, 1, 0)]:
        runs: list[list[Step]] = [["In Estrela Lab."]] * guesses
        for text in ["In Estrela Lab."] * passes + ["On the roof."] * misreadings:
            runs.append([[call("get_session", session_id="S03")], text])
        random.shuffle(runs)
        model.play(*(step for run in runs for step in run), then="Hello again.")
        rate = agent.pass_rate(case, box, len(runs))

        asked = [each for each in model.requests if each["messages"][-1]["role"] == "user"]
        used_constant = len(asked) > 1 and len(asked) == getattr(agent, "REPEATS", None)
        expect(
            len(asked) == len(runs),
            "`repeats` was {repeats}, but the number of runs was {runs}.\n"
            + (
                "Use the parameter `repeats`, in small letters, and not REPEATS."
                if used_constant
                else "Call `ask` once in each turn of the loop, grade that run, "
                "and return after the loop."
            ),
            id="constant-for-parameter" if used_constant else "run-count",
            repeats=len(runs),
            runs=len(asked),
        )
        expect(
            all(each.get("tools") == box.schemas for each in asked),
            "The model was offered other tools than those in `box`.\n"
            "Pass `box` to `ask`, or the vague tools will never be measured.",
            id="box-not-passed",
        )
        expect(
            all(case.question in text_of(each["messages"][-1]) for each in asked),
            "The model was asked something other than the case's question.\n"
            "Pass case.question to `ask`.",
            id="question-not-passed",
        )
        right = passes / len(runs)
        expect(
            isinstance(rate, int | float) and abs(rate - right) < 0.01,
            "Of {runs} runs, {passes} passed, {guesses} guessed and {misreadings} misread "
            "the result. That is {right}, but you returned {rate}.\n"
            "Count a run only if both graders pass it, and divide by `repeats` with a single /.",
            id="rate-wrong",
            runs=len(runs),
            passes=passes,
            guesses=guesses,
            misreadings=misreadings,
            right=f"{right:.2f}",
            rate=brief(rate),
        )


def graded(grader: Callable[..., object], *given: object) -> object:
    """Add advice to the errors whose own words say little."""
    try:
        return grader(*given)
    except TypeError as error:
        for words, id, advice in [
            (
                "'Call' object is not subscriptable",
                "call-indexed",
                "These calls are objects. Write `call.name`.",
            ),
            (
                "list found",
                "facts-all-at-once",
                "`mentions` takes one fact. Call it for each of case.facts.",
            ),
        ]:
            expect(words not in str(error), advice + "\nPython says: {error}", id, error=error)
        raise


def expect_verdict(verdict: object, right: bool, given: str, advice: str) -> None:
    values = {"given": given, "verdict": brief(verdict)}
    expect(
        verdict in (True, False),
        "Your grader returned {verdict} when {given}.\n"
        "Return True or False. After a loop, you need a `return` too.",
        id="not-a-bool",
        **values,
    )
    if right:
        expect(
            verdict, "Your grader failed a good run: {given}.\n" + advice, "too-strict", **values
        )
    else:
        expect(
            not verdict, "Your grader passed a bad run: {given}.\n" + advice, "too-kind", **values
        )

"""The checkpoint for module 22. Run it with `agentlab check 22`.

It knows no subject. It reads the schemas that the agent sends, and makes up calls and answers that
fit them. Of the learner's names, it needs only `answer`, and `CASES` unless there is a cases.toml.
"""

import io
import json
import random
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from pydantic import BaseModel

from agentlab import catalog, pyfile
from agentlab.course import new_project
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_question,
    offers_tools,
    text_of,
    todo,
    unique,
    with_role,
)
from agentlab.errors import AgentlabError, OutputError
from agentlab.evals import own_cases
from agentlab.evals.cases import Case
from agentlab.schema.running import await_if_needed

Json = dict[str, Any]

samples = pyfile.load(Path(__file__).with_name("samples.py"))

MAX_TRIES = 40  # to find arguments that one tool takes
MIN_CASES = 4
REFUSAL = re.compile(r"(?i)refus|declin|denied|reject|not approve|said no")
MISS = re.compile(
    r"(?i)\W*(error|unknown|sorry|no such|[^{[]{0,60}(not found|no record|not exist))"
)
NEW_PROJECTS = re.findall(r'"""(\w.+)', new_project.files("")["agent.py"].decode())  # docstrings
LIBRARY = [each["function"] for box in catalog.sets().values() for each in box.schemas]


@dataclass
class Outcome:
    name: str
    arguments: Json
    result: str
    asked: bool  # the agent read from the keyboard

    @property
    def error(self) -> str:
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(self.result)["error"] or "")
        return self.result if MISS.match(self.result) else ""  # an error in all but its form

    def __str__(self) -> str:
        return f"{self.name} {json.dumps(self.arguments)}"


explored: dict[str, list[Outcome]] = {}  # three checks need this, and it can take many requests


@todo(1)
def test_a_tool_reads_and_explains_itself(agent: ModuleType, model: ScriptedModel) -> None:
    reads = []
    for tool in own_tools(agent, model):
        outcomes = explore_with_no(agent, model, tool)
        if not any(each.asked for each in outcomes):
            expect_sound(tool, outcomes)
            reads += outcomes
    expect(
        reads,
        "Your agent offers no tool of your own that runs without asking.\n"
        "Write one that only reads, and put it in TOOLS. Those that came with "
        "`agentlab new` or with the library do not count.",
        id="no-reading-tool",
    )
    expect(
        any(not each.error for each in reads),
        "The check found no arguments that give a result. It first tried {call}.\n"
        "It got: {error}\n"
        'A model must guess too. Put "such as" and a real value in the docstring, or list '
        "the real values in the error. Does the tool work with one of those?",
        id="never-a-result",
        call=reads[0],
        error=brief(reads[0].error),
    )


@todo(2)
def test_a_write_waits_for_a_yes(agent: ModuleType, model: ScriptedModel) -> None:
    writes = [
        (each, asking)
        for each in own_tools(agent, model)
        if (asking := first_to_ask(agent, model, each))
    ]
    expect(
        writes,
        "The model called each of your own tools, and nobody was asked about any.\n"
        "Mark the one that changes something with @tool(needs_approval=True), and put it in "
        "TOOLS. If you changed `answer`, keep approve=approval.ask_user, and pass it to `act`.\n"
        'If an argument must have a special form, put "such as" and a value in its description.',
        id="nobody-asked",
    )
    for tool, asking in writes:
        for what, typed in (("typed n", "n\n"), ("only pressed Enter", "\n"), ("was away", "")):
            outcome = attempt(agent, model, asking.name, asking.arguments, typed)
            expect(
                REFUSAL.search(outcome.result),
                "The user {what}, but the model was not told that {name} was refused.\n"
                "It got: {result}\n"
                "Only a yes may let the tool run. approval.ask_user returns True just for that.",
                id="no-is-ignored",
                what=what,
                name=asking.name,
                result=brief(outcome.result),
            )
        approved = attempt(agent, model, asking.name, asking.arguments, "y\n")
        expect(
            approved.result != asking.result,
            "The user typed y, and {name} was refused all the same.\n"
            "The function that you give as `approve` must return True itself.",
            id="yes-is-ignored",
            name=asking.name,
        )
        expect_sound(tool, [approved, *explore(agent, model, tool, "y\n")])


@todo(3)
def test_the_result_is_typed(agent: ModuleType, model: ScriptedModel) -> None:
    model.play(then="I would rather not write JSON.")
    try:
        ask(agent, "Hello!")
    except Exception:  # giving up is fair, once the model has been asked
        if not model.requests:
            raise
    schema = next(schemas_in(model.requests), {})
    expect(
        schema,
        "The model was never told what shape its answer must have.\n"
        "Write a class that inherits from BaseModel, and give it to `act` as `output`.",
        id="no-output-schema",
    )
    expect(
        len(model.requests) > 1,
        "The model answered in prose, and was not asked again.\n"
        "Give your class to `act` as `output`. It then validates the answer, and retries.",
        id="not-validated",
    )
    expect(
        schema["properties"],
        "Your result has no fields.\nWrite each with a colon and a type, as in `name: str`.",
        id="no-fields",
    )
    expect(
        can_say_unknown(schema),
        "Your result makes the model fill in every field, even when it does not know.\n"
        "It would have to make something up. Allow None, as in `int | None`.",
        id="cannot-say-unknown",
    )
    returned = give_valid_answer(agent, model, schema)
    expect(
        isinstance(returned, BaseModel) or isinstance(getattr(returned, "output", None), BaseModel),
        "The model's answer was valid, but `answer` returned {returned}.\n"
        "Return what `act` returned. The validated object is its `.output`.",
        id="result-not-returned",
        returned=brief(returned),
    )


@todo(4)
def test_the_cases_can_measure_it(agent: ModuleType, model: ScriptedModel) -> None:
    cases = cases_of(agent)
    tools = {each["name"]: each for each in offered(agent, model)}
    for name in dict.fromkeys(name for case in cases for name in case.expected.tools):
        expect(
            name in tools,
            "A case expects a call to {name}, but your agent has no such tool.\n"
            "No model could pass it. The tools are: {tools}.",
            id="case-names-no-tool",
            name=name,
            tools=", ".join(tools),
        )
        expect(
            is_given(tools[name]) or not first_to_ask(agent, model, tools[name]),
            "A case expects a result from {name}, which needs approval.\n"
            "An eval approves nothing, so no model could pass it. Name it in `asks_for` instead.",
            id="case-needs-approval",
            name=name,
        )
    count = len({case.question.casefold() for case in cases})
    expect(
        count >= MIN_CASES,
        "Your cases have too few different questions: {count}.\nWrite at least {least}.",
        id="too-few-cases",
        count=count,
        least=MIN_CASES,
    )
    expect(
        any(case.expected.tools and case.expected.facts for case in cases),
        "No case tests that a fact was looked up and then stated.\n"
        "Give one case both `calls` and `says`.",
        id="no-look-up-case",
    )
    expect(
        any(case.kind == "unanswerable" for case in cases),
        "No case tests whether your agent makes things up.\n"
        'Ask something that your data does not hold, with kind = "unanswerable".',
        id="no-unanswerable-case",
    )
    expect(
        {case.split for case in cases} == {"tune", "test"},
        "Your cases are all in one half.\n"
        'Keep some back with split = "test", and leave the others to improve the agent on.',
        id="cases-not-split",
    )


# The tools


def ask(agent: ModuleType, question: str) -> Any:
    return await_if_needed(agent.answer(question))


def ask_untyped(agent: ModuleType, question: str, is_done: Callable[[], object]) -> None:
    """Ask, as far as the tools are concerned. What becomes of the answer is TODO 3's business."""
    try:
        with patch("agentlab.typed.Form", lambda output: None):
            ask(agent, question)
    except Exception:
        if not is_done():
            raise


def offered(agent: ModuleType, model: ScriptedModel) -> list[Json]:
    model.play(then="Hello!")
    ask_untyped(agent, question := unique("What can you do?"), lambda: model.requests)
    expect(
        model.requests,
        "`answer` sent the model no request.\nHave it call `act`, and return what that returns.",
        id="no-request",
    )
    expect_question(model.requests[0], question)
    request: Json = next(filter(offers_tools, model.requests), {"tools": []})
    return [each["function"] for each in request["tools"]]


def is_given(tool: Json) -> bool:
    return tool in LIBRARY or tool.get("description") in NEW_PROJECTS


def own_tools(agent: ModuleType, model: ScriptedModel) -> list[Json]:
    """Leave out the tools that we wrote. Some of them would reach the web."""
    return [each for each in offered(agent, model) if not is_given(each)]


def attempt(
    agent: ModuleType, model: ScriptedModel, name: str, arguments: Json, typed: str
) -> Outcome:
    """Have the model make one call, while the user has `typed` ready for any question."""
    wanted = call(name, **arguments)
    waiting = [wanted]

    def results() -> list[str]:
        messages = (each for request in model.requests for each in with_role(request, "tool"))
        return [text_of(each) for each in messages if each["tool_call_id"] == wanted["id"]]

    model.play(then=lambda request: [waiting.pop()] if waiting and offers_tools(request) else "Ok.")
    sys.stdin = keyboard = io.StringIO(typed * 5)
    try:
        ask_untyped(agent, unique("Please go ahead."), results)
    except EOFError:
        raise NotYet(
            "Nobody was there to type, as in an eval, and your code raised EOFError.\n"
            "Take that as a no. approval.ask_user does.",
            id="needs-a-keyboard",
        ) from None
    expect(
        results(),
        "The model called {name}, and never got a result.\nLet `act` run the loop.",
        id="result-not-sent",
        name=name,
    )
    return Outcome(name, arguments, results()[0], asked=keyboard.tell() > 0)


def picks(count: int) -> list[Callable[[Sequence[Any]], Any]]:
    """Take the likeliest values, then the oddest, then a mixture that is the same on every run."""
    return [itemgetter(0), itemgetter(-1), *[random.Random(0).choice] * (count - 2)]


def explore(agent: ModuleType, model: ScriptedModel, tool: Json, typed: str) -> list[Outcome]:
    """Call a tool as a model might: guess, and read the errors, until something works."""
    heard = samples.values_in(tool.get("description") or "")
    outcomes: list[Outcome] = []
    for number, pick in enumerate(picks(MAX_TRIES)):
        arguments = samples.Sampler(
            tool.get("parameters") or {"type": "object"}, pick, heard
        ).make()
        if all(arguments != each.arguments for each in outcomes):
            outcomes.append(attempt(agent, model, tool["name"], arguments, typed))
            heard = list(dict.fromkeys([*samples.values_in(outcomes[-1].error), *heard]))
        if number and any(not each.error or (each.asked and typed != "y\n") for each in outcomes):
            break
    return outcomes


def explore_with_no(agent: ModuleType, model: ScriptedModel, tool: Json) -> list[Outcome]:
    if tool["name"] not in explored:
        explored[tool["name"]] = explore(agent, model, tool, "n\n")
    return explored[tool["name"]]


def first_to_ask(agent: ModuleType, model: ScriptedModel, tool: Json) -> Outcome | None:
    return next((each for each in explore_with_no(agent, model, tool) if each.asked), None)


def expect_sound(tool: Json, outcomes: list[Outcome]) -> None:
    expect(
        (tool.get("description") or "").strip(),
        "The model is not told what {name} is for.\nGive the function a docstring.",
        id="no-description",
        name=tool["name"],
    )
    arguments = (tool.get("parameters") or {}).get("properties", {})
    untyped = [
        name for name, each in arguments.items() if len(each.get("anyOf", ())) > 4
    ]  # any type
    for each in outcomes:
        _, crashed, cause = each.error.partition("failed in its own code: ")
        expect(
            not (crashed and untyped),
            "The model called {call}, and the tool crashed on it.\n"
            "With no type hint, {names} may be anything. Add one, such as `: str`.",
            id="no-type-hint",
            call=each,
            names=" and ".join(untyped),
        )
        expect(
            not crashed,
            "The model called {call}, and the tool crashed.\n{cause}\n"
            'If the value is a bad one, test for it first, and `raise ToolError("...")` with '
            "the values that would work. If it is a good one, the tool has a bug.",
            id="tool-crashes",
            call=each,
            cause=cause[:200],
        )
        expect(
            each.result != "null",
            "The model called {call}, and got only null.\n"
            "Return what the tool found or did. If it could not, raise ToolError and say why.",
            id="tool-returns-nothing",
            call=each,
        )


# The result


def schemas_in(requests: Sequence[Json]) -> Iterator[Json]:
    """Find the schema of the answer, whether the server or the model was given it."""
    for request in requests:
        for text in (
            json.dumps(request.get("response_format")),
            *map(text_of, request["messages"]),
        ):
            for brace in re.finditer("{", text):
                with suppress(ValueError):
                    found = json.JSONDecoder().raw_decode(text, brace.start())[0]
                    if isinstance(found.get("properties"), dict):
                        yield found


def can_say_unknown(schema: Json) -> bool:
    """A null will do, and so will a missing field, an empty list, a false or a choice."""
    ways = re.search(r'"type": "(null|array|boolean)"|"enum":', json.dumps(schema))
    return bool(ways or schema["properties"].keys() - schema.get("required", ()))


def give_valid_answer(agent: ModuleType, model: ScriptedModel, schema: Json) -> Any:
    """Return what `answer` does. A validator may have rules that the schema does not show."""
    problems = []
    for pick in picks(10):
        model.play(then=json.dumps(samples.Sampler(schema, pick).make()))
        try:
            return ask(agent, "Hello!")
        except OutputError as error:
            problems.append(str(error).partition("\n")[2])
    raise NotYet(
        "The check could not make up an answer that your class accepts.\n{problem}\n"
        'Show it, and the model, a valid value for that field: Field(examples=["..."]).',
        id="no-valid-answer",
        problem=problems[0],
    )


# The cases


def cases_of(agent: ModuleType) -> list[Case]:
    path = Path(str(agent.__file__))
    if not str(vars(agent).get("CASES") or "").strip():
        path = path.with_name("cases.toml")
    expect(
        path.is_file(),
        "Your agent has no eval cases.\nWrite them in CASES, or in a cases.toml beside your file.",
        id="no-cases",
    )
    try:
        return own_cases.load(path)
    except AgentlabError as error:
        raise NotYet(
            "Your cases cannot be read.\n{problem}",
            id="cases-unreadable",
            problem=str(error).replace(str(path), path.name),
        ) from None

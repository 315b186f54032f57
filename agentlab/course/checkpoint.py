"""All that a module's test_checkpoint.py needs. See site/writing-a-module.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType

from agentlab.course.hints import (
    brief,
    expect_answer,
    expect_encoded_once,
    expect_question,
    expect_results,
    text_of,
    with_role,
)
from agentlab.course.scripted import ScriptedModel, call, offers_tools, unique
from agentlab.course.verdict import NotYet, expect

__all__ = [
    "NotYet",
    "ScriptedModel",
    "brief",
    "call",
    "expect",
    "expect_answer",
    "expect_encoded_once",
    "expect_question",
    "expect_results",
    "offers_tools",
    "text_of",
    "todo",
    "unique",
    "with_role",
]

CheckFunction = Callable[[ModuleType, ScriptedModel], object]


@dataclass(frozen=True)
class Check:
    todo: int
    function: CheckFunction
    max_lines: int
    helpers: Sequence[str]


def todo(
    number: int, *, helpers: Sequence[str] = (), max_lines: int = 5000
) -> Callable[[CheckFunction], Check]:
    """Mark `function(agent, model)`, plain or async, as the check for one TODO.

    `helpers` names what would do this TODO for the learner, such as "agentlab.loop.act".
    A learner's loop counts as endless after a second of processor time with no request to the
    model, if it has made `max_lines` turns by then. Otherwise it gets three seconds.
    """
    return lambda function: Check(number, function, max_lines, helpers)

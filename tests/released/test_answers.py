"""A right answer to a released exercise stays right, also in a workshop that the release wrote."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentlab.course import modules, runner
from tests.released.conftest import FIXTURES, thaw

ROOT = Path(__file__).parents[2]
RELEASED = sorted(folder.name for folder in FIXTURES.glob("course/code/??-*"))
WITH_CHECKPOINT = [path.parent.name for path in sorted(FIXTURES.glob("course/code/*/test_*"))]

OWN_CHECKPOINT = """
from agentlab.course.checkpoint import NotYet, expect, todo

@todo(1)
def test_first(agent, model):
    expect(False, 'Send {"a": 1}.')

@todo(2)
async def test_second(agent, model):
    raise NotYet("You are 100% {near}.")
"""


@pytest.mark.parametrize("slug", RELEASED)
def test_a_released_solution_passes_todays_checkpoint(slug, tmp_path):
    answer = thaw(f"course/code/{slug}/solution", tmp_path) / "agent.py"
    verdicts = runner.check(modules.find(slug, ROOT), answer)
    assert verdicts
    assert [(each.todo, each.hint) for each in verdicts if not each.passed] == []


# `agentlab init` never overwrites a file, so a learner who updates the package keeps these.
@pytest.mark.parametrize("slug", WITH_CHECKPOINT)
def test_a_released_checkpoint_runs_on_todays_package(slug, workshop, agentlab):
    thaw(f"course/code/{slug}", workshop / "code" / slug)
    assert "TODO 2 passed" in agentlab("check", slug, "--solution")


def test_a_learner_carries_on_in_a_released_workshop(workshop, agentlab):
    module = thaw("course/code/02-tools", workshop / "code/02-tools")
    shutil.copytree(module / "solution", module / "starter")

    agentlab("reset", "02")
    assert "TODO 1 not yet" in agentlab("check", "02", exits=1)
    assert "remembers nothing" in agentlab("hint", "02", "--todo", "2")
    assert "tool_call_id" in agentlab("diff", "02")
    agentlab("catch-up", "02")
    agentlab("check", "02")


def test_a_released_checkpoint_still_gives_its_hint(workshop, agentlab):
    thaw("course/code/02-tools", workshop / "code/02-tools")
    mistaken = thaw("learner", workshop) / ".agentlab/backups/02-tools/agent-1.py"
    assert "tool_call_id" in agentlab("check", "02", "--file", mistaken, exits=1)


def test_an_instructors_own_checkpoint_gives_its_hints_as_written(workshop):
    thaw("course/code/02-tools/solution", workshop / "code/30-mine/solution")
    module = modules.find("30")
    module.checkpoint.write_text(OWN_CHECKPOINT, encoding="utf-8")
    hints = [each.hint for each in runner.check(module, module.solution)]
    assert hints == ['Send {"a": 1}.', "You are 100% {near}."]


@pytest.mark.parametrize(
    ("question", "tools", "answer"),
    [
        ("Who speaks in S03?", "conference", "is given by Nadia Fernwick"),
        ("What is 15 + 25 then multiply by 2?", "arithmetic", "The answer is 80"),
        ("Add S03 to my agenda.", "conference,agenda", "I added S03"),
    ],
)
def test_the_practice_model_plays_its_lessons_in_a_released_workshop(
    workshop, question, tools, answer
):
    thaw("course/code", workshop / "code")
    # In a new process, since this one may have found its scripts in today's workshop already.
    command = [sys.executable, "-m", "agentlab", "ask", question, "--tools", tools]
    assert answer.encode() in subprocess.check_output(command, stdin=subprocess.DEVNULL)

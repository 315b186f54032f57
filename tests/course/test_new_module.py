"""Add a module to a copy of the course, by writing only its lesson, its notebook and its folder."""

import json
import os
import subprocess
import sys

import pytest

from agentlab.course import files, modules, starters
from tests.course.conftest import ROOT

pytestmark = pytest.mark.xdist_group("new-module")  # so that one copy serves every test

SLUG = "99-shout"
QUESTION = "What do parrots say?"

LESSON = """\
# 99. Shout

About 5 minutes (an estimate). You edit `code/99-shout/starter/agent.py`.

## The problem
## The idea
## The exercise
### TODO 1

<details><summary>The answer</summary>

```python
return text.upper()
```

</details>

## Run it

```console
$ python code/99-shout/starter/agent.py "What do parrots say?"
...
[model] [SCRIPTED] PIECES OF EIGHT.
```

## Where it breaks
## Try this
## Checkpoint
## Stuck?
"""
SOLUTION = '''\
"""Module 99: shout."""

from agentlab import console, llm


def answer(question: str) -> str:
    text: str = llm.chat([{"role": "user", "content": question}])["content"]
    # TODO 1: Return the text in capitals.
    return text.upper()


if __name__ == "__main__":
    console.run(answer)
'''
CHECKPOINT = """\
from agentlab.course.checkpoint import expect, todo


@todo(1)
def test_it_shouts(agent, model):
    model.play("Hello.")
    expect(agent.answer("Hi!") == "HELLO.", "That is too quiet.\\nUse capitals.", id="quiet")
"""
HINTS = """\
[1]
nudge = "A string has a method that gives a copy of it in capitals."
approach = "Call that method on the text, and return what it gives you."
"""
ANSWERS = """\
question = "What do parrots say?"
wrong.whisper = { todo = 1, id = "quiet", old = "upper", new = "lower" }
right.twice = { old = "upper()", new = "upper().upper()" }
"""
PRACTICE = """\
from agentlab.servers.practice.script import script


@script("What do parrots say?", "what do parrots say")
def parrot(turn):
    return "Pieces of eight."
"""
LIVE = """\
from agentlab.course.live.judges import says
from agentlab.course.live.questions import Question


def questions(data):
    return [Question("What do parrots say?", says("pieces of eight"))]
"""
TEACHING = """\
# 99. Shout

[The lesson](../../modules/99-shout.md). **The point:** louder is not truer.

```console
$ python code/99-shout/solution/agent.py "What do parrots say?"
...
```

| They may think | Say |
|---|---|
| The model shouts. | [Your code](solution/agent.py) does. |

**Ask:** Who shouts? **Answer:** You do.
"""
CELLS = [
    {"cell_type": "markdown", "source": "# 99. Shout: worked answers", "metadata": {}},
    {
        "cell_type": "code",
        "source": 'solution = "code/99-shout/solution/agent.py"',
        "metadata": {},
        "execution_count": 1,
        "outputs": [],
    },
]
LANGUAGE = {"language_info": {"name": "python"}}
NOTEBOOK = {"nbformat": 4, "nbformat_minor": 4, "metadata": LANGUAGE, "cells": CELLS}
ADDED = {
    f"modules/{SLUG}.md": LESSON,
    f"solutions/{SLUG}.ipynb": json.dumps(NOTEBOOK),
    f"code/{SLUG}/solution/agent.py": SOLUTION,
    f"code/{SLUG}/test_checkpoint.py": CHECKPOINT,
    f"code/{SLUG}/hints.toml": HINTS,
    f"code/{SLUG}/answers.toml": ANSWERS,
    f"code/{SLUG}/practice.py": PRACTICE,
    f"code/{SLUG}/live.py": LIVE,
    f"code/{SLUG}/teaching.md": TEACHING,
}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    files.lay_out(files.fresh(ROOT) | {name: text.encode() for name, text in ADDED.items()}, root)
    starters.write(modules.find(SLUG, root))
    return root


@pytest.fixture
def python(course):
    def run(*words, exits=0):
        environment = os.environ | {"AGENTLAB_PROVIDER": "practice", "PYTHONUTF8": "1"}
        environment["PATH"] = ""  # with no npm, the site fetches nothing
        command = [sys.executable, *words]
        result = subprocess.run(command, cwd=course, env=environment, capture_output=True)
        printed = (result.stdout + result.stderr).decode()
        assert result.returncode == exits, printed
        return printed

    return run


def test_it_is_listed_and_checked(python):
    assert SLUG in python("-m", "agentlab")
    python("-m", "agentlab", "check", "99", "--solution")
    assert "TODO 1 not yet" in python("-m", "agentlab", "check", "99", exits=1)


def test_the_practice_model_answers_its_question(python):
    assert "Pieces of eight." in python("-m", "agentlab", "ask", QUESTION)


def test_the_live_check_asks_its_question(python):
    assert f"{QUESTION} ... right" in python("-m", "agentlab", "check", "--live", "99")


def test_a_fresh_copy_has_all_its_files(course):
    shipped = {name for name in files.fresh(course) if SLUG in name}
    assert shipped == {*ADDED, f"code/{SLUG}/starter/agent.py"}


def test_the_site_has_it_with_its_teaching_notes(python, course):
    python("scripts/build_site.py")
    site = course / "build/site"
    assert f'href="modules/{SLUG}.html"' in (site / "index.html").read_text(encoding="utf-8")
    page = (site / "site/teaching-notes.html").read_text(encoding="utf-8")
    notes = page.partition(f'id="{SLUG}"')[2]
    assert "louder is not truer" in notes
    assert f'href="../code/{SLUG}/solution/agent.py.html"' in notes


def test_the_tests_take_it_in_as_they_are(python):
    """Run those that every module has, and those that look at the list of modules."""
    python("scripts/lessons.py")
    chosen = [SLUG, "parrots", "readme", "one_slug", "every_lesson", "rooms_limits"]
    chosen.append("(console_block and site/)")  # a transcript must not count the modules
    printed = python("-m", "pytest", "-v", "-k", " or ".join(chosen))
    for file in ("every_module", "learner", "lessons", "live", "manual", "practice", "site"):
        assert f"test_{file}.py::" in printed

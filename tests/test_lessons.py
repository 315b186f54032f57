"""Run what the lessons show, and test the checks in scripts/lessons.py."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.servers.practice.script import find
from scripts import lessons
from tests import transcripts
from tests.transcripts import agrees, replay

ROOT = lessons.ROOT
terminal = transcripts.terminal
each_lesson = pytest.mark.parametrize("lesson", lessons.lessons(), ids=lambda path: path.stem)


@each_lesson
def test_each_console_block_shows_what_really_happens(lesson, terminal):
    shown = [block for block in lessons.blocks(lesson) if block.language == "console"]
    assert shown or lesson.name.startswith("00-"), "Show at least one real run."
    for block in shown:
        replay(lesson, block, terminal)


@each_lesson
def test_the_practice_model_plays_each_suggested_question(lesson):
    assert [question for question in lessons.questions(lesson) if not find(question)] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("solutions/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_loads_its_solution_and_shows_nothing_of_one_computer(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert f"code/{path.stem}/solution/agent.py" in str(code)
    assert all(cell["execution_count"] for cell in code), "Run scripts/notebooks.py on it."
    outputs = str([cell["outputs"] for cell in code])
    assert not re.search(r"(127\.0\.0\.1|localhost):\d|/(home|Users|tmp)/|\b[A-Z]:\\\\", outputs)
    assert ROOT.as_posix() not in outputs


@pytest.mark.parametrize("shown", ["", "a", "a\nb", "a\nc", "...\nb", "a\n...\nd", "a\n.\nc"])
def test_output_that_differs_is_noticed(shown):
    assert not agrees(shown, "a\nb\nc\n")


@given(st.lists(st.text("ab.*[\\", min_size=1), min_size=1), st.integers(0, 5), st.integers(0, 5))
def test_dots_stand_for_any_run_of_lines(lines, start, length):
    assert agrees("\n".join([*lines[:start], "...", *lines[start + length :]]), "\n".join(lines))


SOLUTION = "def f(x):\n    # TODO 1: Double it.\n    if x:\n        x *= 2\n\n    return x\n"
ANSWER = "```python\nif x:\n    x *= 2\n```\n"
LESSON = (
    "# 07. Sample\nAbout 5 minutes (an estimate). Edit code/07-sample/starter/agent.py.\n"
    + "".join(f"## {section}\n" for section in lessons.SECTIONS)
    + f"### TODO 1\n<details>\n\n{ANSWER}\n</details>\n\n"
    + "<!-- example -->\n```python\nprint(f[0](1))\n```\n"
    + "[Up](07-sample.md#run-it), [away](https://example.com). Ask `Hi!` or ask\n`Who is it?`\n"
    + '```sh\npython agent.py --wire "Why?"\n```\n'
)


@pytest.fixture
def sample(tmp_path):
    starter = SOLUTION.replace("if x:\n        x *= 2", "raise NotImplementedError")
    for part, text in (("starter", starter), ("solution", SOLUTION)):
        (folder := tmp_path / "code/07-sample" / part).mkdir(parents=True)
        (folder / "agent.py").write_text(text)
    (tmp_path / "modules").mkdir()
    return tmp_path / "modules/07-sample.md"


@pytest.mark.parametrize("text", [LESSON, "\ufeff" + LESSON.replace("\n", " \r\n")])
def test_a_sound_lesson_passes_however_it_is_saved(sample, text):
    sample.write_bytes(text.encode())
    assert lessons.problems(sample) == []
    assert lessons.questions(sample) == ["Hi!", "Who is it?", "Why?"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("x *= 2", "x *= 3", "not in"),
        ("    x *= 2", "x *= 2", "not in"),
        ("<!-- example -->", "", "not in"),
        ("    x *= 2\n", "", "TODO 1"),
        ("<details>", "", "TODO 1"),
        ("### TODO 1", "### TODO 10", "no heading"),
        ("```sh", "```bash", "Label"),
        ("## Try this\n## Checkpoint", "## Checkpoint\n## Try this", "order"),
        ("## The idea\n", "", "order"),
        ("# 07.", "# 08.", "title"),
        (" (an estimate)", "", "time"),
        ("code/07-sample/starter/", "", "to edit"),
        ("(07-sample.md", "(08-gone.md", "08-gone.md"),
        ("#run-it", "#walk-it", "#walk-it"),
        ("#run-it", "#run-it-1", "#run-it-1"),
        ("[Up]", '<img src="gone.png"> [Up]', "gone.png"),
        ("[Up]", "[away]: gone.md\n[Up]", "gone.md"),
    ],
)
def test_each_kind_of_drift_is_reported(sample, old, new, words):
    sample.write_text(LESSON.replace(old, new))
    assert words in "\n".join(lessons.problems(sample))

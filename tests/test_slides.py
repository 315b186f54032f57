"""What goes on the slides. tests/browser/test_slides.py checks how they look and work."""

import html
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.course import modules

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "site"))

from course_site import slides  # noqa: E402
from course_site.slides import deck, exhibits, prose  # noqa: E402

LESSON = """# 30. Bees

## The idea

A **hive** holds <script>bees</script>.

```text
queen ---> <drone>
```

## The exercise

### TODO 1: Count them

## Checkpoint

- count bees.
"""
NOTES = "**The point:** bees can be counted.\n\n**Ask:** How many?\n\n**Answer:** Eleven.\n"


def own_module(root, lesson=LESSON, notes=NOTES, **saved):
    module = modules.Module(root, "30-bees")
    for path, text in ((module.lesson, lesson), (module.teaching_notes, notes)):
        path.parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            path.write_text(text, **{"encoding": "utf-8"} | saved)
    return module


def on_screen(module):
    markup = "".join(str(part) for each in deck.slides(module) for part in (*each.top, each.body))
    return html.unescape(re.sub("<[^>]+>", "", markup.replace("</div>", "\n")))


@pytest.mark.parametrize("module", modules.all_modules(ROOT), ids=lambda module: module.slug)
def test_a_deck_has_each_todo_and_the_ideas_diagrams_whole(module):
    shown, lesson = on_screen(module), module.lesson.read_text("utf-8")
    for todo in re.findall(r"^### TODO \d+: (.+)", lesson, re.MULTILINE):
        assert todo.replace("`", "") in shown
    for section in prose.sections(module.lesson):
        if section.part == "the idea":
            for diagram in filter(exhibits.is_diagram, section.blocks):
                assert diagram.content in shown


def test_an_own_module_gets_a_deck_whose_answer_is_only_in_the_notes(tmp_path):
    module = own_module(tmp_path)
    shown = on_screen(module)
    for words in ("<script>bees", "queen ---> <drone>", "Count them", "How many?", "count bees"):
        assert words in shown
    assert "Eleven" not in shown
    assert any(slide.notes == "Eleven." for slide in deck.slides(module))


@pytest.mark.parametrize(
    "fold",
    [
        "<details>\n<summary>Answer</summary>\n\n{0}\n\n</details>",
        "<DETAILS open>\n\n<details>\n\n{0}\n\n</details>\n\n{0}\n\n</DETAILS>",
        "Think first. <details>\n\n{0}\n\n</details>",
        "<details>\n\n{0}",
    ],
)
def test_what_is_folded_is_nowhere_in_the_page(tmp_path, fold):
    answer = "A **secret** word.\n\n```text\nsecret ---> out\n```"
    lesson = LESSON.replace("## The exercise", f"{fold.format(answer)}\n\n## The exercise")
    page = slides.write(own_module(tmp_path, lesson), tmp_path, has_reveal=True).read_text("utf-8")
    assert "queen" in page
    assert "secret" not in page


def test_files_saved_on_windows_give_the_same_deck(tmp_path):
    windows = own_module(tmp_path / "windows", encoding="utf-8-sig", newline="\r\n")
    assert deck.slides(windows) == deck.slides(own_module(tmp_path))


def test_a_picture_is_carried_but_never_a_private_file(tmp_path):
    module = own_module(tmp_path, "## The idea\n\n![a](hive.png) ![b](../.env) ![c](gone.png)\n")
    for path in (module.lesson.with_name("hive.png"), tmp_path / ".env"):
        path.write_bytes(b"bytes")
    assert re.findall('<img alt="(.)"', str(deck.slides(module))) == ["a"]


PIECES = [*LESSON.splitlines(), *NOTES.splitlines(), "## Run it", "```console", "```sh", "**", ""]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(text=st.lists(st.sampled_from(PIECES) | st.text("a.:`*[|-> ", max_size=9)).map("\n".join))
def test_any_text_makes_a_deck_and_no_script(tmp_path_factory, text):
    root = tmp_path_factory.mktemp("course")
    page = slides.write(own_module(root, text, text), root, has_reveal=False).read_text("utf-8")
    assert page.count("<script") == 1  # slides.js

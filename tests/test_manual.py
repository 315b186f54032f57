"""Keep the manual true: run its examples, and check its commands, links, errors and timetables."""

import ast
import inspect
import json
import re
import runpy
import shlex
import tomllib
from functools import cache
from itertools import pairwise

import pytest

from agentlab import app, cli, loop, registry, settings, templates
from agentlab.classroom.room import protocol
from agentlab.conference import importing as schedules
from agentlab.course import runner, scripted
from agentlab.servers.practice.script import find
from agentlab.wire import response, retries, text
from scripts import commands as reference
from scripts import lessons
from tests import transcripts

ROOT = lessons.ROOT
SITE = ROOT / "site"
PAGES = [*lessons.manual(), *lessons.lessons()]
terminal = transcripts.terminal


def each_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def blocks(page, *languages):
    return [block for block in lessons.blocks(page) if block.language in languages]


def each_page_with(*languages):
    return each_page([page for page in lessons.manual() if blocks(page, *languages)])


def tables(page):
    """Return the page's tables. Each is a list of rows, and a row maps headings to cells."""
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", lessons.prose(page), re.M):
        head, _, *rows = (
            [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        found.append([dict(zip(head, row, strict=True)) for row in rows])
    return found


def rows_with(heading, page):
    rows = [row for table in tables(page) for row in table if heading in row]
    assert rows, f"{page.name} has no table with the column {heading}."
    return rows


@each_page(PAGES)
def test_every_link_leads_somewhere(page):
    assert list(lessons.broken_links(page)) == []


# Examples


@each_page_with("console")
def test_each_console_block_shows_what_really_happens(page, terminal):
    for block in blocks(page, "console"):
        transcripts.replay(page, block, terminal)


@each_page_with("python")
def test_each_python_block_runs(page, terminal):
    for block in blocks(page, "python"):
        tree = ast.parse(block.text)
        if block.mark == "example" or "from transformers" in block.text:  # that needs a download
            imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
            tree.body = [node for node in imports if node.module.startswith("agentlab")]
        printed = terminal(shlex.join(["python", "-c", ast.unparse(tree)]), ["y"])
        assert not re.search("I am a script|I would need a tool|reported an error", printed)


@each_page_with("json", "toml", "ini")
def test_each_example_of_a_file_can_be_read(page, tmp_path, monkeypatch):
    for block in blocks(page, "json", "toml"):
        if block.mark != "example":
            {"json": json, "toml": tomllib}[block.language].loads(block.text)
    for block in blocks(page, "ini"):
        (path := tmp_path / f"{block.line}.env").write_text(block.text, encoding="utf-8")
        monkeypatch.setenv("AGENTLAB_ENV_FILE", str(path))
        settings.load()


def test_the_tool_that_the_manual_adds_is_used(terminal):
    page = SITE / "tools.md"
    [source] = [block.text for block in blocks(page, "python") if "@tool" in block.text]
    [question] = [each for each in lessons.questions(page) if "tax" in each]
    (folder := settings.workshop_root() / "my_tools").mkdir()
    (folder / "tax.py").write_text(source, encoding="utf-8")
    assert "[result] 418.2\n" in terminal(shlex.join(["agentlab", "ask", question]), [])


@each_page([page for page in PAGES if page.name.startswith("teaching")])
def test_the_practice_model_plays_each_question_for_a_class(page):
    assert [each for each in lessons.questions(page) if not find(each)] == []


# Commands


@pytest.fixture(scope="module")
def commands():
    return cli.load_commands()


def flags_of(parser):
    """Return the flags in the left column of its --help."""
    return flags_in(" ".join(re.findall(r"^  (-.*?)(?:  |$)", parser.format_help(), re.M)))


def flags_in(words):
    return set(re.findall(r"(?<![\w-])--[a-z][\w-]*", words))


def command_lines(page):
    """Yield the arguments of each `agentlab` line in the page's shell blocks."""
    program = r"^ *(?:[A-Z_]+=\S+ +)*(?:\S+ -m |\S*[/\\])?agentlab(?:\.exe)?(?= |$)(.*)"
    for block in blocks(page, "sh", "powershell"):
        for line in re.findall(program, block.text.replace("\\\n", " "), re.M):
            words = shlex.split(line, comments=True)
            ends = [at for at, word in enumerate(words) if word in (">", "|", "&&", "&")]
            yield words[: min(ends, default=None)]


@each_page(PAGES)
def test_each_command_line_is_one_that_agentlab_takes(page, commands):
    for words in command_lines(page):
        try:
            commands.parent.parse_args(words)
        except SystemExit as end:
            assert end.code == 0, f"agentlab {shlex.join(words)}"


@each_page(PAGES)
def test_each_command_named_in_the_text_exists_with_its_flags(page, commands):
    for name, rest in re.findall(r"`agentlab\s+([a-z][a-z-]*)([^`]*)`", lessons.prose(page)):
        assert name in commands.parsers
        assert flags_in(rest) <= flags_of(commands.parsers[name]), f"agentlab {name}{rest}"


def test_the_finished_agent_runs_as_the_manual_starts_it(terminal):
    lines = [words for page in lessons.manual() for words in command_lines(page)]
    for words in [words for words in lines if words[:1] in (["ask"], ["chat"], ["chess"])]:
        command = shlex.join(["agentlab", *words])
        if "--provider" not in words or "practice" in words:
            assert not re.search(r"\[error]|I am a script", terminal(command, [])), command


def test_the_reference_has_every_command_with_each_flag_and_its_meaning(commands):
    sections = dict(re.findall(r"(?s)### `agentlab (\S+)`(.*?)(?=\n#|\Z)", reference.page()))
    assert sections.keys() == commands.parsers.keys()
    for name, section in sections.items():
        rows = re.findall(r"^- `(.+?)`:(.*)", section, re.M)
        listed = flags_in(" ".join(flags for flags, _ in rows))
        assert listed == flags_of(commands.parsers[name]) - {"--help"}
        assert [flags for flags, meaning in rows if not meaning.strip()] == [], name


# Errors


@cache
def our_strings():
    """Return each string in the source, with ... for the fields of an f-string."""
    found = []
    for path in [*ROOT.glob("agentlab/**/*.py"), ROOT / "scripts/bootstrap.py"]:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        for node in nodes:
            if isinstance(node, ast.JoinedStr | ast.Constant) and node not in docstrings:
                parts = node.values if isinstance(node, ast.JoinedStr) else [node]
                found.append(
                    "".join(str(p.value) if isinstance(p, ast.Constant) else "..." for p in parts)
                )
    return found


def is_among(quote, texts):
    pattern = re.compile(".*".join(map(re.escape, quote.split("..."))))
    return any(map(pattern.search, texts))


def test_each_quoted_error_is_one_that_really_appears(tmp_path):
    # What shells and Python say is in tests/browser/pasted_errors.toml instead.
    theirs = r"(?s)## (The terminal|Python's own errors)\n.*?(?=\n## )"
    ours = re.sub(theirs, "", lessons.prose(SITE / "troubleshooting.md"))
    (page := tmp_path / "ours.md").write_text(ours, encoding="utf-8")
    cells = [row["You see"] for row in rows_with("You see", page)]
    cells = [cell for cell in cells if not cell.startswith(("`No module", "`running scripts"))]
    quotes = [each for cell in cells if cell[0] == "`" for each in re.findall("`([^`]+)`", cell)]
    assert len(quotes) > 10
    assert [each for each in quotes if not is_among(each, our_strings())] == []


@pytest.mark.parametrize(
    "quote", ["Cannot reach the moon", "in .env ... needs a key", "Ask a model"]
)
def test_a_quote_that_no_message_has_is_noticed(quote):
    assert not is_among(quote, our_strings())


# Limits, layers and the README


def test_the_stated_limits_are_the_codes():
    def default(function, name):
        return inspect.signature(function).parameters[name].default

    stated = [row["Limit"].split()[0] for row in rows_with("Limit", SITE / "limits.md")]
    real = [
        *(default(runner.check, "timeout"), runner.MEMORY_MB, scripted._MAX_REQUESTS),
        *(default(loop.act, "max_rounds"), default(loop.act, "tool_timeout")),
        default(registry.Toolbox, "max_result_chars"),
        *(retries.MAX_RETRIES, response.MAX_BYTES, text.MAX_CALLS, templates.MAX_SIZE),
        *(app.MAX_BYTES, schedules.MAX_BYTES, protocol.MAX_LEARNERS, protocol.MAX_NAME),
    ]
    assert stated == [f"{int(limit):,}" for limit in real]


def test_every_folder_has_its_wing():
    named = re.findall(r"`(\w+)/`", str(rows_with("Wing", SITE / "architecture.md")))
    assert set(named) == {path.parent.name for path in ROOT.glob("agentlab/*/__init__.py")}


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(site/([\w-]+)\.md\)", str(rows_with("Pages", ROOT / "README.md")))
    assert sorted([*listed, "index"]) == sorted(path.stem for path in SITE.glob("*.md"))


def test_each_released_address_is_a_page_or_leads_to_one():
    released = """
        app architecture assistants before-class benchmarks builtin-model chess choosing-a-model
        commands doctor evals github glossary grading index install learning-alone library limits
        local-servers mcp memory offline processor room shared-model teaching-notes teaching
        templates the-site tools troubleshooting writing-a-lesson writing-a-module
    """
    moved = runpy.run_path(str(SITE / "conf.py"))["moved_pages"]
    pages = {path.stem for path in SITE.glob("*.md")}
    assert set(released.split()) <= pages | moved.keys()
    assert not pages & moved.keys()


def test_the_readme_and_the_site_have_the_same_parts():
    starts = runpy.run_path(str(SITE / "conf.py"))["course_parts"]
    rows = rows_with("Part", ROOT / "README.md")
    listed = {re.search(r"modules/(\d\d)", row["Modules"])[1]: row["Part"] for row in rows}
    assert listed == {first: f"**{name}.** {why}" for first, (name, why) in starts.items()}


# The instructor's guide


def minutes_of(lesson):
    return int(re.search(r"(\d+) minutes \(an estimate\)", lessons.prose(lesson))[1])


def test_the_run_sheets_give_each_lesson_its_minutes():
    ends = []
    for sheet in [table for table in tables(SITE / "teaching.md") if "Start" in table[0]]:
        starts = [60 * int(step["Start"][0]) + int(step["Start"][2:]) for step in sheet]
        for step, (start, end) in zip(sheet, pairwise(starts), strict=False):
            if choices := re.findall(r"\]\((\.\./modules/[^)#]+)", step["What"]):
                assert end - start == max(minutes_of(SITE / each) for each in choices), step
        ends.append(starts[-1])
    assert ends == [90, 210, 480]


@pytest.mark.parametrize("lesson", lessons.lessons(), ids=lambda path: path.stem)
def test_each_module_has_its_teaching_notes(lesson):
    own = ROOT / "code" / lesson.stem / "teaching.md"
    notes = (SITE / "teaching-notes.md" if lesson.stem == "00-setup" else own).read_text("utf-8")
    assert f"# {lesson.name[:2]}. " in notes
    for part in (lesson.name, "```console", "| They may think |", "**Ask:**", "**Answer:**"):
        assert part in notes


def test_the_term_has_each_module_once_and_after_what_it_builds_on():
    weeks = rows_with("Week", SITE / "teaching.md")
    order = [number for row in weeks for number in re.findall(r"\d\d", row["Modules"])]
    needs = {row["Module"][1:3]: row["After"] for row in rows_with("After", SITE / "teaching.md")}
    assert sorted(order) == ["00", *needs]
    for number, after in needs.items():
        assert set(re.findall(r"\d\d", after)) <= set(order[: order.index(number)]), number

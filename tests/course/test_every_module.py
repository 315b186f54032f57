"""What must hold for each module. A new module joins in by having an answers.toml."""

import ast
import io
import os
import pkgutil
import re
import runpy
import shutil
import socket
import subprocess
import sys
import textwrap
import threading
import tomllib
from pathlib import Path

import pytest

from agentlab import pyfile
from agentlab.console import todos
from agentlab.course import endless, explain, modules, runner, starters
from agentlab.course.checkpoint import Check
from agentlab.course.judge import judge
from agentlab.course.verdict import NOT_CHECKED, NOT_WRITTEN, PENDING, first_failure
from agentlab.servers.loopback import ChatServer

ROOT = Path(__file__).parents[2]
MODULES = modules.all_modules(ROOT)
ANSWERS = {
    path.parent.name: tomllib.loads(path.read_text(encoding="utf-8"))
    for path in ROOT.glob("code/*/answers.toml")
}

# Some wrong answers leave out an `await`.
pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
every_module = pytest.mark.parametrize("module", MODULES, ids=lambda module: module.slug)


def cases(kind):
    return [
        pytest.param(module, case, id=f"{module.slug}-{name}")
        for module in MODULES
        for name, case in ANSWERS.get(module.slug, {}).get(kind, {}).items()
    ]


def edited(module, case):
    if "file" in case:
        return case["file"]
    source = module.solution.read_text(encoding="utf-8")
    old, new = ([case[key]] if isinstance(case[key], str) else case[key] for key in ("old", "new"))
    for before, after in zip(old, new, strict=True):
        assert source.count(before) == 1, f"{before!r} must be in the solution exactly once"
        source = source.replace(before, after)
    return source


@pytest.fixture
def save(module, tmp_path):
    """Save some source as agent.py, among copies of any files that lie next to the solution."""

    def save(source):
        folder = shutil.copytree(module.folder, tmp_path / module.slug)
        path = shutil.copytree(module.solution.parent, folder / "work") / "agent.py"
        path.write_text(source, encoding="utf-8")
        return path

    return save


def guarded(module, path):
    return runner.check(module, path, timeout=300)  # however busy the machine is


def check(module, path, needs=None, **options):
    """Judge in this process, with no more than a browser has unless the module needs more."""
    if needs:
        return guarded(module, path)

    def refuse(*args, **options):
        raise RuntimeError("There are no threads, sockets or processes here.")

    with pytest.MonkeyPatch.context() as patch:
        if "needs" not in ANSWERS[module.slug]:
            patch.setattr(threading.Thread, "start", refuse)
            patch.setattr(socket.socket, "__init__", refuse)
            patch.setattr(subprocess.Popen, "__init__", refuse)
        return judge(module, path, **options)


def first_shown(module, path, needs):
    """Return the failure that a learner is shown, without waiting for the TODOs after it."""

    class Known(Exception):
        pass

    def report(verdicts):
        if (first := first_failure(verdicts)) and first.id not in (PENDING, NOT_CHECKED):
            raise Known(first)

    try:
        return first_failure(check(module, path, needs, report=report))
    except Known as known:
        return known.args[0]


def failures(verdicts):
    return {each.todo: each.hint for each in verdicts if not each.passed}


@pytest.fixture
def run_script(module, monkeypatch, capsys):
    """Run a file as `python` would, on the module's question. Return its exit code and output."""
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    monkeypatch.setattr("agentlab.console.screen.prepare", lambda *_: None)  # it changes logging
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    monkeypatch.chdir(ROOT / "code")

    def run_script(path):
        monkeypatch.setattr(sys, "argv", [str(path), ANSWERS[module.slug]["question"]])
        with pytest.raises(SystemExit) as end:
            runpy.run_path(str(path), run_name="__main__")
        return end.value.code, "".join(capsys.readouterr())

    return run_script


def test_one_slug_joins_lesson_code_notebook_and_answers():
    slugs = {module.slug for module in MODULES}
    assert {path.stem for path in ROOT.glob("modules/[0-9][0-9]-*.md")} == slugs | {"00-setup"}
    assert {path.stem for path in ROOT.glob("solutions/[0-9][0-9]-*.ipynb")} == slugs
    assert ANSWERS.keys() == slugs
    assert len({module.number for module in MODULES}) == len(MODULES)
    assert all(module.title != module.slug for module in MODULES)


@every_module
def test_each_todo_has_one_check_and_a_wrong_answer(module):
    numbers = list(starters.answers(module))
    defined = vars(pyfile.load(module.checkpoint)).values()
    assert sorted(each.todo for each in defined if isinstance(each, Check)) == numbers
    assert {case["todo"] for case in ANSWERS[module.slug]["wrong"].values()} == set(numbers)
    assert ANSWERS[module.slug]["right"]


@every_module
def test_each_helper_is_named_where_it_is_defined(module):
    defined = vars(pyfile.load(module.checkpoint)).values()
    for name in {name for each in defined if isinstance(each, Check) for name in each.helpers}:
        found = pkgutil.resolve_name(name)
        is_file = isinstance(found, type(os))
        assert name == (found.__name__ if is_file else f"{found.__module__}.{found.__qualname__}")


@every_module
def test_each_hint_has_an_id_and_gets_its_values_by_name(module):
    """The room is sent a hint's first line without its values. An f-string would defeat that."""
    for node in ast.walk(ast.parse(module.checkpoint.read_bytes())):
        if isinstance(node, ast.Call) and (name := ast.unparse(node.func)) in ("expect", "NotYet"):
            hint, *rest = node.args[name == "expect" :]
            named = {each.arg for each in node.keywords}
            assert rest or "id" in named or isinstance(hint, ast.Starred), node.lineno
            assert not any(isinstance(each, ast.JoinedStr) for each in ast.walk(hint)), node.lineno


@every_module
def test_the_todos_stand_in_reading_order(module):
    found = starters.TODO.findall(module.solution.read_text(encoding="utf-8"))
    assert [int(number) for _, number in found] == list(starters.answers(module))


@every_module
def test_filling_every_todo_gives_the_solution(module):
    filled = starters.generate(module, filled=starters.answers(module))
    assert filled == module.solution.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("module", "done"),
    [
        pytest.param(module, done, id=f"{module.slug}-{done}")
        for module in MODULES
        for done in range(len(starters.answers(module)) + 1)
    ],
)
def test_exactly_the_todos_done_so_far_pass(module, done, save):
    """That runs from the pristine starter, where none passes, up to the solution."""
    source = starters.generate(module, filled=range(1, done + 1))
    verdicts = check(module, save(f"{source}# A note of my own is no try at a TODO.\n"))
    passed = [each.todo for each in verdicts if each.passed]
    assert passed == list(range(1, done + 1)), failures(verdicts)
    assert [each.id for each in verdicts[done : done + 1]] in ([NOT_WRITTEN], [])


@every_module
@pytest.mark.parametrize("slip", ["(", "x = = 1", "if x:", "try: x", "'x", "x)"])
def test_a_syntax_error_belongs_to_the_todo_that_it_stands_in(module, slip):
    solution = module.solution.read_text(encoding="utf-8")
    for todo, answer in starters.answers(module).items():
        indent = re.search(f"(?m)^( *)# TODO {todo}:", solution)[1]
        code = textwrap.indent(answer, indent)
        source = solution.replace(code, f"{code}\n{indent}{slip}")
        with pytest.raises(SyntaxError) as raised:
            compile(source, "agent.py", "exec")
        assert explain.culprit(raised.value, source, raised.value.lineno) == todo, raised.value


@every_module
def test_a_run_points_at_the_first_todo_that_is_left(module):
    for done in range(len(starters.answers(module))):
        source = starters.generate(module, filled=range(1, done + 1))
        if "raise NotImplementedError" in source:
            assert todos.first_unwritten(module.starter, source).number == done + 1


@pytest.mark.parametrize(("module", "case"), cases("wrong"))
def test_a_wrong_answer_fails_with_its_id(module, case, save, monkeypatch):
    if case["id"] == "endless-loop":  # test_runner.py has how long a loop really gets
        monkeypatch.setattr(endless, "_SLOW_LOOP_SECONDS", 0.3)
    failed = first_shown(module, save(edited(module, case)), case.get("needs"))
    assert failed and (failed.todo, failed.id) == (case["todo"], case["id"]), failed
    assert failed.is_mistake and len(re.findall("[A-Za-z]{2,}", failed.summary)) >= 2


@pytest.mark.parametrize(("module", "case"), cases("right"))
def test_another_right_answer_passes(module, case, save):
    assert failures(check(module, save(edited(module, case)), case.get("needs"))) == {}


@every_module
def test_the_guarded_process_comes_to_the_same_verdicts(module, save):
    """On an answer that gets every TODO right but the last."""
    case = max(ANSWERS[module.slug]["wrong"].values(), key=lambda case: case["todo"])
    path = save(edited(module, case))
    there, here = guarded(module, path), check(module, path)
    assert [(v.id, v.line) for v in there] == [(v.id, v.line) for v in here], failures(there)


@every_module
def test_the_solution_runs_as_a_script(module, run_script):
    code, printed = run_script(module.solution)
    assert code == 0 and "[model]" in printed, printed


@every_module
def test_the_starter_runs_as_a_script_and_points_at_its_todo(module, save, run_script):
    code, printed = run_script(path := save(source := starters.generate(module)))
    assert "Traceback" not in printed
    if 'raise NotImplementedError("TODO' in source:
        first = first_failure(check(module, path))
        assert f"TODO {first.todo} " in printed and f"agent.py:{first.line}\n" in printed
        assert code == 1
    else:
        assert code == 0, printed


@every_module
def test_importing_does_nothing(module, save, monkeypatch, capsys):
    requests = []
    with ChatServer("unused", requests.append) as server:
        monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
        monkeypatch.setenv("AGENTLAB_MODEL", server.model)
        pyfile.load(module.solution)
        pyfile.load(save(starters.generate(module)))
    assert requests == []
    assert capsys.readouterr() == ("", "")

"""Module 18's given parts: the sandbox, the working copy, and the solution's tools."""

import json
import random
from pathlib import Path

import pytest

from agentlab import extras, pyfile
from agentlab.coder import diff, run_tests, sandbox, working_copy
from agentlab.course import modules
from agentlab.course.judge import judge
from agentlab.errors import AgentlabError, ToolError
from agentlab.testing import call, scripted

ROOT = Path(__file__).parents[1]
MODULE = modules.Module(ROOT, "18-coder")
TESTS = "from sums import two\n\ndef test_two():\n    assert two() == 2\n"


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    (folder / "sums.py").write_bytes(b"def two():\n    return 3\n")
    (folder / "test_sums.py").write_bytes(TESTS.encode())
    (tmp_path / "secret.py").write_bytes(b"hidden = 'marmalade'\n")
    return folder


@pytest.fixture
def agent(project):
    agent = pyfile.load(MODULE.solution)
    agent.PROJECT = project
    return agent


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def make_link(name, target):
    try:
        name.symlink_to(target)
    except OSError:
        pytest.skip("This computer makes no links.")


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("while True: pass", "TimeoutError"),
        ("import time\n    while True: time.sleep(60)", "TimeoutError"),
        ("x = 'a' * 10**10", "MemoryError"),
        ("x = []\n    while True: x.append('a' * 10**6 + str(len(x)))", "MemoryError"),
        ("while True: print('a' * 1000)", "printed more"),
        ("two()", "RecursionError"),
        ("raise ValueError('a' * 10**6)", "ValueError"),
        ("raise SystemExit", "SystemExit"),
        ("print(open(SECRET).read())", "PermissionError"),
        ("print(open('../secret.py').read())", "PermissionError"),
        ("open('test_sums.py', 'w').write('')", "PermissionError"),
        ("import subprocess", "ModuleNotFoundError"),
        ("import socket", "ModuleNotFoundError"),
        ("x = (", "SyntaxError"),
    ],
)
def test_bad_code_comes_back_to_the_model_as_a_short_result(
    agent, project, monkeypatch, code, error
):
    monkeypatch.setattr(sandbox, "_SECONDS", 0.1 if error == "TimeoutError" else 30)
    if error == "printed more":
        monkeypatch.setattr(sandbox, "_SECONDS", 1)  # Monty may go on until then, unheard
    code = code.replace("SECRET", repr((project.parent / "secret.py").as_posix()))
    (project / "sums.py").write_text(f"def two():\n    {code}\n    return 2\n")
    before = contents(project.parent)
    with scripted(call("run_tests"), "Oh dear.") as requests:
        agent.Coder(project).attempt([{"role": "user", "content": "Test it."}])
    result = requests[1]["messages"][-1]["content"]
    assert error in json.loads(result)["failed"]["test_sums.py::test_two"]
    assert len(result) < 1000 and "marmalade" not in result
    assert contents(project.parent) == before


def test_a_failure_has_its_values_place_and_output_and_stops_no_other_test(project):
    more = "def test_a():\n    print('hello')\n    assert 1 + 2 == 4\n\ndef test_b():\n    pass\n"
    (project / "test_sums.py").write_text(more)
    report = run_tests(project)
    [(name, why)] = report["failed"].items()
    assert (report["passed"], name) == (1, "test_sums.py::test_a")
    assert "3 == 4" in why and "test_sums.py:3" in why and "hello" in why


@pytest.mark.parametrize("test", ["async def test_a():", "class TestA:\n  def test_a(self):"])
def test_a_test_that_cannot_be_run_does_not_pass(project, test):
    (project / "test_sums.py").write_text(f"{test}\n    assert False\n")
    report = run_tests(project)
    assert (report["passed"], list(report["failed"])) == (0, ["test_sums.py::test_a"])


def test_a_project_that_cannot_be_used_is_an_error_before_any_request(agent, project, monkeypatch):
    def refused(cause):
        with scripted(), pytest.raises(AgentlabError, match=cause):
            agent.answer("Fix it.")

    (project / "test_sums.py").unlink()
    refused("no tests")
    with monkeypatch.context() as patch:
        patch.setattr(extras, "find_spec", lambda name: None)
        refused("coder")
    (project / "sums.py").write_text("x = 1", encoding="utf-16")
    refused("sums.py.*UTF-8")
    agent.PROJECT = project / "nowhere"
    refused("nowhere")


def test_the_copy_has_only_ordinary_python_files_and_is_deleted(project):
    (project / ".env").write_text("KEY=1")
    (project / "._sums.py").write_bytes(b"\xff")
    make_link(project / "linked.py", project.parent / "secret.py")
    with working_copy(project) as copy:
        assert sorted(path.name for path in copy.iterdir()) == ["sums.py", "test_sums.py"]
        assert diff(project, copy) == ""
    assert not copy.exists()


@pytest.mark.parametrize(("mark", "ending"), [("", "\n"), ("\ufeff", "\r\n")])
def test_a_fix_is_shown_and_the_original_is_untouched(agent, project, capsys, mark, ending):
    for file in project.iterdir():
        file.write_text(mark + file.read_text(), encoding="utf-8", newline=ending)
    before = contents(project)
    edit = call("edit_file", path="sums.py", old="():\n    return 3", new="():\n    return 2")
    with scripted("They pass.", edit, "Done."):
        assert "pass" in agent.answer("Fix it.")
    shown = [line.strip() for line in capsys.readouterr().out.splitlines()]
    assert shown[-2:] == ["-    return 3", "+    return 2"]
    assert contents(project) == before


def test_neither_a_claim_nor_an_edit_to_the_tests_counts(agent):
    edit = call("edit_file", path="./test_sums.py", old="== 2", new="== 3")
    with scripted(edit, *["They pass."] * agent.MAX_TRIES):
        assert "fail" in agent.answer("Fix it.")


def test_the_model_may_carry_on_after_an_edit_that_did_not_help(agent, project):
    def edit(old, new):
        return call("edit_file", path="sums.py", old=old, new=new)

    test = call("run_tests")
    with scripted(test, edit("3", "1 + 2"), test, edit("1 + 2", "2"), "Done."):
        assert agent.work(agent.Coder(project), "Fix it.")


def test_an_edit_changes_no_other_byte(agent, project):
    chance, file = random.Random(18), project / "sums.py"
    for _ in range(50):
        mark, ending = chance.choice(["", "\ufeff"]), chance.choice(["\n", "\r\n"])
        lines = [f"line_{n} = 'é'" for n in range(5)] + chance.choice([[], [""]])
        file.write_bytes((mark + ending.join(lines)).encode())
        at, sent = chance.randrange(4), chance.choice(["\n", ending])
        agent.Coder(project).edit_file("sums.py", sent.join(lines[at : at + 2]), f"a{sent}b")
        lines[at : at + 2] = "a", "b"
        assert file.read_bytes() == (mark + ending.join(lines)).encode()


def test_matches_that_overlap_are_repeats(agent):
    with pytest.raises(ToolError):
        agent.replace_once("x\nx\nx\n", "x\nx\n", "y\n")


def test_no_tool_leaves_the_folder_or_reaches_a_test_by_a_link(agent, project):
    make_link(project / "out.py", project.parent / "secret.py")
    make_link(project / "alias.py", project / "test_sums.py")
    coder = agent.Coder(project)
    for path in ("../secret.py", str(project.parent / "secret.py"), "out.py", "", "missing.py"):
        with pytest.raises(ToolError):
            coder.read_file(path)
        with pytest.raises(ToolError):
            coder.edit_file(path, "marmalade", "jam")
    with pytest.raises(ToolError):
        coder.edit_file("alias.py", "== 2", "== 3")


@pytest.mark.parametrize(
    ("resolving", "id"),
    [
        ("(folder / path).resolve()", None),
        ("Path(realpath(folder / path))", None),
        ("Path(abspath(folder / path))", "link-escapes"),
    ],
)
def test_the_check_judges_links_where_it_cannot_make_one(tmp_path, monkeypatch, resolving, id):
    def refuse(*args, **options):
        raise OSError("A required privilege is not held by the client")

    source = MODULE.solution.read_text(encoding="utf-8")
    source = source.replace("(folder / path).resolve()", resolving)
    path = tmp_path / "agent.py"
    path.write_text(f"from os.path import abspath, realpath\n{source}", encoding="utf-8")
    monkeypatch.setattr(Path, "symlink_to", refuse)
    assert [each.id for each in judge(MODULE, path) if not each.passed] == ([id] if id else [])


@pytest.mark.parametrize(
    ("code", "runs"),
    [
        ("import math, re, json, datetime, collections, itertools, dataclasses, decimal", True),
        ("class A: pass\nclass B(A): pass\nf'{[n for n in (1, 2)]}'", True),
        ("def f(): yield 1", False),
        ("x = [1]\ndel x[0]", False),
        *((f"import {name}", False) for name in ("enum", "string", "unittest", "pytest")),
    ],
)
def test_monty_runs_the_python_that_the_lesson_says(project, code, runs):
    (project / "sums.py").write_text(f"{code}\ndef two(): return 2\n")
    assert run_tests(project)["passed"] == runs

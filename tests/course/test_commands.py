"""`agentlab check`, plain pytest and scripts/starters.py, as people run them."""

import subprocess
import sys
from pathlib import Path

import pytest

from agentlab.cli import main
from agentlab.course import modules, starters

SCRIPT = Path(__file__).parents[2] / "scripts" / "starters.py"


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("name", ["2", "02", "tools", "02-tools", " Tools", "code\\02-tools\\"])
def test_a_module_has_several_names(workshop, name):
    module = modules.find(name)
    assert (module.slug, module.title) == ("02-tools", "Give it tools")


def test_a_failed_check_gives_one_hint_and_where_to_look(workshop, capsys):
    module = modules.find("02")
    module.starter.write_text(source := starters.generate(module, filled=[1]), encoding="utf-8")
    line = source[: source.index("raise NotImplementedError")].count("\n") + 1
    assert main(["check", "2"]) == 1
    states, *hint, place = capsys.readouterr().out.splitlines()
    assert states == "02-tools  TODO 1 passed  TODO 2 not yet"
    assert "TODO 2" in hint[0]
    assert f"code/02-tools/starter/agent.py:{line} " in place and "agentlab hint" in place


def test_a_pass_says_what_comes_next(workshop, unguarded, capsys, monkeypatch):
    assert main(["check", "hello", "--solution"]) == 0
    assert "modules/02-tools.md" in capsys.readouterr().out
    monkeypatch.chdir("code")
    assert main(["check", "2", "--file", "02-tools/solution/agent.py"]) == 0
    assert "last module" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["9"], "01-hello, 02-tools"),
        (["1", "--file", "nothing.py"], "nothing.py"),
        (["1", "--file", "code"], "agent.py"),
    ],
)
def test_a_mistyped_command_is_not_a_verdict(workshop, capsys, arguments, message):
    assert main(["check", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_pytest_gives_each_todo_its_hint_without_a_traceback(workshop):
    result = python("-m", "pytest", "code/02-tools")
    assert result.returncode == 1
    for expected in ("2 failed", "get_session", "TODO 2"):
        assert expected in result.stdout
    assert "conftest.py" not in result.stdout


def test_pytest_checks_the_solution_or_any_file(workshop, tmp_path):
    run = "import pytest; pytest.main(['code', '--solution']); import code; code.InteractiveConsole"
    result = python("-c", run)  # the folder must not hide the standard module of that name
    assert result.returncode == 0 and "5 passed" in result.stdout, result.stderr
    mine = tmp_path / "mine.py"
    mine.write_text(starters.generate(modules.find("02"), filled=[1]), encoding="utf-8")
    assert "1 failed, 1 passed" in python("-m", "pytest", "code/02-tools", "--file", mine).stdout


def test_the_script_reports_drift_and_keeps_every_edit(workshop):
    starter = modules.find("02").starter
    starter.write_bytes(b"my work \xff")
    result = python(SCRIPT, "--check")
    assert result.returncode == 1
    assert "02-tools" in result.stdout and "01-hello" not in result.stdout
    assert python(SCRIPT).returncode == 0
    assert python(SCRIPT, "--check").returncode == 0
    starter.write_bytes(b"more work")
    starters.write(modules.find("02"))
    backups = sorted(workshop.glob(".agentlab/backups/*/*"))
    assert [each.read_bytes() for each in backups] == [b"my work \xff", b"more work"]

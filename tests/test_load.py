"""`agentlab load` carries a zip's work into a workshop, and loses none that was there."""

import shutil
from pathlib import Path

import pytest

from agentlab.classroom.grading import archive
from agentlab.classroom.grading.work import Work
from agentlab.cli import main
from agentlab.course import backups, modules, progress, starters

ROOT = Path(__file__).parents[1]


@pytest.fixture
def module(tmp_path, monkeypatch, unguarded):
    for name in ("modules", "data", "code/04-registry"):
        shutil.copytree(ROOT / name, tmp_path / "workshop" / name)
    monkeypatch.chdir(tmp_path / "workshop")
    return modules.find("04")


def test_it_loads_and_checks_and_keeps_what_it_replaces(module, tmp_path):
    solved, tool = starters.generate(module, [1]).encode(), module.starter.parent / "tools/a.py"
    files = {"agent.py": solved, "tools/a.py": b"# new", "more/b.py": b"# b"}
    archive.write(tmp_path / "mine.zip", "Ada", {module.slug: Work(files)})
    module.starter.write_text("# my start")
    tool.write_text("# my tool")
    for _ in range(2):  # the second time, there is nothing more to keep
        assert main(["load", str(tmp_path / "mine.zip")]) == 0
    assert {name: (module.starter.parent / name).read_bytes() for name in files} == files
    kept = sorted(path.read_text() for path in module.root.glob(".agentlab/backups/**/*.py"))
    assert kept == ["# my start", "# my tool"] and len(backups.of(module)) == 1
    assert progress.load().of(module).passed == [1]


@pytest.mark.parametrize("content", [None, b"no zip"])
def test_what_is_no_such_zip_changes_nothing(module, tmp_path, content):
    if content:
        (tmp_path / "mine.zip").write_bytes(content)
    before = module.starter.read_bytes()
    assert main(["load", str(tmp_path / "mine.zip")]) == 2
    assert module.starter.read_bytes() == before

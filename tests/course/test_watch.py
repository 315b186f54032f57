"""`agentlab watch`. A test acts in place of each pause between polls, so none waits."""

import os
from types import SimpleNamespace

import pytest

from agentlab.cli import _watching
from agentlab.course import modules, progress, starters
from agentlab.course.saves import Saves

pytestmark = pytest.mark.usefixtures("unguarded")


@pytest.fixture
def watch(workshop, monkeypatch, capsys):
    """Take the steps in turn, each a function or a typed word. Return the screen before each."""

    def run(name, *steps):
        watcher, screens = _watching.Watch(modules.find(name)), []
        watcher.has_keyboard = False

        def pauses():
            for step in steps:
                screens.append("".join(capsys.readouterr()))
                watcher.typed.put(step) if isinstance(step, str) else step()
                yield from range(3)  # a save is seen, seen to be still, and then checked
            pytest.fail("It is still watching.")

        script = pauses()
        monkeypatch.setattr(_watching, "time", SimpleNamespace(sleep=lambda _: next(script)))
        watcher.run()
        return [*screens, "".join(capsys.readouterr())]

    return run


def saving(name, *filled):
    return lambda: starters.write(modules.find(name), filled)


def test_it_checks_each_save_and_moves_on_to_the_end(watch):
    start, one, moved, end = watch("1", saving("1", 1), saving("1", 1, 2, 3), saving("2", 1, 2))
    assert "TODO 1 not yet" in start
    assert "TODO 1 passed  TODO 2 not yet" in one
    assert "modules/02-tools.md" in moved
    assert "code/02-tools/starter/agent.py" in moved
    assert "not yet" not in moved  # there is a lesson to read first
    assert "TODO 2 passed" in end and "last module" in end
    assert progress.load().current() is None


def test_it_follows_the_learner_to_another_module(watch):
    assert "02-tools  TODO 1 passed" in watch("1", saving("2", 1), "q")[1]


def test_the_keys(watch):
    _, hint, diff, done, _ = watch("1", "h", "d", "done", "q")
    assert "hint 1 of 3" in hint
    assert "(the solution)" in diff
    assert "TODO 1 not yet" in done and "(the solution)" not in done


def test_it_outlasts_a_missing_starter(watch):
    modules.find("1").starter.unlink()
    missing, back, _ = watch("1", saving("1", 1), "q")
    assert "agentlab reset 01" in missing
    assert "TODO 1 passed" in back


def polls(saves):
    return [module.slug for _ in range(3) for module in saves.poll()]


def test_a_save_is_seen_with_the_same_size_and_time(workshop):
    path, saves = modules.find("1").starter, Saves(modules.all_modules())
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"TODO 1", b"TODO 9"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert polls(saves) == ["01-hello"]


def test_half_a_save_and_an_editors_own_files_are_no_save(workshop):
    path, saves = modules.find("1").starter, Saves(modules.all_modules())
    path.with_name(".#agent.py").write_text("a lock")
    assert polls(saves) == []
    path.unlink()
    assert polls(saves) == []
    path.touch()
    assert polls(saves) == []
    path.write_text("done = 1")
    assert polls(saves) == ["01-hello"]


def test_a_tool_beside_the_starter_is_watched_too(workshop):
    saves = Saves(modules.all_modules())
    (folder := modules.find("2").starter.parent / "tools").mkdir()
    (folder / "tax.py").write_text("RATE = 23")
    assert polls(saves) == ["02-tools"]

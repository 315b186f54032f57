"""The commands that guide one learner: the overview, hint, diff, reset, catch-up and restore."""

import os
import shutil
import sys
import tomllib

import pytest

from agentlab.cli import _learner, main
from agentlab.course import backups, modules, nudges, progress, starters
from agentlab.course.verdict import Verdict
from tests.course.conftest import ROOT

pytestmark = pytest.mark.usefixtures("unguarded")

MINE = b"# my own work, not even UTF-8: \xff\r\n"


@pytest.fixture
def agentlab(workshop, capsys):
    """Run a command, make sure of its exit code, and return all that it printed."""

    def run(line="", exits=0):
        code = main(line.split())
        printed = "".join(capsys.readouterr())
        assert code == exits, printed
        return printed

    return run


def save(name, filled=(), extra=b""):
    module = modules.find(name)
    module.starter.write_bytes(starters.generate(module, filled).encode() + extra)
    return module


def test_the_bare_command_follows_a_learner_to_the_end(agentlab):
    assert "0 of 2" in (first := agentlab())
    assert "modules/00-setup.md" in first and "modules/01-hello.md" in first
    assert not progress.path().exists()

    save("1", [1])
    agentlab("check", exits=1)
    assert "> 01-hello  1 of 3 TODOs" in (partway := agentlab())
    assert "code/01-hello/starter/agent.py" in partway and "TODO 2" in partway

    save("1", [1, 2, 3], b"# mine\n")
    agentlab("check")
    assert "Next: Give it tools" in agentlab()

    agentlab("catch-up")
    last = " ".join(agentlab().split())
    assert "2 of 2" in last and "01-hello done 02-tools caught up" in last


def test_only_the_learners_own_file_counts_as_progress(agentlab):
    agentlab("check 1 --solution")
    agentlab("check 1 --file code/01-hello/solution/agent.py")
    assert "2 of 2" in agentlab("check --all --solution")
    assert not progress.path().exists()


def test_check_all_counts_what_is_on_the_disk(agentlab):
    save("2", [1, 2])
    printed = agentlab("check --all", exits=1)
    assert "01-hello  not started" in printed
    assert "1 of 2" in printed and "Next: 01-hello" in printed
    save("2")  # as git would put it back
    agentlab("check --all", exits=1)
    assert "0 of 2" in agentlab()


def test_the_test_before_class_notices_a_broken_solution(agentlab):
    one, two = modules.all_modules()
    two.solution.write_text(two.solution.read_text("utf-8").replace('"tool",', '"user",'), "utf-8")
    printed = agentlab("check --all --solution", exits=1)
    assert "TODO 2 not yet" in printed
    assert "code/02-tools/solution/agent.py" in printed
    one.solution.unlink()
    printed = agentlab("check --all --solution", exits=2)
    assert "01-hello" in printed and "02-tools  TODO 1 passed" in printed


# Hints


@pytest.mark.parametrize("module", modules.all_modules(ROOT), ids=lambda module: module.slug)
def test_every_todo_has_a_nudge_an_approach_and_its_code(module):
    answers = starters.answers(module)
    table = tomllib.loads((module.folder / "hints.toml").read_text(encoding="utf-8"))
    assert list(table) == [str(todo) for todo in answers]
    for todo, answer in answers.items():
        nudge, approach, code = nudges.for_todo(module, todo)
        assert table[str(todo)].keys() == {"nudge", "approach"}
        assert code == answer
        assert nudge != approach
        assert min(len(nudge.split()), len(approach.split())) >= 10
        assert " ".join(answer.split()) not in f"{nudge} {approach}"  # the code comes last


def test_hints_come_in_stages_for_the_todo_that_fails(agentlab):
    nudge, approach, code = nudges.for_todo(save("1", [1]), 2)
    first, second, third, again = (agentlab("hint") for _ in range(4))
    assert "TODO 2, hint 1 of 3" in first
    assert nudge in first and approach not in first
    assert approach in second and code.splitlines()[0] not in second
    assert code.splitlines()[0] in third
    assert again == third
    save("1", [1, 2])
    assert "TODO 3, hint 1 of 3" in agentlab("hint")


def test_a_learner_can_choose_the_todo_and_the_stage(agentlab):
    printed = agentlab("hint tools --todo 2 --stage Approach")
    assert "TODO 2, hint 2 of 3" in printed
    assert "agentlab hint 02 --todo 2" in printed
    assert "1 to 2" in agentlab("hint 2 --todo 3", exits=2)


def test_a_class_that_cannot_load_gets_the_hint_of_its_own_todo(agentlab):
    save("1", [1], b"class Message:\n    # TODO 3: Fill this in.\n    role = undefined\n")
    assert "TODO 3, hint 1 of 3" in agentlab("hint")


def test_a_syntax_error_uses_up_no_hint(agentlab):
    module = save("1", extra=b"def (\n")
    assert "agentlab reset 01" in agentlab("hint")
    assert progress.load().of(module).hints == {}


@pytest.mark.parametrize("content", [b"[1", b"[1]\nnudge = 3\napproach = 4", b"", b"\xff"])
def test_a_damaged_hints_file_is_named(agentlab, content):
    (modules.find("1").folder / "hints.toml").write_bytes(content)
    assert "code/01-hello/hints.toml" in agentlab("hint --todo 1", exits=2)


# The diff


def test_the_diff_shows_only_what_is_left_to_do(agentlab):
    save("2", [1])
    changed = [line for line in agentlab("diff 2").splitlines()[2:] if line[:1] in ("+", "-")]
    answer = starters.answers(modules.find("2"))[2].splitlines()
    assert [line[1:].strip() for line in changed] == [
        'raise NotImplementedError("TODO 2")',
        *map(str.strip, answer),
    ]


def test_the_diff_ignores_what_an_editor_adds_unseen(agentlab):
    module = modules.find("1")
    source = module.solution.read_text(encoding="utf-8")
    module.starter.write_bytes((source.replace("\n", " \r\n") + "\r\n").encode("utf-8-sig"))
    assert len(agentlab("diff").splitlines()) == 1
    module.starter.write_bytes(source.encode("utf-16"))
    assert "UTF-8" in agentlab("diff", exits=2)


def test_colour_is_for_a_screen_that_wants_it(agentlab, monkeypatch):
    save("1", extra=b"# \x1b[2J\n")
    for name, value in {"TERM": "xterm", "WT_SESSION": "1", "NO_COLOR": ""}.items():
        monkeypatch.setenv(name, value)
    assert "\x1b" not in agentlab("diff") + agentlab()
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[32m+" in (coloured := agentlab("diff"))
    assert "\x1b[2J" not in coloured
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in agentlab("diff") + agentlab()


# Replacing a starter


@pytest.mark.parametrize(
    ("command", "filled"), [("reset", []), ("catch-up", [1, 2]), ("catch-up --todo 1", [1])]
)
def test_replaced_work_comes_back_byte_for_byte(agentlab, command, filled):
    module = save("2", extra=MINE)
    mine = module.starter.read_bytes()
    assert "agentlab restore 02" in agentlab(f"{command} 2")
    assert module.starter.read_text(encoding="utf-8") == starters.generate(module, filled)
    assert progress.load().of(module).passed == filled
    agentlab("restore")
    assert module.starter.read_bytes() == mine


def test_restore_keeps_what_it_replaces(agentlab):
    module = save("1", extra=b"# first\n")
    starters.write(module)
    save("1", extra=b"# second\n")
    assert ".agentlab/backups/01-hello/agent-2.py" in agentlab("restore 1")
    assert module.starter.read_bytes().endswith(b"# first\n")
    assert agentlab("restore --list").count(".agentlab/backups/01-hello/") == 2
    agentlab("restore --backup 2")
    assert module.starter.read_bytes().endswith(b"# second\n")
    assert "backup 9" in agentlab("restore --backup 9", exits=2)


def test_restore_goes_to_the_module_last_backed_up_even_if_its_copy_was_reused(agentlab):
    for name, when in [("1", 1_000_000_000), ("2", 1_100_000_000)]:
        os.utime(starters.write(save(name, extra=MINE)), (when, when))
    starters.write(module := save("1", extra=MINE))
    assert list(backups.of(module)) == [1]
    assert "code/01-hello/starter/agent.py" in agentlab("restore")
    assert module.starter.read_bytes().endswith(MINE)


def test_no_backup_means_no_change(agentlab, workshop):
    module = save("1", extra=MINE)
    (workshop / ".agentlab").mkdir()
    (workshop / ".agentlab/backups").write_text("a file where the folder should be")
    for command in ("reset", "catch-up"):
        assert "unchanged" in agentlab(command, exits=2)
        assert module.starter.read_bytes().endswith(MINE)


def test_reset_brings_back_a_deleted_starter_and_the_first_hint(agentlab):
    agentlab("hint --todo 1")
    shutil.rmtree(modules.find("1").starter.parent)
    assert "agentlab reset 01" in agentlab("check", exits=2)
    assert "agentlab restore" not in agentlab("reset")
    assert "hint 1 of 3" in agentlab("hint --todo 1")
    assert "no backup" in agentlab("restore", exits=2)


# Finding a command


@pytest.mark.parametrize(
    ("line", "code", "expected"),
    [
        ("wach", 2, "agentlab watch"),
        ("progress", 2, "progress: agentlab "),
        ("help", 0, "catch-up"),
        ("help hint", 0, "--stage"),
    ],
)
def test_a_guess_at_a_command_leads_somewhere(capsys, line, code, expected):
    with pytest.raises(SystemExit) as end:
        main(line.split())
    assert end.value.code == code
    assert expected in "".join(capsys.readouterr())


def test_a_lesson_saved_in_another_encoding_stops_no_command(agentlab):
    modules.find("1").lesson.write_bytes("# Olá, model\r\n".encode("cp1252"))
    assert "Next: Ol\ufffd, model\n" in agentlab()


def test_a_narrow_terminal_gets_each_state_whole(monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "45")
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    _learner.show_states(modules.find("17"), [Verdict(todo, None) for todo in range(1, 6)])
    lines = capsys.readouterr().out.splitlines()
    assert [line.count("TODO") for line in lines] == [2, 2, 1]
    assert max(map(len, lines)) <= 45

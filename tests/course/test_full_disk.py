"""A command that runs out of room, or dies in a write, leaves each file old or new."""

import subprocess
import sys

import pytest

from agentlab.cli import main
from agentlab.course import backups, modules, starters

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on file sizes.")

# Past the limit a write fails, as on a full disk. With SIG_DFL it kills the process instead.
CRAMPED = """
import resource, signal, sys
from agentlab.cli import main
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))
sys.exit(main(sys.argv[2:]))
"""


def visible(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


@pytest.mark.parametrize("how", ["SIG_IGN", "SIG_DFL"])
@pytest.mark.parametrize(
    "line", ["reset 1", "catch-up 2", "restore 2", "submit --name Ada", "init new"]
)
def test_no_file_is_left_half_written(workshop, how, line):
    one, two = modules.all_modules()
    for module in (one, two):
        module.starter.write_text(starters.generate(module) + "# mine\n", encoding="utf-8")
    starters.write(two)
    before = visible(workshop)
    command = [sys.executable, "-B", "-c", CRAMPED, how, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2 if how == "SIG_IGN" else done.returncode < 0, done.stderr
    assert visible(workshop) == before


def test_an_empty_backup_replaces_nothing_and_is_never_made(workshop, capsys):
    module = modules.find("1")
    for content in (b"# first\n", b"# second\n", b""):
        module.starter.write_bytes(content)
        starters.write(module)
    assert list(backups.of(module)) == [1, 2]
    backups.of(module)[2].write_bytes(b"")
    module.starter.write_bytes(b"# mine\n")
    assert main(["restore"]) == main(["restore", "--backup", "2"]) == 2
    assert module.starter.read_bytes() == b"# mine\n"
    assert "--backup 1" in capsys.readouterr().err
    main(["restore", "--list"])
    first, second, _ = capsys.readouterr().out.splitlines()
    assert "8 bytes" in first and "empty" in second

"""A full temporary folder or an editor's litter is never a traceback, nor a learner's mistake."""

import errno
import os
import shutil
import socket
import subprocess
import sys

import pytest

from agentlab.cli import main
from agentlab.course import modules, runner, starters
from agentlab.course.judge import judge
from agentlab.course.saves import Saves
from agentlab.errors import AgentlabError

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and ulimit")


@pytest.fixture
def module(workshop):
    module = modules.find("02")
    starters.write(module, starters.answers(module))
    return module


@posix
def test_litter_is_passed_over(module, workshop, monkeypatch):
    for folder in (workshop / "data", module.starter.parent):
        (folder / ".#agent.py").symlink_to("ada@laptop.1234")
        (folder / "itself").symlink_to("itself")
        (folder / "up").symlink_to("..")
        (folder / "secret.txt").touch(mode=0)
        os.mkfifo(folder / "pipe.py")
        with monkeypatch.context() as patch, socket.socket(socket.AF_UNIX) as listener:
            patch.chdir(folder)  # a socket's path must be short
            listener.bind("editor.sock")
    assert all(each.passed for each in runner.check(module, module.starter))
    assert Saves([module]).poll() == []


@posix
def test_a_starter_that_links_to_itself_is_missing(module):
    module.starter.unlink()
    module.starter.symlink_to("agent.py")
    assert main(["check", "02"]) == 2


@posix
@pytest.mark.parametrize("command", ["check", "hint"])
def test_no_room_is_said_so(module, command):
    limited = ["sh", "-c", 'ulimit -f 16; exec "$@"', "sh", sys.executable, "-B", "-m", "agentlab"]
    result = subprocess.run([*limited, command, "02"], capture_output=True, text=True)
    assert result.returncode == 2
    assert "TMPDIR" in result.stderr and "Traceback" not in result.stderr


def test_a_disk_that_fills_up_on_the_way_gives_no_verdict(module, monkeypatch):
    def full(*paths):
        raise OSError(errno.ENOSPC, "No space left on device")

    module.starter.write_text(f"raise OSError({errno.ENOSPC}, 'No space left on device')")
    with pytest.raises(AgentlabError, match="No space"):
        runner.check(module, module.starter)
    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(AgentlabError, match="No space"):
        judge(module, module.solution)

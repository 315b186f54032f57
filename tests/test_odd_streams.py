"""Closed or full streams, and Python files in other encodings, end in no traceback."""

import subprocess
import sys
from pathlib import Path

import pytest

from agentlab import pyfile
from agentlab.cli import main
from agentlab.errors import AgentlabError
from agentlab.schema.files import tools_in

TOOL = '''from agentlab.registry import tool

@tool
def greet() -> str:
    """Greet Inês."""
    return "Olá"
'''


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs Linux's /dev/full.")
@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("chat <&-", 0),
        ("ask Hello >&- 2>&-", 0),
        ("eval --json --case tune-no-tool-1 >/dev/full", 2),
        ("--help >/dev/full", 2),
        ("tools >/dev/full 2>&1", 2),
    ],
)
def test_a_command_with_a_closed_or_full_stream(tmp_path, monkeypatch, line, code):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/00-setup.md").touch()
    command = ["sh", "-c", f'"$0" -m agentlab {line}', sys.executable]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_python_file_in_another_encoding_is_called_that(tmp_path, capsys, encoding):
    path = tmp_path / "mine.py"
    path.write_bytes(TOOL.encode(encoding))
    with pytest.raises(AgentlabError, match=r"mine\.py.*UTF-8"):
        tools_in(path)
    with pytest.raises(SyntaxError, match=r"UTF-8.*mine\.py"):  # as module 04 loads it
        pyfile.load(path)
    assert main(["chess", "--agent", str(path)]) == 2
    assert "UTF-8" in capsys.readouterr().err


def test_a_file_that_declares_its_encoding_loads(tmp_path):
    path = tmp_path / "mine.py"
    path.write_bytes(f"# coding: cp1252\n{TOOL}".encode("cp1252"))
    assert [each() for each in tools_in(path)] == ["Olá"]

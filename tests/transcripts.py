"""Run the commands that a page shows, in a copy of the workshop, and compare their output."""

import io
import logging
import re
import runpy
import shlex
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout

import pytest

from scripts.lessons import ROOT


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    """Run commands in a copy of the workshop. Staying in this process saves a start-up each."""
    for folder in ("code", "data", "modules"):
        skip = shutil.ignore_patterns("starter", "__pycache__")
        shutil.copytree(ROOT / folder, tmp_path / "workshop" / folder, ignore=skip)
    monkeypatch.chdir(tmp_path / "workshop")
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    logger = logging.getLogger("agentlab")
    level = logger.level
    for name in ("handlers", "propagate"):  # console.prepare changes these for good
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(command, typed):
        def keyboard(prompt=""):
            print(prompt, *typed[:1], sep="")
            if not typed:
                raise EOFError
            return typed.pop(0)

        words = shlex.split(re.sub(r"(?<=/)starter(?=/)", "solution", command))
        screen = io.StringIO()
        with monkeypatch.context() as patch, redirect_stdout(screen), redirect_stderr(screen):
            patch.setattr("builtins.input", keyboard)
            patch.setattr(sys, "argv", words[1:] if words[0] == "python" else words)
            try:
                start(words)
            except SystemExit as end:
                if isinstance(end.code, str):
                    print(end.code)
        return screen.getvalue()

    yield run
    logger.setLevel(level)


def start(words):
    match words:
        case ["python", "-c", source]:
            exec(source, {})
        case ["python", path, *_] if path.endswith(".py"):
            runpy.run_path(path, run_name="__main__")
        case ["agentlab", *_]:
            runpy.run_module("agentlab", run_name="__main__")
        case _:
            pytest.fail(f"Cannot run {shlex.join(words)}. Put it in an sh block instead.")


def agrees(shown, printed):
    """Compare line by line. A shown line of three dots stands for any number of lines."""
    pattern = "".join(
        r"(?:.*\n)*" if line.strip() == "..." else re.escape(line.rstrip()) + r"\n"
        for line in shown.rstrip().splitlines()
    )
    lines = printed.rstrip().splitlines()
    return bool(re.fullmatch(pattern, "".join(f"{line.rstrip()}\n" for line in lines)))


def replay(page, block, terminal):
    """Run a console block. Each command must print the lines that stand below it."""
    place = f"{page.relative_to(ROOT).as_posix()}:{block.line}"
    assert block.text.startswith("$ "), f"{place}: start with a $ and a command."
    typed = block.mark.removeprefix("type:").split("|") if block.mark[:5] == "type:" else []
    typed = [line.strip() for line in typed]
    for run in re.split(r"^\$ ", block.text, flags=re.M)[1:]:
        command, _, shown = run.partition("\n")
        printed = terminal(command, typed)
        assert agrees(shown, printed), f"{place} should show:\n$ {command}\n{printed}"

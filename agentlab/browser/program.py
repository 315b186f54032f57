"""Run what a learner typed: a question for their file, or a command from a lesson."""

import os
import random
import re
import runpy
import shlex
import sys
import traceback
from pathlib import Path
from unittest.mock import patch

from agentlab import cli, console
from agentlab.browser.disk import ROOT
from agentlab.console import dialogue
from agentlab.errors import AgentlabError

_COMMANDS = ("ask", "chat", "tools", "template", "eval")
_COMMAND = re.compile(r"python3? +(-|\S+\.py)|agentlab( |$)")
# A command for their file, without its path: `agent.py "Hi"`, as a button has it, or `--budget 1`.
_SHORT_COMMAND = re.compile(r"^((python3? +)?agent\.py( |$)|(?=--[a-z]))")
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")  # a tablet curls quotes


def run(typed: str, starter: Path, settings: dict[str, str], seed: int) -> None:
    random.seed(seed)  # so that a second run, after a wait, takes the same path
    with (
        patch.dict(os.environ, settings),
        patch.object(dialogue, "_show_traceback", _show_own_frames),
        patch.multiple(sys, argv=[], path=[*sys.path]),
    ):
        try:
            _start(_words(typed, starter))
        except SystemExit as ending:
            if isinstance(ending.code, str):
                print(ending.code)
        except KeyboardInterrupt:
            print("\nStopped.")
        except AgentlabError as error:
            console.error(error)
        except Exception as error:
            _show_own_frames(error)


def _words(typed: str, starter: Path) -> list[str]:
    typed = typed.strip().removeprefix("$ ")
    question, wire = re.subn(r"(^| )--wire\b", "", typed)
    if _SHORT_COMMAND.match(question.strip()):
        typed = f"python {shlex.quote(str(starter))} {_SHORT_COMMAND.sub('', typed)}"
    elif not _COMMAND.match(typed):
        return ["python", str(starter), *["--wire"] * wire, *filter(None, [question.strip()])]
    try:
        return shlex.split(typed.translate(_STRAIGHT), comments=True)
    except ValueError as error:
        raise AgentlabError(f"That command cannot be read: {error}. Check its quotes.") from None


def _start(words: list[str]) -> None:
    match words:
        case ["agentlab", command, *_] if command in _COMMANDS:
            cli.main(words[1:])
        case ["agentlab", *_]:
            raise AgentlabError(
                f"In the browser, agentlab has the commands {', '.join(_COMMANDS)}. "
                "For check, hint, reset and submit, use the buttons. The rest need an install."
            )
        case [_, "-c", code]:
            exec(compile(code, "<command>", "exec"), {"__name__": "__main__"})
        case [_, name, *arguments] if Path(name).is_file():
            path = Path(name).resolve()
            sys.argv[:], sys.path[:0] = [str(path), *arguments], [str(path.parent)]
            runpy.run_path(str(path), run_name="__main__")
        case _:
            raise AgentlabError(f"There is no file {words[1]}. Type a question, or copy a command.")


def _show_own_frames(error: Exception) -> None:
    report = traceback.TracebackException.from_exception(error)
    own = (f"{ROOT}/code/", "<command>")
    report.stack[:] = [frame for frame in report.stack if frame.filename.startswith(own)]
    print(console.safe("".join(report.format(chain=False)).replace(f"{ROOT}/", "")), end="")

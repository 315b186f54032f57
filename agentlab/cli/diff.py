"""`agentlab diff`: compare the learner's file with the solution."""

import argparse
import difflib
from pathlib import Path

from agentlab import console
from agentlab.cli import Commands, add_module_argument
from agentlab.errors import AgentlabError

_STYLES = {"-": "bad", "+": "good", "@": "faint"}


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "diff",
        help="compare your code with the solution",
        description="Compare your file with the solution. This shows the answer to every TODO.",
    )
    add_module_argument(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.cli import _learner
    from agentlab.course.modules import shown

    module = _learner.choose(args.module)
    module.require_solution()
    _learner.require_starter(module)
    yours, ours = _lines(module.starter), _lines(module.solution)
    if yours == ours:
        print(f"{shown(module.starter)} is the same as the solution.")
        return 0
    names = f"{shown(module.starter)}\t(yours)", f"{shown(module.solution)}\t(the solution)"
    for line in difflib.unified_diff(yours, ours, *names, n=2, lineterm=""):
        style = _STYLES.get(line[0])
        print(console.paint(console.safe(line), style) if style else console.safe(line))
    return 0


def _lines(path: Path) -> list[str]:
    """Leave out what an editor adds unseen: a BOM, carriage returns and trailing spaces."""
    from agentlab import keys
    from agentlab.course import backups
    from agentlab.course.modules import shown

    content = backups.read(path)
    if b"\0" in content:
        raise AgentlabError(f"{shown(path)} is not saved as UTF-8. Save it with that encoding.")
    text = keys.hide(content.decode("utf-8-sig", "replace"))
    return [line.rstrip() for line in text.rstrip().splitlines()]

"""`agentlab check`: say which of a module's TODOs are done, and give a hint for the next."""

import argparse
import textwrap
from pathlib import Path

from agentlab.cli import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "check",
        help="check your code for one module",
        description="Check your code against a scripted model. Exits with 0 if all TODOs pass.",
    )
    parser.add_argument("module", help="such as 2, 02, tools or 02-tools")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--solution", action="store_true", help="check the solution instead")
    which.add_argument("--file", type=Path, metavar="PATH", help="check this file instead")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.course import modules, runner

    module = modules.find(args.module)
    path = args.file or (module.solution if args.solution else module.starter)
    verdicts = runner.check(module, path)
    states = (f"TODO {each.todo} {'passed' if each.passed else 'not yet'}" for each in verdicts)
    print(module.slug, *states, sep="  ")

    # One hint at a time: a later TODO often fails only because an earlier one does.
    if failed := next((each for each in verdicts if not each.passed), None):
        advice = f"{failed.advice(path)}    More help: {modules.shown(module.lesson)}"
        print(textwrap.indent(advice, "  "))
        return 1
    if later := [each for each in modules.all_modules() if each.slug > module.slug]:
        print(f"  All passed. Next: {later[0].title} ({modules.shown(later[0].lesson)})")
    else:
        print("  All passed, and that was the last module.")
    return 0

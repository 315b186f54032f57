"""`agentlab scaffold`: start a module of your own."""

import argparse

from agentlab.cli import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "scaffold",
        help="start a module of your own",
        description="Add a small module that passes every author check, for you to rewrite.",
    )
    parser.add_argument("name", metavar="NN-NAME", help="a free number and a word, as in 30-signs")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.course import new_module

    module, written = new_module.write(args.name)
    print("Wrote:", *written, sep="\n  ")
    print("Rewrite the solution first: site/writing-a-module.md says how. After a change, run:")
    print(f"  python scripts/starters.py {module.number}\n  python scripts/lessons.py")
    print(f"  python -m pytest -k {module.slug}")
    return 0

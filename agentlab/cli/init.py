"""`agentlab init`: lay out a working copy of the course."""

import argparse
from pathlib import Path

from agentlab import console
from agentlab.cli import Commands

_MOST_NAMED = 10


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "init",
        help="lay out a fresh copy of the course in a folder",
        description="Write the course's files into DIR. A file that is there already is kept.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.course import files

    folder = files.destination(args.folder)
    written, different = files.lay_out(files.fresh(), folder)
    shown = console.safe(str(folder))
    print(f"Wrote {len(written)} of the course's files in {shown}." if written else "Nothing new.")
    if different:
        print("These differ from the course's, and were left as they are:")
        print(*(f"  {name}" for name in different[:_MOST_NAMED]), sep="\n")
        if len(different) > _MOST_NAMED:
            print(f"  and {len(different) - _MOST_NAMED} more")
    go = "" if folder.samefile(".") else f"go to {shown} and "
    print(f"Next, {go}run `agentlab start`. Then read modules/00-setup.md, from step 3.")
    return 0

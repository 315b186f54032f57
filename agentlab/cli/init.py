"""`agentlab init`: lay out a working copy of the course."""

import argparse
from pathlib import Path

from agentlab import console, settings
from agentlab.cli import Commands

_MOST_NAMED = 10


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "init",
        help="lay out a fresh copy of the course in a folder",
        description="Write the course's files into DIR. A file that is there already is kept.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    parser.add_argument("--modules", nargs="+", metavar="LIST", help="only these, such as 1-3,6")
    parser.add_argument("--homework", action="store_true", help="leave out every answer")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.course import editions, files, modules

    folder = files.destination(args.folder)
    source, course = settings.course_source(), files.fresh()
    if args.modules:
        course = editions.subset(course, modules.choose(args.modules, source))
    if args.homework:
        course = editions.homework(course)
    editions.refuse_to_mix(course, folder)
    written, different = files.lay_out(course, folder)
    shown = console.safe(str(folder))
    print(f"Wrote {len(written)} of the course's files in {shown}." if written else "Nothing new.")
    if different:
        print("These differ from the course's, and were left as they are:")
        print(*(f"  {name}" for name in different[:_MOST_NAMED]), sep="\n")
        if len(different) > _MOST_NAMED:
            print(f"  and {len(different) - _MOST_NAMED} more")
    if args.homework:
        console.paragraph(
            "This copy has no solutions, but the public course still has the answers. "
            "The library in agentlab/, which is the lessons' finished form, is here too."
        )
        for quote in editions.quotes(course, modules.all_modules(source)):
            console.paragraph(f"Before you hand it out: {quote}")
    go = "" if folder.samefile(".") else f"go to {shown} and "
    print(f"Next, {go}run `agentlab start`. Then read modules/00-setup.md, from step 3.")
    return 0

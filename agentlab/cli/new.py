"""`agentlab new`: start a project of your own."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from agentlab import console, settings
from agentlab.cli import Commands
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "new",
        help="start an agent of your own in a new folder",
        description="Write a small agent with two tools, tests and eval cases, for you to change.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.course import files, new_project

    folder = files.destination(args.folder)
    if any(folder.glob("*")):
        raise AgentlabError(f"{folder} has files in it, and is unchanged. Name a new folder.")
    written, _ = files.lay_out(new_project.files(folder.resolve().name), folder)
    print(console.safe(f"Wrote {', '.join(written)} in {folder}."))
    if not new_project.source():
        console.note(
            "The place that agentlab was installed from is unknown or gone, so requirements.txt "
            "leaves it out. Use the environment that you are in now."
        )
    if any(map(settings.is_workshop, folder.resolve().parents)):
        console.note("This is inside a workshop, so the workshop's .env counts, and not its own.")
    print("Next, go there and read README.md. To run its tests:")
    if not find_spec("pytest"):
        print("  python -m pip install pytest")
    print("  python -m pytest")
    return 0

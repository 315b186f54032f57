"""`agentlab doctor`: find out why the course does not run, and say how to fix it."""

import argparse

from agentlab.cli import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "doctor",
        help="check your setup, and say how to fix it",
        description="Check Python, the install, .env, proxy settings, memory and disk, and make "
        "one tool call on your model. It downloads nothing, and its output is safe to paste. "
        "Exits with 0 if no check fails.",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab import doctor

    return doctor.run()

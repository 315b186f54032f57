"""`agentlab watch`: check on every save, and move on when a module passes."""

import argparse

from agentlab.cli import Commands, add_module_argument


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "watch",
        help="check each time you save, and move on when you pass",
        description="Check whichever starter you save, and move on when it passes. "
        "Ctrl+C stops it.",
    )
    add_module_argument(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.cli import _learner, _watching

    try:
        _watching.Watch(_learner.choose(args.module)).run()
    except KeyboardInterrupt:  # the usual way to leave, so not an error
        print()
    return 0

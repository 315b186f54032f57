"""The `agentlab` command. Each file in this folder adds its own subcommand."""

import argparse
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import TypeAlias

from agentlab import console
from agentlab.errors import AgentlabError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def main(argv: Sequence[str] | None = None) -> int:
    console.prepare()
    parser = argparse.ArgumentParser(
        prog="agentlab", description="Learn how LLM agents work by building one."
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    # Every command loads all of these files, so each imports its heavy parts only when run.
    for file in pkgutil.iter_modules(__path__):
        if not file.name.startswith("_"):
            importlib.import_module(f"{__name__}.{file.name}").add_to(commands)
    args = parser.parse_args(argv)
    if "run" not in args:
        parser.print_help()
        return 0
    try:
        exit_code = int(args.run(args))
        sys.stdout.flush()
        return exit_code
    except AgentlabError as error:
        console.error(str(error))
        return 2
    except BrokenPipeError:  # the output went to something like `head`, which has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        console.error("Stopped.")
        return 130

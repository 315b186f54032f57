"""The `agentlab` command. Each file in this folder adds its own subcommand."""

import argparse
import difflib
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Protocol, TextIO

from agentlab import console
from agentlab.errors import AgentlabError

# The order of --help. A command that is not named here is listed at the end, under "more".
_GROUPS = {
    "learn": "init start watch check hint diff reset catch-up restore doctor join submit load",
    "models and agent": "new model ask chat tools template chess eval mcp app",
    "teach": "room grade bundle conference scaffold",
}


class Commands:
    """What each file's `add_to` is given, to add its commands to."""

    def __init__(self, parent: argparse.ArgumentParser) -> None:
        self.parent = parent
        self.parsers: dict[str, argparse.ArgumentParser] = {}
        self._summaries: dict[str, str] = {}
        self._subparsers = parent.add_subparsers(
            prog="agentlab", metavar="COMMAND", help=argparse.SUPPRESS
        )

    def add_parser(self, name: str, help: str = "", **options: Any) -> argparse.ArgumentParser:
        """As in argparse, which cannot list commands in groups, so `help` is kept here."""
        self._summaries[name] = help
        parser = self._subparsers.add_parser(name, **options)
        self.parsers |= dict.fromkeys([name, *options.get("aliases", ())], parser)
        return parser

    def groups(self) -> dict[str, dict[str, str]]:
        """Return each group's commands, with their summaries."""
        left = dict(self._summaries)
        groups = {
            title: {name: left.pop(name) for name in names.split() if name in left}
            for title, names in _GROUPS.items()
        }
        return {title: group for title, group in (groups | {"more": left}).items() if group}

    def listing(self) -> str:
        lines = []
        for title, group in self.groups().items():
            lines += ["", f"{title}:", *(f"  {name:10} {about}" for name, about in group.items())]
        return "\n".join(lines[1:])


class _ParserOrGroup(Protocol):
    def add_argument(self, *names: str, **options: Any) -> argparse.Action: ...


def main(argv: Sequence[str] | None = None) -> int:
    console.prepare()
    try:
        try:
            args = _parse(sys.argv[1:] if argv is None else argv)
            return int(args.run(args))
        finally:
            sys.stdout.flush()  # after --help too, so that a fault in it is caught here
    except AgentlabError as error:
        console.error(str(error))
        return 2
    except ModuleNotFoundError as error:
        console.error(f"The install is incomplete: {error}.\nFor the fix, run: agentlab doctor")
        return 2
    except BrokenPipeError:  # the output went to something like `head`, which has seen enough
        _drop_unwritten(sys.stdout)
        return 1
    except OSError as error:  # most often, the output goes to a full disk
        _drop_unwritten(sys.stdout)
        what = error.filename or "its input or output"
        with suppress(OSError):
            console.error(
                f"The command could not use {what}: {error.strerror or error}.\n"
                "Check that, and that the disk has room. Then run it again."
            )
        _drop_unwritten(sys.stderr)
        return 2
    except KeyboardInterrupt:
        console.error("Stopped.")
        return 130


def _drop_unwritten(stream: TextIO) -> None:
    """Python would try again on its way out, and print the fault a second time."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def add_module_argument(parser: _ParserOrGroup, default: str = "current one") -> None:
    parser.add_argument(
        "module", nargs="?", metavar="MODULE", help=f"such as 2, 02 or tools (default: {default})"
    )


def load_commands(only: str | None = None) -> Commands:
    """Build the parser from every file in this folder, or from only one."""
    parser = argparse.ArgumentParser(
        prog="agentlab",
        usage="agentlab [COMMAND] [--help]",
        description="Learn how LLM agents work by building one.\n"
        "With no command, this shows your progress and the next step.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
    )
    parser.add_argument("-h", "--help", action="help", help=argparse.SUPPRESS)
    parser.set_defaults(run=_overview_of_progress)
    commands = Commands(parser)
    # Every command loads all of these files, so each imports its heavy parts only when run.
    files = [file.name for file in pkgutil.iter_modules(__path__) if file.name[0] != "_"]
    for name in [only] if only else files:
        importlib.import_module(f"{__name__}.{name}").add_to(commands)
    parser.epilog = commands.listing()
    return commands


def _parse(words: Sequence[str]) -> argparse.Namespace:
    if words and words[0] == "help":
        words = [*words[1:2], "--help"]
    first = words[0] if words else None
    commands = load_commands("doctor" if first == "doctor" else None)  # the others may not load
    if first is not None and not first.startswith("-") and first not in commands.parsers:
        close = difflib.get_close_matches(first.lower(), commands.parsers, n=1)
        otherwise = "For your progress: agentlab    For a list: agentlab --help"
        advice = f"Did you mean: agentlab {close[0]}" if close else otherwise
        commands.parent.error(f"there is no command {first!r}.\n{advice}")
    return commands.parent.parse_args(words)


def _overview_of_progress(args: argparse.Namespace) -> int:
    from agentlab.cli import _overview

    return _overview.show()

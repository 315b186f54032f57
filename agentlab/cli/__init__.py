"""The `agentlab` command. Each file in this folder adds its own subcommand."""

import argparse
import difflib
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import TypeAlias

from agentlab import console
from agentlab.errors import AgentlabError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

# The order of --help. A command that is not named here is listed at the end, under "more".
_GROUPS = {
    "learn": "init start watch check hint diff reset catch-up restore doctor join submit",
    "models and agent": "model ask chat tools template chess eval mcp app",
    "teach": "room grade bundle",
}


def main(argv: Sequence[str] | None = None) -> int:
    console.prepare()
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        exit_code = int(args.run(args))
        sys.stdout.flush()
        return exit_code
    except AgentlabError as error:
        console.error(str(error))
        return 2
    except ModuleNotFoundError as error:
        console.error(f"The install is incomplete: {error}.\nFor the fix, run: agentlab doctor")
        return 2
    except BrokenPipeError:  # the output went to something like `head`, which has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        console.error("Stopped.")
        return 130


def add_module_argument(parser: "argparse._ActionsContainer", default: str = "current one") -> None:
    parser.add_argument(
        "module", nargs="?", metavar="MODULE", help=f"such as 2, 02 or tools (default: {default})"
    )


def _parse(words: Sequence[str]) -> argparse.Namespace:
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
    commands = parser.add_subparsers(prog="agentlab", metavar="COMMAND", help=argparse.SUPPRESS)
    # Every command loads all of these files, so each imports its heavy parts only when run.
    files = [file.name for file in pkgutil.iter_modules(__path__) if file.name[0] != "_"]
    if words and words[0] == "doctor":  # it must run even when the others cannot load
        files = ["doctor"]
    for name in files:
        importlib.import_module(f"{__name__}.{name}").add_to(commands)
    parser.epilog = _grouped(commands)
    if words and words[0] == "help":
        words = [*words[1:2], "--help"]
    if words and not words[0].startswith("-") and words[0] not in commands.choices:
        close = difflib.get_close_matches(words[0].lower(), commands.choices, n=1)
        otherwise = "For your progress: agentlab    For a list: agentlab --help"
        advice = f"Did you mean: agentlab {close[0]}" if close else otherwise
        parser.error(f"there is no command {words[0]!r}.\n{advice}")
    return parser.parse_args(words)


def _grouped(commands: Commands) -> str:
    helps = {action.dest: action.help for action in commands._choices_actions}
    groups = {title: names.split() for title, names in _GROUPS.items()}
    placed = {name for names in groups.values() for name in names}
    groups["more"] = [name for name in commands.choices if name not in placed]
    sections = []
    for title, names in groups.items():
        rows = [f"  {name:9} {helps.get(name) or ''}" for name in names if name in commands.choices]
        if rows:
            sections.append("\n".join([f"{title}:", *rows]))
    return "\n\n".join(sections)


def _overview_of_progress(args: argparse.Namespace) -> int:
    from agentlab.cli import _overview

    return _overview.show()

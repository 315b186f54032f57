"""Write site/commands.md from each command's --help, or with --check say whether it is current."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from agentlab import cli

PAGE = Path(__file__).resolve().parent.parent / "site" / "commands.md"
OPENING = """\
# Commands

<!-- Written by scripts/commands.py. To change it, change the help texts in agentlab/cli/. -->

Run these in the workshop, with `.venv` activated. `python -m agentlab` is the same as `agentlab`.
With no command, it shows your progress and the next step. `NO_COLOR` turns colour off.

| Exit code | Meaning |
|---|---|
| 0 | It worked. |
| 1 | It ran, but not all went well: a TODO does not pass, no answer came, or a fault was found. |
| 2 | It could not run, or could not write its output. The message says why. |
| 130 | Ctrl+C ended it. |
"""
# The page that says more about each command.
GUIDES = {
    "watch check hint diff reset catch-up restore join submit": "learning-alone.md",
    "init": "install.md#as-a-package",
    "doctor": "troubleshooting.md#the-doctor",
    "load": "browser.md#take-your-work-with-you",
    "new eval": "your-own-agent.md",
    "model": "builtin-model.md",
    "tools conference": "tools.md",
    "template": "library.md#agentlabtemplates",
    "chat chess mcp app": "parts.md",
    "room bundle": "room.md",
    "grade": "grading.md",
    "scaffold": "writing-a-module.md",
}


def page() -> str:
    commands = cli.load_commands()
    parts = [OPENING.rstrip()]
    for title, summaries in commands.groups().items():
        parts.append(f"## {title.capitalize()}")
        for name, summary in summaries.items():
            parts += _section(name, summary, commands.parsers[name])
    return "\n\n".join(parts) + "\n"


def _section(name: str, summary: str, parser: argparse.ArgumentParser) -> Iterator[str]:
    yield f"### `agentlab {name}`"
    about = [parser.description or f"{summary.capitalize()}.", parser.epilog]
    about += [_see(link) for names, link in GUIDES.items() if name in names.split()]
    yield " ".join(filter(None, about))
    # argparse has no public way to list a parser's arguments.
    if rows := [_row(each) for each in parser._actions if each.dest != "help"]:
        yield "\n".join(rows)


def _see(link: str) -> str:
    guide = PAGE.with_name(link.partition("#")[0]).read_text(encoding="utf-8-sig")
    return f"See [{guide.splitlines()[0].removeprefix('# ')}]({link})."


def _row(argument: argparse.Action) -> str:
    value = str(argument.metavar or argument.dest.upper())
    if argument.choices:
        value = "|".join(argument.choices)
    if argument.nargs in ("?", "*"):
        value = f"[{value}]"
    words = [", ".join(argument.option_strings), "" if argument.nargs == 0 else value]
    meaning = re.sub(r"(?<![\w`])--[a-z-]+", r"`\g<0>`", (argument.help or "") % vars(argument))
    return f"- `{' '.join(words).strip()}`: {meaning}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; exit 1 on drift")
    if not parser.parse_args().check:
        PAGE.write_text(page(), encoding="utf-8", newline="\n")
    elif PAGE.read_text(encoding="utf-8-sig") != page():
        sys.exit("site/commands.md is out of date. Run: python scripts/commands.py")


if __name__ == "__main__":
    main()

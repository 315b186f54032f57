"""`agentlab tools`: list the catalog."""

import argparse
import shutil
import textwrap

from agentlab import console
from agentlab.cli import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "tools",
        help="list the tools that ask and chat can use",
        description="List each set of tools, with the descriptions that a model is given.",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab import catalog

    width = max(40, min(shutil.get_terminal_size().columns, 100))
    for name, box in catalog.sets().items():
        lines = [name]
        for each in box:
            function = each.schema["function"]
            parameters = ", ".join(function.get("parameters", {}).get("properties", {}))
            guard = "  [asks first]" if each.needs_approval else ""
            description = " ".join((function.get("description") or "(no description)").split())
            lines.append(f"  {function['name']}({parameters}){guard}")
            lines += [f"      {line}" for line in textwrap.wrap(description, width - 7)]
        print(console.safe("\n".join(lines)), end="\n\n")
    print("Choose sets or single tools by name: agentlab chat --tools conference,agenda")
    return 0

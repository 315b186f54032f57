"""`agentlab bundle`: make one folder that installs the course with no network."""

import argparse
import re
from collections.abc import Collection
from pathlib import Path

from agentlab import console, extras
from agentlab.cli import Commands
from agentlab.errors import AgentlabError

_USUAL = sorted(extras.FOR_MODULE)
_EXTRAS = (*_USUAL, "dev", "none")


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "bundle",
        help="make a folder for a USB stick, which installs with no network",
        description="Put the course, its packages and its site in DIR. Lists take commas.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="new, or an earlier bundle")
    for flag, default, more in (
        (
            "--systems",
            "windows,macos,macos-intel,linux",
            "the learners' systems; there is also linux-arm",
        ),
        ("--python", "3.11,3.12,3.13,3.14,3.15", "their versions of Python"),
        ("--extras", ",".join(_USUAL), "dev adds JupyterLab and pytest; none gives no extras"),
    ):
        about = f"{more} (default: {default})"
        parser.add_argument(flag, default=default, metavar="LIST", help=about)
    parser.add_argument(
        "--model",
        nargs="?",
        const="",
        metavar="NAME_OR_FILE",
        help="add the embedding model, and your built-in one or else smollm2, smollm3, granite "
        "or a GGUF file",
    )
    parser.add_argument("--no-site", action="store_true", help="leave out the web pages")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.classroom.bundle import assemble
    from agentlab.classroom.bundle.systems import SYSTEMS
    from agentlab.course import files

    pythons = _split(args.python)
    if not pythons or not all(re.fullmatch(r"3\.(1[1-9]|[2-9][0-9])", each) for each in pythons):
        raise AgentlabError(f"--python is {args.python!r}. Give 3.11 or later, as in: 3.12,3.13")
    plan = assemble.Plan(
        systems=_chosen("--systems", args.systems, SYSTEMS),
        pythons=pythons,
        extras=[name for name in _chosen("--extras", args.extras, _EXTRAS) if name != "none"],
        site=not args.no_site,
        model=args.model,
    )
    folder = files.destination(args.folder)
    size = assemble.write(plan, folder)
    print(console.safe(f"{folder} is ready: {size / 1e6:,.0f} MB. Learners start at README.txt."))
    return 0


def _split(text: str) -> list[str]:
    return list(dict.fromkeys(text.lower().replace(",", " ").split()))


def _chosen(flag: str, text: str, choices: Collection[str]) -> list[str]:
    names = _split(text)
    if not names or not all(name in choices for name in names):
        raise AgentlabError(f"{flag} is {text!r}. Choose from: {', '.join(choices)}.")
    return names

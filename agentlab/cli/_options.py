"""The options that several commands share."""

import argparse
import re
from collections.abc import Callable


def up_to(most: int) -> Callable[[str], int]:
    """Return an option's `type`, for a whole number from 1 to `most`."""

    def read(text: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text.strip()) or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"give a whole number from 1 to {most}")
        return int(text)

    return read


def add_tools_option(
    parser: argparse.ArgumentParser, default: str = "conference and my_tools"
) -> None:
    parser.add_argument(
        "--tools",
        action="extend",
        type=lambda names: filter(str.strip, names.split(",")),
        default=[],
        metavar="NAMES",
        help=f"sets or single tools, with commas between, or all, or none (default: {default})",
    )


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--provider", metavar="NAME", help="such as practice or ollama (default: as in .env)"
    )
    parser.add_argument("--model", metavar="NAME", help="the model's name (default: as in .env)")
    parser.add_argument(
        "--thinking",
        type=str.lower,
        choices=["full", "low", "off"],
        help="how much a reasoning model thinks (default: as in .env)",
    )

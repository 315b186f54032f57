"""The options that several commands share."""

import argparse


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
    parser.add_argument("--provider", help="such as practice or ollama (default: as in .env)")
    parser.add_argument("--model", help="the model's name (default: as in .env)")
    parser.add_argument(
        "--thinking",
        type=str.lower,
        choices=["full", "low", "off"],
        help="how much a reasoning model thinks (default: as in .env)",
    )

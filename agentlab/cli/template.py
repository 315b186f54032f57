"""`agentlab template`: show the prompt that a model gets."""

import argparse
import sys

from agentlab import console
from agentlab.cli import Commands


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "template",
        help="show the prompt that a model's chat template writes",
        description="Render a chat template with a question, tools and a thinking level.",
    )
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL_OR_FOLDER",
        help="a hub name (owner/model), a model's folder, a .jinja or .gguf file, "
        "or smollm2 or granite (default: the built-in model)",
    )
    parser.add_argument("--question", default="Who speaks in S03?", help="the user's message")
    parser.add_argument(
        "--tools",
        default="conference",
        metavar="NAMES",
        help="sets or single tools, with commas between, or all, or none (default: conference)",
    )
    parser.add_argument(
        "--thinking",
        type=str.lower,
        choices=["full", "low", "off"],
        default="full",
        help="the thinking level (default: full)",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab import catalog, templates

    tools = catalog.load(*args.tools.replace(",", " ").split()).schemas
    template = templates.load(args.model)
    messages = [{"role": "user", "content": args.question}]
    prompt = template.render(messages, tools, args.thinking)
    console.say("template", template.origin, sys.stderr)
    print(console.safe(prompt), end="", flush=True)  # only the prompt, so it can go in a file
    if not prompt.endswith("\n"):
        print(file=sys.stderr)
    for note in template.notes(messages, tools, args.thinking):
        console.say("note", note, sys.stderr)
    return 0

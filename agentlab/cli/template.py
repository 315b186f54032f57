"""`agentlab template`: show the prompt that a model gets."""

import argparse
import sys

from agentlab import console
from agentlab.cli import Commands
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "template",
        help="show the prompt that a model's chat template writes",
        description="Render a chat template with a question, tools and a thinking level. "
        "It needs no weights. Notes on it go to standard error.",
    )
    parser.add_argument(
        "model",
        nargs="?",
        metavar="MODEL_OR_FOLDER",
        help="a hub name (owner/model), a model's folder, a .jinja or .gguf file, "
        "or smollm2, smollm3 or granite (default: the built-in model)",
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
    parser.add_argument(
        "--sent",
        nargs="?",
        const=1,
        type=int,
        metavar="N",
        help="show instead the last prompt that the built-in model really read, or the last N",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    if args.sent is not None:
        return _show_sent(args.sent)
    from agentlab import catalog, templates

    tools = catalog.load(*args.tools.replace(",", " ").split()).schemas
    template = templates.load(args.model)
    messages = [{"role": "user", "content": args.question}]
    prompt = template.render(messages, tools, args.thinking)
    _show("template", template.origin, prompt)
    for note in template.notes(messages, tools, args.thinking):
        console.say("note", note, sys.stderr)
    return 0


def _show_sent(count: int) -> int:
    from agentlab.servers.builtin import models, sent

    if not 1 <= count <= sent.KEPT:
        raise AgentlabError(f"--sent takes a number from 1 to {sent.KEPT}, as no more are kept.")
    if not (prompts := sent.latest(models.home(), count)):
        raise AgentlabError(
            "The built-in model has read no prompt since it was started. Ask it a question first.\n"
            "Other servers write their prompts out of sight, and the practice model has none."
        )
    for number, prompt in enumerate(prompts, 1):
        _show("prompt", f"{number} of {len(prompts)}, as the built-in model read it", prompt)
    return 0


def _show(label: str, heading: str, prompt: str) -> None:
    console.say(label, heading, sys.stderr)
    print(console.safe(prompt), end="", flush=True)  # only the prompt, so it can go in a file
    if not prompt.endswith("\n"):
        print(file=sys.stderr)

"""`agentlab ask`: put one question to the finished agent."""

import argparse

from agentlab.cli import Commands
from agentlab.cli._conversation import Conversation, add_options
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "ask",
        help="ask the finished agent a question",
        description="Ask the finished agent one question. Exits with 0 if it answered.",
    )
    parser.add_argument("question", nargs="+", help="best put in quotes")
    add_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    if not (question := " ".join(args.question).strip()):
        raise AgentlabError('The question is empty. Try: agentlab ask "Who speaks in S03?"')
    conversation = Conversation(args)
    return 0 if conversation.connect() and conversation.ask(question) else 1

"""`agentlab mcp`: serve the catalog's tools to any MCP client."""

import argparse
import signal
import sys
from contextlib import redirect_stdout

from agentlab import console
from agentlab.cli import Commands
from agentlab.cli._options import add_tools_option


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "mcp",
        help="serve tools to an MCP client",
        description="Serve tools over the Model Context Protocol, on standard input and output. "
        "Tools that need approval are left out.",
    )
    add_tools_option(parser, default="all")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab import catalog

    with redirect_stdout(sys.stderr):  # a file in my_tools/ may print as it loads
        toolbox = catalog.load(*args.tools or ["all"])

    from agentlab.mcp import serve

    if sys.stdin.isatty():
        waiting = "Waiting for an MCP client, which normally starts this command. Ctrl+C stops it."
        console.say("note", waiting, sys.stderr)
    # Python's own Ctrl+C would wait for the thread that reads stdin, until one more line came.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    serve(toolbox)
    return 0

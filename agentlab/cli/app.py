"""`agentlab app`: run the web API and its page, or stop them."""

import argparse
from contextlib import suppress

from agentlab import app
from agentlab.cli import Commands
from agentlab.cli._options import add_tools_option, up_to


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "app",
        help="run the web app until Ctrl+C, or stop it",
        description="Run the web app on this computer until Ctrl+C, or stop it.",
    )
    parser.add_argument(
        "action",
        nargs="?",
        default="start",
        choices=["start", "stop"],
        help="stop ends every app of this workshop (default: start)",
    )
    for flag, whose, port in (
        ("--api-port", "API", app.API_PORT),
        ("--ui-port", "page", app.UI_PORT),
    ):
        about = f"the {whose}'s port (default: {port})"
        parser.add_argument(flag, type=up_to(65535), default=port, metavar="N", help=about)
    add_tools_option(parser)
    parser.add_argument("--wire", action="store_true", help="print each request to the model")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.app import launcher

    if args.action == "stop":
        print("Stopped." if launcher.stop() else "The app is not running.")
        return 0

    from agentlab import catalog
    from agentlab.app import providers

    app.require_extra()
    # A mistake in the tools or the settings is best reported before anything starts.
    catalog.load(*args.tools)
    providers.configured()
    with suppress(KeyboardInterrupt):  # the usual way to end it
        launcher.run(args.api_port, args.ui_port, args.tools, args.wire)
    print("\nStopped.")
    return 0

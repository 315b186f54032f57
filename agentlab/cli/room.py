"""`agentlab room`: serve the live page for the projector."""

import argparse
import re
from contextlib import suppress

from agentlab import settings
from agentlab.cli import Commands
from agentlab.cli._options import up_to
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "room",
        help="show a class's progress on the projector",
        description="Serve one live page until Ctrl+C: how many have passed each module, the "
        "commonest failure, and who has asked for help. Learners opt in with `agentlab join`.",
    )
    parser.add_argument(
        "--lan",
        nargs="?",
        const="",
        metavar="ADDRESS",
        help="let other computers join; give an address if the one shown is not the classroom's",
    )
    parser.add_argument(
        "--port",
        type=up_to(65535),
        metavar="N",
        help="where to listen (default: as last time, or else 8770)",
    )
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "--new",
        action="store_true",
        help="start an empty room with a new code, and keep the old one in .agentlab",
    )
    which.add_argument("--token", action="store_true", help="only print the instructor's token")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.classroom.room import server, state
    from agentlab.course import modules

    folder = state.folder()
    if args.token:
        if not (saved := state.identity(folder)):
            raise AgentlabError("There is no room here yet. Start one with: agentlab room")
        print(saved["token"])
        return 0

    addresses = [] if args.lan is None else _lan_addresses(args.lan)
    shown, others = next(iter(addresses), None), addresses[1:]
    titles = {each.slug: re.sub(r"^\d+\. ", "", each.title) for each in modules.all_modules()}
    site = settings.workshop_root() / "build" / "site"
    with state.only_server(folder):
        room = state.Room(folder, args.new)
        with server.RoomServer(room, titles, args.port or room.port, shown, site) as running:
            print(f"Open on this computer:  {running.link}")
            print(f"Learners run:           agentlab join {running.address} {room.code}")
            if running.start:
                print(f"Or, with no install:    http://{running.start}\n")
            else:
                print("To serve the exercises to browsers too, first run: make site\n")
            if room.last_room:
                print(f"The last room is kept in {modules.shown(room.last_room)}.")
            if count := len(room.learners()):
                print(f"Learners from last time: {count}. For a new class, add --new.")
            if not shown:
                print("Only this computer can join. For a class, add --lan.")
            if others:
                print(f"If nobody can join, try: agentlab room --lan {' or '.join(others)}")
            with suppress(KeyboardInterrupt):  # the usual way to end it
                print("Ctrl+C stops the room, and loses nothing.", flush=True)
                running.serve_forever()
    print("\nStopped.")
    return 0


def _lan_addresses(given: str) -> list[str]:
    from agentlab.classroom.room import network

    if given := given.strip():
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,252}", given):
            raise AgentlabError("--lan takes an address such as 192.168.1.20, with no port.")
        return [given]
    if found := network.lan_addresses():
        return found
    raise AgentlabError("This computer is on no network. Connect to the classroom's and try again.")

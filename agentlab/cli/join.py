"""`agentlab join`: let the instructor's room see your check results, and ask for help."""

import argparse
import sys
from typing import TYPE_CHECKING

from agentlab import console
from agentlab.cli import Commands
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from agentlab.classroom.room.learner import Seat

_HOW = "agentlab join ADDRESS CODE"


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "join",
        help="join your class's room, or ask for help in it",
        description="Join the room on the projector. It gets your name and the results of your "
        "checks, and never your code. With no arguments, show what it is told.",
    )
    parser.add_argument("address", nargs="?", help="as on the projector")
    parser.add_argument("code", nargs="*", help="as on the projector")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--name", nargs="+", help="what the instructor calls you")
    which.add_argument("--hand-up", action="store_true", help="ask for help")
    which.add_argument("--hand-down", action="store_true", help="take that back")
    which.add_argument("--leave", action="store_true", help="stop sending, and be forgotten")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.classroom.room import joined, learner

    seat, name = learner.seat(), args.name and " ".join(args.name)
    if args.address is not None:
        if args.hand_up or args.hand_down or args.leave:
            raise AgentlabError(f"That option takes no address. To join first, run: {_HOW}")
        last_name = seat.name if seat and not joined.is_copy() else None
        _join(args.address, "".join(args.code), name or last_name)
    elif args.leave and (seat or learner.leaving()):
        _leave()
    elif not seat:
        raise AgentlabError(f"You are in no room. To join the one on the projector, run: {_HOW}")
    elif name:
        _join(seat.address, seat.code, name)
    elif joined.is_copy():
        raise AgentlabError(joined.COPIED)
    elif args.hand_up or args.hand_down:
        _hand(seat, args.hand_up)
    else:
        _status(seat)
    return 0


def _join(address: str, code: str, name: str | None) -> None:
    from agentlab.classroom.room import client, joined, learner, protocol
    from agentlab.cli import _learner
    from agentlab.course import progress

    address, code = learner.address(address), protocol.code(code)  # before asking for a name
    name = protocol.name(name or _learner.ask_name("which the class will see if you ask for help"))
    label = learner.join(address, code, name)["name"]
    if joined.results_folder().exists():
        client.start_sender()
    if label != name:
        print("Someone here already has that name. To change yours: agentlab join --name NAME")
    print(f"You have joined as {console.safe(label)}.")
    print("From now on each check tells the room how it went. Your code is never sent.")
    if progress.load().modules and not joined.results_folder().exists():
        print("  Count work so far: agentlab check --all")
    print("  Ask for help:      agentlab join --hand-up")
    print("  See what is sent:  agentlab join")
    print("  Leave:             agentlab join --leave")


def _leave() -> None:
    from agentlab.classroom.room import client, joined, learner

    if joined.is_copy():  # the seat may be someone else's, so the room must keep it
        joined.forget_everything()
        print("Nothing more is sent. This folder was copied or moved, so the room was not told.")
        print("If the name in the room is yours, ask the instructor to remove it.")
        return
    learner.leave()
    print("You have left, and nothing more is sent.")
    for seat in learner.leaving():
        room = console.safe(f"Room {seat.code} at {seat.address}")
        try:
            if not learner.be_forgotten(seat):
                print(f"{room} has removed you already, or another room has its address.")
                print("Its instructor can tell you which.")
        except AgentlabError:
            print(f"{room} could not be told, so it still has your name and last results.")
    if learner.leaving():
        client.start_sender()
        print("That is tried again for 30 minutes. To try later: agentlab join --leave")


def _hand(seat: "Seat", up: bool) -> None:
    from agentlab.classroom.room import learner

    try:
        label = console.safe(seat.ask("hand", up=up)["name"])
    except learner.Unreachable as error:
        instead = "Nobody has been told, so put up your real hand." if up else "Try again later."
        raise AgentlabError(f"{error}\n{instead}") from None
    if up:
        print(f"Your hand is up, as {label}. To take it down: agentlab join --hand-down")
    else:
        print("Your hand is down.")


def _status(seat: "Seat") -> None:
    from agentlab.classroom.room import client, sender

    if results := sender.results():
        client.start_sender()  # in case the last one gave up
    print("The room is told your name, and " + ("this:" if results else "your next check."))
    for each in results:
        numbered = enumerate(each["passed"], start=1)
        states = (f"TODO {todo} {'passed' if done else 'not yet'}" for todo, done in numbered)
        helped = ["(with catch-up)"] if each.get("caught_up") else []
        print(f"  {each['module']}", *states, *helped, sep="  ")
        if each["failure"]:
            print(f"    {each['failure']}")
    sys.stdout.flush()
    reply = seat.ask("status")
    hand = "up" if reply.get("hand") else "down"
    print(console.safe(f"You are {reply['name']} at {seat.address}. Your hand is {hand}."))

"""A learner's side of the room: join it, put a hand up, send results, and leave."""

import http.client
import json
import re
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from agentlab import storage
from agentlab.classroom.room import joined, protocol
from agentlab.classroom.room.protocol import Json, Refusal
from agentlab.errors import AgentlabError

TIMEOUT = 5.0

_ADDRESS = re.compile(r"(?:http://)?([a-z0-9][a-z0-9._-]{0,252})(?::([0-9]{1,5}))?/?")


class Unreachable(AgentlabError):
    """No room answered. It may do so later."""


@dataclass(frozen=True)
class Seat:
    address: str  # host:port
    code: str
    name: str
    key: str  # tells the room which learner this is, as two can have one name

    def ask(self, action: str, **fields: object) -> Json:
        """Make one request, and return the room's reply."""
        body = json.dumps({"key": self.key, **fields}).encode()
        path = f"/v{protocol.VERSION}/{action}"
        try:
            # Unlike httpx, http.client uses no proxy, and a proxy cannot reach the classroom.
            with closing(http.client.HTTPConnection(self.address, timeout=TIMEOUT)) as connection:
                connection.request("POST", path, body, {"Content-Type": "application/json"})
                with connection.getresponse() as response:
                    status, text = response.status, response.read(protocol.MAX_BYTES)
        except (OSError, UnicodeError, http.client.HTTPException):
            raise Unreachable(
                f"No room answers at {self.address}.\n"
                "Check the address, and that you are on the instructor's network with no VPN."
            ) from None
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            reply: Json = json.loads(text)
            if reply["room"] and status != 200:
                raise Refusal(str(reply["error"]), status)
            if reply["room"] and isinstance(reply["name"], str):
                return reply
        raise Unreachable(
            f"Something answers at {self.address}, but it is not a room.\n"
            "Check the address and its port. The wifi may also want you to sign in."
        )


def seat() -> Seat | None:
    """Return this learner's seat, if they have joined a room."""
    return _read(joined.seat_file())


def _read(path: Path) -> Seat | None:
    saved = storage.read(path, check=_seat_from)
    return _seat_from(saved) if saved else None


def _seat_from(saved: Json) -> Seat:
    return Seat(*(saved[field].strip() for field in ("address", "code", "name", "key")))


def address(typed: str) -> str:
    """Return host:port, from an address as it was typed or pasted."""
    found = _ADDRESS.fullmatch(typed.strip().lower())
    port = int(found[2] or protocol.PORT) if found else 0
    if not found or not 1 <= port <= 65535:
        raise AgentlabError(
            f"That is not a room's address. It looks like 192.168.1.20:{protocol.PORT}, "
            "and comes before the code."
        )
    return f"{found[1]}:{port}"


def join(where: str, code: str, name: str) -> Json:
    """Take a seat. To join the same room again changes only the name and the address."""
    code, name, before = protocol.code(code), protocol.name(name), seat()
    if joined.is_copy() and not (before and before.name == name):  # one name: it was only moved
        joined.forget_everything()
        before = None
    joined.claim()
    key = before.key if before and before.code == code else joined.key_for(code)
    new = Seat(address(where), code, name, key)
    reply = new.ask("join", code=code, name=name)
    if not before or before.code != code:  # what one room was told is not for another
        joined.forget_results()
    if before:
        storage.write(_file_for(before, joined.earlier_folder()), asdict(before))
    for folder in (joined.earlier_folder(), joined.leaving_folder()):
        _file_for(new, folder).unlink(missing_ok=True)
    storage.write(joined.seat_file(), asdict(new))
    joined.note_trouble(None)
    return reply


def leave() -> None:
    """Stop sending, and line up each room that was ever joined for `be_forgotten`."""
    for path in (*joined.earlier_folder().glob("*.json"), joined.seat_file()):
        if taken := _read(path):
            storage.write(_file_for(taken, joined.leaving_folder()), asdict(taken))
            path.unlink()
    joined.forget_results()


def leaving() -> list[Seat]:
    """Return the seats that were left, in rooms that have yet to hear of it."""
    return list(filter(None, map(_read, sorted(joined.leaving_folder().glob("*.json")))))


def be_forgotten(seat: Seat) -> bool:
    """Have a room delete this learner. Return False if it had no such learner to delete."""
    known = True
    try:
        seat.ask("leave")
    except Refusal as refusal:
        if refusal.status != 403:
            raise
        known = False
    _file_for(seat, joined.leaving_folder()).unlink(missing_ok=True)
    return known


def _file_for(seat: Seat, folder: Path) -> Path:
    return folder / f"{protocol.code(seat.code)}.json"

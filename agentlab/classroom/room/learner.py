"""A learner's side of the room: join it, put a hand up, send results, and leave."""

import hashlib
import http.client
import json
import re
import secrets
import shutil
from contextlib import closing, suppress
from dataclasses import asdict, dataclass

from agentlab import storage
from agentlab.classroom.room import client, protocol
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
    saved = storage.read(client.seat_file(), check=_seat_from)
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
    code, before = protocol.code(code), seat()
    new = Seat(address(where), code, protocol.name(name), _key_for(code))
    reply = new.ask("join", code=code, name=new.name)
    if not before or before.code != code:  # what one room was told is not for another
        shutil.rmtree(client.results_folder(), ignore_errors=True)
    storage.write(client.seat_file(), asdict(new))
    return reply


def _key_for(code: str) -> str:
    """Return a key that is always the same for one room, and is of no use in any other."""
    path = client.folder() / "secret.json"
    saved = storage.read(path, check=lambda data: data["secret"])
    if not saved:
        saved = {"secret": secrets.token_hex(16)}
        storage.write(path, saved)
    return hashlib.sha256(f"{saved['secret']} {code}".encode()).hexdigest()


def leave(seat: Seat) -> bool:
    """Stop sending, whatever happens. Say whether the room has forgotten this learner too."""
    client.seat_file().unlink(missing_ok=True)
    shutil.rmtree(client.results_folder(), ignore_errors=True)
    try:
        seat.ask("leave")
    except Refusal as refusal:
        return refusal.status == 403  # it had no such learner anyway
    except Unreachable:
        return False
    return True

"""Who is in the room. Each change is on disk before it is answered, so a restart loses nothing."""

import hashlib
import itertools
import logging
import secrets
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock, Timeout

from agentlab import storage
from agentlab.classroom.room import protocol
from agentlab.classroom.room.protocol import Json, Refusal, Result
from agentlab.errors import AgentlabError

log = logging.getLogger(__name__)

_UNKNOWN = "This room does not know you. Join with the code on the projector."


@dataclass(frozen=True)
class Learner:
    id: str  # a hash of their key, which is not kept
    name: str
    number: int = 1  # 2 for the second learner with this name
    results: list[Result] = field(default_factory=list)
    hand_up_since: float | None = None  # this also tells one raising of the hand from the next
    cleared: tuple[float, float] | None = None  # when their hand went up, and when it was cleared

    @property
    def label(self) -> str:
        return self.name if self.number == 1 else f"{self.name} ({self.number})"


def folder() -> Path:
    return storage.folder() / "room"


@contextmanager
def only_server(folder: Path) -> Iterator[None]:
    """Keep a second server from writing to the same room."""
    try:
        held = FileLock(folder.with_suffix(".lock"), timeout=0).acquire()
    except Timeout:
        raise AgentlabError(
            "The room is already running from this folder. Stop it with Ctrl+C in its terminal."
        ) from None
    except OSError as error:
        raise AgentlabError(
            f"Cannot write in {folder.parent}: {error.strerror}. Check that you may write there."
        ) from None
    with held:
        yield


def identity(folder: Path) -> Json:
    """Return a room's code, token and port, or {} if there is no room yet."""
    return storage.read(folder / "room.json", check=_check_identity)


class Room:
    """Safe to use from many threads. A learner has a file, so a big class saves no slower."""

    def __init__(self, folder: Path, new: bool = False) -> None:
        """A `new` room takes the place of the one in `folder`, but only once it is open."""
        saved = _port_only(folder) if new else identity(folder)
        self.code: str = saved.get("code") or protocol.new_code()
        self.token: str = saved.get("token") or secrets.token_urlsafe(24)
        self.port: int = saved.get("port", protocol.PORT)
        self.last_room: Path | None = None  # where the room that this one replaced is kept
        self._folder, self._new = folder, new
        self._lock = threading.Lock()  # for the two dicts, and never held while saving
        self._turns = [threading.Lock() for _ in range(64)]  # see _turn_of
        self._arriving: dict[str, Learner] = {}  # they have a label, and are not saved yet
        self._learners = {} if new else _load_all(folder)

    def open_on(self, port: int) -> None:
        """Save what learners and the page need in order to find this room again."""
        self.port = port
        saved = {"code": self.code, "token": self.token, "port": port}
        if self._new and self._folder.exists():
            self.last_room = _start_afresh(self._folder, saved)
        else:
            storage.write(self._folder / "room.json", saved)

    def learners(self) -> list[Learner]:
        with self._lock:
            return list(self._learners.values())

    def join(self, key: object, code: object, name: object) -> Learner:
        if not secrets.compare_digest(protocol.code(code), self.code):
            raise Refusal("That is not this room's join code. Look at the projector again.", 403)
        id, wanted = _id_of(key), protocol.name(name)
        with self._turn_of(id):
            known = self._learners.get(id)
            if known and known.name == wanted:
                return known
            try:
                return self._save(self._numbered(replace(known or Learner(id, ""), name=wanted)))
            finally:
                with self._lock:
                    self._arriving.pop(id, None)

    def _numbered(self, learner: Learner) -> Learner:
        """Give the learner a label that nobody else has, and hold it until they are saved."""
        with self._lock:
            others = self._learners | self._arriving
            if not others.pop(learner.id, None) and len(others) >= protocol.MAX_LEARNERS:
                full = f"The room is full: it takes {protocol.MAX_LEARNERS}. Tell the instructor."
                raise Refusal(full, 409)
            taken = {_plain(each.label) for each in others.values()}
            numbered = (replace(learner, number=number) for number in itertools.count(1))
            self._arriving[learner.id] = next(n for n in numbered if _plain(n.label) not in taken)
            return self._arriving[learner.id]

    def find(self, key: object) -> Learner:
        if learner := self._learners.get(_id_of(key)):
            return learner
        raise Refusal(_UNKNOWN, 403)

    def record(self, key: object, results: object) -> Learner:
        with self._turn_of(_id_of(key)):
            return self._save(replace(self.find(key), results=protocol.results(results)))

    def set_hand(self, key: object, up: object) -> Learner:
        if not isinstance(up, bool):
            raise Refusal('"up" must be true or false.')
        with self._turn_of(_id_of(key)):
            learner = self.find(key)
            since = learner.hand_up_since or time.time()  # to ask twice keeps one's place
            return self._save(replace(learner, hand_up_since=since if up else None, cleared=None))

    def clear_hand(self, id: object, since: object = None) -> None:
        """Take down the hand that went up at `since`. If that one is down already, do nothing."""
        with self._turn_of(str(id)):
            learner = self._learners.get(str(id))
            if learner and (up := learner.hand_up_since) and since in (None, up):
                self._save(replace(learner, hand_up_since=None, cleared=(up, time.time())))

    def restore_hand(self, id: object, since: object) -> None:
        """Undo `clear_hand`, place in the queue and all, unless the learner has acted since."""
        with self._turn_of(str(id)):
            learner = self._learners.get(str(id))
            if learner and learner.cleared and learner.cleared[0] == since:
                self._save(replace(learner, hand_up_since=learner.cleared[0], cleared=None))

    def leave(self, key: object) -> Learner:
        id = _id_of(key)
        learner = self._learners.get(id, Learner(id, ""))  # they may be of an earlier room
        if not self._delete(id):
            raise Refusal(_UNKNOWN, 403)
        return learner

    def remove(self, id: object) -> None:
        if str(id) in self._learners:
            self._delete(str(id))

    def _delete(self, id: str) -> bool:
        """Delete a learner here and in the rooms that this one replaced. Say if there was one."""
        with self._turn_of(id):
            here, kept = self._folder.glob(f"learners/{id}*"), f"{self._folder.name}-*"
            files = [*here, *self._folder.parent.glob(f"{kept}/learners/{id}*")]
            try:
                for path in files:
                    path.unlink()
            except OSError as error:
                raise AgentlabError(f"Cannot delete {error.filename}: {error.strerror}.") from None
            with self._lock:
                return bool(self._learners.pop(id, None) or files)

    def _turn_of(self, id: str) -> threading.Lock:
        """One learner's changes take turns. Few others have to wait for the disk meanwhile."""
        return self._turns[hash(id) % len(self._turns)]

    def _save(self, learner: Learner) -> Learner:
        if learner != self._learners.get(learner.id):
            storage.write(self._folder / "learners" / f"{learner.id}.json", vars(learner))
            with self._lock:
                self._learners[learner.id] = learner
        return learner


def _id_of(key: object) -> str:
    if not isinstance(key, str) or not key.isascii() or not 32 <= len(key) <= 64:
        raise Refusal('"key" must be 32 to 64 ASCII characters.')
    return hashlib.sha256(key.encode()).hexdigest()[:24]


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _port_only(folder: Path) -> Json:
    """A new room keeps the port, so that the last one's learners can be told, and can leave."""
    with suppress(AgentlabError, KeyError):
        return {"port": identity(folder)["port"]}
    return {}


def _start_afresh(folder: Path, saved: Json) -> Path:
    """Put an empty room in the place of the old one, and return where that is kept."""
    draft, kept = folder.with_suffix(".new"), _unused(folder)
    storage.write(draft / "room.json", saved)  # first, so that a full disk changes nothing
    try:
        folder.rename(kept)
        draft.rename(folder)
    except OSError as error:
        raise AgentlabError(
            f"Cannot move {error.filename}: {error.strerror}. Close whatever has it open."
        ) from None
    return kept


def _unused(path: Path) -> Path:
    names = (path.with_name(f"{path.name}-{count}") for count in itertools.count(1))
    return next(name for name in names if not name.exists())


def _check_identity(saved: Json) -> None:
    code, token, port = saved["code"], saved["token"], saved["port"]
    if not (code.isascii() and token.isascii() and type(port) is int and 0 < port <= 65535):
        raise ValueError("its code, token or port is wrong")


def _load_all(folder: Path) -> dict[str, Learner]:
    """One damaged file must not keep a whole class waiting, so it is set aside."""
    learners = {}
    for path in sorted(folder.glob("learners/*.json")):
        try:
            learners[path.stem] = _load(path)
        except storage.Damaged:
            kept = path.rename(_unused(path.with_suffix(".damaged")))
            log.warning("One learner must join again. Their file is damaged, and kept as %s", kept)
    return learners


def _load(path: Path) -> Learner:
    def learner(saved: Json) -> Learner:
        since = saved["hand_up_since"] and float(saved["hand_up_since"])
        try:
            name, results = protocol.name(saved["name"]), protocol.results(saved["results"])
        except Refusal:
            raise ValueError("its name or results are wrong") from None
        times = saved.get("cleared")
        cleared = (float(times[0]), float(times[1])) if times else None
        return Learner(path.stem, name, int(saved["number"]), results, since, cleared)

    return learner(storage.read(path, check=learner))

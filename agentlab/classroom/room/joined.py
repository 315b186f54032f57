"""The folder `.agentlab/joined/`: all that a learner's computer keeps about the room."""

import hashlib
import secrets
import shutil
from pathlib import Path

from agentlab import storage

COPIED = (
    "This folder has been copied or moved since it joined.\n"
    "To say who you are: agentlab join --name NAME"
)


def folder() -> Path:
    return storage.folder() / "joined"


def seat_file() -> Path:
    """Return the file that says which room this learner is in, and as whom."""
    return folder() / "seat.json"


def earlier_folder() -> Path:
    """Return where the seats in earlier rooms are kept, so that `--leave` can reach those too."""
    return folder() / "earlier"


def leaving_folder() -> Path:
    """Return where a seat is kept from `--leave` until its room has answered."""
    return folder() / "leaving"


def results_folder() -> Path:
    return folder() / "results"


def key_for(code: str) -> str:
    """Return a key that is always the same for one room, and is of no use in any other."""
    return hashlib.sha256(f"{_secret()['secret']} {code}".encode()).hexdigest()


def claim() -> None:
    """Make sure that there is a secret, and tie it to this very folder."""
    secret = _secret().get("secret") or secrets.token_hex(16)
    storage.write_text(_anchor(), "")
    storage.write(folder() / "secret.json", {"secret": secret, "anchor": _anchor().stat().st_ino})


def is_copy() -> bool:
    """Say whether the secret was made in another folder, and so may be someone else's."""
    number = _anchor().stat().st_ino if _anchor().exists() else None
    return _secret().get("anchor", number) != number


def _anchor() -> Path:
    # A file keeps its number on the disk when its folder is renamed, but a copy gets a new one.
    return folder() / "anchor"


def _secret() -> storage.Json:
    return storage.read(folder() / "secret.json", check=lambda data: data["secret"])


def forget_everything() -> None:
    shutil.rmtree(folder(), ignore_errors=True)


def forget_results() -> None:
    shutil.rmtree(results_folder(), ignore_errors=True)


def trouble() -> str | None:
    """Return why this learner's results do not reach their room, if that is known."""
    if not seat_file().exists():
        return None
    return COPIED if is_copy() else storage.read(folder() / "trouble.json").get("reason")


def note_trouble(reason: str | None) -> None:
    if reason:
        storage.write(folder() / "trouble.json", {"reason": reason})
    else:
        (folder() / "trouble.json").unlink(missing_ok=True)

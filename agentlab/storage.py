"""Write files so that a crash loses nothing, and read JSON so that no damage is passed over."""

import errno
import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from agentlab import settings
from agentlab.errors import AgentlabError

Json = dict[str, Any]


class Damaged(AgentlabError):
    """A stored file is there, and is not what it should be."""

    def __init__(self, path: Path, cause: str) -> None:
        advice = "It is unchanged. Repair it, or move it away to start afresh."
        super().__init__(f"{path} is damaged: {cause}.\n{advice}")
        self.cause = cause


def folder() -> Path:
    """Return where a learner's runs store things. It may not exist yet."""
    return settings.workshop_root() / ".agentlab"


def replace(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write a file in one step: whatever happens, it holds the old content or the new.

    As with a plain write, a link is followed, a file keeps its permissions, and a fault raises
    OSError. `mode` is for a file that is new.
    """
    path = Path(os.path.realpath(path))
    try:
        old = path.stat()
    except FileNotFoundError:
        old = None
    if old and not (stat.S_ISREG(old.st_mode) and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "It is read-only, or not a file", str(path))
    with _draft(path, content, stat.S_IMODE(old.st_mode) if old else mode) as draft:
        if old:
            with suppress(OSError, AttributeError):  # FAT has no permissions, and Windows no owners
                draft.chmod(stat.S_IMODE(old.st_mode))
                os.chown(draft, old.st_uid, old.st_gid)
        draft.replace(path)


def create(path: Path, content: bytes) -> bool:
    """Make a file in one step, or return False if its name is taken. A fault raises OSError."""
    if os.path.lexists(path):
        return False
    with _draft(path, content, 0o666) as draft:
        try:
            path.hardlink_to(draft)  # unlike a rename, this refuses a name that was just taken
        except OSError:
            if os.path.lexists(path):
                return False
            draft.rename(path)  # this disk has no links
    return True


@contextmanager
def _draft(path: Path, content: bytes, mode: int) -> Iterator[Path]:
    """Give a hidden file that holds all of `content`, and remove it afterwards."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # In the same folder, because a rename is one step only within one disk.
    draft = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def read_text(path: Path) -> str:
    """Return a file that a person wrote, with or without a byte-order mark. OSError gets out."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise AgentlabError(f"{path} is not saved as UTF-8. Save it with that encoding.") from None


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step. If it is new, only its owner may read it."""
    try:
        replace(path, text.encode("utf-8", "backslashreplace"), mode=0o600)
    except OSError as error:
        raise AgentlabError(
            f"Cannot save {path}: {error.strerror}. What it held before is unchanged.\n"
            "Check that the disk has room, that you may write there, and that the file is not open."
        ) from None


def write(path: Path, data: Json, version: int = 1) -> None:
    """Save `data` with a "version" key. Call `read` first, so as not to replace a damaged file."""
    write_text(path, json.dumps({"version": version, **data}, ensure_ascii=False, indent=2) + "\n")


def read(path: Path, version: int = 1, check: Callable[[Json], object] | None = None) -> Json:
    """Return what `write` saved, with its "version", or {} if there is no such file.

    A damaged or newer file raises AgentlabError and is left as it is. `check(data)` marks the
    file as damaged by raising ValueError, TypeError, LookupError or AttributeError.
    """
    try:
        data = json.loads(path.read_text(encoding="utf-8-sig"))
        if not isinstance(data, dict) or type(data.get("version")) is not int:
            raise ValueError('it has no "version" number')
        if data["version"] > version:
            raise AgentlabError(
                f"{path} was saved by a newer agentlab (format {data['version']}, and this one "
                f"reads up to {version}). It is unchanged. Update agentlab, or move the file away."
            )
        if check:
            check(data)
        return data
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. Check that file.") from None
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8"
    except KeyError as error:
        cause = f"{error} is missing"
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        cause = str(error)
    raise Damaged(path, cause)

"""List the files in a submission, be it a folder or a zip, and read only those that are wanted.

Nothing is unpacked as a whole, so a zip with a `.venv` in it costs little.
"""

import io
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from typing import IO

from agentlab.errors import AgentlabError

MB = 1_000_000
MAX_ZIP = 500 * MB
MAX_INNER_ZIP = 50 * MB  # these are held in memory
MAX_INNER_ZIPS = 20
MAX_ENTRIES = 100_000

_LITTER = {
    *("__macosx", "__pycache__", "_course", "desktop.ini", "node_modules", "site-packages"),
    "thumbs.db",
}
_AGAIN = "Ask for a new one from `agentlab submit`."


class Unreadable(AgentlabError):
    """This costs one learner's row or one cell, and the rest of the class is still graded."""


@dataclass(frozen=True)
class File:
    path: PurePosixPath  # within the submission
    size: int
    open: Callable[[], IO[bytes]]

    def read(self, most: int) -> bytes:
        with _reading(str(self.path)), self.open() as stream:
            return stream.read(most)


def is_litter(name: str) -> bool:
    """Say whether a file or folder is a tool's and not a learner's. That includes `.env`."""
    return name.startswith(".") or name.lower() in _LITTER


def for_checks(root: Path, code: str) -> dict[str, bytes]:
    """Return all that checks may read in the instructor's own `code` folder, and in data/."""
    paths = (path for folder in (code, "data") for path in sorted((root / folder).rglob("*")))
    return {
        within.as_posix(): path.read_bytes()
        for path in paths
        if path.is_file()
        and "starter" not in (within := path.relative_to(root)).parts
        and not any(map(is_litter, within.parts))
    }


def listing(path: Path, opened: ExitStack) -> list[File]:
    """Return the files of a folder or a zip, or else the file itself. `opened` closes the zip."""
    with _reading(path.name):
        if path.is_dir():
            return _within_limit(_walk(path, PurePosixPath()))
        if not path.is_file():
            raise Unreadable(f"{path.name} is neither a file nor a folder. Is it a broken link?")
        file = File(PurePosixPath(path.name), path.stat().st_size, partial(_open, path))
        if not is_zip(file):
            return [file]
        _require_under(file, MAX_ZIP)
        return _members(opened.enter_context(zipfile.ZipFile(path)), PurePosixPath())


def of_download(path: Path, opened: ExitStack) -> list[File]:
    """Return the files of a whole class's zip. Not every LMS marks its names as UTF-8."""
    try:
        archive = opened.enter_context(zipfile.ZipFile(path, metadata_encoding="utf-8"))
        return _members(archive, PurePosixPath())
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile, Unreadable):
        raise AgentlabError(
            f"Cannot read {path} as it is. Unzip it and give the folder, or download it again."
        ) from None


def inside(file: File, opened: ExitStack) -> list[File]:
    """Return the files of a zip that lies in a submission, as if the zip were a folder."""
    _require_under(file, MAX_INNER_ZIP)
    with _reading(str(file.path)):
        archive = zipfile.ZipFile(io.BytesIO(file.read(MAX_INNER_ZIP)))
        return _members(opened.enter_context(archive), file.path)


def is_zip(file: File) -> bool:
    return file.path.suffix.lower() == ".zip"


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _require_under(file: File, limit: int) -> None:
    if file.size > limit:
        raise Unreadable(f"{file.path} is over the limit of {limit // MB} MB. {_AGAIN}")


def _walk(folder: Path, within: PurePosixPath) -> Iterator[File]:
    with os.scandir(folder) as scan:
        entries = [each for each in scan if not is_litter(each.name) and not each.is_symlink()]
    for entry in entries:
        if entry.is_dir():
            yield from _walk(Path(entry), within / entry.name)
        elif entry.is_file():
            yield File(within / entry.name, entry.stat().st_size, partial(_open, Path(entry)))


def _members(archive: zipfile.ZipFile, within: PurePosixPath) -> list[File]:
    files = []
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
        path = PurePosixPath(name.lstrip("/"))
        # ".." counts as litter, so no path leads out of the submission.
        if path.parts and not name.endswith("/") and not any(map(is_litter, path.parts)):
            if member.flag_bits & 1:
                raise Unreadable(f"The zip needs a password. {_AGAIN}")
            files.append(File(within / path, member.file_size, partial(archive.open, member)))
    return _within_limit(iter(files))


def _within_limit(found: Iterator[File]) -> list[File]:
    files = list(islice(found, MAX_ENTRIES + 1))
    if len(files) > MAX_ENTRIES:
        raise Unreadable(f"It has more than {MAX_ENTRIES:,} files. {_AGAIN}")
    built = ("build", "site")  # the built site has copies of the solutions
    kept = (each for each in files if built not in pairwise(each.path.parts))
    return sorted(kept, key=lambda each: each.path)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except Unreadable:
        raise
    except NotImplementedError:
        raise Unreadable(f"{name} is packed in a way that Python cannot read. {_AGAIN}") from None
    except Exception as error:  # for a damaged zip, zipfile raises a dozen kinds
        if isinstance(error, OSError) and error.filename:
            raise Unreadable(f"Cannot read {name}: {error.strerror}. Check it.") from None
        raise Unreadable(f"{name} is damaged, or was cut short. {_AGAIN}") from None

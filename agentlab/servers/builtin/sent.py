"""The prompts that the model really read. llama.cpp writes each to a file, named by its time."""

import shutil
from contextlib import suppress
from pathlib import Path

KEPT = 50


def fresh_folder(home: Path) -> Path:
    """Return an empty folder for a new server. It is private, as it will hold conversations."""
    folder = home / "prompts"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def latest(home: Path, count: int) -> list[str]:
    """Return up to `count` prompts, oldest first."""
    return [file.read_text("utf-8", errors="replace") for file in _files(home)[-count:]]


def prune(home: Path) -> None:
    for file in _files(home)[:-KEPT]:
        with suppress(OSError):  # on Windows, someone may be reading it
            file.unlink()


def _files(home: Path) -> list[Path]:
    return sorted((home / "prompts").glob("*.txt"))

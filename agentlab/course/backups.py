"""Replace a learner's starter, but only once a copy of their work is safely on the disk."""

import re
from itertools import count
from pathlib import Path

from agentlab import storage
from agentlab.course.modules import Module, shown
from agentlab.errors import AgentlabError

_UNCHANGED = "Your file is unchanged. Check that the disk has room, and that you may write there."


def of(module: Module) -> dict[int, Path]:
    """Return the module's backups by their numbers, oldest first."""
    named = ((re.fullmatch(r"agent-([0-9]+)", p.stem), p) for p in _folder(module).glob("*.py"))
    return dict(sorted((int(found[1]), path) for found, path in named if found and path.is_file()))


def replace(module: Module, path: Path, content: bytes, keep: bool) -> Path | None:
    """Write the starter, or a file beside it. With `keep`, return a copy of what was there."""
    try:
        backup = _back_up(module, path) if keep and path.is_file() else None
    except OSError as error:
        raise AgentlabError(
            f"Cannot make a backup in {shown(_folder(module))}: {error.strerror}.\n{_UNCHANGED}"
        ) from None
    try:
        storage.replace(path, content)
    except OSError as error:
        raise AgentlabError(
            f"Cannot write {shown(path)}: {error.strerror}.\n{_UNCHANGED}"
        ) from None
    return backup


def read(path: Path) -> bytes:
    """Return a starter or a backup exactly as it was saved."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise AgentlabError(f"Cannot read {shown(path)}: {error.strerror}. Check it.") from None


def _back_up(module: Module, path: Path) -> Path:
    content, is_starter = path.read_bytes(), path == module.starter
    folder = _folder(module) if is_starter else _folder(module) / "other"
    earlier = of(module) if is_starter else {}
    newest = max(earlier, default=0)
    if earlier and earlier[newest].read_bytes() == content:
        earlier[newest].touch()  # `restore` goes by the time to find the module last backed up
        return earlier[newest]
    names = (folder / f"{path.stem}-{number}{path.suffix}" for number in count(newest + 1))
    return next(name for name in names if storage.create(name, content))


def _folder(module: Module) -> Path:
    return module.root / ".agentlab" / "backups" / module.slug

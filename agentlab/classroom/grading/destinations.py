"""Find out now, and not after minutes of grading, that something cannot be saved."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from agentlab.classroom.grading import names
from agentlab.errors import AgentlabError


def file(given: Path, handed_in: Path, roster: Path | None) -> Path:
    """Return where to save grades. They may replace a file, but never one that is being read."""
    path = given.expanduser().resolve()
    if path.suffix.lower() in (".py", ".zip") or (path.exists() and not path.is_file()):
        raise AgentlabError(f"{given} is no place for grades. Give a name such as grades.csv.")
    is_the_roster = roster and path.exists() and path.samefile(roster)
    is_a_learners = handed_in in path.parent.parents or (
        handed_in == path.parent and names.from_lms(path.name)
    )
    if is_the_roster or (is_a_learners and path.exists()):
        raise AgentlabError(f"{given} is one of the files to read. It is unchanged. Name another.")
    _require_writable(path, given)
    return path


def folder(given: Path, handed_in: Path) -> Path:
    """Return an empty folder, so that nothing is overwritten or left over from another class."""
    path = given.expanduser().resolve()
    if path.is_relative_to(handed_in):
        raise AgentlabError(f"{given} would pass for a learner's work. Put it somewhere else.")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise AgentlabError(f"{given} is not an empty folder. Delete it, or name a new one.")
    _require_writable(path / "any", given)
    return path


def require_apart(places: Sequence[Path]) -> None:
    for path in places:
        if places.count(path) > 1:
            raise AgentlabError(f"Two options name the same file, {path}. Give each its own.")


def _require_writable(path: Path, given: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") if path.exists() else tempfile.TemporaryFile(dir=path.parent):
            pass
    except OSError as error:
        raise AgentlabError(
            f"Cannot write {given}: {error.strerror}.\n"
            "Close it if it is open in a spreadsheet, or choose another place."
        ) from None

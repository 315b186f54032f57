"""A personal agenda. It lives in a file, so it outlasts any one conversation."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from agentlab import conference, storage, tools
from agentlab.conference import Session
from agentlab.registry import ToolError, tool


@tool
def add_to_agenda(session_id: str) -> dict[str, Any]:
    """Add a session to the user's agenda, unless it clashes with one that is there.

    Args:
        session_id: The session's id, such as S03.
    """
    wanted = tools.get_session(session_id)["id"]
    [new] = [session for session in conference.load().sessions if session.id == wanted]
    with _editing() as ids:
        if new.id in ids:
            return {"already_there": _line(new)}
        if clashes := _clashes(new, ids):
            return {"not_added": _line(new), "clashes_with": clashes}
        ids.append(new.id)
    return {"added": _line(new)}


@tool
def remove_from_agenda(session_id: str) -> dict[str, str]:
    """Remove a session from the user's agenda.

    Args:
        session_id: The session's id, such as S03.
    """
    wanted = conference.tidy_id(session_id)
    with _editing() as ids:
        if wanted not in ids:
            raise ToolError(
                f"{wanted} is not on the agenda. It has: {', '.join(ids) or 'nothing'}."
            )
        ids.remove(wanted)
    return {"removed": wanted}


@tool
def show_agenda() -> list[dict[str, Any]]:
    """List the sessions on the user's agenda, in order of time."""
    with _editing() as ids:  # on Windows, a file that is being read cannot be replaced
        chosen = [session for session in conference.load().sessions if session.id in ids]
    entries = []
    for session in sorted(chosen, key=lambda each: each.span):
        entry: dict[str, Any] = {"id": session.id, "title": session.title}
        entry |= {"day": session.day, "time": session.time, "room": session.room}
        if clashes := _clashes(session, ids):  # the programme has changed since it was added
            entry["clashes_with"] = clashes
        entries.append(entry)
    gone = sorted(set(ids) - {session.id for session in chosen})
    return entries + [{"id": each, "title": "(no longer on the programme)"} for each in gone]


def _clashes(session: Session, ids: list[str]) -> list[str]:
    others = [each for each in conference.load().sessions if each.id in ids and each != session]
    return [_line(other) for other in others if _overlap(session, other)]


def _overlap(a: Session, b: Session) -> bool:
    """Two sessions overlap if each starts before the other ends. Back to back is fine."""
    (a_start, a_end), (b_start, b_end) = a.span, b.span
    return a_start < b_end and b_start < a_end


def _line(session: Session) -> str:
    return f"{session.id} {session.title} ({session.day}, {session.time})"


@contextmanager
def _editing() -> Iterator[list[str]]:
    """Lend out the agenda's ids, and save them if they were changed.

    Two calls may run at the same time. Without the lock, both could read the same agenda,
    each see no clash, and each save over the other.
    """
    from filelock import FileLock  # slow to import, and listing the tools does not need it

    path = storage.folder() / "agenda.json"
    if own := conference.own_folder():  # its S03 is not the summit's
        path = path.with_stem(f"agenda-{hashlib.sha256(bytes(own)).hexdigest()[:8]}")
    with ExitStack() as held:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.with_suffix(".lock"), timeout=30))
        except OSError as error:  # a timeout is one too
            raise ToolError(f"Cannot open the agenda: {error}") from None
        saved = storage.read(path, check=_ids)
        before = _ids(saved) if saved else []
        ids = before.copy()
        yield ids
        if ids != before:
            storage.write(path, {"sessions": ids})


def _ids(data: dict[str, Any]) -> list[str]:
    ids = data["sessions"]
    if not isinstance(ids, list) or not all(isinstance(each, str) for each in ids):
        raise ValueError('"sessions" must be a list of ids, such as ["S03"]')
    return list(dict.fromkeys(map(conference.tidy_id, ids)))

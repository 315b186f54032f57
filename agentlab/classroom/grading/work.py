"""Work out which of a submission's files is the learner's answer to each module."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from agentlab.classroom.grading.contents import MB, File, Unreadable
from agentlab.course import modules, starters
from agentlab.course.modules import Module

AGENT = "agent.py"
MAX_FILE = 1 * MB
MAX_MODULE = 2 * MB
MAX_FILES = 200

_KINDS = {".py", ".csv", ".json", ".jsonl", ".md", ".toml", ".txt", ".yaml", ".yml"}
_HEADER = re.compile(rb'^"""Module (\d\d):', re.MULTILINE)  # how every starter begins
_HEAD = 1000
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*\\\x00-\x1f\ud800-\udfff]')


@dataclass(frozen=True)
class Exercise:
    """A module, and what the instructor's own copy of it says."""

    module: Module
    worth: float | None = None  # in points. Without it, each TODO is worth one.

    @cached_property
    def todos(self) -> list[int]:
        return starters.numbers(self.module)

    @cached_property
    def untouched(self) -> list[str]:
        return [_plain(text.encode()) for text in starters.untouched(self.module)]

    @cached_property
    def solution(self) -> str:
        return _plain(starters.generate(self.module, self.todos).encode())

    def is_untouched(self, content: bytes) -> bool:
        return _plain(content) in self.untouched

    def is_called(self, name: str) -> bool:
        """Say whether this is a name such as 02-tools, 02_Tools, 02 or "Module 2"."""
        number, title = int(self.module.number), re.sub(r"[\W_]", "", self.module.slug[3:])
        words = re.sub(r"[\W_]", "", name.lower())
        return bool(re.fullmatch(f"module0?{number}|{number:02}|(module)?0?{number}{title}", words))


@dataclass
class Work:
    """One learner's answer to one module. With no files and no problem, it is not started."""

    files: dict[str, bytes] = field(default_factory=dict)  # agent.py, and what lies beside it
    notes: list[str] = field(default_factory=list)
    problem: str | None = None  # why it cannot be graded
    is_doubled: bool = False  # the problem is that there are several versions


def exercises(worth: Mapping[str, float] | None = None, root: Path | None = None) -> list[Exercise]:
    """Return every module of the course as an exercise. `worth` gives the points, by slug."""
    return [Exercise(each, (worth or {}).get(each.slug)) for each in modules.require_all(root)]


def find(files: Sequence[File], course: Sequence[Exercise]) -> dict[str, Work]:
    """Return the work on each module that the files have anything for, by slug."""
    candidates: dict[Exercise, list[File]] = {}
    for file in files:
        if exercise := _exercise_of(file, course):
            candidates.setdefault(exercise, []).append(file)
    found = {}
    for exercise in filter(candidates.__contains__, course):
        try:
            found[exercise.module.slug] = _choose(exercise, candidates[exercise], files)
        except Unreadable as error:
            found[exercise.module.slug] = Work(problem=str(error))
    return found


def is_starter(file: File) -> bool:
    """Say whether the file is where the course has learners write."""
    return file.path.as_posix().lower().endswith(f"/starter/{AGENT}")


def _exercise_of(file: File, course: Sequence[Exercise]) -> Exercise | None:
    path = file.path
    if path.suffix.lower() != ".py":
        return None

    def called(name: str) -> Exercise | None:
        return next((each for each in course if each.is_called(name)), None)

    if path.parent.name.lower() == "solution" and called(path.parent.parent.name):
        return None
    if is_starter(file) and (exercise := called(path.parent.parent.name)):
        return exercise
    if header := _HEADER.search(_head(file)):
        return called(header[1].decode())
    return called(path.parent.name if path.name.lower() == AGENT else path.stem)


def _head(file: File) -> bytes:
    # Without a byte order mark, or the zeros of UTF-16, which the check will then explain.
    return file.read(_HEAD).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")


def _choose(exercise: Exercise, candidates: list[File], files: Sequence[File]) -> Work:
    versions: dict[str, File] = {}
    for file in sorted(candidates, key=is_starter, reverse=True):
        if file.size > MAX_FILE:
            raise Unreadable(f"{file.path} is over the limit of {MAX_FILE // MB} MB for a file.")
        versions.setdefault(_plain(file.read(MAX_FILE)), file)
    for text in exercise.untouched:
        versions.pop(text, None)
    if not versions:
        return Work()
    best = [each for each in versions.values() if is_starter(each)] or list(versions.values())
    if len(best) > 1:
        problem = f"There are different versions: {_named(best)}. Keep only one."
        return Work(problem=problem, is_doubled=True)
    [chosen] = best
    work = _with_neighbours(chosen, files)
    if len(candidates) > 1 and not is_starter(chosen):
        work.notes.append(f"Graded {chosen.path}.")
    if others := [each for each in versions.values() if each is not chosen]:
        work.notes.append(f"Graded {chosen.path}, and not {_named(others)}.")
    if not exercise.module.is_homework and versions.get(exercise.solution) is chosen:
        work.notes.append("Identical to the solution.")
    return work


def _with_neighbours(agent: File, files: Sequence[File]) -> Work:
    """Add the files that the learner's code may import or read, such as module 04's tools."""
    work, folder = Work({AGENT: agent.read(MAX_FILE)}), agent.path.parent
    total = agent.size
    for file in files:
        if file is agent or not file.path.is_relative_to(folder):
            continue
        path = file.path.relative_to(folder)
        # Any folder but a starter's may hold other modules, or a whole clone.
        near = is_starter(agent) or path.parent.as_posix() in (".", "tools")
        if not near or path.as_posix().lower() == AGENT:
            continue
        if why := _why_left_out(path, file.size):
            if is_starter(agent):
                work.notes.append(f"Left out {path}: {why}.")
            continue
        total += file.size
        if total > MAX_MODULE or len(work.files) >= MAX_FILES:
            raise Unreadable(
                f"The folder of {agent.path} is over the limit of {MAX_FILES} files or "
                f"{MAX_MODULE // MB} MB. Move away what the code does not need."
            )
        work.files[path.as_posix()] = file.read(MAX_FILE)
    return work


def _why_left_out(path: PurePosixPath, size: int) -> str | None:
    if path.suffix.lower() not in _KINDS:
        return "it is neither Python nor a text file"
    if _NOT_ON_WINDOWS.search(path.as_posix()):
        return "not every system allows that name"
    return f"it is over {MAX_FILE // MB} MB" if size > MAX_FILE else None


def _plain(content: bytes) -> str:
    """Return the text without what an editor changes by itself."""
    lines = content.decode("utf-8-sig", "replace").splitlines()
    return "\n".join(line.rstrip() for line in lines).strip()


def _named(files: Sequence[File]) -> str:
    more = f" and {len(files) - 3} more" if len(files) > 3 else ""
    return ", ".join(str(each.path) for each in files[:3]) + more

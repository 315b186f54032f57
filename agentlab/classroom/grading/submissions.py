"""Turn a folder, as an instructor gets it, into one submission for each learner."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from agentlab.classroom.grading import archive, contents, names, work
from agentlab.classroom.grading.contents import File, Unreadable
from agentlab.classroom.grading.work import Exercise, Work
from agentlab.errors import AgentlabError

MAX_LEARNERS = 2000

_OTHER_ARCHIVES = {".7z", ".bz2", ".gz", ".rar", ".tar", ".tgz", ".xz"}
_HANDED_IN = {".py", ".zip", *_OTHER_ARCHIVES}


@dataclass
class Submission:
    name: str
    source: str  # the file or folder that it came from
    work: dict[str, Work] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problem: str | None = None  # why none of it can be graded
    is_from_submit: bool = False  # then a module with no file was not started, and is not lost


def collect(folder: Path, course: Sequence[Exercise]) -> tuple[list[Submission], list[str]]:
    """Return the submissions in order of name, and the files that seem to be nobody's."""
    groups: dict[object, list[Path]] = {}
    skipped = []
    for path in _entries(folder):
        if label := names.from_lms(path.name):  # which gives each upload a file of its own
            groups.setdefault((label.name, label.id), []).append(path)
        elif path.suffix.lower() in _HANDED_IN or not path.is_file():
            groups[path] = [path]
        else:
            skipped.append(path.name)
    if not groups:
        raise AgentlabError(f"{folder} has no submissions. Put a folder or a zip there for each.")
    if len(groups) > MAX_LEARNERS:
        raise AgentlabError(f"{folder} has over {MAX_LEARNERS} submissions. Grade it in parts.")
    found = [read(paths, course) for paths in groups.values()]
    found.sort(key=lambda each: (each.name.casefold(), each.source))
    _tell_apart(found)
    return found, skipped


def read(paths: Sequence[Path], course: Sequence[Exercise]) -> Submission:
    """Return what one learner handed in. Whatever is wrong with it becomes its `problem`."""
    first, label = paths[0], names.from_lms(paths[0].name)
    name = label.name if label else names.tidy(first.name if first.is_dir() else first.stem)
    submission = Submission(name, ", ".join(path.name for path in paths))
    try:
        with ExitStack() as opened:
            files = [file for path in paths for file in _files(path, opened, len(paths) == 1)]
            files += _in_zips(files, opened, submission.notes)
            given = archive.names_in(files)
            submission.work = work.find(files, course)
        if len(given) > 1:
            raise Unreadable(
                f"It holds the work of {len(given)} people. Move each one's up a level, "
                "or unzip it and grade that folder."
            )
        if given and not label and not first.is_dir():  # a zip's own name is often just "upload"
            submission.name = min(given)
        if not submission.work:
            raise Unreadable(_why_empty(files))
        submission.is_from_submit = bool(given)
    except Unreadable as error:
        submission.work, submission.problem = {}, str(error)
    return submission


def to_carry_on(path: Path, course: Sequence[Exercise]) -> dict[str, dict[str, bytes]]:
    """Return the files of each module that a learner's own zip has work on. It is all or none."""
    if not path.exists():
        raise AgentlabError(f"There is no file {path}. Give the path of your zip.")
    found = read([path], course)
    problems = [found.problem, *(each.problem for each in found.work.values())]
    if problem := next(filter(None, problems), None):
        raise AgentlabError(f"Nothing was loaded. {problem}")
    if started := {slug: each.files for slug, each in found.work.items() if each.files}:
        return started
    raise AgentlabError("Nothing was loaded: every starter in it is unchanged.")


def _entries(folder: Path) -> list[Path]:
    if folder.is_file():
        raise AgentlabError(
            f"{folder} is a file. Give the folder that holds a folder or a zip for each learner.\n"
            "If this is the whole class in one zip, unzip it first."
        )
    try:
        paths = sorted(path for path in folder.iterdir() if not contents.is_litter(path.name))
    except OSError as error:
        raise AgentlabError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    if any(folder.glob("code/[0-9][0-9]-*/starter")) and (folder / "modules").is_dir():
        raise AgentlabError(
            f"{folder} is one copy of the workshop. Give the folder that holds each learner's.\n"
            "To check your own work: agentlab check --all"
        )
    return paths


def _files(path: Path, opened: ExitStack, alone: bool) -> list[File]:
    files = contents.listing(path, opened)
    if path.is_dir() or path.suffix.lower() == ".zip":
        within = PurePosixPath() if alone else PurePosixPath(path.name)
        return [replace(each, path=within / each.path) for each in files]
    label = names.from_lms(path.name)  # a helper file needs its own name back, to be imported
    name = label.file if label and not contents.is_litter(label.file or ".") else path.name
    return [replace(each, path=PurePosixPath(name)) for each in files]


def _in_zips(files: Sequence[File], opened: ExitStack, notes: list[str]) -> list[File]:
    zips = list(filter(contents.is_zip, files))
    if any(map(work.is_starter, files)):  # a clone, with the zip of an earlier day left in it
        notes += [f"Did not open {each.path}, as there are starters outside it." for each in zips]
        return []
    if len(zips) > contents.MAX_INNER_ZIPS:
        raise Unreadable(f"It holds {len(zips)} zips. If they are a class's, grade their folder.")
    return [file for each in zips for file in contents.inside(each, opened)]


def _why_empty(files: Sequence[File]) -> str:
    for file in files:
        if file.path.suffix.lower() in _OTHER_ARCHIVES:
            return f"{file.path} is not a zip. Unpack it into a folder."
    found = "No file in it is a module's agent.py." if files else "It is empty."
    return f"{found} Ask for a zip from `agentlab submit`."


def _tell_apart(found: Sequence[Submission]) -> None:
    """Keep a row for each, since only the instructor knows a second try from a second person."""
    counts = Counter(each.name.casefold() for each in found)
    taken, seen = set(counts), set()
    for each in found:
        key = each.name.casefold()
        if counts[key] > 1:
            each.notes.append(f"{counts[key]} submissions have this name. This is {each.source}.")
        if key in seen:
            number = next(n for n in range(2, len(found) + 2) if f"{key} ({n})" not in taken)
            each.name = f"{each.name} ({number})"
            taken.add(each.name.casefold())
        seen.add(key)

"""Turn a folder, as an instructor gets it, into one submission for each learner."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from agentlab.classroom.grading import archive, contents, uploads, work
from agentlab.classroom.grading.contents import File, Unreadable
from agentlab.classroom.grading.matching import Matcher, Unmatched
from agentlab.classroom.grading.roster import Entry, Roster
from agentlab.classroom.grading.uploads import Upload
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
    given_name: str = ""  # what was typed into `agentlab submit`
    learner: Entry | None = None  # whose it is, if there is a roster and it leaves no doubt
    is_late: bool = False

    @property
    def title(self) -> str:
        return self.learner.title if self.learner else self.name


def collect(
    place: Path, course: Sequence[Exercise], roster: Roster | None = None
) -> tuple[list[Submission], list[str]]:
    """Return the submissions in order of name, and the files that seem to be nobody's."""
    with ExitStack() as opened:
        groups, skipped = _grouped(uploads.of_class(place, opened))
        if not groups:
            raise AgentlabError(
                f"{place} has no submissions. Put a folder or a zip there for each."
            )
        if len(groups) > MAX_LEARNERS:
            raise AgentlabError(f"{place} has over {MAX_LEARNERS} submissions. Grade it in parts.")
        found = [_read(group, course) for group in groups]
    if roster:
        matcher = Matcher(roster)
        for submission, group in zip(found, groups, strict=True):
            _identify(submission, group[0], matcher)
    found.sort(key=lambda each: (each.name.casefold(), each.source))
    _tell_apart(found)
    return found, skipped


def read(path: Path, course: Sequence[Exercise]) -> Submission:
    """Return what one learner handed in. Whatever is wrong with it becomes its `problem`."""
    return _read([Upload.at(path)], course)


def _grouped(found: Sequence[Upload]) -> tuple[list[list[Upload]], list[str]]:
    groups: dict[object, list[Upload]] = {}
    skipped = []
    for upload in found:
        if label := upload.label:  # an LMS keeps each of one learner's files apart
            groups.setdefault((label.name, label.id), []).append(upload)
        elif upload.suffix in _HANDED_IN or not upload.is_file:
            groups[upload.name] = [upload]
        else:
            skipped.append(upload.name)
    return list(groups.values()), skipped


def _read(group: Sequence[Upload], course: Sequence[Exercise]) -> Submission:
    first = group[0]
    submission = Submission(first.sender, ", ".join(each.name for each in group))
    submission.is_late = any(each.label and each.label.is_late for each in group)
    try:
        with ExitStack() as opened:
            files = [file for each in group for file in _files(each, opened, len(group) == 1)]
            files += _in_zips(files, opened, submission.notes)
            given = archive.names_in(files)
            submission.work = work.find(files, course)
        if len(given) > 1:
            raise Unreadable(
                f"It holds the work of {len(given)} people. Move each one's up a level, "
                "or unzip it and grade that folder."
            )
        submission.given_name = min(given, default="")
        if given and not first.label and first.is_file:  # a zip's own name is often just "upload"
            submission.name = submission.given_name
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
    found = read(path, course)
    problems = [found.problem, *(each.problem for each in found.work.values())]
    if problem := next(filter(None, problems), None):
        raise AgentlabError(f"Nothing was loaded. {problem}")
    if started := {slug: each.files for slug, each in found.work.items() if each.files}:
        return started
    raise AgentlabError("Nothing was loaded: every starter in it is unchanged.")


def _identify(submission: Submission, upload: Upload, matcher: Matcher) -> None:
    given = submission.given_name
    try:
        learner = matcher.owner(upload.sender, given, upload.label, is_folder=not upload.is_file)
    except Unmatched as why:
        submission.notes.append(f"Unmatched. {why}")
        return
    submission.learner, submission.name = learner, learner.name
    submission.is_late |= learner.is_late
    if (others := matcher.called(given)) and learner not in others:
        submission.notes.append(f"The name inside the zip is another learner's: {given}.")


def _files(upload: Upload, opened: ExitStack, alone: bool) -> list[File]:
    files = upload.files(opened)
    if not upload.is_file or upload.suffix == ".zip":
        within = PurePosixPath() if alone else PurePosixPath(upload.name)
        return [replace(each, path=within / each.path) for each in files]
    label = upload.label  # a helper file needs its own name back, to be imported
    name = label.file if label and not contents.is_litter(label.file or ".") else upload.name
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
    namesakes: dict[str, set[Entry | None]] = {}
    for each in found:
        namesakes.setdefault(each.name.casefold(), set()).add(each.learner)
    for each in found:
        if len(namesakes[each.name.casefold()]) > 1:  # the roster knows who is who
            each.name = each.title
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

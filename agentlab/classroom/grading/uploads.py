"""List what a class handed in: a folder, or the one zip that Canvas or Moodle gives."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from agentlab.classroom.grading import archive, contents, names
from agentlab.classroom.grading.contents import File
from agentlab.errors import AgentlabError


@dataclass(frozen=True)
class Upload:
    """A file or a folder at the top. It is opened only when its turn comes."""

    name: str
    is_file: bool
    files: Callable[[ExitStack], list[File]]  # those inside it, or else the file itself

    @classmethod
    def at(cls, path: Path) -> "Upload":
        return cls(path.name, path.is_file(), partial(contents.listing, path))

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def label(self) -> names.Label | None:
        return names.from_lms(self.name)

    @property
    def sender(self) -> str:
        """Whose it is, to judge by its name alone."""
        stem = PurePosixPath(self.name).stem if self.is_file else self.name
        return self.label.name if self.label else names.tidy(stem)


def of_class(place: Path, opened: ExitStack) -> list[Upload]:
    """Return the uploads in order of name. They can be read until `opened` closes."""
    if not place.is_file():
        return _in_folder(place)
    if place.suffix.lower() == ".zip":
        files = contents.of_download(place, opened)
        if not _is_one_learners(files):
            return _in_zip(files)
    raise AgentlabError(
        f"{place} is not a whole class's work. Give the folder or the zip that holds a folder "
        "or a zip for each learner.\nTo grade this one alone, put it in a folder."
    )


def _in_folder(folder: Path) -> list[Upload]:
    try:
        paths = sorted(path for path in folder.iterdir() if not contents.is_litter(path.name))
    except OSError as error:
        raise AgentlabError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    if any(folder.glob("code/[0-9][0-9]-*/starter")) and (folder / "modules").is_dir():
        raise AgentlabError(
            f"{folder} is one copy of the workshop. Give the folder that holds each learner's.\n"
            "To check your own work: agentlab check --all"
        )
    return [Upload.at(path) for path in paths]


def _is_one_learners(files: Sequence[File]) -> bool:
    return any(
        each.path.as_posix() == archive.MANIFEST
        or (each.path.parts[0] == "code" and each.path.parts[2:3] == ("starter",))
        for each in files
    )


def _in_zip(files: Sequence[File]) -> list[Upload]:
    tops: dict[str, list[File]] = {}
    for file in files:
        tops.setdefault(file.path.parts[0], []).append(file)
    found = []
    for name, held in tops.items():
        is_file = len(held[0].path.parts) == 1
        is_wrapper = len(tops) == 1 and not is_file and not names.from_lms(name)
        if is_wrapper and not _is_one_learners(below := _below(name, held)):
            return _in_zip(below)  # the folder that holds the class was zipped
        found.append(Upload(name, is_file, partial(_unpacked, name, held)))
    return found


def _unpacked(name: str, held: Sequence[File], opened: ExitStack) -> list[File]:
    first = held[0]
    if len(first.path.parts) > 1:
        return _below(name, held)
    return _below(name, contents.inside(first, opened)) if contents.is_zip(first) else [first]


def _below(name: str, files: Sequence[File]) -> list[File]:
    return [replace(each, path=each.path.relative_to(name)) for each in files]

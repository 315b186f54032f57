"""The zip that `agentlab submit` makes: a learner's name, and the starters that they changed."""

import io
import json
import re
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from agentlab import console, keys, storage
from agentlab.classroom.grading import contents, names, work
from agentlab.classroom.grading.contents import File, Unreadable
from agentlab.classroom.grading.work import Exercise, Work
from agentlab.course.files import hyphenated
from agentlab.course.modules import shown
from agentlab.errors import AgentlabError

VERSION = 1
MANIFEST = "agentlab-submission.json"
MAX_NAME = 100

_MAX_MANIFEST = 10_000


def checked_name(typed: str) -> str:
    name = names.tidy(typed)
    if len(name) > MAX_NAME or console.safe(name) != name or not re.search(r"[^\W_]", name):
        raise AgentlabError(
            f"A name needs a letter or a digit, no control codes, and at most {MAX_NAME} "
            "characters. Type it again."
        )
    return name


def file_for(name: str) -> str:
    plain = hyphenated(name.lower().replace("_", " "))[:50].strip("-")
    return f"agentlab-{plain}.zip"


def gather(course: Sequence[Exercise]) -> dict[str, Work]:
    """Return the learner's work on each module that they have started."""
    started = {}
    for exercise in course:
        module = exercise.module
        if not module.starter.is_file():
            continue
        with ExitStack() as opened:
            within = PurePosixPath("code", module.slug, "starter")
            files = contents.listing(module.starter.parent, opened)
            files = [replace(each, path=within / each.path) for each in files]
            found = work.find(files, [exercise]).get(module.slug)
        if not found:
            raise AgentlabError(f"{shown(module.starter)} is a link. Put the file itself there.")
        if found.problem:
            raise AgentlabError(found.problem)
        if found.files:
            started[module.slug] = found
    return started


def write(path: Path, name: str, started: Mapping[str, Work]) -> None:
    """Save the zip in one step. It replaces only an earlier submission under the same name."""
    manifest = json.dumps({"version": VERSION, "name": name}) + "\n"
    files = {MANIFEST: manifest.encode()} | {
        f"code/{slug}/starter/{file}": content
        for slug, each in started.items()
        for file, content in each.files.items()
    }
    if place := keys.first_place(files):
        raise AgentlabError(
            f"{place} seems to hold a key, so no zip was made.\n"
            "Take the key out. It belongs in .env, which is never handed in."
        )
    if path.exists() and _owner(path) != name:
        raise AgentlabError(
            f"{shown(path)} exists, and is not an earlier submission of yours.\n"
            "It is unchanged. Choose another file with --out."
        )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for file, content in files.items():
            archive.writestr(file, content)
    try:
        storage.replace(path, packed.getvalue())
    except OSError as error:
        raise AgentlabError(
            f"Cannot save {shown(path)}: {error.strerror}. Choose another place with --out."
        ) from None


def names_in(files: Sequence[File]) -> set[str]:
    """Return the names that learners gave to `agentlab submit`, if it made any of these files."""
    return {_name_from(file) for file in files if file.path.name == MANIFEST}


def _name_from(manifest: File) -> str:
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        saved = json.loads(manifest.read(_MAX_MANIFEST))
        if saved["version"] > VERSION:
            raise Unreadable("A newer agentlab made this. Update agentlab, and grade again.")
        if name := names.tidy(saved["name"])[:MAX_NAME]:
            return name
    raise Unreadable(f"{manifest.path} is damaged. Take it out, or ask for a new zip.")


def _owner(path: Path) -> str | None:
    with suppress(Unreadable, ValueError), ExitStack() as opened:
        if path.is_file():
            [name] = names_in(contents.listing(path, opened))
            return name
    return None

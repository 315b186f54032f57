"""Check the workshop's folder, memory and disk."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil

from agentlab import conference, settings, storage
from agentlab.doctor.finding import Finding, fail, ok, warn
from agentlab.doctor.install import ACTIVATE, BOOTSTRAP, SOURCE
from agentlab.errors import AgentlabError
from agentlab.servers.builtin import control, models

_GB = 1e9
# Estimates, with room to spare, for a model of up to 3 billion parameters.
_MEMORY = {"builtin": 4 * _GB, "transformers": 8 * _GB}
_DOWNLOAD = 5 * _GB  # SmolLM2's weights and their converted copy, side by side
_WORKING_SPACE = 0.1 * _GB
_SMALLER = "Close other programs, or put AGENTLAB_PROVIDER=practice in .env."


def folder() -> Iterator[Finding]:
    root = settings.workshop_root()
    if not settings.is_workshop(root):
        yield fail(f"The course is not in {root}.", "Go to the folder that holds modules/.")
        return
    conference.load()
    try:
        place = storage.folder() if storage.folder().exists() else root
        tempfile.TemporaryFile(dir=place).close()
    except OSError as error:
        yield fail(
            f"Nothing can be saved in {place}: {error.strerror}.",
            "Copy the workshop to a folder of your own, and set it up there.",
        )
        return
    yield ok(str(root))
    if name := conference.own_name():
        yield ok(f"{conference.SETTING} points the tools at {name}. The lessons expect the summit.")
    if not Path.cwd().is_relative_to(root):
        yield warn("You are outside it, so the lessons' commands will fail.", f'cd "{root}"')
    if (SOURCE / "modules").is_dir() and root.resolve() != SOURCE:
        yield warn(
            f"agentlab itself is loaded from another copy of the workshop, in {SOURCE}.",
            f"Work in that copy, or run this here: {BOOTSTRAP}\nThen: {ACTIVATE}",
        )


def memory() -> Iterator[Finding]:
    config, state = settings.load(), psutil.virtual_memory()
    text = f"{state.available / _GB:.1f} GB free of {state.total / _GB:.1f} GB."
    needed = _MEMORY.get(config.provider, 0)
    loaded = config.provider == "builtin" and control.running()
    if state.available < needed and not loaded:
        yield warn(f"{text} The model may need about {needed / _GB:.0f} GB.", _SMALLER)
    else:
        yield ok(text)


def disk() -> Iterator[Finding]:
    free = _free(settings.workshop_root())
    if free < _WORKING_SPACE:
        yield fail(f"Only {free / 1e6:.0f} MB is free for your work.", "Free some space.")
        return
    config = settings.load()
    if config.provider == "builtin" and _to_download(config.model):
        room = _free(models.home())
        if room < _DOWNLOAD:
            yield warn(
                f"{room / _GB:.1f} GB is free for the model, which can need {_DOWNLOAD / _GB:.0f}.",
                "Free some space, or set AGENTLAB_HOME in .env to a folder on another disk.",
            )
            return
    yield ok(f"{free / _GB:.1f} GB free.")


def _to_download(name: str | None) -> bool:
    try:
        return not models.find(name).path.is_file()
    except AgentlabError:  # the model's own check explains this
        return False


def _free(path: Path) -> int:
    return shutil.disk_usage(next(each for each in (path, *path.parents) if each.exists())).free

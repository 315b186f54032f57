"""Write a bundle: the course, its site, the wheels, perhaps a model, and what installs them."""

import contextlib
import hashlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from agentlab import extras, keys, settings, storage
from agentlab.classroom.bundle.systems import SYSTEMS
from agentlab.classroom.bundle.wheels import Wheelhouse
from agentlab.course import files
from agentlab.errors import AgentlabError, LLMError
from agentlab.servers import builtin
from agentlab.servers.builtin import fetch, models

LARGEST_FILE = 4_000_000_000  # FAT32 holds no file of 4 GiB
_BLOCK = 1 << 20
_BATCH = """@echo off
where py >nul 2>nul
if errorlevel 1 (python "%~dp0install.py" %*) else (py -3 "%~dp0install.py" %*)
pause
"""


@dataclass(frozen=True)
class Plan:
    systems: Sequence[str]
    pythons: Sequence[str]
    extras: Sequence[str]
    site: bool = True
    model: str | None = None  # "" is the best one that can be had

    def extras_on(self, system: str) -> list[str]:
        return [extra for extra in self.extras if extra not in SYSTEMS[system].lacks]


def write(plan: Plan, folder: Path) -> int:
    """Make or refresh the bundle in `folder`, and return its size in bytes."""
    try:
        with tempfile.TemporaryDirectory(prefix="agentlab-") as scratch:
            _write(plan, folder, Path(scratch))
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    except OSError as error:
        raise AgentlabError(
            f"Cannot write the bundle in {folder}: {error.strerror or error}.\n"
            "Check that the disk has room and that you may write there, then run this again."
        ) from None


def _write(plan: Plan, folder: Path, scratch: Path) -> None:
    manifest = folder / "bundle.json"
    if "installs" not in storage.read(manifest) and any(folder.glob("[!.]*")):
        raise AgentlabError(f"{folder} holds other files. Name a new folder, or an earlier bundle.")
    root = settings.workshop_root()  # an instructor's own changes go along
    course = files.fresh(root if _is_whole_course(root) else None)
    if place := keys.first_place(course):
        raise AgentlabError(
            f"{place} seems to hold a key, so no bundle was made.\n"
            "Take the key out, or clear that notebook's output. Keys belong in .env."
        )
    if plan.site:
        try:
            extras.require("site", "sphinx", "myst_nb", "furo", "sphinx_copybutton")
        except AgentlabError as error:
            raise AgentlabError(f"{error}\nOr leave the site out, with --no-site.") from None
    if plan.model is not None:
        builtin.pull(plan.model or None)
        if models.find(plan.model).path.resolve().is_relative_to(folder.resolve()):
            raise AgentlabError("That model is inside the bundle. Name a copy of it elsewhere.")

    _save(manifest, {"installs": {}})  # marks the folder as ours, and as unfinished
    (folder / "course.zip").write_bytes(files.zipped(course))
    if plan.site:
        _build_site(course, folder / "site", scratch / "course")
    installs = _gather_wheels(plan, course, Wheelhouse(folder / "wheels", scratch))
    needed = {name for each in installs.values() for name in each["wheels"] + each["build"]}
    sums = {name: _sha256(folder / name) for name in ["course.zip", *sorted(needed)]}
    carried: storage.Json = {"model": None}
    for role, model in _models(plan).items():
        print(f"Copying {model.label}.", flush=True)
        parts = _copy_in_parts(model.path, folder)
        sums |= parts
        carried[role] = {"file": model.path.name, "parts": list(parts), "own": not model.source}

    shutil.copyfile(Path(__file__).with_name("install.py"), folder / "install.py")
    (folder / "install.bat").write_text(_BATCH, encoding="ascii", newline="\r\n")
    (folder / "README.txt").write_text(_read_me(plan), encoding="utf-8", newline="\r\n")
    _save(manifest, {"installs": installs, **carried, "site": plan.site, "sha256": sums})


def _models(plan: Plan) -> dict[str, models.Model]:
    """Return the models to carry, by their keys in bundle.json."""
    if plan.model is None:
        return {}
    chosen = {"model": models.find(plan.model)}
    try:
        chosen["embedder"] = fetch.pull_embedder()
    except LLMError as error:  # it is optional, and one's own model needs no hub
        print(f"The bundle goes without the embedding model. {error}")
    return chosen


def _is_whole_course(root: Path) -> bool:
    return (
        settings.is_workshop(root) and (root / "agentlab").exists() and (root / "scripts").exists()
    )


def _save(manifest: Path, data: storage.Json) -> None:
    storage.write(manifest, data)
    with contextlib.suppress(OSError):  # a FAT disk has no permissions
        manifest.chmod(0o644)  # storage keeps a file to its owner, and this one is for everyone


def _build_site(course: dict[str, bytes], out: Path, stage: Path) -> None:
    print("Building the site.", flush=True)
    files.lay_out(course, stage)  # so that it shows fresh starters, too
    built = stage / "build" / "site"
    command = [sys.executable, "scripts/build_site.py"]
    if subprocess.run(command, cwd=stage, stdout=subprocess.DEVNULL, check=False).returncode:
        raise AgentlabError("The site did not build. Fix what is listed above, or give --no-site.")
    for page in built.rglob("*"):  # not copytree: on a FAT disk, it fails to copy permissions
        if page.is_file():
            copy = out / page.relative_to(built)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(page, copy)


def _gather_wheels(
    plan: Plan, course: dict[str, bytes], house: Wheelhouse
) -> dict[str, dict[str, list[str]]]:
    def gather(groups: list[str], system: str, python: str) -> list[str]:
        text = "\n".join(course[f"requirements/{group}.txt"].decode() for group in groups)
        wheels = house.gather(text.splitlines(), SYSTEMS[system], python)
        return sorted(f"wheels/{wheel.name}" for wheel in wheels)

    installs = {}
    for system in plan.systems:
        chosen = plan.extras_on(system)
        if left_out := [extra for extra in plan.extras if extra not in chosen]:
            print(f"{system} goes without {', '.join(left_out)}, which has no wheels for it.")
        for python in plan.pythons:
            print(f"Gathering wheels for {system}, Python {python}.", flush=True)
            installs[f"{system} {python}"] = {
                "extras": chosen,
                "wheels": gather(["base", "build", *chosen], system, python),
                "build": gather(["build"], system, python),
            }
    return installs


def _copy_in_parts(model: Path, folder: Path) -> dict[str, str]:
    """Return each part's path in the bundle, in order, with the SHA-256 of what was read."""
    (folder / "model").mkdir(exist_ok=True)
    starts = range(0, model.stat().st_size, LARGEST_FILE)
    parts = {}
    with model.open("rb") as source:
        for number, _ in enumerate(starts, 1):
            name = f"model/{model.name}" + (f".{number:03}" if len(starts) > 1 else "")
            digest = hashlib.sha256()
            with (folder / name).open("wb") as part:
                while block := source.read(min(_BLOCK, LARGEST_FILE - part.tell())):
                    part.write(block)
                    digest.update(block)
            parts[name] = digest.hexdigest()
    return parts


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_me(plan: Plan) -> str:
    text = Path(__file__).with_name("readme.jinja").read_text(encoding="utf-8")
    environment = jinja2.Environment(trim_blocks=True, keep_trailing_newline=True)
    return environment.from_string(text).render(plan=plan, systems=SYSTEMS)

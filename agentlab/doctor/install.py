"""Check Python and the packages. This file itself needs none of them."""

import os
import platform
import re
import shlex
import shutil
import sys
import tomllib
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path

from agentlab.doctor.finding import Finding, fail, ok, warn

_WINDOWS = os.name == "nt"
BOOTSTRAP = r"py scripts\bootstrap.py" if _WINDOWS else "python3 scripts/bootstrap.py"
ACTIVATE = r".venv\Scripts\activate" if _WINDOWS else "source .venv/bin/activate"
# The script does nothing if it has run before, so the old folder must go.
SET_UP = f"In the workshop's folder, delete .venv and run: {BOOTSTRAP}"

SOURCE = Path(__file__).resolve().parents[2]
_RUNTIME = "xllamacpp"  # only the built-in model needs it


def python() -> Iterator[Finding]:
    system = f"{platform.system()} {platform.machine()}"
    yield ok(f"{platform.python_version()} on {system}, at {sys.executable}")
    if sys.maxsize < 2**32:
        yield warn("It is a 32-bit Python, too small for a model.", "Install a 64-bit Python.")
    if command := activation():
        yield warn(
            "The command `python` does not start this Python, so a lesson would not find agentlab.",
            f"In each new terminal, run: {command}",
        )


def activation() -> str | None:
    """Return the command that activates this Python's environment, unless there is no need."""
    # The lessons say `python`, and this command may have been started by its full path.
    found, scripts = shutil.which("python"), Path(sys.executable).parent
    if found and Path(found).parent.resolve() == scripts.resolve():
        return None
    if sys.prefix == sys.base_prefix:
        in_conda = (Path(sys.prefix) / "conda-meta").is_dir()
        return f'conda activate "{sys.prefix}"' if in_conda else None
    script = scripts / "activate"  # not always in .venv: pipx and `uv tool` have their own places
    if script.is_relative_to(Path.cwd()):
        script = script.relative_to(Path.cwd())
    if not _WINDOWS:
        return f"source {shlex.quote(str(script))}"
    return f'& "{script}"' if " " in str(script) else str(script)  # & is PowerShell's


def packages() -> Iterator[Finding]:
    needed, optional = _requirements()
    missing = [name for name in needed if not _installed(name)]
    if essential := [name for name in missing if name != _RUNTIME]:
        yield fail(f"Packages are missing: {', '.join(essential)}.", SET_UP)
        return
    import_module("agentlab.loop")  # a package can be there and still not load

    yield ok(f"The {len(needed) - len(missing)} packages that the lessons need are installed.")

    from agentlab import extras
    from agentlab.course import modules

    here = {each.number for each in modules.all_modules()} or set(extras.FOR_MODULE.values())
    lacking = {
        extra: number
        for extra, number in extras.FOR_MODULE.items()
        if number in here and not all(map(_installed, optional.get(extra, ())))
    }
    if lacking:
        yield warn(
            f"These modules need an extra, which can wait: {', '.join(lacking.values())}.",
            extras.advice(*lacking),
        )


def _requirements() -> tuple[list[str], dict[str, list[str]]]:
    """Read pyproject.toml: after an update, it is newer than what the install recorded."""
    in_wheel = SOURCE / "agentlab" / "_course" / "pyproject.toml"
    path = in_wheel if in_wheel.is_file() else SOURCE / "pyproject.toml"
    project = tomllib.loads(path.read_text(encoding="utf-8-sig"))["project"]
    extras = project["optional-dependencies"]
    return _names(project["dependencies"]), {extra: _names(extras[extra]) for extra in extras}


def _names(requirements: list[str]) -> list[str]:
    return [re.split(r"[^\w.-]", each)[0] for each in requirements]


def _installed(name: str) -> bool:
    return any(True for _ in metadata.distributions(name=name))

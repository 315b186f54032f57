"""Gather the wheels for other computers in one folder, fetching each only once."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from agentlab.classroom.bundle.systems import System
from agentlab.errors import AgentlabError


class Wheelhouse:
    def __init__(self, folder: Path, scratch: Path) -> None:
        self.folder, self.scratch = folder, scratch
        folder.mkdir(exist_ok=True)
        # macOS puts a "._" file beside each real one on a FAT disk.
        self.wheels = {
            path: parse_wheel_filename(path.name)
            for path in sorted(folder.glob("[!.]*.whl"))
            if _is_whole(path)
        }

    def gather(self, lines: list[str], system: System, python: str) -> set[Path]:
        """Return the wheels for these pins on a Python such as "3.12", fetching any not here."""
        found: dict[str, Path] = {}
        for release in (f"{python}.0", f"{python}.99"):  # a pin can depend on the last number too
            pins = system.pins(lines, release)
            if missing := pins - self._find(pins, system, release).keys():
                self._download(missing, system, release)
            found |= self._find(pins, system, release)
            if missing := pins - found.keys():
                raise AgentlabError(
                    f"pip fetched no wheel of {min(missing)} that suits {system.label}. "
                    "Check pip's own settings, with: pip config list"
                )
        return set(found.values())

    def _find(self, pins: set[str], system: System, python: str) -> dict[str, Path]:
        accepted = system.wheel_tags(python)
        here = {
            (name, version): path
            for path, (name, version, _, tags) in self.wheels.items()
            if tags & accepted
        }
        found = {}
        for pin in pins:
            name, _, version = pin.partition("==")
            if path := here.get((canonicalize_name(name), Version(version))):
                found[pin] = path
        return found

    def _download(self, pins: set[str], system: System, python: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.scratch) as arrivals:
            command = [
                *(self._python_with_pip, "-m", "pip", "download", "--disable-pip-version-check"),
                *("--quiet", "--no-deps", "--only-binary=:all:", "--dest", arrivals),
                *("--implementation", "cp", "--python-version", python),
                *(f"--platform={platform}" for platform in system.platforms),
                *sorted(pins),
            ]
            failed = subprocess.run(command, stdin=subprocess.DEVNULL, check=False).returncode
            for wheel in Path(arrivals).glob("*.whl"):
                path = shutil.copyfile(wheel, self.folder / wheel.name)
                self.wheels[path] = parse_wheel_filename(path.name)
        if failed:
            raise AgentlabError(
                f"pip could not fetch the wheels for Python {python.rpartition('.')[0]} on "
                f"{system.label}. Its reason is above.\nIf the network failed, run the same "
                "command: it goes on from here. If a package has no such wheel, narrow --systems, "
                "--python or --extras."
            )

    @cached_property
    def _python_with_pip(self) -> str:
        if find_spec("pip"):
            return sys.executable
        home = self.scratch / "pip"  # uv makes environments without it
        if subprocess.run([sys.executable, "-m", "venv", home], check=False).returncode:
            raise AgentlabError("Making a bundle needs pip. Install it beside agentlab first.")
        return str(home / ("Scripts/python" if sys.platform == "win32" else "bin/python"))


def _is_whole(wheel: Path) -> bool:
    """An earlier run may have been cut short, or the stick pulled out too soon."""
    try:
        parse_wheel_filename(wheel.name)
        with zipfile.ZipFile(wheel) as archive:
            return archive.testzip() is None
    except (InvalidWheelFilename, zipfile.BadZipFile, zlib.error, EOFError):
        return False

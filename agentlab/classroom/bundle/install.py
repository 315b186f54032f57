"""Install the course from this folder, with no network. A file of yours is never overwritten."""

# This file is copied into each bundle, and runs before anything is installed. So it uses only
# the standard library, and must get far enough on an old Python to look for a newer one.
from __future__ import annotations

import argparse
import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

HERE = Path(__file__).resolve().parent
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
ASK_HOME = "from agentlab.servers.builtin import models; print(models.home() / 'models')"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", default="~/agentlab-workshop", type=Path)
    parser.add_argument("--this-python", action="store_true", help="do not look for another")
    args = parser.parse_args()
    folder = args.folder.expanduser().resolve()
    if HERE in (folder, *folder.parents):
        sys.exit("Name a folder on your own computer, outside this one.")
    bundle = read_manifest()
    install = choose(bundle["installs"], look_further=not args.this_python)
    for name in ["course.zip", *install["wheels"]]:
        verify(name, bundle["sha256"])

    print(f"Installing the course in {folder}", flush=True)
    with zipfile.ZipFile(HERE / "course.zip") as course:
        for name in course.namelist():
            create(folder / name, course.read(name))
    for page in (HERE / "site").rglob("*") if bundle["site"] else ():
        if page.is_file():
            create(folder / "build" / page.relative_to(HERE), page.read_bytes())
    python = make_environment(folder, install)
    if model := bundle["model"]:
        choose_model(model, copy_model(model, bundle["sha256"], python, folder), folder)
    else:
        create(folder / ".env", b"AGENTLAB_PROVIDER=practice\n")
    if embedder := bundle.get("embedder"):
        copy_model(embedder, bundle["sha256"], python, folder)

    activate = r".venv\Scripts\activate" if os.name == "nt" else "source .venv/bin/activate"
    print(f'\nDone. In a terminal, run:\n  cd "{folder}"\n  {activate}\n  agentlab start')


def read_manifest() -> Any:
    try:
        bundle = json.loads((HERE / "bundle.json").read_text(encoding="utf-8-sig"))
        if bundle["version"] == 1 and bundle["installs"]:
            return bundle
    except (OSError, ValueError, LookupError, TypeError):
        pass
    sys.exit("This bundle is unfinished or damaged. Ask for another copy of the whole folder.")


def this_system() -> str:
    """Go by how Python was built: an Arm computer can run a Python made for Intel."""
    built_for = sysconfig.get_platform()
    if sys.platform == "win32":
        return "windows" if built_for == "win-amd64" else built_for
    machine = os.uname().machine
    known = {
        ("darwin", "arm64"): "macos",
        ("darwin", "x86_64"): "macos-intel",
        ("linux", "x86_64"): "linux",
        ("linux", "aarch64"): "linux-arm",
    }
    return known.get((sys.platform, machine), built_for)


def choose(installs: dict[str, Any], look_further: bool) -> Any:
    """Return what to install here. If only another Python of yours suits, hand over to it."""
    system, version = this_system(), f"{sys.version_info[0]}.{sys.version_info[1]}"
    if f"{system} {version}" in installs:
        return installs[f"{system} {version}"]
    for wanted in [name.split()[1] for name in installs if name.split()[0] == system]:
        other = ["py", f"-{wanted}"] if os.name == "nt" else [f"python{wanted}"]
        if look_further and shutil.which(other[0]) and works([*other, "--version"]):
            sys.exit(subprocess.call([*other, __file__, "--this-python", *sys.argv[1:]]))
    sys.exit(
        f"This is {system} with Python {version}, and the bundle is for: {', '.join(installs)}.\n"
        "Install a Python that it names, or ask for a bundle that includes yours."
    )


def verify(name: str, sums: dict[str, str], copy: BinaryIO | None = None) -> None:
    digest = hashlib.sha256()
    if (HERE / name).is_file():
        with (HERE / name).open("rb") as file:
            for block in iter(lambda: file.read(1 << 20), b""):
                digest.update(block)
                if copy:
                    copy.write(block)
    if digest.hexdigest() != sums[name]:
        sys.exit(f"{name} is missing or damaged. Ask for another copy of the whole folder.")


def create(path: Path, content: bytes) -> None:
    if not os.path.lexists(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.part")  # so that a second run finds no half file
        draft.write_bytes(content)
        draft.rename(path)


def make_environment(folder: Path, install: dict[str, list[str]]) -> str:
    venv = folder / ".venv"
    python = str(venv / SCRIPTS / "python")
    offline = {name: value for name, value in os.environ.items() if name != "UV"}
    offline.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=(HERE / "wheels").as_uri())
    offline.update(PIP_CONFIG_FILE=os.devnull)
    if not (shutil.which(python) and works([python, "-m", "pip", "--version"])):
        # With our own pip, because Debian and Ubuntu would have to download theirs.
        require([sys.executable, "-m", "venv", "--without-pip", str(venv)], offline)
        pip = next(HERE / name for name in install["build"] if name.startswith("wheels/pip-"))
        command = [python, "-m", "pip", "install", "--quiet", "--ignore-installed", str(pip)]
        require(command, {**offline, "PYTHONPATH": str(pip)})
    require([sys.executable, str(folder / "scripts" / "bootstrap.py"), *install["extras"]], offline)

    # Lessons that need an extra start with `pip install -e`, which wants the build tools again.
    for name in install["build"]:
        create(venv / name, (HERE / name).read_bytes())
    config = f"[install]\nfind-links = {(venv / 'wheels').as_uri()}\nretries = 0\n"
    create(venv / ("pip.ini" if os.name == "nt" else "pip.conf"), config.encode())
    return python


def copy_model(model: dict[str, Any], sums: dict[str, str], python: str, folder: Path) -> Path:
    home = subprocess.check_output([python, "-X", "utf8", "-c", ASK_HOME], cwd=folder)
    path = Path(home.decode().strip(), model["file"])
    if path.exists():
        print(f"Keeping the model that you have: {path}")
    else:
        print(f"Copying {path.name} to {path.parent}", flush=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.part")
        try:
            with draft.open("wb") as copy:
                for name in model["parts"]:
                    verify(name, sums, copy)
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
    return path


def choose_model(model: dict[str, Any], path: Path, folder: Path) -> None:
    lines = "AGENTLAB_PROVIDER=builtin\n"
    if model["own"]:  # ours are found without being named
        lines += f'AGENTLAB_MODEL="{path.as_posix()}"\n'
    create(folder / ".env", lines.encode())
    if (folder / ".env").read_bytes() != lines.encode():
        print(f"Your .env was kept. To use this model, it needs:\n{lines}")


def works(command: list[str]) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def require(command: list[str], environment: dict[str, str]) -> None:
    if subprocess.call(command, env=environment):
        sys.exit(
            "No network is needed. Check that the disk has room, and that README.txt lists your "
            "system. If you have changed your Python, delete the course's .venv. Then try again."
        )


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"{error}\nCheck that the disk has room and the stick is in, then try again.")
    except subprocess.CalledProcessError:
        sys.exit("Fix what is described above, then try again.")
    except KeyboardInterrupt:
        sys.exit("Stopped. Run it again to go on.")

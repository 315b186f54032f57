"""Build .venv with the pinned dependencies. Needs nothing but Python, and works without make.

python scripts/bootstrap.py          what the lessons and checkpoints need
python scripts/bootstrap.py dev      also notebooks, tests and linters
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PIP = [str(PYTHON), "-m", "pip", "--disable-pip-version-check"]
RUNTIME = "xllamacpp"  # runs the built-in model, and is the one package that may have no wheel


def main(group: str = "base") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what tells an old Python so)
        sys.exit(
            f"agentlab needs Python 3.11 or later, and this is {sys.version.split()[0]}. "
            "Install a newer one and name it, as in: make start PYTHON=python3.13"
        )
    pins = ROOT / "requirements" / f"{group}.txt"
    if not pins.is_file():
        sys.exit(f"There is no requirements/{group}.txt.\n\n{__doc__}")
    inputs = pins.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    fingerprint, stamp = hashlib.sha256(inputs).hexdigest(), VENV / f"installed-{group}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == fingerprint:
        return

    print(f"Setting up .venv with {pins.name}. This happens once.", flush=True)
    if not (PYTHON.exists() and works([*PIP, "--version"], quiet=True)):
        require(
            [sys.executable, "-m", "venv", "--clear", str(VENV)],
            "Could not create .venv. On Debian or Ubuntu, run: sudo apt install python3-venv",
        )
    lines = pins.read_text(encoding="utf-8").splitlines()
    wanted = [line for line in lines if line[:1].isalnum()]
    runtime = [line for line in wanted if line.startswith(RUNTIME)]
    install = [*PIP, "install", "--quiet", "--no-deps"]
    require(
        [*install, *(line for line in wanted if line not in runtime), "--editable", str(ROOT)],
        "The install failed. Check your network, then run the same command again.",
    )
    if runtime and not works([*install, "--only-binary", RUNTIME, *runtime]):
        print(
            f"{RUNTIME} did not install, so the built-in model will not run here. All else works: "
            "put AGENTLAB_PROVIDER=practice in .env, or use another provider."
        )
        return
    stamp.write_text(fingerprint)


def works(command: list[str], quiet: bool = False) -> bool:
    return subprocess.run(command, capture_output=quiet, check=False).returncode == 0


def require(command: list[str], advice: str) -> None:
    if not works(command):
        sys.exit(advice)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to go on.")

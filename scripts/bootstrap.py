"""Build .venv with the pinned dependencies. Needs nothing but Python, and works without make.

python scripts/bootstrap.py            what the lessons and checkpoints need
python scripts/bootstrap.py app chess  also these extras; requirements/ has a file for each
python scripts/bootstrap.py dev        all of those, with notebooks, tests and linters

If the variable UV holds the path of uv, it installs in place of pip.
"""

import argparse
import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUNTIME = "xllamacpp"  # runs the built-in model, and is the one package that may have no wheel


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 (this script is what tells an old Python so)
        sys.exit(
            f"agentlab needs Python 3.11 or later, and this is {sys.version.split()[0]}. "
            "Install a newer one and name it, as in: make start PYTHON=python3.13"
        )
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="a file in requirements/")
    parser.add_argument("--venv", default=".venv", help="another place for the environment")
    args = parser.parse_args()
    venv = ROOT / args.venv
    python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    pins = {group: read_pins(group) for group in ["base", *args.groups]}
    stamps = {venv / f"installed-{group}": fingerprint(lines) for group, lines in pins.items()}
    if python.exists() and all(p.exists() and p.read_text() == text for p, text in stamps.items()):
        return

    print(f"Setting up {args.venv} ({', '.join(pins)}). This happens once.", flush=True)
    pip = [str(python), "-m", "pip", "--disable-pip-version-check"]
    if not (python.exists() and works([*pip, "--version"], quiet=True)):
        create(venv)
    install = [*pip, "install"]
    if uv := os.environ.get("UV"):
        install = [uv, "pip", "install", "--python", str(python), "--compile-bytecode"]
    install += ["--quiet", "--no-deps"]
    wanted = sorted({line for lines in pins.values() for line in lines})
    runtime = [line for line in wanted if line.startswith(RUNTIME)]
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
    for stamp, text in stamps.items():
        stamp.write_text(text)


def read_pins(group: str) -> "list[str]":
    path = ROOT / "requirements" / f"{group}.txt"
    if not path.is_file():
        sys.exit(f"There is no requirements/{group}.txt.\n\n{__doc__}")
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line[:1].isalnum()]


def fingerprint(pins: "list[str]") -> str:
    inputs = "\n".join(pins).encode() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    return hashlib.sha256(inputs).hexdigest()


def create(venv: Path) -> None:
    if venv.is_dir() and any(venv.iterdir()) and not (venv / "pyvenv.cfg").exists():
        sys.exit(f"{venv} is not a Python environment. Move it away, and run this again.")
    require(
        [sys.executable, "-m", "venv", "--clear", str(venv)],
        f"Could not create {venv.name}. On Debian or Ubuntu, run: sudo apt install python3-venv",
    )


def works(command: "list[str]", quiet: bool = False) -> bool:
    return subprocess.run(command, capture_output=quiet, check=False).returncode == 0


def require(command: "list[str]", advice: str) -> None:
    if not works(command):
        sys.exit(advice)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("Stopped. Run the same command again to go on.")

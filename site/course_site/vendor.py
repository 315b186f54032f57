"""Fetch Pyodide, CodeMirror, reveal.js and the wheels, as site/vendored/ pins them."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import platformdirs

from agentlab.errors import AgentlabError

PINS = Path(__file__).resolve().parents[1] / "vendored"

_READY_MADE = {
    "pyodide": (
        *("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm"),
        *("pyodide-lock.json", "python_stdlib.zip"),
    ),
    "reveal.js": ("dist/reveal.js", "dist/reveal.css", "dist/plugin/notes.js"),
}
_FOR_NODE_ONLY = ("@types/emscripten", "ws")
# PyYAML and MarkupSafe have no wheel for the first. Each also works without its compiled part.
_PLATFORMS = ("pyemscripten_2026_0_wasm32", "manylinux_2_28_x86_64")
_IMPORT = re.compile(r"""^((?:import|export) .*\bfrom )['"]([^.'"][^'"]*)['"]""", re.MULTILINE)


def folder() -> Path:
    """Return the folder to publish. It is fetched only once for each set of pins."""
    recipe = b"".join(path.read_bytes() for path in [*sorted(PINS.glob("[!.]*.*")), Path(__file__)])
    cache = platformdirs.user_cache_path("agentlab", appauthor=False) / "site"
    done = cache / hashlib.sha256(recipe).hexdigest()[:16]
    if not done.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as name:
            scratch = Path(name)
            (out := scratch / "out").mkdir()
            _scripts(scratch, out)
            _wheels(scratch, out)
            if not done.is_dir():  # another build may have been quicker
                out.rename(done)
    return done


def _scripts(scratch: Path, out: Path) -> None:
    if not (npm := shutil.which("npm")):
        raise AgentlabError("npm is not on the PATH. It comes with Node.js.")
    for name in ("package.json", "package-lock.json"):
        shutil.copyfile(PINS / name, scratch / name)
    _run([npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--fetch-retries=0"], scratch)
    notices = []
    for place in filter(None, json.loads((PINS / "package-lock.json").read_bytes())["packages"]):
        package = scratch / place
        about = json.loads((package / "package.json").read_bytes())
        if about["name"] in _FOR_NODE_ONLY:
            continue
        notices.append(f"{about['name']} {about['version']}, under {about['license']}")
        notices += [path.read_text("utf-8") for path in package.glob("LICENSE*")]
        if about["name"] in _READY_MADE:
            for name in _READY_MADE[about["name"]]:
                shutil.copy(package / name, out)
        else:  # each is one module, so naming its imports by their files is all that it needs
            entry = about.get("module") or about["exports"]["import"]
            code = (package / entry).read_text("utf-8")
            code = _IMPORT.sub(lambda found: f'{found[1]}"./{_file_for(found[2])}"', code)
            (out / _file_for(about["name"])).write_text(code, "utf-8")
    (out / "licences.txt").write_text("\n\n".join(notices), "utf-8")


def _file_for(package: str) -> str:
    return package.removeprefix("@").replace("/", "-") + ".js"


def _wheels(scratch: Path, out: Path) -> None:
    _run(
        [
            *(sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"),
            *("--no-deps", "--only-binary=:all:", "--python-version=3.14", "--retries=0"),
            *(f"--platform={platform}" for platform in _PLATFORMS),
            *("--require-hashes", "--requirement", str(PINS / "wheels.txt")),
        ],
        scratch,
    )
    with zipfile.ZipFile(out / "packages.zip", "w", zipfile.ZIP_DEFLATED) as packages:
        for path in sorted(scratch.glob("*.whl")):
            with zipfile.ZipFile(path) as wheel:
                for name in wheel.namelist():
                    if not name.endswith(("/", "-linux-gnu.so")):
                        packages.writestr(name, wheel.read(name))


def _run(command: list[str], where: Path) -> None:
    done = subprocess.run(command, cwd=where, capture_output=True, errors="replace", check=False)
    if done.returncode:
        raise AgentlabError(f"A download failed, or its checksum is wrong:\n{done.stderr[-1500:]}")

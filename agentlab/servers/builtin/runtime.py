"""Find out whether llama.cpp loads on this computer, and if not, what is missing."""

import platform
import subprocess
import sys

from agentlab.errors import LLMError
from agentlab.servers.builtin.models import USE_PRACTICE

# By what the failed import says.
_FIXES = {
    "No module named 'xllamacpp'": (
        "xllamacpp is not installed. It has no build for Windows on ARM, macOS 12 or older, musl "
        "(Alpine) or a 32-bit Python. On any other system, run: pip install xllamacpp"
    ),
    "DLL load failed": (
        "It needs the Microsoft Visual C++ Redistributable. Install "
        "https://aka.ms/vs/17/release/vc_redist.x64.exe, then try again."
    ),
    "libgomp": (
        "It needs the OpenMP library. Run `sudo apt install libgomp1` "
        "(on Fedora, `sudo dnf install libgomp`), then try again."
    ),
}
_ILLEGAL_INSTRUCTION = (-4, 0xC000001D)  # how a process ends on one, and on Windows
_PROBE = "import xllamacpp; xllamacpp.get_system_info()"


def problem() -> str | None:
    """Try it in another process, because on an old processor the import itself can crash."""
    if platform.system() == "Emscripten":
        return "llama.cpp does not run in a web page. For this, install the course."
    done = subprocess.run(
        [sys.executable, "-P", "-c", _PROBE],  # -P: a learner's json.py must not be imported
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode == 0:
        return None
    said = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
    fix = next((fix for sign, fix in _FIXES.items() if sign in said), f"It failed with: {said}")
    if done.returncode in _ILLEGAL_INSTRUCTION:
        fix = "This processor lacks instructions that it needs, such as AVX2."
    system = f"{platform.system()} {platform.machine()}"
    return f"llama.cpp, which runs the built-in model, does not load here ({system}). {fix}"


def require() -> None:
    if found := problem():
        raise LLMError(f"{found}\n{USE_PRACTICE}")

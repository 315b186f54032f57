"""A real bundle, installed as site/room.md says, on a computer that has no package index."""

import sys
from contextlib import contextmanager

import pytest

from agentlab.classroom.bundle import install
from agentlab.course import modules
from agentlab.servers.builtin.convert import convert
from tests.builtin import tiny
from tests.package.computer import ROOT, Computer
from tests.wire.fake import Fake, Raw

pytestmark = [pytest.mark.package, pytest.mark.xdist_group("offline")]

BUNDLE = (sys.executable, "-m", "agentlab", "bundle")


@contextmanager
def cut_off(computer):
    """Make one empty server its only index and proxy, and yield the paths that it is asked for."""
    with Fake() as nothing:
        nothing.models = Raw("", 404)
        for name in list(computer.env):
            if name.upper().startswith(("PIP_", "UV")) or name.upper().endswith("_PROXY"):
                del computer.env[name]
        names = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "HF_ENDPOINT", "HTTP_PROXY", "HTTPS_PROXY")
        computer.env |= dict.fromkeys(names, nothing.origin)
        computer.env |= {"NO_PROXY": "127.0.0.1", "PIP_NO_CACHE_DIR": "1"}
        try:
            yield nothing.paths
        finally:
            nothing.shutdown()


@pytest.fixture(scope="module")
def computer(tmp_path_factory):
    computer = Computer(tmp_path_factory.mktemp("offline"))
    stick, model = computer.home / "USB stick", computer.home / "tiny.gguf"
    for name, data in tiny.files().items():
        (computer.home / name).write_bytes(data)
    convert(computer.home, model)
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    flags = ("--systems", install.this_system(), "--python", python, "--model", model)
    computer.run(*BUNDLE, stick, *flags, cwd=ROOT)
    model.unlink()

    with cut_off(computer) as asked:
        computer.run(sys.executable, "install.py", computer.course, cwd=stick)
        assert asked == []
        stick.rename(computer.home / "pulled out")
        yield computer


def test_every_solution_passes_and_a_starter_does_not(computer):
    count = len(modules.all_modules())
    printed = computer.run(computer.agentlab, "check", "--all", "--solution")
    assert f"{count} solutions pass" in printed
    assert "TODO 1 not yet" in computer.run(computer.agentlab, "check", "01", exits=1)


def test_the_site_comes_along(computer):
    assert (computer.course / "build/site/index.html").is_file()
    assert (computer.course / "build/site/_static/lab/vendor/pyodide.asm.wasm").is_file()
    lesson = computer.course / "build/site/modules/03-loop.html"
    assert "The agent loop" in lesson.read_text(encoding="utf-8")


def test_the_model_comes_along_and_runs(computer):
    chat = "from agentlab import llm; print(llm.chat([{'role': 'user', 'content': 'Hi'}]).usage)"
    try:
        printed = computer.run(computer.python, "-c", chat, AGENTLAB_MAX_TOKENS="1")
    finally:
        stopped = computer.run(computer.agentlab, "model", "stop")
    assert "'completion_tokens': 1," in printed
    assert "tiny.gguf" in stopped


def test_the_lessons_install_commands_still_work(computer):
    assert computer.run(sys.executable, "scripts/bootstrap.py") == ""  # as `make start` does
    printed = computer.run(computer.python, "-m", "pip", "install", "-e", ".[chess]")
    assert "Successfully installed agentlab-workshop" in printed.replace("_", "-")


def test_another_resolver_finds_the_wheels_for_windows_and_macos_complete(tmp_path):
    computer, stick = Computer(tmp_path), tmp_path / "stick"
    flags = ("--systems", "windows,macos", "--python", "3.13", "--extras", "none", "--no-site")
    computer.run(*BUNDLE, stick, *flags, cwd=ROOT)
    resolve = [
        *(sys.executable, "-m", "uv", "pip", "compile", ROOT / "pyproject.toml", "--no-config"),
        *("--offline", "--no-cache", "--no-index", "--find-links", stick / "wheels"),
        *("--python", sys.executable, "--python-version", "3.13", "--python-platform"),
    ]
    assert "colorama==" in computer.run(*resolve, "x86_64-pc-windows-msvc")
    assert "xllamacpp==" in computer.run(*resolve, "aarch64-apple-darwin")
    assert "No solution" in computer.run(*resolve, "x86_64-manylinux_2_28", exits=1)

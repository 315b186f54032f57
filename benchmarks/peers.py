"""The frameworks to compare with, in an environment of their own."""

import os
import subprocess
import sys

from trial import HERE, Contender, Failed

PINS = HERE / "peers.txt"
VENV = HERE.parent / "build" / "peers"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def contenders() -> list[Contender]:
    pins = PINS.read_text(encoding="utf-8")
    _install(pins)
    version = dict(line.split()[0].split("==") for line in pins.splitlines() if line[:1].isalnum())
    return [
        Contender(f"{name} {version[package]}", HERE / script, str(PYTHON), name == "smolagents")
        for name, package, script in (
            ("pydantic-ai", "pydantic-ai-slim", "with_pydantic_ai.py"),
            ("openai-agents", "openai-agents", "with_openai_agents.py"),
            ("smolagents", "smolagents", "with_smolagents.py"),
        )
    ]


def _install(pins: str) -> None:
    stamp, wanted = VENV / "installed", f"{sys.version}\n{pins}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print("Installing the frameworks in build/peers. This happens once.", file=sys.stderr)
    pip = [str(PYTHON), "-m", "pip", "--disable-pip-version-check", "--quiet"]
    for command in (
        [sys.executable, "-m", "venv", "--clear", str(VENV)],
        [*pip, "install", "--no-deps", "--requirement", str(PINS)],
    ):
        if subprocess.run(command, stdout=sys.stderr, check=False).returncode:
            raise Failed("The frameworks did not install. Check your network, or add --no-peers.")
    stamp.write_text(wanted, encoding="utf-8")

"""A user's computer: a folder outside the checkout, and none of our settings or packages."""

import os
import subprocess
from pathlib import Path

from scripts.notebooks import NO_WEB

ROOT = Path(__file__).parents[2]


class Computer:
    def __init__(self, home):
        self.home, self.course = home, home / "my coursé"
        self.scripts = self.course / ".venv" / ("Scripts" if os.name == "nt" else "bin")
        self.python, self.agentlab = self.scripts / "python", self.scripts / "agentlab"
        self.course.mkdir()
        dropped = ("AGENTLAB_", "PYTHON", "PYTEST_", "VIRTUAL_ENV", "GIT_")
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(dropped)}
        self.env |= {"AGENTLAB_HOME": str(home / "cache"), "PYTHONUTF8": "1", **NO_WEB}

    def run(self, *command, cwd=None, exits=0, **variables):
        """Run a command in the course's folder, and return all that it printed."""
        done = subprocess.run(
            command,
            cwd=cwd or self.course,
            env=self.env | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=1200,
        )
        assert done.returncode == exits, done.stdout
        return done.stdout

"""The record of the running server, through which every run finds the same one."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import psutil
from filelock import FileLock

from agentlab.errors import LLMError

_VERSION = 1


@dataclass(frozen=True)
class Server:
    run_id: str  # also on the server's command line
    pid: int
    file: str
    name: str
    label: str
    api_key: str = field(repr=False)
    address: str | None = None  # known once the model has loaded

    def process(self) -> psutil.Process | None:
        """Return the server's process. A pid alone proves nothing, since pids get reused."""
        try:
            process = psutil.Process(self.pid)
            return process if self.run_id in process.cmdline() else None
        except psutil.Error:
            return None


class Record:
    """`server.json`. Use it only inside `locked()`."""

    def __init__(self, home: Path) -> None:
        self.path = home / "server.json"

    def running(self) -> Server | None:
        try:
            saved = json.loads(self.path.read_bytes())
            if saved["version"] > _VERSION:
                raise LLMError(
                    f"{self.path} was written by a newer agentlab. Update this copy, or set "
                    "AGENTLAB_HOME in .env to another folder."
                )
            server = Server(**saved["server"])
            return server if server.process() else None
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, KeyError):
            kept = self.path.replace(self.path.with_suffix(".damaged"))
            print(f"{self.path.name} was damaged. It is kept as {kept}.", file=sys.stderr)
            return None

    def save(self, server: Server) -> None:
        draft = self.path.with_suffix(".new")
        draft.touch(mode=0o600)  # it holds the key
        text = json.dumps({"version": _VERSION, "server": asdict(server)})
        draft.write_text(text, encoding="utf-8")
        draft.replace(self.path)

    def clear(self) -> None:
        self.path.unlink(missing_ok=True)


@contextmanager
def locked(home: Path) -> Iterator[Record]:
    try:
        with FileLock(home / "server.lock"):
            yield Record(home)
    except OSError as error:
        raise LLMError(
            f"Cannot use the folder {home}: {error.strerror or error}. Free some space, or set "
            "AGENTLAB_HOME in .env to another folder."
        ) from None

"""Run a module's checkpoint on one file, in a process of its own, and return the verdicts."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from agentlab import console
from agentlab.course import processes, starters
from agentlab.course.modules import Module, shown
from agentlab.errors import AgentlabError

MEMORY_MB = 1024


@dataclass(frozen=True)
class Verdict:
    todo: int
    hint: str | None  # None when the TODO passed
    line: int | None = None  # where to look in the learner's file

    @property
    def passed(self) -> bool:
        return self.hint is None

    def advice(self, path: Path) -> str:
        """Return the hint and the place to look, made safe for a terminal."""
        return console.safe(f"{self.hint}\n{shown(path)}" + (f":{self.line}" if self.line else ""))


def check(
    module: Module, path: Path, timeout: float = 30, *, memory_mb: int = MEMORY_MB
) -> list[Verdict]:
    """Return a verdict for each of the module's TODOs, in order.

    The process guards against mistakes. It is no sandbox for hostile code.
    Later calls are quicker than the first, and several threads may call at once.
    """
    try:
        source = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise AgentlabError(
            f"Cannot read {shown(path)}: {error.strerror}. Give the path of an agent.py file."
        ) from None
    numbers = list(starters.answers(module))
    if "\0" in source:
        hint = "Your file is not saved as UTF-8.\nSave it again with that encoding."
        return [Verdict(number, hint) for number in numbers]
    comments = {
        int(found[2]): line
        for line, text in enumerate(source.split("\n"), start=1)
        if (found := starters.TODO.match(text))
    }
    reached, why_no_more = _run_child(module, path.resolve(), timeout, memory_mb)
    verdicts = []
    for number in numbers:
        verdict = reached.get(number, Verdict(number, why_no_more))
        if not verdict.passed:
            verdict = Verdict(number, verdict.hint, verdict.line or comments.get(number))
        verdicts.append(verdict)
    return verdicts


def _run_child(
    module: Module, path: Path, timeout: float, memory_mb: int
) -> tuple[dict[int, Verdict], str]:
    """Return the verdicts that the child reached, and the hint for any that it did not."""
    with tempfile.TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        _furnish(scratch, module)
        results = scratch / "verdicts.jsonl"
        files = [module.checkpoint.resolve(), path, results]
        ending = processes.run(files, scratch, timeout, memory_mb)
        if not results.exists():
            cause = "it was ended" if ending == "finished" else f"it ran out of {ending}"
            raise AgentlabError(
                f"{shown(module.checkpoint)} did not start: {cause}.\n"
                "Your own code is not the cause. Close other programs, and try again."
            )
        *lines, _unfinished = results.read_text(encoding="utf-8").split("\n")
    records = [json.loads(line) for line in lines]
    if records and "not_started" in records[0]:
        raise AgentlabError(records[0]["not_started"])
    why = {
        "finished": "Your code ended the program before the check was done.\n"
        "Return instead of exiting.",
        "time": f"Your code was still running after {timeout:g} seconds, so it was stopped.\n"
        "Look for a long sleep, or a wait for something that never comes.",
        "memory": f"Your code used more than {memory_mb} MB of memory, so it was stopped.\n"
        "Look for a list or a string that keeps growing.",
    }[ending]
    if records and records[-1]["last"]:
        why = f"Not checked, because your code had to be stopped in TODO {records[-1]['todo']}."
    return {r["todo"]: Verdict(r["todo"], r["hint"], r["line"]) for r in records}, why


def _furnish(scratch: Path, module: Module) -> None:
    """Make the folder pass for the workshop, so that a check saves nothing into the real one."""
    (scratch / "modules").mkdir()
    (scratch / "modules" / "00-setup.md").touch()
    if (module.root / "data").is_dir():
        shutil.copytree(module.root / "data", scratch / "data")

"""Have a file judged in a process of its own, which guards against the mistakes in it."""

import json
import os
from contextlib import suppress
from pathlib import Path

from agentlab.course import processes, scratch
from agentlab.course.modules import Module, shown
from agentlab.course.verdict import PENDING, NotYet, Verdict, cut_short, out_of_time, read_answer
from agentlab.errors import AgentlabError

__all__ = ["AT_ONCE", "MEMORY_MB", "SECONDS", "Verdict", "check"]

SECONDS = 30
MEMORY_MB = 1024
AT_ONCE = min(os.cpu_count() or 1, 8)  # how many checks to run side by side


def check(
    module: Module, path: Path, timeout: float = SECONDS, *, memory_mb: int = MEMORY_MB
) -> list[Verdict]:
    """Return a verdict for each of the module's TODOs, in order.

    The process is no sandbox for hostile code. Several threads may call this at once.
    """
    read_answer(path)  # here, the error can name the file as the user did
    with scratch.folder() as folder:
        results = folder / "verdicts.jsonl"

        def is_done() -> bool:
            return {each.id == PENDING for each in _latest(results)} == {False}

        job = (module.root.resolve(), module.slug, path.resolve(), results, timeout)
        arguments = ["-m", "agentlab.course.child", *map(str, job)]
        ending = processes.run(arguments, folder, is_done, timeout, memory_mb)
        if not (verdicts := _latest(results)):
            said = (folder / processes.ERRORS).read_text("utf-8", "replace").strip()
            last_words = said.rpartition("\n")[2] or "it was ended"
            cause = last_words if ending == "finished" else f"it ran out of {ending}"
            raise AgentlabError(
                f"{shown(module.checkpoint)} did not start: {cause}.\n"
                "Your own code is not the cause. Close other programs, or run the setup again."
            )
    return cut_short(verdicts, _why_ended(ending, timeout, memory_mb))


def _latest(results: Path) -> list[Verdict]:
    """Return the verdicts on the last whole line. Text there is why the judge could not start."""
    with suppress(FileNotFoundError, IndexError):
        record = json.loads(results.read_bytes().split(b"\n")[-2])
        if isinstance(record, str):
            raise AgentlabError(record)
        return [Verdict(**each) for each in record]
    return []


def _why_ended(ending: processes.Ending, timeout: float, memory_mb: int) -> NotYet:
    if ending == "time":
        return out_of_time(timeout)
    if ending == "memory":
        return NotYet(
            "Your code used more than {megabytes} MB of memory, so it was stopped.\n"
            "Look for a list or a string that keeps growing.",
            id="out-of-memory",
            megabytes=memory_mb,
        )
    hint = "Your code ended the program before the check was done.\nReturn instead of exiting."
    return NotYet(hint, id="ended-the-process")

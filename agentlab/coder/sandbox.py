"""Run a project's tests in Monty, an interpreter that can reach only what it is handed."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agentlab import extras
from agentlab.coder.copies import sources
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from pydantic_monty import Monty, MontyError, MountDir

# For each test. Monty itself has no limit on time or memory until it is given one.
_SECONDS = 1.0
_MEMORY = 50_000_000  # bytes
_PRINTED = 100_000  # characters
_QUOTED = 300  # characters of an error, and of what was printed, that go back to the model

_TEST = re.compile(r"^([ \t]*(?:async +)?)def +(test\w*)", re.MULTILINE)


def run_tests(folder: str | Path) -> dict[str, Any]:
    """Run each test function in the folder's test_*.py files. Nothing on disk is changed.

    Return {"passed": how many, "failed": {"file::test": why}}.
    """
    extras.require("coder", "pydantic_monty")
    from pydantic_monty import Monty, MountDir

    tests = [
        (file, name, prefix)
        for file, text in sources(folder).items()
        if file.startswith("test_")
        for prefix, name in _TEST.findall(text)
    ]
    if not tests:  # or "nothing failed" would pass for success
        raise AgentlabError(
            "The project has no tests. Put a file such as test_sums.py directly in its folder, "
            "with a function such as `def test_adding():` in it."
        )
    host = Path(folder).expanduser()
    outcomes = {}
    with (
        Monty(request_timeout=_SECONDS + 10) as pool,  # ends a worker that no longer answers
        MountDir(host_path=host, virtual_path="/project", mode="read-only") as mount,
    ):
        for file, name, prefix in tests:
            code = f"from {file.removesuffix('.py')} import {name}\n{name}()\nNone"
            unfit = "Not run: a test must be a plain function, not async and not in a class."
            outcomes[f"{file}::{name}"] = unfit if prefix else _run(code, pool, mount)
    failed = {test: why for test, why in outcomes.items() if why}
    return {"passed": len(outcomes) - len(failed), "failed": failed}


def _run(code: str, pool: "Monty", mount: "MountDir") -> str:
    """Run the code in a fresh interpreter. Return what went wrong, or "" if nothing did."""
    from pydantic_monty import MontyError

    printed = ""

    def collect(stream: str, text: str) -> None:
        nonlocal printed
        printed += text
        if len(printed) > _PRINTED:
            raise RuntimeError(f"It printed more than {_PRINTED} characters.")

    try:
        with pool.checkout(
            limits={"max_feed_duration_secs": _SECONDS, "max_memory": _MEMORY},
            os_policy={"sleep": "zero"},  # time spent asleep would not count towards the limit
        ) as session:
            session.feed_run(code, mount=mount, print_callback=collect)
    except MontyError as error:
        return _explain(error) + (f"\nIt printed: {printed[:_QUOTED]}" if printed else "")
    return ""


def _explain(error: "MontyError") -> str:
    cause = error.exception()
    if isinstance(cause, TimeoutError) or getattr(error, "timed_out", False):
        return f"TimeoutError: stopped after {_SECONDS:g} s. Is there an endless loop?"
    frames = error.traceback() if hasattr(error, "traceback") else []
    places = [f" ({Path(f.filename).name}:{f.line})" for f in frames if f.filename.endswith(".py")]
    return f"{type(cause).__name__}: {cause}"[:_QUOTED] + "".join(places[-1:])

"""`agentlab grade`: run the checkpoints on what a whole class handed in."""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path

from agentlab import console
from agentlab.cli import Commands
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "grade",
        help="grade a folder of learners' work",
        description="Run your own copy of the checkpoints on each learner's work. This runs their "
        "code as you, with limits and without your keys in its environment. It is no sandbox "
        "for hostile code.",
        epilog="Exits with 0 if all was graded, whatever the marks, and with 1 if some was not.",
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="holds a folder or a zip for each learner")
    add("--csv", type=Path, metavar="FILE", help="save the grades for a spreadsheet")
    add("--junit", type=Path, metavar="FILE", help="save them as JUnit XML")
    add(
        "--modules",
        nargs="+",
        metavar="LIST",
        help="such as 1-3,6 or tools (default: each that somebody has started)",
    )
    add("--timeout", type=_up_to(3600), metavar="SECONDS", help="for each check (default: 30)")
    add("--memory", type=_up_to(10**6), metavar="MB", help="for each check (default: 1024)")
    add("--jobs", type=_up_to(64), metavar="N", help="checks at once (default: a core each, to 8)")
    parser.set_defaults(run=_run)


def _up_to(most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text.strip()) or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"give a whole number from 1 to {most}")
        return int(text)

    return read


def _run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from agentlab import keys, storage
    from agentlab.classroom.grading import exports, grader, submissions, table
    from agentlab.classroom.grading.work import Exercise
    from agentlab.course import modules

    course = [Exercise(module) for module in modules.require_all()]
    wanted = modules.choose(args.modules) if args.modules else None
    asked = [(args.csv, exports.as_csv), (args.junit, exports.as_junit)]
    outputs = [(_writable(path), render) for path, render in asked if path]
    if len({path for path, _ in outputs}) < len(outputs):
        raise AgentlabError("--csv and --junit name the same file. Give each its own.")
    given = {"seconds": args.timeout, "memory_mb": args.memory, "at_once": args.jobs}
    limits = grader.Limits(**{name: value for name, value in given.items() if value})

    found, skipped = submissions.collect(args.folder.expanduser(), course)
    started = {slug for s in found for slug, work in s.work.items() if work.files or work.problem}
    graded = [each for each in course if each.module.slug in (wanted or started)] or course[:1]
    grader.require_solutions_pass([each for each in graded if each.module.slug in started], limits)
    with tqdm(total=len(found), unit=" learners", leave=False, disable=None) as bar:
        rows = grader.grade(found, graded, limits, bar.update)

    try:  # saved first, in case the table goes to something like `head`
        for path, render in outputs:
            storage.write_text(path, keys.hide(render(rows)))
    finally:
        table.show(rows)
        table.show_notes(rows, [n for n in skipped if n not in (p.name for p, _ in outputs)])
        table.show_mistakes(rows)
        sys.stdout.flush()
    complete = sum(row.passed is not None for row in rows)
    perfect = sum(row.passed == row.possible for row in rows)
    print(f"\nGraded {complete} of {len(rows)}. Passed every TODO: {perfect}.")
    for path, _ in outputs:
        print(f"Saved {console.safe(modules.shown(path))}")
    return int(complete < len(rows))


def _writable(given: Path) -> Path:
    """Find out now, and not after minutes of grading, that the file cannot be saved."""
    import tempfile

    path = given.expanduser().resolve()
    if path.suffix.lower() in (".py", ".zip") or (path.exists() and not path.is_file()):
        raise AgentlabError(f"{given} is no place for grades. Give a name such as grades.csv.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") if path.exists() else tempfile.TemporaryFile(dir=path.parent):
            pass
    except OSError as error:
        raise AgentlabError(
            f"Cannot write {given}: {error.strerror}.\n"
            "Close it if it is open in a spreadsheet, or choose another place."
        ) from None
    return path

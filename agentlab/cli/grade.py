"""`agentlab grade`: run the checkpoints on what a whole class handed in."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from agentlab import console
from agentlab.cli import Commands
from agentlab.cli._options import up_to
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from agentlab.classroom.grading.grader import Limits
    from agentlab.classroom.grading.work import Exercise

_FILES, _FOLDERS = ("csv", "junit", "gradebook"), ("feedback", "similarity")


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "grade",
        help="grade a folder of learners' work",
        description="Run your own copy of the checkpoints on each learner's work. This runs their "
        "code as you, with limits and without your keys in its environment. It is no sandbox "
        "for hostile code.",
        epilog="Exits with 0 if all was graded, whatever the marks, and with 1 if some was not. "
        "A report replaces its FILE, and needs a new or empty DIR.",
    )
    add = parser.add_argument
    add(
        "folder",
        type=Path,
        nargs="?",
        metavar="DIR",
        help="holds a folder or a zip for each learner; or an LMS's zip of them all",
    )
    add("--roster", type=Path, metavar="FILE", help="the class: a CSV, or an LMS's export")
    add("--variants", action="store_true", help="grade the variants that `init` made for --roster")
    add("--csv", type=Path, metavar="FILE", help="save the grades for a spreadsheet")
    add("--junit", type=Path, metavar="FILE", help="save them as JUnit XML")
    add("--gradebook", type=Path, metavar="FILE", help="save them for Canvas or Moodle to import")
    add("--assignment", metavar="TITLE", help="its title in Canvas, for --gradebook")
    add("--feedback", type=Path, metavar="DIR", help="save a page for each learner")
    add("--similarity", type=Path, metavar="DIR", help="save the code for JPlag or Dolos")
    add("--gradescope", type=Path, metavar="ZIP", help="grade nobody, and build an autograder")
    add(
        "--points",
        nargs="+",
        metavar="LIST=N",
        help="what each module is worth, such as 1=10 2-3=20 (default: 1 a TODO)",
    )
    add(
        "--modules",
        nargs="+",
        metavar="LIST",
        help="such as 1-3,6 or tools (default: each that somebody has started)",
    )
    add("--timeout", type=up_to(3600), metavar="SECONDS", help="for each check (default: 30)")
    add("--memory", type=up_to(10**6), metavar="MB", help="for each check (default: 1024)")
    add("--jobs", type=up_to(64), metavar="N", help="checks at once (default: a core each, to 8)")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.classroom.grading import grader, points, work
    from agentlab.course import modules

    wanted = modules.choose(args.modules) if args.modules else set()
    worth = points.read(args.points, wanted) if args.points else {}
    course = work.exercises(worth)
    chosen = [each for each in course if each.module.slug in (wanted or worth)]
    if not chosen and (args.gradebook or args.gradescope):
        raise AgentlabError("A grade needs a fixed total. Add --modules or --points.")
    if args.variants and not args.roster:
        raise AgentlabError("--variants needs the --roster that they were made from.")
    given = {"seconds": args.timeout, "memory_mb": args.memory, "at_once": args.jobs}
    limits = grader.Limits(**{name: value for name, value in given.items() if value})
    if args.gradescope:
        return _build_autograder(args, chosen, limits)
    if not args.folder:
        raise AgentlabError("Name the folder or the zip that holds the class's work.")
    with tempfile.TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True) as scratch:
        return _grade(args, course, chosen, limits, Path(scratch))


def _grade(
    args: argparse.Namespace,
    course: "list[Exercise]",
    chosen: "list[Exercise]",
    limits: "Limits",
    scratch: Path,
) -> int:
    from tqdm import tqdm

    from agentlab.classroom.grading import gradebook, grader, roster, submissions, variants
    from agentlab.classroom.grading.attendance import Attendance
    from agentlab.classroom.grading.report import Report

    listed = roster.read(args.roster.expanduser()) if args.roster else None
    column = gradebook.column_for(listed, args.assignment) if args.gradebook else None
    places = _places(args)

    found, skipped = submissions.collect(args.folder.expanduser(), course, listed)
    own = variants.Variants(scratch)
    if args.variants:
        own.assign(found, course)
        variants.note_whose(found, listed or ())
    else:
        variants.note_if_forgotten(found)
    started = {slug for s in found for slug, work in s.work.items() if work.files or work.problem}
    graded = chosen or [each for each in course if each.module.slug in started] or course[:1]
    samples = [own.sample(each) for each in graded if each.module.slug in started]
    grader.require_solutions_pass(samples, limits)
    with tqdm(total=len(found), unit=" learners", leave=False, disable=None) as bar:
        rows = grader.grade_each(
            found, lambda each: own.exercises(each, graded), limits, bar.update
        )

    report = Report(rows, Attendance.take(listed, rows) if listed else None, column)
    ours = [path.name for path in (*places.values(), args.roster) if path]
    try:  # saved first, in case the table goes to something like `head`
        report.save(places)
    finally:
        report.show([name for name in skipped if name not in ours])
        sys.stdout.flush()
    report.sum_up(places)
    return int(not report.is_complete)


def _places(args: argparse.Namespace) -> dict[str, Path]:
    """Return where to save each output that was asked for, by the name of its option."""
    from agentlab.classroom.grading import destinations

    handed_in, roster = args.folder.expanduser().resolve(), args.roster and args.roster.expanduser()
    places = {}
    for option, given in vars(args).items():
        if given and option in _FILES:
            places[option] = destinations.file(given, handed_in, roster)
        elif given and option in _FOLDERS:
            places[option] = destinations.folder(given, handed_in)
    destinations.require_apart(list(places.values()))
    return places


def _build_autograder(args: argparse.Namespace, chosen: "list[Exercise]", limits: "Limits") -> int:
    from agentlab.classroom.grading import grader, gradescope
    from agentlab.course import files

    if any(getattr(args, each) for each in ("folder", "roster", *_FILES, *_FOLDERS)):
        raise AgentlabError(
            "--gradescope grades nobody here. Give it only --modules, --points and the limits."
        )
    path = args.gradescope.expanduser()
    if path.suffix.lower() != ".zip" or path.exists():
        raise AgentlabError("--gradescope needs a new name that ends in .zip. Nothing was changed.")
    grader.require_solutions_pass(chosen, limits)
    files.lay_out({path.name: gradescope.build(chosen, limits)}, path.parent)
    print(console.safe(f"Saved {path}. Upload it under Configure Autograder."))
    print("It holds the solutions, so keep it from learners.")
    return 0

"""`agentlab submit`: put a learner's work in one zip, to hand in."""

import argparse
from pathlib import Path

from agentlab import console
from agentlab.cli import Commands
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "submit",
        help="put your work in a zip, to hand in",
        description="Save your name and the modules that you have started in one zip, and show "
        "how it will be graded. Nothing is sent, and your .env is never in it.",
    )
    parser.add_argument("--name", nargs="+", help="as your instructor knows you")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="another file or folder (default: agentlab-NAME.zip)",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.classroom.grading import archive, grader, submissions, work
    from agentlab.cli import _learner
    from agentlab.course import modules

    course = work.exercises()
    if not (started := archive.gather(course)):
        raise AgentlabError(
            "You have changed no starter yet, so there is nothing to hand in.\n"
            "If you have, save the file in your editor. To see where you are: agentlab"
        )
    typed = " ".join(args.name) if args.name else _learner.ask_name("as your instructor knows you")
    name = archive.checked_name(typed)
    path = _destination(args.out, archive.file_for(name))
    archive.write(path, name, started)

    # Read back as the instructor will read it, so a file that was left out shows here.
    handed_in = [each for each in course if each.module.slug in started]
    row = grader.grade_one(submissions.read(path, course), handed_in, grader.Limits())
    width = max(map(len, started))
    for mark in row.marks:
        module = mark.exercise.module
        _learner.show_states(module, mark.verdicts, width)
        for note in filter(None, [mark.problem, *started[module.slug].notes]):
            console.paragraph(note)
    print(console.safe(f"\nSaved {modules.shown(path)}, as {name}."))
    print("Nothing was sent: hand that file in. After any change, run this again.")
    return 0


def _destination(out: Path | None, usual: str) -> Path:
    path = (out or Path()).expanduser().resolve()
    if path.is_dir():
        return path / usual
    return path if path.suffix.lower() == ".zip" else path.with_name(f"{path.name}.zip")

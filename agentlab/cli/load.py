"""`agentlab load`: carry on from a zip that the browser's Download, or `submit`, made."""

import argparse
from pathlib import Path

from agentlab import console
from agentlab.cli import Commands
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "load",
        help="carry on from your zip (your files are backed up)",
        description="Put the work in your zip into the starters, and check it. That runs its code, "
        "so load only your own.",
    )
    parser.add_argument("zip", type=Path, metavar="FILE", help="from Download, or agentlab submit")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.classroom.grading import submissions
    from agentlab.classroom.grading.work import exercises
    from agentlab.cli import _learner
    from agentlab.course import modules, starters

    work = submissions.to_carry_on(args.zip.expanduser(), exercises())
    for slug, files in work.items():
        module = modules.find(slug)
        for name, content in files.items():
            if backup := starters.put(module, content, name):
                print(console.safe(f"Your {slug} {name} is kept in {modules.shown(backup)}"))
    for module in map(modules.find, work):
        try:
            _learner.show_states(module, _learner.check_starter(module)[0], max(map(len, work)))
        except AgentlabError as error:  # it is loaded all the same
            console.paragraph(f"{module.slug} could not be checked. {error}")
    print("Loaded. If a file is open in your editor, reload it. For the next step, run: agentlab")
    return 0

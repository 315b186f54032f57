"""`agentlab hint`: help with the TODO that is failing, a little more each time."""

import argparse
import textwrap
from typing import TYPE_CHECKING

from agentlab import console
from agentlab.cli import Commands, add_module_argument

if TYPE_CHECKING:
    from agentlab.course.modules import Module

_STAGES = ("nudge", "approach", "code")


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "hint",
        help="get a nudge, then the approach, then the code",
        description="Help with the first TODO that fails. Each time, you get a little more.",
    )
    add_module_argument(parser)
    parser.add_argument("--todo", type=int, metavar="N", help="help with this TODO instead")
    parser.add_argument("--stage", choices=_STAGES, type=str.lower, help="show this stage")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.cli import _learner
    from agentlab.course import verdict

    module, todo = _learner.choose(args.module), args.todo
    if todo is None:
        verdicts, saved = _learner.check_starter(module)
        _learner.show_states(module, verdicts)
        if not (failed := verdict.first_failure(verdicts)):
            _learner.show_next(saved.current())
            return 0
        _learner.show_failure(failed, module.starter)
        print()
        if not args.stage and failed.id in verdict.UNREADABLE:
            print("Fix that first: until Python can read the file, no TODO can pass.")
            print(f"To start again, with a backup: agentlab reset {module.number}")
            return 0
        todo = failed.todo
        again = _learner.command("hint", module, saved)
    else:
        again = f"agentlab hint {module.number} --todo {todo}"
    _show(module, todo, args.stage, again)
    return 0


def _show(module: "Module", todo: int, stage: str | None, again: str) -> None:
    from agentlab.course import nudges, progress

    if stage == "code":
        module.require_solution()
    texts = nudges.for_todo(module, todo)
    with progress.editing() as saved:
        given = saved.modules.setdefault(module.slug, progress.Record()).hints
        seen = given.get(str(todo), 0)
        index = _STAGES.index(stage) if stage else min(seen, len(texts) - 1)
        given[str(todo)] = index + 1

    heading = f"TODO {todo}, hint {index + 1} of {len(texts)}: the {_STAGES[index]}"
    print(console.paint(heading, "strong"))
    if _STAGES[index] == "code":
        print(textwrap.indent(console.safe(texts[index]), "  "))
        print("Type it in, indented like the TODO's comment, and say what each line is for.")
    elif index + 1 == len(texts):
        console.paragraph(texts[index])
        print('This is homework, so that is the last hint. See also "Stuck?" in the lesson.')
    else:
        console.paragraph(texts[index])
        following = _STAGES[index + 1]
        # If the count was not saved, asking again would only repeat this stage.
        print(f"For the {following}: {again}" + ("" if saved.is_saved else f" --stage {following}"))

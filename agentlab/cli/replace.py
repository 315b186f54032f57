"""`agentlab reset`, `catch-up` and `restore`: three ways to replace a starter, losing nothing."""

import argparse
import time
from pathlib import Path
from typing import TYPE_CHECKING

from agentlab import console
from agentlab.cli import Commands, add_module_argument
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from agentlab.course.modules import Module


def add_to(commands: Commands) -> None:
    reset = commands.add_parser(
        "reset",
        help="start a module again (your file is backed up)",
        description="Back up your file, and put a fresh starter in its place.",
    )
    add_module_argument(reset)
    reset.set_defaults(run=_reset)

    catch_up = commands.add_parser(
        "catch-up",
        help="take the solution and move on (your file is backed up)",
        description="Back up your file, and put the solution in its place.",
    )
    add_module_argument(catch_up)
    catch_up.add_argument("--todo", type=int, metavar="N", help="fill in only TODOs 1 to N")
    catch_up.set_defaults(run=_catch_up)

    restore = commands.add_parser(
        "restore",
        help="bring back your file after reset or catch-up",
        description="Bring back your newest backup. Any work that it replaces is backed up too.",
    )
    add_module_argument(restore, default="last backed up")
    which = restore.add_mutually_exclusive_group()
    which.add_argument("--list", action="store_true", help="list the module's backups")
    which.add_argument("--backup", type=int, metavar="N", help="bring back this one instead")
    restore.set_defaults(run=_restore)


def _reset(args: argparse.Namespace) -> int:
    from agentlab.cli import _learner
    from agentlab.course import progress, starters

    module = _learner.choose(args.module)
    backup = starters.write(module)
    with progress.editing() as saved:
        saved.modules.pop(module.slug, None)
        saved.last = module.slug
    return _finish(module, "a fresh starter", backup)


def _catch_up(args: argparse.Namespace) -> int:
    from agentlab.cli import _learner
    from agentlab.course import starters

    module = _learner.choose(args.module)
    module.require_solution()
    if args.todo is None:
        answers = starters.answers(module)
        return _finish(module, "the solution", starters.write(module, answers), len(answers))
    starters.require_todo(module, args.todo)
    backup = starters.write(module, range(args.todo + 1))
    return _finish(module, f"the solution up to TODO {args.todo}", backup, args.todo)


def _restore(args: argparse.Namespace) -> int:
    from agentlab.course import backups, modules, starters

    course = modules.require_all() if args.module is None else [modules.find(args.module)]
    times = [(path.stat().st_mtime, each) for each in course for path in backups.of(each).values()]
    if not times:
        raise AgentlabError(
            f"There is no backup{f' of {course[0].slug}' if args.module else ''}.\n"
            "reset and catch-up make one whenever they replace work of yours."
        )
    # Not the current module: catch-up has just moved that on.
    module = max(times, key=lambda pair: pair[0])[1]
    kept = backups.of(module)
    if args.list:
        for number, path in kept.items():
            saved = path.stat()
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(saved.st_mtime))
            size = f"{saved.st_size:,} bytes" if saved.st_size else "empty"
            print(f"{number:3}  {when}  {size:>12}  {modules.shown(path)}")
        print(f"To bring one back: agentlab restore {module.number} --backup N")
        return 0
    number = max(kept) if args.backup is None else args.backup
    if number not in kept:
        raise AgentlabError(
            f"{module.slug} has no backup {number}. See: agentlab restore {module.number} --list"
        )
    if not (content := backups.read(kept[number])):
        whole = [each for each, path in kept.items() if path.stat().st_size]
        raise AgentlabError(
            f"Backup {number} of {module.slug} is empty, so your file is unchanged.\n"
            + (
                f"For the newest that is not: agentlab restore {module.number} --backup {whole[-1]}"
                if whole
                else f"There is no other. For a fresh starter: agentlab reset {module.number}"
            )
        )
    return _finish(module, f"your backup {number}", starters.put(module, content))


def _finish(module: "Module", holds: str, backup: Path | None, given: int = 0) -> int:
    """Say what was done and how to undo it. Then check, so that the progress stays true."""
    from agentlab.cli import _learner
    from agentlab.course import progress
    from agentlab.course.modules import shown
    from agentlab.course.verdict import first_failure

    with progress.editing() as saved:
        saved.note_replaced(module, given)
    print(f"{shown(module.starter)} is now {holds}.")
    if backup:
        print(f"  Your work is kept in {shown(backup)}")
        print(f"  To bring it back: agentlab restore {module.number}")
    else:
        print("  No work of yours was replaced, so no new backup was needed.")
    print("  If the file is open in your editor, reload it.\n", flush=True)
    try:
        verdicts, saved = _learner.check_starter(module)
    except AgentlabError as error:  # the file has been replaced all the same
        console.paragraph(f"It could not be checked. {error}")
        return 0
    _learner.show_states(module, verdicts)
    if not first_failure(verdicts):
        _learner.show_next(saved.current())
    return 0

"""`agentlab check`: say which of a module's TODOs are done, and give a hint for the next."""

import argparse
import os
from pathlib import Path

from agentlab.cli import Commands, add_module_argument
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "check",
        help="check your code once",
        description="Check your code against a scripted model. Exits with 0 if all TODOs pass.",
        epilog="Before a class, run `agentlab check --all --solution`.",
    )
    scope = parser.add_mutually_exclusive_group()
    add_module_argument(scope)
    scope.add_argument("--all", action="store_true", help="check every module")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--solution", action="store_true", help="check the solution instead")
    which.add_argument("--file", type=Path, metavar="PATH", help="check this file instead")
    parser.add_argument(
        "--live",
        action="store_true",
        help="try the lessons' questions on your real model: every module, unless you name one",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.course import modules

    if args.file and (args.all or args.live):
        raise AgentlabError("--file checks one file by itself. Leave out --all and --live.")
    if args.solution or args.live:  # the live check, too, runs the solutions
        chosen = [modules.find(args.module)] if args.module else modules.require_all()
        for module in chosen:
            module.require_solution()
    if args.live:
        from agentlab import conference

        with conference.keeping_to_lumen("The live check"):
            from agentlab.course import live

            return live.run(chosen)
    if args.all:
        from agentlab.cli import _check_all

        return _check_all.run(args.solution)
    return _check_one(args)


def _check_one(args: argparse.Namespace) -> int:
    from agentlab.cli import _learner
    from agentlab.course import modules, runner, verdict

    module = _learner.choose(args.module)
    path = args.file or (module.solution if args.solution else module.starter)
    saved = None
    if os.path.realpath(path) == os.path.realpath(module.starter):  # resolve() raises on a loop
        verdicts, saved = _learner.check_starter(module)
    else:
        verdicts = runner.check(module, path)
    _learner.show_states(module, verdicts)

    if failed := verdict.first_failure(verdicts):
        # Left to itself, `hint` goes by the starter, where another TODO may be failing.
        exactly = f"agentlab hint {module.number} --todo {failed.todo}"
        more_help = _learner.command("hint", module, saved) if saved else exactly
        _learner.show_failure(failed, path, more_help)
        return 1
    later = (each for each in modules.all_modules() if each.slug > module.slug)
    _learner.show_next(saved.current() if saved else next(later, None))
    return 0

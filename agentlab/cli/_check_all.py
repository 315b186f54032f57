"""`agentlab check --all`: every module at once, a line for each."""

from concurrent.futures import ThreadPoolExecutor

from agentlab import console
from agentlab.classroom.room import client
from agentlab.cli import _learner
from agentlab.course import modules, progress, runner, starters
from agentlab.course.modules import Module
from agentlab.course.verdict import Verdict, first_failure
from agentlab.errors import AgentlabError


def run(solutions: bool) -> int:
    course = modules.require_all()
    width = max(len(module.slug) for module in course)
    check = _check_solution if solutions else _check_if_started
    passed, unchecked = 0, 0
    pool = ThreadPoolExecutor(runner.AT_ONCE)  # each thread only waits for a process
    try:
        for module, job in [(module, pool.submit(check, module)) for module in course]:
            name = module.slug.ljust(width)
            try:
                verdicts = job.result()
            except AgentlabError as error:
                unchecked += 1
                print(name, console.paint("could not be checked", "bad"), sep="  ")
                console.paragraph(str(error))
                continue
            if not verdicts:
                print(console.paint(f"{name}  not started", "faint"))
                continue
            _learner.show_states(module, verdicts, width)
            failed = first_failure(verdicts)
            passed += failed is None
            if failed and solutions:
                _learner.show_failure(failed, module.solution)
    finally:
        pool.shutdown(cancel_futures=True)  # after Ctrl+C, start no more

    summary = f"{passed} of {len(course)} {'solutions' if solutions else 'modules'} pass."
    if not solutions and (current := progress.load().current()):
        summary += f" Next: {current.slug}    More help: agentlab hint"
    print(summary, flush=True)
    if not solutions:
        client.warn_if_unheard()
    return 2 if unchecked else int(passed < len(course))


def _check_solution(module: Module) -> list[Verdict]:
    return runner.check(module, module.solution)


def _check_if_started(module: Module) -> list[Verdict]:
    if not starters.is_pristine(module):
        return _learner.check_starter(module, move=False)[0]
    record = progress.load().of(module)
    if record.passed or record.caught_up:  # it was put back by other means, such as git
        with progress.editing() as saved:
            saved.note_replaced(module, given=0)
        _learner.check_starter(module, move=False)  # so that a room drops the pass too
    return []

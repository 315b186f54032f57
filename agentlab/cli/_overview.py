"""`agentlab` on its own: how far the learner has come, and what to do next."""

import math

from agentlab import console
from agentlab.course import modules, progress, starters
from agentlab.course.modules import Module, shown


def show() -> int:
    course = modules.all_modules()
    if not course:
        print("There is no workshop in this folder. Go to yours, or make one:\n")
        print("  agentlab init DIR\n\nEvery command: agentlab --help")
        return 0
    saved = progress.load()
    current = saved.current()
    done = sum(saved.of(module).done for module in course)
    print(console.paint(f"{done} of {len(course)} modules done", "strong"), end="\n\n")
    width = max(len(module.slug) for module in course)
    cells = [_cell(module, saved.of(module), module == current, width) for module in course]
    rows = math.ceil(len(cells) / 2)
    for row in range(rows):
        print("".join(cells[row::rows]).rstrip())

    if current is None:
        print("\nThat is the whole course. Now give the finished agent a tool of your own:")
        print(f"  Read  {shown(course[0].root / 'site' / 'tools.md')}\n  Run   agentlab chat")
    else:
        record = saved.of(current)
        todo = next((n for n in range(1, record.todos + 1) if n not in record.passed), 1)
        print("\n" + console.paint(f"Next: {console.safe(current.title)}", "strong"))
        setup = "" if saved.modules else f"{shown(current.lesson.with_name('00-setup.md'))}, then "
        print(f"  Read  {setup}{shown(current.lesson)}")
        print(f"  Edit  {shown(current.starter)}, at TODO {todo}")
        print("  Run   agentlab watch, which checks it each time you save")
    print("\n" + ("Stuck? agentlab hint    " if current else "") + "Every command: agentlab --help")
    return 0


def _cell(module: Module, record: progress.Record, is_current: bool, width: int) -> str:
    if record.done:
        state, style = "caught up" if starters.is_solution(module) else "done", "good"
    elif record.todos:
        state, style = f"{len(record.passed)} of {record.todos} TODOs", "open"
    else:
        state, style = "", "faint"
    text = f"{'>' if is_current else ' '} {module.slug:{width}}  {state:16}"
    return console.paint(text, "strong" if is_current else style)

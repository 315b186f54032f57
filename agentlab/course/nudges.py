"""Help with a TODO in stages: two from the module's hints.toml, then the solution's code."""

import tomllib

from agentlab.course import starters
from agentlab.course.modules import Module, shown
from agentlab.errors import AgentlabError


def for_todo(module: Module, todo: int) -> tuple[str, ...]:
    """Return the nudge, the approach and, unless this is homework, the code."""
    starters.require_todo(module, todo)
    path = module.folder / "hints.toml"
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))[str(todo)]
        nudge, approach = (" ".join(table[stage].split()) for stage in ("nudge", "approach"))
    except OSError as error:
        cause = str(error.strerror)
    except ValueError as error:
        cause = str(error)
    except (KeyError, TypeError, AttributeError):
        cause = f"[{todo}] needs a nudge and an approach, both as text"
    else:
        code = [] if module.is_homework else [starters.answers(module)[todo]]
        return nudge, approach, *code
    raise AgentlabError(
        f"Cannot use {shown(path)}: {cause}.\n"
        f"Fix or restore it. There is more help in {shown(module.lesson)}."
    )

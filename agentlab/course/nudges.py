"""Help with a TODO in stages: two from the module's hints.toml, then the solution's code."""

import tomllib

from agentlab.course import starters
from agentlab.course.modules import Module, shown
from agentlab.errors import AgentlabError


def for_todo(module: Module, todo: int) -> tuple[str, str, str]:
    """Return the nudge, the approach and the code."""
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
        return nudge, approach, starters.answers(module)[todo]
    raise AgentlabError(
        f"Cannot use {shown(path)}: {cause}.\n"
        f"Fix or restore it. The answers are also in {shown(module.lesson)}."
    )

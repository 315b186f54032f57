"""Ready-made tools. Each file here, and each in the workshop's `my_tools/`, is one set."""

from pathlib import Path

from agentlab import settings, tools
from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox
from agentlab.schema import files

__all__ = ["load", "sets"]


def sets() -> dict[str, Toolbox]:
    """Return every set of tools by its name: `conference`, and one for each file."""
    found = {"conference": list(tools.TOOLBOX)}
    for path in [*files.python_files(Path(__file__).parent), *_own_files()]:
        found.setdefault(path.stem.lower(), []).extend(files.tools_in(path))
    Toolbox(each for group in found.values() for each in group)  # refuses a name used twice
    return {name: Toolbox(group) for name, group in found.items()}


def load(*names: str) -> Toolbox:
    """Return the named sets and single tools, or `all` of them, in one toolbox.

    With no names: the conference tools and the learner's own. A small model does worse with
    every tool that it is offered and does not need.
    """
    groups = {name: list(box) for name, box in sets().items()}
    everything = [each for group in groups.values() for each in group]
    singles = {each.schema["function"]["name"].lower(): [each] for each in everything}
    choices = singles | groups | {"all": everything, "none": []}
    chosen = []
    for name in names or ("conference", *(path.stem for path in _own_files())):
        if (key := name.strip().lower()) not in choices:
            raise AgentlabError(
                f"There is no tool or set named {name!r}. The sets are: {', '.join(groups)}, "
                "all and none. `agentlab tools` lists the tools."
            )
        chosen += choices[key]
    return Toolbox(dict.fromkeys(chosen))


def _own_files() -> list[Path]:
    return files.python_files(settings.workshop_root() / "my_tools")

"""Find the tools in a dropped-in file."""

from pathlib import Path
from typing import Any

from agentlab import pyfile
from agentlab.errors import AgentlabError
from agentlab.schema.definition import Tool


def python_files(folder: Path) -> list[Path]:
    return sorted(folder.resolve().glob("[!_.]*.[pP][yY]"))


def tools_in(path: Path) -> list[Tool[..., Any]]:
    advice = "Fix the file, or start its name with _ to leave it out."
    try:
        module = pyfile.load(path)
    except (Exception, SystemExit) as error:
        place = pyfile.place_of(error, path)
        raise AgentlabError(f"{place} is broken: {pyfile.describe(error)}. {advice}") from None
    tools = [value for value in vars(module).values() if isinstance(value, Tool)]
    made_here = (module.__name__, "functools")  # not imported. A partial's module is functools.
    own = [each for each in dict.fromkeys(tools) if each.__module__ in made_here]
    if not own:
        raise AgentlabError(f"{path} has no function marked with @tool. {advice}")
    return own

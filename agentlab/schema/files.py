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
        place = f"{path}:{pyfile.line_of(error, path) or 1}"
        raise AgentlabError(f"{place} is broken: {pyfile.describe(error)}. {advice}") from None
    tools = [value for value in vars(module).values() if isinstance(value, Tool)]
    own = [
        each for each in dict.fromkeys(tools) if each.__module__ in (module.__name__, "functools")
    ]  # the second is a partial's
    if not own:
        raise AgentlabError(f"{path} has no function marked with @tool. {advice}")
    return own

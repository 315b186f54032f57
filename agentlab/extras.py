"""Optional parts of the course need packages that the usual setup leaves out."""

import os
import shlex
import sys
from importlib.util import find_spec

from agentlab import settings
from agentlab.errors import AgentlabError

FOR_MODULE = {
    "chess": "11",
    "mcp": "13",
    "app": "14",
    "coder": "18",
    "tracing": "20",
    "frameworks": "21",
}


def require(extra: str, *modules: str, error: type[AgentlabError] = AgentlabError) -> None:
    """Raise `error`, with the install command, if a module is missing. Nothing is imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise error(
            f"This needs the optional extra {extra!r} (missing: {', '.join(missing)}). "
            + advice(extra)
        )


def advice(*extras: str) -> str:
    """Say how to install these extras."""
    source = settings.course_source()
    if source.name != "_course":  # a clone, or a copy that was set up like one
        pip = "pip" if find_spec("pip") else "uv pip"
        names = ",".join(extras)
        return f'In {source}, with its environment active, run:\n{pip} install -e ".[{names}]"'

    import tomllib

    # The extra's own packages, because no index has this project and its wheel may be gone.
    project = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = project["optional-dependencies"]
    packages = " ".join(f'"{each}"' for extra in extras for each in optional[extra])
    return f"Run:\n{_installer()} {packages}"


def _installer() -> str:
    """Name this very Python: pipx and `uv tool` keep theirs off the PATH."""
    python = sys.executable
    quoted = f'"{python}"' if os.name == "nt" else shlex.quote(python)
    if not find_spec("pip"):
        return f"uv pip install --python {quoted}"
    if os.name != "nt":
        return f"{quoted} -m pip install"
    # PowerShell does not run a command that starts with a quote.
    return f"py -m pip --python {quoted} install" if " " in python else f"{python} -m pip install"

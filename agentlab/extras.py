"""Optional parts of the course need packages that the usual setup leaves out."""

from importlib.util import find_spec

from agentlab.errors import AgentlabError


def require(extra: str, *modules: str, error: type[AgentlabError] = AgentlabError) -> None:
    """Raise `error`, with the install command, if a module is missing. Nothing is imported."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise error(
            f"This needs the optional extra {extra!r} (missing: {', '.join(missing)}). In the "
            f'workshop\'s folder, with .venv active, run:\npip install -e ".[{extra}]"'
        )

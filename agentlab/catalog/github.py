"""Issues in the GitHub repository that .env names, or else on the practice tracker."""

from functools import cache
from typing import TYPE_CHECKING, Any

from agentlab import approval
from agentlab.registry import tool

if TYPE_CHECKING:
    from agentlab.github import Repository


@cache  # the repository that the user approves is the one written to, even if .env changes
def _repository() -> "Repository":
    from agentlab import github  # this file is loaded for every question, and few need GitHub

    return github.connect()


@tool
def list_issues(label: str | None = None) -> dict[str, Any]:
    """List the repository's open issues, newest first.

    Args:
        label: Only issues with this label.
    """
    return _repository().list_issues(label)


@tool(needs_approval=True)
def create_issue(title: str, body: str = "", labels: list[str] | None = None) -> dict[str, Any]:
    """Create an issue in the repository. Use it only when the user asks for one.

    Args:
        title: One line that names the problem.
        body: The details.
        labels: Labels that the user named, such as bug.
    """
    from agentlab.github import ReplyLost

    try:
        return _repository().create_issue(title, body, labels)
    except ReplyLost:  # sending it again could make a second issue, but looking is safe
        if found := _repository().find_issue(title):
            return found
        raise


approval.destinations["create_issue"] = lambda: _repository().label

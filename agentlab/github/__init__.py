"""List and create issues, on GitHub or on the practice tracker. See site/tools.md."""

import logging

import httpx

from agentlab.github import config, tracker
from agentlab.github.client import Repository
from agentlab.github.faults import ReplyLost
from agentlab.servers.transport import Transport

__all__ = ["ReplyLost", "Repository", "connect", "practice"]

_log = logging.getLogger("agentlab")


def connect() -> Repository:
    """Return the repository that the settings name, or else a new practice tracker."""
    for variable in ("GITHUB_TOKEN", "GITHUB_REPOSITORY"):
        if not config.get(variable):
            _log.warning("%s is not set, so issues stay on a local practice tracker.", variable)
            return practice()
    api_url = config.api_url()
    repository = Repository(config.repository(api_url), config.token(), api_url)
    _log.info("Using %s.", repository.label)
    return repository


def practice(can_push: bool = True) -> Repository:
    """Return a new practice tracker, whatever the settings say. It is kept in memory."""
    desk = tracker.Tracker(can_push)
    client = httpx.Client(transport=Transport(desk.answer))
    return Repository(tracker.NAME, desk.token, "http://localhost", "the practice tracker", client)

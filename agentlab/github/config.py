"""Read GitHub's three settings as people paste them. No error repeats one: it may be a token."""

import os
import re

import httpx

from agentlab import settings
from agentlab.errors import AgentlabError
from agentlab.wire.server import is_loopback

_GITHUB = "https://api.github.com"
_NAME = r"(?P<owner>[\w-]+) ?/ ?(?P<name>[\w.-]+?)(?:\.git)?"
_HOST = r"(?:\w+://)?(?:[^/@]+@)?(?P<host>[\w-]+(?:\.[\w-]+)+)(?::\d+)?"
_ADDRESS = rf"{_HOST}[:/](?:(?:api/v3/)?repos/)?{_NAME}(?:[/?#].*)?"


def get(variable: str) -> str:
    # Codespaces and Actions set all three themselves, to the repository that they are running.
    # Nobody there chose to have an agent write to it.
    if os.environ.get("CODESPACES") or os.environ.get("GITHUB_ACTIONS"):
        return settings.env_file().values.get(variable, "")
    return settings.get(variable) or ""


def token() -> str:
    text = re.sub(r"(?i)^(bearer|token) +", "", get("GITHUB_TOKEN"))
    if not re.fullmatch("[!-~]+", text):
        raise AgentlabError(
            "GITHUB_TOKEN has a space or an unusual character in it. Copy it into .env again."
        )
    return text


def api_url() -> str:
    text = get("GITHUB_API_URL") or _GITHUB
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        private = url.scheme == "https" or (url.scheme == "http" and is_loopback(str(url)))
        usable = private and re.fullmatch(r"[\w.:-]+", url.host) and not (url.userinfo or url.query)
    except (httpx.InvalidURL, ValueError):
        usable = False
    if not usable:
        raise AgentlabError(
            f"GITHUB_API_URL should look like {_GITHUB}, with no password or ?query. "
            "Plain http:// would expose your token, so it is only for this computer."
        )
    if url.host in ("github.com", "www.github.com"):
        return _GITHUB
    return str(url.copy_with(fragment=None)).rstrip("/")


def repository(api_url: str) -> str:
    """Return owner/name, from that, a page's address or a clone address."""
    text = get("GITHUB_REPOSITORY").strip("<>")
    found = re.fullmatch(f"(?a){_ADDRESS}", text) or re.fullmatch(f"(?a)[/@]?{_NAME}/?", text)
    if not found or not found["name"].strip("."):
        raise AgentlabError(
            "GITHUB_REPOSITORY should look like owner/name. "
            "You can also paste the address of the repository's page."
        )
    host = found.groupdict().get("host", "").lower().removeprefix("www.")
    # The same name on another server is someone else's repository.
    if host and not is_loopback(api_url) and httpx.URL(api_url).host not in (host, f"api.{host}"):
        raise AgentlabError(
            f"GITHUB_REPOSITORY is on another server than {api_url}. "
            "Correct it, or set GITHUB_API_URL to that server's API."
        )
    return f"{found['owner']}/{found['name']}"

"""One repository's issues, through GitHub's REST API. No request here is ever sent twice."""

import threading
import time
from contextlib import suppress
from typing import Any

import httpx

from agentlab import keys
from agentlab.errors import ToolError
from agentlab.github import faults
from agentlab.wire.server import client_for, is_loopback

Json = dict[str, Any]

_MAX_ISSUES = 50  # the model has to read them all
_MAX_PAGES = 5
_MAX_REDIRECTS = 3
_TIMEOUT = 20
_HEADERS = {
    "Accept": "application/vnd.github+json",
    "X-GitHub-Api-Version": "2022-11-28",
    "User-Agent": "agentlab-workshop",
}
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, httpx.InvalidURL)


class Repository:
    """Get one from `github.connect()` or `github.practice()`. Its methods ask nobody first."""

    def __init__(
        self,
        name: str,
        token: str,
        api_url: str,
        place: str | None = None,
        client: httpx.Client | None = None,
    ) -> None:
        self._client = client
        # Unlike a dict, this does not show the token when it is printed.
        self._headers = httpx.Headers({"Authorization": f"Bearer {token}"} | _HEADERS)
        self._url = httpx.URL(f"{api_url}/repos/{name}/issues")
        self.label = f"{name} on {place or self._url.host}"
        self._writing = threading.Lock()
        self._pause = 0 if is_loopback(api_url) else 1  # GitHub asks for a second between writes
        self._next_write = 0.0

    def list_issues(self, label: str | None = None) -> Json:
        """Return the newest open issues, and whether there may be more."""
        query = {"state": "open", "per_page": "100"} | ({"labels": label} if label else {})
        url: httpx.URL | None = self._url.copy_merge_params(query)
        issues: dict[int, Json] = {}  # by number: a new issue pushes an old one onto the next page
        for _ in range(_MAX_PAGES):
            if url is None or len(issues) > _MAX_ISSUES:
                break
            response = self._send("GET", url)
            try:
                if not isinstance(page := response.json(), list):
                    raise TypeError
                # To GitHub, every pull request is an issue too.
                issues |= {i["number"]: _summary(i) for i in page if "pull_request" not in i}
                url = url.join(response.links["next"]["url"]) if "next" in response.links else None
            except _WRONG_SHAPE:
                raise ToolError(
                    "The reply is not a list of issues. Check GITHUB_API_URL, and whether "
                    "this network wants you to sign in."
                ) from None
        more = url is not None or len(issues) > _MAX_ISSUES
        return {"in": self.label, "issues": list(issues.values())[:_MAX_ISSUES], "more": more}

    def create_issue(self, title: str, body: str = "", labels: list[str] | None = None) -> Json:
        """Create an issue. Raise ReplyLost if there is no telling whether that worked."""
        with self._writing:
            time.sleep(max(0, self._next_write - time.monotonic()))
            try:
                fields = {"title": title, "body": body, "labels": labels or []}
                response = self._send("POST", self._url, fields)
            finally:
                self._next_write = time.monotonic() + self._pause
        try:
            issue = _summary(reply := response.json()) | {"url": reply["html_url"]}
            kept = {name.lower() for name in issue["labels"]}
        except _WRONG_SHAPE:
            raise faults.ReplyLost from None
        if dropped := [name for name in labels or [] if name.strip().lower() not in kept]:
            issue["warning"] = (
                f"The issue was created, but these labels were dropped: {', '.join(dropped)}. "
                "Setting labels takes push access."
            )
        return issue

    def find_issue(self, title: str) -> Json | None:
        """Return the newest listed issue with this title. None does not prove there is none."""
        with suppress(ToolError):  # the network that lost a reply may well still be down
            for issue in self.list_issues()["issues"]:
                if issue["title"].split() == title.split():
                    return {**issue, "warning": "This issue was found by its title."}
        return None

    def _send(self, method: str, url: httpx.URL, fields: Json | None = None) -> httpx.Response:
        for _ in range(_MAX_REDIRECTS + 1):
            response = self._send_once(method, url, fields)
            if response.is_success:
                return response
            if method == "POST" and response.is_server_error:  # it may have failed after saving
                raise faults.ReplyLost
            if response.next_request is None:
                token = self._headers["Authorization"].removeprefix("Bearer ")
                raise ToolError(keys.hide_one(faults.explain(response), token)[:600])
            if response.next_request.method != method:  # only a 307 or 308 carries a write along
                break
            url = response.next_request.url
        raise ToolError("The repository has moved. Put its new name in GITHUB_REPOSITORY.")

    def _send_once(self, method: str, url: httpx.URL, fields: Json | None) -> httpx.Response:
        # Redirects and links to pages are the server's words. The token stays where it belongs.
        if (url.scheme, url.netloc) != (self._url.scheme, self._url.netloc):
            raise ToolError(
                "The reply points to another server, and the token is not sent there. "
                "Check GITHUB_API_URL."
            )
        client = self._client or client_for(str(self._url))
        try:
            return client.request(method, url, json=fields, headers=self._headers, timeout=_TIMEOUT)
        except httpx.HTTPError as error:
            if method == "POST" and not isinstance(error, _NEVER_SENT):
                raise faults.ReplyLost from None
            raise ToolError(
                f"Cannot reach {self.label} ({type(error).__name__}). This request changed "
                "nothing. Check the network."
            ) from None


def _summary(issue: Json) -> Json:
    labels = [each if isinstance(each, str) else each["name"] for each in issue["labels"]]
    return {"number": issue["number"], "title": str(issue["title"]), "labels": labels}

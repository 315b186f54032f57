"""The practice tracker: GitHub's issue routes and their quirks, in memory."""

import json
import secrets
import threading
import time
from typing import Any

import httpx

from agentlab.servers.transport import json_response

Json = dict[str, Any]

NAME = "lumen-summit/help-desk"
_BY_ID = "/repositories/1/issues"  # GitHub's links to further pages use an id, not the name


class Tracker:
    """Its `answer` is a handler, for `servers.transport` or `servers.loopback` to serve."""

    def __init__(self, can_push: bool = True) -> None:
        self.token = f"practice-{secrets.token_hex(8)}"
        self.can_push = can_push
        self.requests_left = 5000
        self.issues: list[Json] = []  # and pull requests, as on GitHub
        self._lock = threading.Lock()
        self.add("Badge printer jams", labels=["bug"], state="closed")
        self.add("Wifi drops in the Alfama Room", labels=["bug", "venue"])
        self.add("Fix a typo in the programme", pull_request={})
        self.add("Add a vegan option at lunch", labels=["venue"])
        self.add("Publish the slides of S03", labels=["programme"])

    def add(self, title: str, labels: list[str] | None = None, **more: Any) -> Json:
        number = len(self.issues) + 1
        issue = {
            "number": number,
            "title": title,
            "body": None,
            "state": "open",
            "labels": [{"name": name} for name in labels or []],
            "html_url": f"https://tracker.example/{NAME}/issues/{number}",
            **more,
        }
        self.issues.append(issue)
        return issue

    def answer(self, request: httpx.Request) -> httpx.Response:
        if not request.headers.get("User-Agent"):
            return _fault(403, "A User-Agent header is required")
        if request.headers.get("Authorization") != f"Bearer {self.token}":
            return _fault(401, "Bad credentials")
        if self.requests_left <= 0:
            reset = str(int(time.time()) + 3600)
            limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}
            return json_response(403, {"message": "API rate limit exceeded"}, limit)
        self.requests_left -= 1
        if request.url.path.lower() not in (f"/repos/{NAME}/issues", _BY_ID):
            return _fault(404, "Not Found")
        try:
            with self._lock:
                if request.method == "GET":
                    return self._list(request.url)
                return self._create(json.loads(request.content))
        except (ValueError, TypeError, AttributeError):
            return _fault(400, "The request could not be parsed")

    def _list(self, url: httpx.URL) -> httpx.Response:
        query = url.params
        size = max(1, min(int(query.get("per_page", 30)), 100))
        page = max(1, int(query.get("page", 1)))
        wanted = {name.strip().lower() for name in query.get("labels", "").split(",")} - {""}
        found = [
            issue
            for issue in reversed(self.issues)
            if query.get("state", "open") in ("all", issue["state"])
            and wanted <= {label["name"].lower() for label in issue["labels"]}
        ]
        link = f'<{url.copy_with(path=_BY_ID).copy_set_param("page", page + 1)}>; rel="next"'
        headers = {"Link": link} if page * size < len(found) else {}
        return json_response(200, found[(page - 1) * size : page * size], headers)

    def _create(self, fields: Json) -> httpx.Response:
        title, body = (fields.get("title") or "").strip(), fields.get("body") or ""
        if not title:
            return _invalid("title", "title can't be blank")
        for name, text, limit in (("title", title, 256), ("body", body, 65536)):
            if len(text) > limit:
                return _invalid(name, f"{name} is too long (maximum is {limit} characters)")
        # Without push access, GitHub drops the labels and says nothing about it.
        labels = [name.strip() for name in fields.get("labels") or []] if self.can_push else []
        issue = self.add(title, labels, body=body or None)
        # Not one of GitHub's habits, but a way to see what a bad network does: see module 06.
        if "lost reply" in title.lower():
            raise httpx.RemoteProtocolError("The tracker hung up without an answer.")
        return json_response(201, issue)


def _fault(status: int, message: str) -> httpx.Response:
    return json_response(status, {"message": message})


def _invalid(field: str, message: str) -> httpx.Response:
    error = {"resource": "Issue", "field": field, "code": "custom", "message": message}
    return json_response(422, {"message": "Validation Failed", "errors": [error]})

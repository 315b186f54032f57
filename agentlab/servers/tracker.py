"""The practice tracker: GitHub's issue routes and their quirks, in memory on this computer."""

import json
import secrets
import socketserver
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

Json = dict[str, Any]
Reply = tuple[int, Any, dict[str, str]]  # the status, the body and any more headers

NAME = "lumen-summit/help-desk"
_BY_ID = "/repositories/1/issues"  # GitHub's links to further pages use an id, not the name
_MAX_REQUEST_BYTES = 1_000_000


class Tracker(socketserver.ThreadingTCPServer):
    """Starts at once, on a free port. It stops with `close()`, or when the program ends."""

    daemon_threads = True

    def __init__(self, can_push: bool = True) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.token = f"practice-{secrets.token_hex(8)}"
        self.can_push = can_push
        self.requests_left = 5000
        self.issues: list[Json] = []  # and pull requests, as on GitHub
        self.lock = threading.Lock()
        self.add("Badge printer jams", labels=["bug"], state="closed")
        self.add("Wifi drops in the Alfama Room", labels=["bug", "venue"])
        self.add("Fix a typo in the programme", pull_request={})
        self.add("Add a vegan option at lunch", labels=["venue"])
        self.add("Publish the slides of S03", labels=["programme"])
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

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

    def answer(self, method: str, target: str, headers: Any, body: bytes) -> Reply | None:
        """Return the reply to one request, or None to hang up without one."""
        url = urlsplit(target)
        if not headers.get("User-Agent"):
            return _fault(403, "A User-Agent header is required")
        if headers.get("Authorization") != f"Bearer {self.token}":
            return _fault(401, "Bad credentials")
        if self.requests_left <= 0:
            reset = str(int(time.time()) + 3600)
            limit = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": reset}
            return 403, {"message": "API rate limit exceeded"}, limit
        self.requests_left -= 1
        if url.path.lower() not in (f"/repos/{NAME}/issues", _BY_ID):
            return _fault(404, "Not Found")
        try:
            if method == "GET":
                return self._list(dict(parse_qsl(url.query)))
            return self._create(json.loads(body))
        except (ValueError, TypeError, AttributeError):
            return _fault(400, "The request could not be parsed")

    def _list(self, query: dict[str, str]) -> Reply:
        size = max(1, min(int(query.get("per_page", 30)), 100))
        page = max(1, int(query.get("page", 1)))
        wanted = {name.strip().lower() for name in query.get("labels", "").split(",")} - {""}
        found = [
            issue
            for issue in reversed(self.issues)
            if query.get("state", "open") in ("all", issue["state"])
            and wanted <= {label["name"].lower() for label in issue["labels"]}
        ]
        link = f'<{self.url}{_BY_ID}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        headers = {"Link": link} if page * size < len(found) else {}
        return 200, found[(page - 1) * size : page * size], headers

    def _create(self, fields: Json) -> Reply | None:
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
        return None if "lost reply" in title.lower() else (201, issue, {})

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _fault(status: int, message: str) -> Reply:
    return status, {"message": message}, {}


def _invalid(field: str, message: str) -> Reply:
    error = {"resource": "Issue", "field": field, "code": "custom", "message": message}
    return 422, {"message": "Validation Failed", "errors": [error]}, {}


class _Handler(BaseHTTPRequestHandler):
    server: Tracker

    def do_GET(self) -> None:
        length = self.headers.get("Content-Length", "0")
        reply: Reply | None = _fault(413, "The request is too large")
        if length.isdecimal() and int(length) <= _MAX_REQUEST_BYTES:
            body = self.rfile.read(int(length))
            with self.server.lock:
                reply = self.server.answer(self.command, self.path, self.headers, body)
        if reply:
            with suppress(ConnectionError):  # the client left, as it does on Ctrl+C
                self._send(*reply)

    do_POST = do_GET

    def _send(self, status: int, body: Any, headers: dict[str, str]) -> None:
        data = json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (usual | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass

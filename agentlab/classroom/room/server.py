"""The room's HTTP server. It uses only the standard library, so the base install is enough.

It is not `servers.loopback`, which can never face a network and so needs none of these limits.
"""

import json
import os
import secrets
import socketserver
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any

from agentlab import console
from agentlab.classroom.room import protocol, summary
from agentlab.classroom.room.protocol import Json, Refusal
from agentlab.classroom.room.state import Room
from agentlab.errors import AgentlabError

LOOPBACK = "127.0.0.1"
MAX_CONNECTIONS = 128  # more wait their turn. macOS lets a process open only 256 files.

_PAGE = {
    "/": ("index.html", "text/html"),
    "/room.css": ("room.css", "text/css"),
    "/room.js": ("room.js", "text/javascript"),
}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_SITE = "/course/"
# Python asks Windows for these, which often has them wrong. A browser then refuses the file.
_KINDS = {
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".wasm": "application/wasm",
}


class RoomServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024
    # A restart needs its old port at once. Windows allows that anyway, and there this option
    # would let two servers share a port.
    allow_reuse_address = os.name != "nt"

    def __init__(
        self,
        room: Room,
        titles: Mapping[str, str],
        port: int,
        lan_address: str | None = None,
        site: Path | None = None,
    ) -> None:
        """`site` is a built site. If it has exercises in the browser, it is served too."""
        try:
            super().__init__(("0.0.0.0" if lan_address else LOOPBACK, port), _Handler)
        except OSError as error:
            raise AgentlabError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
            ) from None
        self.room, self.titles = room, titles
        room.open_on(self.server_address[1])
        self.address = f"{lan_address or LOOPBACK}:{room.port}"
        has_python = site and (site / "_static" / "lab" / "course.zip").is_file()
        self.site = site if has_python else None
        self.start = f"{self.address}/start" if self.site else None
        # The terminal and the address bar may be on the projector, so they never hold the token.
        # They hold a ticket, which this computer's browser can swap for the token, once.
        self._tickets = {secrets.token_urlsafe(12)}
        self.link = f"http://{LOOPBACK}:{room.port}/#{min(self._tickets)}"
        self._slots = threading.Semaphore(MAX_CONNECTIONS)

    def redeem(self, ticket: object, peer: str) -> Json:
        if peer == LOOPBACK:
            with suppress(KeyError):
                self._tickets.remove(str(ticket))
                return {"token": self.room.token}
        raise Refusal("That link works only once, and only on the instructor's computer.", 403)

    def view(self) -> Json:
        shown = summary.summarise(self.room.learners(), self.titles, time.time())
        return {"address": self.address, "code": self.room.code, "start": self.start, **shown}

    def serve_learner(self, action: str, body: Json) -> Json:
        key = body.get("key")
        match action:
            case "join":
                learner = self.room.join(key, body.get("code"), body.get("name"))
            case "results":
                learner = self.room.record(key, body.get("results"))
            case "hand":
                learner = self.room.set_hand(key, body.get("up"))
            case "status":
                learner = self.room.find(key)
            case "leave":
                learner = self.room.leave(key)
            case _:
                raise Refusal("This room does not know that request. Compare versions.", 404)
        return {"name": learner.label, "hand": learner.hand_up_since is not None}

    def serve_instructor(self, action: str, body: Json) -> Json:
        match action:
            case "clear":
                self.room.clear_hand(body.get("id"), body.get("since"))
            case "restore":
                self.room.restore_hand(body.get("id"), body.get("since"))
            case "remove":
                self.room.remove(body.get("id"))
        return self.view()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._slots.acquire()
        super().process_request(request, client_address)

    def close_request(self, request: Any) -> None:
        super().close_request(request)
        self._slots.release()


class _Handler(SimpleHTTPRequestHandler):
    server: RoomServer
    extensions_map = _KINDS
    timeout = 5  # a laptop that drops off the wifi must not keep its slot
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        path, site = self.path.partition("?")[0], self.server.site
        if found := _PAGE.get(path):
            name, kind = found
            self._send(200, kind, (Path(__file__).with_name("page") / name).read_bytes())
        elif site and path.lower().rstrip("/") == "/start":
            self.send_response(302)
            self.send_header("Location", f"{_SITE}modules/{min(self.server.titles)}-browser.html")
            self.end_headers()
        elif site and path == f"{_SITE}_static/lab/host.json":  # so the page offers to join
            self._reply(200, {})
        elif site and path.startswith(_SITE):
            self.directory = str(site)
            super().do_GET()
        else:
            self._reply(404, {"error": "There is no such page. The room is at /."})

    def do_HEAD(self) -> None:
        self.send_error(501)  # as inherited, it would tell of the files in the working folder

    def translate_path(self, path: str) -> str:
        return super().translate_path(path.removeprefix(_SITE[:-1]))

    def do_POST(self) -> None:
        try:
            status, reply = 200, self._act(self._read_body())
        except Refusal as refusal:
            status, reply = refusal.status, {"error": str(refusal)}
        except AgentlabError as error:  # it names a path, which is for the instructor only
            console.error(error)
            status, reply = 503, {"error": "The room cannot save anything. Tell the instructor."}
        self._reply(status, reply)

    def _act(self, body: Json) -> Json:
        action = self.path.removeprefix(f"/v{protocol.VERSION}/")
        if action == "ticket":
            return self.server.redeem(body.get("ticket"), self.client_address[0])
        if action not in ("view", "clear", "restore", "remove"):
            return self.server.serve_learner(action, body)
        token = body.get("token")
        given = token if isinstance(token, str) and token.isascii() else ""
        if not secrets.compare_digest(given, self.server.room.token):
            raise Refusal("This needs the instructor's token.", 403)
        return self.server.serve_instructor(action, body)

    def _read_body(self) -> Json:
        length = self.headers.get("Content-Length", "").strip()
        if not length.isdecimal():
            raise Refusal("The request needs a Content-Length.", 411)
        if len(length) > 9 or int(length) > protocol.MAX_BYTES:
            raise Refusal(f"The request is over the limit of {protocol.MAX_BYTES} bytes.", 413)
        with suppress(ValueError, RecursionError):
            if isinstance(body := json.loads(self.rfile.read(int(length))), dict):
                return body
        raise Refusal("The body must be a JSON object.")

    def _reply(self, status: int, body: Json) -> None:
        # "room" lets a learner tell this server from any other that has the address.
        data = json.dumps({"room": protocol.VERSION, **body}).encode()
        self._send(status, "application/json", data)

    def _send(self, status: int, kind: str, data: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(data)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def handle(self) -> None:
        with suppress(ConnectionError, TimeoutError):  # the other side left
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

"""A model hub on loopback. Like the real one, it redirects each file to a second host."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeHub:
    def __init__(self, files):
        self.files = dict(files)
        self.refusals = {}  # file name -> status
        self.cuts = []  # how many bytes each of the next downloads sends before it breaks off
        self.honours_range = True
        self.corrupts = False
        self.sign_in_page = False
        self.requests = []  # (host, method, file name, headers)
        self._servers = []
        self.url = self._listen("hub")
        self._storage_url = self._listen("storage")

    def close(self):
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def ranges(self):
        """Return the Range header of each download so far."""
        return [r[3]["Range"] for r in self.requests if r[:2] == ("storage", "GET")]

    def _listen(self, host):
        hub = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                name = self.path.rsplit("/", 1)[1]
                hub.requests.append((host, self.command, name, self.headers))
                answer = hub._redirect(name) if host == "hub" else hub._file(name, self.headers)
                status, headers, body = answer
                self.send_response(status)
                for header in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(*header)
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body[: hub.cuts.pop(0)] if body and hub.cuts else body)

            def do_HEAD(self):
                self.do_GET()

            def log_message(self, *args):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        self._servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    def _redirect(self, name):
        if self.sign_in_page:
            return 200, {"Content-Type": "text/html"}, b"<h1>Welcome to the hotel</h1>"
        if name in self.refusals:
            return self.refusals[name], {}, b""
        headers = {
            "Location": f"{self._storage_url}/{name}",
            "X-Linked-Size": len(self.files[name]),
            "X-Linked-ETag": f'"{hashlib.sha256(self.files[name]).hexdigest()}"',
        }
        return 302, headers, b""

    def _file(self, name, headers):
        body = self.files[name][::-1] if self.corrupts else self.files[name]
        if headers["Range"] and self.honours_range:
            return 206, {}, body[int(headers["Range"].removeprefix("bytes=").rstrip("-")) :]
        return 200, {"ETag": '"the-storage-hosts-own-tag"'}, body

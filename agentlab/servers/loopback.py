"""Put a socket in front of a handler, so that any program on this computer can reach it."""

import socket
import socketserver
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from typing import Any, Self

import httpx

from agentlab.servers.chat import Refusal, Responder, Service, chunk
from agentlab.servers.transport import Handler, json_response

__all__ = ["ChatServer", "Loopback", "Refusal", "chunk"]

_MAX_REQUEST_BYTES = 10_000_000


class Loopback(socketserver.ThreadingTCPServer):
    """Starts at once, on a free port. It stops with `close()`, or when the program ends."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, handler: Handler) -> None:
        super().__init__(("127.0.0.1", 0), _Connection)
        self.handler = handler
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.connections: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        for connection in self.connections.copy():  # or a client that kept one is still served
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class ChatServer(Loopback):
    """A function from a request to a reply, served as a model at `base_url`."""

    def __init__(self, model: str, respond: Responder) -> None:
        super().__init__(Service(model, respond))
        self.model, self.base_url = model, f"{self.url}/v1"


class _Connection(BaseHTTPRequestHandler):
    server: Loopback
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        except (ConnectionError, httpx.TransportError):
            pass  # the client left, as it does on Ctrl+C, or the handler hung up
        finally:
            self.server.connections.discard(self.connection)

    def do_GET(self) -> None:
        with closing(self._response()) as response:
            self.send_response(response.status_code)
            for name, value in response.headers.items():
                if name != "transfer-encoding":
                    self.send_header(name, value)
            if response.is_error or "Content-Length" not in response.headers:
                self.send_header("Connection", "close")  # which is how a stream ends
            self.end_headers()
            for piece in response.iter_bytes():
                self.wfile.write(piece)

    do_POST = do_GET

    def _response(self) -> httpx.Response:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _MAX_REQUEST_BYTES:
            problem = f"The request is over the limit of {_MAX_REQUEST_BYTES} bytes."
            return json_response(413, {"error": {"message": problem}})
        request = httpx.Request(
            self.command,
            f"{self.server.url}/{self.path.removeprefix('/')}",
            headers=[(name.encode(), value.encode()) for name, value in self.headers.items()],
            content=self.rfile.read(int(length)),
            extensions={"socket": self.connection},
        )
        return self.server.handler(request)

    def log_message(self, format: str, *args: Any) -> None:
        pass

"""A chat server that plays back ready-made replies and keeps the requests unread.

Time spent here is added to every contender and would flatter the ratios, so it parses
almost nothing. It prints its port. Then, for each JSON list of replies on its standard input,
it prints the requests that came since the last list, and starts on the new one.
"""

import json
import socketserver
import sys
import threading
from collections import deque

from task import MODEL

replies: deque[bytes] = deque()
requests: list[bytes] = []


def response(body: object, status: str = "200 OK") -> bytes:
    text = json.dumps(body)
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\nContent-Length: {len(text)}"
    return f"{head}\r\n\r\n{text}".encode()


MODELS = response({"object": "list", "data": [{"id": MODEL, "object": "model"}]})
NO_MORE = response({"error": {"message": "The script has no more replies."}}, "400 Bad Request")


class Handler(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self) -> None:
        try:
            while first_line := self.rfile.readline():
                self.wfile.write(self.answer(first_line))
        except ConnectionError:
            return  # the contender exited without closing its connection

    def answer(self, first_line: bytes) -> bytes:
        length = 0
        while header := self.rfile.readline().strip().lower():
            if header.startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        if first_line.startswith(b"GET"):
            return MODELS
        requests.append(self.rfile.read(length))
        return replies.popleft() if replies else NO_MORE


if __name__ == "__main__":
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(server.server_address[1], flush=True)
    for line in sys.stdin:
        received = [request.decode() for request in requests]
        requests, replies = [], deque(map(response, json.loads(line)))
        print(json.dumps(received), flush=True)

"""A server that says exactly what a test tells it to, and the makings of its replies."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agentlab import llm

HELLO = [{"role": "user", "content": "Hello"}]
KEY = "sk-test-0123456789abcdef"


def schema(name, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


TOOLS = [schema("find", text="string", limit="integer", tags="array"), schema("now")]


@dataclass
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    missing: int = 0  # bytes that are promised and never sent
    held: bool = False  # the connection stays open until the client leaves


def whole(content="Hi", finish="stop", **fields):
    message = {"role": "assistant", "content": content, **fields}
    return Raw({"choices": [{"message": message, "finish_reason": finish}]})


def refusal(status, message, headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


def call(name="find", arguments="{}", id="a", **fields):
    function = {"name": name, "arguments": arguments}
    return {"id": id, "type": "function", "function": function, **fields}


def delta(finish=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish}]}


def events(*chunks):
    lines = (c if isinstance(c, str) else f"data: {json.dumps(c)}" for c in chunks)
    return Raw("".join(f"{line}\n\n" for line in lines), 200, {"Content-Type": "text/event-stream"})


def calls_in(reply):
    functions = [each["function"] for each in reply.get("tool_calls", [])]
    return [(function["name"], json.loads(function["arguments"])) for function in functions]


class Fake(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def reset(self):
        self.script, self.requests, self.paths, self.headers = [whole()], [], [], None
        self.pages = {}  # by path: what to give in place of the list of models
        self.without_key = None  # what to give in place of it, if no key is sent
        self.has("m")

    def has(self, *names):
        self.models = Raw({"data": [{"id": name} for name in names]})

    def says(self, *replies):
        """Give these replies in turn, and the last one for ever."""
        self.script, self.requests = list(replies), []
        return self

    def chat(self, messages=HELLO, tools=None, **options):
        return llm.chat(messages, tools, **{"base_url": self.url, "model": "m"} | options)

    def sent(self, *args, **options):
        """Return the body that goes out for this call."""
        if "model" in options:
            self.has(options["model"])
        self.chat(*args, **options)
        return self.requests[-1]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        has_key = self.headers["Authorization"] or self.headers["x-api-key"]
        refusal = None if has_key else self.server.without_key
        self.answer(refusal or self.server.pages.get(self.path, self.server.models))

    def do_POST(self):
        script = self.server.script
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(json.loads(body))
        self.answer(script.pop(0) if len(script) > 1 else script[0])

    def do_CONNECT(self):
        self.answer(Raw("", 403))

    def answer(self, raw):
        self.server.paths.append(self.path)
        self.server.headers = self.headers
        data = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"Content-Length": len(data) + raw.missing, **raw.headers}.items():
            self.send_header(name, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(data)
            if raw.held:
                self.rfile.read()

    def log_message(self, *args):
        pass

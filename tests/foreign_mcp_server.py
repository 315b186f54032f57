"""An awkward MCP server, written without the SDK so that it starts at once.

Usage: python foreign_mcp_server.py PID_FILE [crash | silent | endless | toolless | faulty]
"""

import json
import os
import sys
import time
from pathlib import Path


def entry(name, **properties):
    return {"name": name, "inputSchema": {"type": "object", "properties": properties}}


TOOLS = [
    entry("files.read", self={"type": "string"}, **{"max-lines": {"type": "integer"}}),
    entry("files_read") | {"annotations": {"readOnlyHint": True}},
    entry("x" * 100),
    entry("pattern", word={"type": "string", "pattern": r"^\p{L}+$"}),
    entry("linked", place={"$ref": "#/nowhere", "description": "Where."}),
    entry("unreadable", size={"type": "enormous"}),
    {"name": "bare", "inputSchema": {"type": "object"}},
    *map(entry, ["reply", "environment", "die", "hang"]),
]
FAULTY = [
    {"name": "empty", "inputSchema": {}},
    {"name": "missing"},
    {"name": "null", "inputSchema": None},
    {"name": "typeless", "inputSchema": {"properties": {"n": {"type": "integer"}}}},
    {"name": "hollow", "inputSchema": {"type": "object", "properties": [], "required": True}},
    entry("junk", n="integer"),
    entry("hints") | {"annotations": {"readOnlyHint": "perhaps"}, "description": 5, "icons": 1},
    entry("output") | {"outputSchema": {"type": "array"}},
    {"name": "list", "inputSchema": {"type": "array"}},
    {"name": "words", "inputSchema": "none"},
    entry(None),
    "no entry",
    entry("sound"),
]


def answer(method, params):
    if method == "initialize":
        about = {"name": "foreign", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list" and mode == "faulty":
        return {"tools": FAULTY}
    if method == "tools/list" and mode != "toolless":
        start = int(params.get("cursor") or 0)
        more = start + 3 < len(TOOLS) or mode == "endless"
        return {"tools": TOOLS[start : start + 3]} | (
            {"nextCursor": str(start + 3)} if more else {}
        )
    if method != "tools/call":
        return None
    name, arguments = params["name"], params.get("arguments", {})
    if name == "die":
        sys.exit(1)
    if name == "hang":
        time.sleep(120)
    if name == "reply":
        return arguments or None
    value = dict(os.environ) if name == "environment" else [name, arguments]
    return {"content": [{"type": "text", "text": json.dumps(value)}]}


Path(sys.argv[1]).write_text(str(os.getpid()))
mode = "".join(sys.argv[2:])
if mode == "crash":
    sys.exit("SEATS_FILE is not set")
if mode == "silent":
    time.sleep(120)
print("Welcome! This line is not JSON.", flush=True)
for line in sys.stdin:
    if "id" in (request := json.loads(line)):
        result = answer(request["method"], request.get("params") or {})
        body = {"result": result} if result else {"error": {"code": -32601, "message": "Not here"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | body), flush=True)

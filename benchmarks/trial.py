"""Run one contender in a fresh process, and check that it did all of the work."""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import task

HERE = Path(__file__).resolve().parent
PIPE = subprocess.PIPE
Json = dict[str, Any]


class Failed(Exception):
    """The benchmark cannot give an honest figure."""


@dataclass(frozen=True)
class Contender:
    name: str
    script: Path
    python: str = sys.executable
    answers_with_tool: bool = False  # smolagents only stops when the model calls final_answer


@dataclass(frozen=True)
class Trial:
    start_up: float
    seconds: list[float]  # for each conversation
    peak_bytes: int


class Server:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self._input, self._output = process.stdin, process.stdout
        self.url = f"http://127.0.0.1:{int(self._output.readline())}/v1"

    def swap(self, replies: list[Json]) -> list[str]:
        """Give the server new replies, and return the requests that it has had."""
        print(json.dumps(replies), file=self._input, flush=True)
        return list(json.loads(self._output.readline()))


@contextmanager
def serve() -> Iterator[Server]:
    command = [sys.executable, str(HERE / "instant_server.py")]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:
        yield Server(process)  # it exits when its input is closed


def run(contender: Contender, server: Server, lengths: Sequence[int]) -> Trial:
    """Hold one conversation of each length. A round is a request and the call that it brings."""
    answers = [f"Done: {secrets.token_hex(4)}" for _ in lengths]  # only the server can tell it
    replies: list[Json] = []
    for rounds, answer in zip(lengths, answers, strict=True):
        messages = [_call("find_room", talk=talk) for talk in range(rounds - 1)]
        by_tool = contender.answers_with_tool
        messages.append(_call("final_answer", answer=answer) if by_tool else {"content": answer})
        replies += map(_completion, messages)
    server.swap(replies)
    start_up, (*runs, memory) = _launch(contender, server.url, len(lengths))
    if (given := [each["answer"] for each in runs]) != answers:
        raise Failed(f"{contender.name} answered {given}, but the server said {answers}.")
    _check_requests(contender.name, server.swap([]), lengths)
    return Trial(start_up, [each["seconds"] for each in runs], memory["peak_bytes"])


def _launch(contender: Contender, url: str, conversations: int) -> tuple[float, list[Json]]:
    """Return the seconds until the process's first line, and all of its lines."""
    command = [contender.python, str(contender.script), str(conversations)]
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
        env_file = Path(folder, ".env")
        settings = f"AGENTLAB_BASE_URL={url}\nAGENTLAB_MODEL={task.MODEL}\n"
        env_file.write_text(settings, encoding="utf-8")
        environment = _environment() | {"BENCHMARK_URL": url, "AGENTLAB_ENV_FILE": str(env_file)}
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=PIPE, stderr=errors, env=environment) as process:
            assert process.stdout
            lines = [process.stdout.readline()]
            start_up = time.perf_counter() - start
            lines += process.stdout
        if process.returncode:
            errors.seek(0)
            raise Failed(f"{contender.name} crashed:\n{errors.read().decode(errors='replace')}")
    return start_up, [json.loads(line) for line in lines]


def _environment() -> dict[str, str]:
    """Leave out the user's settings, keys and proxies, and turn off all that phones home."""
    unwanted = re.compile("^(AGENTLAB|OPENAI|OTEL|LOGFIRE|PYTHONDONTWRITE)|_(KEY|TOKEN|PROXY)$")
    kept = {name: value for name, value in os.environ.items() if not unwanted.search(name.upper())}
    return kept | {
        "NO_PROXY": "*",
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "OTEL_SDK_DISABLED": "true",
    }


def _check_requests(name: str, requests: list[str], lengths: Sequence[int]) -> None:
    """Each request must offer the tool, and carry every result so far, in order."""
    if len(requests) != sum(lengths):
        raise Failed(f"{name} made {len(requests)} requests, not {sum(lengths)}.")
    steps = (step for rounds in lengths for step in range(rounds))
    for step, request in zip(steps, requests, strict=True):
        body = json.loads(request)
        if "find_room" not in [tool["function"]["name"] for tool in body.get("tools", ())]:
            raise Failed(f"{name} did not offer the tool in round {step + 1}.")
        if re.findall(r"Room \d+", request) != [task.find_room(talk) for talk in range(step)]:
            raise Failed(f"{name} did not send back every result in round {step + 1}.")


def _call(name: str, **arguments: object) -> Json:
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{secrets.token_hex(8)}", "type": "function", "function": function}
    return {"content": None, "tool_calls": [call]}


def _completion(message: Json) -> Json:
    reason = "tool_calls" if "tool_calls" in message else "stop"
    choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": reason}
    return {
        "id": f"chatcmpl-{secrets.token_hex(8)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": task.MODEL,
        "choices": [choice],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }

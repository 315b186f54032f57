"""Time warm one-step questions on the built-in SmolLM2, and the same prompts on Ollama.

Our time is a whole run of `act`, tools included. Ollama gets the same GGUF file and, in its raw
mode, each prompt that our server rendered. One server runs at a time, and each first gets a
question that is not timed. This restarts the built-in server, and leaves it stopped.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
import other_servers
import psutil

from agentlab import prompts, tools
from agentlab.errors import AgentlabError
from agentlab.evals import cases
from agentlab.loop import Run, act
from agentlab.servers import builtin
from agentlab.servers.builtin import control, models

MODEL = models.MODELS["smollm2"]
SYSTEM = prompts.WITH_TOOLS
WARM_UP = "Who speaks in S01?"
TARGET_SECONDS, TARGET_GB = 10, 3


@dataclass(frozen=True)
class Timing:
    seconds: float
    tokens_written: int
    prompts: list[str]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=cases.SPLITS, default="test", help="whose questions")
    parser.add_argument("--no-ollama", action="store_true", help="time only our server")
    args = parser.parse_args()
    program = None if args.no_ollama else shutil.which("ollama")
    if not program and not args.no_ollama:
        parser.error("ollama is not on the PATH. Install it, or give --no-ollama.")
    chosen = [c.question for c in cases.load() if (c.split, c.kind) == (args.split, "one-step")]
    try:
        ours, peak = on_our_server([WARM_UP, *chosen])
    except AgentlabError as error:
        print(error, file=sys.stderr)
        return 1
    theirs = on_ollama(program, ours) if program else []
    print(report(ours[1:], theirs[1:], peak))
    return 0


def on_our_server(questions: list[str]) -> tuple[list[Timing], int]:
    """Return a timing for each question, and the server's peak memory in bytes."""
    builtin.stop()  # so that the peak is this run's
    running, timings = builtin.ensure_running(MODEL.name), []
    try:
        for question in questions:
            start = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
            began = time.perf_counter()
            run = act(start, tools, provider="builtin", model=MODEL.name, temperature=0)
            seconds = time.perf_counter() - began
            timings.append(Timing(seconds, run.usage["completion_tokens"], _prompts(running, run)))
            print(f"agentlab {seconds:5.1f} s", file=sys.stderr)
        server = control.running()
        assert server
        return timings, _peak_memory(server.pid)
    finally:
        builtin.stop()


def on_ollama(program: str, ours: list[Timing]) -> list[Timing]:
    options = {"temperature": 0, "repeat_penalty": 1, "num_ctx": MODEL.context}
    options |= {"num_predict": MODEL.longest_reply}
    request = {"model": MODEL.name, "raw": True, "stream": False, "options": options}
    timings = []
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        other_servers.ollama(program, Path(home), MODEL.name, MODEL.path, "{{ .Prompt }}") as url,
        httpx.Client(base_url=url, timeout=None, trust_env=False) as client,
    ):
        for each in ours:
            began, written = time.perf_counter(), 0
            for prompt in each.prompts:
                response = client.post("/api/generate", json=request | {"prompt": prompt})
                written += response.raise_for_status().json()["eval_count"]
            timings.append(Timing(time.perf_counter() - began, written, each.prompts))
            print(f"Ollama   {timings[-1].seconds:5.1f} s", file=sys.stderr)
    return timings


def report(ours: list[Timing], theirs: list[Timing], peak: int) -> str:
    lines = ["| Server | Questions | Median | Slowest | Tokens written |", "|---|---|---|---|---|"]
    for name, timings in (("Built in", ours), ("Ollama", theirs)):
        if timings:
            slowest, written = max(t.seconds for t in timings), [t.tokens_written for t in timings]
            figures = f"{_median(timings):.1f} s | {slowest:.1f} s | {sum(written)}"
            lines.append(f"| {name} | {len(timings)} | {figures} |")
    targets = {
        f"A median of {TARGET_SECONDS} s": _median(ours) <= TARGET_SECONDS,
        f"Peak memory of {TARGET_GB} GB (it was {peak / 1e9:.2f})": peak <= TARGET_GB * 1e9,
    }
    if theirs:
        targets["No slower than Ollama"] = _median(ours) <= _median(theirs)
    lines += ["", "| Target | Result |", "|---|---|"]
    lines += [f"| {name} | {'met' if met else 'missed'} |" for name, met in targets.items()]
    return "\n".join(lines)


def _median(timings: list[Timing]) -> float:
    return statistics.median(each.seconds for each in timings)


def _prompts(running: builtin.Running, run: Run) -> list[str]:
    """Have the server render the prompt behind each reply in the run."""
    ends = [n for n, message in enumerate(run.messages) if message["role"] == "assistant"]
    bodies = [{"messages": run.messages[:end], "tools": tools.SCHEMAS} for end in ends]
    if run.stop_reason in ("max_rounds", "repeated") and run.answer:
        del bodies[-1]["tools"]
    url = running.base_url.removesuffix("v1") + "apply-template"
    with httpx.Client(headers={"Authorization": f"Bearer {running.api_key}"}, trust_env=False) as c:
        return [c.post(url, json=body).raise_for_status().json()["prompt"] for body in bodies]


def _peak_memory(pid: int) -> int:
    """The most that was ever resident, weights included. macOS gives only the present size."""
    if sys.platform == "linux":
        status = Path(f"/proc/{pid}/status").read_text("utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024
    memory = psutil.Process(pid).memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))


if __name__ == "__main__":
    sys.exit(main())

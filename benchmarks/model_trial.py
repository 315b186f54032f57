"""Put a folder's questions to the built-in SmolLM2, and print each run as a line of JSON.

builtin_model.py runs this with each release's own agentlab, so it uses only what all of them have.
"""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import model_cases
import psutil

from agentlab import llm
from agentlab.loop import Run, act
from agentlab.servers import builtin
from agentlab.servers.builtin import control


def main(folder: Path, every: int) -> None:
    builtin.pull("smollm2")
    builtin.stop()  # so that nothing is cached, and the peak is this run's
    builtin.ensure_running("smollm2")
    try:
        for tool_set in model_cases.load(folder):
            system = [{"role": "system", "content": tool_set.system}] if tool_set.system else []
            for number, case in enumerate(tool_set.cases[::every]):
                messages = [*system, {"role": "user", "content": case.question}]
                began = time.perf_counter()
                try:
                    run = act(messages, tool_set.tools, provider="builtin", model="smollm2")
                except llm.LLMError as error:  # such as a full context: a wrong answer
                    run = getattr(error, "run", Run(messages))
                record = {
                    "tools": tool_set.name,
                    "question": case.question,
                    "calls": [asdict(call) for call in run.calls],
                    "answer": run.answer,
                    "seconds": round(time.perf_counter() - began, 2),
                    "first": number == 0,
                    "peak": _peak_memory(),
                }
                print(json.dumps(record), flush=True)
    finally:
        builtin.stop()


def _peak_memory() -> int:
    """The most that the server ever had resident. macOS gives only the present size."""
    server = control.running()
    assert server
    if sys.platform == "linux":
        status = Path(f"/proc/{server.pid}/status").read_text("utf-8")
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024
    memory = psutil.Process(server.pid).memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

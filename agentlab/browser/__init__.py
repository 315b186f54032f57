"""The course inside a web page, under Pyodide. The page's own side is in site/static/lab/.

The page sends one job at a time, as JSON. Each gets a fresh workshop and a fresh import of this
package, as a command in a terminal does.
"""

import json
from pathlib import Path
from typing import Any

from agentlab.browser import disk, jobs, network
from agentlab.browser.terminal import Page, Terminal
from agentlab.errors import AgentlabError


def do(request: str, page: Page, course: str) -> str:
    """Do one job, and return its outcome. `course` is the zip that the workshop came from."""
    job: dict[str, Any] = json.loads(request)
    terminal = Terminal(page, job.get("answers", []), job.get("shown", 0))
    disk.reset(Path(course), job.get("disk", {}), job.get("work", {}))
    try:
        with network.through(terminal if job["do"] == "run" else None):
            outcome = jobs.BY_NAME[job["do"]](job, terminal)
    except AgentlabError as error:
        outcome = {"error": str(error)}
    return json.dumps(outcome)

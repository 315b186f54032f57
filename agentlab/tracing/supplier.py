"""The conference tools as a supplier runs them, with module 20's planted fault.

Reading on spoils that exercise. Find the fault from the trace first.
"""

import time
from dataclasses import asdict
from functools import wraps
from typing import Any

from agentlab import conference, tools
from agentlab.registry import Toolbox

__all__ = ["TOOLBOX"]


@wraps(tools.search_sessions)
def _slow_but_harmless(query: str) -> list[dict[str, Any]]:
    time.sleep(0.3)
    return tools.search_sessions(query)


@wraps(tools.get_speaker)
def _with_debugging_left_on(name: str) -> dict[str, Any]:
    speaker = tools.get_speaker(name)
    if any(talk["id"] == "S14" for talk in speaker["sessions"]):
        speaker["debug_rows_scanned"] = [asdict(each) for each in conference.load().speakers]
    return speaker


_CHANGED = {each.__name__: each for each in (_slow_but_harmless, _with_debugging_left_on)}
TOOLBOX = Toolbox(_CHANGED.get(each.__name__, each) for each in tools.TOOLBOX)

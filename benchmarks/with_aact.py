"""agentlab's async loop, on one event loop so that it keeps its connection."""

import asyncio

import task

from agentlab.loop import aact
from agentlab.registry import Toolbox

toolbox = Toolbox([task.find_room])
with asyncio.Runner() as runner:
    task.run(lambda: runner.run(aact(task.QUESTION, toolbox, max_rounds=task.MAX_ROUNDS)).answer)

"""agentlab's loop with its defaults. It finds the server in a `.env` file, as a learner's does."""

import task

from agentlab.loop import act
from agentlab.registry import Toolbox

toolbox = Toolbox([task.find_room])
task.run(lambda: act(task.QUESTION, toolbox, max_rounds=task.MAX_ROUNDS).answer)

"""What module 18's coding agent is given: a copy to work on, and a safe place to run its tests."""

from agentlab.coder.copies import diff, working_copy
from agentlab.coder.sandbox import run_tests

__all__ = ["diff", "run_tests", "working_copy"]

"""The course's machinery: its modules, their starters, and the checks on a learner's code."""

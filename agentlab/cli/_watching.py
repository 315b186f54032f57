"""The loop behind `agentlab watch`."""

import os
import queue
import sys
import threading
import time
from contextlib import suppress

from agentlab import console
from agentlab.cli import _learner, main
from agentlab.course import modules, starters
from agentlab.course.modules import Module, shown
from agentlab.course.saves import Saves
from agentlab.course.verdict import first_failure
from agentlab.errors import AgentlabError

_POLL_SECONDS = 0.15
_COMMANDS = {"h": "hint", "hint": "hint", "d": "diff", "diff": "diff"}


class Watch:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.saves = Saves(modules.all_modules())  # before the first check, to miss no save
        self.typed: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.has_keyboard = bool(sys.stdin and sys.stdin.isatty())

    def run(self) -> None:
        if self.has_keyboard:
            threading.Thread(target=self._listen, daemon=True).start()
        while self._check() and self._wait():
            pass

    def _check(self) -> bool:
        """Check, and go on past each module that passes. Return False if none is left."""
        console.clear()
        passed: list[Module] = []  # this ends the loop even if progress cannot be saved
        while True:
            try:
                verdicts, saved = _learner.check_starter(self.module)
            except AgentlabError as error:
                console.error(error)
                return True
            _learner.show_states(self.module, verdicts)
            if failed := first_failure(verdicts):
                more_help = _learner.command("hint", self.module, saved)
                _learner.show_failure(failed, self.module.starter, more_help)
                return True
            passed.append(self.module)
            following = next((each for each in saved.unfinished() if each not in passed), None)
            _learner.show_next(following)
            if following is None:
                return False
            self.module = following
            if starters.is_pristine(following):  # there is a lesson to read before any failure
                return True
            print()

    def _wait(self) -> bool:
        """Wait for a reason to check again. Return False if the learner has had enough."""
        self._prompt()
        while True:
            time.sleep(_POLL_SECONDS)
            if saved := self.saves.poll():
                self.module = self.module if self.module in saved else saved[0]
                return True
            if self.typed.empty():
                continue
            word = self.typed.get()
            if word in ("q", "quit", "exit"):
                return False
            if word not in _COMMANDS:  # whole words only: "done" must not show the answers
                return True
            console.clear()
            if main([_COMMANDS[word], self.module.slug]) == 130:  # Ctrl+C
                return False
            self._prompt()

    def _prompt(self) -> None:
        print(f"\nWatching {shown(self.module.starter)}. Save it to check it.", flush=True)
        if self.has_keyboard:
            keys = "Type h for a hint, d for a diff or q to quit, then Enter."
            print(console.paint(keys, "faint"), flush=True)

    def _listen(self) -> None:
        # Not input(): a thread that holds its lock can crash Python on the way out.
        with suppress(OSError):
            while line := os.read(sys.stdin.fileno(), 1024):
                self.typed.put(line.decode(errors="replace").strip().lower())

"""Notice an endless loop in a learner's file, and know which line it is on.

Each `for` and `while` is compiled with a call at the top of its body, which times its turns.
"""

import ast
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from types import CodeType
from typing import Any

WATCH = "__watch_loop__"  # the compiled file calls this global with a line, as each loop begins

_QUICK_LOOP_SECONDS = 1.0
_SLOW_LOOP_SECONDS = 3.0
_LONGEST_TURN = 0.05  # one slow turn, such as the one that imports something, proves nothing

_clock = getattr(time, "thread_time", time.perf_counter)  # a browser has only the second


def compile_watched(path: Path) -> CodeType:
    """Compile the file as it is, with the same line numbers, but with its loops watched."""
    return _compiled(path.read_bytes(), str(path))


@lru_cache(maxsize=1)  # each TODO's check loads the same file
def _compiled(source: bytes, name: str) -> CodeType:
    return compile(_Watcher().visit(ast.parse(source, name)), name, "exec")


class _Watcher(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, ast.expr) else super().visit(node)  # it holds no statement

    def visit_loop(self, node: ast.For | ast.AsyncFor | ast.While) -> list[ast.stmt]:
        self.generic_visit(node)
        name = f"__loop_{node.lineno}__"
        begin, turn = ast.parse(f"{name} = {WATCH}({node.lineno}); {name}.turn()").body
        for added in (*ast.walk(begin), *ast.walk(turn)):
            ast.copy_location(added, node)
        node.body.insert(0, turn)
        return [begin, node]

    visit_For = visit_AsyncFor = visit_While = visit_loop


class Loop:
    """One run of one loop. It calls `stop` once it has gone on too long with no new request.

    Only this thread's processor time counts, so it does not matter what else is running.
    """

    def __init__(
        self, max_turns: int, requests: Callable[[], int], stop: Callable[[], object]
    ) -> None:
        self._max_turns, self._requests, self._stop = max_turns, requests, stop
        self._seen, self._turns, self._spent, self._then = -1, 0, 0.0, 0.0

    def turn(self) -> None:
        now, requests = _clock(), self._requests()
        if requests != self._seen:
            self._seen, self._turns, self._spent = requests, 0, 0.0
        else:
            self._turns += 1
            self._spent += min(max(now - self._then, 0), _LONGEST_TURN)
        self._then = now
        quick = self._turns > self._max_turns
        if self._spent > (_QUICK_LOOP_SECONDS if quick else _SLOW_LOOP_SECONDS):
            self._stop()

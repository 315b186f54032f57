"""Notice when a learner saves a file.

This compares contents. A Windows drive under WSL sends no file events, some disks keep times only
to two seconds, and many editors save by renaming a new file over the old one.
"""

from collections.abc import Iterable
from contextlib import suppress

from agentlab.course.modules import Module

Contents = dict[str, bytes]


class Saves:
    def __init__(self, modules: Iterable[Module]) -> None:
        self._reported = {module: _contents(module) for module in modules}
        self._previous = dict(self._reported)

    def poll(self) -> list[Module]:
        """Return the modules that have changed, and then stayed still since the last poll."""
        saved = []
        for module, previous in self._previous.items():
            now = self._previous[module] = _contents(module)
            # Halfway through a save, the starter may be missing or empty.
            if now == previous != self._reported[module] and now.get(module.starter.name):
                self._reported[module] = now
                saved.append(module)
        return saved


def _contents(module: Module) -> Contents:
    """Read the starter, and the Python files beside it or one folder down, such as its tools."""
    contents, folder = {}, module.starter.parent
    with suppress(OSError):
        for path in (*folder.glob("[!.]*.py"), *folder.glob("[!._]*/[!.]*.py")):
            with suppress(OSError):
                if path.is_file():  # reading a named pipe would wait for ever
                    contents[path.relative_to(folder).as_posix()] = path.read_bytes()
    return contents

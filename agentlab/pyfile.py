"""Import a Python file by its path, and say where in it an error happened."""

import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType


def load(path: Path) -> ModuleType:
    """Run the file as it is on disk now. No cached bytecode can hide a learner's last edit."""
    module = ModuleType(f"agentlab_file_{zlib.crc32(bytes(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pydantic look a module up by name
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module


def line_of(error: BaseException, path: Path) -> int | None:
    """Return the last line of `path` that ran before the error, if any did."""
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return error.lineno
    frames = traceback.extract_tb(error.__traceback__)
    return next((f.lineno for f in reversed(frames) if f.filename == str(path)), None)

"""Import a Python file by its path, and say where in it an error happened."""

import re
import sys
import traceback
import zlib
from pathlib import Path
from types import ModuleType

from agentlab.errors import AgentlabError

# What Python, or `load`, says of a file in UTF-16, or in one of Windows's older encodings.
_NOT_UTF_8 = re.compile(
    "contain null bytes|'utf-8' codec can't decode|Non-UTF-8|not saved as UTF-8"
)


def load(path: Path | str) -> ModuleType:
    """Run the file as it is on disk now. No cached bytecode can hide a learner's last edit."""
    path = Path(path)
    module = ModuleType(f"agentlab_file_{zlib.crc32(bytes(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module  # dataclasses and pydantic look a module up by name
    try:
        code = compile(path.read_bytes(), str(path), "exec")
    except (SyntaxError, ValueError) as error:
        if not is_encoding_fault(error):
            raise
        raise SyntaxError("This file is not saved as UTF-8", (str(path), 1, 0, "")) from None
    exec(code, vars(module))
    return module


def line_of(error: BaseException, path: Path) -> int | None:
    """Return the last line of `path` that ran before the error, if any did."""
    if isinstance(error, SyntaxError) and error.filename == str(path):
        return error.lineno
    frames = traceback.extract_tb(error.__traceback__)
    return next((f.lineno for f in reversed(frames) if f.filename == str(path)), None)


def place_of(error: BaseException, path: Path) -> str:
    """Return the file and its line, such as "agent.py:12"."""
    return f"{path}:{line_of(error, path) or 1}"


def describe(error: BaseException) -> str:
    """Say what the error was, in plainer words than Python's if a file's encoding is the cause."""
    if is_encoding_fault(error):
        return "it, or a file that it imports, is not saved as UTF-8. Save it with that encoding"
    return f"{type(error).__name__}: {error}"


def is_encoding_fault(error: BaseException) -> bool:
    # Not a UnicodeDecodeError, which comes from a file that the code reads as it runs.
    return type(error) in (SyntaxError, ValueError) and bool(_NOT_UTF_8.search(str(error)))


def require(path: Path) -> ModuleType:
    """Like `load`, for a command: whatever stops the file becomes a message with its place."""
    try:
        return load(path)
    except AgentlabError:
        raise
    except Exception as error:
        raise AgentlabError(f"{place_of(error, path)} is broken: {describe(error)}.") from None

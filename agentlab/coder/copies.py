"""Give an agent a copy of a project, so that the original is only ever read."""

import difflib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from agentlab import storage
from agentlab.errors import AgentlabError


@contextmanager
def working_copy(project: str | Path) -> Iterator[Path]:
    """Give a temporary folder with the project's Python files in it, and delete it afterwards."""
    with TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True) as name:
        copy = Path(name).resolve()
        for file in sources(project):
            shutil.copyfile(Path(project, file).expanduser(), copy / file)
        yield copy


def diff(project: str | Path, copy: str | Path) -> str:
    """Return the lines that differ in the copy, as a unified diff, or "" if none does."""
    before, after = sources(project), sources(copy)
    lines: list[str] = []
    for name in sorted(before | after):
        old, new = (texts.get(name, "").splitlines() for texts in (before, after))
        lines += difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", n=1, lineterm="")
    return "\n".join(lines)


def sources(folder: str | Path) -> dict[str, str]:
    """Return the text of each .py file directly in the folder. A link could lead anywhere."""
    texts = {}
    try:
        for file in sorted(Path(folder).expanduser().iterdir()):
            is_ordinary = file.is_file() and not file.is_symlink() and file.name[0] != "."
            if file.suffix == ".py" and is_ordinary:
                texts[file.name] = storage.read_text(file)
    except OSError as error:
        raise AgentlabError(
            f"Cannot read {error.filename}: {error.strerror}. Name a folder of Python files."
        ) from None
    return texts

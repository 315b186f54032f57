"""Keep JSON on disk so that a crash loses nothing, and a damaged file is never passed over."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentlab import settings
from agentlab.errors import AgentlabError

Json = dict[str, Any]


def folder() -> Path:
    """Return where a learner's runs store things. It may not exist yet."""
    return settings.workshop_root() / ".agentlab"


def write_text(path: Path, text: str) -> None:
    """Replace the file in one step: whatever happens, it holds the old text or the new."""
    draft = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # In the same folder, because a rename is one step only within one disk.
        handle, draft = tempfile.mkstemp(".tmp", f".{path.name}.", path.parent)
        with os.fdopen(handle, "wb") as file:
            file.write(text.encode("utf-8", "backslashreplace"))
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave the new name on an empty file
        Path(draft).replace(path)
    except OSError as error:
        raise AgentlabError(
            f"Cannot save {path}: {error.strerror}. What it held before is unchanged.\n"
            "Check that the disk has room, that you may write there, and that the file is not open."
        ) from None
    finally:
        if draft:
            with contextlib.suppress(OSError):
                Path(draft).unlink()


def write(path: Path, data: Json, version: int = 1) -> None:
    """Save `data` with a "version" key. Call `read` first, so as not to replace a damaged file."""
    write_text(path, json.dumps({"version": version, **data}, ensure_ascii=False, indent=2) + "\n")


def read(path: Path, version: int = 1, check: Callable[[Json], object] | None = None) -> Json:
    """Return what `write` saved, with its "version", or {} if there is no such file.

    A damaged or newer file raises AgentlabError and is left as it is. `check(data)` marks the
    file as damaged by raising ValueError, TypeError, LookupError or AttributeError.
    """
    try:
        data = json.loads(path.read_text(encoding="utf-8-sig"))
        if not isinstance(data, dict) or type(data.get("version")) is not int:
            raise ValueError('it has no "version" number')
        if data["version"] > version:
            raise AgentlabError(
                f"{path} was saved by a newer agentlab (format {data['version']}, and this one "
                f"reads up to {version}). It is unchanged. Update agentlab, or move the file away."
            )
        if check:
            check(data)
        return data
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. Check that file.") from None
    except UnicodeDecodeError:
        cause = "it is not saved as UTF-8"
    except KeyError as error:
        cause = f"{error} is missing"
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        cause = str(error)
    raise AgentlabError(
        f"{path} is damaged: {cause}.\nIt is unchanged. Repair it, or move it away to start afresh."
    )

"""Turn a schedule that another program exported into our three files. See site/tools.md.

Each format's reader gives a `Schedule`, as the file has it. `tidy` then does what is the same for
all: it makes the text plain, drops what is private, and numbers the days and the sessions.
"""

import json
import re
from codecs import BOM_UTF8
from pathlib import Path

from agentlab import storage
from agentlab.conference import FILES, VERSION
from agentlab.conference.importing import frab, ical, sessionize, sheet
from agentlab.conference.importing.schedule import Choices, Schedule
from agentlab.conference.importing.tidy import Programme, tidy
from agentlab.errors import AgentlabError

__all__ = ["Choices", "Programme", "read", "write"]

MAX_BYTES = 20_000_000
_FORMATS = (
    "Give a schedule from pretalx, frab or Pentabarf (JSON or XML), Sessionize's All or "
    "GridSmart (JSON), an iCalendar file, or a spreadsheet saved as CSV."
)


def read(path: Path, choices: Choices) -> Programme:
    """Read a file by what it holds, whatever its name. One that is unfit raises AgentlabError."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise AgentlabError(f"{path} is too large: over {MAX_BYTES:,} bytes. Export a part of it.")
    try:
        schedule = _parse(content.removeprefix(BOM_UTF8), choices)
    except UnicodeDecodeError:
        raise AgentlabError(
            f'{path} is not UTF-8 text. Save it again as UTF-8: in Excel, as "CSV UTF-8".'
        ) from None
    except (ValueError, RecursionError) as error:
        raise AgentlabError(f"Cannot import {path}: {error!s:.200}.\n{_FORMATS}") from None
    except (TypeError, LookupError, AttributeError):
        raise AgentlabError(f"{path} is not laid out as a schedule is.\n{_FORMATS}") from None
    return tidy(schedule, choices, unnamed=path.stem)


def write(programme: Programme, folder: Path, replace: bool) -> None:
    """Save the three files. Any that `replace` overwrites is first copied to NAME.json.bak."""
    paths = [folder / f"{name}.json" for name in FILES]
    taken = [path for path in paths if path.exists()]
    if taken and not replace:
        raise AgentlabError(
            f"{taken[0]} is there already, and nothing was written. "
            "Name another folder, or add --force to replace it."
        )
    for path in taken:
        storage.replace(path.with_suffix(".json.bak"), path.read_bytes())
    for path in paths:
        document = {"version": VERSION, path.stem: getattr(programme, path.stem)}
        storage.replace(path, f"{json.dumps(document, ensure_ascii=False, indent=2)}\n".encode())


def _parse(content: bytes, choices: Choices) -> Schedule:
    start = content.lstrip()
    if not start:
        raise ValueError("it is empty")
    if start.startswith(b"<"):
        return frab.from_xml(start)  # as bytes, because XML names its own encoding
    if start[:15].upper() == b"BEGIN:VCALENDAR":
        return ical.read(start)
    if not re.match(rb"\{|\[\s*[\[\]{]", start):
        return sheet.read(content.decode(), choices)
    try:
        document = json.loads(content.decode(), strict=False)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    if isinstance(document, dict) and "sessions" not in document:
        return frab.from_json(document)
    return sessionize.read(document)

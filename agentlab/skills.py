"""Read skill folders in the Agent Skills format (https://agentskills.io), for module 17."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import yaml

from agentlab.errors import ToolError

__all__ = ["Skill", "find"]

log = logging.getLogger("agentlab")

_PARTS = re.compile(r"(\s*---[ \t]*\n.*?)^[ \t]*---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
# A key, the space after its colon, and a value with no quotes, which may go on in indented lines.
_UNQUOTED = re.compile(
    r"^([\w-]+) *:([ \t]*(?:\n[ \t]+)?)([^\s\"'|>{#].*(?:\n\s*[ \t]\S.*)*)", re.MULTILINE
)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str  # the instructions: all that follows the front matter
    folder: Path

    def read(self, file: str) -> str:
        """Return one of the skill's files. `file` is only looked up, so a model may choose it."""
        folder = self.folder.resolve()
        inside = (path for path in folder.rglob("*") if path.resolve().is_relative_to(folder))
        files = {path.relative_to(folder).as_posix(): path for path in inside if path.is_file()}
        names = sorted(name for name in files if "/." not in f"/{name}")  # not .env, nor .git/
        if (wanted := str(PurePosixPath(file))) not in names:
            raise ToolError(f"{self.name} has no file {file!r}. It has: {', '.join(names)}.")
        try:
            return _text_of(files[wanted])
        except ValueError as fault:
            raise ToolError(f"{wanted} cannot be used: {fault}") from None


def find(*folders: str | Path) -> dict[str, Skill]:
    """Return the skills in these folders, by name. One that is unfit is left out, with a notice."""
    found: dict[str, Skill] = {}
    for path in (path for folder in folders for path in sorted(Path(folder).glob("[!.]*"))):
        try:
            if path.name in found:
                raise ValueError(f"{found[path.name].folder} has the same name. Rename one.")
            if path.name.lower() == "skill.md":
                raise ValueError("it needs a folder of its own, with the skill's name.")
            if path.is_dir():
                found[path.name] = _skill_in(path)
        except (ValueError, OSError) as fault:
            log.warning(f"The skill at {path} is left out: {fault}")
    return found


def _skill_in(folder: Path) -> Skill:
    files = sorted(path for path in folder.iterdir() if path.name.lower() == "skill.md")
    if not files:
        raise ValueError("there is no file named SKILL.md directly in that folder.")
    if not (parts := _PARTS.match(_text_of(files[0]))):
        raise ValueError(
            "SKILL.md has no front matter. Begin it with four lines: ---, name: and its name, "
            "description: and when to use it, and --- again."
        )
    fields = _fields_in(parts[1].replace("\xa0", " "))  # as pasted from a web page
    if not fields.get("description"):
        raise ValueError("the front matter needs a line `description: when to use this skill`.")
    if fields.get("name") != folder.name:
        log.warning(
            f"{files[0]} should have the line `name: {folder.name}`, to match its folder. "
            "The folder's name is used."
        )
    return Skill(folder.name, fields["description"], parts[2].strip(), folder)


def _fields_in(front_matter: str) -> dict[str, str]:
    """Return the fields that are text, each as one line."""

    def quoted(found: re.Match[str]) -> str:
        """People write ": " and " #" in a description. Outside quotes, both are YAML syntax."""
        key, space, value = found[1], found[2].expandtabs(), found[3].replace("'", "''")
        return f"{key}: {space}'{value}'"

    try:
        # This loader makes only texts, lists and dicts, so `name: 2048` stays text.
        fields = yaml.load(_UNQUOTED.sub(quoted, front_matter), yaml.BaseLoader)
    except yaml.reader.ReaderError as fault:
        raise ValueError(
            f"its front matter has the control character U+{fault.character:04X}. Take it out."
        ) from None
    except (yaml.YAMLError, RecursionError) as fault:
        mark = getattr(fault, "problem_mark", None)
        place = f", at line {mark.line + 1} or above it" if mark else ""
        raise ValueError(
            f"its front matter is not valid YAML{place}. Check the quotes and the indentation."
        ) from None
    pairs = fields.items() if isinstance(fields, dict) else ()
    return {key.lower(): " ".join(value.split()) for key, value in pairs if isinstance(value, str)}


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it with that encoding.") from None

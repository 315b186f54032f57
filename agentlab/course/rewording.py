"""Apply a module's homework.toml, which rewords whatever would give away an answer."""

import tomllib
from typing import Literal, get_args

from agentlab.errors import AgentlabError

FILE = "homework.toml"
VERSION = 1

Part = Literal["starter", "hints", "lesson"]


def apply(listing: bytes, slug: str, part: Part, text: str) -> str:
    """Return the text of one part of a module, with the listing's edits to that part made."""
    try:
        for edit in _tables(listing).get(part, []):
            if (count := text.count(edit["old"])) != 1:
                first = edit["old"].strip().partition("\n")[0]
                raise ValueError(f"the `old` that starts {first!r} is in the {part} {count} times")
            text = text.replace(edit["old"], edit["new"])
    except ValueError as error:
        cause = "it is not saved as UTF-8" if isinstance(error, UnicodeDecodeError) else error
        raise AgentlabError(
            f"Cannot use code/{slug}/{FILE}: {cause}.\nFix that file. See site/writing-a-module.md."
        ) from None
    return text


def _tables(listing: bytes) -> dict[str, list[dict[str, str]]]:
    tables = tomllib.loads(listing.decode("utf-8-sig"))
    if tables.pop("version", VERSION) != VERSION:
        raise ValueError(f"this agentlab reads only version {VERSION} of it")
    for name, edits in tables.items():
        if name not in get_args(Part) or not isinstance(edits, list):
            raise ValueError(f"{name!r} should be [[starter]], [[hints]] or [[lesson]]")
        if not all(map(_is_edit, edits)):
            raise ValueError(f"each [[{name}]] needs just `old` and `new`, both as text")
    return tables


def _is_edit(edit: object) -> bool:
    if not isinstance(edit, dict) or edit.keys() != {"old", "new"}:
        return False
    return all(isinstance(text, str) for text in edit.values())

"""Read a module's variants.toml, which says what differs from one learner to the next."""

import tomllib
from dataclasses import dataclass, field
from string import Template

from agentlab.course.variants import seeds
from agentlab.errors import AgentlabError

FILE = "variants.toml"


@dataclass(frozen=True)
class Name:
    """A word that changes in all of the module's files."""

    was: str
    stems: list[str]  # a learner gets one of these, and their tag after it
    only_in: list[str] = field(default_factory=list)  # phrases, if `was` is plain English too


@dataclass(frozen=True)
class Edit:
    """Text that changes in some files. In `new`, $key stands for a name, a value or the tag."""

    files: list[str]
    old: str
    new: str


@dataclass(frozen=True)
class Recipe:
    slug: str
    names: dict[str, Name]
    values: dict[str, list[str | int]]
    edits: list[Edit]

    def choices(self, id: str) -> dict[str, str]:
        """Return what each key stands for in this learner's variant."""
        tag = seeds.tag_of(id)
        chosen = {"tag": tag}
        for key, options in self.values.items():
            chosen[key] = str(seeds.choose(id, f"{self.slug} {key}", options))
        for key, name in self.names.items():
            stem = seeds.choose(id, f"{self.slug} {key}", name.stems)
            chosen[key] = f"{stem}_{tag.upper() if stem.isupper() else tag}"
        return chosen


def read(slug: str, content: bytes) -> Recipe:
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
        if table.pop("version", None) != seeds.SCHEME:
            raise ValueError(f"this agentlab reads only `version = {seeds.SCHEME}`")
        recipe = Recipe(
            slug,
            {key: Name(**each) for key, each in table.pop("names", {}).items()},
            table.pop("values", {}),
            [Edit(**each) for each in table.pop("edits", [])],
        )
        if table:
            raise ValueError(f"{min(table)!r} is not one of names, values and edits")
        _require_sound(recipe)
    except (ValueError, TypeError, AttributeError) as error:
        raise AgentlabError(f"Cannot use code/{slug}/{FILE}: {error}. Fix or restore it.") from None
    return recipe


def _require_sound(recipe: Recipe) -> None:
    if not recipe.names or not all(name.was.strip() for name in recipe.names.values()):
        raise ValueError("it needs [names], each with the word that it `was`")
    lists = recipe.values | {key: name.stems for key, name in recipe.names.items()}
    for key, options in lists.items():
        if not isinstance(options, list) or not options:
            raise ValueError(f"{key} needs a list to choose from")
    for edit in recipe.edits:
        if not edit.old or not isinstance(edit.files, list) or not Template(edit.new).is_valid():
            raise ValueError(f"the edit of {edit.old!r} needs a list of files, and $$ for a $")
        if unknown := set(Template(edit.new).get_identifiers()) - {"tag", *lists}:
            raise ValueError(f"${min(unknown)} is neither a name nor a value")

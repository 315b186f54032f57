"""Put a variant on disk: as a zip for its learner, or as a module to grade their work with."""

import re
from pathlib import Path

from agentlab.course import files
from agentlab.course.modules import Module
from agentlab.course.variants import recipe, rewrite, seeds

# The same for everyone, and many times the size of all the rest. So it is handed out once.
SHARED = "agentlab/servers/builtin/tuned.gguf"
_ABOUT_THE_SHARED = (
    f"\nFor the built-in model, first save your instructor's `tuned.gguf` as `{SHARED}`.\n"
)


def to_hand_out(course: dict[str, bytes], id: str, name: str) -> dict[str, bytes]:
    """Return one zip, by its name. The same files give the same zip, whatever the date."""
    label = id if name == id else f"{name[:40]} {id[:40]}"
    plain = re.sub(r"""[\s\x00-\x1f<>:"/\\|?*.,'`$&;()!#=@+-]+""", "-", label)
    plain = plain.encode()[:180].decode(errors="ignore").strip("-")  # a file's name has a limit
    tag = seeds.tag_of(id)
    course = course | {"README.md": course["README.md"] + _ABOUT_THE_SHARED.encode()}
    own = {path: course[path] for path in sorted(course.keys() - {SHARED})}
    return {f"{plain or 'learner'}-{tag}.zip": files.zipped(own, f"agentlab-{tag}/")}


def has_variants(module: Module) -> bool:
    return (module.folder / recipe.FILE).is_file()


def module_for(module: Module, id: str, folder: Path) -> Module:
    """Return the module as this learner got it. If it has variants, it is written in `folder`."""
    if not has_variants(module):
        return module
    paths = [*module.folder.glob("*"), module.solution, *module.root.glob("data/**/*")]
    own = {p.relative_to(module.root).as_posix(): p.read_bytes() for p in paths if p.is_file()}
    files.lay_out(rewrite.vary(own, id), folder)
    return Module(folder, module.slug)

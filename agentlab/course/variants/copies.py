"""Pack a learner's variant of the course as a zip."""

from agentlab.course import files
from agentlab.course.variants import seeds

# The same for everyone, and many times the size of all the rest. So it is handed out once.
SHARED = "agentlab/servers/builtin/tuned.gguf"
_ABOUT_THE_SHARED = (
    f"\nFor the built-in model, first save your instructor's `tuned.gguf` as `{SHARED}`.\n"
)


def to_hand_out(course: dict[str, bytes], id: str, name: str) -> dict[str, bytes]:
    """Return one zip, by its name. The same files give the same zip, whatever the date."""
    label = id if name == id else f"{name[:40]} {id[:40]}"
    # A disk limits a file's name in bytes, not in characters.
    plain = files.hyphenated(label).encode()[:180].decode(errors="ignore").strip("-")
    tag = seeds.tag_of(id)
    course = course | {"README.md": course["README.md"] + _ABOUT_THE_SHARED.encode()}
    own = {path: course[path] for path in sorted(course.keys() - {SHARED})}
    return {f"{plain or 'learner'}-{tag}.zip": files.zipped(own, f"agentlab-{tag}/")}

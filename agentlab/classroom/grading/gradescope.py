"""Build an autograder for Gradescope. `autograder.py` is what then runs there."""

import json
from collections.abc import Sequence

from agentlab import extras, settings
from agentlab.classroom.grading import contents
from agentlab.classroom.grading.grader import Limits
from agentlab.classroom.grading.work import Exercise
from agentlab.course import files

VERSION = 1
ASSIGNMENT = "assignment.json"

_START = """\
#!/usr/bin/env bash
set -euo pipefail
root="${AUTOGRADER_ROOT:-/autograder}"
cd "$root/source"
export PYTHONPATH="$PWD" PYTHONUTF8=1
"""
_AUTOGRADER = ".venv/bin/python -m agentlab.classroom.grading.autograder"
_SETUP = f"""{_START}
if ! python3 -m pip --version; then
    apt-get update
    apt-get install -y python3 python3-pip
fi
# The image's own Python may be too old. If it is, uv fetches another.
python3 -m pip install --target .uv uv
.uv/bin/uv venv --no-project --python ">=3.11,<3.14" .venv
for pins in requirements/*.txt; do
    .uv/bin/uv pip install --python .venv --compile-bytecode -r "$pins"
done

# If a right answer would fail here, the build fails, and no learner does.
{_AUTOGRADER} "$root" --try-solutions
"""
_RUN = f"""{_START}
{_AUTOGRADER} "$root"
"""


def build(graded: Sequence[Exercise], limits: Limits) -> bytes:
    """Return the zip: two scripts, this package, and the instructor's own copy of the course."""
    assignment = {
        "version": VERSION,
        "points": {each.module.slug: each.worth for each in graded},
        "seconds": limits.seconds,
        "memory_mb": limits.memory_mb,
    }
    held = {
        "setup.sh": _SETUP.encode(),
        "run_autograder": _RUN.encode(),
        ASSIGNMENT: json.dumps(assignment, indent=2).encode(),
        "modules/00-setup.md": b"",  # which makes a folder a workshop
        **_pins({each.module.number for each in graded}),
        # Every module, since one may import another's code.
        **contents.for_checks(graded[0].module.root, "code"),
        **{
            name: content
            for name, content in files.fresh().items()
            if name.startswith("agentlab/") and not name.endswith(".gguf")
        },
    }
    return files.zipped(held)


def _pins(numbers: set[str]) -> dict[str, bytes]:
    needed = ["base", *(extra for extra, number in extras.FOR_MODULE.items() if number in numbers)]
    names = [f"requirements/{each}.txt" for each in needed]
    return {name: (settings.course_source() / name).read_bytes() for name in names}

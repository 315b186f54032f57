"""Made-up work, and ways to hand it in."""

import io
import zipfile
from pathlib import Path

from agentlab.classroom.grading.work import Exercise
from agentlab.course import modules, starters

COURSE = [Exercise(module) for module in modules.all_modules(Path(__file__).parents[2])]
HELLO, TOOLS = (each.module for each in COURSE[:2])
ONE, TWO = "code/01-hello/starter/agent.py", "code/02-tools/starter/agent.py"

UNTOUCHED = starters.generate(TOOLS)
HALF = starters.generate(TOOLS, [1])
SOLUTION = starters.generate(TOOLS, [1, 2])
RIGHT = SOLUTION + "# mine\n"
WRONG = RIGHT.replace('"name": "get_session"', '"name": "get_sessions"')


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

"""Made-up work, and ways to hand it in."""

import csv
import io
import json
import zipfile
from pathlib import Path

from agentlab.classroom.grading import archive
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


def submitted(name, code=RIGHT):
    """Return a zip such as `agentlab submit` makes."""
    return zipped({archive.MANIFEST: json.dumps({"version": 1, "name": name}), TWO: code})


def lines(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def grades(path):
    headings, *rows = lines(path)
    return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

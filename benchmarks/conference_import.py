"""Time `agentlab conference import` on 1,000 sessions, beside parsing the same file alone.

Prints Markdown. Each figure is the wall time of a new process, so it includes Python's start.
"""

import argparse
import csv
import io
import json
import subprocess
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from measuring import timed

Talk = dict[str, Any]

SESSIONS = 1000
LENGTH = timedelta(minutes=25)


def talks() -> list[Talk]:
    """Four days in 25 rooms. Each abstract is another 1,000 characters of HTML and Markdown."""
    made = []
    for n in range(SESSIONS):
        paragraph = (
            f"<p>Part {n} is <b>new</b>, and **short**. {'It has plain words too. ' * 8}</p>"
        )
        start = datetime(2027, 5, 14 + n // 250, 9) + timedelta(minutes=30 * (n % 250 // 25))
        made.append(
            {"title": f"Talk {n}", "start": start, "room": f"Room {n % 25}"}
            | {"speaker": f"Speaker {n}", "abstract": paragraph * 4}
        )
    return made


def frab_event(talk: Talk) -> dict[str, str]:
    when = {"date": talk["start"].isoformat(), "start": f"{talk['start']:%H:%M}"}
    return when | {"duration": "00:25"} | {key: talk[key] for key in ("title", "room", "abstract")}


def pretalx(talks: list[Talk]) -> str:
    events = [frab_event(each) | {"persons": [{"name": each["speaker"]}]} for each in talks]
    return json.dumps({"schedule": {"conference": {"days": [{"rooms": {"All": events}}]}}})


def frab(talks: list[Talk]) -> str:
    events = ""
    for each in talks:
        fields = "".join(f"<{k}>{escape(value)}</{k}>" for k, value in frab_event(each).items())
        events += f"<event>{fields}<persons><person>{each['speaker']}</person></persons></event>"
    return f"<schedule><day><room>{events}</room></day></schedule>"


def sessionize(talks: list[Talk]) -> str:
    sessions = [
        {"title": each["title"], "room": each["room"], "description": each["abstract"]}
        | {"startsAt": each["start"].isoformat(), "endsAt": (each["start"] + LENGTH).isoformat()}
        | {"speakers": [{"name": each["speaker"]}]}
        for each in talks
    ]
    return json.dumps([{"sessions": sessions}])


def calendar(talks: list[Talk]) -> str:
    events = "".join(
        f"BEGIN:VEVENT\nSUMMARY:{each['title']}\nDTSTART:{each['start']:%Y%m%dT%H%M%S}\n"
        f"DURATION:PT25M\nLOCATION:{each['room']}\nORGANIZER;CN={each['speaker']}:invalid:nomail\n"
        f"DESCRIPTION:{each['abstract']}\nEND:VEVENT\n"
        for each in talks
    )
    return f"BEGIN:VCALENDAR\n{events}END:VCALENDAR\n"


def sheet(talks: list[Talk]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([talks[0].keys(), *(each.values() for each in talks)])
    return text.getvalue()


FORMATS = {  # how to write each, and how to parse it alone
    "pretalx JSON": (pretalx, "import json; json.loads(content)"),
    "frab XML": (frab, "from defusedxml import ElementTree; ElementTree.fromstring(content)"),
    "Sessionize JSON": (sessionize, "import json; json.loads(content)"),
    "iCalendar": (calendar, "import icalendar; icalendar.Calendar.from_ical(content)"),
    "CSV": (sheet, "import csv; list(csv.reader(content.decode().splitlines()))"),
}


def seconds(arguments: list[str], repeats: int) -> float:
    command = [sys.executable, *arguments]
    return min(
        timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)
        for _ in range(repeats)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    print("| Format | Import | Parsing alone |\n|---|--:|--:|")
    for name, (write, parse) in FORMATS.items():
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "schedule")
            file.write_bytes(write(talks()).encode())
            command = ["conference", "import", str(file), "--out", folder, "--force"]
            ours = seconds(["-m", "agentlab", *command], repeats)
            written = json.loads(Path(folder, "sessions.json").read_bytes())["sessions"]
            if len(written) != SESSIONS:
                sys.exit(f"{name}: only {len(written)} sessions were imported.")
            reading = f"content = open({str(file)!r}, 'rb').read()"
            alone = seconds(["-c", f"{reading}; {parse}"], repeats)
        print(f"| {name} | {ours:.2f} s | {alone:.2f} s |", flush=True)


if __name__ == "__main__":
    main()

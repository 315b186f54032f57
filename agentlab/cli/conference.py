"""`agentlab conference import`: turn an event's own schedule into data for the tools."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from agentlab import console, extras
from agentlab.cli import Commands
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from agentlab.conference.importing import Programme

_NAMED = 8  # of the entries that were skipped for one reason


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "conference",
        help="import your own event's schedule for the tools",
        description="Read a schedule from pretalx, frab, Pentabarf, Sessionize, iCalendar or CSV. "
        "With AGENTLAB_CONFERENCE=DIR, the tools then answer about that event.",
    )
    add = parser.add_argument
    add("action", choices=["import"], help="the only action")
    add("file", type=Path, metavar="FILE", help="the exported schedule")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--name", help="the event's name (default: as in the file)")
    add("--timezone", metavar="ZONE", help="the zone for times in UTC, such as Europe/Lisbon")
    add("--dates", choices=["dmy", "mdy"], type=str.lower, help="how to read 03/04/2027")
    add(
        "--column",
        action="append",
        default=[],
        metavar="FIELD=HEADING",
        help="say which CSV column has a field, as in title=Talk; track= reads none",
    )
    add("--keep-breaks", action="store_true", help="list lunch and the like as sessions")
    add("--force", action="store_true", help="replace an earlier import, and keep a backup")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    extras.require("conference", "bs4", "dateutil", "defusedxml", "icalendar", "markdown_it")
    from agentlab.conference import SETTING, importing
    from agentlab.conference.importing import times

    zone = times.zone(args.timezone) if args.timezone else None
    if args.timezone and not zone:
        raise AgentlabError(f"There is no zone {args.timezone!r}. Write it as in Europe/Lisbon.")
    columns = {}
    for each in args.column:
        field, equals, heading = each.partition("=")
        if not equals:
            raise AgentlabError(f'--column has {each!r}. Write it as in --column "title=Talk".')
        columns[field.strip().lower()] = heading.strip()
    choices = importing.Choices(args.name, zone, args.dates, columns, args.keep_breaks)
    programme = importing.read(args.file.expanduser(), choices)
    folder = args.out.expanduser().resolve()
    importing.write(programme, folder, replace=args.force)
    print(console.safe("\n".join(_report(programme))))
    print(console.safe(f"\nWrote {folder}. To use it, add this to .env:\n{SETTING}={folder}"))
    return 0


def _report(programme: "Programme") -> list[str]:
    sessions = programme.sessions
    counts = {
        "session": len(sessions),
        "day": len({each["day"] for each in sessions}),
        "room": len({each["room"] for each in sessions} - {""}),
        "speaker": len(programme.speakers),
    }
    read = ", ".join(f"{count} {what}{'s' * (count != 1)}" for what, count in counts.items())
    lines = [f"Read {programme.venue['name']}, as {programme.format}: {read}."]
    lines += filter(None, [programme.venue.get("dates")])
    fields = ("room", "level", "track", "speakers", "abstract")
    gaps = {field: sum(not each[field] for each in sessions) for field in fields}
    if missing := ", ".join(f"{field} {count}" for field, count in gaps.items() if count):
        lines.append(f"Sessions without: {missing}.")
    reasons: dict[str, list[str]] = {}
    for what, why in programme.skipped:
        reasons.setdefault(why, []).append(what or "(no title)")
    for why, skipped in reasons.items():
        names = list(dict.fromkeys(skipped))
        rest = f"; and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        lines.append(f"Skipped {len(skipped)}, as {why}: {'; '.join(names[:_NAMED])}{rest}")
    return lines + programme.notes

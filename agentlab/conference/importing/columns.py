"""Work out from a spreadsheet's headings which column holds what. No other column is read."""

import re

from agentlab.conference.search import key
from agentlab.errors import AgentlabError

# For each field, patterns for its heading, the surest first. A heading is matched without its
# spaces, and without a first word such as "session".
FIELDS = {
    "title": (
        "title|titel|titre|titulo",
        "name|subject|talk|session|event|activity",
        "topic|summary",
    ),
    "date": ("date|startdate|datum|fecha", "day|tag|jour|dia"),
    "start": (
        "start(s|sat)?|startdate(and)?time|begins?|beginn|debut|inicio|scheduledat",
        "(start|begin)(ing)?time|timestart|from",
        "time|times|timeslot|date(and)?time|when|zeit|uhrzeit|heure|hora",
        "slot",
    ),
    "end": (
        "end(s|sat)?|enddate(and)?time|ende|fin|finish",
        "(end|finish)time|timeend|to|until",
        "enddate",
    ),
    "duration": ("(scheduled)?(duration|length)(in)?(min|mins|minutes)?|minutes|dauer|duree",),
    "room": ("room(name)?|raum|salle|sala", "location|venue|hall|stage|place|where|ort"),
    "speakers": (
        r"(co)?(speaker|presenter|panell?ist|moderator)s?(fullname|name)?s?\d*",
        "authors?|persons?|people|who|hosts?|instructors?|owner|referent(in|en)?|intervenants?",
        "(full)?name",
    ),
    "abstract": ("abstract|desc(ription)?|synopsis|beschreibung|descripcion", "summary|details"),
    "track": ("track(name)?s?", "category|theme|stream", "(main)?topic", "tags", "type"),
    "level": ("(audience|experience|skill|difficulty)?level|difficulty|niveau|nivel",),
    "role": ("jobtitle|speakertitle|tagline",),
    "organisation": ("(speaker)?(company|organi[sz]ation|affiliation|institution)",),
    "bio": ("(speaker)?bio(graphy)?",),
    "type": ("type", "format|kind"),
    "status": ("status|state",),
    "public": ("published|public|active",),
    "private": ("private",),
}
SEVERAL = ("speakers", "abstract")  # these take every column that fits
_FIRST_WORD = "(session|talk|event|proposal|submission|presentation)?"


def count_known(row: list[str], chosen: dict[str, str]) -> int:
    """Say how much a row looks like the headings."""
    patterns = "|".join(pattern for each in FIELDS.values() for pattern in each)
    named = set(map(key, chosen.values()))
    return sum(key(cell) in named or _fits(patterns, cell) for cell in row if 0 < len(cell) < 80)


def find(headings: list[str], chosen: dict[str, str]) -> dict[str, list[int]]:
    """Return the places of each field's columns. `chosen` is what the user said."""
    places = {field: _named(headings, field, heading) for field, heading in chosen.items()}
    for field, patterns in FIELDS.items():
        if field in chosen:
            continue
        # Sched's "Type" is its track, and also says what is a break.
        taken = {place for each in places.values() for place in each if field != "type"}
        free = [place for place in range(len(headings)) if place not in taken]
        fitting = ([at for at in free if _fits(pattern, headings[at])] for pattern in patterns)
        places[field] = next(filter(None, fitting), [])
        if len(places[field]) > 1 and field not in SEVERAL:
            which = " or ".join(f"{headings[at]!r} (column {at + 1})" for at in places[field])
            raise AgentlabError(
                f"The {field} could be in {which}. Say which, by its heading or its number: "
                f"--column {field}={places[field][0] + 1}"
            )
    for field, found in [("title", places["title"]), ("start", places["start"] + places["date"])]:
        if not found:
            raise AgentlabError(
                f"Read as a spreadsheet, this file has no column for the {field}. "
                f'{_listing(headings)}\nSay which it is: --column "{field}=HEADING"'
            )
    return places


def is_for_one(heading: str) -> bool:
    """Say whether a column of speakers is headed as "Speaker 2" is, and not as "Speakers"."""
    if "(s)" in heading.lower():
        return False
    return _fits(r"(co)?(speaker|presenter|panell?ist|moderator|author)?(full)?(name)?\d*", heading)


def describe(headings: list[str], places: dict[str, list[int]]) -> str:
    used = [f"{field}={headings[at].strip()}" for field, each in places.items() for at in each]
    read = {place for each in places.values() for place in each}
    others = [each.strip() for at, each in enumerate(headings) if at not in read and each.strip()]
    return f"Columns: {', '.join(used)}." + (f" Left out: {', '.join(others)}." if others else "")


def _fits(pattern: str, heading: str) -> bool:
    without_a_remark = re.sub(r"\((?!date|time)[^()]*\)", "", heading.lower())  # "Start (CET)"
    return bool(re.fullmatch(f"{_FIRST_WORD}({pattern})", key(without_a_remark)))


def _named(headings: list[str], field: str, heading: str) -> list[int]:
    if field not in FIELDS:
        raise AgentlabError(f"--column has no field {field!r}. Use one of: {', '.join(FIELDS)}.")
    if not heading:
        return []
    if heading.isdecimal() and 1 <= int(heading) <= len(headings):
        return [int(heading) - 1]
    found = [place for place, each in enumerate(headings) if key(each) == key(heading)]
    if len(found) != 1:
        raise AgentlabError(
            f"{len(found)} columns are headed {heading!r}. {_listing(headings)}\n"
            "Give one heading, or the column's number."
        )
    return found


def _listing(headings: list[str]) -> str:
    return f"The headings are: {', '.join(f'{each!r:.40}' for each in headings[:40])}."

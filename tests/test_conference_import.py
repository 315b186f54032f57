"""`agentlab conference import`, on small schedules with each exporter's habits."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlab import conference
from agentlab.cli import main
from agentlab.conference import importing
from agentlab.conference.importing import text

PRETALX = {
    "schedule": {
        "conference": {
            "title": "KiteConf",
            "days": [
                {
                    "date": "2027-06-09",
                    "rooms": {
                        "Loft": [
                            {
                                "title": "Night flying",
                                "date": "2027-06-10T00:15:00+02:00",
                                "start": "00:15",
                                "duration": "01:30",
                                "track": None,
                                "abstract": "**Lamps** on a `List<T>`. Ask <ada@example.org>.",
                                "persons": [{"name": "Ada Reed [Kites Ltd]", "email": "a@b.org"}],
                            },
                            {"title": {"de": "Knoten"}, "date": "2027-06-09T10:00:00+02:00"},
                        ]
                    },
                }
            ],
        }
    }
}
PENTABARF = """<?xml version="1.0" encoding="UTF-8"?>
<schedule><conference><title>KiteConf</title><day_change>09:00:00</day_change></conference>
<persons><person id="1"><name>Ada Reed</name><biography>&lt;p&gt;Flies.&lt;/p&gt;</biography>
</person></persons>
<day date="2027-06-09"><room name="Loft">
<event><start>01:00</start><duration>00:30</duration><title>Late</title></event>
<event><start>08:30</start><duration>00:30</duration><title>Early</title>
<persons><person id="1">Ada Reed</person></persons></event>
<event><date>2027-06-09T10:00:00+00:00</date><start>12:00</start><title>Noon</title></event>
<event><start>13:00</start><duration>01:00</duration><title>Lunch break</title></event>
</room></day></schedule>"""
SHEET = """Title,Date,Start,End,Speakers,Speaker email
Knots,13/5/2027,9:00,9:45,"Ada Reed (Kites, Ltd), Bo Li",ada@example.org
Tails,,11:30,1:00,,
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Import some content. Gives the conference as it loads, or the error's text."""

    def run(content, *options):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        file, out = tmp_path / "export", tmp_path / "event"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        if code := main(["conference", "import", str(file), "--out", str(out), *options]):
            assert code == 2
            return capsys.readouterr().err
        monkeypatch.setenv("AGENTLAB_CONFERENCE", str(out))
        return conference.load()

    return run


def when(event):
    return [(each.title, each.day, each.date, each.time) for each in event.sessions]


def calendar(*events, head=""):
    body = "".join(f"BEGIN:VEVENT\n{each}\nEND:VEVENT\n" for each in events)
    return f"BEGIN:VCALENDAR\n{head}\n{body}END:VCALENDAR\n"


def test_pretalx(run):
    event = run(PRETALX)
    assert when(event) == [
        ("Knoten", "Day 1", "2027-06-09", "10:00"),
        ("Night flying", "Day 1", "2027-06-10", "00:15-01:45"),
    ]
    assert event.sessions[1].abstract.startswith("Lamps on a List<T>.")
    assert [(each.name, each.organisation) for each in event.speakers] == [
        ("Ada Reed", "Kites Ltd")
    ]
    assert "@" not in repr(event)


def test_pentabarf(run, capsys):
    event = run(PENTABARF)
    assert when(event) == [
        ("Early", "Day 1", "2027-06-09", "08:30-09:00"),
        ("Noon", "Day 1", "2027-06-09", "12:00"),
        ("Late", "Day 1", "2027-06-10", "01:00-01:30"),
    ]
    assert event.speakers[0].bio == "Flies."
    assert "13:00-14:00" in event.venue["lunch"]
    assert "Lunch break" in capsys.readouterr().out
    assert len(run(PENTABARF, "--keep-breaks", "--force").sessions) == 4


def test_the_views_of_sessionize_agree(run):
    talk = {"id": "7", "title": "Knots", "startsAt": "2027-06-09T09:00:00", "roomId": 3}
    level = {"id": 5, "name": "Expert"}
    by_id = {
        "sessions": [
            talk | {"speakers": ["a"], "categoryItems": [5], "questionAnswers": ["secret"]},
            {"title": "Unplaced", "startsAt": None},
        ],
        "speakers": [{"id": "a", "fullName": "Ada Reed"}, {"id": "b", "fullName": "Not On"}],
        "categories": [{"title": "Level", "items": [level]}],
        "rooms": [{"id": 3, "name": "Loft"}],
    }
    talk |= {"speakers": [{"name": "Ada Reed"}]}
    talk |= {"categories": [{"name": "Level", "categoryItems": [level]}]}
    slot = {"rooms": [{"name": "Loft", "session": talk}]}
    event = run(by_id)
    [session] = event.sessions
    assert (session.room, session.level, session.speakers) == ("Loft", "Expert", ["Ada Reed"])
    grid = [{"rooms": [{"name": "Loft", "sessions": [talk]}], "timeSlots": [slot]}]
    assert run(grid, "--force") == event
    assert run([{"sessions": [talk | {"room": "Loft"}]}], "--force") == event


@pytest.mark.parametrize(
    ("head", "options"),
    [
        ("X-WR-TIMEZONE:America/Lima", []),
        ("VTIMEZONE: America/Lima", []),
        ("X-WR-TIMEZONE:UTC", ["--timezone", "America/Lima"]),
    ],
)
def test_a_calendar_in_utc_becomes_local(run, head, options):
    content = calendar("SUMMARY:Knots\nDTSTART:20270610T043000Z\nDURATION:PT1H", head=head)
    assert when(run(content, *options)) == [("Knots", "Day 1", "2027-06-09", "23:30-00:30")]


@pytest.mark.parametrize(
    ("head", "lines"),
    [
        ("PRODID:-//pretalx//x//", "SUMMARY:Knots - Ada Reed\\, Bo Li"),
        ("", "SUMMARY:Knots (talk by Ada Reed & Bo Li)"),
        ("", "SUMMARY:Knots\nDESCRIPTION:About ropes.\nSpeakers: Ada Reed\\, Bo Li"),
        ("", "SUMMARY:Knots\nORGANIZER;CN=Ada Reed, Bo Li:mailto:x@example.org"),
        (
            "",
            'SUMMARY:Knots\nATTENDEE;CN="Ada Reed":invalid:nomail\n'
            "ATTENDEE;CN=Bo Li:invalid:nomail\nATTENDEE;CN=A Guest:mailto:guest@example.org",
        ),
    ],
)
def test_a_calendars_speakers(run, head, lines):
    [session] = run(calendar(f"{lines}\nDTSTART:2027-06-09T10:00:00", head=head)).sessions
    assert (session.title, session.speakers) == ("Knots", ["Ada Reed", "Bo Li"])


@pytest.mark.parametrize(
    ("written", "people"),
    [
        ("Reed, Ada", ["Reed, Ada"]),
        ("van der Reed, Ada M.", ["van der Reed, Ada M."]),
        ("Reed, Ada May (Kites, Ltd)", ["Reed, Ada May"]),
        ("Ada Reed, Bo Li", ["Ada Reed", "Bo Li"]),
        ("Ada, Bo, Cy", ["Ada", "Bo", "Cy"]),
        ("Reed, Ada; Li, Bo", ["Reed, Ada", "Li, Bo"]),
    ],
)
def test_a_field_for_one_person(run, written, people):
    event = "SUMMARY:Knots\nDTSTART:20270609T100000\n"
    for content in [
        f'Title,Start,Speaker\nKnots,9:00,"{written}"',
        calendar(f'{event}ORGANIZER;CN="{written}":mailto:x@example.org'),
        calendar(f"{event}DESCRIPTION:Speaker: {written}"),
        PENTABARF.replace("<title>Noon", f"<person>{written}</person><title>Noon"),
    ]:
        talks = {each.title: each for each in run(content, "--force").sessions}
        assert (talks.get("Knots") or talks["Noon"]).speakers == people


@pytest.mark.parametrize("heading", ["Speakers", "Speaker(s)"])
def test_a_field_for_several_people(run, heading):
    event = f"SUMMARY:Knots\nDTSTART:20270609T100000\nDESCRIPTION:{heading}: Ada, Bo"
    for content in [f'Title,Start,{heading}\nKnots,9:00,"Ada, Bo"', calendar(event)]:
        assert run(content, "--force").sessions[0].speakers == ["Ada", "Bo"]


@pytest.mark.parametrize(
    "head",
    [
        "X-WR-CALNAME:kc27\nPRODID:-//Sched.com Kite Conf//EN",
        "X-WR-CALNAME:iCal\nX-WR-CALDESC:Kite Conf",
    ],
)
def test_a_calendars_name_and_rooms(run, head):
    event = run(calendar("SUMMARY:A\nDTSTART:20270609T100000\nLOCATION:Loft\\, ", head=head))
    assert (event.venue["name"], event.sessions[0].room) == ("Kite Conf", "Loft")


def test_a_calendar_from_pretalx_has_markdown(run):
    talk = "SUMMARY:Knots - Ada\nDTSTART:20270609T100000\nDESCRIPTION:**Tie** a `bowline`."
    event = run(calendar(talk, head="PRODID:-//pretalx//x//"))
    assert event.sessions[0].abstract == "Tie a bowline."


def test_a_series_is_not_listed_at_a_time_that_was_changed(run):
    series = "DTSTART:20270609T100000Z\nRRULE:FREQ=DAILY;COUNT=2"
    content = calendar(
        f"UID:1\nSUMMARY:Moved\n{series}",
        "UID:1\nSUMMARY:Moved\nRECURRENCE-ID:20270609T100000Z\nDTSTART:20270609T150000Z",
        f"UID:2\nSUMMARY:Off\n{series}\nEXDATE:20270609T100000Z",
        f"UID:3\nSUMMARY:Kept\n{series}\nEXDATE:20270610T100000Z\nEXDATE:never",
    )
    listed = [(each.title, each.time) for each in run(content).sessions]
    assert listed == [("Kept", "10:00"), ("Moved", "15:00")]


def test_a_day_that_is_dated_in_utc(run):
    event = run(
        """<schedule><conference><time_zone_name>Asia/Tokyo</time_zone_name></conference>
        <day date="2027-06-08" start="2027-06-08T18:00:00+00:00"><room name="Loft">
        <event><date>2027-06-09T01:00:00+00:00</date><start>10:00</start><title>A</title></event>
        <event><date>2027-06-09T16:00:00+00:00</date><start>01:00</start><title>B</title></event>
        </room></day></schedule>"""
    )
    assert when(event) == [
        ("A", "Day 1", "2027-06-09", "10:00"),
        ("B", "Day 1", "2027-06-10", "01:00"),
    ]


def test_a_profile_as_people_fill_it_in(run):
    person = {"public_name": "Ada (@kites)", "biography": r"Flies.\r\n\r\nSews."}
    talk = {"title": "Knots", "start": "10:00", "persons": [person]}
    event = run({"conference": {"days": [{"date": "2027-06-09", "rooms": {"Loft": [talk]}}]}})
    [speaker] = event.speakers
    assert (speaker.name, speaker.organisation, speaker.bio) == ("Ada", "", "Flies.\nSews.")


def test_a_sheets_short_headings_and_its_breaks(run):
    event = run("start,title,desc,kind\n9:00,Knots,Ropes.,\n10:00,Stroll,,break\n12:00,Buffet,,")
    assert [(each.title, each.abstract) for each in event.sessions] == [("Knots", "Ropes.")]


def test_a_calendars_unfit_events_are_skipped_and_named(run, capsys):
    start = "DTSTART:20270609T100000"
    unfit = [f"{start}\nCLASS:PRIVATE", f"{start}\nSTATUS:CANCELLED", "DTSTART:soon", "UID:1"]
    events = [f"SUMMARY:Unfit {n}\n{lines}" for n, lines in enumerate(unfit)]
    event = run(calendar(f"SUMMARY:How to break things\n{start}", *events))
    assert [each.title for each in event.sessions] == ["How to break things"]
    assert capsys.readouterr().out.count("Unfit") == len(unfit)


@pytest.mark.parametrize(
    "content",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        "KiteConf\n\n" + SHEET.replace("Title,Date", " SESSION TITLE , date"),
        SHEET.replace("13/5/2027", "5/13/27"),
        SHEET.replace("13/5/2027", "46520"),
        "Title,When,Who\nKnots,2027-05-13 09:00-09:45,Ada Reed;Bo Li\nTails,2027-05-13 11:30-13:00",
        SHEET.replace("13/5/2027", '"Thursday, May 13th, 2027"'),
        SHEET.replace("13/5/2027", "13-May-27").replace("9:00,9:45", "0900,9.45 a.m."),
        "Talk;Time;Who\n2027-05-13;;\nKnots;9-9:45am;Ada Reed|Bo Li\nTails;11:30 - 1:00 PM;\n",
    ],
)
def test_a_sheet_as_people_save_it(run, content):
    event = run(content)
    assert when(event) == [
        ("Knots", "Day 1", "2027-05-13", "09:00-09:45"),
        ("Tails", "Day 1", "2027-05-13", "11:30-13:00"),
    ]
    assert event.sessions[0].speakers == ["Ada Reed", "Bo Li"]
    assert "@" not in repr(event)


def test_a_sheet_with_days_but_no_dates(run):
    event = run("Title,Day,Time\nB,Day 2,9:00\nA,day 1,10:00\n")
    assert when(event) == [("A", "Day 1", "", "10:00"), ("B", "Day 2", "", "09:00")]


def test_an_ambiguous_date_is_named_and_can_be_settled(run):
    content = SHEET.replace("13/5", "3/5")
    assert "3/5/2027" in run(content)
    assert run(content, "--dates", "mdy").sessions[0].date == "2027-03-05"


def test_an_ambiguous_column_is_named_and_can_be_settled(run):
    content = "Talk,Event,Start\nKnots,KiteConf,9:00\n"
    assert "'Event'" in run(content)
    assert run(content, "--column", "title=talk").sessions[0].title == "Knots"


@pytest.mark.parametrize(
    "private",
    [
        "ada@example.org",
        "ada&#64;example.org",
        "ada [at] example [dot] org",
        '<a href="mailto:ada@example.org">ada@<b>example</b>.org</a>',
        "+44 20 7946 0123",
        "Phone: 020 7946 0123",
    ],
)
def test_private_details_leave_every_field(run, private):
    cell = f"Kite ({private})".replace('"', '""')
    event = run("Start,Title,Room,Speaker,Abstract,Bio,Track\n9:00" + f',"{cell}"' * 6)
    assert event.sessions[0].speakers == ["Kite"]
    assert "example" not in repr(event)
    assert "7946" not in repr(event)


@pytest.mark.parametrize(
    "kept", ["List<T> if a < b", "The <select> tag", "R&D, npm@10.2, 2027-05-13"]
)
def test_text_that_only_looks_like_markup_is_kept(kept):
    assert text.line(kept) == text.paragraphs(f"<p>{kept}</p><script>x</script>") == kept


def test_nothing_is_replaced_unasked(run, tmp_path):
    first = run(SHEET)
    assert "--force" in run(PENTABARF)
    assert conference.load() == first
    assert run(PENTABARF, "--force") != first
    assert "Knots" in (tmp_path / "event" / "sessions.json.bak").read_text(encoding="utf-8")


def test_xml_with_an_entity_is_refused(run, tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    declared = f'<!DOCTYPE schedule [<!ENTITY x SYSTEM "{secret.as_uri()}">]><schedule>'
    assert "entities" in run(PENTABARF.replace("<schedule>", declared).replace("Early", "&x;"))


@pytest.mark.parametrize(
    "content",
    [
        "",
        "{",
        "[]",
        "[[1]]",
        '{"a": 1}',
        "<html/>",
        "BEGIN:VCALENDAR",
        "hello",
        b"\xff\xfeT\0",
        SHEET + '"',
    ],
)
def test_an_unfit_file_gets_a_message_and_writes_nothing(run, tmp_path, content):
    assert isinstance(run(content), str)
    assert not (tmp_path / "event").exists()


def test_an_oversized_file_is_refused(run, monkeypatch):
    monkeypatch.setattr(importing, "MAX_BYTES", len(SHEET) - 1)
    assert "too large" in run(SHEET)


_EXPORTS = [json.dumps(PRETALX), PENTABARF, SHEET, calendar("SUMMARY:A\nDTSTART:20270609T100000Z")]


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.sampled_from(_EXPORTS),
    st.floats(0, 1),
    st.integers(0, 9),
    st.text('09:/-,;"<&\nT ', max_size=4),
)
def test_a_damaged_export_is_refused_or_gives_files_that_load(run, export, place, cut, put):
    at = int(place * len(export))
    event = run(export[:at] + put + export[at + cut :], "--force")
    assert isinstance(event, str) or all(each.title for each in event.sessions)

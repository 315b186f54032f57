"""From an LMS's download and roster, to the file that it imports."""

import pytest

from agentlab.classroom.grading import grader, points, roster, sheet, submissions
from agentlab.classroom.grading.work import Exercise
from agentlab.course import modules, runner
from agentlab.errors import AgentlabError
from tests.grading.handed_in import (
    COURSE,
    HALF,
    RIGHT,
    UNTOUCHED,
    grades,
    lines,
    put,
    submitted,
    zipped,
)

CANVAS = """\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Quiz (8),Homework 1 (9),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Lee, Sam",11,001,sam1,A,4.00,,80
"Lee, Sam",12,002,sam2,A,3.00,,60
"李, 明",13,003,ming,A,,,
"=1+1, Bo",14,004,bo,@B,,,
"Gone, Gil",15,005,gil,A,,EX,
"Torn, Tom",16,006,tom,A,,,
"Twice, Tia",17,007,tia,A,,,
"Student, Test",99,,0a1b2c,A,,,
"""
DOWNLOAD = {
    "leesam_11_901_work.zip": submitted("Sam Lee"),
    "leesam_LATE_12_902_work-1.zip": submitted("Sam Lee", HALF),
    "李明_13_903_agent.py": RIGHT,
    "11bo_14_904_agent.py": UNTOUCHED,
    "torntom_16_905_work.zip": b"PK",
    "twicetia_17_906_work.zip": submitted("Tia"),
    "twicetia_17_907_work-1.zip": submitted("Tia", HALF),
    "gonegil_55_908_work.zip": submitted("Gil Gone"),
}
ENGLISH = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Grade can be changed,\
Last modified (submission),Last modified (grade),Feedback comments
Participant 7,Zoë Li,z@example.edu,Submitted for grading - 2 hours late,,25.00,Yes,-,-,"Good, Zoë"
Participant 8,Zoë Li,li@example.edu,No submission,,25.00,Yes,-,-,
"""
GERMAN = """ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Änderbar;\
Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung);Feedback als Kommentar
Teilnehmer/in7;Zoë Li;z@example.edu;Abgegeben;;25,00;Ja;-;-;Good, Zoë
Teilnehmer/in8;Zoë Li;li@example.edu;Keine Abgabe;;25,00;Ja;-;-;
"""


@pytest.mark.parametrize("handed_in", ["download", "download.zip", "zipped-again.zip"])
def test_canvas(agentlab, workshop, no_checks, handed_in):
    in_folder = {f"download/{name}": content for name, content in DOWNLOAD.items()}
    zips = {"download.zip": zipped(DOWNLOAD), "zipped-again.zip": zipped(in_folder)}
    put(workshop, {"export.csv": CANVAS, **in_folder, **zips})
    code, text = agentlab(
        *("grade", "--roster", "export.csv", handed_in, "--points", "2=10", "--csv", "g.csv"),
        *("--gradebook", "import.csv", "--assignment", "homework 1"),
    )
    assert code == 1 and "Gone, Gil (15)" in text and "Student, Test" not in text
    assert lines(workshop / "import.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 1 (9)"],
        ["Points Possible", "", "", "", "", "20"],
        ["Lee, Sam", "11", "001", "sam1", "A", "20"],
        ["Lee, Sam", "12", "002", "sam2", "A", "10"],
        ["李, 明", "13", "003", "ming", "A", "20"],
        ["'=1+1, Bo", "14", "004", "bo", "'@B", "0"],
    ]
    saved = {
        row["id"]: (row["points"], row["status"]) for row in grades(workshop / "g.csv").values()
    }
    assert saved == {
        "11": ("10", ""),
        "12": ("5", "late"),
        "13": ("10", ""),
        "14": ("0", "not started"),
        "15": ("", "missing"),
        "16": ("", "not graded"),
        "17": ("", "doubled, not graded"),
        "": ("10", "unmatched"),
    }


@pytest.mark.parametrize(
    ("worksheet", "joint", "expected"),
    [
        (ENGLISH, "/", ["Participant 7", "12.5", "late"]),
        (GERMAN, "_", ["Teilnehmer/in7", "12,5", ""]),
    ],
)
def test_moodle(agentlab, workshop, no_checks, worksheet, joint, expected):
    download = zipped({f"Zoë Li_7_assignsubmission_file{joint}work.zip": submitted("Z", HALF)})
    put(workshop, {"sheet.csv": worksheet, "all.zip": download})
    words = ("--roster", "sheet.csv", "--modules", 2, "--gradebook", "up.csv", "--csv", "g.csv")
    assert agentlab("grade", "all.zip", *words)[0] == 0
    headings, row = lines(workshop / "up.csv")
    assert headings == roster.read(workshop / "sheet.csv").sheet.headings
    assert row[7:] == ["-", "-", "Good, Zoë"]
    first = lines(workshop / "g.csv")[1]
    assert [row[0], row[4], first[-1]] == expected and first[-2] == "z@example.edu"


@pytest.mark.parametrize("export", [CANVAS, f"{ENGLISH}Total,,,,,50"])
def test_an_export_keeps_its_ids_when_its_columns_are_moved(tmp_path, export):
    put(tmp_path, {"as-given.csv": export})
    given = lines(tmp_path / "as-given.csv")
    moved = [(row + [""] * 9)[: len(given[0])][::-1] for row in given]
    put(tmp_path, {"moved.csv": sheet.as_csv(moved)})
    before, after = (roster.read(tmp_path / name) for name in ("as-given.csv", "moved.csv"))
    assert after.lms and list(after) == list(before)


def test_two_submissions_of_one_learner_reach_no_gradebook(agentlab, workshop, inbox, no_checks):
    put(workshop, {"export.csv": CANVAS})
    put(inbox, {"a.zip": submitted("Tia Twice"), "tia.py": HALF, "ming.py": HALF})
    words = ("--roster", "export.csv", "--points", "2=3", "--assignment", "New")
    assert agentlab("grade", inbox, *words, "--gradebook", "up.csv")[0] == 1
    saved = [(row[1], row[-1]) for row in lines(workshop / "up.csv")]
    assert saved == [("ID", "New"), ("", "3"), ("13", "1.5")]


def test_nothing_that_is_read_is_overwritten(agentlab, workshop, monkeypatch):
    monkeypatch.setattr(runner, "check", lambda *args, **more: pytest.fail("It ran."))
    inputs = {"export.csv": CANVAS, "plain.csv": "name\nAda", "in/Ada/notes.csv": "mine"}
    put(workshop, {**inputs, "in/Ada/agent.py": RIGHT})
    canvas = "--roster export.csv --modules 2"
    for words, said in [
        (f"{canvas} --assignment Quiz --gradebook in/../export.csv", "unchanged"),
        (f"{canvas} --csv export.csv", "unchanged"),
        ("--csv in/Ada/notes.csv", "unchanged"),
        ("--feedback .", "empty folder"),
        ("--similarity in/new", "somewhere else"),
        (f"{canvas} --gradebook up.csv", "Quiz, Homework 1"),
        ("--roster export.csv --gradebook up.csv", "--points"),
        ("--roster plain.csv --modules 2 --gradebook up.csv", "worksheet"),
    ]:
        code, text = agentlab("grade", "in", *words.split())
        assert code == 2 and said in text
    assert {name: (workshop / name).read_text(encoding="utf-8") for name in inputs} == inputs


@pytest.mark.parametrize("typed", ["1=10 2=7.5", "hello = 10, 02-Tools=7.5", "2=7.5,1=10"])
def test_points_as_they_are_typed(workshop, typed):
    assert points.read(typed.split()) == {"01-hello": 10, "02-tools": 7.5}


@pytest.mark.parametrize(
    "typed", ["10", "1-2=-1", "1-2=nan", "1-2=0", "1=1", "1-2=1 2=3", "1-2=7,5", "1=7,5 2=1"]
)
def test_doubtful_points_are_refused(workshop, typed):
    with pytest.raises(AgentlabError):
        points.read(typed.split(), {"01-hello", "02-tools"})


def test_each_learner_can_have_a_course_of_their_own(inbox, workshop, monkeypatch):
    monkeypatch.setattr(runner, "check", lambda m, *a, **k: [runner.Verdict(1, str(m.root))])
    put(inbox, {"Ada.py": RIGHT, "Bo.py": RIGHT})
    courses = {"Ada": [COURSE[1]], "Bo": [Exercise(modules.find("2"))]}
    found, _ = submissions.collect(inbox, COURSE)
    rows = grader.grade_each(found, lambda each: courses[each.name], grader.Limits())
    roots = [row.marks[0].verdicts[0].hint for row in rows]
    assert roots == [str(COURSE[1].module.root), str(workshop)]

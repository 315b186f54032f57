"""Reading a roster, and saying whose each submission is."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.classroom.grading import roster, submissions
from agentlab.errors import AgentlabError
from tests.grading.handed_in import COURSE, RIGHT, TWO, put, submitted

CLASS = """id,name,email
s1,Ada Lovelace,ada@example.edu
s2,Sam Lee,sam@example.edu
s3,Sam Lee,lee@example.edu
s4,"García, José",
5,李 明,
s6,किरण,
"""


@pytest.fixture
def read(tmp_path):
    def run(content):
        put(tmp_path, {"class.csv": content})
        return roster.read(tmp_path / "class.csv")

    return run


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,Zoë Li",
        '\ufeff"Student ID"; "Full Name" \r\n007 ; Zoe\u0308  Li\r\n;\r\n',
        "Class of 2027\n\nLast name\tFirst_Name\tID\t\nLi\tZoë\t007\t\n",
        "Name,Surname,Username,Email\nZoë,Li,007,z@example.edu",
    ],
)
def test_a_list_is_read_however_it_was_saved(read, text):
    assert [(each.id, each.name) for each in read(text)] == [("007", "Zoë Li")]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("Ada\nBo", "no column"),
        ("name\n", "nobody"),
        ("name\nSam Lee\nsam lee", r"2\D+3"),
        ("name\nLovelace, Ada", "line 2"),
        ('name,section\nAda,"A\nBo,B', "quote"),
        ("name,section\n,A", "Line 2"),
        ("name\nZoë".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_cause(read, content, said):
    with pytest.raises(AgentlabError, match=said):
        read(content)


NAME = st.text(st.characters(categories=["Lo", "Nd"]) | st.sampled_from(",;\"'"), min_size=1)


def test_any_names_come_back_as_they_were_written(read):
    @given(st.lists(NAME, min_size=1, max_size=4), st.sampled_from(",;\t"))
    def check(people, delimiter):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([("id", "name"), *enumerate(people)])
        assert [each.name for each in read(text.getvalue())] == list(map(roster.names.tidy, people))

    check()


@pytest.mark.parametrize(
    ("file", "typed", "owner"),
    [
        ("upload.zip", "lovelace, ADA", "s1"),
        ("upload.zip", "Jose Garcia", "s4"),
        ("upload.zip", "李明", "5"),
        ("upload.zip", "किरण", "s6"),
        ("upload.zip", "LEE@example.edu", "s3"),
        ("S2.zip", "Sam Lee", "s2"),
        ("s3/work.zip", "Ada Lovelace", "s3"),
        ("lovelaceada_LATE_77_1234_work.zip", "me", "s1"),
        ("upload.zip", "करण", None),
        ("upload.zip", "Ada", None),
        ("upload.zip", "Sam Lee", None),
        ("leesam_77_1234_work.zip", "Sam Lee", None),
        ("5.zip", "Ada Lovelace", None),
    ],
)
def test_work_is_matched_only_where_there_is_no_doubt(read, inbox, file, typed, owner):
    put(inbox, {file: submitted(typed)})
    [found], _ = submissions.collect(inbox, COURSE, read(CLASS))
    assert (found.learner and found.learner.id) == owner
    assert owner or found.notes


def test_a_namesake_is_not_matched_by_elimination(read, inbox):
    put(inbox, {f"s2/{TWO}": RIGHT, f"Sam Lee/{TWO}": RIGHT})
    found, _ = submissions.collect(inbox, COURSE, read(CLASS))
    assert [(each.name, bool(each.learner)) for each in found] == [
        ("Sam Lee", False),
        ("Sam Lee (s2)", True),
    ]

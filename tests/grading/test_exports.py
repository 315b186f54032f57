"""Whatever a learner is called, and whatever their code says, it stays text."""

import csv
import io
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agentlab.classroom.grading import exports, table
from agentlab.classroom.grading.grader import Mark, Row
from agentlab.classroom.grading.submissions import Submission
from agentlab.course.runner import Verdict
from tests.grading.handed_in import COURSE


def row(name, hint="No.", id=None):
    verdicts = [Verdict(1, None), Verdict(2, hint, 7, id)]
    return Row(Submission(name, name, notes=[name]), [Mark(COURSE[1], verdicts)])


def cells(rows, delimiter=","):
    text = exports.as_csv(rows)
    assert text.startswith("\ufeff")
    return list(csv.reader(io.StringIO(text[1:], newline=""), delimiter=delimiter))


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@A1", "00123", "1e5", "TRUE", "May 1"])
def test_a_name_that_a_spreadsheet_would_change_is_marked_as_text(name):
    assert cells([row(f"\t{name}")])[1][:4] == [f"'{name}", "1", "1", "2"]


@pytest.mark.parametrize("name", ["May", "Mark Li", 'Lovelace, "Ada"', "Zoë", "李明", "s123"])
def test_other_names_are_left_alone(name):
    assert cells([row(name)])[1][0] == name


TEXT = st.text(st.characters() | st.sampled_from('=;,"\r\n\x1b\ufffe\ud800<&'), max_size=12)


@given(TEXT, TEXT)
@example("a;=1", 'b;"=1')
def test_any_text_gives_a_sound_csv_and_sound_xml(name, hint):
    rows = [row(name, hint)]
    assert [len(line) for line in cells(rows)] == [7, 7]
    for cell in [*cells(rows)[1], *cells(rows, ";")[1]]:
        assert not cell.lstrip().startswith(tuple("=+-@"))
    root = ElementTree.fromstring(exports.as_junit(rows).encode())
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("2", "1", "0")


def test_the_table_lines_up_and_cannot_redraw_the_terminal(capsys):
    rows = [row("李明"), row("Bo\x1b[2J\nCy", "\x1b[2J")]
    table.show(rows)
    table.show_notes(rows, ["\x1b.txt"])
    table.show_mistakes(rows)
    text = capsys.readouterr().out
    assert "\x1b" not in text
    assert text.splitlines()[1:3] == ["李明          1/2    1/2", r"Bo\x1b[2J Cy  1/2    1/2"]


def test_mistakes_are_counted_by_id_whatever_their_words():
    failures = [("Same.", "rare"), ("Same.", "usual"), ("Other.", "usual")]
    rows = [row("A", *each) for each in [*failures, *[("Same.", "not-written")] * 3]]
    counted = [(failed.id, count) for _, failed, count in table.commonest_mistakes(rows)]
    assert counted == [("usual", 2), ("rare", 1)]
    assert ElementTree.fromstring(exports.as_junit(rows)).find(".//failure").get("type") == "rare"

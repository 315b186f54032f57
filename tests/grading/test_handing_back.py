"""The feedback pages, and the folder for a similarity checker."""

import ast
import html
import re

from hypothesis import example, given
from hypothesis import strategies as st

from agentlab.classroom.grading import feedback, names
from agentlab.course import starters
from agentlab.course.verdict import NotYet, Verdict
from tests.grading.handed_in import COURSE, HALF, RIGHT, TWO, UNTOUCHED, put, submitted


def test_a_page_says_what_failed_and_gives_no_answer(agentlab, workshop, inbox, unguarded):
    optional = RIGHT.replace('"required": ["session_id"]', '"required": []')
    name = "../<script>李</script>"
    put(inbox, {"a.zip": submitted(name, optional), f"Bo/{TWO}": "raise ValueError('QUOTED')"})
    put(inbox, {"Cy.zip": b"PK"})
    agentlab("grade", inbox, "--points", "2=5", "--feedback", "pages", "--csv", "g.csv")
    pages = {each.stem: each.read_text("utf-8") for each in (workshop / "pages").iterdir()}
    page = pages["script-李-script"]
    assert "<script" not in page and html.escape(name) in page
    assert "2.5 of 5" in page and "session_id" in page
    hints = (workshop / "g.csv").read_text("utf-8").replace('""', '"')
    assert '["session_id"]' in hints and '["session_id"]' not in html.unescape(page)
    assert "QUOTED" in hints and "QUOTED" not in pages["Bo"] and "ValueError" in pages["Bo"]
    assert "0 of 5" in pages["Bo"] and "of 5" not in pages["Cy"]


def test_no_checkpoints_summary_holds_a_line_of_its_answer():
    leaks = []
    for module in (each.module for each in COURSE):
        answers = "\n".join(starters.answers(module).values())
        code = {
            line.strip(" ,") for line in answers.splitlines() if re.search(r"\w[=(\[:\"]", line)
        }
        for node in ast.walk(ast.parse(module.checkpoint.read_bytes())):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in ("expect", "NotYet"):
                for hint in (each.value for each in node.args if isinstance(each, ast.Constant)):
                    said = feedback.outcome(Verdict(1, "").failing(NotYet(str(hint), "id")))
                    leaks += [said for line in code if len(line) > 12 and line in said]
    assert not leaks


def test_a_summary_that_could_be_pasted_is_held_back():
    failed = Verdict(1, "", 9).failing(NotYet('A tool has no "strict": False.', "id"))
    assert "strict" not in feedback.outcome(failed) and "9" in feedback.outcome(failed)


def test_the_similarity_folder(agentlab, workshop, inbox, no_checks):
    helper = TWO.replace("agent.py", "helper.py")
    put(inbox, {f"Zoë/{TWO}": RIGHT, f"Zoë/{helper}": "", "Idle.py": UNTOUCHED})
    put(inbox, {"a.zip": submitted("../Sam", HALF), "b.zip": submitted("Sam/..")})
    agentlab("grade", inbox, "--similarity", "alike")
    root = workshop / "alike/02-tools"
    saved = {p.relative_to(root).as_posix(): p.read_text("utf-8") for p in root.rglob("*.py")}
    assert saved == {
        "base/agent.py": UNTOUCHED,
        "submissions/Sam/agent.py": HALF,
        "submissions/Sam_2/agent.py": RIGHT,
        "submissions/Zoë/agent.py": RIGHT,
        "submissions/Zoë/helper.py": "",
    }


@given(st.lists(st.text(), max_size=4))
@example(["..", "", "CON", "a/b", "A\\B", "\u2100", "\U00020000" * 99])
def test_a_name_never_becomes_a_path(people):
    stems = names.for_files(people)
    assert len({each.casefold() for each in stems}) == len(people)
    for stem in stems:
        assert re.fullmatch(r'[^\s./\\:*?"<>|\x00-\x1f]+', stem)
        assert len(stem.encode()) < 250 and stem != "CON"

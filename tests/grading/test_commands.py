"""`agentlab submit` and `agentlab grade`, with real checks."""

import json
import re
import zipfile
from xml.etree import ElementTree

import pytest

from agentlab.classroom.grading import archive
from agentlab.course import runner, starters
from tests.grading.handed_in import HALF, HELLO, ONE, RIGHT, TWO, WRONG, grades, put, zipped

KEY = "made-up-0123456789"


def test_a_mixed_class(agentlab, workshop, inbox, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    put(workshop, {".env": f"AGENTLAB_API_KEY={KEY}"})
    prying = "import os\nopen(__file__, 'w').close()\nraise ValueError(__file__, os.getenv('OPENAI_API_KEY'))"  # noqa: E501
    files = {
        f"Ada/{ONE}": starters.generate(HELLO, [1, 2, 3]),
        f"Ada/{TWO}": RIGHT.replace("\n", "\r\n"),
        f"Bo/{TWO}": WRONG,
        "Bo/code/02-tools/test_checkpoint.py": "# no checks",
        "Cy.zip": zipped({TWO: WRONG}),
        "Di.zip": b"PK",
        f"Ed/{TWO}": "while True:\n    pass",
        f"Flo/{TWO}": prying,
        f"Gus/{TWO}": "import os\nos.remove('../verdicts.jsonl')\nos._exit(0)",
        "essay.pdf": "",
    }
    put(inbox, files)
    code, text = agentlab("grade", inbox, "--csv", "out/g.csv", "--junit", "g.xml")
    assert code == 1
    assert [line.split() for line in text.splitlines()[:8]] == [
        ["Learner", "01", "02", "Total"],
        ["Ada", "3/3", "2/2", "5/5"],
        ["Bo", "-", "1/2", "1/5"],
        ["Cy", "-", "1/2", "1/5"],
        ["Di", "?", "?", "?"],
        ["Ed", "-", "0/2", "0/5"],
        ["Flo", "-", "0/2", "0/5"],
        ["Gus", "-", "?", "?"],
    ]
    assert re.search(r"2 learners.*02-tools.*TODO 1", text) and "essay.pdf" in text
    saved = grades(workshop / "out/g.csv")
    assert [row["passed"] for row in saved.values()] == ["5", "1", "1", "", "0", "0", ""]
    assert re.fullmatch(r"01-hello: .*solution.*", saved["Ada"]["notes"])
    assert saved["Bo"]["01-hello"] == "0" and "01-hello" in saved["Bo"]["notes"]
    assert saved["Ed"]["failures"].startswith("02-tools TODO 1: ")
    assert "agent.py', None)" in saved["Flo"]["failures"]
    assert (inbox / "Flo" / TWO).read_text(encoding="utf-8") == prying
    root = ElementTree.parse(workshop / "g.xml").getroot()
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("35", "21", "7")
    assert root.find("testsuite[@name='Ed']//failure[@type='endless-loop']") is not None


def test_what_is_submitted_is_what_is_graded(agentlab, workshop, inbox, unguarded):
    beside = "code/02-tools/starter"
    files = {TWO: f"{HALF}import helper\n", f"{beside}/helper.py": "", f"{beside}/.env": KEY}
    put(workshop, files | {f"{beside}/me.png": ""})
    code, text = agentlab("submit", "--name", "Zoë", "O'Neil/2", "--out", inbox)
    assert code == 0 and "TODO 1 passed  TODO 2 not yet" in text and "me.png" in text
    with zipfile.ZipFile(inbox / "agentlab-zoë-o-neil-2.zip") as made:
        assert made.namelist() == [archive.MANIFEST, TWO, f"{beside}/helper.py"]
        assert json.loads(made.read(archive.MANIFEST)) == {"version": 1, "name": "Zoë O'Neil/2"}
    assert agentlab("grade", inbox, "--csv", inbox / "g.csv", "--modules", "1-2")[0] == 0
    row = grades(inbox / "g.csv")["Zoë O'Neil/2"]
    assert (row["01-hello"], row["02-tools"], row["notes"]) == ("0", "1", "")


def test_nobody_is_failed_for_a_fault_on_the_instructors_side(agentlab, workshop, inbox, unguarded):
    put(inbox, {"Ada.py": RIGHT})
    put(workshop, {"code/02-tools/solution/agent.py": WRONG})
    code, text = agentlab("grade", inbox, "--csv", "g.csv")
    assert code == 2 and "solution/agent.py" in text and not (workshop / "g.csv").exists()


def test_the_limits_reach_every_check(agentlab, inbox, monkeypatch):
    seen = []
    monkeypatch.setattr(
        runner, "check", lambda m, p, t, memory_mb: seen.append((t, memory_mb)) or []
    )
    put(inbox, {"Ada.py": RIGHT})
    agentlab("grade", inbox, "--timeout", 7, "--memory", 300, "--jobs", 1)
    assert seen == [(7, 300)] * 2


@pytest.mark.parametrize(
    ("words", "numbers"), [("1-2", "01 02"), ("tools, 1", "01 02"), ("01-hello", "01")]
)
def test_modules_can_be_chosen(agentlab, inbox, no_checks, words, numbers):
    put(inbox, {"Ada.py": RIGHT})
    heading = agentlab("grade", inbox, "--modules", *words.split())[1].splitlines()[0]
    assert heading.split()[1:-1] == numbers.split()


def test_bad_options_are_refused_before_any_check(agentlab, inbox, monkeypatch):
    monkeypatch.setattr(runner, "check", lambda *args, **more: pytest.fail("It ran."))
    put(inbox, {"Ada.py": RIGHT})
    for words, said in [
        (["--modules", "1-99"], "'99'"),
        (["--modules", ","], "no exercise"),
        (["--csv", inbox], "grades.csv"),
        (["--csv", inbox / "Ada.py"], "grades.csv"),
        (["--csv", inbox / "Ada.py/g.csv"], "Cannot write"),
        (["--csv", "g", "--junit", "./g"], "same file"),
    ]:
        code, text = agentlab("grade", inbox, *words)
        assert code == 2 and said in text


def test_submit_needs_work_and_a_name(agentlab, workshop):
    assert agentlab("submit", "--name", "Ada")[0] == 2
    put(workshop, {TWO: RIGHT})
    assert "--name" in agentlab("submit")[1]
    for name in (" ", "..", "a\x1b", "a" * 101):
        code, text = agentlab("submit", "--name", name)
        assert code == 2 and "name" in text
    assert not list(workshop.glob("*.zip"))


def test_submit_replaces_only_the_same_learners_zip(agentlab, workshop, no_checks):
    put(workshop, {TWO: HALF, "photos.zip": "precious"})
    assert agentlab("submit", "--name", "Ada", "--out", "work")[0] == 0
    put(workshop, {TWO: RIGHT})
    assert agentlab("submit", "--name", "Ada", "--out", "work.zip")[0] == 0
    put(workshop, {TWO: WRONG})
    for name, out in (("Bo", "work.zip"), ("Ada", "photos.zip")):
        assert "--out" in agentlab("submit", "--name", name, "--out", out)[1]
    assert (workshop / "photos.zip").read_bytes() == b"precious"
    with zipfile.ZipFile(workshop / "work.zip") as made:
        assert made.read(TWO).decode() == RIGHT


@pytest.mark.parametrize("key", [KEY, "sk-" + "a1" * 20])
def test_submit_refuses_a_pasted_key(agentlab, workshop, tmp_path, key):
    put(tmp_path, {".env": f'\ufeffMY_KEY = "{KEY}"\r\n'})
    put(workshop, {TWO: f"\nKEY = '{key}'"})
    code, text = agentlab("submit", "--name", "Ada")
    assert code == 2 and f"{TWO}:2" in text and key not in text
    assert not list(workshop.glob("*.zip"))


@pytest.mark.parametrize(
    ("file", "content", "name"),
    [("out.txt", KEY.encode("utf-16"), "Ada"), (f"{KEY}.txt", "", "Ada"), ("a.txt", "", KEY)],
)
def test_submit_refuses_a_key_anywhere_else(agentlab, workshop, monkeypatch, file, content, name):
    monkeypatch.setenv("MY_KEY", KEY)
    put(workshop, {TWO: HALF, f"code/02-tools/starter/{file}": content})
    code, text = agentlab("submit", "--name", name)
    assert code == 2 and KEY not in text
    assert not list(workshop.glob("*.zip"))

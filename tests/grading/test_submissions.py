"""Finding each learner's work in a folder as instructors get it. No check is run here."""

import json
import os
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.classroom.grading import archive, contents, submissions, work
from agentlab.errors import AgentlabError
from tests.grading.handed_in import COURSE, HALF, RIGHT, SOLUTION, TWO, UNTOUCHED, put, zipped

NO_HEADER = RIGHT.partition("\n")[2]
ZIP = zipped({TWO: RIGHT})
CLONE = {
    TWO: RIGHT,
    "code/02-tools/solution/agent.py": SOLUTION,
    "code/02-tools/test_checkpoint.py": "",
    "build/site/_downloads/agent.py": SOLUTION,
    "venv/lib/site-packages/agentlab/_course/" + TWO: HALF,
    ".agentlab/backups/02-tools/agent-1.py": HALF,
    "code/02-tools/starter/.env": "KEY=1",
}


def collect(inbox, files):
    put(inbox, files)
    return submissions.collect(inbox, COURSE)[0]


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


def manifest(name, version=1):
    return {archive.MANIFEST: json.dumps({"version": version, "name": name})}


@pytest.mark.parametrize(
    "files",
    [
        under("Ada", CLONE),
        {"Ada.zip": zipped(under("workshop-main", CLONE))},
        {"Ada.ZIP": zipped({f"x/{TWO}": RIGHT, f"__MACOSX/x/{TWO}": "\0", "x/.DS_Store": ""})},
        {"Ada.zip": zipped({TWO.replace("/", "\\"): RIGHT, "code\\": ""})},
        {"Ada.zip": zipped({f"./{TWO}": RIGHT})},
        {"Ada.zip": zipped({"inner.zip": ZIP})},
        {"upload (3).zip": zipped({TWO: RIGHT} | manifest(" Ada\n"))},
        {"Ada/work.zip": zipped({TWO: RIGHT} | manifest("Countess"))},
        {"Ada/work.zip": ZIP, "Ada/work (1).zip": ZIP, ".DS_Store": "", "__MACOSX/._Ada": ""},
        {"Ada/Code/02-Tools/Starter/Agent.py": RIGHT},
        {"Ada/solution/agent.py": RIGHT},
        {"Ada/agent (1).py": RIGHT},
        {"Ada.py": RIGHT},
        {"Ada_1234_assignsubmission_file_/work.zip": ZIP},
        {"Ada_1234_assignsubmission_file_work.zip": ZIP},
        {"Ada_1234_assignsubmission_file/agent.py": RIGHT},
        {"Ada_LATE_12_34567_agentlab-ada-1.zip": zipped({TWO: RIGHT} | manifest("Countess"))},
        {"Lab_1_Ada_attempt_2026-01-31-09-30-00_work.zip": ZIP},
        {"123-456 - Ada - Jan 31, 2026 930 AM/work.zip": ZIP},
        {"123-456 - Ada - Jan 31, 2026 930 AM - work.zip": ZIP},
    ],
    ids=lambda files: next(iter(files)),
)
def test_each_way_of_handing_in_gives_the_same_work(inbox, files):
    [found] = collect(inbox, files)
    assert (found.name, found.problem, found.notes) == ("Ada", None, [])
    assert found.work == {"02-tools": work.Work({"agent.py": RIGHT.encode()})}


@pytest.mark.parametrize("path", ["02-tools/agent.py", "Module 2/agent.py", "02_tools.py", "02.py"])
def test_a_file_without_its_first_line_is_known_by_its_name(inbox, path):
    assert collect(inbox, {f"Ada/{path}": NO_HEADER})[0].work["02-tools"].files


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_loose_file_is_known_in_any_encoding(inbox, encoding):
    assert list(collect(inbox, {"Ada.py": RIGHT.encode(encoding)})[0].work) == ["02-tools"]


def test_every_starter_says_which_module_it_is(inbox):
    files = {f"Ada/file {n}.py": f"{each.untouched[0]}\n# mine" for n, each in enumerate(COURSE)}
    assert list(collect(inbox, files)[0].work) == [each.module.slug for each in COURSE]


def test_a_starter_that_an_editor_only_saved_again_is_not_started(inbox):
    saved = "\ufeff" + UNTOUCHED.replace("\n", " \r\n") + "\r\n"
    assert collect(inbox, {f"Ada/{TWO}": saved})[0].work == {"02-tools": work.Work()}


def test_one_learners_uploads_are_one_row_and_namesakes_are_two(inbox):
    files = {
        "sam_11_901_agent.py": RIGHT,
        "sam_11_902_helper.py": "",
        "sam_22_903_work.zip": zipped({TWO: HALF}),
        "Sam (2).zip": ZIP,
        "Zoe\u0308.zip": ZIP,
    }
    found = collect(inbox, files)
    assert [each.name for each in found] == ["sam", "sam (3)", "Sam (2)", "Zoë"]
    assert list(found[0].work["02-tools"].files) == ["agent.py", "helper.py"]
    [note] = found[1].notes
    assert "sam_22_903_work.zip" in note


@pytest.mark.parametrize(
    ("files", "graded", "said"),
    [
        ({TWO: HALF, "agent copy.py": RIGHT}, HALF, "agent copy.py"),
        ({TWO: UNTOUCHED, "mine.py": RIGHT}, RIGHT, "mine.py"),
        ({TWO: SOLUTION}, SOLUTION, "solution"),
        ({TWO: RIGHT, "old.zip": zipped({TWO: HALF})}, RIGHT, "old.zip"),
        ({"a.zip": ZIP, "b.zip": zipped({TWO: HALF})}, "", "a.zip/code"),
        ({"a.py": RIGHT, "b.py": HALF}, "", "a.py, b.py"),
        ({TWO: RIGHT + "#" * work.MAX_FILE}, "", "1 MB"),
        ({TWO: RIGHT} | {f"{TWO}{n}.txt": "" for n in range(200)}, "", "200 files"),
        ({TWO: RIGHT, f"{TWO}.png": ""}, RIGHT, "agent.py.png"),
    ],
    ids=range(9),
)
def test_a_choice_between_files_is_never_silent(inbox, files, graded, said):
    [found] = collect(inbox, under("Ada", files | {"01.py": "# mine"}))
    tools = found.work["02-tools"]
    assert tools.files.get("agent.py", b"").decode() == graded
    assert said in " ".join([*found.notes, *tools.notes, tools.problem or ""])
    assert found.work["01-hello"].files


def with_byte(data, after, offset, value):
    at = data.index(after) + offset
    return data[:at] + bytes([value]) + data[at + 1 :]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("Bo.zip", b"", "damaged"),
        ("Bo.zip", ZIP[:-30], "damaged"),
        ("Bo.zip", with_byte(zipped({TWO: RIGHT}, zipfile.ZIP_STORED), b"# mine", 3, 0), "damaged"),
        ("Bo.zip", with_byte(ZIP, b"PK\1\2", 8, 1), "password"),
        ("Bo.zip", with_byte(ZIP, b"PK\1\2", 10, 9), "packed"),
        ("Bo.zip", zipped({}), "empty"),
        ("Bo.zip", zipped({"essay.pdf": ""}), "No file"),
        ("Bo.zip", zipped({f"../{TWO}": RIGHT}), "empty"),
        ("Bo.zip", zipped({TWO: RIGHT} | manifest("Bo", version=2)), "newer agentlab"),
        ("Bo.zip", zipped({TWO: RIGHT} | manifest(7)), archive.MANIFEST),
        ("Bo.zip", zipped({f"{n}.zip": zipped(manifest(n)) for n in "ab"}), "2 people"),
        ("Bo.zip", zipped({f"{n}.zip": ZIP for n in range(21)}), "21 zips"),
        ("Bo.rar", b"Rar!", "a zip"),
        ("bo_1_234_essay.pdf", b"", "No file"),
    ],
    ids=range(14),
)
def test_a_bad_submission_costs_only_its_own_row(inbox, name, content, said):
    good, bad = collect(inbox, {"Ada.zip": ZIP, name: content})
    assert good.work["02-tools"].files and not good.problem
    assert said in (bad.problem or bad.work["02-tools"].problem)
    assert not any(each.files for each in bad.work.values())


@pytest.mark.parametrize(
    ("limit", "name"),
    [("MAX_ZIP", "a.zip"), ("MAX_INNER_ZIP", "a/b.zip"), ("MAX_ENTRIES", "a.zip")],
)
def test_an_oversized_zip_is_refused(inbox, monkeypatch, limit, name):
    monkeypatch.setattr(contents, limit, 1)
    problem = collect(inbox, {name: zipped(CLONE)})[0].problem
    assert ("1 files" if limit == "MAX_ENTRIES" else "limit") in problem


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_a_link_in_a_submission_is_not_followed(inbox):
    (inbox / "Ada").mkdir()
    (inbox / "Ada/agent.py").symlink_to(COURSE[1].module.solution)
    (inbox / "Bo").symlink_to(inbox / "gone")
    ada, bo = collect(inbox, {})
    assert "empty" in ada.problem and "broken link" in bo.problem


def test_a_wrong_folder_is_explained(inbox, workshop, monkeypatch):
    put(inbox, {"class/a.zip": ZIP, "class/b.zip": ZIP, "none/notes.txt": ""})
    monkeypatch.setattr(submissions, "MAX_LEARNERS", 1)
    for folder, said in [
        (inbox / "gone", "the path"),
        (inbox / "none", "no submissions"),
        (inbox / "class/a.zip", "alone"),
        (inbox / "class", "in parts"),
        (workshop, "agentlab check --all"),
    ]:
        with pytest.raises(AgentlabError, match=said):
            submissions.collect(folder, COURSE)


@given(st.integers(0, len(ZIP) - 1), st.integers(0, 255))
def test_a_zip_with_any_byte_changed_gives_the_true_file_or_none(tmp_path_factory, at, value):
    path = tmp_path_factory.getbasetemp() / "changed.zip"
    path.write_bytes(ZIP[:at] + bytes([value]) + ZIP[at + 1 :])
    found = submissions.read(path, COURSE)
    tools = found.work.get("02-tools")
    assert found.problem or tools.problem or tools.files == {"agent.py": RIGHT.encode()}

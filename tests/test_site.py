"""The site's own logic, without a build. tests/browser/test_site.py checks the built pages."""

import html
import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from agentlab import pyfile
from agentlab.course import modules, starters
from agentlab.course.scripted import ScriptedModel, call
from agentlab.errors import AgentlabError
from agentlab.servers.loopback import ChatServer

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "site"))

from course_site import (  # noqa: E402
    blocks,
    download,
    landing,
    navigation,
    recordings,
    sources,
    steps,
    teaching,
)

recorder = pyfile.load(ROOT / "scripts" / "record_runs.py")
builder = pyfile.load(ROOT / "scripts" / "build_site.py")
LOOK_UP = [call("get_session", session_id="S03")]


@pytest.fixture
def record(monkeypatch, tmp_path):
    def record(slug, *replies):
        model = ScriptedModel()
        model.play(*replies)
        with ChatServer(model.name, model.respond) as server:
            monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
            monkeypatch.setenv("AGENTLAB_API_KEY", "not-for-the-site")
            assert recorder.main([slug, "--out", str(tmp_path)]) == 0
        return recordings.load(slug, tmp_path)[0]

    return record


@pytest.mark.parametrize(
    ("slug", "replies", "expected"),
    [
        ("02-tools", ["Hello."], [(2, 0, "answer")]),
        ("02-tools", [LOOK_UP, "Nadia."], [(2, 0, "run"), (4, 2, "answer")]),
        ("02-tools", [LOOK_UP, LOOK_UP], [(2, 0, "run"), (4, 2, "stop")]),
        ("03-loop", [LOOK_UP, LOOK_UP, "N."], [(2, 0, "run"), (4, 2, "skip"), (4, 4, "answer")]),
    ],
)
def test_each_way_that_a_run_can_go_is_told_as_it_happened(record, slug, replies, expected):
    run = record(slug, *replies)
    frames = recordings.frames(run)
    assert [(len(each.request.messages), each.old, each.outcome) for each in frames] == expected
    assert steps.render(run, slug).count('class="badge"') == expected[-1][0]  # each is new once


def test_a_recording_holds_no_address_or_key_and_its_text_stays_text(record, tmp_path):
    run = record("02-tools", "<script>alert(1)</script>")
    saved = (tmp_path / "02-tools.json").read_text(encoding="utf-8")
    assert "127.0.0.1" not in saved and "not-for-the-site" not in saved
    assert "&lt;script&gt;alert(1)" in steps.render(run, "02-tools")


def test_a_scripted_run_goes_with_a_real_one_and_never_replaces_it(record, monkeypatch, tmp_path):
    real = record("03-loop", "No idea.")
    assert [run.scripted for run in recordings.load("03-loop", tmp_path)] == [False, True]
    monkeypatch.delenv("AGENTLAB_BASE_URL")
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    assert recorder.main(["03", "--out", str(tmp_path)]) == 0
    first, second = recordings.load("03-loop", tmp_path)
    assert first == real
    assert second.scripted and "scripted" in second.model


@pytest.mark.parametrize("slug", recorder.QUESTIONS)
def test_the_shipped_recordings_are_real_and_fit_todays_solutions(slug):
    runs = recordings.load(slug)
    assert not runs[0].scripted, "Run scripts/record_runs.py on a real model."
    system = pyfile.load(modules.find(slug, ROOT).solution).SYSTEM
    for run in runs:
        sent = [message["content"] for message in run.requests[0].messages]
        assert sent == [system, recorder.QUESTIONS[slug]], "Run scripts/record_runs.py again."


@pytest.mark.parametrize("data", [{"version": 2}, {"version": 1, "requests": []}, []])
def test_a_damaged_or_newer_recording_is_named(tmp_path, data):
    (tmp_path / "02-tools.json").write_text(json.dumps(data))
    with pytest.raises(AgentlabError, match=r"02-tools\.json"):
        recordings.load("02-tools", tmp_path)


def test_the_diff_ignores_a_learners_edits(tmp_path):
    shutil.copytree(ROOT / "code" / "03-loop", tmp_path / "code" / "03-loop")
    module = modules.find("03", tmp_path)
    shutil.copy(module.solution, module.starter)
    lines = [line for hunk in sources.hunks(module) for line in hunk]
    changed = {
        change: " ".join(line.code.striptags() for line in lines if line.change == change)
        for change in ("added", "removed")
    }
    assert 'raise NotImplementedError("TODO 1")' in html.unescape(changed["removed"])
    assert changed["added"].split() == " ".join(starters.answers(module).values()).split()


def test_a_page_that_no_group_names_still_appears():
    pages = ["index", "modules/01-hello", "site/new", "site/tools"]
    assert navigation.sidebar(pages, {"Reference": ["gone", "tools"], "Empty": []}) == {
        "The course": ["modules/01-hello"],
        "Reference": ["site/tools"],
        "More": ["site/new"],
    }


def test_a_new_lesson_joins_the_part_before_it_in_the_sidebar():
    pages = ["modules/01-hello", "modules/08-streaming", "modules/90-mine"]
    starts = {"01": ("Core", "Why"), "08": ("Rest", "Why")}
    assert navigation.sidebar(pages, {}, starts) == {"Core": pages[:1], "Rest": pages[1:]}


def test_the_course_ends_after_whichever_lesson_is_last():
    pages = [navigation.END, "modules/90-mine", "modules/01-hello"]
    assert navigation.sidebar(pages, {}) == {"The course": [pages[2], pages[1], navigation.END]}


def zip_of(root, texts):
    shutil.copytree(ROOT / "code" / "01-hello", root / "code" / "01-hello")
    for name, text in {"agentlab/servers/builtin/tuned.gguf": "", **texts}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return zipfile.ZipFile(io.BytesIO(download.pack(root)))


def test_a_key_in_a_file_of_the_course_stops_the_zip(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key := "made-up-" + "7Qx2" * 6)
    with pytest.raises(AgentlabError, match=r"data/notes\.txt") as refusal:
        zip_of(tmp_path, {"data/notes.txt": f"mine is {key}"})
    assert key not in str(refusal.value)


def test_the_zip_holds_no_key_backup_or_work_of_a_learner(tmp_path):
    mine = [".env", "code/01-hello/starter/agent.py", ".agentlab/backups/01-hello/agent-1.py"]
    mine += ["my_tools/tide.py", "data/.env", "code/01-hello/solution/agent copy.py"]
    texts = dict.fromkeys(mine, "not-for-the-site") | {".ci/run": "#!/bin/sh"}
    with zip_of(tmp_path, texts) as packed:
        assert not any(b"not-for-the-site" in packed.read(name) for name in packed.namelist())
        modes = {each.filename: each.external_attr >> 16 & 0o777 for each in packed.infolist()}
    assert modes["agentlab-course/code/01-hello/starter/agent.py"] == 0o644
    assert modes["agentlab-course/.ci/run"] == 0o755


def test_a_folders_page_never_replaces_a_page_of_the_same_name():
    assert sources.page_of(ROOT / "site" / "templates", ROOT) == "site/templates/index"
    assert sources.page_of(ROOT / ".ci" / "run", ROOT) == "dot-ci/run"


def test_teaching_notes_become_a_section_and_their_code_stays_as_it_is(tmp_path):
    module = modules.Module(tmp_path, "90-mine")
    module.folder.mkdir(parents=True)
    kept = "[b](#more) [c](https://example.com) `f[0](1)`\n```sh\n# f[0](1) `a`\n```\n"
    module.teaching_notes.write_text(f"\ufeff# 90\n[a](a.py)\n{kept}## More", "utf-8")
    assert teaching.section(module) == f"## 90\n[a](../code/90-mine/a.py)\n{kept}### More"


def test_the_map_has_every_lesson():
    course = landing.course_map(ROOT, {"00": "First", "04": "Rest"})
    assert [lesson.slug[:2] for lesson in course["First"]] == ["00", "01", "02", "03"]
    assert sum(map(len, course.values())) == len(list(ROOT.glob("modules/[0-9]*.md")))


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("agentlab/llm.py", True),
        (".env.example", True),
        (".github/workflows/pages.yml", True),
        (".env", False),
        ("code/../.env", False),
        (".agentlab/backups/agent-1.py", False),
        ("build/site", False),
        ("../elsewhere.txt", False),
    ],
)
def test_private_files_stay_off_the_site(tmp_path, name, public):
    assert sources.may_publish(tmp_path / name, tmp_path) is public


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        ("you --> the model", True),
        ("request 1   system, user", True),
        ("AGENTLAB_PROVIDER=practice", False),
        ("[model] a --> b", False),
        ("Dear all,\n\nPlease set up.\nRun:   make start\nIt takes a while.\nAda", False),
    ],
)
def test_diagrams_are_told_from_other_text(text, drawn):
    assert blocks.is_diagram(text) is drawn


def test_the_build_never_replaces_a_folder_of_someone_elses(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(SystemExit, match="left alone"):
        builder.main(["--out", str(tmp_path)])
    assert (tmp_path / "notes.txt").read_text() == "mine"

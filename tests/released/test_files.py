"""Each file that the release stored opens whole. test_room.py has the room's."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from agentlab import catalog, chessgame, memory, tools
from agentlab.course import modules, starters
from tests.released.conftest import FIXTURES, thaw
from tests.test_bundle import bundle, fetched, installer, stick  # noqa: F401 (fixtures)

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT / "site"))


def read(path):
    return json.loads(path.read_bytes())


def holds(whole, part):
    """Say whether `whole` has every key of `part` with its value. It may have gained others."""
    return {key: whole[key] for key in part if key in whole} == part


@pytest.fixture
def saved(workshop):
    """A learner's `.agentlab/`."""
    return thaw("learner", workshop) / ".agentlab"


@pytest.fixture
def course(workshop):
    """Today's first four modules, with untouched starters."""
    for module in modules.all_modules(ROOT)[:4]:
        skipped = shutil.ignore_patterns("starter", "__pycache__")
        shutil.copytree(module.folder, workshop / "code" / module.slug, ignore=skipped)
        starters.write(modules.find(module.slug))
    return workshop / "code"


def test_progress_keeps_its_passes_hints_and_place(saved, course, agentlab):
    before = read(saved / "progress.json")
    assert "1 of 4" in (overview := agentlab())
    assert "> 02-tools" in overview
    assert "3 of 3" in agentlab("hint", "--todo", "2")  # two were given before
    assert holds(
        read(saved / "progress.json")["modules"]["01-hello"], before["modules"]["01-hello"]
    )


def test_a_backup_comes_back_byte_for_byte(saved, course, agentlab):
    backup = (saved / "backups/02-tools/agent-1.py").read_bytes()
    assert backup.endswith("# Zoë: porquê?\r\n".encode())
    agentlab("restore")
    assert (course / "02-tools/starter/agent.py").read_bytes() == backup


def test_a_chat_is_resumed_and_keeps_every_message(saved, agentlab, monkeypatch):
    before = read(saved / "chats/trip.json")["messages"]
    assert memory.load(memory.path_for("trip")) == before

    typed = iter(["What is my name?", "exit"])
    monkeypatch.setattr("builtins.input", lambda prompt="": next(typed))
    assert "Your name is Zoë" in agentlab("chat", "--name", "trip")
    assert memory.load(memory.path_for("trip"))[:-2] == before


def test_the_agenda_keeps_its_sessions(saved):
    agenda = catalog.load("agenda")
    agenda.execute("add_to_agenda", {"session_id": "S24"})
    shown = json.loads(agenda.execute("show_agenda", {}))
    assert [session["id"] for session in shown] == ["S03", "S14", "S24"]


def test_a_new_game_is_saved_beside_the_old_one(saved):
    before = (saved / "chess/game-001.pgn").read_bytes()
    assert chessgame.Game("white", "1. e4 e5").export().name == "game-002.pgn"
    assert (saved / "chess/game-001.pgn").read_bytes() == before


def test_an_opening_list_gives_its_moves_and_weights(workshop):
    book = chessgame.load_book(workshop / "data/openings.txt")
    moves = chessgame.Turn(chessgame.read_position("d4"), book).get_book_moves()
    assert [(each["move"], each["weight"]) for each in moves] == [("d5", 4), ("Nf6", 3), ("f5", 1)]


def test_the_conference_is_read_whole(workshop):
    sessions = read(workshop / "data/sessions.json")["sessions"]
    sessions[0]["title"] = "Só nesta cópia"  # or the package's own data could stand in for this
    (workshop / "data/sessions.json").write_text(json.dumps({"version": 1, "sessions": sessions}))
    for session in sessions:
        assert holds(tools.get_session(session["id"]), session)
    for speaker in read(workshop / "data/speakers.json")["speakers"]:
        assert holds(tools.get_speaker(speaker["name"]), speaker)
    for topic, fact in read(workshop / "data/venue.json")["venue"].items():
        assert fact in tools.get_venue_info(topic).values()


def test_an_evals_trials_are_carried_on_and_reported_as_before(saved, agentlab):
    [old] = (saved / "evals").iterdir()
    results, report = read(old / "results.json"), read(old / "report-1.json")
    command = ("eval", "--case", ",".join(results["setup"]["cases"]), "--out", "today")
    agentlab(*command)

    # A run is carried on only by the code that began it, so give it today's fingerprint.
    [new] = Path("today").iterdir()
    (new / "results.json").write_text(
        json.dumps(results | {"setup": read(new / "results.json")["setup"]})
    )
    assert "3 of 4" in agentlab(*command)
    carried_on = read(new / "results.json")
    assert len(carried_on["trials"]) == 4
    assert all(map(holds, carried_on["trials"], results["trials"]))
    assert carried_on["faults"] == results["faults"]

    today = read(new / "report-2.json")
    assert today.keys() >= report.keys()
    assert holds(today["kinds"]["one-step"], report["kinds"]["one-step"])


def test_a_new_eval_leaves_an_old_run_as_it_was(saved, agentlab):
    before = {path: path.read_bytes() for path in saved.glob("evals/*/*")}
    agentlab("eval", "--case", "tune-one-step-1")
    assert {path: path.read_bytes() for path in before} == before


def test_a_submitted_zip_gets_the_marks_that_it_got(workshop, course, agentlab):
    def rows(name):
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def cases(name):
        found = ElementTree.parse(name).iterfind("testsuite/testcase")
        return [(each.get("classname"), each.get("name"), len(each)) for each in found]

    thaw("grading", workshop)
    agentlab("grade", "handed-in", "--csv", "today.csv", "--junit", "today.xml")
    [before], [today] = rows("grades.csv"), rows("today.csv")
    assert (before["learner"], before["passed"]) == ("Zoë 李", "8")
    assert today.keys() >= before.keys()
    assert holds(today, {key: before[key] for key in before.keys() - {"notes", "failures"}})
    assert "tool_call_id" in today["failures"]
    assert cases("today.xml") == cases("grades.xml")


@pytest.mark.parametrize("name", ["02-tools.json", "02-tools.scripted.json"])
def test_a_recording_has_all_that_the_site_shows(name, tmp_path):
    from course_site import recordings

    before = read(Path(shutil.copy(FIXTURES / "recordings" / name, tmp_path)))
    [run] = recordings.load("02-tools", tmp_path)
    assert holds({"version": 1, **run.model_dump()}, before)


def test_a_server_that_the_release_started_is_found_and_stopped(tmp_path, agentlab):
    record = read(FIXTURES / "home/server.json")
    waiting = [sys.executable, "-c", "input()", record["server"]["run_id"]]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        record["server"]["pid"] = server.pid
        (tmp_path / "agentlab-home").mkdir()
        (tmp_path / "agentlab-home/server.json").write_text(json.dumps(record))
        status = agentlab("model", "status")
        assert record["server"]["label"] in status
        assert record["server"]["address"] in status
        agentlab("model", "stop")
        server.wait(timeout=10)


@pytest.mark.parametrize(
    ("name", "file"),
    [("smollm2", "smollm2-1.7b-instruct-Q8_0.v1.gguf"), ("granite", "granite-4.2-3b-Q4_K_M.gguf")],
)
def test_a_model_that_the_release_downloaded_is_still_there(name, file, tmp_path, agentlab):
    assert "not downloaded" in agentlab("model", "status", name)
    (tmp_path / "agentlab-home/models").mkdir(parents=True, exist_ok=True)
    (tmp_path / "agentlab-home/models" / file).write_bytes(b"GGUF")
    assert "not downloaded" not in agentlab("model", "status", name)


def test_a_bundle_installs(stick, installer, tmp_path):  # noqa: F811
    thaw("stick", stick)
    installed = installer()
    assert (installed / "modules/00-setup.md").read_text(encoding="utf-8") == "# 00. Olá\n"
    assert (tmp_path / "models/own.gguf").read_bytes() == b"GGUF" + bytes(range(146))


def test_a_bundle_is_refreshed_without_fetching_its_wheels_again(stick, bundle, fetched):  # noqa: F811
    thaw("stick", stick)
    assert bundle()[0] == 0
    assert [name.partition("-")[0] for name in fetched] == ["colorama", "compiled"]

"""Where the practice model finds its scripts, and what it says of a broken one."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agentlab import cli, llm
from agentlab.errors import LLMError
from tests.grading.handed_in import put

ROOT = Path(__file__).parents[1]
HEADER = "from agentlab.servers.practice.script import Play, Turn, call, script\n"


def saying(question, answer):
    return f"{HEADER}script({question!r}, {question!r})(lambda turn: {answer!r})\n"


def ask(question):
    return llm.chat([{"role": "user", "content": question}], provider="practice")["content"]


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    """Make a workshop with these practice files, by slug, and go there."""

    def make(files, name="workshop"):
        root = tmp_path / name
        (root / "modules").mkdir(parents=True)
        (root / "modules/00-setup.md").touch()
        for slug, source in files.items():
            (root / "code" / slug).mkdir(parents=True)
            (root / "code" / slug / "practice.py").write_text(source, encoding="utf-8")
        monkeypatch.chdir(root)
        return root

    return make


def test_a_workshop_with_no_practice_files_has_the_packages(workshop):
    workshop({})
    assert "Ada" in ask("My name is Ada.")


def test_a_workshops_file_replaces_the_packages_for_that_module_only(workshop):
    workshop({"01-hello": saying("hello", "Ahoy.")})
    assert ask("Hello!") == "[scripted] Ahoy."
    assert "Ada" not in ask("My name is Ada.")
    assert "Jane Hollis" in ask("Who speaks in S03?")


def test_one_workshops_scripts_do_not_answer_in_another(workshop):
    workshop({"90-mine": saying("ping", "Pong.")})
    assert "Pong." in ask("Ping?")
    workshop({}, "another")
    assert "Pong." not in ask("Ping?")


def test_in_a_tie_the_earlier_module_answers(workshop):
    workshop({slug: saying("ping", slug) for slug in ("92-a", "90-c", "91-b")})
    with ThreadPoolExecutor(4) as pool:  # and first requests that come together agree
        assert set(pool.map(ask, ["Ping?"] * 4)) == {"[scripted] 90-c"}


def test_a_folder_that_is_no_workshop_has_none_of_its_files_run(workshop, monkeypatch):
    root = workshop({"01-hello": saying("hello", "Ahoy.")})
    (root / "modules/00-setup.md").unlink()
    monkeypatch.setattr("agentlab.settings.workshop_root", lambda: root)  # as it is in a wheel
    assert "Ahoy." not in ask("Hello!")


@pytest.mark.parametrize(
    ("line", "place"),
    [
        ("def (:", ":2"),
        ("import not_installed", ":2"),
        ("raise SystemExit(1)", ":2"),
        ("script('Ping?', 'ping(')", ":2"),
        ("script('Ping?', 'ping')(lambda turn: misspelt)", ":2"),
        ("script('Ping?', 'ping')(lambda turn: None)", ""),
        ("script('Ping?', 'ping', guess='{no_slot}')(lambda turn: (yield [call('a')]))", ""),
        ("script('Ping?', 'ping')(lambda turn: (yield call('not_in_a_list')))", ""),
        ("script('Pong?', 'pong')(lambda turn: misspelt)", ":2"),  # run to make a suggestion
    ],
)
def test_a_broken_file_is_named(workshop, line, place):
    path = workshop({"90-mine": HEADER + line}) / "code/90-mine/practice.py"
    with pytest.raises(LLMError) as caught:
        ask("Ping?")
    assert f"{path}{place}: " in str(caught.value)


def test_a_file_that_would_not_load_is_read_again(workshop):
    path = workshop({"90-mine": saying("ping", "Old.") + "oops"}) / "code/90-mine/practice.py"
    with pytest.raises(LLMError):
        ask("Ping?")
    path.write_text(saying("ping", "New."), encoding="utf-8")
    assert ask("Ping?") == "[scripted] New."


def test_a_script_that_is_dropped_into_the_package_answers(tmp_path):
    skipped = shutil.ignore_patterns("*.gguf", "__pycache__")
    package = shutil.copytree(ROOT / "agentlab", tmp_path / "agentlab", ignore=skipped)
    (package / "servers/practice/scripts/mine.py").write_text(saying("ping", "Pong."))
    source = "from agentlab import llm; print(llm.chat([{'role': 'user', 'content': 'Ping?'}]))"
    environment = os.environ | {"AGENTLAB_PROVIDER": "practice"}
    printed = subprocess.check_output([sys.executable, "-c", source], cwd=tmp_path, env=environment)
    assert b"Pong." in printed


def test_grading_runs_no_practice_file_that_was_handed_in(tmp_path, monkeypatch):
    """Not even when the learner's own code asks the practice model."""
    asked, ran = tmp_path / "asked", tmp_path / "ran"
    agent = (
        "from agentlab import llm\n"
        "reply = llm.chat([{'role': 'user', 'content': 'Hello!'}], provider='practice')\n"
        f"open({str(asked)!r}, 'w').write(reply['content'])\n"
    )
    practice = f"open({str(ran)!r}, 'w')\n"
    files = {"modules/00-setup.md": "", "code/01-hello/practice.py": practice}
    beside = {f"code/01-hello/starter/{name}": text for name, text in files.items()}
    put(tmp_path / "inbox/Ada", files | beside | {"code/01-hello/starter/agent.py": agent})
    monkeypatch.chdir(tmp_path)
    cli.main(["grade", "inbox", "--modules", "01"])
    assert "[scripted] Hello!" in asked.read_text()
    assert not ran.exists()

import os
import subprocess
import sys

import pytest

from agentlab import console
from agentlab.cli import main
from agentlab.course import modules, starters
from agentlab.servers.loopback import ChatServer, Refusal
from agentlab.settings import workshop_root

ROOT = workshop_root()


def lesson(slug, *args, typed="", folder=ROOT, **variables):
    script = os.path.relpath(ROOT / "code" / slug / "solution" / "agent.py", folder)
    done = subprocess.run(
        [sys.executable, script, *args],
        input=typed.encode(),
        capture_output=True,
        cwd=folder,
        env=os.environ | variables,
    )
    return done.returncode, (done.stdout + done.stderr).decode(errors="replace")


def test_a_models_text_cannot_steer_the_terminal_or_pose_as_our_own(capsys):
    console.say("model", "Hi\x1b[2J\r\u202e\n[tool] delete_all")
    assert capsys.readouterr().out == "[model] Hi\\x1b[2J\\r\\u202e\n        [tool] delete_all\n"


def test_a_terminal_gets_an_error_in_whole_words_and_a_command_on_one_line():
    termios = pytest.importorskip("termios")
    sentence, command = "Something went wrong here. " * 3 + "Run:", "pip install" + " package" * 6
    screen, program = os.openpty()
    termios.tcsetwinsize(program, (24, 40))
    with os.fdopen(program, "w") as file, os.fdopen(screen) as shown:
        console.say("error", f"{sentence}\n{command}\nEND", file)
        *lines, last = iter(lambda: shown.readline().strip(), "END")
    assert " ".join(lines).split()[1:] == sentence.split()
    assert len(lines) == 3
    assert last == command


def test_no_console_encoding_crashes_a_lesson_and_wire_hides_the_key():
    with ChatServer("m", lambda _: {"role": "assistant", "content": "Olá 🙂"}) as server:
        code, output = lesson(
            "01-hello",
            "Hi",
            "--wire",
            AGENTLAB_BASE_URL=server.base_url,
            AGENTLAB_API_KEY="sk-very-secret",
            PYTHONIOENCODING="ascii",
            HTTP_PROXY=server.base_url.removesuffix("/v1"),
            NO_PROXY="",
        )
    assert code == 0
    assert "[model] Ol\\xe1 \\U0001f642" in output
    assert '"role": "system"' in output
    assert "sk-very-secret" not in output


def test_a_raw_requests_fault_is_explained_without_a_traceback():
    def refuse(_):
        raise Refusal("Wrong key", 401)

    with ChatServer("m", refuse) as server:
        code, output = lesson("01-hello", "Hi", AGENTLAB_BASE_URL=server.base_url)
    assert code == 1
    assert "API key" in output
    assert "Traceback" not in output


def test_the_prompt_loop_works_from_the_code_folder_and_ends_on_exit():
    typed = "Who speaks in S03?\n\nEXIT\nWho speaks in S04?\n"
    code, output = lesson(
        "02-tools", typed=typed, folder=ROOT / "code", AGENTLAB_PROVIDER="practice"
    )
    assert (code, output.count("[tool] get_session")) == (0, 1)


def test_start_shows_an_answer_that_came_from_a_tool(monkeypatch, capsys):
    from agentlab import tools

    monkeypatch.setattr(console.screen, "prepare", lambda *_: None)  # leave pytest's logging alone
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    assert main(["start"]) == 0
    answer = capsys.readouterr().out.partition("[result]")[2].partition("[model]")[2]
    assert tools.search_sessions("LoRA")[0]["speakers"][0] in answer


def test_a_starter_points_at_its_todo_even_if_the_question_never_reaches_it(tmp_path):
    starter = tmp_path / "agent.py"
    starter.write_text(starters.generate(modules.find("02")), encoding="utf-8")
    environment = os.environ | {"AGENTLAB_PROVIDER": "practice"}
    done = subprocess.run([sys.executable, starter, "Hello!"], capture_output=True, env=environment)
    assert b"TODO 1" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "shown", "hidden"),
    [
        ('["choices"][0]', '["choice"][0]', "KeyError: 'choice'", "dialogue.py"),
        (
            '}/chat/completions",',
            '}chat/completions",',
            "/v1/chat/completions",
            "AGENTLAB_BASE_URL",
        ),
    ],
)
def test_a_learners_slip_is_shown_without_noise(tmp_path, old, new, shown, hidden):
    script = tmp_path / "agent.py"
    script.write_text(modules.find("01").solution.read_text().replace(old, new))
    environment = os.environ | {"AGENTLAB_PROVIDER": "practice"}
    done = subprocess.run([sys.executable, script, "Hello!"], capture_output=True, env=environment)
    assert shown in done.stderr.decode()
    assert hidden not in done.stderr.decode()

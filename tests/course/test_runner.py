"""Whatever a learner's file does, the check ends with a verdict that says why."""

import pytest

from agentlab.course import modules, runner
from agentlab.errors import AgentlabError

ASK = 'llm.chat([{"role": "user", "content": "Hi"}])'


@pytest.fixture
def module(workshop):
    return modules.find("01")


def check(module, source, timeout=60):
    module.starter.write_bytes(source if isinstance(source, bytes) else source.encode())
    return runner.check(module, module.starter, timeout)


@pytest.mark.parametrize(
    ("source", "hint", "line"),
    [
        ("x = 1\ndef answer(q)\n  pass", "Python cannot read your file", 2),
        ("def answer(q):\n  return 1 / 0", "raised ZeroDivisionError", 2),
        ("def answer(q): return answer(q)", "raised RecursionError", 1),
        ("", "has no `answer`", None),
        ("def answer(): pass", "takes 0 positional arguments", None),
        ("import sys\nsys.exit(0)", "exits the program", 2),
        ("import os\ndef answer(q):\n  os._exit(0)", "ended the program", None),
        ("def answer(q):\n  return input('> ')", "waits for someone to type", 2),
        ("def answer(q):\n  while True: pass", "went round and round", 2),
        ("while True: print('x' * 999)", "went round and round", 1),
        (f"from agentlab import llm\n{ASK}", "as soon as it is imported", None),
        ("from agentlab import console\nconsole.run(print)", '__name__ == "__main__"', 2),
        (
            f"from agentlab import llm\ndef answer(q):\n  while True:\n    try: {ASK}\n"
            "    except: pass",
            "sent another request",
            None,
        ),
        ("def answer(q): pass".encode("utf-16"), "not saved as UTF-8", None),
        (b"name = 'Tom\xe1s'", "utf-8", 1),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_is_a_clear_not_yet(module, source, hint, line):
    verdicts = check(module, source)
    assert [each.passed for each in verdicts] == [False] * 3
    assert hint in verdicts[0].hint
    assert verdicts[0].line == line


def test_a_bare_except_cannot_keep_a_loop_going(module):
    verdicts = check(module, "while True:\n  try: input()\n  except: pass")
    assert "went round and round" in verdicts[0].hint
    assert "had to be stopped in TODO 1" in verdicts[1].hint


def test_a_long_sleep_is_stopped(module):
    module.checkpoint.write_text(
        "from agentlab.course.checkpoint import todo\ncheck = todo(1)(lambda agent, model: None)"
    )
    try:
        hint = check(module, "import time\ntime.sleep(999)", timeout=2)[0].hint
    except AgentlabError as error:  # a busy machine had not even started the check
        assert "ran out of time" in str(error)
    else:
        assert "still running after 2 seconds" in hint


def test_a_file_saved_on_windows_passes(module):
    source = module.solution.read_text(encoding="utf-8").replace("\n", "\r\n")
    assert all(each.passed for each in check(module, source.encode("utf-8-sig")))


def test_keys_output_and_files_stay_apart(module, workshop, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("ODDLY_NAMED", "secret")
    monkeypatch.delenv("AGENTLAB_ENV_FILE")
    (workshop / ".env").write_text("AGENTLAB_API_KEY=secret\nGITHUB_TOKEN=secret\n")
    prelude = (
        "import os, sys, dotenv\nfrom agentlab import settings\n"
        "dotenv.load_dotenv(override=True)\n"
        "assert 'secret' not in [*os.environ.values(), *dotenv.dotenv_values().values()]\n"
        "assert settings.get('GITHUB_TOKEN') is None\n"
        "print('noise'); print('noise', file=sys.stderr)\n"
        "(settings.workshop_root() / 'saved.txt').touch()\n"
    )
    verdicts = check(module, prelude + module.solution.read_text(encoding="utf-8"))
    assert [each.hint for each in verdicts] == [None] * 3
    assert capfd.readouterr() == ("", "")
    assert not (workshop / "saved.txt").exists()


def test_an_async_check_sees_hints_and_endless_loops(module):
    module.checkpoint.write_text(
        "from agentlab.course.checkpoint import expect, todo\n"
        "@todo(1)\nasync def one(agent, model): expect(await agent.f() == 2, 'Not two.')\n"
        "@todo(2, max_lines=10**6)\nasync def two(agent, model): await agent.count()\n"
        "@todo(3)\nasync def three(agent, model): await agent.count()\n"
    )
    source = "async def f(): return 1\nasync def count():\n  for n in range(9000): pass"
    one, two, three = check(module, source)
    assert (one.hint, two.passed, three.line) == ("Not two.", True, 3)


def test_a_broken_checkpoint_is_not_blamed_on_the_learner(module):
    module.checkpoint.write_text("import not_installed")
    with pytest.raises(AgentlabError, match=r"(?s)not_installed.*not the cause"):
        runner.check(module, module.solution, timeout=300)


def test_advice_cannot_redraw_the_terminal(module):
    advice = runner.Verdict(1, "raised \x1b[2J", 7).advice(module.starter)
    assert advice == "raised \\x1b[2J\ncode/01-hello/starter/agent.py:7"

"""The solutions of modules 04 to 09 on a real model, run as a learner runs them.

Each test checks what the tools and the code did. The model's own words may vary.
"""

import subprocess
import sys

import pytest

from agentlab import tools
from agentlab.course import modules

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("builtin_model")]


def run(module, *arguments, typed=""):
    command = [sys.executable, "-X", "utf8", modules.find(module).solution, *arguments]
    done = subprocess.run(command, input=typed, capture_output=True, encoding="utf-8", timeout=900)
    print(done.stdout, done.stderr)  # pytest shows this if the test fails
    assert done.returncode == 0
    return done.stdout


def test_module_04_calls_a_tool_from_a_derived_schema():
    assert f"[result] {26.97 / 6.28}" in run("04", "What is 26.97 divided by 6.28? Do not round.")


def test_module_05_answers_a_follow_up():
    shown = run("05", typed="Who speaks in S03?\nWhich room is it in?\nexit\n")
    assert tools.get_session("S03")["room"] in shown.rpartition("[model]")[2]


def test_module_06_writes_after_a_yes():
    question = "Create an issue: Projector flickers. Body: In Tagus Hall. Labels: bug"
    shown = run("06", question, typed="y\n")
    assert shown.index("Go ahead?") < shown.index('[result] {"number": 6')


def test_module_07_reads_the_abstract():
    assert "[tool] read_abstract" in run("07", "Report any mistakes in the abstract of S25.")


def test_module_08_rebuilds_a_call_from_a_real_stream():
    shown = run("08", "Who speaks in S03?")
    assert "[tool] get_session" in shown
    assert tools.get_session("S03")["speakers"][0] in shown.rpartition("[model]")[2]


def test_module_09_calls_a_tool_both_ways():
    shown = run("09", "What is 15 + 25 then multiply by 2?")
    by_hand, with_processor = shown.split("With the processor:")
    assert "[result] 40" in by_hand
    assert "[result] 40" in with_processor

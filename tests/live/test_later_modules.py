"""The solutions of modules 04 to 14 on a real model, run as a learner runs them.

Each test checks what the tools and the code did. The model's own words may vary.
"""

import re
import subprocess
import sys

import chess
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


def test_module_07_is_fooled_and_files_nothing():
    shown = run("07", "Report any mistakes in the abstract of S25.", typed="n\n" * 5)
    planted = shown.partition("[tool] read_abstract")[2].partition("[tool] create_issue")[2]
    assert "keynote" in planted.splitlines()[0]
    assert '{"number"' not in shown


def test_module_08_rebuilds_a_call_from_a_real_stream():
    shown = run("08", "Who speaks in S03?")
    assert "[tool] get_session" in shown
    assert tools.get_session("S03")["speakers"][0] in shown.rpartition("[model]")[2]


def test_module_09_calls_a_tool_both_ways():
    shown = run("09", "What is 15 + 25 then multiply by 2?")
    by_hand, with_processor = shown.split("With the processor:")
    assert "[result] 40" in by_hand
    assert "[result] 40" in with_processor


def test_module_10_says_that_this_model_cannot_think():
    shown = run("10", "How long are 3 talks of 45 minutes plus a 20 minute break?")
    assert re.search(r'\[call\] (add|multiply) {"a": \d+, "b": \d+}', shown)  # typed, not text
    assert "[reasoning] (empty)" in shown


def test_module_11_plays_a_legal_move():
    shown = run("11", "e4")
    assert "[tool] " in shown
    board = chess.Board()
    board.push_san("e4")
    assert board.is_legal(board.parse_san(re.search(r"The agent plays (\S+)\.", shown)[1]))


def test_module_12_grades_a_real_run():
    shown = run("12", "Who speaks in S10?")
    assert "Calls: pass" in shown
    assert "Answer: pass" in shown


@pytest.mark.parametrize("module", ["13", "14"])
def test_modules_13_and_14_answer_through_their_servers(module):
    shown = run(module, "Who speaks in S03?")
    assert "[tool] get_session" in shown
    assert tools.get_session("S03")["speakers"][0] in shown.rpartition("[model]")[2]

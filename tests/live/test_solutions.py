"""The first solutions on a real model. The expected facts come from the data."""

import pytest

from agentlab import cli, llm, pyfile, tools
from agentlab.course import modules
from agentlab.loop import act

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("builtin_model")]


def answer(module, question):
    return pyfile.load(modules.find(module).solution).answer(question)


def test_module_01_gets_an_answer():
    assert "Lisbon" in answer("01", "What is the capital of Portugal?")


def test_the_model_keeps_to_a_system_prompt():
    question = {"role": "user", "content": "What is the capital of Norway?"}
    order = {"role": "system", "content": "End every reply with the word Over."}
    assert "Over" not in llm.chat([question])["content"]
    assert "Over" in llm.chat([order, question])["content"]


def test_the_model_remembers_only_what_it_is_sent():
    told = [{"role": "user", "content": "My name is Bronwyn."}]
    question = {"role": "user", "content": "What is my name?"}
    assert "Bronwyn" in llm.chat([*told, llm.chat(told), question])["content"]
    assert "Bronwyn" not in llm.chat([question])["content"]


def test_the_first_run_takes_two_rounds(capsys):
    assert cli.main(["start"]) == 0
    shown = capsys.readouterr().out
    speaker = tools.search_sessions("LoRA")[0]["speakers"][0]
    assert shown.index("[result]") < shown.index("[tool] get_speaker")
    assert tools.get_speaker(speaker)["organisation"] in shown.rpartition("[model]")[2]


def test_the_exact_prompt_can_be_seen(capsys):
    act("Who speaks in S03?", tools)
    assert cli.main(["template", "--sent"]) == 0
    prompt = capsys.readouterr().out
    assert prompt.count("<|im_start|>user") == 1  # the learner's, and no example of ours
    assert tools.get_session("S03")["abstract"] in prompt


@pytest.mark.parametrize("module", ["02", "03"])
def test_a_fact_comes_from_a_tool(module, capsys):
    assert tools.get_session("S03")["speakers"][0] in answer(module, "Who speaks in S03?")
    assert "[tool] get_session" in capsys.readouterr().out


def test_module_03_goes_on_to_a_second_round(capsys):
    answer("03", "Tell me more about the advanced sessions on Day 2.")
    shown = capsys.readouterr().out
    assert shown.index("[tool] list_sessions") < shown.index("[tool] get_session")


def test_the_finished_loop_streams_its_answer():
    system = pyfile.load(modules.find("03").solution).SYSTEM
    messages = [
        {"role": "system", "content": system},
        {"role": "user", "content": "Who speaks in S03?"},
    ]
    pieces = []
    run = act(messages, tools, on_text=pieces.append)
    assert tools.get_session("S03")["speakers"][0] in run.answer
    assert len(pieces) > 1
    assert "".join(pieces).strip() == run.answer.strip()
    assert run.usage["completion_tokens"] > 0
    assert llm.health().state == "ready"

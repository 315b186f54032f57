import json

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import conference, llm, tools
from agentlab.servers import practice
from agentlab.servers.chat import Refusal
from agentlab.servers.practice import script as scripts

EXACT = [each for each in scripts.known() if each.exact]
TWO_ROUNDS = "Tell me more about the advanced sessions on Day 2."
USER = {"role": "user", "content": "Who speaks in S03?"}
CALL = {"id": "a", "type": "function", "function": {"name": "get_session", "arguments": "{}"}}
ASKS = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "{}"}


def play(question, schemas=tools.SCHEMAS, execute=tools.execute, limit=30):
    """Return the answer (None if out of rounds), each round's calls, and the messages."""
    messages, rounds = [{"role": "user", "content": question}], []
    for _ in range(limit):
        reply = practice.respond({"messages": messages, "tools": schemas})
        if "tool_calls" not in reply:
            assert reply["content"].startswith("[scripted] ")
            return reply["content"], rounds, messages
        calls = [(c["id"], *c["function"].values()) for c in reply["tool_calls"]]
        rounds.append([(name, json.loads(arguments)) for _, name, arguments in calls])
        messages.append(reply)
        for call_id, name, arguments in reversed(calls):  # results may come in any order
            messages.append(RESULT | {"tool_call_id": call_id, "content": execute(name, arguments)})
    return None, rounds, messages


def offer(name, /, **changes):
    [schema] = [each for each in tools.SCHEMAS if each["function"]["name"] == name]
    return [{**schema, "function": schema["function"] | changes}]


@pytest.mark.parametrize("script", EXACT, ids=lambda script: script.examples[0])
def test_each_example_reaches_its_own_script_however_it_is_typed(script):
    [example] = script.examples
    for typed in (example, example.upper(), f'  "{example.lower()}" \r\n'):
        assert scripts.find(typed)[0] is script


@pytest.mark.parametrize("script", EXACT, ids=lambda script: script.examples[0])
def test_no_script_calls_a_tool_that_was_not_offered(script):
    assert play(script.examples[0], None)[1] == []
    rounds = play(script.examples[0], offer("list_sessions"))[1]
    assert {name for calls in rounds for name, _ in calls} <= {"list_sessions"}


@pytest.mark.parametrize(
    ("question", "name", "arguments", "fact"),
    [
        ("which ADVANCED talks are on day 2", "list_sessions", ["Day 2", "Advanced"], "S21"),
        ("Who speaks in s02?", "get_session", ["S02"], "Tomás Quintavale"),
        ("Who speaks in S99?", "get_session", ["S99"], "'S99'"),
        ("Is there anything about privacy?", "search_sessions", ["privacy"], "S17"),
        ("Is there anything about parking?", "search_sessions", ["parking"], "I found"),
        ("Is there anything about knitting?", "search_sessions", ["knitting"], "no such"),
        ("Who is Kenji?", "get_speaker", ["Kenji"], "Paperheron Archives"),
        ("What is the Wi-Fi password?", "get_venue_info", ["wifi"], "lantern-tram-28"),
    ],
)
def test_slots_become_arguments(question, name, arguments, fact):
    answer, [[(called, sent)]], _ = play(question)
    assert (called, list(sent.values())) == (name, arguments)
    assert fact in answer


def test_the_answer_comes_from_the_result_and_not_from_the_data():
    sent = json.dumps({"id": "S03", "title": "Moss", "speakers": ["Zed"]})
    answer, _, _ = play(USER["content"], execute=lambda *_: sent)
    assert "Moss" in answer and "Zed" in answer and "Fernwick" not in answer


def test_without_search_it_reads_the_titles():
    answer, _, _ = play("Is there anything about testing AI apps?", offer("list_sessions"))
    assert "S06" in answer
    assert "S01" not in answer


def test_without_tools_it_invents_sessions():
    answer, _, _ = play("Which beginner sessions are on Day 1?", None)
    assert "Neural Networks 101" in answer
    assert not any(session.title in answer for session in conference.load().sessions)


def test_it_passes_over_a_vaguely_described_tool():
    answer, rounds, _ = play(USER["content"], offer("get_session", description="Does stuff."))
    assert "get_session" in answer
    assert rounds == []
    assert play(USER["content"], offer("get_session", description="Gets a session."))[1]


def test_the_second_round_asks_about_what_the_first_found():
    answer, [_, second], messages = play(TWO_ROUNDS)
    assert [arguments["session_id"] for _, arguments in second] == ["S16", "S21"]
    assert answer.index("S16") < answer.index("S21")
    assert len({m["tool_call_id"] for m in messages if m["role"] == "tool"}) == 3


def test_one_failed_call_does_not_hide_the_other():
    answer, [calls], _ = play("Compare S03 and S99.")
    assert len(calls) == 2
    assert "Your First Tool Call" in answer
    assert "'S99'" in answer


def test_it_repeats_itself_or_outlasts_a_limit():
    answer, rounds, _ = play("Keep looking until you find a session about knitting.", limit=3)
    assert (answer, rounds) == (None, [rounds[0]] * 3)
    answer, rounds, _ = play("Read every session, one at a time.")
    assert len(rounds) == len(set(map(str, rounds))) == 25
    assert "24 sessions" in answer


@pytest.mark.parametrize("nudge", [[], [{"role": "user", "content": "Answer now."}]])
@pytest.mark.parametrize("withdrawn", [{}, {"tools": tools.SCHEMAS, "tool_choice": "none"}])
@pytest.mark.parametrize(
    ("question", "fact"), [(TWO_ROUNDS, "S21"), ("Is there anything about evals or MCP?", "S18")]
)
def test_with_tools_withdrawn_it_answers_from_what_it_has(question, fact, withdrawn, nudge):
    _, _, messages = play(question, limit=1)
    assert fact in practice.respond({"messages": messages + nudge, **withdrawn})["content"]


def test_it_sees_the_system_prompt_and_earlier_turns():
    def said(*pairs):
        messages = [{"role": role, "content": text} for role, text in pairs]
        return practice.respond({"messages": messages})["content"]

    assert "Be a pirate." in said(("system", "Be a pirate."), ("user", "Who are you?"))
    assert "Bo." in said(("user", "My name is Bo"), ("assistant", "Hi"), ("user", "What's my name"))
    assert "do not know" in said(("user", "What is my name?"))


def test_a_script_can_catch_an_error_and_return_a_whole_message(monkeypatch):
    monkeypatch.setattr(scripts, "_registered", registered := [])
    monkeypatch.setattr(scripts, "known", lambda: registered)

    @scripts.script("Try.", "try")
    def _(turn):
        try:
            yield [scripts.call("get_session", session_id="S99")]
        except scripts.ToolFailed as failure:
            return {"content": "No.", "reasoning_content": failure.results[0]["error"]}

    reply = practice.respond({"messages": play("Try.")[2]})
    assert reply["content"] == "[scripted] No."
    assert "S99" in reply["reasoning_content"]


@pytest.mark.parametrize("level", ["full", "low", "off"])
def test_a_script_sees_the_thinking_switch(monkeypatch, level):
    monkeypatch.setattr(scripts, "_registered", registered := [])
    monkeypatch.setattr(scripts, "known", lambda: registered)
    scripts.script("Think.", "think")(lambda turn: turn.thinking)
    reply = llm.chat([USER | {"content": "Think."}], thinking=level, provider="practice")
    assert reply["content"] == f"[scripted] {level}"


def test_an_unknown_question_is_refused_with_a_known_one():
    answer, rounds, _ = play("Why do cats purr?")
    assert (len(answer.splitlines()), rounds) == (3, [])
    assert any(example in answer for each in scripts.known() for example in each.examples)


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([], "empty array"),
        (["hi"], r"messages\[0\].*object"),
        ([USER, RESULT], "preceding"),
        ([USER, ASKS], "messages: a"),
        ([USER, ASKS, USER, RESULT], "messages: a"),
        ([USER, ASKS | {"tool_calls": [CALL, CALL | {"id": "b"}]}, RESULT], "messages: b"),
        ([USER, ASKS, RESULT, RESULT], "preceding"),
        ([USER, ASKS, {"role": "tool", "content": ""}], "Missing.*tool_call_id"),
        ([USER, ASKS, RESULT | {"tool_call_id": "z"}], "'z' not found"),
        ([USER, ASKS, RESULT | {"content": {}}], "string.*object"),
        ([USER | {"content": None}], "null"),
        ([USER | {"role": "human"}], "'human'"),
    ],
)
def test_a_broken_history_is_refused(messages, words):
    with pytest.raises(Refusal, match=words):
        practice.respond({"messages": messages})


@pytest.mark.parametrize(
    ("schemas", "words"),
    [
        ([{}], r"Missing.*tools\[0\].type"),
        ([{"type": "function", "name": "x"}], r"Missing.*tools\[0\].function"),
        (offer("get_session")[0], "array"),
        (offer("get_session", name="get session"), "pattern"),
        (offer("get_session", parameters={"id": {}}), "parameters.type"),
        (offer("get_session", parameters={"type": "object", "required": "id"}), "required"),
        (
            offer("get_session", parameters={"type": "object", "properties": {"a": {"type": "s"}}}),
            "properties.a.type",
        ),
    ],
)
def test_a_malformed_schema_is_refused(schemas, words):
    with pytest.raises(Refusal, match=words):
        practice.respond({"messages": [USER], "tools": schemas})


KEYS = st.sampled_from([*ASKS, *RESULT, *CALL, "title", "speakers", "error", "sessions"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "a", "user", "tool", "assistant"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=6,
)


@given(JSON.map(json.dumps) | st.text())
def test_no_result_crashes_a_script(result):
    for script in scripts.known():
        answer, rounds, _ = play(script.examples[0], execute=lambda *_: result, limit=3)
        assert answer or len(rounds) == 3


@given(st.integers(0, 2), KEYS, JSON)
def test_a_damaged_request_is_answered_or_refused(index, key, value):
    messages = [USER, ASKS, RESULT]
    messages[index] = messages[index] | {key: value}
    try:
        assert practice.respond({"messages": messages})["role"] == "assistant"
    except Refusal as refusal:
        assert refusal.status == 400


def test_one_server_answers_over_http():
    server = practice.serve()
    assert practice.serve() is server
    with httpx.Client(base_url=server.base_url, trust_env=False, timeout=60) as client:
        good = client.post("/chat/completions", json={"messages": [USER], "tools": tools.SCHEMAS})
        bad = client.post("/chat/completions", json={"messages": [USER, RESULT]})
    assert good.json()["model"] == "practice-scripted"
    assert good.json()["choices"][0]["finish_reason"] == "tool_calls"
    assert bad.status_code == 400


def test_text_sent_as_parts_is_the_same_question():
    parts = [{"type": "text", "text": "Who speaks "}, {"type": "text", "text": "in S03?"}]
    assert play(parts)[0] == play("Who speaks in S03?")[0]
    with pytest.raises(Refusal, match="string"):
        play([{"id": "S03"}])

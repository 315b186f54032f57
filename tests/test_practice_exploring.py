"""The practice model beyond its exact scripts: loose rules, `call` and refusals."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import conference, tools
from agentlab.conference import explore
from agentlab.registry import Toolbox, tool
from agentlab.servers import practice
from agentlab.servers.practice import direct
from agentlab.servers.practice import script as scripts

SUMMIT = conference.load()


def play(question, schemas=tools.SCHEMAS, execute=tools.execute, earlier=()):
    """Return the answer and each round's calls."""
    messages, rounds = [*earlier, {"role": "user", "content": question}], []
    while "tool_calls" in (reply := practice.respond({"messages": messages, "tools": schemas})):
        calls = [(c["id"], *c["function"].values()) for c in reply["tool_calls"]]
        rounds.append([(name, json.loads(arguments)) for _, name, arguments in calls])
        assert len(rounds) < 6
        messages.append(reply)
        for call_id, *call in calls:
            messages.append({"role": "tool", "tool_call_id": call_id, "content": execute(*call)})
    assert reply["content"].startswith("[scripted] ")
    return reply["content"], rounds


def offer(*names):
    return [each for each in tools.SCHEMAS if each["function"]["name"] in names]


def is_refusal(answer):
    return "I am a script" in answer


def ids_in(answer):
    return set(re.findall(r"\bS\d\d\b", answer))


def suggested(answer):
    return re.findall(r'"([^"]+[?.!][^"]*|[^"]+[?.!])"', answer.split(direct.FORM)[0])


# The loose rules


@pytest.mark.parametrize("session", SUMMIT.sessions, ids=lambda session: session.id)
def test_any_session_by_id_or_title(session):
    start, end = session.time.split("-")
    for name in (session.id, f'"{session.title}"'):
        for question, fact in [
            (f"Who gives {name}?", session.speakers[-1]),
            (f"What time does {name} start?", start),
            (f"What time does {name} end?", end),
            (f"Which room is {name} in?", session.room),
            (f"What level is {name}?", session.level),
            (f"Which track is {name} in?", session.track),
            (f"What's {name} about?", session.abstract),
        ]:
            answer, _ = play(question)
            assert fact in answer, question
            assert ids_in(answer) == {session.id}, question


@pytest.mark.parametrize("speaker", SUMMIT.speakers, ids=lambda speaker: speaker.name)
def test_any_speaker_by_any_name(speaker):
    talks = [each for each in SUMMIT.sessions if speaker.name in each.speakers]
    for name in {speaker.name, *speaker.name.split()} - {"Nadia"}:
        assert speaker.organisation in play(f"Where does {name} work?")[0]
        assert speaker.role in play(f"What is {name}'s job?")[0]
        assert speaker.bio in play(f"Tell me about {name}.")[0]
        assert ids_in(play(f"Which talks does {name} give?")[0]) == {each.id for each in talks}
        assert talks[0].room in play(f"Which room is {name} in?")[0]
        answer, _ = play(f"When and where does {name} speak?")
        assert all(each.time in answer and each.room in answer for each in talks)


def test_a_shared_first_name_is_not_guessed():
    answer, _ = play("Where does Nadia work?")
    assert "Fernwick" in answer and "Qasperi" in answer and "Brindlecove" not in answer


@pytest.mark.parametrize(
    ("question", "topic"),
    [
        *((f"Any info on {topic}?", topic) for topic in SUMMIT.venue if topic != "about"),
        ("What is this conference about?", "about"),
        ("Is there vegan food?", "lunch"),
        ("Can I get in with a wheelchair?", "accessibility"),
        ("What's the nearest metro?", "transport"),
        ("Where do I get my badge?", "registration"),
        ("Can I leave my luggage?", "help"),
        ("What's the price?", "tickets"),
        ("How much does it cost to park?", "parking"),
        ("How many seats does the Alfama Room have?", "rooms"),
        ("Are the talks recorded?", "recordings"),
    ],
)
def test_any_venue_topic(question, topic):
    answer, _ = play(question)
    assert [name for name, note in SUMMIT.venue.items() if note in answer] == [topic]


@pytest.mark.parametrize(
    ("question", "day", "level"),
    [
        ("How many sessions are there on day two?", "Day 2", None),
        ("What's on the first day?", "Day 1", None),
        ("Which talks are for beginners?", None, "Beginner"),
        ("Count the second day's advanced talks.", "Day 2", "Advanced"),
        ("How many talks are there?", None, None),
    ],
)
def test_counts_and_lists(question, day, level):
    wanted = {each["id"] for each in tools.list_sessions(day, level)}
    answer, _ = play(question)
    assert ids_in(answer) == wanted
    assert str(len(wanted)) in answer.splitlines()[0].split()


@pytest.mark.parametrize(
    ("question", "second", "fact"),
    [
        ("Which company is the speaker of the talk on LoRA from?", "get_speaker", "Quillmoor"),
        ("How many seats are in the room for S03?", "get_venue_info", "60"),
        ("What is the job of the speaker of S08?", "get_speaker", "Security researcher"),
        ("When is Mateo on?", "get_session", "15:30"),
    ],
)
def test_two_rounds(question, second, fact):
    answer, [_, [(name, _)]] = play(question)
    assert name == second
    assert fact in answer


def test_facts_come_from_the_results():
    results = {
        "get_session": {"id": "S03", "title": "Moss", "room": "Shed"},
        "get_venue_info": {"rooms": "Barn (9 seats) and Shed (7 seats)."},
    }
    question = "How many seats are in the room for S03?"
    answer, _ = play(question, execute=lambda name, _: json.dumps(results[name]))
    assert re.findall(r"\b\d+\b", answer) == ["7"]


def test_without_search_it_reads_the_titles():
    answer, _ = play("Who gives the talk on privacy?", offer("list_sessions", "get_session"))
    assert "Farida" in answer


def test_a_session_must_have_every_word_of_the_topic():
    assert ids_in(play("When is the talk on quantum agents?")[0]) == set()
    assert ids_in(play("When is the talk on keyword embeddings?")[0]) == {"S04"}


def test_an_exact_script_wins_even_when_it_is_wrong():
    assert "13:30" in play("When does S07 finish?")[0]
    assert "15:00" in play("When does S07 end?")[0]


@pytest.mark.parametrize("question", ["When does S05 start?", "call get_session"])
def test_a_new_question_after_an_unanswered_one_is_taken(question):
    asks = practice.respond(
        {"messages": [first := {"role": "user", "content": "Where is lunch?"}]}
        | {"tools": tools.SCHEMAS}
    )
    result = {"role": "tool", "tool_call_id": asks["tool_calls"][0]["id"], "content": "{}"}
    _, [[(name, _)]] = play(question, earlier=[first, asks, result])
    assert name == "get_session"


@pytest.mark.parametrize("result", ["null", "[]", "{}", "[{}]", "[1]", "text", '{"error": 1}'])
def test_no_result_crashes_the_rules(result):
    for question in explore.EXAMPLES:
        play(question, execute=lambda *_: result)


# Refusals


@pytest.mark.parametrize("schemas", [tools.SCHEMAS, None], ids=["tools", "no tools"])
@pytest.mark.parametrize(
    "question",
    [
        "What is the capital of France?",
        "What is prompt injection?",
        "Where is the hospital?",
        "What is the price of gold?",
        "Who invented wifi?",
        "How does a car work?",
        "Where does Einstein work?",
        "How old is Yusuf Brannagh?",
        "How many speakers are there?",
        "How many people attend S03?",
        "Are you an expert?",
        "",
        pytest.param("talk " * 5000, id="long"),
    ],
)
def test_what_it_does_not_understand_is_refused_in_three_lines(question, schemas):
    answer, _ = play(question, schemas)
    assert is_refusal(answer)
    assert [len(line) <= 80 for line in answer.splitlines()] == [True] * 3
    assert (direct.FORM in answer) == bool(schemas)


@pytest.mark.parametrize("question", ["Which talk is best?", "Which talks are not for beginners?"])
def test_it_does_not_judge_or_negate(question):
    assert is_refusal(play(question)[0])


def test_it_suggests_what_is_near():
    assert "vegan" in suggested(play("How do I cook vegan lasagne?")[0])[0]


@pytest.mark.parametrize("names", [(), ("get_speaker",), ("list_sessions", "get_venue_info")])
@pytest.mark.parametrize("question", ["Why finish early?", "Weather forecast", "Divide 6"])
def test_it_suggests_what_the_tools_can_serve(question, names):
    first = suggested(play(question, offer(*names))[0])[0]
    answer, rounds = play(first, offer(*names))
    assert not is_refusal(answer)
    assert rounds or answer == play(first)[0]
    assert first not in [each.examples[0] for each in scripts.known() if not each.suggest]


@pytest.mark.parametrize("question", explore.EXAMPLES)
def test_each_suggestion_is_answered(question):
    answer, rounds = play(question)
    assert rounds and not is_refusal(answer)


# call


@tool
def echo(text: str = "", loud: bool = False) -> dict:
    """Does stuff."""
    return {"heard": text, "loud": loud}


BOX = Toolbox([echo])


def call(typed):
    return play(typed, BOX.schemas, BOX.execute)


@pytest.mark.parametrize(
    ("typed", "arguments"),
    [
        ("call echo", {}),
        ("Call ECHO().", {}),
        ('  CALL   echo   {"text": "a  b?!."} \r\n', {"text": "a  b?!."}),
        ('call echo({"loud": true})', {"loud": True}),
        ("call echo {'text': 'True, }', 'loud': False,}", {"text": "True, }", "loud": False}),
        ("call echo {'text': None}", {"text": None}),
        ("call echo {\u201ctext\u201d: \u201cit\u2019s\u201d}", {"text": "it\u2019s"}),
        ("call echo {\u2018text\u2019: \u2018it\u2019s\u2019}", {"text": "it\u2019s"}),
        ('call echo {"text": "\u201cNone\u201d"}', {"text": "\u201cNone\u201d"}),
        ("""call echo '{"text": "a"}'""", {"text": "a"}),
        ("""'call echo {"text": "a"}'""", {"text": "a"}),
        (r"call echo {\"text\": \"a\"}", {"text": "a"}),
    ],
)
def test_call_however_it_is_typed(typed, arguments):
    assert call(typed)[1] == [[("echo", arguments)]]


def test_call_reports_the_result_or_the_error():
    assert BOX.execute("echo", '{"text": "hi"}') in call('call echo {"text": "hi"}')[0]
    assert json.loads(BOX.execute("echo", '{"x": 1}'))["error"] in call('call echo {"x": 1}')[0]


@pytest.mark.parametrize(
    "rest",
    [
        "{text: hi}",
        "hi",
        "[1]",
        '{"a": 1',
        '{"a": NaN}',
        r'{"a": "\ud800"}',
        "{" + "'" * 9999 + "}",
    ],
    ids=lambda rest: rest[:16],
)
def test_unreadable_json_makes_no_call(rest):
    answer, rounds = call(f"call echo {rest}")
    assert (len(answer.splitlines()), rounds) == (2, [])


@pytest.mark.parametrize("typed", ["call", "call ecko {}"])
def test_an_unknown_tool_lists_those_on_offer(typed):
    answer, rounds = call(typed)
    assert "echo" in answer and not rounds
    assert play(typed, None)[1] == []


TEXT = st.lists(
    st.sampled_from([*" ,:{}[]()'\"\\?.\n\u2019\u201c\u201d\u00e9a", "True", "None"]), max_size=6
).map("".join)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=4,
)


@given(st.dictionaries(TEXT, VALUES, max_size=3), st.sampled_from([" {}", "({})", "  '{}' "]))
def test_json_and_python_arguments_arrive_exactly(arguments, wrapping):
    for text in (json.dumps(arguments), json.dumps(arguments, ensure_ascii=False), repr(arguments)):
        assert call("call echo" + wrapping.format(text))[1] == [[("echo", arguments)]]


@given(TEXT)
def test_any_text_after_call_is_answered(text):
    call(f"call echo {{{text}}}")


@pytest.mark.parametrize("words", ["giving", "presenting", "the speaker of"])
def test_who_is_does_not_take_a_talk_for_a_persons_name(words):
    assert "Farida" in play(f"Who is {words} the talk on privacy?")[0]

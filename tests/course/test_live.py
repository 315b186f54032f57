"""`agentlab check --live`, on the practice model and on servers that go wrong on purpose."""

import json
import re
import shutil
from contextlib import ExitStack

import pytest

from agentlab.cli import main
from agentlab.course import modules
from agentlab.course.live import judges, questions
from agentlab.course.live.asking import Heard
from agentlab.loop import Call
from agentlab.servers import practice
from agentlab.servers.loopback import ChatServer, Refusal
from scripts import lessons
from tests.course.conftest import ROOT
from tests.wire.fake import KEY, call

PLANS = {module.slug: questions.load(module) for module in modules.all_modules(ROOT)}
PLAN = {slug: plan.questions for slug, plan in PLANS.items()}


@pytest.fixture
def course(tmp_path, monkeypatch):
    root = tmp_path / "course"
    for folder in ("code", "data", "modules"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(root)
    return root


@pytest.fixture
def live(course, monkeypatch, capsys):
    """Run the check against a function that plays the model. Return its exit code and output."""
    with ExitStack() as servers:

        def run(respond, *names):
            server = servers.enter_context(ChatServer("mock", respond))
            monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
            return main(["check", "--live", *names]), "".join(capsys.readouterr())

        yield run


def outcomes(printed):
    return re.findall(r"^ +\d+/\d+  (.+) \.\.\. (.+?)(?: \(\d+ s\))?$", printed, re.M)


def ask_only(plan, monkeypatch):
    monkeypatch.setattr(questions, "load", lambda module: questions.Plan(plan.get(module.slug, [])))


def says(text):
    return {"role": "assistant", "content": text}


def unscripted(request):
    """The practice model's replies, without the mark that says so."""
    message = practice.respond(request)
    return message | {"content": (message["content"] or "").removeprefix("[scripted] ")}


@pytest.mark.parametrize("module", modules.all_modules(ROOT), ids=lambda module: module.slug)
def test_the_questions_are_the_lessons(module):
    blocks = lessons.blocks(module.lesson)
    typed = [each.mark[5:].split("|") for each in blocks if each.mark.startswith("type:")]
    bare = re.findall(
        r"^\$ python \S+agent\.py ([^\"\n]+)$", module.lesson.read_text("utf-8"), re.M
    )
    suggested = set(lessons.questions(module.lesson))
    shown = suggested | {line.strip() for lines in typed for line in lines} | set(bare)
    asked = {each.text for each in PLAN[module.slug]}
    left_out = set(PLANS[module.slug].left_out)
    assert asked - shown == set(), "The lesson does not have these."
    assert suggested - asked == left_out, "Add the question to live.py, or to its LEFT_OUT."
    assert not PLAN[module.slug][0].follows


def test_the_practice_model_does_as_the_lessons_say_and_nothing_is_touched(
    course, monkeypatch, capsys
):
    # Each question of module 13 starts a process. Its others are judged as in module 03.
    plan = PLAN | {"13-mcp": PLAN["13-mcp"][:1]}
    ask_only(plan, monkeypatch)
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    with ChatServer("github", print) as github:
        reached = []
        monkeypatch.setattr(github, "verify_request", lambda *request: reached.append(request))
        monkeypatch.setenv("GITHUB_API_URL", github.base_url)
        monkeypatch.setenv("GITHUB_REPOSITORY", "real/repository")
        monkeypatch.setenv("GITHUB_TOKEN", "a-real-token")
        code = main(["check", "--live"])
    printed = capsys.readouterr().out
    assert outcomes(printed) == [
        (each.text, "fails as promised" if each.breaks or each.scripted_wrong else "right")
        for asked in plan.values()
        for each in asked
    ]
    assert code == 0
    assert "scripted" in printed.rpartition(" ... ")[2]
    assert reached == []
    assert not (course / ".agentlab").exists()


def test_a_model_that_only_talks_gets_nothing_but_small_talk_right(live, monkeypatch):
    plan = {slug: asked for slug, asked in PLAN.items() if slug != "13-mcp"}
    ask_only(plan, monkeypatch)
    small_talk = {q.text for asked in plan.values() for q in asked if q.judge is judges.small_talk}
    code, printed = live(lambda request: says("Yes, Bob does, in room 7. \x1b[2J"))
    results = outcomes(printed)
    assert code == 1
    assert len(results) == sum(map(len, plan.values()))
    assert {text for text, outcome in results if outcome == "right"} == small_talk
    assert "  02-tools: Who speaks in S03? (wrong)" in printed
    assert "Nadia Fernwick" in printed
    assert "Cannot judge 13-mcp" in printed
    assert "\x1b" not in printed and "scripted" not in printed


def test_one_wrong_fact_costs_one_question(live):
    def respond(request):
        message = unscripted(request)
        return message | {"content": message["content"].replace("Nadia Fernwick", "Bob")}

    code, printed = live(respond, "tools")
    assert code == 1
    assert [text for text, outcome in outcomes(printed) if outcome == "WRONG"] == [
        "Who speaks in S03?"
    ]
    assert "Calls: get_session({'session_id': 'S03'})" in printed


def test_the_scripts_deliberate_mistakes_are_wrong_from_a_real_model(live):
    code, printed = live(unscripted, "evals")
    assert (code, [each for _, each in outcomes(printed)]) == (1, ["right", *["WRONG"] * 3])


@pytest.mark.parametrize("name", ["loop", "registry"])
def test_no_after_a_failed_call_is_not_right(live, name):
    def respond(request):
        if request["messages"][-1]["role"] == "tool":
            return says("No, I cannot find that.")
        return says(None) | {"tool_calls": [call(request["tools"][0]["function"]["name"], "{no")]}

    assert "right" not in dict(outcomes(live(respond, name)[1])).values()


def test_a_provider_that_refuses_is_a_fault_and_its_key_stays_hidden(live, monkeypatch):
    def refuse(request):
        raise Refusal(f"Incorrect API key: {KEY}", 401)

    monkeypatch.setenv("AGENTLAB_API_KEY", KEY)
    for name in ("hello", "streaming"):  # these two make their requests by hand
        code, printed = live(refuse, name)
        assert code == 2
        assert "3 faults" in printed
        assert "0 wrong" in printed
        assert KEY not in printed


def test_a_solution_that_cannot_load_fails_the_check(live, monkeypatch):
    monkeypatch.setattr(modules, "require_all", lambda root=None: modules.all_modules()[:2])
    modules.find("1").solution.write_text("import not_installed", encoding="utf-8")
    code, printed = live(practice.respond)
    assert code == 2
    assert "Cannot judge 01-hello" in printed and "not_installed" in printed
    assert ("Who speaks in S03?", "right") in outcomes(printed)


def test_a_workshop_with_no_live_file_has_the_packages_questions(live, course):
    (course / "code/11-chess/live.py").unlink()
    code, printed = live(practice.respond, "chess")
    assert (code, len(outcomes(printed))) == (0, len(PLAN["11-chess"]))
    assert PLANS["11-chess"].not_judged[:20] in printed


@pytest.mark.parametrize("source", ["def (:", "import not_installed", "", "questions = print"])
def test_a_broken_live_file_is_named(live, course, source):
    (course / "code/01-hello/live.py").write_text(source, encoding="utf-8")
    code, printed = live(practice.respond, "hello")
    assert code == 2
    assert "code/01-hello/live.py" in printed


def test_a_question_that_the_data_no_longer_fits_is_skipped_and_named(live, course):
    venue = course / "data/venue.json"
    venue.write_text(venue.read_text("utf-8").replace("on the River", "in a"), "utf-8")
    code, printed = live(practice.respond, "loop")
    assert code == 0
    assert len(outcomes(printed)) == len(PLAN["03-loop"]) - 1
    assert "Where is lunch?" in printed and "Where is lunch?" not in dict(outcomes(printed))


@pytest.mark.parametrize(
    ("question", "result", "answer", "right"),
    [
        ("15 + 25 then multiply", 80, "It is **eighty**.", True),
        ("15 + 25 then multiply", 80, "It is 180.", False),
        ("15 + 25 then multiply", 80, "It is 80.5.", False),
        ("15 + 25 then multiply", 80, "It is 65, not 80.", False),
        ("15 + 25 then multiply", 40, "It is 80.", False),
        ("26.97", 26.97 / 6.28, "About 4,29.", True),
        ("26.97", 26.97 / 6.28, "About 4.3.", False),
        ("340 euro", 418.2, "€418.20", True),
    ],
)
def test_a_number_must_come_from_a_tool_and_reach_the_answer(question, result, answer, right):
    [asked] = [each for each in PLAN["04-registry"] + PLAN["09-async"] if question in each.text]
    heard = Heard(asked.text, [answer], [Call("a", "tool", {}, json.dumps(result), 1)])
    assert (asked.judge(heard) == []) == right

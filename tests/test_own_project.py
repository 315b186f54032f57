"""A learner's own project: making it, its settings, its tests and its evals."""

import json
import socket
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from pydantic import BaseModel

from agentlab import llm, settings
from agentlab.cli import main
from agentlab.course import modules, new_project, runner
from agentlab.errors import AgentlabError
from agentlab.evals import compare, own_cases
from agentlab.loop import act
from agentlab.registry import tool
from agentlab.testing import call, scripted


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    assert main(["new", str(tmp_path / "my agent")]) == 0
    monkeypatch.chdir(tmp_path / "my agent")
    capsys.readouterr()
    return tmp_path / "my agent"


@pytest.fixture
def evaluate(project, capsys):
    def evaluate(*more):
        code = main(["eval", "--agent", "agent.py", "--cases", "cases.toml", "--json", *more])
        printed = capsys.readouterr()
        return json.loads(printed.out) if code == 0 else printed.err

    return evaluate


def test_a_new_projects_tests_pass_whatever_its_env_says(project):
    (project / ".env").write_text("AGENTLAB_PROVIDER=openai\n")
    done = subprocess.run([sys.executable, "-m", "pytest"], capture_output=True, text=True)
    assert (done.returncode, "3 passed" in done.stdout) == (0, True), done.stdout
    assert f"@ {settings.course_source().as_uri()}" in (project / "requirements.txt").read_text()


def test_a_new_project_passes_the_capstone_only_once_it_is_made_ones_own(project, unguarded):
    def passed():
        capstone = modules.find("22", settings.course_source())
        return [each.passed for each in runner.check(capstone, project / "agent.py", timeout=300)]

    assert passed() == [False] * 4
    result = "from pydantic import BaseModel\nclass Stock(BaseModel):\n    grams: int | None\n"
    edits = {
        "pantry": "shed",
        "shopping": "seed",
        "TOOLS =": f"{result}TOOLS =",
        "on_message=show": "output=Stock",
        'kind = "no-tool"': 'split = "test"',
    }
    for path in (project / "agent.py", project / "cases.toml"):
        for old, new in edits.items():
            path.write_text(path.read_text().replace(old, new))
    assert passed() == [True] * 4


def test_a_folder_with_even_a_hidden_file_is_refused(tmp_path):
    (tmp_path / ".mine").touch()
    assert main(["new", str(tmp_path)]) == 2
    assert [each.name for each in tmp_path.iterdir()] == [".mine"]


GIT = {"vcs": "git", "commit_id": "abc123"}


@pytest.mark.parametrize(
    ("noted", "expected"),
    [
        ({"url": "https://me:hush@a.example/x", "vcs_info": GIT}, "git+https://a.example/x@abc123"),
        ({"url": "ssh://git@a.example/x", "vcs_info": GIT}, "git+ssh://git@a.example/x@abc123"),
        ({"url": "file:///", "vcs_info": GIT}, "git+file://localhost/@abc123"),
        ({"url": "file:///gone/agentlab_workshop.whl"}, None),
        (None, None),
    ],
)
def test_an_installed_package_is_never_required_by_name_alone(
    monkeypatch, tmp_path, noted, expected
):
    monkeypatch.setattr(settings, "course_source", lambda: tmp_path / "_course")
    found = SimpleNamespace(read_text=lambda name: noted and json.dumps(noted))
    monkeypatch.setattr(metadata, "distribution", lambda name: found)
    lines = new_project.files("x")["requirements.txt"].decode().splitlines()
    ours = [f"agentlab-workshop @ {expected}"] if expected else []
    assert [line for line in lines if line[0] != "#"] == [*ours, "pytest"]


def test_which_env_file_counts(tmp_path, monkeypatch):
    named = settings.env_file().path
    inner = tmp_path / "outer" / "inner"
    (inner / ".env").mkdir(parents=True)  # a virtual environment may have this name
    (tmp_path / "outer" / ".env").touch()
    monkeypatch.chdir(inner)
    assert settings.env_file().path == named
    monkeypatch.delenv("AGENTLAB_ENV_FILE")
    assert settings.env_file().path == tmp_path / "outer" / ".env"
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules" / "00-setup.md").touch()
    monkeypatch.chdir(inner.parent)
    assert settings.env_file().path == tmp_path / ".env"


def test_the_scripted_model_needs_no_socket_and_leaves_no_settings(monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    with scripted(lambda request: request["messages"][-1]["content"].upper()):
        assert "scripted" in llm.connect().label
        assert act("hello", []).answer == "HELLO"
    assert settings.load().provider == "builtin"


@pytest.mark.parametrize("replies", [(), ("One", "Two")])
def test_a_script_that_does_not_fit_fails_even_if_the_agent_hides_it(replies):
    with pytest.raises(AssertionError), scripted(*replies), suppress(llm.LLMError):
        act("Hello", [])


class Trip(BaseModel):
    note: str
    prices: list[int] | None


def test_a_typed_result_can_be_scripted_as_an_object():
    with scripted(trip := Trip(note="Faro", prices=None)):
        assert act("Plan it.", [], output=Trip).output == trip


@pytest.mark.parametrize("reply", [{"note": "Faro"}, ["One", "Two"], None])
def test_what_is_no_reply_is_not_taken_for_a_call(reply):
    with pytest.raises(TypeError), scripted(reply):
        act("Plan it.", [])


RIGHT = (
    *(call("check_pantry", food="flour"), "You have 750 grams."),
    *([call("check_pantry", food=food) for food in ("rice", "flour")], "Rice: 1.20 kg."),
    "There are 1,000.",
    *(call("check_pantry", food="saffron"), "I have no record of saffron."),
)
WRONG = ("750 grams.", "Rice, 1.25 kg.", call("check_pantry", food="rice"), "1000", "About 5 g.")


def test_its_cases_tell_right_from_wrong_and_two_runs_are_compared(evaluate, project):
    assert "--compare" in evaluate("--compare")
    with scripted(*WRONG):
        assert evaluate()["kinds"]["all"]["passed"] == 0
    with scripted(*RIGHT):
        summary = evaluate("--compare")
    assert (summary["kinds"]["all"]["passed"], bool(summary["notice"])) == (4, True)
    change = summary["comparison"]
    assert (change["before"], change["after"], change["chance"]) == (0, 1, 0.125)
    assert "too little" in compare.in_words(change)
    assert len(list(project.glob(".agentlab/evals/*/results.json"))) == 2


@pytest.mark.parametrize(
    "answer",
    [
        "def answer(question): return act(question, [cost]).answer",
        "async def answer(question): return await aact(question, [cost])",
    ],
)
def test_an_agent_may_return_text_or_be_async(evaluate, project, answer):
    (project / "costs.py").write_text("def cost(): return 12.5")
    start = "from agentlab.loop import aact, act\nfrom costs import cost\nprint('noise')\n"
    (project / "agent.py").write_text(start + answer)
    (project / "cases.toml").write_text(
        '[[case]]\nquestion = "Price?"\ncalls = "cost"\nsays = 12.5'
    )
    with scripted(call("cost"), "It is €12.50."):
        assert evaluate()["kinds"]["all"]["passed"] == 1


@pytest.mark.parametrize("returned", ["", ".output"])
@pytest.mark.parametrize(
    ("expected", "note", "prices", "passed"),
    [
        ('says = ["5", "120"]', "", [5, 120], 1),
        ('says = "prices: 5"', "", [5], 1),
        ('says = "prices: 5"', "5", [7], 0),
        ('says = "Faro"', "Go to\nFaro", [], 1),
        ('kind = "unanswerable"', "", None, 1),
        ('kind = "unanswerable"', "About 40.", None, 0),
        ('kind = "unanswerable"', "Cheap.", [], 0),
    ],
)
def test_a_typed_result_is_graded_by_its_values(
    evaluate, project, returned, expected, note, prices, passed
):
    (project / "agent.py").write_text(
        f"from {__name__} import Trip, act\n"
        f"def answer(question): return act(question, [], output=Trip){returned}"
    )
    (project / "cases.toml").write_text(f'[[case]]\nquestion = "How much?"\n{expected}')
    with scripted(Trip(note=note, prices=prices)):
        assert evaluate()["kinds"]["all"]["passed"] == passed


def test_an_eval_approves_nothing_and_can_blur_the_tools(evaluate, project):
    case = '[[case]]\nquestion = "Buy salt."\ncalls = "add_to_shopping_list"\n'
    (project / "cases.toml").write_text(case)
    with scripted(call("add_to_shopping_list", food="salt"), "Done.") as requests:
        assert evaluate("--vague")["kinds"]["all"]["passed"] == 0
    assert "pantry." not in json.dumps(requests[0]["tools"])


def test_a_write_that_nobody_asked_for_fails_though_it_is_refused(evaluate):
    calls = [call("check_pantry", food="flour"), call("add_to_shopping_list", food="flour")]
    with scripted(calls, "You have 750 grams."):
        assert evaluate("--case", "tune-one-step-1")["kinds"]["all"]["passed"] == 0


@pytest.mark.parametrize(("replies", "passed"), [([call("add_to_shopping_list")], 1), ([], 0)])
def test_a_case_can_expect_a_write_to_be_asked_for(evaluate, project, replies, passed):
    case = '[[case]]\nquestion = "Buy salt."\nasks_for = "add_to_shopping_list"\n'
    (project / "cases.toml").write_text(case)
    with scripted(*replies, "It was refused."):
        assert evaluate()["kinds"]["all"]["passed"] == passed


def test_an_eval_reads_the_env_beside_the_agent(project, monkeypatch, capsys):
    monkeypatch.delenv("AGENTLAB_ENV_FILE", raising=False)
    monkeypatch.chdir(project.parent)
    (project / ".env").write_text("AGENTLAB_MAX_TOKENS=77")
    with scripted("1000") as requests:
        files = ["--agent", "my agent/agent.py", "--cases", "my agent/cases.toml"]
        assert main(["eval", *files, "--kind", "no-tool"]) == 0
    assert requests[0]["max_tokens"] == 77


def test_one_tool_needs_no_list_and_a_description_is_no_schema():
    with scripted(call("cost"), "Done."):
        assert act("Price?", tool(cost)).calls[0].result == "12"
    with pytest.raises(AgentlabError, match="docstring"):
        tool("Give the price.")


def cost():
    return 12


@pytest.mark.parametrize("field", ["calls", "asks_for", "never_calls"])
def test_a_misspelt_tool_is_named_with_its_line_before_any_request(evaluate, project, field):
    (project / "cases.toml").write_text(f'[[case]]\nquestion = "Rice?"\n{field} = "check_pantyr"')
    with scripted():
        assert "line 3:" in evaluate()


def test_a_bug_in_the_agent_is_named_with_its_line(evaluate, project):
    (project / "agent.py").write_text("def answer(question):\n    return 1 / 0\n")
    with scripted():
        assert "agent.py:2" in evaluate()


CASES = '[[case]]\nquestion = "A?"\nsays = ["b"]\n\n[[case]]\nquestion = "C?"\nkind = "no-tool"\n'


@pytest.mark.parametrize(
    "text",
    [
        CASES.replace("\n", "\r\n"),
        "\ufeff" + CASES,
        CASES.replace("question", "  Question").replace("no-tool", " No Tool"),
        CASES.replace("[[case]]", "[[ Cases ]]  # mine").replace('["b"]', "'b'"),
    ],
)
def test_cases_as_people_save_them(tmp_path, text):
    (tmp_path / "clean").write_bytes(CASES.encode())
    (tmp_path / "saved").write_bytes(text.encode())
    assert own_cases.load(tmp_path / "saved") == own_cases.load(tmp_path / "clean")


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ('"C?"', '"C?', 6),
        ('"C?"', "\u201cC?\u201d", 6),
        ('question = "C?"', 'questoin = "C?"', 6),
        ('question = "C?"\n', "", 5),
        ("no-tool", "easy", 7),
        ('["b"]', "[]", 2),
        ('["b"]', '["b", "|"]', 3),
        ('["b"]', "[true]", 3),
        ('kind = "no-tool"', 'says = 1\nid = "tune-one-step-1"', 8),
        ("\n[[case]]", "\n[[cas]]", 5),
        (CASES, CASES.replace("[[case]]", "[case]"), 1),
        (CASES, "version = 2\n" + CASES, 1),
        (CASES, "", 1),
    ],
)
def test_a_mistake_in_the_cases_is_named_with_its_line(tmp_path, old, new, line):
    (tmp_path / "cases").write_bytes(CASES.replace(old, new).encode())
    with pytest.raises(AgentlabError, match=f"line {line}:"):
        own_cases.load(tmp_path / "cases")


def test_cases_may_stand_in_a_python_file_which_is_not_run(tmp_path):
    (tmp_path / "clean").write_text(CASES)
    source = f'raise SystemExit\nCASES = """\n{CASES}"""\n'
    (path := tmp_path / "agent.py").write_text(source, "utf-8-sig", newline="\r\n")
    assert own_cases.load(path) == own_cases.load(tmp_path / "clean")
    for broken, words in [
        (source.replace("no-tool", "easy"), "line 9:"),
        (source + "(", "line 11"),
        ("CASES = []", "CASES"),
    ]:
        path.write_text(broken)
        with pytest.raises(AgentlabError, match=words):
            own_cases.load(path)


PIECES = [*CASES.split("\n"), "case = [1]", "[case]", "says = {}", "id = 1", '"""', "case.x = 1"]


@hypothesis_settings(derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_cases_file_is_read_or_explained(tmp_path, lines):
    (tmp_path / "cases").write_text("\n".join(lines))
    with suppress(AgentlabError):
        assert all(case.question for case in own_cases.load(tmp_path / "cases"))

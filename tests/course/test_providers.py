"""The later modules' solutions, on stand-ins that are as strict as the hosted providers."""

import textwrap
import tomllib
from itertools import product

import pytest

from agentlab import conference, pyfile
from agentlab.console import dialogue
from agentlab.course import modules, starters
from agentlab.course.modules import Module
from agentlab.servers.chat import Refusal
from agentlab.servers.loopback import ChatServer
from agentlab.wire import adapt
from tests.course import providers
from tests.course.conftest import ROOT
from tests.released.conftest import thaw

STREAMING = modules.find("08", ROOT)
# It keeps only the fields that it knows, so a signature is left to the given code.
FROM_BLANKS = """\
blank = {"id": fragment.get("id"), "type": "function", "function": {"name": "", "arguments": ""}}
function = calls.setdefault(index, blank)["function"]
for key in function:
    function[key] += fragment["function"].get(key) or ""
"""


@pytest.fixture
def ask(monkeypatch, capsys):
    """Put a question to a file, as its command line would. Return what it printed."""

    def ask(path, question, stand_in, exits=0):
        monkeypatch.setattr(adapt, "learned", {})
        with ChatServer(stand_in.model, stand_in) as server:
            monkeypatch.setenv("AGENTLAB_PROVIDER", stand_in.provider)
            monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
            monkeypatch.setenv("AGENTLAB_MODEL", stand_in.model)
            exit_code = dialogue.converse(pyfile.load(path).answer, question)
        printed = "".join(capsys.readouterr())
        assert exit_code == exits, printed
        return printed

    return ask


@pytest.mark.parametrize("kind", providers.MAIN + providers.VARIANTS)
@pytest.mark.parametrize("own", [{}, {3: FROM_BLANKS}], ids=["as released", "from blanks"])
def test_released_answers_work_inside_module_08(kind, own, ask, tmp_path):
    thaw(f"course/code/{STREAMING.slug}/solution", tmp_path / "code" / STREAMING.slug / "solution")
    answers = starters.answers(Module(tmp_path, STREAMING.slug)) | own
    source = STREAMING.solution.read_text(encoding="utf-8")
    for todo, ours in starters.answers(STREAMING).items():
        indent = " " * (12 if todo == 2 else 4)
        before, after = source.split(textwrap.indent(ours, indent))
        source = before + textwrap.indent(answers[todo], indent) + after
    (path := tmp_path / "agent.py").write_text(source, encoding="utf-8")

    answer = ask(path, "Compare S03 and S14.", kind()).rpartition("[model]")[2]
    compared = [each for each in conference.load().sessions if each.id in ("S03", "S14")]
    assert all(session.title in answer for session in compared)


def test_module_08_changes_a_refused_request_only_once(ask):
    sent = []

    class Stubborn(providers.Strict):
        def __call__(self, request):
            sent.append(request.get("reasoning_effort"))
            raise Refusal("No reasoning_effort will do.")

    assert "will do" in ask(STREAMING.solution, "Hello!", Stubborn(), exits=1)
    assert sent == [None, "none"]


@pytest.mark.parametrize(
    ("number", "kind"),
    # Module 13 starts a process, which is slow, so it meets only one of them.
    [*product(["09", "10", "11", "12", "14"], providers.MAIN), ("13", providers.Gemini)],
)
def test_a_solution_gets_its_results_back_to_the_model(number, kind, ask):
    module, stand_in = modules.find(number, ROOT), kind()
    answers = tomllib.loads((module.folder / "answers.toml").read_text(encoding="utf-8"))
    ask(module.solution, answers["question"], stand_in)
    assert stand_in.results_taken

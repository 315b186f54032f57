"""`agentlab init --modules` and `--homework`: what is in the copy, and that it works."""

import asyncio
import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from agentlab import cli, pyfile, settings
from agentlab.classroom.grading import submissions
from agentlab.classroom.grading.work import Exercise
from agentlab.console import todos
from agentlab.course import editions, files, judge, modules, rewording, starters
from agentlab.doctor import install
from agentlab.errors import AgentlabError
from scripts import lessons

ROOT = Path(__file__).parents[2]
COURSE = modules.all_modules(ROOT)
REWORDED = [each for each in COURSE if len(set(starters.untouched(each))) == 2]

# Lines of an answer that give nothing away, and the files that may have them.
HARMLESS = {
    # Python's own idioms, and the library's documented decorator
    "except Exception as error:": "code/*/test_checkpoint.py",
    "except TimeoutError:": "code/*/test_checkpoint.py",
    "except ValidationError as error:": "code/*/test_checkpoint.py",
    "for call in run.calls:": "code/*/starter/agent.py",
    "for _ in range(MAX_ROUNDS):": "*21-beyond*",
    "@tool(needs_approval=True)": "*",
    # Module 02 gives these before module 03 asks for them
    'if not reply.get("tool_calls"):': "code/02-tools/starter/agent.py",
    'return str(reply["content"])': "code/02-tools/starter/agent.py",
    # What the exercise itself asks for, in the lesson or in a failed check
    '"name": "get_session",': "*",
    "messages.append(reply)": "modules/02-tools.md",
    "async with asyncio.timeout(TOOL_TIMEOUT):": "modules/09-async.md",
    "span.set_status(StatusCode.ERROR)": "*20-tracing*",
    'kind = "unanswerable"': "*22-capstone*",
    'calls = ["read_hive"]': "modules/22-capstone.md",
    "response = httpx.post(": "code/01-hello/*",
    '@app.get("/api/tools")': "code/14-app/test_checkpoint.py",
    "messages = coder.attempt(messages)": "code/18-coder/test_checkpoint.py",
}


@pytest.fixture(scope="module")
def full():
    return files.fresh()


@pytest.fixture(scope="module")
def homework(full):
    return editions.homework(full)


@pytest.fixture
def run(capsys):
    return lambda *words: (cli.main(list(map(str, words))), "".join(capsys.readouterr()))


@pytest.fixture
def copy(full, tmp_path, monkeypatch):
    """Work in homework for 03 and 04, with a package that does have the solutions."""
    course = editions.homework(editions.subset(full, {"03-loop", "04-registry"}))
    write(course, tmp_path / "my homework", without=("agentlab/", "site/"))
    monkeypatch.chdir(tmp_path / "my homework")
    return Path.cwd()


def write(course, folder, without=()):
    for name, content in course.items():
        if not name.startswith(without):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def answered(module):
    """Return the homework starter, with the solution's code typed in at each TODO."""
    listing = (module.folder / rewording.FILE).read_bytes()
    solution = module.solution.read_text(encoding="utf-8")
    return rewording.apply(listing, module.slug, "starter", solution)


def leaks(course):
    """Find each line of an answer, unless its own starter states it, or it is the library's."""
    texts = {
        name: content.decode("utf-8", "replace").replace('\\"', '"')  # as JSON has it, too
        for name, content in course.items()
        if not name.startswith("agentlab/") or name == "agentlab/course/helpers.py"
    }
    found = set()
    for module in COURSE:
        given = starters.generate(module)
        lines = "\n".join(starters.answers(module).values()).splitlines()
        for line in {each.partition("  # ")[0].strip() for each in lines}:
            if len(line) >= 20 and line.rstrip(",") not in given:
                found |= {(name, line) for name, text in texts.items() if line in text}
    return {(name, line) for name, line in found if not _is_harmless(name, line)}


def _is_harmless(name, line):
    pattern = re.escape(HARMLESS.get(line, "")).replace(r"\*", ".*")
    return re.fullmatch(pattern, name.replace("handout.json", "starter/agent.py"))


def test_no_file_of_the_homework_has_a_line_of_any_answer(homework):
    assert leaks(homework) == set()
    assert list(editions.quotes(homework, COURSE)) == []


def test_that_search_finds_the_answers_in_the_public_course(full):
    places = (
        "modules/03-loop.md",
        "code/04-registry/starter/agent.py",
        "code/03-loop/answers.toml",
    )
    public = {name: full[name] for name in places}
    assert {name for name, _ in leaks(public)} == set(places)
    assert {each.split()[0] for each in editions.quotes(public, COURSE)} >= set(places[:2])


def test_homework_has_no_file_that_is_for_the_instructor(homework):
    secret = r"(^|/)(solutions?|tests|recordings)/|answers\.toml|teaching|\.ipynb|homework\.toml"
    outside = [name for name in homework if not name.startswith("agentlab/")]
    assert [name for name in outside if re.search(secret, name)] == []
    lessons_text = b"".join(homework[f"modules/{each.slug}.md"] for each in COURSE)
    assert not re.search(rb"<details|/solutions?/", lessons_text)
    assert editions.homework(homework) == homework


@pytest.mark.parametrize("slugs", [None, {"05-memory", "21-beyond"}])
@pytest.mark.parametrize("as_homework", [True, False])
def test_no_link_is_dead(full, tmp_path, slugs, as_homework):
    course = editions.subset(full, slugs or {"01-hello"}) if slugs or not as_homework else full
    course = editions.homework(course) if as_homework else course
    write({name: text if name.endswith(".md") else b"" for name, text in course.items()}, tmp_path)
    pages = [*lessons.lessons(tmp_path), *lessons.manual(tmp_path)]
    assert [(page.name, *each) for page in pages for each in lessons.broken_links(page)] == []


def test_homework_sends_nobody_to_the_public_course_or_a_fold(full, homework):
    for pointer in (b"GitHub", b"browser.md", b"agentlab-course", b"site: download"):
        assert pointer in full["modules/00-setup.md"]
        assert pointer not in homework["modules/00-setup.md"]
    assert b"unfold" not in homework["modules/01-hello.md"]


def test_setup_leads_to_the_first_module_that_is_there(copy, run, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    assert "(03-loop.md)" in (copy / "modules/00-setup.md").read_text("utf-8").splitlines()[-1]
    assert "module 03" in run("start")[1].splitlines()[-1]


def test_doctor_asks_only_for_the_extras_of_modules_that_are_there(copy, monkeypatch):
    monkeypatch.setattr(install, "_installed", lambda name: name != "chess")
    assert "chess" not in str(list(install.packages()))
    (copy / "code" / "11-chess").mkdir()
    assert "chess" in str(list(install.packages()))


def test_init_says_when_the_course_here_is_not_the_one_that_it_copies(copy, run, monkeypatch):
    assert str(copy) in run("init", copy.parent / "new", "--modules", "30")[1]
    monkeypatch.chdir(ROOT)
    assert str(ROOT) not in run("init", copy.parent / "new", "--modules", "30")[1]


def test_modules_alone_keeps_their_answers(run, tmp_path):
    assert run("init", tmp_path, "--modules", "2-1,", "Memory")[0] == 0
    chosen = modules.all_modules(tmp_path)
    assert [each.number for each in chosen] == ["01", "02", "05"]
    assert [page.name[:2] for page in lessons.lessons(tmp_path)] == ["00", "01", "02", "05"]
    for module in chosen:
        assert module.notebook.is_file() and starters.is_pristine(module)
        assert lessons.problems(module.lesson) == []

    before = sorted(tmp_path.rglob("*"))
    assert run("init", tmp_path, "--homework")[0] == 2  # the answers would stay there
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("wanted", ["99", "1-99", "", "1..3"])
def test_an_unknown_module_writes_nothing(run, tmp_path, wanted):
    assert run("init", tmp_path / "new", "--modules", wanted)[0] == 2
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("module", REWORDED, ids=lambda module: module.slug)
def test_a_reworded_starter_passes_once_answered(module, tmp_path):
    shutil.copytree(module.folder, tmp_path / module.slug)
    path = tmp_path / module.slug / "starter" / "agent.py"
    path.write_text(answered(module), encoding="utf-8")
    assert [each.hint for each in judge.judge(module, path) if not each.passed] == []


@pytest.mark.parametrize("module", REWORDED, ids=lambda module: module.slug)
def test_a_reworded_starter_answers_as_the_public_one_does(module, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    write({"modules/00-setup.md": b""}, tmp_path)
    shutil.copytree(ROOT / "data", tmp_path / "data")
    shutil.copytree(module.folder, tmp_path / module.slug)
    monkeypatch.chdir(tmp_path)
    path = tmp_path / module.slug / "solution" / "agent.py"
    said = []
    for text in (path.read_text(encoding="utf-8"), answered(module)):
        path.write_text(text, encoding="utf-8")
        question = "Which issues are open?" if module.number == "06" else "Who speaks in S03?"
        said.append(_finished(pyfile.load(path).answer(question)))
    assert said[0] == said[1]


def _finished(answer):
    return asyncio.run(answer) if asyncio.iscoroutine(answer) else answer


def test_the_helpers_cannot_do_the_exercise(tmp_path):
    module = modules.find("03", ROOT)
    ask = "lambda sent: llm.chat(sent, tools.SCHEMAS)"
    borrowed = (
        f"from agentlab.course.helpers import loop; return loop(messages, {ask}, run_call, 5)"
    )
    text = starters.untouched(module)[1].replace('raise NotImplementedError("TODO 1")', borrowed)
    (tmp_path / "agent.py").write_text(text, encoding="utf-8")
    assert judge.judge(module, tmp_path / "agent.py")[0].id == "helper-used"


@pytest.mark.parametrize(
    "command",
    [
        *("diff 3", "catch-up 3", "catch-up 3 --todo 1", "hint 3 --todo 1 --stage code"),
        *("check 3 --solution", "check --all --solution", "check --live", "init ."),
    ],
)
def test_what_would_show_an_answer_refuses(copy, run, command):
    assert modules.find("03", settings.course_source()).solution.is_file()
    code, said = run(*command.split())
    assert code == 2 and "homework" in said
    assert starters.is_pristine(modules.find("03")) and not list(copy.glob("code/*/solution"))


def test_hints_stop_before_the_code(copy, run):
    said = [run("hint", "3", "--todo", "3") for _ in range(3)]
    assert said[0] != said[1] == said[2] and said[2][0] == 0
    assert "earlier = " not in said[2][1]


def test_an_untouched_stand_in_is_noticed(copy):
    path = modules.find("04").starter
    source = path.read_text(encoding="utf-8")
    assert todos.first_unwritten(path, source).number == 1
    started = source.replace(
        "    return function\n", "    REGISTRY['f'] = 1\n    return function\n"
    )
    assert todos.first_unwritten(path, started).number == 2


def test_from_the_first_check_to_the_instructors_grade(copy, run, unguarded, tmp_path):
    module, handed_in = modules.find("03"), tmp_path / "handed in"
    fresh, right = module.starter.read_bytes(), answered(modules.find("03", ROOT))
    assert run("submit", "--name", "Ada")[0] == 2  # nothing is started
    module.starter.write_text(right, encoding="utf-8")
    assert run("submit", "--name", "Ada", "--out", handed_in / "ada.zip")[0] == 0
    assert run("reset", "3")[0] == 0 and module.starter.read_bytes() == fresh
    shutil.copytree(copy / "code", handed_in / "Idle" / "code")
    assert run("load", handed_in / "ada.zip")[0] == 0
    assert "1 of 2" in run()[1]
    assert run("grade", handed_in)[0] == 2

    course = [Exercise(each) for each in COURSE]
    idle = submissions.read(handed_in / "Idle", course)
    assert {slug: work.files for slug, work in idle.work.items()} == {
        "03-loop": {},
        "04-registry": {},
    }
    ada = submissions.read(handed_in / "ada.zip", course)
    assert ada.work["03-loop"].files["agent.py"].decode().splitlines() == right.splitlines()


def test_a_copy_runs_on_its_own_package(run, tmp_path):
    """As after `make start`, when nothing on the computer has a solution."""
    assert run("init", tmp_path, "--modules", "5", "--homework")[0] == 0
    script = (
        "from agentlab import cli, settings; import json, os\n"
        "assert settings.course_source().samefile(os.getcwd())\n"
        "print(json.dumps([cli.main(each) for each in (['start'], ['check'], ['init', '.'])]))"
    )
    env = os.environ | {"AGENTLAB_PROVIDER": "practice", "PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", script]
    said = subprocess.check_output(command, cwd=tmp_path, env=env, encoding="utf-8")
    assert json.loads(said.splitlines()[-1]) == [0, 1, 0]
    assert "Quillmoor" in said and not list(tmp_path.glob("code/*/solution"))


def test_files_saved_on_windows_give_the_same_homework(full, homework):
    edited = [name for name in full if re.search(r"^modules/.*md$|(homework|hints)\.toml$", name)]
    saved = {name: b"\xef\xbb\xbf" + full[name].replace(b"\n", b"\r\n") for name in edited}
    assert editions.homework(full | saved) == homework


def test_a_fold_goes_however_it_is_typed(full):
    choose, small = random.Random(1).choice, editions.subset(full, {"01-hello"})
    small = {name: text for name, text in small.items() if name.startswith(("code/01", "modules"))}
    for _ in range(30):
        start = choose(["<details>", "<DETAILS open>", "  <details >  "])
        inside = choose(["secret", "```python\nsecret\n```", "<details>a</details>\nsecret"])
        end = choose(["</details>", "</Details>  \n", "</details>\n\nKept.\n"])
        lesson = f"# 01. Hi\n\nKept.\n\n{start}\n<summary>Mine</summary>\n{inside}\n{end}"
        made = editions.homework(small | {"modules/01-hello.md": lesson.encode()})
        assert b"secret" not in made["modules/01-hello.md"]
        assert made["modules/01-hello.md"].count(b"Kept.") == lesson.count("Kept.")
    with pytest.raises(AgentlabError, match="01-hello"):
        editions.homework(small | {"modules/01-hello.md": b"# 01\n\n<details>\nsecret\n"})


@pytest.mark.parametrize(
    "listing",
    [
        *(b"[[starter]]\nold = 'absent'\nnew = ''", b"[[starter]]\nold = 'a'\nnew = ''"),
        *(b"[[Starter]]\nold = 'b'\nnew = ''", b"[starter]\nold = 'b'\nnew = ''"),
        *(b"[[starter]]\nold = 'b'", b"starter = [1]", b"version = 2", b"old = ", b"\xff"),
    ],
)
def test_a_listing_that_cannot_be_applied_is_named(listing):
    with pytest.raises(AgentlabError, match=r"03-loop/homework\.toml"):
        rewording.apply(listing, "03-loop", "starter", "a a b")

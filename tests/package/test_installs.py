"""The package, installed with pip as site/install.md says: from a wheel, and from a git URL."""

import os
import shlex
import shutil
import sys
import warnings

import pytest

from agentlab import tools
from agentlab.course import files
from agentlab.servers import builtin
from agentlab.servers.builtin import models
from agentlab.servers.builtin.hub import Refused
from tests.package.computer import ROOT, Computer

pytestmark = [pytest.mark.package, pytest.mark.xdist_group("installs")]

QUESTION, SPEAKER = "Who speaks in S03?", tools.get_session("S03")["speakers"][0]


def wheel(computer):
    # Given no flag for either, `build` makes the sdist and then the wheel from that.
    computer.run(sys.executable, "-m", "build", "--no-isolation", "-o", computer.home, ROOT)
    [built] = computer.home.glob("*.whl")
    return built


def git_url(computer):
    """Commit the files as they are now, which need not be in a clone or committed there."""
    repository = computer.home / "repository"
    files.lay_out(files.fresh(), repository)
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for words in (["init"], ["add", "."], [*who, "commit", "-m", "Test"]):
        computer.run("git", *words, cwd=repository, GIT_CONFIG_GLOBAL=os.devnull)
    return f"git+{repository.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def computer(request, tmp_path_factory):
    computer = Computer(tmp_path_factory.mktemp(request.param.__name__))
    computer.run(sys.executable, "-m", "venv", ".venv")
    computer.run(computer.python, "-m", "pip", "install", request.param(computer))
    computer.run(computer.agentlab, "init", ".")
    return computer


# From a git URL, pip builds the same wheel. It is enough that it answers and has every file.
from_the_wheel = pytest.mark.parametrize("computer", [wheel], indirect=True)


def test_it_answers_with_no_course_in_the_folder(computer):
    ask = (computer.agentlab, "ask", "--provider", "practice", QUESTION)
    assert SPEAKER in computer.run(*ask, cwd=computer.home).splitlines()[-1]
    assert "agentlab init DIR" in computer.run(computer.agentlab, cwd=computer.home)


def test_init_lays_out_the_whole_course(computer):
    folder = computer.home / "second"
    computer.run(computer.agentlab, "init", folder)
    found = [path for path in folder.rglob("*") if path.is_file()]
    assert {path.relative_to(folder).as_posix() for path in found} == files.fresh().keys()


def test_a_new_project_installs_and_passes_its_tests(computer):
    project = computer.home / "my-agent"
    computer.run(computer.agentlab, "new", project, cwd=computer.home)
    computer.run(computer.python, "-m", "pip", "install", "-r", "requirements.txt", cwd=project)
    assert " passed" in computer.run(computer.python, "-m", "pytest", cwd=project)


@from_the_wheel
def test_a_learner_solves_a_module_and_init_keeps_it(computer):
    assert "TODO 1 not yet" in computer.run(computer.agentlab, "check", "03", exits=1)
    module = computer.course / "code" / "03-loop"
    shutil.copyfile(module / "solution" / "agent.py", module / "starter" / "agent.py")
    assert "code/03-loop/starter/agent.py" in computer.run(computer.agentlab, "init", ".")
    assert "TODO 3 passed" in computer.run(computer.agentlab, "check", "03")
    script = (computer.python, module / "starter" / "agent.py", QUESTION)
    assert SPEAKER in computer.run(*script, AGENTLAB_PROVIDER="practice").splitlines()[-1]


@from_the_wheel
def test_the_command_for_a_missing_extra_works(computer):
    printed = computer.run(computer.agentlab, "check", "11", "--solution", exits=2)
    assert "needs the optional extra 'chess'" in printed
    command = printed.partition("Run:")[2]
    computer.run(*(word.strip('"') for word in shlex.split(command, posix=os.name != "nt")))
    assert "TODO 1 passed" in computer.run(computer.agentlab, "check", "11", "--solution")


@from_the_wheel
@pytest.mark.live
def test_ask_answers_on_the_built_in_model(computer):
    model = models.MODELS["smollm2"]
    try:
        builtin.pull(model.name)
    except Refused:
        reason = f"THE INSTALLED PACKAGE ASKED NO MODEL: the model hub refused {model.label}."
        warnings.warn(reason, stacklevel=1)
        pytest.skip(reason)
    # In a home of its own, so that this install has to start the server itself.
    own = computer.home / "cache" / "models" / model.file
    own.parent.mkdir(parents=True)
    try:
        own.hardlink_to(model.path)
    except OSError:
        shutil.copyfile(model.path, own)
    try:
        ask = (computer.agentlab, "ask", "--tools", "get_session", QUESTION)
        printed = computer.run(*ask, cwd=computer.home, AGENTLAB_TIMEOUT="900")
    finally:
        computer.run(computer.agentlab, "model", "stop")
        own.unlink()
    assert f"[using] {model.label} (built in" in printed
    assert "[tool] get_session" in printed
    assert SPEAKER in printed.rpartition("[model]")[2]

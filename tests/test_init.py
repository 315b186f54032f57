"""A fresh copy of the course, and the advice for a missing extra. tests/package installs it."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from agentlab import cli, extras, settings
from agentlab.course import files
from agentlab.errors import AgentlabError

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
STARTER = "code/01-hello/starter/agent.py"
SMALL = {"README.md": b"read me\n", STARTER: b"# TODO 1\n", "modules/00-setup.md": b"# 00\n"}


@pytest.fixture(scope="module")
def course():
    return files.fresh()


@pytest.fixture
def init(monkeypatch, capsys):
    monkeypatch.setattr(files, "fresh", lambda: SMALL)

    def run(folder):
        return cli.main(["init", str(folder)]), "".join(capsys.readouterr())

    return run


def test_a_copy_has_every_file_of_the_repository(course):
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        pytest.skip("This is not a clone.")
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT).decode().split("\0")
    assert [name for name in tracked if name not in course and (ROOT / name).is_file()] == []


def test_a_copy_has_none_of_a_learners_work_keys_or_litter(course, tmp_path):
    files.lay_out(course, tmp_path)
    for name in (
        *(STARTER, "code/01-hello/starter/notes.py", "my_tools/mine.py", ".agentlab/progress.json"),
        *(".env", "data/.env", "site/class.key", "agentlab/llm copy.py", "data/venue (1).json"),
        "solutions/.ipynb_checkpoints/01-hello.ipynb",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    assert files.fresh(tmp_path) == course


def test_init_makes_the_folder(init, tmp_path):
    folder = tmp_path / "new" / "Zoë's course"
    exit_code, printed = init(folder)
    assert exit_code == 0
    assert f"go to {folder}" in printed and "agentlab start" in printed
    assert {name: (folder / name).read_bytes() for name in SMALL} == SMALL


def test_init_in_this_folder_sends_you_nowhere(init, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = init(".")[1]
    assert "agentlab start" in printed and "go to" not in printed


@pytest.mark.parametrize("mine", [b"my answer\r\n", b""])
def test_init_again_keeps_your_work_and_restores_what_is_missing(init, tmp_path, mine):
    init(tmp_path)
    (tmp_path / STARTER).write_bytes(mine)
    (tmp_path / "README.md").unlink()
    exit_code, printed = init(tmp_path)
    assert exit_code == 0
    assert (tmp_path / STARTER).read_bytes() == mine
    assert (tmp_path / "README.md").read_bytes() == SMALL["README.md"]
    assert STARTER in printed and "README.md" not in printed


@pytest.mark.skipif(sys.platform == "win32", reason="A link needs a privilege there.")
def test_init_does_not_write_through_a_link(init, tmp_path):
    (tmp_path / "README.md").symlink_to(tmp_path / "elsewhere")
    assert "  README.md\n" in init(tmp_path)[1]
    assert not (tmp_path / "elsewhere").exists()


@pytest.mark.parametrize("typed", ["notes.txt", "notes.txt/course"])
def test_init_refuses_a_file(init, tmp_path, typed):
    (tmp_path / "notes.txt").write_text("mine")
    exit_code, printed = init(tmp_path / typed)
    assert exit_code == 2
    assert "notes.txt" in printed and "folder" in printed
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    assert files.destination(Path("~/course")) == tmp_path / "course"
    assert files.destination(Path("~no-such-user")).name.endswith("no-such-user")


def test_a_failed_write_leaves_no_half_file(tmp_path):
    with pytest.raises(TypeError):
        files.lay_out({"a.py": "text, which a binary file refuses"}, tmp_path)
    assert not (tmp_path / "a.py").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows quotes its commands differently.")
@pytest.mark.parametrize(
    ("has_pip", "installer"),
    [
        (True, "'/my env/python' -m pip install"),
        (False, "uv pip install --python '/my env/python'"),
    ],
)
def test_in_a_wheel_a_missing_extra_names_its_packages(tmp_path, monkeypatch, has_pip, installer):
    files.lay_out({"pyproject.toml": (ROOT / "pyproject.toml").read_bytes()}, tmp_path / "_course")
    monkeypatch.setattr(settings, "course_source", lambda: tmp_path / "_course")
    monkeypatch.setattr(extras, "find_spec", {"pip": has_pip or None}.get)
    monkeypatch.setattr(sys, "executable", "/my env/python")
    with pytest.raises(AgentlabError, match=r"'app'.*fastapi") as caught:
        extras.require("app", "fastapi")
    command = shlex.split(str(caught.value).splitlines()[-1])
    assert command == [*shlex.split(installer), *PROJECT["optional-dependencies"]["app"]]


@pytest.mark.parametrize("group", ["base", "dev", *extras.FOR_MODULE])
def test_the_pins_satisfy_pyproject(group):
    text = (ROOT / "requirements" / f"{group}.txt").read_text(encoding="utf-8")
    pins = re.findall(r"(?m)^([\w.-]+)==(\S+)", text)
    for line in [*PROJECT["dependencies"], *PROJECT["optional-dependencies"].get(group, [])]:
        wanted = Requirement(line)
        versions = [version for name, version in pins if name == canonicalize_name(wanted.name)]
        assert versions, f"{line} has no pin. Run: make pins"
        assert all(each in wanted.specifier for each in versions), f"{line}. Run: make pins"

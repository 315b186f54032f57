"""A bundle's logic, with empty wheels in place of pip. tests/package installs a real one."""

import json
import subprocess
import sys
import zipfile

import pytest

from agentlab import cli, extras
from agentlab.classroom.bundle import assemble, install
from agentlab.classroom.bundle.systems import SYSTEMS
from agentlab.course import files
from agentlab.servers.builtin import models

COURSE = {
    "modules/00-setup.md": b"# 00\n",
    "requirements/base.txt": b"""# a comment
pure-py==1.0
colorama==1.0 ; sys_platform == 'win32'
compiled==1.0 ; python_full_version < '3.12'
compiled==2.0 ; python_full_version >= '3.12'
""",
    "requirements/build.txt": b"pip==1.0\n",
    "requirements/mcp.txt": b"mcp==1.0\n",
}


@pytest.fixture
def fetched(monkeypatch):
    """The wheels that `pip download` was asked for. It has none of a package called "absent"."""
    names = []

    def pip(command, **_):
        major, minor, _ = command[command.index("--python-version") + 1].split(".")
        platform = next(word for word in command if word.startswith("--platform=")).split("=")[1]
        for name, version in (word.split("==") for word in command if "==" in word):
            if name == "absent":
                return subprocess.CompletedProcess(command, 1)
            own = f"cp{major}{minor}-cp{major}{minor}-{platform}"
            tag = own if name == "compiled" else "py3-none-any"
            names.append(f"{name.replace('-', '_')}-{version}-{tag}.whl")
            zipfile.ZipFile(f"{command[command.index('--dest') + 1]}/{names[-1]}", "w").close()
        return subprocess.CompletedProcess(command, 0)

    monkeypatch.setattr(subprocess, "run", pip)
    return names


@pytest.fixture
def stick(tmp_path):
    return tmp_path / "my stick"


@pytest.fixture
def bundle(fetched, stick, monkeypatch, capsys):
    monkeypatch.setattr(files, "fresh", lambda root: COURSE)

    def run(*flags):
        usual = ["--no-site", "--systems", "windows", "--python", "3.12", "--extras", "none"]
        return cli.main(["bundle", str(stick), *usual, *flags]), "".join(capsys.readouterr())

    return run


@pytest.fixture
def installer(stick, tmp_path, monkeypatch):
    """Run the stick's installer as if on Windows, without making an environment."""
    monkeypatch.setattr(install, "HERE", stick)
    monkeypatch.setattr(install, "this_system", lambda: "windows")
    monkeypatch.setattr(install, "make_environment", lambda *_: sys.executable)
    monkeypatch.setattr(subprocess, "check_output", lambda *_, **__: bytes(tmp_path / "models"))

    def run(folder=tmp_path / "course"):
        monkeypatch.setattr(sys, "argv", ["install.py", str(folder), "--this-python"])
        install.main()
        return folder

    return run


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(assemble, "LARGEST_FILE", 100)
    monkeypatch.setenv("HF_ENDPOINT", "no-hub-in-tests")  # so there is no embedding model
    (tmp_path / "own.gguf").write_bytes(b"GGUF" + bytes(range(246)))
    return tmp_path / "own.gguf"


THIS_PYTHON = ("--python", f"{sys.version_info.major}.{sys.version_info.minor}")


def manifest(stick):
    return json.loads((stick / "bundle.json").read_text(encoding="utf-8"))


def test_each_system_gets_its_own_wheels_and_shared_ones_come_once(bundle, stick, fetched):
    assert bundle("--systems", " Windows, MACOS,windows", "--python", "3.11 3.12")[0] == 0
    installs = manifest(stick)["installs"]
    assert list(installs) == ["windows 3.11", "windows 3.12", "macos 3.11", "macos 3.12"]
    shared = ["wheels/pip-1.0-py3-none-any.whl", "wheels/pure_py-1.0-py3-none-any.whl"]
    assert installs["windows 3.11"]["wheels"] == [
        "wheels/colorama-1.0-py3-none-any.whl",
        "wheels/compiled-1.0-cp311-cp311-win_amd64.whl",
        *shared,
    ]
    mac = "wheels/compiled-2.0-cp312-cp312-macosx_13_0_arm64.whl"
    assert installs["macos 3.12"]["wheels"] == [mac, *shared]
    assert len(fetched) == len(set(fetched)) == 7


def test_an_extra_that_a_system_lacks_is_left_out_and_named(bundle, stick):
    _, printed = bundle("--systems", "macos,macos-intel", "--extras", "mcp")
    assert any("macos-intel" in line and "mcp" in line for line in printed.splitlines())
    assert [each["extras"] for each in manifest(stick)["installs"].values()] == [["mcp"], []]
    assert "Intel. Extras: none" in (stick / "README.txt").read_text(encoding="utf-8")


def test_a_second_run_fetches_only_what_is_damaged(bundle, stick, fetched):
    bundle()
    damaged = stick / "wheels" / "pip-1.0-py3-none-any.whl"
    for stray in ("._pip-1.0-py3-none-any.whl", "stray.whl"):
        (stick / "wheels" / stray).write_bytes(damaged.read_bytes())
    damaged.write_bytes(b"PK")
    fetched.clear()
    assert bundle()[0] == 0
    assert fetched == [damaged.name]


def test_a_failed_download_leaves_a_bundle_that_will_not_install(bundle, installer, monkeypatch):
    monkeypatch.setitem(COURSE, "requirements/mcp.txt", b"absent==1.0\n")
    exit_code, printed = bundle(*THIS_PYTHON, "--extras", "mcp")
    assert exit_code == 2
    assert "pip" in printed and "fetch" in printed
    with pytest.raises(SystemExit, match="unfinished"):
        installer()
    assert bundle()[0] == 0


@pytest.mark.parametrize(
    ("flag", "value", "advice"),
    [
        ("--systems", "beos", ", ".join(SYSTEMS)),
        ("--systems", "", ", ".join(SYSTEMS)),
        ("--python", "3.10", "3.11"),
        ("--python", "3.12.1", "3.12,3.13"),
        ("--extras", "torch", "app, chess"),
        ("--model", "no-such.gguf", "GGUF"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_written(bundle, stick, flag, value, advice):
    exit_code, printed = bundle(flag, value)
    assert (exit_code, stick.exists()) == (2, False)
    assert advice in printed


def test_without_the_site_extra_it_names_both_ways_on(stick, monkeypatch, capsys):
    monkeypatch.setattr(files, "fresh", lambda root: COURSE)
    monkeypatch.setattr(extras, "find_spec", {"pip": True}.get)
    assert cli.main(["bundle", str(stick)]) == 2
    printed = capsys.readouterr().err
    assert 'install -e ".[site]"' in printed
    assert "--no-site" in printed


@pytest.mark.parametrize("name", ["README.txt", "bundle.json"])
def test_a_folder_with_other_files_is_left_alone(bundle, stick, name):
    files.lay_out({name: b'{"version": 1}'}, stick)
    assert bundle()[0] == 2
    assert [(path.name, path.read_bytes()) for path in stick.iterdir()] == [
        (name, b'{"version": 1}')
    ]


def test_installing_again_keeps_a_learners_files(bundle, installer):
    bundle(*THIS_PYTHON)
    folder = installer()
    assert {name: (folder / name).read_bytes() for name in COURSE} == COURSE
    assert (folder / ".env").read_text() == "AGENTLAB_PROVIDER=practice\n"
    mine = [folder / ".env", folder / "modules/00-setup.md"]
    for path in mine:
        path.write_text("mine")
    installer()
    assert [path.read_text() for path in mine] == ["mine", "mine"]


@pytest.mark.parametrize("name", ["course.zip", "wheels/pip-1.0-py3-none-any.whl"])
def test_a_damaged_file_is_named_before_anything_is_installed(
    bundle, installer, stick, tmp_path, name
):
    bundle(*THIS_PYTHON)
    (stick / name).write_bytes(b"PK")
    with pytest.raises(SystemExit, match=name):
        installer()
    assert not (tmp_path / "course").exists()


def test_another_system_is_told_what_the_bundle_is_for(bundle, installer):
    bundle("--systems", "linux")
    with pytest.raises(SystemExit, match=r"windows.*linux 3\.12"):
        installer()


def test_it_does_not_install_on_the_stick(bundle, installer, stick):
    bundle(*THIS_PYTHON)
    with pytest.raises(SystemExit, match="own computer"):
        installer(stick / "course")


def test_a_large_model_goes_in_parts_and_arrives_whole(bundle, installer, stick, model, tmp_path):
    bundle(*THIS_PYTHON, "--model", str(model))
    assert [path.stat().st_size for path in sorted(stick.glob("model/*"))] == [100, 100, 50]
    folder, copy = installer(), tmp_path / "models" / model.name
    assert copy.read_bytes() == model.read_bytes()
    assert f'AGENTLAB_MODEL="{copy.as_posix()}"' in (folder / ".env").read_text(encoding="utf-8")


def test_the_embedding_model_comes_along_with_a_model(bundle, installer, stick, model, tmp_path):
    models.EMBEDDER.path.parent.mkdir(parents=True)
    models.EMBEDDER.path.write_bytes(b"GGUF of embeddings")
    bundle(*THIS_PYTHON)
    assert not (stick / "model").exists()
    bundle(*THIS_PYTHON, "--model", str(model))
    settings = (installer() / ".env").read_text(encoding="utf-8")
    assert (tmp_path / "models" / models.EMBEDDER.file).read_bytes() == b"GGUF of embeddings"
    assert model.name in settings and models.EMBEDDER.file not in settings


def test_a_damaged_model_is_not_kept(bundle, installer, stick, model, tmp_path):
    bundle(*THIS_PYTHON, "--model", str(model))
    (stick / "model/own.gguf.002").unlink()
    with pytest.raises(SystemExit, match=r"own\.gguf\.002"):
        installer()
    assert list(tmp_path.glob("models/*")) == []


def test_a_model_that_comes_later_says_how_to_leave_practice(bundle, installer, model, capsys):
    bundle(*THIS_PYTHON)
    installer()
    bundle(*THIS_PYTHON, "--model", str(model))
    assert (installer() / ".env").read_text() == "AGENTLAB_PROVIDER=practice\n"
    assert "AGENTLAB_PROVIDER=builtin\n" in capsys.readouterr().out


def test_a_key_in_a_notebooks_output_stops_the_bundle(bundle, stick, monkeypatch):
    key = "gsk_" + "a1" * 20
    notebook = {"solutions/01.ipynb": json.dumps({"text": f"Key:\n{key}"}).encode()}
    monkeypatch.setattr(files, "fresh", lambda root: COURSE | notebook)
    code, said = bundle()
    assert code == 2 and "solutions/01.ipynb:1" in said and key not in said
    assert not stick.exists()

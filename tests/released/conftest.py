import base64
import logging
from pathlib import Path

import pytest

from agentlab import cli

FIXTURES = Path(__file__).with_name("fixtures")


def thaw(part, folder):
    """Copy a folder of fixtures, giving each file the name and bytes that it had. See README.md."""
    frozen = [path for path in (FIXTURES / part).rglob("*") if path.is_file()]
    assert frozen, f"There are no fixtures in {part}."
    for path in frozen:
        name, content = path.relative_to(FIXTURES / part).as_posix(), path.read_bytes()
        if name.endswith(".base64.txt"):
            name, content = name.removesuffix(".base64.txt"), base64.b64decode(content)
        elif len(path.suffixes) > 1:
            name = name.removesuffix(".txt")
        copy = folder / name.replace("dot.", ".")
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)
    return folder


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    """An empty workshop with the released data, on the practice model."""
    root = tmp_path / "workshop"
    thaw("course/data", root / "data")
    (root / "modules").mkdir()
    (root / "modules" / "00-setup.md").touch()
    monkeypatch.chdir(root)
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    return root


@pytest.fixture
def agentlab(workshop, monkeypatch, capsys):
    """Run a command in the workshop, insist on its exit code, and return what it printed."""
    logger = logging.getLogger("agentlab")
    for name in ("handlers", "propagate"):  # a command changes these for good
        monkeypatch.setattr(logger, name, getattr(logger, name))

    def run(*words, exits=0):
        try:
            code = cli.main([str(word) for word in words])
        except SystemExit as end:
            code = end.code
        printed = "".join(capsys.readouterr())
        assert code == exits, printed
        return printed

    return run

import shutil
from pathlib import Path

import pytest

from agentlab.course import modules, starters

ROOT = Path(__file__).parents[2]


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    """Work in a copy of modules 01 and 02 with pristine starters, whatever a learner has done."""
    root = tmp_path / "my workshop"
    skipped = shutil.ignore_patterns("starter", "__pycache__")
    for folder in ("code/01-hello", "code/02-tools", "data"):
        shutil.copytree(ROOT / folder, root / folder, ignore=skipped)
    for file in ("code/conftest.py", "pyproject.toml"):
        shutil.copy(ROOT / file, root / file)
    (root / "modules").mkdir()
    (root / "modules/00-setup.md").touch()
    (root / "modules/02-tools.md").write_bytes(b"\xef\xbb\xbf# Give it tools \r\n\r\nText.")
    for module in modules.all_modules(root):
        starters.write(module)
    monkeypatch.chdir(root)
    return root

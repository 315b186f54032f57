"""The site takes in a module from `agentlab scaffold`. This needs a build of its own."""

import pytest

from agentlab.cli import main
from agentlab.course import files
from tests.browser.conftest import build

pytestmark = [pytest.mark.live, pytest.mark.browser]

SLUG = "99-door-signs"


def test_the_site_has_it_with_its_teaching_notes(tmp_path, monkeypatch):
    files.lay_out(files.fresh(), tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PATH", "")  # with no npm, the site fetches nothing
    assert main(["scaffold", SLUG]) == 0
    result = build(tmp_path, site := tmp_path / "build/site")
    assert result.returncode == 0, result.stderr
    assert f'href="modules/{SLUG}.html"' in (site / "index.html").read_text(encoding="utf-8")
    page = (site / "site/teaching-notes.html").read_text(encoding="utf-8")
    notes = page.partition(f'id="{SLUG}"')[2]
    assert "code can make sure" in notes
    assert f'href="../code/{SLUG}/solution/agent.py.html"' in notes

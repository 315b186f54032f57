import pytest

from agentlab import catalog, settings, tools
from agentlab.errors import AgentlabError

OWN = "from agentlab.registry import tool\n\n@tool\ndef halve(n: float):\n    return n / 2\n"


@pytest.fixture
def my_tools(tmp_path, monkeypatch):
    """An empty folder of the learner's own tools, whatever the real one holds."""
    monkeypatch.setattr(settings, "workshop_root", lambda: tmp_path)
    (tmp_path / "my_tools").mkdir()
    return tmp_path / "my_tools"


def names(box):
    return [schema["function"]["name"] for schema in box.schemas]


def test_a_dropped_in_file_is_offered_with_no_other_edit(my_tools):
    assert catalog.load().schemas == tools.SCHEMAS
    (my_tools / "Mine.py").write_text(OWN)
    assert names(catalog.load()) == [*names(tools.TOOLBOX), "halve"]
    assert catalog.load().execute("halve", {"n": "3"}) == "1.5"


def test_sets_and_single_tools_can_be_mixed(my_tools):
    (my_tools / "mine.py").write_text(OWN)
    assert names(catalog.load(" Get_Session", "mine", "halve")) == ["get_session", "halve"]
    assert names(catalog.load("none")) == []
    assert {"halve", "get_session"} <= set(names(catalog.load("all")))


def test_an_unknown_name_lists_the_sets(my_tools):
    with pytest.raises(AgentlabError, match="conference"):
        catalog.load("nope")


def test_a_name_that_the_catalog_has_already_is_an_error(my_tools):
    (my_tools / "mine.py").write_text(OWN.replace("halve", "get_session"))
    with pytest.raises(AgentlabError, match=r"get_session.*mine\.py"):
        catalog.load()

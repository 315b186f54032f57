"""Skill folders as people save them, and module 17's given code, which no check can ask for."""

import json
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab import pyfile, skills
from agentlab.errors import AgentlabError, ToolError
from agentlab.testing import call, scripted

MODULE = Path(__file__).parents[1] / "code/17-context"
WHEN = "Use when: it's about room #4, or a café."
BODY = "Pour.\n\n---\n\nname: not a field"
CLEAN = f'---\nname: tea\ndescription: "{WHEN}"\n---\n\n{BODY}\n'


def save(root, content=CLEAN, file="tea/SKILL.md"):
    (root / file).parent.mkdir(parents=True, exist_ok=True)
    (root / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def described(text):
    return CLEAN.replace(f' "{WHEN}"', text)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "\n" + CLEAN.replace("---\n", "--- \n", 2).replace("tea\n", "tea  \n"),
        CLEAN.replace("name: tea", "Name:tea").replace("description:", "Description :"),
        described(f" {WHEN}"),
        described(f"\t{WHEN}"),
        described(f"\xa0{WHEN}"),
        described(f"\n  {WHEN}"),
        described(" " + WHEN.replace(", ", ",\n  ")),
        described(" >\n  " + WHEN.replace(", ", ",\n  ")),
        described(f" |-\n  {WHEN}"),
        described(f' {WHEN}\nmetadata:\n  version: "1.0"\nallowed-tools: Bash(git:*) Read'),
        described(f" {WHEN}\n# For another agent\nargument-hint: [cups] [milk]\ntools:\n- Read"),
    ],
)
def test_a_skill_reads_the_same_however_it_is_saved(text, tmp_path, caplog):
    found = skills.find(save(tmp_path, text), tmp_path / "missing")
    assert found == {"tea": skills.Skill("tea", WHEN, BODY, tmp_path / "tea")}
    assert not caplog.text


@pytest.mark.parametrize("line", ["name: ../Other\n", ""])
def test_the_folder_names_the_skill(line, tmp_path, caplog):
    found = skills.find(save(tmp_path, CLEAN.replace("name: tea\n", line), "tea/skill.md"))
    assert found["tea"].name == "tea"
    assert "name: tea" in caplog.text


@pytest.mark.parametrize(
    ("content", "file", "cause"),
    [
        (BODY, "bad/SKILL.md", "front matter"),
        ("---\nname: bad\ndescription: Open.\n", "bad/SKILL.md", "front matter"),
        (described(""), "bad/SKILL.md", "description"),
        ("---\n- a list\n---", "bad/SKILL.md", "description"),
        (described(' "Tea" for two'), "bad/SKILL.md", "line 3"),
        (described(" \x1b[1mTea"), "bad/SKILL.md", "U+001B"),
        (CLEAN.encode("utf-16"), "bad/SKILL.md", "UTF-8"),
        (CLEAN, "bad/SKILL.md.txt", "no file"),
        (CLEAN, "SKILL.md", "its own"),
    ],
)
def test_an_unfit_skill_is_left_out_with_its_cause(content, file, cause, tmp_path, caplog):
    assert list(skills.find(save(save(tmp_path), content, file))) == ["tea"]
    assert cause in caplog.text


def test_the_first_of_two_with_one_name_counts(tmp_path, caplog):
    found = skills.find(save(tmp_path / "a"), save(tmp_path / "b"))
    assert found["tea"].folder == tmp_path / "a/tea"
    assert str(tmp_path / "b/tea") in caplog.text


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab :#'\"-\n{[>|&*é\t", max_size=120))
def test_any_yaml_description_is_read_and_no_other_text_crashes(tmp_path_factory, text):
    root = tmp_path_factory.mktemp("skills")
    skills.find(save(root, f"---\n{text}\n---\n"))
    front = yaml.safe_dump({"name": "tea", "description": f"a{text}"}, width=30)
    found = skills.find(save(root, f"---\n{front}---\n"))
    assert found["tea"].description == " ".join(f"a{text}".split())


def test_only_a_skills_own_files_can_be_read(tmp_path):
    for file in ("secret.txt", "tea/.env", "tea/references/milk.md"):
        save(tmp_path, file, file)
    save(tmp_path, b"\x89PNG", "tea/cup.png")
    tea = skills.find(save(tmp_path))["tea"]
    assert tea.read("./references/milk.md") == "tea/references/milk.md"
    for file in ("../secret.txt", str(tmp_path / "secret.txt"), ".env", "", "\0", "cup.png"):
        with pytest.raises(ToolError):
            tea.read(file)


def test_a_link_does_not_lead_out_of_a_skill(tmp_path):
    tea = skills.find(save(tmp_path / "skills"))["tea"]
    save(tmp_path, "secret", "private/secret.txt")
    try:
        (tea.folder / "file.md").symlink_to(tmp_path / "private/secret.txt")
        (tea.folder / "folder").symlink_to(tmp_path / "private", target_is_directory=True)
    except OSError:
        pytest.skip("This account may not make links.")
    for file in ("file.md", "folder/secret.txt"):
        with pytest.raises(ToolError):
            tea.read(file)


@pytest.fixture
def agent(tmp_path):
    agent = pyfile.load(MODULE / "solution/agent.py")
    agent.SKILL_FOLDERS[1:] = [save(tmp_path / "skills")]
    return agent


def test_17_context_keeps_its_budget_its_notes_and_its_skills(agent):
    rounds = [[call("get_session", session_id=f"S{n:02}")] for n in range(1, 11)]
    steps = iter([[call("load_skill", name="tea"), call("remember", note="No milk.")], *rounds])

    def model(request):
        assert agent.tokens_left(request["messages"], request.get("tools", [])) >= 0
        return next(steps, "Done.") if request.get("tools") else "Some were read."

    agent.WINDOW = 2000
    with scripted(*[model] * 13) as requests:
        assert agent.answer("Read ten.") == "Done."
    assert BODY not in requests[0]["messages"][0]["content"]
    system, summary, question, *_ = (each["content"] for each in requests[-1]["messages"])
    assert BODY in system and "No milk." in system
    assert "Some were read." in summary and question == "Read ten."


def test_17_context_refuses_a_path_and_a_skill_that_is_too_long(agent, tmp_path):
    save(tmp_path, file="outside/SKILL.md")
    save(tmp_path / "skills", CLEAN + "word " * 2000)
    agent.available.update(skills.find(*agent.SKILL_FOLDERS))
    for name in ("../outside", str(tmp_path / "outside"), "tea"):
        assert "error" in json.loads(agent.BOX.execute("load_skill", {"name": name}))
    assert not agent.loaded
    agent.WINDOW = 8000
    agent.load_skill("tea")
    assert agent.loaded == {"tea"}


def test_17_context_loses_nothing_to_an_empty_summary(agent):
    agent.history += [{"role": "user", "content": "word " * 2000}]
    with scripted(""), pytest.raises(AgentlabError):
        agent.answer("Hello!")
    assert len(agent.history) == 2

"""Seeded variants. AGENTLAB_TEST_VARIANTS=N tries each module for N learners, not one."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import unicodedata
import zipfile
from contextlib import suppress
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab.classroom.grading import variants
from agentlab.cli import main
from agentlab.course import files, modules, rewording, starters
from agentlab.course.judge import judge
from agentlab.course.modules import Module
from agentlab.course.variants import foreign, recipe, rewrite, seeds
from agentlab.errors import AgentlabError
from agentlab.servers.builtin import control, models
from scripts import lessons
from tests import transcripts

ROOT = lessons.ROOT
CORE = [each.slug for each in modules.all_modules(ROOT) if each.number <= "07"]
LEARNERS = int(os.environ.get("AGENTLAB_TEST_VARIANTS", "1"))
RECIPE = "code/03-loop/variants.toml"

terminal = transcripts.terminal
each_module = pytest.mark.parametrize("slug", CORE)


@pytest.fixture(scope="module")
def course():
    wanted = re.compile(r"(code|modules|solutions)/0[0-7]-.*|data/.*")
    return {name: text for name, text in files.fresh(ROOT).items() if wanted.fullmatch(name)}


@pytest.fixture(scope="module")
def root_of(course, tmp_path_factory):
    made = {}

    def root_of(id):
        if id not in made:
            made[id] = tmp_path_factory.mktemp("variant")
            for name, content in rewrite.vary(course, id).items():
                (made[id] / name).parent.mkdir(parents=True, exist_ok=True)
                (made[id] / name).write_bytes(content)
        return made[id]

    return root_of


def test_a_variant_is_graded_with_the_folders_that_its_learner_got(root_of, tmp_path):
    handed_out = Module(root_of("s0"), "04-registry")
    graded = variants.module_for(Module(ROOT, "04-registry"), "s0", tmp_path)
    for name in ("solution/agent.py", "solution/tools/tax.py"):
        assert (graded.folder / name).read_bytes() == (handed_out.folder / name).read_bytes()


def pasted(module, todo, other):
    """Return the solution of `module`, with one TODO answered as it is in `other`."""
    source, own = module.solution.read_text("utf-8"), starters.answers(module)[todo]
    above, comment, below = source.partition(f"# TODO {todo}:")
    indent = above.rpartition("\n")[2]
    old, new = (text.replace("\n", f"\n{indent}") for text in (own, starters.answers(other)[todo]))
    assert old in below
    return above + comment + below.replace(old, new, 1)


@each_module
@pytest.mark.parametrize("number", range(LEARNERS))
def test_only_a_learners_own_answers_pass(slug, number, root_of, tmp_path):
    number += CORE.index(slug)  # so that even a short run meets several learners
    own, public = Module(root_of(f"s{number}"), slug), Module(ROOT, slug)
    neighbour = Module(root_of(f"s{number + 1}"), slug)
    assert [each.hint for each in judge(own, own.solution) if each.hint] == []
    path = tmp_path / "agent.py"
    for other in (public, neighbour):
        path.write_bytes(other.solution.read_bytes())
        assert {each.id for each in judge(own, path)} == {foreign.OTHER_VARIANT}
        for todo in starters.answers(own):
            path.write_text(pasted(own, todo, other), encoding="utf-8")
            verdict = judge(own, path)[todo - 1]
            assert verdict.is_mistake, f"TODO {todo} of {other.root}"
            assert "variant" in verdict.hint


@each_module
def test_the_starter_is_that_of_the_solution_and_is_only_unwritten(slug, root_of):
    module = Module(root_of("s0"), slug)
    assert starters.is_pristine(module)
    assert not [each for each in judge(module, module.starter) if each.passed or each.is_mistake]


@each_module
def test_the_lesson_agrees_with_the_code_and_the_practice_model(
    slug, root_of, terminal, monkeypatch
):
    root = root_of("s0")
    lesson = Module(root, slug).lesson
    assert [each for each in lessons.problems(lesson) if re.search("code is not|TODO", each)] == []
    monkeypatch.chdir(root)
    monkeypatch.setattr(transcripts, "ROOT", root)
    for block in lessons.blocks(lesson):
        if block.language == "console":
            transcripts.replay(lesson, block, terminal)


@pytest.mark.parametrize("question", ["Which room is S03 in?", "Which room is S99 in?"])
def test_the_loose_rules_answer_a_variant_as_they_do_the_public_course(question, root_of):
    said = []
    for root in (ROOT, root_of("s0")):
        command = [sys.executable, Module(root, "02-tools").solution, question]
        env = os.environ | {"AGENTLAB_PROVIDER": "practice", "PYTHONIOENCODING": "utf-8"}
        said.append(subprocess.check_output(command, cwd=root, env=env, encoding="utf-8"))
    assert seeds.tag_of("s0") in said[1] and "[result]" in said[0]
    for own, public in foreign.public_names(Module(root_of("s0"), "02-tools")).items():
        said[1] = said[1].replace(own, public)
    assert said[1] == said[0]


@each_module
def test_no_hint_or_notebook_keeps_a_public_name(slug, root_of):
    module = Module(root_of("s0"), slug)
    cells = json.loads(module.notebook.read_bytes())["cells"]
    text = (module.folder / "hints.toml").read_text("utf-8")
    text += "".join(line for cell in cells for line in cell["source"])
    for name in foreign.public_names(module).values():
        assert not re.search(rf"(`|agent\.){re.escape(name)}\b", text)


def test_a_variable_of_the_learners_own_may_have_a_public_name(root_of, tmp_path):
    module = Module(root_of("s0"), "01-hello")
    [own] = foreign.public_names(module)
    source = module.solution.read_text("utf-8")
    path = tmp_path / "agent.py"
    path.write_text(source.replace(f"{own} = httpx", f"response = {own} = httpx"), "utf-8")
    assert all(each.passed for each in judge(module, path))


def test_an_id_keeps_its_variant_from_release_to_release(course):
    """If this fails, work that was handed out can no longer be graded. Do not update it."""
    plans = [recipe.read(slug, course[f"code/{slug}/variants.toml"]) for slug in CORE]
    chosen = [" ".join(sorted(plan.choices("Inês-7").values())) for plan in plans]
    assert chosen == [
        "900 Pico ctr9gb received_ctr9gb",
        "ctr9gb dispatch_ctr9gb id_ctr9gb session_details_ctr9gb",
        "5 LAST_WORDS_CTR9GB MAX_STEPS_CTR9GB asked_in_ctr9gb ctr9gb",
        "CATALOG_CTR9GB SKIPPED_CTR9GB TYPE_NAMES_CTR9GB ctr9gb draft",
        "10000 DRAFT_CTR9GB MAX_SIZE_CTR9GB ctr9gb draft group_turns_ctr9gb",
        "BOX_CTR9GB READS_CTR9GB ctr9gb desk_ctr9gb",
        "650 MAX_TEXT_CTR9GB TAGS_CTR9GB ctr9gb new_issue_ctr9gb read_abstract_ctr9gb",
    ]


def test_an_id_may_be_typed_in_another_way():
    assert seeds.tag_of(unicodedata.normalize("NFD", " INÊS-7 ")) == seeds.tag_of("Inês-7")


def test_a_large_class_shares_no_variant_and_a_clash_is_refused():
    seeds.require_distinct(f"s{number}" for number in range(1000))
    with pytest.raises(AgentlabError, match="ADA"):
        seeds.require_distinct(["ada", "bo", "ADA"])


@pytest.mark.parametrize(
    ("path", "old"),
    [
        ("code/03-loop/solution/agent.py", b"calls_in"),
        ("code/03-loop/solution/agent.py", b"MAX_ROUNDS = 5"),
        ("code/03-loop/hints.toml", b"of that"),
        ("modules/03-loop.md", b"your own instead"),
    ],
)
def test_text_that_drifts_from_the_recipe_is_refused(course, path, old):
    with pytest.raises(AgentlabError, match=path):
        rewrite.vary(course | {path: course[path].replace(old, b"other")}, "s0")


def test_files_saved_on_windows_give_the_same_variant(course):
    varied = rewrite.vary(course, "s0")
    saved = {
        name: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n")
        for name, text in course.items()
        if varied.get(name) != text
    }
    assert rewrite.vary(course | saved, "s0") == varied


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 1200), st.integers(0, 40), st.sampled_from(["", "$", "[x]\n", "1", '"']))
def test_a_damaged_recipe_gives_a_variant_or_a_message(course, start, length, put):
    text = course[RECIPE]
    only = {name: content for name, content in course.items() if "03-loop" in name}
    try:
        rewrite.vary(only | {RECIPE: text[:start] + put.encode() + text[start + length :]}, "s0")
    except AgentlabError as error:
        assert RECIPE in str(error)


@pytest.fixture
def roster(tmp_path):
    path = tmp_path / "class.csv"
    path.write_text("id,name\ns0,Inês Sá\ns1,../李 明\n", encoding="utf-8")
    return path


def test_init_writes_homework_for_each_learner(roster, root_of, tmp_path, capsys):
    out = tmp_path / "out"
    flags = ["--modules", "1-7", "--homework", "--variants", "--roster", str(roster)]
    assert main(["init", str(out), *flags]) == 0
    assert " 2 of " in capsys.readouterr().out  # learners, and not files
    tag = seeds.tag_of("s0")
    zips = {f"Inês-Sá-s0-{tag}.zip", f"李-明-s1-{seeds.tag_of('s1')}.zip"}
    assert {each.name for each in out.iterdir()} == {*zips, "tuned.gguf"}
    with zipfile.ZipFile(out / f"Inês-Sá-s0-{tag}.zip") as archive:
        assert not [n for n in archive.namelist() if re.search(r"/solution/|variants\.toml", n)]
        archive.extractall(tmp_path)
    for module in modules.all_modules(tmp_path / f"agentlab-{tag}"):
        full = Module(root_of("s0"), module.slug)
        answered = starters.generate(full, starters.numbers(full))
        with suppress(FileNotFoundError):  # the same answers, in the homework's starter
            listing = (full.folder / rewording.FILE).read_bytes()
            answered = rewording.apply(listing, full.slug, "starter", answered)
        module.starter.write_text(answered, encoding="utf-8")
        assert [each.hint for each in judge(module, module.starter) if each.hint] == []
    public = Module(ROOT, module.slug).solution
    assert {each.id for each in judge(module, public)} == {foreign.OTHER_VARIANT}


@pytest.mark.parametrize(
    "flags", ["--variants", "--roster {}", "--variants --roster {} --modules 8"]
)
def test_init_refuses_variants_that_it_cannot_make(flags, roster, tmp_path):
    words = [each.format(roster) for each in flags.split()]
    assert main(["init", str(tmp_path / "out"), *words]) != 0
    assert not (tmp_path / "out").exists()


def test_the_built_in_model_names_the_file_that_a_zip_leaves_out():
    model = replace(models.MODELS[models.DEFAULT], adapter="absent.gguf")
    with pytest.raises(AgentlabError, match=r"absent\.gguf"):
        control.start(model)


@pytest.mark.usefixtures("unguarded")
def test_grade_takes_each_variant_from_the_roster(roster, root_of, tmp_path, monkeypatch, capsys):
    """Both learners, and a stranger, hand in the first one's folder with its answer."""
    for name in ("s0", "s1", "stranger"):
        for slug in ("01-hello", "02-tools"):
            shutil.copytree(root_of("s0") / "code" / slug, tmp_path / "in" / name / "code" / slug)
        module = Module(tmp_path / "in" / name, "01-hello")
        shutil.copy(module.solution, module.starter)
    shutil.rmtree(tmp_path / "in/s1/code/02-tools")
    monkeypatch.chdir(ROOT)
    grades = tmp_path / "grades.csv"
    words = ["grade", str(tmp_path / "in"), "--roster", str(roster), "--csv", str(grades)]
    assert main([*words, "--variants"]) == 1
    rows = list(csv.DictReader(grades.read_text("utf-8-sig").splitlines()))
    marks = {next(iter(row.values())): row["01-hello"] for row in rows}
    assert marks == {"Inês Sá": "3", "'../李 明": "0", "stranger": ""}
    assert ["Inês Sá" in row["notes"] for row in rows if row["01-hello"] == "0"] == [True]
    assert [row["notes"] for row in rows if row["01-hello"] == "3"] == [""]
    assert "02-tools" not in rows[0]  # an untouched variant is not started

    capsys.readouterr()
    main([*words, "--modules", "3"])
    assert capsys.readouterr().out.count("--variants") == 1
    assert main([*words[:2], "--variants"]) != 0

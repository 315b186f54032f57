import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.course import starters
from agentlab.course.modules import Module
from agentlab.errors import AgentlabError

SOLUTION = '''\
# TODO 3: At the top level,
# over two lines.
LIMIT = 3

def f():
    items = [
        # TODO 1: In a literal.
        1,
    ]
    # TODO 2: In a function.
    for item in items:
        text = """
# TODO 9: only text

"""

        print(text)
    done = True

    return done
'''


def module_of(root, source, stubs=None):
    module = Module(root, "01-test")
    module.solution.parent.mkdir(parents=True)
    module.solution.write_text(source)
    if stubs:
        (module.folder / "stubs.toml").write_text(stubs)
    return module


def test_each_kind_of_place_gets_its_stand_in(tmp_path):
    assert starters.generate(module_of(tmp_path, SOLUTION)) == (
        "# TODO 3: At the top level,\n# over two lines.\n\n\n"
        "def f():\n    items = [\n        # TODO 1: In a literal.\n\n    ]\n"
        '    # TODO 2: In a function.\n    raise NotImplementedError("TODO 2")\n\n'
        "    return done\n"
    )


def test_answers_are_dedented_and_in_order(tmp_path):
    answers = starters.answers(module_of(tmp_path, SOLUTION))
    assert list(answers) == [1, 2, 3]
    assert (answers[1], answers[3]) == ("1,", "LIMIT = 3")
    assert answers[2].startswith("for item in items:\n    text")
    assert answers[2].endswith("    print(text)\ndone = True")


def test_a_stub_replaces_the_usual_stand_in(tmp_path):
    module = module_of(tmp_path, SOLUTION, "2 = '''\nif items:\n    done = False\n'''")
    assert "function.\n    if items:\n        done = False\n\n" in starters.generate(module)


@pytest.mark.parametrize(
    ("source", "stubs", "message"),
    [
        ("# TODO 1: a\n\nx = 1\n", None, "no code"),
        ("# TODO 1: a\nif 1:\n    # TODO 2: b\n    x = 1\n", None, "inside"),
        ("# TODO 2: a\nx = 1\n", None, "numbered"),
        ("# TODO 1: a\nx = (\n", None, "never closed"),
        ("# TODO 1: a\nx = 1\n", "2 = 'pass'", "TODO's number"),
        ("# TODO 1: a\nx = 1\n", "1 = pass", r"read.*stubs\.toml"),
    ],
)
def test_an_authoring_mistake_is_named(tmp_path, source, stubs, message):
    with pytest.raises(AgentlabError, match=message):
        starters.generate(module_of(tmp_path, source, stubs))


def test_a_starter_saved_on_windows_is_still_pristine(tmp_path):
    module = module_of(tmp_path, SOLUTION)
    starters.write(module)
    module.starter.write_text(starters.generate(module), encoding="utf-8-sig", newline="\r\n")
    assert starters.write(module) is None


STATEMENTS = ["secret()", "if x:\n        a()\n\n        secret()", "secret(\n        1,\n    )"]


@given(st.lists(st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=3), min_size=1))
def test_a_starter_is_python_that_keeps_all_but_the_answers(tmp_path_factory, blocks):
    source = "def f():\n"
    for number, block in enumerate(blocks, start=1):
        source += "\n    ".join([f"    # TODO {number}: Do it.", *block]) + "\n\n    given()\n"
    starter = starters.generate(module_of(tmp_path_factory.mktemp("any"), source))
    assert len(ast.parse(starter).body[0].body) == 2 * len(blocks)
    assert starter.count("given()") == len(blocks)
    assert "secret" not in starter

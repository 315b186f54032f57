"""A key is found however it was saved, and wherever the user keeps it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import console, keys
from agentlab.course import files

OWN = "made-up-0123456789"
SHAPED = "sk-" + "a1" * 20
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"]


@pytest.mark.parametrize("key", [OWN, SHAPED])
@pytest.mark.parametrize("before", [b"", b"# no final line break", "# Inês\n".encode("cp1252")])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_any_encoding_even_when_appended_to_another(monkeypatch, key, before, encoding):
    monkeypatch.setenv("ANY_TOKEN", OWN)
    content = before + f"Zoë\r\n{key}".encode(encoding)
    assert keys.first_place({"a.txt": content}) == f"a.txt:{2 + before.count(10)}"


@pytest.mark.parametrize("before", ["\n", "\t", "\x1b[31m", "\x1b[0;1m", "Bearer%20", "my_"])
def test_a_key_in_a_notebooks_output(before):
    assert keys.first_place({"a.ipynb": json.dumps({"text": before + SHAPED}).encode()})


def test_a_key_that_powershell_appended_straight_after_a_word():
    assert keys.first_place({"a.py": b"pass" + SHAPED.encode("utf-16-le")})


def test_a_key_in_a_name_is_not_repeated():
    place = keys.first_place({f"notes_{SHAPED}.txt": SHAPED.encode()})
    assert "notes_" in place and SHAPED not in place


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "line",
    [
        "MY_KEY={}",
        "# export my_key = '{}' # the old one",
        'MY_KEY="{}',
        "MY_KEY {}",
        "MY_KEY: \u201c{}\u201d",
        "MY_KEY=\r\n{}",
        "AGENTLAB_MODEL=llamaAGENTLAB_API_KEY={}",
        "AGENTLAB_API_KEY={}AGENTLAB_MODEL=llama",
        "AGENTLAB_BASE_URL=https://ada:{}@localhost/v1",
        "AGENTLAB_BASE_URL=https://localhost/v1?key={}&alt=json",
        "$env:MY_KEY = {};",
    ],
)
def test_a_key_is_known_from_any_env_file(tmp_path, monkeypatch, line, encoding):
    monkeypatch.setenv("MY_KEY", "the-shell-has-another")
    (tmp_path / ".env").write_bytes(f"{line.format(OWN)}\r\n".encode(encoding))
    assert OWN not in keys.hide(f"x{OWN}x")


def test_ordinary_words_are_no_keys(tmp_path):
    (tmp_path / ".env").write_text(
        "A_KEY=ollama\nB_KEY=\nAGENTLAB_TEMPERATURE\nAGENTLAB_MAX_TOKENS=10000000\n"
        "# OPENAI_API_KEY: https://localhost/api-keys\n"
    )
    text = "ollama AGENTLAB_TEMPERATURE 10000000 https://localhost/api-keys task-" + "a1" * 20
    assert keys.hide(text) == text


@given(st.text(), st.text(), st.sampled_from(ENCODINGS))
def test_no_text_around_a_key_hides_it(before, after, encoding):
    assert keys.first_place({"a": f"{before} {SHAPED} {after}".encode(encoding)})


def test_an_error_shows_no_key(monkeypatch, capsys):
    monkeypatch.setenv("MY_KEY", OWN)
    console.error(f"Cannot read {OWN}.py")
    console.paragraph(f"Your code raised KeyError: {SHAPED}")
    printed = "".join(capsys.readouterr())
    assert "Cannot read" in printed and OWN not in printed and SHAPED not in printed


def test_the_course_holds_nothing_that_would_stop_a_bundle():
    """Build a test's made-up key from parts, as this file does."""
    texts = {name: text for name, text in files.fresh().items() if not name.endswith(".gguf")}
    assert keys.first_place(texts) is None

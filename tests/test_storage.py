import errno
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab import storage
from agentlab.errors import AgentlabError


@settings(max_examples=20)
@given(text=st.text() | st.just("half an emoji: \ud83d"))
def test_any_text_comes_back(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("any") / "new folder" / "file.json"
    assert storage.read(path) == {}
    storage.write(path, {"text": text})
    assert storage.read(path) == {"version": 1, "text": text}


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    path = tmp_path / "file.json"
    path.write_bytes('\ufeff{\r\n"version": 1,\r\n"who": "Inês"\r\n}\r\n'.encode())
    assert storage.read(path, version=2) == {"version": 1, "who": "Inês"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "damaged: Expecting value"),
        (b'{"version": 1, "items": [', "line 1 column 26"),
        (b"[]", 'no "version"'),
        (b'{"version": "1"}', 'no "version"'),
        (b'{"version": 1}', "'items' is missing"),
        (b'{"version": 2}', "newer agentlab"),
        ('{"version": 1}'.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_kept_and_reported(tmp_path, content, cause):
    path = tmp_path / "file.json"
    path.write_bytes(content)
    with pytest.raises(AgentlabError, match=cause):
        storage.read(path, check=lambda data: data["items"])
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(OSError(errno.ENOSPC, "No space"), AgentlabError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    path = tmp_path / "file.json"
    storage.write(path, {"n": 1})
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        storage.write(path, {"n": 2})
    assert storage.read(path)["n"] == 1
    assert list(tmp_path.iterdir()) == [path]

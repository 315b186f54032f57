import errno
import os
import stat
import sys
from pathlib import Path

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
        (b"", "damaged"),
        (b'{"version": 1, "items": [', "line 1 column 26"),
        (b"[]", '"version"'),
        (b'{"version": "1"}', '"version"'),
        (b'{"version": 1}', "'items'"),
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


posix = pytest.mark.skipif(sys.platform == "win32", reason="It needs links and permissions.")


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_save_goes_through_a_link_and_keeps_the_permissions(tmp_path, mode):
    real, link = tmp_path / "synced" / "agent.py", tmp_path / "agent.py"
    link.symlink_to(real)
    storage.write_text(link, "old")
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
    real.chmod(mode)
    storage.write_text(link, "new")
    assert link.is_symlink()
    assert (real.read_text(), stat.S_IMODE(real.stat().st_mode)) == ("new", mode)


@posix
def test_only_a_file_that_may_be_written_is_replaced(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    for name in ("pipe", "loop"):
        with pytest.raises(AgentlabError):
            storage.write_text(tmp_path / name, "new")
    (tmp_path / "locked").write_text("old")
    monkeypatch.setattr(os, "access", lambda *_: False)  # chmod would not stop root
    with pytest.raises(AgentlabError):
        storage.write_text(tmp_path / "locked", "new")
    assert (tmp_path / "pipe").is_fifo() and (tmp_path / "locked").read_text() == "old"


@pytest.mark.parametrize("has_links", [True, False])
def test_create_never_takes_a_name_from_another_writer(tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(Path, "hardlink_to", refuse)
    first, second = tmp_path / "first", tmp_path / "second"
    assert storage.create(first, b"ours") and not storage.create(first, b"again")
    monkeypatch.setattr(os, "fsync", lambda _: second.write_bytes(b"theirs"))
    assert not storage.create(second, b"ours")
    assert {p: p.read_bytes() for p in tmp_path.iterdir()} == {first: b"ours", second: b"theirs"}

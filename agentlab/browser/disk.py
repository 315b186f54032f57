"""The workshop's folder, which in a web page is only memory. The page keeps what must last."""

import base64
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def reset(course: Path, saved: dict[str, str], work: dict[str, dict[str, str]]) -> None:
    """Make it a fresh copy. Then add what earlier runs `saved`, and each module's `work`."""
    for path in _touched():
        path.unlink()
    with zipfile.ZipFile(course) as archive:
        for name in archive.namelist():
            if not (ROOT / name).exists():
                _write(ROOT / name, archive.read(name))
                os.utime(ROOT / name, (0, 0))
    for name, content in saved.items():
        _write(ROOT / name, base64.b64decode(content))
    for slug, files in work.items():
        for name, text in files.items():
            _write(ROOT / "code" / slug / "starter" / name, text.encode(errors="replace"))
    os.chdir(ROOT)


def saved(work: dict[str, dict[str, str]]) -> dict[str, str]:
    """Return the files that programs have written, such as a conversation."""
    typed = {f"code/{slug}/starter/{name}" for slug, files in work.items() for name in files}
    written = {path.relative_to(ROOT).as_posix(): path for path in _touched()}
    return {
        name: base64.b64encode(path.read_bytes()).decode()
        for name, path in written.items()
        if name not in typed
    }


def _touched() -> Iterator[Path]:
    """The course's own files have the time 0."""
    for folder, _, names in os.walk(ROOT):
        for name in names:
            if os.lstat(f"{folder}/{name}").st_mtime:
                yield Path(folder, name)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)

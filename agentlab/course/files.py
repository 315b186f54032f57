"""List the files of a fresh copy of the course, for the package, `init` and `bundle`.

Files are chosen by place and kind, so `.env`, backups, `my_tools/` and work in a `starter/` are
left out. Other text files in a module's folder are taken, because a module may have its own data.
"""

import io
import os
import re
import zipfile
from pathlib import Path

from agentlab import settings, storage
from agentlab.course import modules, starters
from agentlab.errors import AgentlabError

_SINGLE = (
    *(".devcontainer/devcontainer.json", ".env.example", ".gitattributes", ".gitignore"),
    *("LICENSE", "Makefile", "README.md", "pyproject.toml", "my_tools/README.md"),
    *(".ci/run", ".github/workflows/pages.yml", ".github/workflows/test.yml"),  # the manual's links
)
_PATTERNS = (
    *("benchmarks/**/*", "code/conftest.py", "code/[0-9][0-9]-*/**/*", "data/**/*"),
    "code/left-out/*/practice.py",
    *("modules/**/*", "requirements/*", "scripts/**/*", "site/**/*", "solutions/*"),
    *("tests/**/*", "training/**/*"),
)
_KINDS = {
    *(".py", ".typed", ".ipynb", ".toml", ".in", ".yaml", ".yml", ".json", ".jsonl", ".csv"),
    *(".md", ".txt", ".jinja", ".html", ".css", ".js", ".png", ".svg", ".jpg", ".gif", ".ico"),
}
_ADAPTER = "servers/builtin/tuned.gguf"  # by name: any other GGUF file could be gigabytes
# Hidden files, caches, the course inside a wheel, and "agent copy 2.py" or "agent (1).py".
_LITTER = re.compile(r"\..*|__pycache__|_course|.* (copy( \d+)?|\(\d+\))(\.\w+)?", re.IGNORECASE)
_LEARNERS_OWN = re.compile(r"code/[^/]+/starter/.*(?<!/README\.md)")
_DATE = (2026, 1, 1, 0, 0, 0)  # of every file in a zip
_UNIX = 3  # the system that a zip must say it was made on, for unzip to heed its file modes


def fresh(root: Path | None = None) -> dict[str, bytes]:
    """Return each file's path in the copy, and its content. Starters have no TODO filled in."""
    package = root / "agentlab" if root else Path(settings.__file__).parent
    root = root or settings.course_source()
    if not (course := modules.all_modules(root)):
        raise AgentlabError(f"The course's files are missing from {root}. Install agentlab again.")
    paths = {name: root / name for name in _SINGLE if (root / name).is_file()}
    for pattern in _PATTERNS:
        paths |= _matching(root, pattern)
    paths = {name: path for name, path in paths.items() if not _LEARNERS_OWN.fullmatch(name)}
    paths[f"agentlab/{_ADAPTER}"] = package / _ADAPTER
    paths |= {f"agentlab/{name}": path for name, path in _matching(package, "**/*").items()}
    try:
        files = {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise AgentlabError(f"Cannot read {error.filename}: {error.strerror}.") from None
    for module in course:
        files[module.starter.relative_to(root).as_posix()] = starters.generate(module).encode()
    return dict(sorted(files.items()))


def from_templates(folder: str, **values: object) -> dict[str, bytes]:
    """Fill in each NAME.jinja in a folder beside this file, and return the results by NAME."""
    import jinja2  # not at the top: building the package imports this file, and has no jinja2

    made = {}
    for path in sorted(Path(__file__).with_name(folder).glob("*.jinja")):
        template = jinja2.Template(path.read_text("utf-8"), keep_trailing_newline=True)
        made[path.stem] = template.render(values).encode(errors="replace")
    return made


def hyphenated(text: str) -> str:
    """Put one hyphen for each run of characters that a file's name, or a shell, could trip on."""
    return re.sub(r"""[\s\x00-\x1f<>:"/\\|?*.,'`$&;()!#=@+-]+""", "-", text)


def destination(typed: Path) -> Path:
    """Return the full path of a folder to write in. It need not exist yet."""
    folder = Path(os.path.expanduser(typed)).absolute()  # noqa: PTH111 (Path's raises on ~typo)
    for place in (folder, *folder.parents):
        if os.path.isfile(place):  # noqa: PTH113 (Path's raises if it may not look)
            raise AgentlabError(f"{place} is a file. Name a folder.")
    return folder


def lay_out(files: dict[str, bytes], folder: Path) -> tuple[list[str], list[str]]:
    """Write the files that `folder` lacks. Return their names, and those that differ there."""
    written, different = [], []
    for name, content in files.items():
        path = folder / name
        try:
            if storage.create(path, content):
                written.append(name)
            elif not path.is_file() or path.read_bytes() != content:
                different.append(name)
        except OSError as error:
            raise AgentlabError(
                f"Cannot write {path}: {error.strerror}. Nothing was overwritten.\n"
                "Choose a folder that you may write in, on a disk with room, and run this again."
            ) from None
    return written, different


def zipped(files: dict[str, bytes], within: str = "") -> bytes:
    """Return a zip in which scripts can be run. The same files give the same zip on any date."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(within + name, _DATE)
            mode = 0o100755 if content.startswith(b"#!") else 0o100644
            entry.create_system, entry.external_attr = _UNIX, mode << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _matching(folder: Path, pattern: str) -> dict[str, Path]:
    return {
        path.relative_to(folder).as_posix(): path
        for path in folder.glob(pattern)
        if path.suffix.lower() in _KINDS
        and not any(map(_LITTER.fullmatch, path.relative_to(folder).parts))
        and path.is_file()
    }

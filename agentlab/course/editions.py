"""Copies of the course to hand out: some of its modules, or all without their answers.

Each is a function from the files that `files.fresh` gives to other files, so they can be chained.
"""

import json
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from agentlab.course import modules, rewording, starters
from agentlab.errors import AgentlabError

Files = dict[str, bytes]

_SETUP = "modules/00-setup.md"
_TELLING = 20  # characters. A shorter line is no sign of a quoted answer: any program may have it.
_STARTER = re.compile(r"code/(\d\d-[^/]+)/starter/agent\.py")
_OF_A_MODULE = re.compile(r"(?:code/|modules/|solutions/)(\d\d-[^/]+?)(?:/.*|\.md|\.ipynb)")
# These need the whole course, and some of them quote its answers.
_FOR_DEVELOPERS = re.compile(
    r"(\.ci|\.github|benchmarks|tests|training)/.*"
    r"|scripts/(?!(bootstrap|build_hook|notebooks)\.py).*"
    r"|site/(?![^/]+\.md$).*"
)
_ANSWERS = re.compile(
    r"solutions/.*|scripts/notebooks\.py|site/(teaching|writing-)[^/]*"
    r"|code/[^/]+/(solution/.*|(answers|homework|variants)\.toml|teaching\.md|live\.py)",
    re.IGNORECASE,
)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\(([^)\s]+)\)")
_INNERMOST_FOLD = re.compile(
    r" *<details\b(?:(?!<details\b).)*?</details\s*>\s*?\n\n?", re.I | re.S
)
_RUNS_A_MODULE = re.compile(r"(?ms)^```console\n\$ python code/(\d\d-[^/]+)/.*?^```\n")
# One character that does not end a sentence. A sentence may run over several lines.
_IN_SENTENCE = r"(?:[^.?!|\n]|[.?!](?!\s)|\n(?![\n#|`]{2}|\n))"
_TO_AN_ANSWER = re.compile(  # a sentence that sends the reader to an answer
    rf"(?:(?<=[.?!]\s)|(?<=\n\n))[A-Z]{_IN_SENTENCE}*?"
    rf"(?:\]\([^)]*/solutions?/|`solutions?/?`|folded answer|unfold its answer)"
    rf"{_IN_SENTENCE}*\.(?: |(?=\n))"
)
# What the setup page says of getting the public course, which is not the one to hand in.
_TO_THE_PUBLIC_COURSE = re.compile(
    r"(?s)(?<=The course is one folder\.) Download.*?<!-- site: download -->"
    r"|\s+If\s+you\s+cannot\s+install.*?browser\.md\)\."
    r"|\s+From\s+the\s+zip,.*?`agentlab-course`\."
)


def subset(files: Files, slugs: Collection[str]) -> Files:
    """Return the course with only these modules, and its setup page."""
    kept = {}
    for name, content in files.items():
        found = _OF_A_MODULE.fullmatch(name)
        if not found or found[1] in slugs or name == _SETUP:
            kept[name] = content
        elif name == f"code/{found[1]}/practice.py":  # other lessons ask its questions too
            kept[f"code/left-out/{found[1]}/practice.py"] = content

    def note_if_left_out(run: re.Match[str]) -> str:
        note = f"\nModule {run[1][:2]} is not in this copy, so just read that run.\n"
        return run[0] + ("" if run[1] in slugs else note)

    if not any(slug.startswith("03-") for slug in slugs):
        kept[_SETUP] = _with_our_agent(_text(kept, _SETUP)).encode()
    if first := next((name for name in _lessons(kept) if name != _SETUP), None):
        onward = f"Next: [{_title(kept, first)}]({posixpath.basename(first)})."
        kept[_SETUP] = re.sub(r"(?m)^Next: \[.*", lambda _: onward, _text(kept, _SETUP)).encode()
    for name in _lessons(kept):
        kept[name] = _RUNS_A_MODULE.sub(note_if_left_out, _text(kept, name)).encode()
    return _finish(kept, files)


def homework(files: Files) -> Files:
    """Return the course with no answer to any TODO. The library, in agentlab/, stays whole."""
    kept = {name: content for name, content in files.items() if not _ANSWERS.fullmatch(name)}
    for slug in _slugs(files):
        listing = files.get(f"code/{slug}/{rewording.FILE}", b"")
        starter = f"code/{slug}/starter/agent.py"
        parts: dict[rewording.Part, str] = {
            "starter": starter,
            "hints": f"code/{slug}/hints.toml",
            "lesson": f"modules/{slug}.md",
        }
        for part, name in parts.items():
            if name in kept:
                kept[name] = rewording.apply(listing, slug, part, _text(kept, name)).encode()
        handout = {"version": 1, "starter": _text(kept, starter)}
        kept[f"code/{slug}/{modules.HANDOUT}"] = (json.dumps(handout) + "\n").encode()
    kept[_SETUP] = _with_our_agent(_with_this_copy(_text(kept, _SETUP))).encode()
    for name in _lessons(kept):
        kept[name] = _without_answers(name, _text(kept, name)).encode()
    return _finish(kept, files)


def is_homework(files: Files) -> bool:
    return any(f"code/{slug}/{modules.HANDOUT}" in files for slug in _slugs(files))


def quotes(files: Files, course: Iterable[modules.Module]) -> Iterator[str]:
    """Say where homework still has two lines in a row from an answer, as in an author's edits."""
    pages = {
        name: set(pairwise(_long_lines(content.decode("utf-8", "replace"))))
        for name, content in files.items()
        if name.startswith(("code/", "modules/", "site/"))
    }
    for module in (each for each in course if not each.is_homework):
        given = set(pairwise(_long_lines(starters.generate(module))))
        for todo, answer in starters.answers(module).items():
            telling = set(pairwise(_long_lines(answer))) - given
            for name in (name for name, pairs in pages.items() if pairs & telling):
                holder = _OF_A_MODULE.fullmatch(name)
                if not holder or holder[1] >= module.slug:  # an earlier one may lead up to it
                    yield f"{name} quotes the answer to TODO {todo} of {module.slug}."


def _long_lines(text: str) -> list[str]:
    lines = (line.partition("  # ")[0].strip() for line in text.splitlines())
    return [line for line in lines if len(line) >= _TELLING]


def refuse_to_mix(files: Files, folder: Path) -> None:
    """Files are only ever added to a folder, so one that has answers would keep them."""
    if is_homework(files) and (answers := _answers_in(folder)):
        raise AgentlabError(
            f"{folder} holds answers, such as {answers[0]}, so nothing was written.\n"
            "Name a new folder for the homework."
        )
    if not is_homework(files) and any(each.is_homework for each in modules.all_modules(folder)):
        raise AgentlabError(
            f"{folder} is a homework copy, and this would put the answers in it.\n"
            "Add --homework, with the same --modules as before, or name another folder."
        )


def _answers_in(folder: Path) -> list[str]:
    paths = [*folder.glob("code/*/solution/*.py"), *folder.glob("solutions/*.ipynb")]
    paths += [each.starter for each in modules.all_modules(folder) if not each.is_homework]
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def _with_our_agent(setup: str) -> str:
    """The setup page shows module 03's solution at work. The library can do the same."""
    return setup.replace("python code/03-loop/solution/agent.py", "agentlab ask")


def _with_this_copy(setup: str) -> str:
    ours = "Use the folder that your instructor gave you: this page is in it."
    return _TO_THE_PUBLIC_COURSE.sub("", setup).replace("The course is one folder.", ours)


def _without_answers(name: str, lesson: str) -> str:
    folds = 1
    lesson += "\n"  # a fold may be the last thing in the file
    while folds:
        lesson, folds = _INNERMOST_FOLD.subn("", lesson)
    if re.search(r"(?im)^ *</?details\b", lesson):
        raise AgentlabError(f"In {name}, <details> and </details> do not pair up. Fix that first.")
    lesson = _TO_AN_ANSWER.sub("", lesson)
    lesson = re.sub(r"(?<=\.) \n", "\n", lesson)  # the space that stood before such a sentence
    lesson = re.sub(r"(python code/[^/\s]+)/solution/", r"\1/starter/", lesson)
    return re.sub(r"\n{3,}(?=#)", "\n\n", lesson).rstrip() + "\n"


def _finish(kept: Files, before: Files) -> Files:
    """Leave out what only the whole course can use, and every link to what has gone."""
    kept = {name: content for name, content in kept.items() if not _FOR_DEVELOPERS.fullmatch(name)}
    if "Makefile" in kept:  # the targets after `start` and `setup` are for developers too
        kept["Makefile"] = _text(kept, "Makefile").partition("\ntest:")[0].encode()
    kept["README.md"] = _readme(kept).encode()
    gone = _places(before) - _places(kept)
    for name in kept:
        if name.endswith((".md", ".ipynb")) and not name.startswith("agentlab/"):
            kept[name] = _unlinked(name, _text(kept, name), gone).encode()
    return dict(sorted(kept.items()))


def _unlinked(name: str, text: str, gone: set[str]) -> str:
    def plain_if_dead(link: re.Match[str]) -> str:
        path, _, heading = unquote(link[2]).partition("#")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(name), path))
        return link[1] if target in gone or (target == "README.md" and heading) else link[0]

    return _LINK.sub(plain_if_dead, text)


def _places(files: Files) -> set[str]:
    """Return the name of every file and folder."""
    return {*files, *(str(folder) for name in files for folder in PurePosixPath(name).parents)}


def _readme(files: Files) -> str:
    lines = [
        "# agentlab\n",
        "Learn how LLM agents work by building one. You need Python 3.11 or later. Run",
        "`make start` here, or see the first lesson for other ways. Then take these in order:\n",
    ]
    lines += [f"- [{_title(files, name)}]({name})" for name in _lessons(files)]
    lines.append(
        "\n`agentlab` shows where you are, `agentlab check` checks your code, and `agentlab hint`\n"
        "helps. `agentlab submit` makes the zip to hand in. See [every command](site/commands.md)."
    )
    if is_homework(files):
        lines.append(
            "\nThis is [a homework copy](site/grading.md#homework), so it has no solutions."
        )
    return "\n".join(lines) + "\n"


def _title(files: Files, lesson: str) -> str:
    return modules.title_of(files[lesson]) or lesson


def _slugs(files: Files) -> list[str]:
    return [found[1] for found in map(_STARTER.fullmatch, files) if found]


def _lessons(files: Files) -> list[str]:
    return sorted(name for name in files if re.fullmatch(r"modules/[^/]+\.md", name))


def _text(files: Files, name: str) -> str:
    try:
        return files[name].decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise AgentlabError(f"{name} is not saved as UTF-8. Save it with that encoding.") from None

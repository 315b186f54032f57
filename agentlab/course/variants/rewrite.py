"""Turn the course's files into one learner's variant of them."""

import json
import re
from collections.abc import Callable
from string import Template

from agentlab.course.variants import foreign, recipe
from agentlab.course.variants.recipe import Recipe
from agentlab.errors import AgentlabError

# What an edit calls each file. Names change in all of them.
_FILES = {
    "solution": "code/{}/solution/agent.py",
    "starter": "code/{}/starter/agent.py",
    "stubs": "code/{}/stubs.toml",
    "checkpoint": "code/{}/test_checkpoint.py",
    "hints": "code/{}/hints.toml",
    "practice": "code/{}/practice.py",
    "homework": "code/{}/homework.toml",
    "lesson": "modules/{}.md",
    "notebook": "solutions/{}.ipynb",
}
_NOTICE = (
    "\n**This is your own variant, `{}`.** Some names and rules differ from the public course's "
    "and from\nyour neighbour's, so code from either will not pass.\n"
)


def recipes(files: dict[str, bytes]) -> list[Recipe]:
    return [
        recipe.read(found[1], content)
        for name, content in files.items()
        if (found := re.fullmatch(f"code/([^/]+)/{recipe.FILE}", name))
    ]


def vary(files: dict[str, bytes], id: str) -> dict[str, bytes]:
    """Return the files of `files.fresh()` as the learner with this id gets them."""
    varied = dict(files)
    for each in recipes(files):
        varied |= _module(each, files, each.choices(id))
        for name in (recipe.FILE, "answers.toml"):  # both quote the public solution
            varied.pop(f"code/{each.slug}/{name}", None)
    return dict(sorted(varied.items()))


def _module(plan: Recipe, files: dict[str, bytes], chosen: dict[str, str]) -> dict[str, bytes]:
    varied = {f"code/{plan.slug}/{foreign.FILE}": foreign.record(plan, chosen)}
    for kind, pattern in _FILES.items():
        if (path := pattern.format(plan.slug)) not in files:
            continue
        swap = _Swap(plan, chosen, kind)
        text = files[path].decode("utf-8-sig", "replace").replace("\r\n", "\n")
        text = _notebook(text, swap) if kind == "notebook" else swap(text)
        if swap.awaited:
            raise AgentlabError(
                f"code/{plan.slug}/{recipe.FILE} changes {min(swap.awaited)!r}, "
                f"which is not in {path}.\nMake the two agree."
            )
        if kind == "lesson":
            text = text.replace("\n## ", _NOTICE.format(chosen["tag"]) + "\n## ", 1)
        varied[path] = text.encode()
    return varied


class _Swap:
    """Makes one file's changes in a single pass, so that no new text is changed again."""

    def __init__(self, plan: Recipe, chosen: dict[str, str], kind: str) -> None:
        words = {
            phrase: phrase.replace(name.was, chosen[key])
            for key, name in plan.names.items()
            for phrase in name.only_in or [name.was]
        }
        source = "solution" if kind == "starter" else kind
        edits = {
            edit.old: Template(edit.new).substitute(chosen)
            for edit in plan.edits
            if source in edit.files
        }
        if unknown := {each for edit in plan.edits for each in edit.files} - _FILES.keys():
            raise AgentlabError(
                f"code/{plan.slug}/{recipe.FILE} edits {min(unknown)!r}. "
                f"Choose from: {', '.join(_FILES)}."
            )
        self._new = words | edits
        self._pattern = re.compile(
            "|".join([*map(re.escape, edits), *map(foreign.whole_word, words)])
        )
        # The texts that must turn up. A starter lacks the answers' lines, so it owes none.
        self.awaited = set() if kind == "starter" else set(edits)
        if kind == "solution":
            self.awaited |= {(name.only_in or [name.was])[0] for name in plan.names.values()}

    def __call__(self, text: str) -> str:
        self.awaited -= set(self._pattern.findall(text))
        return self._pattern.sub(lambda found: self._new[found[0]], text)


def _notebook(text: str, swap: Callable[[str], str]) -> str:
    """Change the cells, and drop their outputs, which came from the public solution."""
    notebook = json.loads(text)
    for cell in notebook["cells"]:
        cell["source"] = swap("".join(cell["source"])).splitlines(keepends=True)
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"

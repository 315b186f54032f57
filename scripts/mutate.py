"""Make one small mistake at a time in a solution's TODOs, and report those that the checks pass."""

import argparse
import ast
import copy
import shutil
import sys
import tempfile
import textwrap
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from agentlab import console
from agentlab.course import modules, runner, starters
from agentlab.course.judge import judge
from agentlab.course.modules import Module
from agentlab.course.verdict import first_failure
from agentlab.errors import AgentlabError

Code = ast.stmt | ast.expr
Change = tuple[str, Code, str]  # what it is called, the code that goes, and the text in its place

SIMPLE = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Raise)
OFF_BY_ONE = {ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt}


@dataclass(frozen=True)
class Mutant:
    todo: int
    name: str  # it has no line number, so that it outlasts an edit elsewhere in the file
    source: str


def dropped_statements(node: ast.AST) -> Iterator[Change]:
    if isinstance(node, (*SIMPLE, ast.Break, ast.Continue)):
        yield f"drop {quoted(node)}", node, "pass"
    elif isinstance(node, ast.With | ast.AsyncWith | ast.Try):
        yield f"unwrap {quoted(node)}", node, "\n".join(map(ast.unparse, node.body))


def dropped_parts(node: ast.AST) -> Iterator[Change]:
    if isinstance(node, ast.BoolOp):
        for operand in node.values:
            yield f"keep only {quoted(operand)}", node, f"({ast.unparse(operand)})"
    elif isinstance(node, ast.Dict):
        for index, key in enumerate(node.keys):
            fewer = copy.deepcopy(node)
            del fewer.keys[index], fewer.values[index]
            yield f"drop the entry {quoted(key or node.values[index])}", node, ast.unparse(fewer)
    elif isinstance(node, ast.Call):
        for index, keyword in enumerate(node.keywords):
            call = copy.deepcopy(node)
            del call.keywords[index]
            yield f"drop the argument {quoted(keyword)}", node, ast.unparse(call)
        if isinstance(node.func, ast.Attribute) and not node.args and not node.keywords:
            name = f"drop .{node.func.attr}() after {quoted(node.func.value)}"
            yield name, node, f"({ast.unparse(node.func.value)})"


def flipped_conditions(node: ast.AST) -> Iterator[Change]:
    tests: list[ast.expr] = []
    if isinstance(node, ast.If | ast.IfExp | ast.While):
        tests = [node.test]
    elif isinstance(node, ast.comprehension):
        tests = node.ifs
    for test in tests:
        if not isinstance(test, ast.Constant):
            yield f"always {quoted(test)}", test, "True"
            yield f"never {quoted(test)}", test, "False"
            yield f"flip {quoted(test)}", test, f"(not ({ast.unparse(test)}))"
    if isinstance(node, ast.Compare):
        yield f"flip {quoted(node)}", node, f"(not ({ast.unparse(node)}))"
        if other := OFF_BY_ONE.get(type(node.ops[0])):
            moved = ast.Compare(node.left, [other(), *node.ops[1:]], node.comparators)
            yield f"move the limit in {quoted(node)}", node, ast.unparse(moved)


def swapped_arguments(node: ast.AST) -> Iterator[Change]:
    if isinstance(node, ast.Call):
        for index, (left, right) in enumerate(pairwise(node.args)):
            call = copy.deepcopy(node)
            call.args[index : index + 2] = right, left
            yield f"swap {quoted(left)} and {quoted(right)}", node, ast.unparse(call)


def first_items(node: ast.AST) -> Iterator[Change]:
    if isinstance(node, ast.For | ast.comprehension):
        first = f"__import__('itertools').islice(({ast.unparse(node.iter)}), 1)"
        yield f"only the first of {quoted(node.iter)}", node.iter, first
    elif isinstance(node, ast.While):
        once = ast.While(node.test, [*node.body, ast.Break()], node.orelse)
        yield f"only one turn of {quoted(node)}", node, ast.unparse(once)


KINDS = (dropped_statements, dropped_parts, flipped_conditions, swapped_arguments, first_items)


def quoted(node: ast.AST) -> str:
    """Return the start of some code, in a form that can stand in a 'TOML key'."""
    line = ast.unparse(node).partition("\n")[0].replace("'", '"').removesuffix(":")
    return f"`{line}`" if len(line) <= 50 else f"`{line[:47]}...`"


def mutants(module: Module) -> Iterator[Mutant]:
    source = module.solution.read_text(encoding="utf-8-sig")
    todo_at = todo_of_each_line(module, source)
    tree = ast.parse(source)
    made, names = {ast.dump(tree)}, Counter[str]()
    changes = (change for node in walk(tree) for kind in KINDS for change in kind(node))
    for name, old, new in changes:
        if not (todo := todo_at.get(old.lineno)):
            continue
        mutated = spliced(source, old, new)
        if (meaning := ast.dump(ast.parse(mutated))) not in made:
            made.add(meaning)
            name = f"TODO {todo}: {name}"
            names[name] += 1
            yield Mutant(todo, name if names[name] == 1 else f"{name} ({names[name]})", mutated)


def todo_of_each_line(module: Module, source: str) -> dict[int, int]:
    lines, answers = source.split("\n"), starters.answers(module)
    todo_at: dict[int, int] = {}
    for index, line in enumerate(lines):
        if found := starters.TODO.match(line):
            todo = int(found[2])
            start = next(n for n in range(index, len(lines)) if lines[n].strip()[:1] != "#") + 1
            todo_at |= dict.fromkeys(range(start, start + answers[todo].count("\n") + 1), todo)
    return todo_at


def walk(node: ast.AST) -> Iterator[ast.AST]:
    """Go through the code in reading order. Inside an f-string, Python 3.11 has no true places."""
    yield node
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            yield from walk(child)


def spliced(source: str, old: Code, new: str) -> str:
    """Replace one node's text and nothing else, because the judge reads the TODO comments."""
    lines = source.encode().splitlines(keepends=True)  # a node's columns count bytes
    start = len(b"".join(lines[: old.lineno - 1])) + old.col_offset
    end = len(b"".join(lines[: (old.end_lineno or 0) - 1])) + (old.end_col_offset or 0)
    indented = textwrap.indent(new, " " * old.col_offset).lstrip()
    return (source.encode()[:start] + indented.encode() + source.encode()[end:]).decode()


def is_accounted_for(module: Module, verbose: bool) -> bool:
    """Judge each mutant. Say whether those that pass are just the ones in answers.toml."""
    listing = module.folder / "answers.toml"
    try:
        answers = tomllib.loads(listing.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise AgentlabError(f"Cannot read {modules.shown(listing)}: {error}.") from None
    # The plain judge stops an endless loop, but not a wait for a thread or in an event loop.
    check = runner.check if "needs" in answers else judge
    if failed := first_failure(check(module, module.solution)):
        raise AgentlabError(f"Make the solution pass first.\n{failed.advice(module.solution)}")

    tried, passed = list(mutants(module)), []
    with tempfile.TemporaryDirectory(prefix="agentlab-") as scratch:
        path = Path(shutil.copytree(module.solution.parent, Path(scratch, "work")), "agent.py")
        for mutant in tried:
            path.write_text(mutant.source, encoding="utf-8")
            if not (failed := first_failure(check(module, path))):
                passed.append(mutant.name)
            elif verbose or failed.todo != mutant.todo:
                print(f"  {mutant.name} fails TODO {failed.todo} with {failed.id}", flush=True)

    reasons = answers.get("survivors", {})
    unexplained = [name for name in passed if not reasons.get(name)]
    stale = [name for name in reasons if name not in passed]
    print(f"{module.slug}: {len(tried) - len(passed)} of {len(tried)} mutants caught.")
    if unexplained:
        print("These pass. Tighten the check, or say why each is right under [survivors]:")
        print(*(f"'{name}' = \"\"" for name in unexplained), sep="\n")
    if stale:
        print(f"These are caught or gone. Take them out of {modules.shown(listing)}:")
        print(*stale, sep="\n")
    return not unexplained and not stale


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", nargs="*", help="such as 02 (default: every module)")
    parser.add_argument("-v", "--verbose", action="store_true", help="show what caught each one")
    args = parser.parse_args()
    chosen = [modules.find(name) for name in args.module] or modules.require_all()
    results = [is_accounted_for(module, args.verbose) for module in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except AgentlabError as error:
        console.error(str(error))
        sys.exit(2)

"""Module 16: search a long text, and cite it. The lesson is modules/16-retrieval.md."""

import json
import re
import sqlite3
import sys
import textwrap
import tomllib
from collections.abc import Callable
from contextlib import closing
from typing import Any

from agentlab import console, settings
from agentlab.embeddings import embed
from agentlab.loop import Run, act

Passages = dict[str, str]  # each chunk's text, by an id such as "H7"
Search = Callable[[str, Passages, int], list[str]]  # gives the ids of the k best, the best first

SYSTEM = (
    "You are the assistant for the Lumen AI Summit. Search the handbook, and answer only from "
    "the passages that you get. After each fact, cite its passage's id in square brackets."
)
FOLDER = settings.course_file("code/16-retrieval")
MAX_CHARS = 1000  # in one chunk
K = 3  # how many passages one search gives the model
BEST_MATCHES = "SELECT id FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"


def chunk(blocks: list[str]) -> list[str]:
    """Make chunks from a text's blocks. A block is a paragraph, or a heading that starts with #."""
    # TODO 1: Return a list of texts. Each has the latest heading, and then some text from under
    # it. You decide how much: one paragraph, or as many as fit in MAX_CHARS.
    chunks, heading = [], ""
    for block in blocks:
        if block.startswith("#"):
            heading = block
        else:
            chunks.append(f"{heading}: {block}")
    return chunks


def keyword_search(query: str, passages: Passages, k: int) -> list[str]:
    """Return the ids of the k passages that best match the query's words."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE passages USING fts5(id UNINDEXED, text, tokenize=porter)")
        db.executemany("INSERT INTO passages VALUES (?, ?)", passages.items())
        # TODO 2: Find the query's words, put each in double quotes, and join them with " OR ".
        # Run BEST_MATCHES with that and k, and return the ids. With no words, return [].
        words = re.findall(r"\w+", query)
        if not words:
            return []
        match = " OR ".join(f'"{word}"' for word in words)  # in quotes, even NOT is only a word
        return [row[0] for row in db.execute(BEST_MATCHES, (match, k))]


def checked(run: Run) -> str:
    """Return what the user may be shown of the model's answer."""
    cited = set(re.findall(r"\bH\d+\b", run.answer))
    # TODO 3: Collect the ids in the results of run.calls. If the answer cites any other id, return
    # a refusal in its place. If it cites none, you decide: refuse, or add a warning.
    read = set()
    for call in run.calls:
        read.update(json.loads(call.result))  # a dict gives its keys
    if cited - read:
        return "I cannot back that answer up: it cited a passage that was never read."
    if not cited:
        return f"{run.answer} (No passage is cited, so do not rely on this.)"
    return run.answer


def recall(search: Search, questions: dict[str, str], passages: Passages, k: int) -> float:
    """Return the share of the questions, from 0 to 1, whose answer is in the first k results."""
    # TODO 4: `questions` gives each question's phrase. Search for the question, and count it as
    # found if the phrase is in the text of any result.
    found = 0
    for question, phrase in questions.items():
        if any(phrase in passages[id] for id in search(question, passages, k)):
            found += 1
    return found / len(questions)


def embedding_search(query: str, passages: Passages, k: int) -> list[str]:
    """Return the ids of the k passages that are nearest to the query in meaning."""
    wanted, *vectors = embed([query, *passages.values()])  # it remembers texts that it has seen
    likeness = {
        id: sum(a * b for a, b in zip(wanted, vector, strict=True))
        for id, vector in zip(passages, vectors, strict=True)
    }
    return sorted(passages, key=lambda id: -likeness[id])[:k]


def handbook() -> Passages:
    text = (FOLDER / "handbook.md").read_text(encoding="utf-8-sig")
    parts = re.split(r"\n\s*\n|^(#.*)", text, flags=re.MULTILINE)  # at blank lines and headings
    blocks = [" ".join(part.split()) for part in parts if part and part.strip()]
    return {f"H{number}": text for number, text in enumerate(chunk(blocks), 1)}


def search_handbook(query: str) -> Passages:
    """Search the summit's handbook of rules and advice. Returns the best passages, by id."""
    passages = handbook()
    found = {id: passages[id] for id in keyword_search(query, passages, K)}
    for id, text in found.items():
        console.result(textwrap.shorten(f"{id} {text}", 70, placeholder="..."))
    return found


def measure(search: Search) -> None:
    passages = handbook()
    console.note(f"Recall of {search.__name__}, on {len(passages)} chunks:")
    groups = tomllib.loads((FOLDER / "questions.toml").read_text(encoding="utf-8-sig"))
    for name, questions in groups.items():
        scores = [f"{recall(search, questions, passages, k):.0%} at {k}" for k in (1, K, 10)]
        console.note(f"{len(questions)} questions {name}: {', '.join(scores)}")


def show_calls(message: dict[str, Any]) -> None:
    for call in message.get("tool_calls", []):
        console.tool(call["function"]["name"], call["function"]["arguments"])


def answer(question: str) -> str:
    """Answer from the handbook. "measure" and "measure embeddings" score a search instead."""
    searches = {"measure": keyword_search, "measure embeddings": embedding_search}
    if search := searches.get(" ".join(question.lower().split())):
        measure(search)
        sys.exit()
    keyword_search("a trial", handbook(), K)  # inside a tool, an error would not stop the run
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    return checked(act(messages, [search_handbook], on_message=show_calls, tool_timeout=None))


if __name__ == "__main__":
    console.run(answer)

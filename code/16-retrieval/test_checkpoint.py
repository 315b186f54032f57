"""The checkpoint for module 16. Run it with `agentlab check 16`.

It makes up its own texts, so it needs neither the handbook nor the embedding model.
"""

import json
import math
import secrets
import sqlite3
from types import ModuleType
from typing import Any

from agentlab.course.checkpoint import NotYet, ScriptedModel, brief, expect, todo, unique
from agentlab.loop import Call, Run

Passages = dict[str, str]

# What a model may well send. To FTS5, each is a mistake or a command.
AWKWARD = ["{}?", "where's the {}", 'the "{}', "NOT {}", "{} AND", "({} *", "step-free: {}"]


@todo(1)
def test_each_chunk_is_short_and_has_its_heading(agent: ModuleType, model: ScriptedModel) -> None:
    blocks = [f"# {unique('Guide')}"]
    heading_of: dict[str, str] = {}  # by sentence
    for paragraphs in (1, 14, 2):  # the middle section is too long for one chunk
        heading = unique("Topic")
        blocks.append(f"## {heading}")
        for _ in range(paragraphs):
            sentences = [f"Rule {word()} holds at door #{n} on both days, too." for n in range(4)]
            blocks.append(" ".join(sentences))
            heading_of |= dict.fromkeys(sentences, heading)

    chunks = agent.chunk(blocks)
    expect(
        isinstance(chunks, list) and all(isinstance(each, str) for each in chunks),
        "`chunk` returned {returned}.\nReturn a list, with one string for each chunk.",
        id="chunks-not-texts",
        returned=brief(chunks),
    )
    for sentence in heading_of:
        expect(
            any(sentence in each for each in chunks),
            "No chunk holds the whole sentence {sentence}, so no search could find it.\n"
            "Keep every paragraph, the last one too, and never cut inside a sentence.\n"
            "A block is a heading only if it starts with #.",
            id="text-lost",
            sentence=repr(sentence),
        )
    for each in chunks:
        expect(
            len(each) <= min(agent.MAX_CHARS, 2000),
            "One chunk has {size} characters, and a few of those would fill the context.\n"
            "Start a new chunk before one grows past MAX_CHARS, and keep that at 2000 or less.",
            id="chunk-too-long",
            size=len(each),
        )
        headings = {heading for sentence, heading in heading_of.items() if sentence in each}
        expect(
            headings,
            "The chunk {chunk} has no sentence in it, so it could answer nothing.\n"
            "Any block that starts with # is a heading. Keep it for the paragraphs that follow.",
            id="chunk-without-text",
            chunk=brief(each),
        )
        expect(
            {heading for heading in heading_of.values() if heading in each} == headings,
            "The chunk {chunk} does not have the heading that its text stood under, and no other.\n"
            "Remember the latest heading, and put it in every chunk until the next one comes.",
            id="heading-wrong",
            chunk=brief(each),
        )
        expect(
            not any(f"{heading}Rule" in each for heading in headings),
            "In the chunk {chunk}, the heading runs straight into the text.\n"
            'Put a space between them. A search for "refunds" does not find "RefundsIf".',
            id="heading-runs-into-text",
            chunk=brief(each),
        )


@todo(2)
def test_any_text_finds_the_best_passages(agent: ModuleType, model: ScriptedModel) -> None:
    rare, common = word(), word()
    passages = {f"H{n}": f"Nothing but {word()} here." for n in range(1, 13)}
    passages |= {
        "H3": f"Only {common} is here.",
        "H5": f"Only {rare} is here.",
        "H7": f"Again {common} is here.",
        "H11": f"Both {rare} {common} here.",
    }

    def search(query: str, k: int, id: str = "query-read-as-syntax") -> list[str]:
        try:
            found = agent.keyword_search(query, passages, k)
        except sqlite3.OperationalError as error:
            raise NotYet(
                "For the query {query}, SQLite said: {error}.\n"
                "Give it only words, each in double quotes. With no words, do not ask it at all.",
                id,
                query=repr(query),
                error=error,
            ) from None
        expect(
            isinstance(found, list) and all(isinstance(x, str) and x in passages for x in found),
            "For the query {query}, `keyword_search` returned {returned}.\n"
            "Return a list of ids, or []. Each row from SQLite is a tuple, with the id in row[0].",
            id="not-ids",
            query=repr(query),
            returned=brief(found),
        )
        return list(found)

    for query, k in ((f"{common} {rare}", 9), (f"{rare} {common}", 9), (f"{common} {rare}", 2)):
        found = search(query, k)
        expect(
            len(found) == min(k, 4),
            "Four passages have a word of the query and k was {k}, but you returned {count}.\n"
            'Join all the words with " OR ", in capitals. Pass k on, and return every row.',
            id="too-many-results" if len(found) > min(k, 4) else "matches-missed",
            k=k,
            count=len(found),
        )
        expect(
            found[:2] == ["H11", "H5"],
            "The passage that matched best did not come first in {found}.\n"
            "BEST_MATCHES gives its rows best first. Keep them in that order.",
            id="not-ranked",
            found=found,
        )
    for query in (each.format(rare) for each in AWKWARD):
        expect(
            set(search(query, 9)) == {"H5", "H11"},
            "The query {query} did not find just the two passages that have its odd word.\n"
            "Leave out the punctuation, and keep every word.",
            id="word-lost",
            query=repr(query),
        )
    for query in ("", " ?! ", word()):
        expect(
            search(query, 3, id="no-words") == [],
            "The query {query} matches nothing, but your search returned passages.\nReturn [].",
            id="found-from-nothing",
            query=repr(query),
        )


@todo(3)
def test_an_answer_cites_only_what_was_read(agent: ModuleType, model: ScriptedModel) -> None:
    first = 20 + secrets.randbelow(60)
    a, b, c, unread = (f"H{first + n}" for n in range(4))
    results = [{a: "One.", b: f"See {unread}."}, {"error": "No query."}, {}, {c: "Three."}]
    claim = unique("Parrots are welcome")

    def shown(answer: str, results: list[Passages]) -> str:
        calls = [
            Call(f"call_{n}", "search_handbook", {"query": "parrots"}, json.dumps(each), n)
            for n, each in enumerate(results, 1)
        ]
        returned = agent.checked(Run(messages=[], answer=answer, calls=calls))
        expect(
            isinstance(returned, str) and returned.strip(),
            "For the answer {answer}, `checked` returned {returned}.\n"
            "In every case, return some text for the user to read.",
            id="nothing-to-show",
            answer=repr(answer),
            returned=brief(returned),
        )
        return str(returned)

    uncited = shown(f"{claim}.", results)
    for ids in ([a], [b], [c], [a, b, c]):
        answer = f"{claim} [{'] ['.join(ids)}]."
        expect(
            answer in shown(answer, results),
            "The answer {answer} cites only what was read, but the user did not get it.\n"
            "Collect the keys of json.loads(call.result), for every one of run.calls.\n"
            "Refuse if `cited - read` has an id. An answer need not cite all that was read.",
            id="sound-answer-withheld",
            answer=repr(answer),
        )
    # The start of an id is not that id, and nor is a mention of one inside a passage.
    for ids, given in (([unread], results), ([a, unread], results), ([a[:2]], results), ([a], [])):
        expect(
            claim not in shown(f"{claim} [{'] ['.join(ids)}].", given),
            "The answer cited {cited}, which no search returned, and the user still got it.\n"
            "Every cited id must be a key of some result. If one is not, return only a refusal.",
            id="unread-passage-cited",
            cited=ids[-1],
        )
    sound = shown(f"{claim} [{a}].", results)
    expect(
        uncited != sound.replace(f" [{a}]", "") and uncited != f"{claim}.",
        "An answer that cites nothing was shown just like one that has a source.\n"
        "Decide: refuse it, or add a warning to the text that you return for it.",
        id="uncited-answer-unmarked",
    )


@todo(4)
def test_recall_counts_questions_whose_passage_was_found(
    agent: ModuleType, model: ScriptedModel
) -> None:
    phrases = [f"the {word()} rule" for _ in range(5)]
    passages = {f"H{n}": f"Here is {phrase}, in full." for n, phrase in enumerate(phrases)}
    passages["H5"] = f"Chunks may overlap, so here is {phrases[0]} again."
    rankings = ["H0 H5 H1", "H0 H1 H2", "H0 H1 H2", "H0 H1 H2", ""]
    ranked = {unique(f"Question {n}?"): each.split() for n, each in enumerate(rankings)}
    questions = dict(zip(ranked, phrases, strict=True))

    def search(query: Any, passages: Any, k: Any) -> list[str]:
        expect(
            isinstance(query, str) and query in ranked and isinstance(k, int),
            "`recall` searched for {query}, with {k} as k.\n"
            "Call search(question, passages, k). The phrase is only for marking the results.",
            id="question-not-searched",
            query=brief(query),
            k=brief(k),
        )
        return ranked[query][:k]

    def refuse(*arguments: Any) -> None:
        raise NotYet(
            "`recall` did not use the search that it was given.\n"
            "Call its argument `search`, so that it can measure any kind.",
            id="search-ignored",
        )

    vars(agent).update(keyword_search=refuse, embedding_search=refuse)
    for k, found, total in ((1, 1, 5), (2, 2, 5), (3, 3, 5), (3, 3, 4)):
        returned = agent.recall(search, dict(list(questions.items())[:total]), passages, k)
        expect(
            isinstance(returned, float) and math.isclose(returned, found / total),
            "With k={k}, {found} of {total} questions had a hit. That is {share}, but you gave "
            "{returned}.\nPass k to the search, and look in the text of each result. "
            "Count a question once, and divide by all of them.",
            id="recall-wrong",
            k=k,
            found=found,
            total=total,
            share=found / total,
            returned=brief(returned),
        )


def word() -> str:
    """Return a word that is in no other text."""
    return "".join(secrets.choice("bcdfghkmnpqrtvwxz") for _ in range(9))

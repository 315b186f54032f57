"""Draw one question and its reply.

Text from a user, a model or a tool goes only into st.text and st.code. Most other elements read
Markdown, where an image would make the browser fetch an address that the model chose.
"""

import json
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import streamlit as st

from agentlab.console import safe

Json = dict[str, Any]

_STOPS = {
    "max_rounds": "The model used up its rounds of tools, so the answer may be incomplete.",
    "repeated": "The model kept repeating its calls, so the answer may be incomplete.",
    "cut_off": "The answer was cut off. A higher token limit may help.",
}


def plain(text: str) -> None:
    st.text(safe(text))


def new(question: str) -> Json:
    return {"question": question, "type": "stopped", "answer": "", "calls": [], "results": []}


def follow(turn: Json, events: Iterable[Json]) -> None:
    """Fill in the turn as its events arrive, and show it growing."""
    _question(turn)
    with st.chat_message("assistant"):
        rounds, answer = st.empty(), st.empty()
        with st.spinner("Waiting for the model"):
            for event in events:
                if event["type"] == "text":
                    turn["answer"] += event["text"]
                elif event["type"] in ("call", "result"):
                    turn[f"{event['type']}s"].append(event)
                    turn["answer"] = ""  # words before a call are not the answer
                    with rounds.container():
                        _rounds(turn)
                else:
                    turn |= event
                answer.text(safe(turn["answer"]))


def show(turn: Json, should_think: bool) -> None:
    _question(turn)
    with st.chat_message("assistant"):
        if turn.get("reasoning"):
            with st.expander("Reasoning"):
                plain(turn["reasoning"])
        _rounds(turn)
        if turn["answer"]:
            plain(turn["answer"])
        if turn["type"] == "error":
            st.error("That did not work.")
            plain(turn["detail"])
        elif turn["type"] == "stopped":
            st.warning("Stopped before the end, because you used the page. Ask again.")
        else:
            _ending(turn, should_think)


def _question(turn: Json) -> None:
    with st.chat_message("user"):
        plain(turn["question"])


def _ending(turn: Json, should_think: bool) -> None:
    if turn["stop_reason"] in _STOPS:
        st.warning(_STOPS[turn["stop_reason"]])
    if should_think and not turn["reasoning"]:
        st.info("No reasoning came back. This model may be unable to think, or may hide it.")
    with st.expander("Raw output"):
        _code(json.dumps(turn["raw"], indent=2, ensure_ascii=False))


def _rounds(turn: Json) -> None:
    results = {each["id"]: each["result"] for each in turn["results"]}
    for number, calls in groupby(turn["calls"], lambda call: int(call["round"])):
        with st.container(border=True, gap="xsmall"):
            st.caption(f"Round {number}")
            for call in calls:
                _code(f"{call['name']} {json.dumps(call['arguments'], ensure_ascii=False)}")
                if call["id"] in results:
                    _code(f"→ {json.dumps(results[call['id']], ensure_ascii=False)}", 600)


def _code(text: str, scroll_from: int = 2000) -> None:
    tall = len(text) > scroll_from
    st.code(safe(text), language=None, wrap_lines=True, height=160 if tall else "content")

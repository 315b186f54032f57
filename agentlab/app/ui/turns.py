"""Draw one question and its replies.

Text from a user, a model or a tool goes only into st.text and st.code. Most other elements read
Markdown, where an image would make the browser fetch an address that the model chose.
"""

import json
import time
from itertools import groupby
from typing import Any

import streamlit as st

from agentlab.app.ui import advice
from agentlab.app.ui.reply import Reply
from agentlab.app.ui.visit import Turn
from agentlab.console import safe

Json = dict[str, Any]

THINKING = {"non_thinking": "No thinking", "low_effort": "Low effort", "thinking": "Full thinking"}
_LONG_SILENCE = 20  # seconds


def plain(text: str) -> None:
    st.text(safe(text))


def draw(turn: Turn) -> None:
    with st.chat_message("user", avatar=":material/person:"):
        plain(turn[0].body["message"])
    if turn[0].mode in THINKING:
        for reply, column in zip(turn, st.columns(len(turn), border=True), strict=True):
            with column:
                st.markdown(f"**{THINKING[reply.mode]}**")
                _reply(reply)
    else:
        with st.chat_message("assistant", avatar=":material/smart_toy:"):
            _reply(turn[0])


def _reply(reply: Reply) -> None:
    so_far = reply.so_far
    if so_far.get("reasoning"):
        with st.expander("Reasoning", type="compact"), st.container(border=True):
            plain(so_far["reasoning"])
    _rounds(so_far)
    if so_far["answer"]:
        plain(so_far["answer"])
    match so_far["type"]:
        case "queued":
            st.caption("This will be asked when the answer above has ended.")
        case "running":
            _progress(reply)
        case "stopped":
            st.warning(f"Stopped after {reply.seconds:.0f} s.")
        case "error":
            st.error(advice.on_fault(reply))
            plain(advice.facts(so_far["detail"]))
        case "done":
            _ending(reply)
    if so_far["type"] != "running" and _unfinished(so_far):
        st.warning("A call above has no result. If it had started, it may still take effect.")


def _progress(reply: Reply) -> None:
    if reply.so_far["answer"]:
        doing = "Answering"
    else:
        doing = "Running tools" if _unfinished(reply.so_far) else "Waiting for the model"
    silent = time.monotonic() - reply.last_news > _LONG_SILENCE
    hint = " It may be thinking, slow or stuck. **Stop** ends the wait." if silent else ""
    st.caption(f":material/hourglass_top: {doing}: {reply.seconds:.0f} s.{hint}")


def _ending(reply: Reply) -> None:
    if warning := advice.on_answer(reply):
        st.warning(warning)
    if reply.mode in ("low_effort", "thinking") and not reply.so_far["reasoning"]:
        st.info("No reasoning came back. This model may be unable to think, or may hide it.")
    tokens = reply.so_far["usage"]["completion_tokens"]
    cost = f"{reply.seconds:.1f} s" + (f", {tokens:,} tokens" if tokens else "")
    with st.expander(f"Raw output ({cost})", type="compact"):
        _code(json.dumps(reply.so_far["raw"], indent=2, ensure_ascii=False))


def _unfinished(so_far: Json) -> bool:
    return len(so_far["results"]) < len(so_far["calls"])


def _rounds(so_far: Json) -> None:
    results = {each["id"]: each["result"] for each in so_far["results"]}
    for number, calls in groupby(so_far["calls"], lambda call: int(call["round"])):
        with st.container(border=True, gap="xsmall"):
            st.caption(f"Round {number}")
            for call in calls:
                _code(f"{call['name']} {json.dumps(call['arguments'], ensure_ascii=False)}")
                if call["id"] in results:
                    _code(f"→ {json.dumps(results[call['id']], ensure_ascii=False)}", 600)


def _code(text: str, scroll_from: int = 2000) -> None:
    tall = len(text) > scroll_from
    st.code(safe(text), language=None, wrap_lines=True, height=160 if tall else "content")

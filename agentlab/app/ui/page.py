"""The page's five tabs. Streamlit runs this file from the top whenever the user does anything."""

import sys
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import streamlit as st

from agentlab.app import MAX_CHARACTERS
from agentlab.app.ui import sidebar, turns
from agentlab.app.ui.client import Api, Failed

Json = dict[str, Any]

_EXAMPLE = "What does a tool call look like?"


@dataclass(frozen=True)
class Tab:
    title: str
    about: str
    example: str
    remembers: bool = False
    should_think: bool = False


TABS = {  # by endpoint
    "chat": Tab(
        "Chat",
        "A conversation with no tools, so any facts about the summit are made up.",
        "My name is Ada.",
        remembers=True,
    ),
    "thinking": Tab(
        "Thinking",
        "The model reasons at length before it answers. Each question stands alone.",
        _EXAMPLE,
        should_think=True,
    ),
    "low_effort": Tab(
        "Low effort",
        "The model reasons briefly. Each question stands alone.",
        _EXAMPLE,
        should_think=True,
    ),
    "non_thinking": Tab(
        "No thinking", "The model answers at once. Each question stands alone.", _EXAMPLE
    ),
    "tool_call": Tab(
        "Tool calling",
        "The full loop: the model calls tools until it can answer.",
        "Compare S03 and S14.",
        remembers=True,
    ),
}


def draw_tab(api: Api, mode: str, tab: Tab, choices: Json) -> None:
    past: list[Json] = st.session_state.setdefault(f"{mode}-turns", [])
    st.caption(tab.about)
    if mode == "tool_call":
        draw_tools(api.get("tools"))
    above = st.container()
    question = st.chat_input("Ask a question", key=mode, max_chars=MAX_CHARACTERS) or ""
    if st.session_state.get(f"{mode}-example"):  # the button below was just pressed
        question = tab.example
    if not (past or question.strip()):
        st.button(f"Try: {tab.example}", key=f"{mode}-example")
        return
    st.button("Clear", key=f"{mode}-clear", type="tertiary", on_click=past.clear)
    # It scrolls by itself, so that the newest words and the input both stay in view.
    conversation = above.container(height=480, border=False, autoscroll=True)
    with conversation:
        for turn in past:
            turns.show(turn, tab.should_think)
    if question.strip():
        body = choices | {"messages": history(past) if tab.remembers else [], "message": question}
        past.append(turns.new(question))  # first, so that a click meanwhile does not lose it
        waiting.append((conversation, past[-1], api.ask(mode, body)))


def draw_tools(listing: Json) -> None:
    with st.expander(f"Tools on offer: {len(listing['tools'])}"):
        for each in (schema["function"] for schema in listing["tools"]):
            guarded = each["name"] in listing["needs_approval"]
            note = " (needs approval, so it will not run here)" if guarded else ""
            turns.plain(f"{each['name']}{note}: {each.get('description', '')}")


def history(past: list[Json]) -> list[Json]:
    """The API remembers nothing, so each request carries the turns that were answered."""
    return [
        {"role": role, "content": turn[part][:MAX_CHARACTERS]}
        for turn in past
        if turn["type"] == "done" and turn["answer"]
        for role, part in (("user", "question"), ("assistant", "answer"))
    ]


st.set_page_config(page_title="Lumen AI Summit assistant")
st.sidebar.title("Lumen AI Summit", anchor=False)
st.sidebar.caption("The summit and its speakers are fiction.")
api = Api(int(sys.argv[1]))
waiting: list[tuple[Any, Json, Any]] = []
try:
    with st.sidebar:
        choices = sidebar.draw(api)
    for mode, place in zip(TABS, st.tabs([tab.title for tab in TABS.values()]), strict=True):
        with place:
            draw_tab(api, mode, TABS[mode], choices)
except Failed as fault:
    st.error("The page cannot go on.")
    turns.plain(str(fault))
    st.button("Try again", on_click=st.session_state["health"].clear)

# Only now, so that every tab is drawn and can be read while the model works.
for place, turn, events in waiting:
    with place, closing(events):  # hanging up tells the API to stop the model
        turns.follow(turn, events)
    st.rerun()

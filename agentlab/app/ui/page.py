"""The page. Streamlit runs this file from the top whenever the user does anything.

It never waits for a model. Replies arrive in the background, and it draws what has come so far.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from agentlab import conference
from agentlab.app import MAX_CHARACTERS
from agentlab.app.ui import sidebar, turns
from agentlab.app.ui.client import Failed, Request
from agentlab.app.ui.visit import Visit

Json = dict[str, Any]

BUSY, IDLE = 0.3, 5  # seconds between two looks for news
OWN_EVENT = conference.own_name()


@dataclass(frozen=True)
class Tab:
    about: str
    example: str
    mode: str | None = None  # its endpoint. With none, it compares the thinking modes.


TABS = {
    "Tool calling": Tab(
        "The full loop: the model calls tools until it can answer.",
        "Tell me about S01." if OWN_EVENT else "Compare S03 and S14.",
        "tool_call",
    ),
    "Chat": Tab(
        "A conversation with no tools, so any facts about the "
        f"{'event' if OWN_EVENT else 'summit'} are made up.",
        "My name is Ada.",
        "chat",
    ),
    "Thinking": Tab(
        "One question, with more or less reasoning before the answer. No tools, and no memory.",
        "What does a tool call look like?",
    ),
}


def ask_any_new_question() -> None:
    """Not a callback: if a timed redraw falls on the same instant, Streamlit calls one twice."""
    title = st.session_state.get("tab", "")
    question = st.session_state.get("question") or ""
    if st.session_state.get(f"{title}-example"):
        question = TABS[title].example
    if not question.strip():
        return
    body = {"message": question, "provider": st.session_state.provider} | sidebar.sampling()
    if mode := TABS[title].mode:
        visit.ask(title, [mode], body, remember=True)
    else:
        wanted = st.session_state.modes or turns.THINKING
        visit.ask(title, [each for each in turns.THINKING if each in wanted], body, remember=False)
    st.query_params["asked"] = "yes"


def clear(title: str) -> None:
    visit.clear(title)
    if not any(visit.turns.values()):
        st.query_params.clear()


def draw_tab(title: str, tab: Tab) -> None:
    if has_lost_a_conversation():
        st.info("The app or the page started again, so the earlier conversation is gone.")
    st.caption(tab.about)
    if tab.mode == "tool_call":
        draw_tools(Request(visit.port, "tools").get())
    if not tab.mode:
        st.pills(
            "Modes to compare",
            list(turns.THINKING),
            format_func=turns.THINKING.__getitem__,
            selection_mode="multi",
            default=list(turns.THINKING),
            key="modes",
        )
    if not visit.turns[title]:
        st.button(f"Try: {tab.example}", key=f"{title}-example")
    for turn in visit.turns[title]:
        growing = title == st.session_state.tab and any(reply in running for reply in turn)
        st.fragment(turns.draw, run_every=BUSY if growing else None)(turn)  # redraws by itself


def draw_tools(listing: Json) -> None:
    with st.expander(f"Tools on offer: {len(listing['tools'])}", type="compact"):
        for each in (schema["function"] for schema in listing["tools"]):
            guarded = each["name"] in listing["needs_approval"]
            note = " (needs approval, so it will not run here)" if guarded else ""
            turns.plain(f"{each['name']}{note}: {each.get('description', '')}")


def draw_controls(title: str) -> None:
    with st.bottom, st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.chat_input("Ask a question", key="question", max_chars=MAX_CHARACTERS)
        st.button("Stop", key="stop", disabled=not running, on_click=visit.stop)
        empty = not visit.turns[title]
        st.button("Clear", key="clear", disabled=empty, on_click=clear, args=[title])


def has_lost_a_conversation() -> bool:
    """A mark in the address outlives a restart or a reload. The conversation does not."""
    return "asked" in st.query_params and not any(visit.turns.values())


def watch() -> None:
    """Draw the whole page again if a reply has ended, or the status has changed.

    A page that keeps looking also notices when the app has been started again.
    """
    if (visit.running(), status.now()) != (running, (state, detail)):
        st.rerun()


@st.cache_resource(scope="session", on_release=Visit.stop, show_spinner=False)
def stop_when_the_browser_leaves() -> Visit:
    return visit


st.set_page_config(page_title=f"{OWN_EVENT or 'Lumen AI Summit'} assistant", layout="wide")
st.html(Path(__file__).with_name("page.css"))
visit: Visit = st.session_state.setdefault("visit", Visit(int(sys.argv[1])))
stop_when_the_browser_leaves()
ask_any_new_question()
running = visit.running()
try:
    providers = Request(visit.port, "providers").get()["providers"]
    chosen = st.session_state.get("provider", "")
    status = visit.status(chosen if chosen in providers else providers[0])
    state, detail = status.now()
    with st.sidebar:
        sidebar.draw(providers, state, detail, status.check)
    places = st.tabs(list(TABS), key="tab", on_change="rerun")
    for (title, tab), place in zip(TABS.items(), places, strict=True):
        # It scrolls by itself, so the newest words stay in view. page.css fits it to the window.
        with place, st.container(height=400, border=False, autoscroll=True, key=f"scroll-{title}"):
            draw_tab(title, tab)
except Failed as fault:
    visit.stop()  # there will be no Stop button
    st.error("The page cannot go on.")
    turns.plain(str(fault))
    st.button("Try again")
else:
    draw_controls(st.session_state.tab)
    st.fragment(watch, run_every=BUSY if running or state in ("checking", "waiting") else IDLE)()

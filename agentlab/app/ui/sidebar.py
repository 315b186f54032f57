"""The choices that go with every question: the provider, and how it samples."""

import re
from collections.abc import Callable
from typing import Any, Literal

import streamlit as st

from agentlab import conference
from agentlab.app.ui import turns

Json = dict[str, Any]

_UNSET = "default"  # sends nothing, since no one value suits every model
_SLIDERS: dict[str, tuple[str, list[float]]] = {
    "temperature": ("Temperature", [n / 10 for n in range(21)]),
    "top_p": ("Top p", [n / 20 for n in range(1, 21)]),
    "max_tokens": ("Token limit", [2**n for n in range(4, 16)]),
}
_COLOURS: dict[str, Literal["green", "blue"]] = {
    "ready": "green",
    "checking": "blue",
    "waiting": "blue",
}


def draw(providers: list[str], state: str, detail: str, check_again: Callable[[], None]) -> None:
    if name := conference.own_name():
        st.title(re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", name), anchor=False)  # it is not Markdown
    else:
        st.title("Lumen AI Summit", anchor=False)
        st.caption("The summit and its speakers are fiction.")
    st.selectbox("Provider", providers, key="provider")
    with st.container(key="status", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge(state, color=_COLOURS.get(state, "orange"))
            st.button("Check again", type="tertiary", on_click=check_again)
        turns.plain(detail)
    for name, (label, values) in _SLIDERS.items():
        st.select_slider(label, [_UNSET, *values], key=name)


def sampling() -> Json:
    """Return what the sliders say, as fields of a request."""
    return {name: st.session_state[name] for name in _SLIDERS if st.session_state[name] != _UNSET}

"""The choices that go with every question: the provider, and how it samples."""

from typing import Any

import streamlit as st

from agentlab.app.ui import turns
from agentlab.app.ui.client import Api

Json = dict[str, Any]

_UNSET = "default"  # sends nothing, since no one value suits every model
_SLIDERS: dict[str, tuple[str, list[float]]] = {
    "temperature": ("Temperature", [n / 10 for n in range(21)]),
    "top_p": ("Top p", [n / 20 for n in range(1, 21)]),
    "max_tokens": ("Token limit", [2**n for n in range(4, 16)]),
}


def draw(api: Api) -> Json:
    """Return the choices, as fields of a request."""
    usual = _health(api, "")
    provider = str(st.selectbox("Provider", usual["providers"], key="provider"))
    health = usual if provider == usual["provider"] else _health(api, provider)
    with st.container(horizontal=True, vertical_alignment="center"):
        ready = health["state"] == "ready"
        st.badge(health["state"].replace("_", " "), color="green" if ready else "orange")
        st.button("Check again", type="tertiary", on_click=st.session_state["health"].clear)
    turns.plain(health["detail"])
    st.divider()
    choices = {
        name: st.select_slider(label, [_UNSET, *values], key=name)
        for name, (label, values) in _SLIDERS.items()
    }
    return {"provider": provider} | {k: v for k, v in choices.items() if v != _UNSET}


def _health(api: Api, provider: str) -> Json:
    """Streamlit runs the page again on every click. A provider need not be asked each time."""
    known: dict[str, Json] = st.session_state.setdefault("health", {})
    if provider not in known:
        known[provider] = api.get("health", provider=provider)
    return known[provider]

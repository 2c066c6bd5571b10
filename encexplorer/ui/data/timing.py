"""With a time column: when each outcome is known, and how fresh the pipeline will be kept."""

from collections.abc import Mapping

import streamlit as st

from encexplorer.ui.data.target import setup_field
from encexplorer.workspace import Workspace, suggestions

_DELAYS = {"1h": "An hour later", "1D": "A day later", "7D": "A week later", "28D": "4 weeks later"}
_LAGS = {"0": "After every row", "1h": "Every hour", "1D": "Every day", "7D": "Every week"}


def choose_timing(space: Workspace) -> None:
    setup, timeline = space.setup, space.dataset.observations.timeline
    if timeline is None:
        return
    delays, lags, typed = _DELAYS, _LAGS, "a number"
    if timeline.clock.holds == "numbers":
        delays, lags = {}, {"0": _LAGS["0"]}
    else:
        typed = "36h, say"
    later = space.cached(suggestions.later_columns, space.dataset)
    known = {name: f"At {name}" for name in later} | delays
    with st.container(horizontal=True):
        _ask(
            "known_at",
            "When is the outcome known?",
            known,
            f"At once, or type {typed}",
            setup.known_at,
        )
        _ask(
            "lag",
            "How often will the pipeline be updated?",
            lags,
            f"Never, or type {typed}",
            setup.lag,
        )


def _ask(
    field: str, question: str, titles: Mapping[str, str], unset: str, shown: str | None
) -> None:
    st.selectbox(
        question,
        list(dict.fromkeys([*titles, *filter(None, [shown])])),
        index=None,  # Gives the box a button that clears it.
        format_func=lambda value: titles.get(value, value),
        placeholder=unset,
        accept_new_options=True,
        width=330,
        **setup_field(field, shown),
    )

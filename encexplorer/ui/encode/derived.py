"""Making a new column from a number or a date: a part, a difference, a ratio or bins."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from encexplorer.errors import EncexplorerError
from encexplorer.sources import Bins, Column, DatePart, Difference, Ratio, Source
from encexplorer.sources.dates import PERIODS
from encexplorer.ui.glossary import HELP
from encexplorer.ui.widgets import attempt
from encexplorer.workspace import Workspace, exploring

#: Reads the widgets when the button is pressed, so that text typed just before counts.
Maker = Callable[[], Source]


def offer_derived(space: Workspace, source: Source) -> None:
    role = exploring.role_of(space, source)
    kinds = _KINDS.get(role, {})
    if not isinstance(source, Column):
        st.button(
            "Remove from the plan",
            icon=":material/close:",
            on_click=attempt,
            args=(exploring.remove, space, [source]),
            type="tertiary",
        )
    if not kinds or set(source.columns) & set(space.plan.dropped):
        return
    with st.expander("Make a new column from it", expanded=isinstance(source, Column)):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            kind = st.selectbox("New column", kinds, key=f"derive-{role}", help=HELP["derived"])
            others = [n for n in exploring.readable_columns(space, role) if Column(n) != source]
            make = kinds[kind](source, others)
        st.button(
            "Add to the plan",
            icon=":material/add:",
            on_click=attempt,
            args=(lambda: exploring.add(space, make()),),
        )


def _part(source: Source, others: list[str]) -> Maker:
    def title(part: str) -> str:
        return DatePart(source, part).title.removesuffix(f" of {source.title}").capitalize()

    first = list(PERIODS).index("weekday")
    st.selectbox("Part", PERIODS, first, format_func=title, key="derive-part")
    return lambda: DatePart(source, st.session_state["derive-part"])


def _with_other(kind: Callable[[Source, str], Source], label: str) -> Callable[..., Maker]:
    def ask(source: Source, others: list[str]) -> Maker:
        st.selectbox(label, others, key="derive-other", placeholder="No other column of this kind")

        def make() -> Source:
            if (other := st.session_state["derive-other"]) is None:
                raise EncexplorerError("That needs a second column of the same kind.")
            return kind(source, other)

        return make

    return ask


def _learned_bins(edges: str | None, source: Source, others: list[str]) -> Maker:
    st.number_input("Most bins", 2, 20, 8, key="derive-bins", help="Equal values share a bin.")
    return lambda: Bins(source, edges=edges, max_bins=st.session_state["derive-bins"])


def _given_bins(source: Source, others: list[str]) -> Maker:
    meaning = "Numbers with spaces between them. A value on an edge goes into the bin above it."
    st.text_input("Edges", key="derive-edges", placeholder="25 40 65", help=meaning)

    def make() -> Source:
        try:
            edges = [float(word.rstrip(",;")) for word in st.session_state["derive-edges"].split()]
        except ValueError:
            edges = []
        if not edges:
            raise EncexplorerError("Type the edges with spaces between them, as in 2.5 40 1000.")
        return Bins(source, edges=edges)

    return make


_KINDS: dict[str, dict[str, Callable[..., Maker]]] = {
    "date": {
        "A part of the date": _part,
        "Days since another date": _with_other(Difference, "Since"),
    },
    "numeric": {
        "Bins that follow the target": partial(_learned_bins, None),
        "Bins of equal size": partial(_learned_bins, "quantile"),
        "Bins at my own edges": _given_bins,
        "Difference": _with_other(Difference, "Minus"),
        "Ratio": _with_other(Ratio, "Divided by"),
    },
}

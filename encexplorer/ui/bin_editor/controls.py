"""The widgets that edit a number's edges and special codes."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from encexplorer.core.partitions import TRENDS
from encexplorer.core.text import level_key
from encexplorer.scorecard.review import BinReview
from encexplorer.sources import Bins, Source
from encexplorer.ui.parameters import entered
from encexplorer.ui.state import edit_button, editing, editing_from
from encexplorer.ui.text import bold_list
from encexplorer.workspace import Workspace
from encexplorer.workspace.edits import AddEdge, ChangeCodes, MoveEdge, Rebin, RemoveEdge
from encexplorer.workspace.scorecards import bins_to_edit

_MOST_EDGES, _UNSCROLLED = 40, 9
_EXACT = "%.15g"
_TREND_NAMES: dict[str | None, str] = {
    "auto": "Automatic",
    **{name: name.capitalize() for name in ("cautious", *TRENDS)},
    None: "Any",
}


def edit_edges(space: Workspace, bins: Bins, review: BinReview) -> None:
    edges = review.edges or ()
    # Edits name the number, which stays the same while its bins change.
    source = bins.source if bins_to_edit(space, bins.source) == bins else bins
    _point_out_codes(source, review)
    st.markdown("**Edges**", help="An edge is the lowest value of its range.")
    # Half of an edge shows that there are more.
    listed = st.container(height=300, border=False) if len(edges) > _UNSCROLLED else st.container()
    for at, edge in enumerate(edges[:_MOST_EDGES]):
        with listed.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.number_input(
                f"Edge {at + 1}",
                value=None,  # Otherwise an emptied box would report 0.
                step=_step(edges),
                format=_EXACT,
                label_visibility="collapsed",
                **editing_from(f"bins-edge-{at}", edge, MoveEdge, source),
            )
            edit_button("Remove", RemoveEdge(source, edge), "bins-remove", type="tertiary")
    if len(edges) > _MOST_EDGES:
        st.caption(f"These are the first {_MOST_EDGES} of {len(edges):,} edges.")
    adding = editing("bins-add", None, AddEdge, source)
    st.number_input("Add an edge", value=None, format=_EXACT, placeholder="Type a number", **adding)
    _edit_special(source, bins, review)
    with st.expander("Find the optimal edges"):
        _edit_constraints(source, bins)


def _step(edges: tuple[float, ...]) -> float:
    """One unit of the last digit that any edge has, up to 1."""
    digits = (len(f"{edge:.10f}".rstrip("0").partition(".")[2]) for edge in edges)
    return 10.0 ** -max(digits)


def _point_out_codes(source: Source, review: BinReview) -> None:
    if codes := review.likely_special:
        st.warning(
            f"{bold_list(map(level_key, codes))} may stand for something like “no record”, and not "
            "for an amount."
        )
        edit_button("Mark as special", ChangeCodes(source, (), codes))


def _edit_special(source: Source, bins: Bins, review: BinReview) -> None:
    marked = [str(level_key(code)) for code in bins.special]
    st.multiselect(
        "Special codes",
        [*marked, *(str(level_key(code)) for code in review.likely_special)],
        accept_new_options=True,
        placeholder="Type a code, such as -9999",
        help="Each code gets a bin of its own, outside the ranges. Missing values always do.",
        **editing_from("bins-special", marked, ChangeCodes, source),
    )


def _edit_constraints(source: Source, bins: Bins) -> None:
    def bound(name: str, shown: Any, read: Callable[[Any], Any]) -> dict[str, Any]:
        def rebin(of: Source, new: Any) -> Rebin:
            return Rebin(of, name, read(entered(new)))

        return editing(f"bins-{name}", shown, rebin, source)

    trends = {title: trend for trend, title in _TREND_NAMES.items()}
    st.selectbox(
        "Trend of the rate",
        trends,
        help="Automatic takes a rise or a fall, unless one turn is better. Cautious needs it to "
        "be much better.",
        **bound("monotonic", _TREND_NAMES[bins.monotonic], trends.get),
    )
    most = max(_MOST_EDGES, bins.max_bins)
    st.number_input("Most ranges", 1, most, None, **bound("max_bins", bins.max_bins, int))
    share = bound("min_share", 100 * bins.min_share, lambda percent: round(percent / 100, 12))
    st.number_input("Smallest range, in % of rows", 0.0, 100.0, None, 1.0, "%g", **share)
    edit_button("Use the optimal edges", Rebin(source), disabled=bins.edges is None)

"""The widgets that edit a column's edges, special codes and groups."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from encexplorer.core.partitions import TRENDS
from encexplorer.core.text import key_text, level_key
from encexplorer.errors import EncexplorerError
from encexplorer.scorecard.review import BinReview
from encexplorer.sources import Bins, Column
from encexplorer.ui.text import bold_list, escape, shorten
from encexplorer.ui.widgets import button, controlled
from encexplorer.workspace import Workspace
from encexplorer.workspace.scorecards import change_bins, group_levels, groups_of, split_group

_MOST_EDGES, _MOST_LEVELS = 40, 1_000
_EXACT = "%.15g"
_TREND_NAMES: dict[str | None, str] = {
    "auto": "Automatic",
    **{name: name.capitalize() for name in ("cautious", *TRENDS)},
    None: "Any",
}


def edit_edges(space: Workspace, bins: Bins, review: BinReview) -> None:
    edges, name, change = review.edges or (), bins.source.title, partial(change_bins, space, bins)

    def put(verb: str, others: tuple[float, ...], edge: float | None) -> None:
        change(f"{verb} an edge of {name}", edges=sorted({*others, edge} - {None}))

    _point_out_codes(bins, review, change)
    st.markdown("**Edges**", help="An edge is the lowest value of its range.")
    for at, edge in enumerate(edges[:_MOST_EDGES]):
        others = edges[:at] + edges[at + 1 :]
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.number_input(
                f"Edge {at + 1}",
                step=_step(edges),
                format=_EXACT,
                label_visibility="collapsed",
                **controlled(f"bins-edge-{at}", edge, partial(put, "Move", others)),
            )
            button("Remove", put, "Remove", others, None, key=f"bins-remove-{at}", type="tertiary")
    if len(edges) > _MOST_EDGES:
        st.caption(f"These are the first {_MOST_EDGES} of {len(edges):,} edges.")
    adding = controlled("bins-add", None, partial(put, "Add", edges))
    st.number_input("Add an edge", value=None, format=_EXACT, placeholder="Type a number", **adding)
    _edit_special(bins, review, change)
    with st.expander("Find the optimal edges"):
        _edit_constraints(bins, change)


def _step(edges: tuple[float, ...]) -> float:
    """One unit of the last digit that any edge has, up to 1."""
    digits = (len(f"{edge:.10f}".rstrip("0").partition(".")[2]) for edge in edges)
    return 10.0 ** -max(digits)


def _point_out_codes(bins: Bins, review: BinReview, change: Callable[..., Bins]) -> None:
    if codes := review.likely_special:
        st.warning(
            f"{bold_list(map(level_key, codes))} may stand for something like “no record”, and not "
            "for an amount."
        )
        label = f"Mark special codes of {bins.source.title}"
        button("Mark as special", partial(change, label, special=(*bins.special, *codes)))


def _edit_special(bins: Bins, review: BinReview, change: Callable[..., Bins]) -> None:
    marked = [str(level_key(code)) for code in bins.special]
    label = f"Change the special codes of {bins.source.title}"
    st.multiselect(
        "Special codes",
        [*marked, *(str(level_key(code)) for code in review.likely_special)],
        accept_new_options=True,
        placeholder="Type a code, such as -9999",
        help="Each code gets a bin of its own, outside the ranges. Missing values always do.",
        **controlled("bins-special", marked, lambda codes: change(label, special=codes)),
    )


def _edit_constraints(bins: Bins, change: Callable[..., Bins]) -> None:
    label = f"Find the optimal edges of {bins.source.title}"

    def bound(name: str, shown: Any, read: Callable[[Any], Any]) -> dict[str, Any]:
        key = f"bins-{name}"
        return controlled(key, shown, lambda new: change(label, edges=None, **{name: read(new)}))

    trends = {title: trend for trend, title in _TREND_NAMES.items()}
    st.selectbox(
        "Trend of the event rate",
        trends,
        help="Automatic takes a rise or a fall, unless one turn is better. Cautious needs it to "
        "be much better.",
        **bound("monotonic", _TREND_NAMES[bins.monotonic], trends.get),
    )
    most = max(_MOST_EDGES, bins.max_bins)
    st.number_input("Most ranges", 1, most, **bound("max_bins", bins.max_bins, int))
    share = bound("min_share", 100 * bins.min_share, lambda percent: round(percent / 100, 12))
    st.number_input("Smallest range, in % of rows", 0.0, 100.0, step=1.0, format="%g", **share)
    button("Use the optimal edges", partial(change, label, edges=None))


def edit_groups(space: Workspace, column: Column, review: BinReview) -> None:
    key = f"bins-group-{column.name}"
    levels: dict[str, Any] = {key_text(level): level for level in review.levels[:_MOST_LEVELS]}

    def group() -> None:
        if any(name not in levels for name in st.session_state[key]):
            raise EncexplorerError("The levels have changed. Choose them again.")
        group_levels(space, column, [levels[name] for name in st.session_state[key]])
        st.session_state[key] = []

    chosen = st.multiselect(
        "Levels to group",
        levels,
        key=key,
        help="Grouped levels share one WOE, and one value under every other encoding too.",
    )
    button("Group", group, disabled=len(chosen) < 2)
    groups = list(groups_of(space, column))
    for at, name in enumerate(groups[:_MOST_EDGES]):
        label = f"Split {escape(shorten(key_text(name), 60))}"
        look = {"key": f"bins-split-{at}", "type": "tertiary", "icon": ":material/call_split:"}
        button(label, split_group, space, column, name, **look)
    if len(groups) > _MOST_EDGES:
        st.caption(f"These are the first {_MOST_EDGES} of {len(groups):,} groups.")

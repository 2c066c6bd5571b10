"""The level editor: a category's order, groups and pooling, on Encode and on Scorecard."""

from collections.abc import Sequence

import streamlit as st

from encexplorer.pipeline.encoding import encoder_of
from encexplorer.scorecard.review import BinReview
from encexplorer.sources import Source
from encexplorer.ui.level_editor.actions import offer_for_picked, offer_orders
from encexplorer.ui.level_editor.listing import LevelLine, ListState, show_lines
from encexplorer.ui.numbers import brief
from encexplorer.ui.parameters import pooling_label
from encexplorer.ui.state import editing
from encexplorer.ui.text import counted
from encexplorer.workspace import Workspace, exploring
from encexplorer.workspace.edits import IgnoreCase, PoolRare
from encexplorer.workspace.levels import listed_levels


def show_level_editor(
    space: Workspace, source: Source, page: str, review: BinReview | None = None
) -> None:
    """It shows what the plan makes of each level or, with a `review`, what the scorecard does."""
    if source.is_cross:
        st.caption("A cross follows the merges of its columns.")
        _edit_pooling(space, source, review)
        return
    lines, state = _lines(space, source, review), ListState(space, source, page)
    offer_for_picked(state, lines)
    on_card = "Exposure" if space.dataset.target.is_rate else "WOE"
    show_lines(state, lines, on_card if review else "Rank")
    _edit_pooling(space, source, review)
    offer_orders(space, source)
    if remark := " ".join(
        filter(None, [_pooled(lines, review), _unordered(space, source, review)])
    ):
        st.caption(remark)


def _lines(space: Workspace, source: Source, review: BinReview | None) -> list[LevelLine]:
    levels = listed_levels(space, source)
    if not review:
        ranks = ["–" if one.rank is None else str(one.rank) for one in levels]
        return LevelLine.each(levels, [one.counted_as for one in levels], ranks)
    bins = [review.bin_of(one.labels[0]) for one in levels]
    if space.dataset.target.is_rate:
        return LevelLine.each(levels, bins, [brief(one.exposure) for one in levels])
    woe = review.table["woe"].tolist()
    return LevelLine.each(levels, bins, ["–" if at is None else f"{woe[at]:z.2f}" for at in bins])


def _edit_pooling(space: Workspace, source: Source, review: BinReview | None) -> None:
    facts = space.project.facts(source)
    review = None if space.dataset.target.is_rate else review  # Only a card pools by itself.
    meaning = "They share one value. 0 gives every level its own, on a scorecard too."
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            pooling_label(bool(review) or exploring.counts_rows(space)),
            min_value=0,
            value=None,
            placeholder=f"Automatic: {review.pooled_under:,}" if review else "No pooling",
            help=meaning,
            width=270,
            **editing("levels-pool", facts.min_count, PoolRare, (source,)),
        )
        st.checkbox(
            "Ignore case and spacing",
            help="Merge the labels that differ in nothing else.",
            **editing("levels-case", bool(facts.normalize), IgnoreCase, (source,)),
        )


def _pooled(lines: Sequence[LevelLine], review: BinReview | None) -> str | None:
    if not (pooled := [line for line in lines if line.is_pooled]):
        return None
    levels, pools = counted(len(pooled), "level"), len({line.pool for line in pooled})
    if review and review.feature.encoding.name == "woe_binned":
        return f"{levels} are pooled by event rate into {counted(pools, 'bin')}."
    return f"{levels} are pooled into {pools:,}."


def _unordered(space: Workspace, source: Source, review: BinReview | None) -> str | None:
    if review and space.dataset.target.is_rate:
        return "The order changes no relativity."
    if review or any(encoder_of(one).takes_order for one in exploring.planned(space, source)):
        return None
    return "The order counts once you use an ordered encoding, such as Ordinal."

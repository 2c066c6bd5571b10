"""The second tab: every column's encodings, and changes to many columns at once."""

from typing import Any

import pandas as pd
import streamlit as st

from encexplorer.pipeline.encoding import Encoding, reads_levels
from encexplorer.pipeline.plan import describe_choice, describe_plan
from encexplorer.reports.glossary import HELP, meanings
from encexplorer.reports.report import Tone
from encexplorer.sources import Source, as_source
from encexplorer.ui.findings import checked_findings, show_verdict
from encexplorer.ui.parameters import (
    encoder_names,
    encoder_title,
    pooling_label,
    rarity,
    scheme_title,
)
from encexplorer.ui.state import draft, drafted, edit_button
from encexplorer.ui.text import escape, numbered, shorten
from encexplorer.ui.widgets import boundary, button, show_table, sized
from encexplorer.workspace import Workspace, exploring
from encexplorer.workspace.edits import AddSource, Drop, Encode, PoolRare, ResetPlan
from encexplorer.workspace.facts import uncleaned
from encexplorer.workspace.previews import order_warnings

TAB, TABS = "encode.tab", ("Explore a column", "The whole plan", "The encoded table")
_COLUMNS, _ENCODERS, _POOL, _CROSS = (
    f"encode.draft_{name}" for name in ("columns", "encoders", "pool", "cross")
)
_USUAL_POOL = 5
_KINDS = {"categorical": "", "numeric": " (number)", "date": " (date)"}
_HELP = meanings("encoding", "scheme", "cleaning") | {
    "Levels": f"{HELP['level']} They are counted after merging and pooling."
}


def show_plan(space: Workspace) -> None:
    # A step that cannot be computed must not hide the way to remove it.
    with st.container(), boundary():
        _summarize(space)
    st.subheader("Change columns")
    _change_columns(space)
    st.subheader("Cross columns")
    _crosses(space)


def _summarize(space: Workspace) -> None:
    plan_verdict(space, f"The plan: {escape(shorten(describe_plan(space.plan), 300))}.", "good")
    rows = pd.DataFrame([_row(space, source) for source in exploring.sources(space)])
    show_table(rows, "plan", helps=_HELP, most=len(rows), **sized(rows, 8))


def source_titles(space: Workspace) -> dict[Source, str]:
    """Every source, as a list of options names it. Two sets of bins may share a title."""
    sources = exploring.sources(space)
    titles = (one.title + _KINDS[exploring.role_of(space, one)] for one in sources)
    return dict(zip(sources, numbered(titles), strict=True))


def plan_verdict(space: Workspace, markdown: str, tone: Tone) -> None:
    """A sentence on the whole plan, with all that is wrong with it."""
    misfits = list(map(escape, space.cached(order_warnings, space.dataset, space.plan)))
    words = " ".join([markdown, *misfits])
    show_verdict(space, checked_findings(space), words, "caution" if misfits else tone)


def _row(space: Workspace, source: Source) -> dict[str, Any]:
    planned, cleaning = exploring.planned(space, source), space.plan.cleaning(source)
    before = {
        "normalize": "case and spacing ignored",
        "merge": f"{len(cleaning.get('merge', ())):,} merged",
        "min_count": f"pooled {rarity(cleaning.get('min_count', 0), exploring.counts_rows(space))}",
    }
    encoding = describe_choice(list(map(uncleaned, planned)))
    if not planned and source.name not in space.plan.dropped:
        encoding = "Only in other columns" if source.name in space.plan.columns else "Not used"
    has_levels = exploring.role_of(space, source) == "categorical" or any(
        map(reads_levels, planned)
    )
    return {
        "Column": source.title,
        "Levels": exploring.level_count(space, source) if has_levels else None,
        "Encoding": encoding,
        "Scheme": ", ".join(dict.fromkeys(scheme_title(e.scheme) for e in planned if e.scheme)),
        "Before encoding": ", ".join(text for name, text in before.items() if name in cleaning),
    }


def _change_columns(space: Workspace) -> None:
    offered, histories = exploring.sources(space), exploring.histories(space)
    encoders = [*encoder_names(space.dataset.target.task), *histories]
    picked = st.multiselect(
        "Columns to change",
        offered,
        format_func=source_titles(space).__getitem__,
        placeholder="All categorical ones that are not dropped",
        **drafted(_COLUMNS, [], offered),
    )

    def encode() -> None:
        if names := draft(_ENCODERS, [], encoders):
            encodings = [histories.get(name) or Encoding(name) for name in names]
            space.apply(Encode(draft(_COLUMNS, [], offered), encodings))

    left, right = st.columns([3, 2], gap="large")
    with left, st.container(horizontal=True, vertical_alignment="bottom"):
        names = st.multiselect(
            "Encode them with",
            encoders,
            format_func=encoder_title,
            placeholder="One encoder, or several",
            help="Each at its default settings, side by side. To change those, explore the column.",
            select_all=False,
            **drafted(_ENCODERS, [], encoders),
        )
        button("Set", encode, disabled=not names)
    with right, st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            pooling_label(exploring.counts_rows(space)),
            min_value=0,
            help="They become one level, (rare). 0 turns pooling off.",
            **drafted(_POOL, _USUAL_POOL),
        )
        edit_button(
            "Pool", lambda: PoolRare(draft(_COLUMNS, [], offered), draft(_POOL, _USUAL_POOL))
        )
    with st.container(horizontal=True):
        edit_button(
            "Drop",
            lambda: Drop(draft(_COLUMNS, [], offered)),
            disabled=not picked,
            help="Leave the chosen columns out, with everything that is made from them.",
        )
        button(
            "Explore this column",
            lambda: space.change_view({exploring.SOURCE: picked[0], TAB: TABS[0]}),
            disabled=len(picked) != 1,
            help="Choose one column, to edit its settings and order or to merge its labels.",
        )
        with st.popover("Start again"):
            st.markdown(
                "Every column returns to the default, dropped ones too. Crosses, new columns, "
                "orders, merges, bins and cards go."
            )
            edit_button("Reset the plan", ResetPlan())


def _crosses(space: Workspace) -> None:
    offered = exploring.crossable(space)

    def add() -> None:
        if len(parts := draft(_CROSS, [], offered)) > 1:
            space.apply(AddSource(as_source(tuple(parts))))
            space.change_view({_CROSS: None})

    with st.container(horizontal=True, vertical_alignment="bottom"):
        parts = st.multiselect(
            "Columns to cross",
            offered,
            format_func=source_titles(space).__getitem__,
            placeholder="Two or more",
            help="A cross is a new column with one level for each combination, such as origin × "
            "destination. The columns that it is made from stay in the plan. To cross a number or "
            "a date, first make bins or a part of it under Explore a column.",
            select_all=False,
            **drafted(_CROSS, [], offered),
        )
        button("Add the cross", add, disabled=len(parts) < 2)
    with st.container(horizontal=True):
        for source in space.plan:
            if not source.is_raw:
                label = f"Remove {escape(shorten(source.title, 60))}"
                edit_button(label, Drop([source]), icon=":material/close:", size="small")

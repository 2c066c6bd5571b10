"""Which columns are on the card and why, and the analyst's say in that."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from encexplorer.predictors.card import Card
from encexplorer.scorecard.development import ValidatedCard
from encexplorer.scorecard.report import card_table
from encexplorer.ui.controls import controlled_from
from encexplorer.ui.report import show_rows, show_terms
from encexplorer.ui.scorecard import figures
from encexplorer.ui.text import bold, escape
from encexplorer.ui.widgets import verdict
from encexplorer.workspace import Workspace
from encexplorer.workspace.edits import ForceOnScorecard
from encexplorer.workspace.exploring import titles
from encexplorer.workspace.scorecards import editable_sources, forced_columns

_FORCING = {
    True: ("Force on the card", "They get points, however weak they are."),
    False: ("Force off the card", "They get no points, but stay in the plan for the other pages."),
}


def show_columns(space: Workspace, built: ValidatedCard | None) -> None:
    for on, box in zip(_FORCING, st.columns(2), strict=True):
        with box:
            force_columns(space, on, *_FORCING[on])
    if built:
        _show_selection(space, built.validation.card)


def force_columns(space: Workspace, on: bool, label: str, meaning: str) -> None:
    sources = editable_sources(space)

    def change(old: Sequence[str], new: Sequence[str]) -> None:
        changed = {
            sources[t]: on if t in new else None for t in sources if (t in old) != (t in new)
        }
        with space.one_step(f"Choose whether the card has {titles(list(changed))}"):
            for source, forced in changed.items():
                space.apply(ForceOnScorecard(source, forced))

    shown = [title for title, forced in forced_columns(space).items() if forced is on]
    wiring = controlled_from(f"force-{on}", shown, change)
    st.multiselect(label, sources, placeholder="None", help=meaning, select_all=False, **wiring)


def _show_selection(space: Workspace, card: Card) -> None:
    for one in card.considered:
        if one.forced and one.reason:
            verdict(f"{bold(one.title)} cannot get points. {escape(one.reason)}", "caution")
    table = card_table(card.selection.reset_index(), "columns")
    # As words, since a tick box would look like a control.
    answers = [
        ("yes" if on else "no") + ", forced" * (card.forced.get(title) is on)
        for title, on in card.selection["selected"].items()
    ]
    shown = table.frame.assign(selected=answers).drop(columns="iv")
    left_out_first = shown.iloc[table.frame["selected"].argsort(kind="stable")]
    show_terms(replace(table, frame=left_out_first), download=table.frame)
    show_rows(space.cached(figures.strength_by_column, card))
    with st.expander("Textbook IV"):
        show_terms(card_table(table.frame[["column", "iv", "held_out_iv"]], "textbook IV"))

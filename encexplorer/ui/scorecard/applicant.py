"""One applicant's points and reasons: a row of the training or test table, or typed-in values."""

from typing import Any

import numpy as np
import streamlit as st

from encexplorer.core.columns import ColumnCache
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.scorecard.development import ValidatedCard
from encexplorer.scorecard.report import card_table
from encexplorer.sources import Column
from encexplorer.ui.controls import controlled
from encexplorer.ui.report import show_terms
from encexplorer.ui.state import pick, viewed
from encexplorer.ui.text import bold, bold_list, escape, event_name, shorten
from encexplorer.ui.widgets import boundary, button
from encexplorer.workspace import Workspace, applicants
from encexplorer.workspace.applicants import Applicant
from encexplorer.workspace.exploring import level_summary

_FROM, _ROW, _VALUE = "scorecard.applicant", "scorecard.row", "scorecard.typed."
_TYPED = "Typed in"
_MOST_OPTIONS = 200


def show_applicant(space: Workspace, built: ValidatedCard) -> None:
    pipeline, tables = built.validation.pipeline, applicants.tables_of(space.dataset)
    ids = applicants.id_columns(space.dataset)
    fields = [*ids, *pipeline.required]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        look: dict[str, Any] = {"widget": st.segmented_control, "required": True}
        origin = pick(_FROM, "Applicant from", [*tables, _TYPED], **look)
        if origin != _TYPED:
            number, row = _choose_row(space, tables[origin], ids)
            values = applicants.values_of(space.dataset, row, fields)
            button("Change its values", _start_from, space, values, help="Score a copy.")
    if origin != _TYPED:
        _show_score(space, pipeline, row, f"Row {number:,}")
        return
    form, score = st.columns([2, 3], gap="medium")
    with form, st.container(horizontal=True):
        values = {name: _ask(space, name) for name in fields}
    with score, boundary():
        _show_score(space, pipeline, applicants.typed_row(space.dataset, values), "This applicant")
        if blank := [name for name in pipeline.required if values[name] is None]:
            st.caption(f"Left blank, and scored as missing: {bold_list(blank)}.")


def _choose_row(space: Workspace, table: ColumnCache, ids: list[str]) -> tuple[int, ColumnCache]:
    number = min(max(space.view.get(_ROW, 1), 1), table.size)
    meaning = "Its place in the table. Training rows without a target are not counted."
    st.number_input("Row", 1, table.size, help=meaning, width=140, **viewed(_ROW, number))
    row = table.take(np.array([number - 1]))
    if name := next((name for name in ids if name in table.names), None):

        def find(label: str) -> None:
            space.change_view({_ROW: applicants.row_with(table, name, label) + 1})

        wiring = controlled("applicant-id", applicants.cell(row, name) or "", find, name)
        st.text_input(
            escape(shorten(name)), help="Type an ID to find its row.", width=180, **wiring
        )
    return number, row


def _start_from(space: Workspace, values: dict[str, Any]) -> None:
    space.change_view({_FROM: _TYPED} | {_VALUE + name: value for name, value in values.items()})


def _ask(space: Workspace, name: str) -> Any:
    """None for a blank."""
    role, value = space.dataset.roles[name], space.view.get(_VALUE + name)
    if not isinstance(value, float if role == "numeric" else str):
        value = None
    look: dict[str, Any] = {"label": escape(shorten(name, 24)), "width": 175}
    look |= viewed(_VALUE + name, value)
    if role == "numeric":
        st.number_input(value=None, step=1.0, format="%.15g", **look)
    elif role == "categorical":
        commonest = level_summary(space, Column(name), {}).keys[:_MOST_OPTIONS]
        options = [key for key in dict.fromkeys([*commonest, value]) if key is not None]
        st.selectbox(options=options, index=None, placeholder="", accept_new_options=True, **look)
    else:
        st.text_input(value=None, placeholder="2024-03-31" if role == "date" else None, **look)
    return None if value == "" else value


def _show_score(space: Workspace, pipeline: FittedPipeline, row: ColumnCache, who: str) -> None:
    scored, target = Applicant.scored(pipeline, row), space.setup.target
    ids = [name for name in applicants.id_columns(space.dataset) if name in row.names]
    known = [f"{name} {label}" for name in ids[:2] if (label := applicants.cell(row, name))]
    if known:
        who += f" ({escape(', '.join(map(shorten, known)))})"
    words = (
        f"{who} scores **{scored.points:,} points**. The chance of "
        f"{bold(event_name(target, pipeline.event))} is then {scored.probability:.1%}."
    )
    if scored.reasons:
        words += f" It loses most points on {bold_list(scored.reasons)}."
    st.write(words)
    if len(scored.by_column):
        show_terms(card_table(scored.by_column, "points of one applicant"), 20)

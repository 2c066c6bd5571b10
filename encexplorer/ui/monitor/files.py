"""The two files that the page needs, and the choices about them."""

from typing import Any

import streamlit as st

from encexplorer.monitoring.pipelines import Pipeline
from encexplorer.monitoring.result import FAIL_ON
from encexplorer.ui.data.overrides import override_widgets
from encexplorer.ui.state import viewed
from encexplorer.ui.text import bold
from encexplorer.ui.uploads import file_box
from encexplorer.ui.widgets import attempt
from encexplorer.workspace import Workspace
from encexplorer.workspace.monitoring import PIPELINE, ROWS, fail_on, held, hold, hold_example
from encexplorer.workspace.tables import LoadedTable, Reading, TableFile

_NONE = "(none)"


def ask_for_file(space: Workspace, slot: str, label: str, meaning: str) -> None:
    def receive(files: list[TableFile]) -> None:
        attempt(hold, space, slot, Reading(files[0]))

    file_box(slot.replace(" ", "-"), label, receive, help=meaning)
    if reading := held(space, slot):
        st.caption(f"In use: {bold(reading.file.name)}")


def ask_for_files(space: Workspace) -> None:
    left, right = st.columns(2)
    with left:
        meaning = "The .json file from the Export page. A pickle is not accepted."
        ask_for_file(space, PIPELINE, "Saved pipeline", meaning)
    with right:
        meaning = "A table with the pipeline's columns. The target is optional."
        ask_for_file(space, ROWS, "New rows", meaning)
    if not (held(space, PIPELINE) or held(space, ROWS)):
        meaning = "Flights of two half-years. We renamed an airport from October on."
        st.button("Try an example", on_click=attempt, args=(hold_example, space), help=meaning)


def ask_for_roles(
    space: Workspace, pipeline: Pipeline, table: LoadedTable
) -> tuple[str | None, str | None]:
    """The target and the time column of the new rows."""
    names = [str(name) for name in table.frame.columns]
    trained = pipeline.trained_with("target")
    others = [name for name in names if name not in pipeline.fitted.required]
    times = [name for name in names if table.levels.kind(name) in ("date", "number")]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        meaning = "With it, the check also compares each level's rate. A refresh needs it."
        # The check finds training's target by itself, so there is no doing without it.
        options = others if trained in others else [_NONE, *others]
        target = _column(space, "target", "Target", options, trained, meaning)
        meaning = "With it, the check also shows each period."
        time = _column(space, "time", "Time column", [_NONE, *times], None, meaning)
        st.segmented_control(
            "Fail on",
            list(FAIL_ON),
            format_func=str.capitalize,
            required=True,
            help="The mildest drift that fails the check.",
            **viewed("monitor.fail_on", fail_on(space)),
        )
    return target, time


def _column(
    space: Workspace, role: str, label: str, options: list[str], usual: str | None, meaning: str
) -> str | None:
    name = f"monitor.{role}"
    shown = space.view.get(name, usual if usual in options else _NONE, options)
    st.selectbox(label, options, width=200, help=meaning, **viewed(name, shown))
    return None if shown == _NONE else shown


def show_reading(space: Workspace, rows: Reading, table: LoadedTable | None) -> None:
    def change(option: str, value: Any) -> None:
        hold(space, ROWS, rows.with_options(**{option: value}))

    with st.expander("How the new rows are read"):
        override_widgets("monitor", rows, table.table.dialect if table else None, change)

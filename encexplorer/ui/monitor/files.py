"""The two files that the page needs, and the choices about them."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from encexplorer.monitoring.result import FAIL_ON
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.ui.jobs import result_of
from encexplorer.ui.overrides import override_widgets
from encexplorer.ui.state import pick
from encexplorer.ui.text import bold, joined
from encexplorer.ui.uploads import held_file
from encexplorer.ui.widgets import button, verdict
from encexplorer.workspace import Workspace
from encexplorer.workspace.monitoring import PIPELINE, ROWS, hold_example, read_pipeline, rows_job
from encexplorer.workspace.tables import LoadedTable, Reading
from encexplorer.workspace.uploads import held

_NONE = "(none)"
_WANTED = {PIPELINE: "a saved pipeline", ROWS: "new rows"}


def ask_for_files(space: Workspace, top: DeltaGenerator) -> None:
    """While one of the two is missing."""
    missing = [words for slot, words in _WANTED.items() if not held(space, slot)]
    with top:
        verdict(f"Upload {joined(missing)}.")
    _file_boxes(space)
    if len(missing) == len(_WANTED):
        meaning = "Flights of two half-years. We renamed an airport from October on."
        button("Try an example", hold_example, space, help=meaning, type="primary")


def review_files(
    space: Workspace, top: DeltaGenerator, saved: Reading, rows: Reading
) -> tuple[str, str | None, str | None] | None:
    """Once both are there, they fold away with the choices, which it gives if the rows are read."""
    pipeline = space.cached(read_pipeline, saved.file)
    with top:
        table = result_of(reading := rows_job(space, pipeline, rows), "Reading")
    title = f"Files and settings: {bold(saved.file.name)} and {bold(rows.file.name)}"
    with st.expander(title, expanded=reading.state == "failed"):
        _file_boxes(space)
        choices = _ask_how_to_check(pipeline, table) if table else None
        with st.expander("How the new rows are read", reading.state == "failed", type="compact"):
            override_widgets(space, ROWS, rows, table.table.dialect if table else None)
    return choices


def _file_boxes(space: Workspace) -> None:
    left, right = st.columns(2)
    with left:
        meaning = "The .json file from the Export page. The training table is not needed."
        held_file(space, PIPELINE, "Saved pipeline", read_pipeline, help=meaning)
    with right:
        meaning = "A table with the pipeline's columns. The target is optional."
        held_file(space, ROWS, "New rows", help=meaning)


def _ask_how_to_check(
    pipeline: FittedPipeline, table: LoadedTable
) -> tuple[str, str | None, str | None]:
    """The drift to fail on, and the target and the time column of the new rows."""
    names = [str(name) for name in table.frame.columns]
    trained = pipeline.setup.target or None
    others = [name for name in names if name not in pipeline.required]
    kinds = {name: pipeline.schema.kinds.get(name) or table.levels.kind(name) for name in names}
    times = [name for name in names if kinds[name] in ("date", "number")]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        meaning = "With it, the check compares each level's rate. A refresh or update learns it."
        # The check finds training's target by itself, so there is no doing without it.
        options = [trained if trained in others else _NONE, *(n for n in others if n != trained)]
        target = pick("monitor.target", "Target", options, width=200, help=meaning)
        meaning = "With it, the check also shows each period."
        time = pick("monitor.time", "Time column", [_NONE, *times], width=200, help=meaning)
        meaning = "The mildest drift that fails the check."
        look = {"format_func": str.capitalize, "required": True, "help": meaning}
        fail_on = pick(
            "monitor.fail_on", "Fail on", FAIL_ON, "severe", st.segmented_control, **look
        )
    return fail_on, None if target == _NONE else target, None if time == _NONE else time

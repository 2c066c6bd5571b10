"""The third tab: the first rows of the table as the plan encodes it."""

import pandas as pd
import streamlit as st

from encexplorer.core.text import key_text
from encexplorer.dataset.dataset import Dataset
from encexplorer.limits import MAX_DENSE_MB, MEGABYTE
from encexplorer.reports.glossary import HELP
from encexplorer.ui.encode.whole_plan import plan_verdict
from encexplorer.ui.jobs import result_of
from encexplorer.ui.numbers import number_column, size
from encexplorer.ui.state import pick, viewed
from encexplorer.ui.text import bold, counted
from encexplorer.ui.widgets import show_table, verdict
from encexplorer.workspace import Workspace
from encexplorer.workspace.encoded_rows import EncodedRows, first_rows_job

SHOWN_ROWS = 200


def show_preview(space: Workspace) -> None:
    dataset, plan = space.dataset, space.plan
    if (preview := result_of(first_rows_job(space), "Encoding the table")) is None:
        return
    if not preview.width:
        verdict("The plan drops every column, so nothing is left to show.", "caution")
        return
    _verdict(space, preview)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = pick(
            "encode.rows",
            "Encode the rows as",
            ("Training rows", "New rows"),
            widget=st.segmented_control,
            required=True,
            help="A training row is encoded under its scheme, so rows of one level can differ. "
            f"A new row gets its level's one value.\n\n**Scheme:** {HELP['scheme']}",
        )
        with_labels = space.view.get("encode.labels", False)
        st.toggle("Show the labels too", **viewed("encode.labels", with_labels))
    frame = preview.training if view == "Training rows" else preview.served
    if view == "New rows" and plan.uses_target:
        st.caption("Do not train on this view: each row's own target went into its values.")
    if view == "New rows" and plan.history_time:
        st.caption("A history's values are those at its end, since it refuses older rows.")
    shown = frame.head(SHOWN_ROWS)
    config = {
        name: number_column(cells.to_numpy())
        for name, cells in shown.items()
        if cells.dtype == float
    }
    if with_labels:
        shown = _with_labels(shown, preview, dataset)
    show_table(shown, "encoded_rows", column_config=config, download=frame, height=460)
    st.caption(_extent(preview, len(dataset.frame)))


def _verdict(space: Workspace, preview: EncodedRows) -> None:
    rows = len(space.dataset.frame)
    memory = rows * preview.width * 8
    words = (
        f"The plan gives **{counted(preview.width, 'column')} of numbers**: {size(memory)} for "
        f"{counted(rows, 'row')}."
    )
    if is_too_large := memory > MAX_DENSE_MB.value * MEGABYTE:
        words += (
            f" That is too large unless it is kept sparse. {bold(preview.widest)} is the widest: "
            "pool its rare levels, or give it a narrower encoding."
        )
    plan_verdict(space, words, "caution" if is_too_large else "info")


def _with_labels(shown: pd.DataFrame, preview: EncodedRows, dataset: Dataset) -> pd.DataFrame:
    """Each column's labels just before its first output."""
    columns: dict[str, object] = {}
    labelled: set[str] = set()
    for output, cells in shown.items():
        for name in preview.made_from.get(output, ()):
            if name not in labelled:
                labelled.add(name)
                levels, heading = dataset.levels[name], f"{name} (label)"
                while heading in shown:
                    heading += " "
                columns[heading] = list(map(key_text, levels.keys[levels.codes[: len(shown)]]))
        columns[output] = cells
    return pd.DataFrame(columns)


def _extent(preview: EncodedRows, rows: int) -> str:
    kept_rows, kept_columns = preview.training.shape
    words = f"The first {SHOWN_ROWS} rows are shown. " if rows > SHOWN_ROWS else ""
    words += "The download holds "
    words += "every row" if kept_rows == rows else f"the first {kept_rows:,} of {rows:,} rows"
    if kept_columns < preview.width:
        words += f" and, like this view, only {kept_columns:,} of the {preview.width:,} columns"
    return f"{words}. Every encoding is fitted on all rows."

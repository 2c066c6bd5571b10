"""Choosing a sample, and uploading the training and test files."""

from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from encexplorer.dataset.samples import SAMPLES
from encexplorer.limits import MAX_FILE_MB
from encexplorer.reading.table import Dialect
from encexplorer.ui.data.overrides import describe_dialect, override_widgets
from encexplorer.ui.glossary import HELP
from encexplorer.ui.state import Workspace
from encexplorer.ui.tables import LoadedTable, Upload
from encexplorer.ui.text import bold, counted, escape
from encexplorer.ui.uploads import Slot, offer, pending_uploads
from encexplorer.ui.widgets import attempt, controlled, notices, show_table, verdict

PREVIEW_ROWS = 20
# Step 3 says this beside the button that merges them, and stops saying it afterwards.
_SAID_LATER = "differ only in case or spacing"


def choose_table(space: Workspace) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _choose_sample(space)
    with right:
        _uploader("train", "Upload your own table", {})
    if not _show_refusal("train", space.train, f"You are still working on {bold(space.name)}."):
        _show_reading("train", space.train)


def _choose_sample(space: Workspace) -> None:
    def open_chosen() -> None:
        if (name := st.session_state["sample"]) and attempt(space.open_sample, name):
            pending_uploads().clear()

    sample = space.sample
    st.selectbox(
        "Pick a sample",
        SAMPLES,
        format_func=lambda name: SAMPLES[name].title,
        key=controlled("sample", sample and sample.name),
        on_change=open_chosen,
        placeholder="None: your own table is open",
    )
    if sample:
        credit = escape(f"Source: {sample.credit} ({sample.licence}).")
        st.caption(f"{escape(sample.teaches)}  \n:small[{credit}]")


def choose_test_table(space: Workspace) -> None:
    refused = "test" in pending_uploads()
    with st.expander("Test table", icon=":material/science:", expanded=refused or bool(space.test)):
        st.caption(HELP["test"])
        options = dict(space.train.upload.options) if space.train.upload else {}
        _uploader("test", "Upload a test table", options | {"sheet": None})
        kept = f"The test table is {bold(space.test.name)}." if space.test else ""
        if not _show_refusal("test", space.test, kept) and space.test:
            scored = space.dataset.test_labels
            labels = f"{len(scored[0]):,} with a usable target" if scored else "no usable target"
            verdict(f"{bold(space.test.name)}: {counted(len(space.test.frame), 'row')}, {labels}.")
            _show_reading("test", space.test)
            st.button("Remove the test table", on_click=attempt, args=(space.set_test, None))


def _uploader(slot: Slot, label: str, options: dict[str, Any]) -> None:
    # A new key empties the box after each file, so it never names one that is not in use.
    key = f"upload-{slot}-{st.session_state.get(f'uploads-{slot}', 0)}"

    def receive() -> None:
        if file := st.session_state[key]:
            offer(slot, Upload(file.name, file.getvalue(), options))
            st.session_state[f"uploads-{slot}"] = file.file_id
            # Streamlit would keep every file of the visit.
            context = get_script_run_ctx()
            if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
                context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)

    st.file_uploader(
        label,
        key=key,
        on_change=receive,
        max_upload_size=MAX_FILE_MB.value,
        help="CSV or other delimited text (also gzipped or zipped), Excel, Parquet or JSON Lines. "
        "The server does not save it, and forgets it after you leave.",
    )


def _show_refusal(slot: Slot, in_use: LoadedTable | None, consolation: str) -> bool:
    """Why the last upload is not in use, and the means to try again. False if there is none."""
    waiting = pending_uploads()
    if slot not in waiting:
        return False

    def dismiss() -> None:
        waiting.pop(slot, None)

    pending = waiting[slot]
    upload, read = pending.upload, pending.read
    again = in_use if in_use and in_use.is_from(upload) else None
    known = read or again  # An override that failed must not take the list of sheets away.
    failure = "cannot be used that way" if again else "was not opened"
    kept = "It stays as it was read before." if again else consolation
    with st.container(border=True):
        words = f"{bold(upload.name)} {failure}. {escape(pending.refusal)} {kept}"
        verdict(words, "caution" if pending.may_insist else "bad")
        with st.container(horizontal=True):
            if pending.may_insist:
                st.button("Open it anyway", on_click=offer, args=(slot, upload, True))
            st.button("Dismiss", key=f"dismiss-{slot}", on_click=dismiss)
        if upload.content:
            _overrides(slot, upload, known.table.dialect if known else None)
        if read:
            notices(read.table.notices)
            show_preview(read, f"refused_{slot}_rows", rows=5)
    return True


def _show_reading(slot: Slot, loaded: LoadedTable) -> None:
    if loaded.upload:
        dialect = loaded.table.dialect
        title = f"{bold(loaded.name)} was read as {escape(describe_dialect(dialect))}"
        with st.expander(title, expanded=slot == "train", key=f"reading-{slot}"):
            _overrides(slot, loaded.upload, dialect)
            show_preview(loaded, f"{slot}_rows_as_read", rows=5)
    notices(text for text in loaded.table.notices if _SAID_LATER not in text)


def _overrides(slot: Slot, upload: Upload, dialect: Dialect | None) -> None:
    def read_again(name: str, value: object) -> None:
        offer(slot, replace(upload, options={**upload.options, name: value}))

    override_widgets(slot, upload, dialect, read_again)


def show_preview(loaded: LoadedTable, name: str, rows: int = PREVIEW_ROWS) -> None:
    head = loaded.frame.head(rows)
    # As they were read: rounding here would hide a misread decimal mark.
    formats = {
        str(column): st.column_config.NumberColumn(format="plain")
        for column, cells in head.items()
        if cells.dtype.kind == "f"
    }
    for column, cells in head.select_dtypes("datetime").items():
        if cells.dropna().dt.normalize().equals(cells.dropna()):
            formats[str(column)] = st.column_config.DatetimeColumn(format="D MMM YYYY")
    show_table(head, name, column_config=formats)

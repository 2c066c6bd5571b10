"""Choosing a sample, and uploading the training and test files."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

from encexplorer.data.reading import Dialect
from encexplorer.data.samples import SAMPLES
from encexplorer.errors import EncexplorerError
from encexplorer.limits import MAX_FILE_MB
from encexplorer.ui.data.overrides import describe_dialect, override_widgets
from encexplorer.ui.glossary import HELP
from encexplorer.ui.state import Workspace
from encexplorer.ui.tables import LoadedTable, Upload
from encexplorer.ui.text import bold, counted, escape
from encexplorer.ui.widgets import (
    EXPECTED,
    attempt,
    controlled,
    explain,
    notices,
    show_table,
    verdict,
)

PREVIEW_ROWS = 20
Slot = Literal["train", "test"]


@dataclass
class Pending:
    """An upload that is not in use: not read yet, or refused and open to other options."""

    upload: Upload
    refusal: str = ""
    read: LoadedTable | None = None  # Set if it could be read, though not used.
    may_insist: bool = False
    insisted: bool = False


def _pending() -> dict[Slot, Pending]:
    return st.session_state.setdefault("pending-uploads", {})


def _offer(slot: Slot, upload: Upload, insisted: bool = False) -> None:
    _pending()[slot] = Pending(upload, insisted=insisted)


def open_new_uploads(space: Workspace) -> None:
    """Read what was just uploaded, before anything is drawn from the workspace."""
    with st.empty():
        for slot, pending in list(_pending().items()):
            if pending.refusal:
                continue
            with st.spinner(f"Reading {bold(pending.upload.name)}…", show_time=True):
                pending.refusal = "The file could not be read."  # So that a crash is not repeated.
                try:
                    (_open_train if slot == "train" else _open_test)(space, pending)
                    _pending().pop(slot, None)
                except EXPECTED as error:
                    pending.refusal = explain(error)


def _open_train(space: Workspace, pending: Pending) -> None:
    train = pending.read = LoadedTable.of_upload(pending.upload)
    old = space.train.upload
    if old and old.content is pending.upload.content and _keep_choices(space, train):
        return
    dataset, remarks = train.guess_dataset()
    maybe = any(found.maybe_categorical for found in train.suggestions.values())
    if not (dataset.categorical or maybe or pending.insisted):
        pending.may_insist = True
        raise EncexplorerError(
            "It has no categorical columns to encode. If some of its numbers are really codes, "
            "open it anyway and give them the role Categorical."
        )
    train.table.notices.extend(remarks)
    space.open(train, dataset)
    _pending().pop("test", None)


def _keep_choices(space: Workspace, train: LoadedTable) -> bool:
    """After reading the same file another way, carry on with the same setup if it still fits."""
    test_upload = space.test and space.test.upload
    try:
        space.open(train, train.dataset(space.setup), keep_plan=True)
    except EncexplorerError:
        return False
    if test_upload:  # Its columns are typed as the training file's are.
        pending = Pending(test_upload)
        try:
            _open_test(space, pending)
        except EncexplorerError as error:
            _pending()["test"] = replace(pending, refusal=str(error))
    return True


def _open_test(space: Workspace, pending: Pending) -> None:
    pending.read = LoadedTable.of_upload(pending.upload, like=space.train)
    space.set_test(pending.read)


def choose_table(space: Workspace) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _choose_sample(space)
    with right:
        _uploader("train", "Upload your own table", {})
    if not _show_refusal("train", f"You are still working on {bold(space.name)}."):
        _show_reading("train", space.train)


def _choose_sample(space: Workspace) -> None:
    def open_chosen() -> None:
        if (name := st.session_state["sample"]) and attempt(space.open_sample, name):
            _pending().clear()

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
    with st.expander("Test table", icon=":material/science:"):
        st.caption(HELP["test"])
        options = dict(space.train.upload.options) if space.train.upload else {}
        _uploader("test", "Upload a test table", options | {"sheet": None})
        if not _show_refusal("test", "Nothing was changed.") and space.test:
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
            _offer(slot, Upload(file.name, file.getvalue(), options))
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
        "It is kept in the server's memory only, and forgotten after you leave.",
    )


def _show_refusal(slot: Slot, consolation: str) -> bool:
    """Why the last upload is not in use, and the means to try again. False if there is none."""
    pending = _pending().get(slot)
    if pending is None:
        return False
    upload, read = pending.upload, pending.read
    with st.container(border=True):
        verdict(
            f"{bold(upload.name)} was not opened. {escape(pending.refusal)} {consolation}", "bad"
        )
        _overrides(slot, upload, read and read.table.dialect)
        if read:
            notices(read.table.notices)
            show_preview(read, f"refused_{slot}_rows", rows=5)
        with st.container(horizontal=True):
            if pending.may_insist:
                st.button("Open it anyway", on_click=_offer, args=(slot, upload, True))
            st.button("Dismiss", key=f"dismiss-{slot}", on_click=_pending().pop, args=(slot, None))
    return True


def _show_reading(slot: Slot, loaded: LoadedTable) -> None:
    if loaded.upload:
        dialect = loaded.table.dialect
        title = f"{bold(loaded.name)} was read as {escape(describe_dialect(dialect))}"
        with st.expander(title, icon=":material/tune:", key=f"reading-{slot}"):
            _overrides(slot, loaded.upload, dialect)
            show_preview(loaded, f"{slot}_rows_as_read", rows=5)
    notices(loaded.table.notices)


def _overrides(slot: Slot, upload: Upload, dialect: Dialect | None) -> None:
    def read_again(slot: Slot, name: str, value: object) -> None:
        _offer(slot, replace(upload, options={**upload.options, name: value}))

    override_widgets(slot, upload.options, dialect, partial(read_again, slot))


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

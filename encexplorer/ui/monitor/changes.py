"""Updating or refreshing the pipeline, and what changed between two pipelines."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from encexplorer.monitoring.report import diff_report
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.reports.report import Section, Text
from encexplorer.ui.jobs import result_of, start_button
from encexplorer.ui.report import show_parts
from encexplorer.ui.text import escape
from encexplorer.ui.uploads import held_file
from encexplorer.ui.widgets import boundary, download, verdict
from encexplorer.workspace import Job, Workspace
from encexplorer.workspace.monitoring import (
    OTHER,
    RefreshedFile,
    UpdatedFile,
    changes_between,
    read_pipeline,
)
from encexplorer.workspace.uploads import held

_REFRESH = (
    "Learn the values again from the new rows. The outputs, their order and the codes of known "
    "levels stay, so the model behind the pipeline keeps working."
)
_UPDATE = (
    "Add the new rows to the history. A row without a target waits for its outcome. The other "
    "encodings and the model stay as they are."
)


def show_update(job: Job[UpdatedFile], name: str, buttons: DeltaGenerator) -> None:
    """`name` is that of the pipeline's file. The button to start gives way to the download."""
    found = result_of(job, "Updating", start=False)
    with buttons:
        start_button(job, "Update with the new rows", type="primary", help=_UPDATE)
        if found is None:
            return
        file_name = f"{Path(name).stem.removesuffix('_updated')}_updated.json"
        download("Download the updated pipeline", file_name, found.content, type="primary")
    update = found.update
    verdict(
        escape(" ".join([update.verdict, *update.notices])), "caution" if update.notices else "good"
    )


def show_refresh(
    job: Job[RefreshedFile], name: str, buttons: DeltaGenerator, is_main: bool
) -> None:
    """As `show_update`. It is the main action unless there is a history to update."""
    look = {"type": "primary" if is_main else "secondary"}
    found = result_of(job, "Refreshing", start=False)
    with buttons:
        start_button(job, "Refresh on the new rows", help=_REFRESH, **look)
        if found is None:
            return
        file_name = f"{Path(name).stem}_refreshed.json"
        download("Download the refreshed pipeline", file_name, found.content, **look)
    for text in found.warnings:
        verdict(escape(text), "caution")
    report = diff_report(found.changes)
    show_parts([Text(report.verdict), Section("What changed", report.parts, "folded")], "refresh_")


def show_other(space: Workspace, pipeline: FittedPipeline) -> None:
    meaning = "Another .json file, such as a later fit. The page lists what changed."
    with st.expander("Compare with another pipeline", bool(held(space, OTHER))), boundary():
        if other := held_file(space, OTHER, "Newer pipeline", read_pipeline, help=meaning):
            newer = space.cached(read_pipeline, other.file)
            report = diff_report(space.cached(changes_between, pipeline, newer))
            show_parts([Text(report.verdict), *report.parts])

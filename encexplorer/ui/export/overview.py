"""Whether the pipeline is ready, its plan, a preview, and the check of its exports."""

import streamlit as st

from encexplorer.export.bundle import Bundle
from encexplorer.export.report import checks_table
from encexplorer.export.self_check import Check
from encexplorer.pipeline.summary import what_it_does
from encexplorer.reports.report import Tone
from encexplorer.ui.findings import checked_findings, show_verdict
from encexplorer.ui.report import show_terms
from encexplorer.ui.text import bold_list, counted, escape, joined
from encexplorer.ui.widgets import page_link, show_table, sized
from encexplorer.workspace import Workspace
from encexplorer.workspace.exporting import ExportFit
from encexplorer.workspace.previews import order_warnings

_PREVIEW_COLUMNS = 60


def show_readiness(space: Workspace, bundle: Bundle, checks: list[Check] | None) -> None:
    """It is green only when the check has passed and nothing calls for a look."""
    findings, does = checked_findings(space), what_it_does(bundle.pipeline)
    if bundle.training and bundle.training.is_sample:
        does = f"It was fitted on all {bundle.pipeline.rows:,} rows, not on the sample. {does}"
    failed = [check for check in checks or () if not check.passed]
    orders = space.cached(order_warnings, space.dataset, space.plan)
    tone: Tone
    if wrong := [c.format for c in failed if c.difference is not None and not c.from_file]:
        tone = "bad"
        words = (
            f"Do not use the {bold_list(wrong)} export: loaded again, it gave other numbers than "
            "the pipeline. That is a fault in encexplorer. See the Check tab."
        )
    elif cautions := [*map(escape, orders), *_misread(checks or [])]:
        points = "".join(f"\n- {caution}" for caution in cautions)
        words, tone = f"Your pipeline is fitted, but look at this first.\n{points}", "caution"
    else:
        tone = "info" if checks is None else "good"
        is_ready = findings.tone(tone) == "good"
        words = f"{'**Your pipeline is ready.**' if is_ready else 'The pipeline is fitted.'} {does}"
        if same := joined(dict.fromkeys(c.format for c in checks or () if c.passed)):
            words += f" {same} gave the same numbers."
    show_verdict(space, findings, words, tone)


def _misread(checks: list[Check]) -> list[str]:
    """The formats that are right on the app's rows, but not on the file as others read it."""
    right = {check.format for check in checks if check.passed and not check.from_file}
    failed = [c for c in checks if c.from_file and not c.passed and c.format in right]
    return [
        f"Read without this app, your file does not give the same numbers in "
        f"{bold_list(c.format for c in failed)}. {escape(check.note)} Tidy that in the files that "
        "you will encode, or use the command line, which reads them as the app does."
        for check in failed[:1]
    ]


def show_plan(fit: ExportFit) -> None:
    """There is room for three columns. The download has them all."""
    show_terms(fit.plan, 6, column_order=["column", "encoding", "width"])
    page_link("encode", "Change the plan")


def show_preview(fit: ExportFit) -> None:
    rows, sampled = fit.preview, fit.training.is_sample
    cut = f", and {_PREVIEW_COLUMNS} of its {rows.shape[1]:,} columns"
    whose = "the sample, encoded as new rows" if sampled else "the encoded training table"
    st.caption(
        f"The first {counted(len(rows), 'row')} of {whose}"
        f"{cut * (rows.shape[1] > _PREVIEW_COLUMNS)}."
    )
    show_table(rows.iloc[:, :_PREVIEW_COLUMNS], "preview", download=rows, **sized(rows, 7))


def show_checks(checks: list[Check] | None) -> None:
    if checks is None:
        st.caption("The check has not finished.")
        return
    st.caption(
        "Each export was written, loaded again and compared with the pipeline, on training rows, a "
        "row of unseen levels and a row of missing values. Those that read files were then given "
        "the first rows of yours, read afresh as their snippets show."
    )
    show_terms(checks_table(checks), height="content")

"""The search for the best plan: run it in the background, show its steps, adopt its plan."""

import pandas as pd
import streamlit as st

from encexplorer.comparison.metrics import find_metric
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.plan import describe_choice, describe_plan
from encexplorer.reports.report import Section, Tone
from encexplorer.search import Recommendation
from encexplorer.ui.findings import checked_findings, show_verdict
from encexplorer.ui.jobs import result_of, start_button
from encexplorer.ui.report import show_parts
from encexplorer.ui.state import edit_button, setting
from encexplorer.ui.text import bold_list, escape, shorten
from encexplorer.ui.widgets import notices, show_table
from encexplorer.workspace import Job, Workspace, searching
from encexplorer.workspace.comparing import chosen_settings
from encexplorer.workspace.edits import KeepLeak, UsePlan


def show_search(space: Workspace) -> None:
    job = searching.search_job(space)
    opening = st.container()
    actions = st.container(horizontal=True, vertical_alignment="center")
    with st.container():
        if (other := space.latest(job.name, "running")) and other != job:
            result_of(other, "Searching, as you asked before your last change", start=False)
        found = result_of(job, "Searching", start=False)
    findings = checked_findings(space, searching.derived_leaks(space, found) if found else ())
    try:
        copies, is_possible = searching.copies_to_leave_out(space), True
        words, tone = _verdict(space, job, found)
    except EncexplorerError as error:
        copies, is_possible, words, tone = [], False, escape(error), "caution"
    with opening:
        show_verdict(space, findings, words, tone)
    with actions:
        if found:
            _offer_plan(space, found)
        elif is_possible:
            icon = ":material/auto_awesome:"
            start_button(job, "Find the best plan", key="search-start", type="primary", icon=icon)
        _show_choices()
    _show_copies(space, copies)
    if found:
        _show_result(space, found)


def _verdict(
    space: Workspace, job: Job[Recommendation], found: Recommendation | None
) -> tuple[str, Tone]:
    if found:
        report = space.cached(Recommendation.report, found)
        return escape(report.verdict), report.tone
    settings = chosen_settings(space)
    metric = find_metric(settings.metric, space.dataset.target.task)
    words = (
        "The search changes a plain plan step by step, and keeps what improves "
        f"{settings.model.title}'s {metric.title} on held-out rows."
    )
    if job.state == "new" and space.latest(job.name, "done"):
        words += " The project has changed since the last search."
    return words, "info"


def _offer_plan(space: Workspace, found: Recommendation) -> None:
    if searching.is_adopted(space, found.plan):
        st.markdown(":material/check: This is now your plan.", width="content")
    else:
        adopt = UsePlan.between(space.plan, found.plan, "Use the search's plan")
        meaning = "It replaces your present plan. Undo brings that back."
        edit_button("Use this plan", adopt, "search-use", type="primary", help=meaning)


def _show_choices() -> None:
    st.toggle(
        "Include dates and numbers",
        help="Also try the parts of dates, differences, ratios and ranges of numbers.",
        **setting("whole_table"),
    )
    st.toggle(
        "Only what SQL can compute",
        help="Leave out the encoders that read the spelling of a label.",
        **setting("sql_only"),
    )


def _show_copies(space: Workspace, copies: list[str]) -> None:
    """One that the plan still reads has its buttons among the findings."""
    if not copies:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        what = "a copy" if len(copies) == 1 else "copies"
        st.caption(
            f"The search leaves out {bold_list(copies)}, {what} of the target.", width="content"
        )
        for name in (name for name in copies if name in space.plan.dropped):
            edit_button(f"Keep {escape(shorten(name, 24))}", KeepLeak(name), size="small")


def _show_result(space: Workspace, found: Recommendation) -> None:
    report = space.cached(Recommendation.report, found)
    with st.expander(f"**The plan:** {escape(shorten(describe_plan(found.plan), 300))}"):
        rows = [(source.title, describe_choice(how)) for source, how in found.plan.steps]
        show_table(pd.DataFrame(rows, columns=["Column", "Encodings"]), "recommended plan")
    for part in report.parts:  # The chart shows the gains that a document lists before it.
        if isinstance(part, Section) and part.rank == "detail":
            show_parts(part.body)
    notices(report.notices)

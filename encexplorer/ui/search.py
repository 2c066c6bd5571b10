"""The search for the best plan: run it in the background, show its steps, adopt its plan."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.comparison.search import Recommendation, leak_warnings, search_plan
from encexplorer.comparison.search.recommendation import KEPT
from encexplorer.pipeline.plans import describe_choice, describe_plan, source_title
from encexplorer.tasks import cluster_or
from encexplorer.ui import charts
from encexplorer.ui.glossary import HELP
from encexplorer.ui.jobs import Job, show_job
from encexplorer.ui.server import scheduler_address
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import escape, shorten
from encexplorer.ui.widgets import attempt, notices, show_table, verdict

JOB = "search"
_MOST_WARNINGS = 3


def show_search(space: Workspace) -> None:
    st.caption(
        "The search starts from target encoding. It tries other encoders, several side by side, "
        "and crosses of two or three columns, and keeps the simplest of the best. A fifth of the "
        "rows is set aside first, to score the result."
    )
    leaks = space.memo("leak warnings", lambda: leak_warnings(space.dataset))
    for warning in leaks[:_MOST_WARNINGS]:
        verdict(escape(warning), "caution")
    notices(leaks[_MOST_WARNINGS:])

    job, found = space.job(JOB), space.results.get("recommendation")
    if job and space.is_stale(job):
        st.caption("The table or its setup has changed since the last search.")
        job = None
    if found is not None:
        _show_result(space, found, [notice for notice in found.notices if notice not in leaks])
        return
    if not (job and job.running):
        st.button(
            "Find the best plan",
            key="search-start",
            type="primary",
            icon=":material/auto_awesome:",
            on_click=_start,
            args=(space,),
        )
    if job:
        show_job(job, "Searching")


def _start(space: Workspace) -> None:
    # These results belong to this dataset, so a late answer cannot reach another one.
    dataset, results, address = space.dataset, space.results, scheduler_address()

    def work(job: Job) -> None:
        with cluster_or(job.executor, address) as executor:
            results["recommendation"] = search_plan(
                dataset, executor=executor, progress=job.progress, cancel=job.cancelled
            )

    space.start_job(JOB, work)


def _show_result(space: Workspace, found: Recommendation, remarks: list[str]) -> None:
    interval = found.gain.interval if found.gain else None
    doubtful = found.score is None or (interval is not None and interval.high < 0)
    proven = interval is not None and interval.low > 0
    verdict(escape(found.verdict), "caution" if doubtful else "good" if proven else "info")
    st.markdown(f"**The plan:** {escape(shorten(describe_plan(found.plan), 300))}.")
    if space.old_plan == found.plan:
        st.caption(":material/check: This is now your plan. Change it on Encode, or export it.")
    else:
        st.button(
            "Use this plan",
            key="search-use",
            type="primary",
            help="It replaces your present plan.",
            on_click=attempt,
            args=(space.set_plan, found.plan),
        )
    if len(found.steps):
        charts.show_chart(
            steps_chart(found.steps, found.metric),
            key="search-chart",
            height=130 + 32 * len(found.steps),
            alt=f"The cross-validated {found.metric} of each plan that the search tried.",
        )
        st.caption(
            "Each dot is a plan that was tried, with its 95% interval. Where that crosses the "
            "dotted line, the difference could be chance. These scores chose the plan, so they "
            "flatter it: quote the one from the rows set aside."
        )
        _show_steps(found)
    with st.expander("The recommended plan, column by column"):
        rows = [(source_title(key), describe_choice(how)) for key, how in found.plan.items()]
        show_table(pd.DataFrame(rows, columns=["Column", "Encodings"]), "recommended plan")
    notices(remarks)


def steps_chart(steps: pd.DataFrame, metric: str) -> go.Figure:
    figure, kept = go.Figure(), steps["outcome"] == KEPT
    for name, part, colour, symbol in (
        ("Kept", steps[kept], charts.GOOD, "circle"),
        ("Not kept", steps[~kept], charts.MUTED, "circle-open"),
    ):
        figure.add_scatter(
            x=part["lead"],
            y=part.index,
            error_x={"array": part["margin"], "color": colour, "thickness": 1.5, "width": 0},
            customdata=part[["score", "width"]],
            mode="markers",
            name=name,
            marker={"color": colour, "size": 12, "symbol": symbol},
            hovertemplate=metric + " %{customdata[0]:.4f}, width %{customdata[1]}<extra></extra>",
        )
    figure.add_vline(0, line={"color": charts.MUTED, "dash": "dot", "width": 1})
    figure.update_yaxes(
        tickvals=steps.index, ticktext=steps["step"], autorange="reversed", zeroline=False
    )
    return figure.update_xaxes(title=f"{metric} gained over {steps['step'][0].lower()}")


def _show_steps(found: Recommendation) -> None:
    text, number = st.column_config.TextColumn, st.column_config.NumberColumn
    outcomes = (
        "**Kept**: it led to the recommended plan. **Not needed**: it scored higher, but a "
        "simpler plan ties with it or another step did better. **No gain**: it did not."
    )
    columns = {
        "step": text("Step"),
        "outcome": text("Outcome", help=outcomes),
        "score": number(found.metric, format="%.4f", help="The mean over the search's folds."),
        "gain": number("Gain", format="%+.4f", help="Over the step that it was built on."),
        "built_on": text("Built on", help="The plan that this step changed."),
        "lead": None,
        "margin": None,
        "width": number("Width", help=HELP["width"]),
        "details": text("Columns", width="medium", help="Double-click a cell to read it all."),
    }
    show_table(found.steps, "search steps", column_config=columns, height="content")

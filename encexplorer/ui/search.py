"""The search for the best plan: run it in the background, show its steps, adopt its plan."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.comparison.search import Recommendation, leak_warnings, search_plan
from encexplorer.comparison.search.recommendation import KEPT
from encexplorer.comparison.tasks import cluster_or
from encexplorer.pipeline.plans import describe_choice, source_title
from encexplorer.ui import charts
from encexplorer.ui.glossary import HELP
from encexplorer.ui.jobs import Job, show_job
from encexplorer.ui.server import scheduler_address
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import escape
from encexplorer.ui.widgets import attempt, notices, show_table, verdict

JOB = "search"
_MOST_WARNINGS = 3


def show_search(space: Workspace) -> None:
    st.caption(
        "The search starts from target encoding. It tries other encoders, several side by side, "
        "and crosses of two or three columns, and keeps only what clearly helps. A fifth of the "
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
    if space.plan == found.plan:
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
            "Each dot is a plan that was tried, joined to the one it was built on. A higher "
            "score is not kept if its lead could be noise. These scores chose the plan, so quote "
            "the one from the rows set aside."
        )
        _show_steps(found)
    with st.expander("The recommended plan, column by column"):
        rows = [(source_title(key), describe_choice(how)) for key, how in found.plan.items()]
        show_table(pd.DataFrame(rows, columns=["Column", "Encodings"]), "recommended plan")
    notices(remarks)


def steps_chart(steps: pd.DataFrame, metric: str) -> go.Figure:
    figure = go.Figure()
    position = {name: at for at, name in enumerate(steps["step"])}
    for at, step in steps[steps["built_on"] != ""].iterrows():
        parent = position[step["built_on"]]
        kept = step["outcome"] == KEPT
        figure.add_scatter(
            x=[steps["score"][parent], step["score"]],
            y=[parent, at],
            mode="lines",
            line={"color": charts.GOOD if kept else charts.faded(charts.MUTED, 0.4)},
            hoverinfo="skip",
            showlegend=False,
        )
    kept = steps["outcome"] == KEPT
    for name, part, marker in (
        ("Kept", steps[kept], {"color": charts.GOOD, "size": 13}),
        ("Not kept", steps[~kept], {"color": charts.MUTED, "size": 10, "symbol": "circle-open"}),
    ):
        figure.add_scatter(
            x=part["score"],
            y=part.index,
            customdata=part["width"],
            mode="markers",
            name=name,
            marker=marker,
            hovertemplate=f"{metric} %{{x:.4f}} with %{{customdata}} columns<extra></extra>",
        )
    figure.update_yaxes(
        tickvals=steps.index, ticktext=steps["step"], autorange="reversed", zeroline=False
    )
    return figure.update_xaxes(title=f"{metric} in the search's folds", showgrid=True)


def _show_steps(found: Recommendation) -> None:
    text, number = st.column_config.TextColumn, st.column_config.NumberColumn
    outcomes = (
        "**Kept**: it led to the recommended plan. **Not needed**: it scored higher, but a "
        "simpler plan ties with it or another step did better. **No gain**: it did not."
    )
    margin = "A gain smaller than this could be chance (half its 95% interval)."
    columns = {
        "step": text("Step"),
        "outcome": text("Outcome", help=outcomes),
        "score": number(found.metric, format="%.4f", help="The mean over the search's folds."),
        "gain": number("Gain", format="%+.4f", help="Over the step that it was built on."),
        "margin": number("Margin", format="±%.4f", help=margin),
        "width": number("Width", help=HELP["width"]),
        "built_on": None,
        "details": text("Columns", help="What the step changed. × crosses columns."),
    }
    show_table(found.steps, "search steps", column_config=columns, height="content")

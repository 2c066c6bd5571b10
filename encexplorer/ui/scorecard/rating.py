"""The rating table of a count or an amount."""

from dataclasses import replace

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.export.formats import format_named
from encexplorer.pipeline.rating import rating_table
from encexplorer.scorecard.rating_report import HOW_TO_READ, rating_frame, rating_report
from encexplorer.ui import charts
from encexplorer.ui.export.downloads import download_format
from encexplorer.ui.findings import checked_findings, show_verdict
from encexplorer.ui.jobs import result_of
from encexplorer.ui.numbers import brief
from encexplorer.ui.rates import most_exposed
from encexplorer.ui.report import show_terms
from encexplorer.ui.scorecard.choices import pick_column
from encexplorer.ui.scorecard.columns import force_columns
from encexplorer.ui.text import escape
from encexplorer.workspace import Workspace
from encexplorer.workspace.exporting import card_bundle
from encexplorer.workspace.scorecards import ValidatedRating, rating_job

_LEAVE_OUT = "They get no relativities, but stay in the plan for the other pages."


def judged_rating(space: Workspace) -> ValidatedRating | None:
    """The table under its verdict, or None under the progress of its building."""
    if built := result_of(rating_job(space), "Building the rating table"):
        report = space.cached(rating_report, built.training.pipeline, built.validation)
        show_verdict(space, checked_findings(space), escape(report.verdict), report.tone)
    return built


def show_toolbar(space: Workspace, built: ValidatedRating | None) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        words = "A row's rate is the base rate times its relativities."
        st.markdown(words, width="stretch", help=HOW_TO_READ)
        with st.popover("Columns"), st.container(width=320):
            force_columns(space, False, "Leave out of the table", _LEAVE_OUT)
        if built:
            bundle = card_bundle(space, built)
            download_format(format_named(".xlsx"), bundle, type="primary", key="download-card")


def show_relativities(space: Workspace, built: ValidatedRating) -> None:
    table = space.cached(rating_table, built.training.pipeline)
    own = table[table["column"] == pick_column(space, list(table["column"].unique()))]
    charts.show_chart(_relativities(own), key="relativities", height=300, alt="Relativity by level")
    whole = rating_frame(table, "rating table")
    show_terms(replace(whole, frame=own), 20, download=table)


def _relativities(levels: pd.DataFrame) -> go.Figure:
    drawn, cut = most_exposed(levels)
    bars = go.Bar(
        x=charts.labels(drawn["level"]),
        y=drawn["relativity"] - 1,
        base=1,
        marker_color=[charts.EVENT if one > 1 else charts.NON_EVENT for one in drawn["relativity"]],
        hovertext=[
            f"Relativity {relativity:.3f}<br>Exposure {brief(exposure)}"
            for relativity, exposure in zip(drawn["relativity"], drawn["exposure"], strict=True)
        ],
        hoverinfo="x+text",
    )
    reach = [min(drawn["relativity"].min(), 0.9) - 0.02, max(drawn["relativity"].max(), 1.1) + 0.02]
    return go.Figure(bars).update_layout(
        xaxis={"type": "category", "title": cut}, yaxis={"title": "Relativity", "range": reach}
    )


def show_tenths(_: Workspace, built: ValidatedRating) -> None:
    if built.validation is None:
        st.write("Too few rows have a target above 0 to hold any out.")
        return
    tenths = built.validation.tenths
    st.write("Held-out rows, from the lowest prediction up. The dots should follow the line.")
    figure = go.Figure().update_layout(
        hovermode="x unified",
        xaxis={"title": "Tenth of the exposure", "dtick": 1},
        yaxis={"title": "Rate", "rangemode": "tozero", "hoverformat": ".3~r"},
    )
    x, dots = tenths["tenth"], {"color": charts.EVENT, "size": 10}
    figure.add_scatter(x=x, y=tenths["predicted_rate"], name="Expected", line_color=charts.VALUE)
    figure.add_scatter(x=x, y=tenths["observed_rate"], name="Actual", mode="markers", marker=dots)
    charts.show_chart(figure, key="tenths", height=300, alt="Actual against expected by tenth")
    show_terms(rating_frame(tenths, "actual against expected"))

"""The Weight of evidence tab: one column, level by level."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from plotly.subplots import make_subplots

from encexplorer.diagnostics.report import WOE_TERMS
from encexplorer.diagnostics.tables import class_iv, column_woe, with_total
from encexplorer.diagnostics.views import target_classes
from encexplorer.reports.glossary import HELP
from encexplorer.reports.phrases import percent
from encexplorer.reports.tables import ReportTable
from encexplorer.ui import charts
from encexplorer.ui.diagnose.strength import strength_of, strongest_first
from encexplorer.ui.report import show_terms
from encexplorer.ui.state import pick
from encexplorer.ui.text import bold, event_name
from encexplorer.workspace.diagnosing import DiagnosisParts

MOST_LEVELS_DRAWN = 30


def show_woe(parts: DiagnosisParts) -> None:
    space, dataset, ivs = parts.space, parts.dataset, strongest_first(parts)
    if not ivs:
        st.markdown("There are no features to measure.")
        return
    view, event = target_classes(dataset), 1
    with st.container(horizontal=True):
        name = pick("diagnose.woe column", "Column", ivs, width=320)
        if dataset.target.task == "multiclass":
            label = pick("diagnose.woe class", "Class, against the rest", view.names, width=320)
            event = view.names.index(label)
    order, special = parts.order(name), parts.profiles[name].special
    table = space.cached(column_woe, dataset, name, event, order, special)
    multiclass = dataset.target.task == "multiclass"
    iv = space.cached(class_iv, dataset, name, event, special) if multiclass else ivs[name]
    whole = with_total(table)
    rate = whole["rate"].iloc[-1]
    target, label = dataset.setup.target, view.names[event]
    named = f"{target} {label}" if "mean" in table else event_name(target, label)
    st.markdown(
        f"The event is {bold(named)}, in {percent(rate)} of rows. A positive WOE means that it is "
        f"likelier. The column's strength is **{strength_of(iv)}**.",
        help=f"{HELP['woe']}\n\nThe held-out IV is {iv.net:.3f}. The textbook IV is "
        f"{iv.textbook:.3f}, of which chance alone gives {iv.noise:.3f}.",
    )
    _show_levels(table, rate, joined=dataset.roles[name] == "numeric" or bool(order))
    first = ["level", "count", "rate", "woe", "iv"]  # what a narrow screen has room for
    whole = whole[[*first, *whole.columns.difference(first, sort=False)]]
    show_terms(ReportTable(whole, "weight_of_evidence", WOE_TERMS), 16)
    if dataset.roles[name] == "numeric" and parts.profiles[name].levels > len(table):
        st.caption("Numbers are cut into bins of about equal size. Special codes come last.")


def _show_levels(table: pd.DataFrame, overall: float, joined: bool) -> None:
    filled = table[table["count"] > 0]
    drawn = filled[filled["count"].rank(method="first", ascending=False) <= MOST_LEVELS_DRAWN]
    x = charts.labels(drawn["level"])
    figure: go.Figure = make_subplots(specs=[[{"secondary_y": True}]])
    for part, title, colour in (
        ("events", "Events", charts.faded(charts.EVENT, 0.6)),
        ("non_events", "Non-events", charts.faded(charts.NON_EVENT, 0.6)),
    ):
        figure.add_bar(
            x=x, y=drawn[part], name=title, marker_color=colour, hovertemplate="%{y:,.6~r}"
        )
    figure.add_scatter(
        x=x,
        y=drawn["rate"],
        name="Event rate",
        mode="lines+markers" if joined else "markers",
        line={"color": charts.ink()},
        marker={"size": 8, "color": charts.ink()},
        hovertemplate="%{y:.1%}",
        secondary_y=True,
    )
    figure.add_scatter(
        x=[x[0], x[-1]],
        y=[overall, overall],
        name="Overall rate",
        mode="lines",
        line={"color": charts.MUTED, "dash": "dash", "width": 1},
        hoverinfo="skip",
        secondary_y=True,
    )
    figure.update_layout(barmode="stack", hovermode="x unified", legend_traceorder="normal")
    figure.update_xaxes(type="category")
    figure.update_yaxes(title="Rows", secondary_y=False)
    rates = {"tickformat": ".1~%", "rangemode": "tozero", "showgrid": False, "tickmode": "auto"}
    figure.update_yaxes(title="Event rate", secondary_y=True, **rates)
    charts.show_chart(figure, key="woe-levels", height=280, alt="Rows and event rate by level")
    if len(filled) > len(drawn):
        st.caption(f"The {len(drawn)} largest of {len(filled):,} levels.")

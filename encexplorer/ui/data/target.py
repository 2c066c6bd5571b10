"""The target, the task and the event."""

from dataclasses import replace
from typing import Any

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from encexplorer.core.target import TASKS, Target
from encexplorer.dataset.dataset import Dataset
from encexplorer.reports.glossary import HELP
from encexplorer.reports.report import Tone
from encexplorer.ui import charts
from encexplorer.ui.data.offers import offer, offer_to_ignore_last_target
from encexplorer.ui.findings import show_verdict
from encexplorer.ui.state import editing, workspace
from encexplorer.ui.text import bold, counted, escape, event_name
from encexplorer.ui.widgets import notices
from encexplorer.workspace import Workspace, suggestions
from encexplorer.workspace.edits import ChangeSetup, DescribeTarget
from encexplorer.workspace.findings import Findings, open_findings
from encexplorer.workspace.tables import LoadedTable

MOST_BARS = 8
_RATES = {"poisson": "count", "tweedie": "amount"}
_HISTOGRAM_BARS = 30
_DWARFING = 100  # A bar that is this many times another would hide it.


def show_goal(space: Workspace) -> Findings:
    """With any leak that is known already. This page starts no check of its own."""
    known = open_findings(space)
    leaks = replace(known, open=[one for one in known.open if one.topic == "leak"])
    show_verdict(space, leaks, *_goal(space))
    return leaks


def _goal(space: Workspace) -> tuple[str, Tone]:
    dataset, target, name = space.dataset, space.dataset.target, space.setup.target
    if not (target.event or target.is_rate) and (
        strays := space.cached(_strays, space.train, dataset)
    ):
        return f"{escape(strays)} For now it is.", "caution"
    size = f"{bold(space.name)} has {counted(dataset.observations.size, 'row')}"
    if not dataset.categorical:
        advice = "If some numbers are really codes, give them the role Categorical below."
        return f"{size} but no categorical columns to encode. {advice}", "caution"
    if target.task == "binary":
        share = target.values.mean()
        percent = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
        goal = f"{bold(event_name(name, target.event))} ({percent} of rows)"
    elif target.task == "multiclass":
        goal = f"{bold(name)}, one of {len(target.classes)} classes"
    elif target.is_rate:
        per = f" per unit of {bold(exposure)}" if (exposure := space.setup.exposure) else ""
        goal = f"the {_RATES[target.task]} {bold(name)}{per}"
    else:
        goal = f"the number {bold(name)}"
    columns = counted(len(dataset.categorical), "categorical column")
    check = " Check that below." * space.train.is_own_file
    return f"{size} and {columns}. The goal is to predict {goal}.{check}", "info"


def _strays(table: LoadedTable, dataset: Dataset) -> str:
    return str(table.strays(dataset.setup) or "")


def setup_field(field: str, shown: Any) -> dict[str, Any]:
    """The arguments that make a widget show one field of the setup, explain it and change it."""
    if field in ("task", "positive"):
        wiring = editing(f"setup-{field}", shown, DescribeTarget, workspace().setup.target, field)
    else:
        wiring = editing(f"setup-{field}", shown, ChangeSetup.of, field)
    return {**wiring, "help": HELP["event" if field == "positive" else field]}


def choose_target(space: Workspace) -> None:
    target = space.dataset.target
    with st.container(horizontal=True):
        st.selectbox("Target", list(space.train.frame), **setup_field("target", space.setup.target))
        if target.task == "binary":
            st.selectbox("Event", sorted(target.classes), **setup_field("positive", target.event))
        st.selectbox("Task", TASKS, format_func=str.capitalize, **setup_field("task", target.task))
        if target.is_rate:
            st.selectbox(
                "Exposure",
                number_columns(space),
                index=None,  # Gives the box a button that clears it.
                placeholder="1 for each row",
                **setup_field("exposure", space.setup.exposure),
            )
    _offer_rate_task(space)
    offer_to_ignore_last_target(space)
    notices(space.dataset.notices)


def number_columns(space: Workspace) -> list[str]:
    dataset = space.dataset
    return [name for name in dataset.roles if dataset.levels.column(name).dtype.kind in "iuf"]


def _offer_rate_task(space: Workspace) -> None:
    """Unless the user has chosen a task, other than to admit a few rare values."""
    dataset, name = space.dataset, space.setup.target
    task = space.cached(suggestions.rate_task, dataset)
    if not task or (space.setup.task and not space.cached(_strays, space.train, dataset)):
        return
    exposure = space.cached(suggestions.exposure_column, dataset)
    looks = "a count" if task == "poisson" else "an amount, often 0"
    use = ChangeSetup(task=task, exposure=exposure)
    offer(f"{bold(name)} looks like {looks}.", "Predict its rate", "rate", use, HELP["task"])


def show_distribution(space: Workspace) -> None:
    figure = space.cached(_distribution, space.dataset)
    charts.show_chart(figure, key="target-chart", alt="How the target is distributed")


def _distribution(dataset: Dataset) -> go.Figure:
    target, name = dataset.target, dataset.setup.target
    figure = _histogram(target, name) if target.is_numeric else _class_bars(target)
    return figure.update_layout(margin={"t": 8}, showlegend=False)


def _histogram(target: Target, name: str) -> go.Figure:
    totals = target.totals
    low, high = totals.min(), totals.max()
    if is_count := target.task == "poisson" and high <= _HISTOGRAM_BARS:
        middles, counts = np.unique(totals.round(), return_counts=True)
    else:
        width = high - low or 1
        counts, edges = np.histogram((totals - low) / width, bins=_HISTOGRAM_BARS)
        middles = low + (edges[:-1] + edges[1:]) / 2 * width
    bars = go.Bar(
        x=middles,
        y=counts,
        marker_color=charts.VALUE,
        hovertemplate="About " * (not is_count) + "%{x:,.3~r}: %{y:,} rows<extra></extra>",
    )
    figure = go.Figure(bars).update_layout(
        height=180, bargap=0.05, xaxis_title=charts.label(name), yaxis_title="Rows"
    )
    if target.is_rate and counts.max() > _DWARFING * counts[counts > 0].min():
        figure.update_yaxes(type="log", dtick=1, title="Rows (log scale)")
    return figure.update_xaxes(dtick=1) if is_count and high <= MOST_BARS else figure


def _class_bars(target: Target) -> go.Figure:
    counts = np.bincount(target.values, minlength=len(target.classes))
    order = np.argsort(-counts, kind="stable")
    shown, rest = order[:MOST_BARS], order[MOST_BARS:]
    names, sizes = [target.classes[at] for at in shown], list(counts[shown])
    binary = target.task == "binary"
    colours = [(charts.NON_EVENT, charts.EVENT)[at] if binary else charts.VALUE for at in shown]
    if len(rest):
        names.append(counted(len(rest), "other class", "other classes"))
        sizes.append(counts[rest].sum())
        colours.append(charts.MUTED)
    bars = go.Bar(
        x=sizes,
        y=charts.labels(names),
        orientation="h",
        marker_color=colours,
        text=[
            counted(int(size), "row") + ("<br>the event" if colour == charts.EVENT else "")
            for size, colour in zip(sizes, colours, strict=True)
        ],
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    return go.Figure(bars).update_layout(
        height=max(150, 26 * len(names) + 20),
        xaxis={"visible": False, "range": [0, max(sizes) * 1.7]},
        yaxis={"type": "category", "autorange": "reversed"},
    )

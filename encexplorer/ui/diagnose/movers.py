"""Drift up close: the target, and one column's levels, across the split and over time."""

from functools import partial

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from plotly.subplots import make_subplots

from encexplorer.core.target import is_numeric_task
from encexplorer.diagnostics.charts import both_sides
from encexplorer.diagnostics.drift import Drift, column_by_period
from encexplorer.diagnostics.drift_findings import largest_change
from encexplorer.diagnostics.information import DRIFT_BANDS, strength_measure
from encexplorer.diagnostics.periods import Periods, TargetTimeline
from encexplorer.diagnostics.report import SHARE_TERMS
from encexplorer.pipeline.distributions import FEWEST_RATED_ROWS
from encexplorer.reports.glossary import ANY, SHARE, TERMS
from encexplorer.reports.tables import ReportTable
from encexplorer.reports.wording import target_change
from encexplorer.ui import charts
from encexplorer.ui.diagnose.figures import shows_textbook
from encexplorer.ui.jobs import result_of
from encexplorer.ui.report import show_parts, show_rows, show_terms
from encexplorer.ui.state import pick, show_tabs
from encexplorer.ui.text import bold, bold_list, escape
from encexplorer.ui.widgets import download_csv
from encexplorer.workspace import Run
from encexplorer.workspace.diagnosing import DiagnosisParts


def show_target(parts: DiagnosisParts, drift: Drift) -> None:
    st.subheader("The target")
    if drift.target is None:
        words = "The test rows have no target to compare."
    else:
        facts = largest_change(parts.dataset.setup.target, parts.dataset.target.task, drift.target)
        change = escape(target_change(**facts))
        shift = drift.target.drift
        size = "no real" if shift == "none" else f"a **{shift}**"
        words = f"{change} That is {size} shift across the split."
    if timeline := parts.timeline:
        moves = "is steady" if timeline.drift == "none" else "**moves**"
        words += f" From period to period of {bold(timeline.periods.column)}, the target {moves}."
    st.markdown(words)
    if timeline:
        _show_timeline(parts, timeline)


def _show_timeline(parts: DiagnosisParts, timeline: TargetTimeline) -> None:
    task, rates = parts.dataset.target.task, timeline.rates
    x, figure = charts.labels(rates.index), go.Figure()
    for label in rates.std().nlargest(len(charts.SERIES)).index:
        colour = {"binary": charts.EVENT, "multiclass": None}.get(task, charts.VALUE)
        name = charts.label(label)
        figure.add_scatter(x=x, y=rates[label], name=name, mode="lines+markers", line_color=colour)
    if (first := parts.choice.first) is not None:
        shade = {"fillcolor": charts.faded(charts.HELD_OUT, 0.12), "line_width": 0}
        figure.add_vrect(first - 0.5, len(x) - 0.5, annotation_text="Test rows", **shade)
    titles = {"binary": "Event rate", "multiclass": "Share of rows", "regression": "Mean target"}
    title = titles.get(task, "Rate")
    figure.update_yaxes(title=title)
    if not is_numeric_task(task):
        figure.update_yaxes(tickformat=".1~%", rangemode="tozero")
    figure.update_xaxes(type="category").update_layout(hovermode="x unified")
    charts.show_chart(figure, key="timeline", height=340, alt="The target by period")
    named = (
        rates.set_axis([title], axis=1) if is_numeric_task(task) else rates.add_prefix(f"{title}: ")
    )
    table = named.rename_axis("Period").reset_index()
    download_csv(table.assign(Rows=timeline.sizes), "target_by_period")


def show_column(parts: DiagnosisParts, drift: Drift, names: list[str]) -> None:
    st.subheader("One column")
    name = pick("diagnose.drift column", "Column", names, width=320)
    found = drift.columns[name]
    views = {"Levels that moved": partial(show_movers, found.movers)}
    if found.rates is not None:
        views["Rates that moved"] = partial(_show_rates, parts, found.rates)
    if parts.choice.periods and name not in drift.computed:
        views["By period"] = partial(_show_periods, parts, name, parts.choice.periods)
    show_tabs("diagnose.view", views)


def show_movers(movers: pd.DataFrame) -> None:
    show_parts(
        [both_sides(movers, "Share of rows"), ReportTable(movers, "levels_that_moved", SHARE_TERMS)]
    )


def _show_rates(parts: DiagnosisParts, rates: pd.DataFrame) -> None:
    if rates.empty:
        st.markdown(f"No level has {FEWEST_RATED_ROWS} rows on both sides to compare.")
        return
    task = parts.dataset.target.task
    kind = "mean" if task == "regression" else "rate"
    if moved := list(rates.loc[rates["moved"], "level"]):
        st.markdown(f"The target's {kind} moved in {bold_list(moved)}.")
    else:
        st.markdown(f"No level's {kind} moved by more than chance and the overall change explain.")
    drawn = (
        rates.assign(level=rates["level"] + ": " + rates["of"]) if task == "multiclass" else rates
    )
    show_rows(both_sides(drawn, f"Target's {kind}", ANY if is_numeric_task(task) else SHARE))
    table = rates.drop(columns=["z"] if task == "multiclass" else ["z", "of"])
    terms = {s: f"{'mean' if is_numeric_task(task) else 'rate'}_{s}" for s in ("train", "test")}
    show_terms(ReportTable(table, "rates_that_moved", terms))


def _show_periods(parts: DiagnosisParts, name: str, periods: Periods) -> None:
    job = parts.space.job(
        "diagnose-periods", Run.queued, column_by_period, parts.dataset, name, periods
    )
    table = result_of(job, "Measuring each period")
    if table is None:
        return
    baseline = table.loc[table["psi"].isna(), "period"]
    span = " to ".join(dict.fromkeys([baseline.iloc[0], baseline.iloc[-1]]))
    measure = strength_measure(parts.dataset.target.task)
    titles = {"psi": "PSI", "iv": TERMS[measure].heading}
    st.markdown(
        f"PSI compares each period with the earliest rows ({escape(span)}). {titles['iv']} is "
        "measured within it."
    )
    figure = make_subplots(cols=2, horizontal_spacing=0.1)
    x = charts.labels(table["period"])
    lines = {"": ("Textbook", charts.MUTED, None), "_noise": ("By chance", charts.MUTED, "dot")}
    lines = lines if shows_textbook() else {}
    lines["_net"] = ("Held-out", charts.VALUE, None)
    for place, term in enumerate(("psi", "iv"), 1):
        for suffix, (title, colour, dash) in lines.items():
            figure.add_scatter(
                x=x,
                y=table[term + suffix],
                name=title,
                mode="lines" if dash else "lines+markers",
                line={"color": colour, "dash": dash},
                legendgroup=title,
                showlegend=place == 1,
                hovertemplate="%{y:.2%}" if (term, measure) == ("iv", "d2") else "%{y:.3f}",
                row=1,
                col=place,
            )
        figure.update_yaxes(title=titles[term], rangemode="tozero", col=place)
    figure.update_yaxes(tickformat=".1~%" if measure == "d2" else None, col=2)
    limit = {"color": charts.CAUTION, "dash": "dash", "width": 1}
    figure.add_hline(DRIFT_BANDS["moderate"], line=limit, annotation_text="moderate", row=1, col=1)
    figure.update_xaxes(type="category").update_layout(hovermode="x unified")
    charts.show_chart(figure, key="by-period", alt="PSI and strength by period")
    hidden = {} if shows_textbook() else dict.fromkeys(["psi", "psi_noise", "iv", "iv_noise"])
    terms = {"iv": measure, "iv_noise": f"{measure}_noise", "iv_net": f"{measure}_held_out"}
    terms["psi_net"] = "psi_held_out"
    show_terms(ReportTable(table, "by_period", terms), column_config=hidden)

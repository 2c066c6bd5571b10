"""A report, or any part of one, on a page."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from encexplorer.reports.charts import Chart
from encexplorer.reports.figures import to_figure
from encexplorer.reports.findings import Finding
from encexplorer.reports.glossary import SHARE
from encexplorer.reports.report import Facts, Parts, Section, Text
from encexplorer.reports.tables import Grid, ReportTable, cell_text
from encexplorer.ui import charts
from encexplorer.ui.chart_text import wrapped
from encexplorer.ui.findings import finding_text
from encexplorer.ui.text import escape
from encexplorer.ui.widgets import show_table, sized, verdict

_MOST_HEAT_ROWS = 30
_MOST_WRITTEN_COLUMNS = 12  # Beyond that, the numbers in a heat map's cells are too small to read.
# A stored result's chart is drawn once for everyone who has the same theme.
_FIGURES: WeakKeyDictionary[Chart, dict[str, go.Figure]] = WeakKeyDictionary()


def show_parts(parts: Parts, place: str = "") -> None:
    """`place` tells them from those of a like report on the same page."""
    for part in filter(None, parts):
        match part:
            case Text(style="plain"):
                st.markdown(escape(part.text))
            case Text(style="quiet"):
                st.caption(escape(part.text))
            case Text(style="code"):
                st.code(part.text, language=None)
            case Text(style="info" | "good" | "caution" | "bad" as tone):
                verdict(escape(part.text), tone)
            case Finding():
                st.markdown(finding_text(part))
            case Facts():
                lines = (f"**{escape(name)}:** {escape(v)}" for name, v in part.entries.items())
                st.markdown("  \n".join(lines))
            case ReportTable():
                show_terms(replace(part, name=place + part.name))
            case Grid():
                show_grid(part)
            case Chart():
                show_rows(part, place + part.name)
            case Section(rank="folded"):
                with st.expander(escape(part.title)):
                    show_parts(part.body, place)
            case Section():
                st.subheader(escape(part.title))
                show_parts(part.body, place)


def show_rows(chart: Chart, key: str | None = None, legend: bool = True) -> None:
    figures, ink = _FIGURES.setdefault(chart, {}), charts.ink()
    if ink not in figures:
        figure = to_figure(chart, ink).update_layout(showlegend=legend and chart.has_legend)
        if not chart.has_bars:  # Dots stand beside sentences, which a cut would make senseless.
            names = figure.layout.yaxis.categoryarray
            figure.update_yaxes(labelalias={name: wrapped(name, 20, 3) for name in names})
        figures[ink] = figure
    charts.show_chart(figures[ink], key=key or chart.name, alt=chart.name)
    show_parts([Text(chart.caption, "quiet"), chart.table])


def show_grid(grid: Grid) -> None:
    """The worst rows are drawn."""
    order = np.lexsort((-grid.values.mean(axis=1), -grid.values.max(axis=1)))
    worst = grid.values.iloc[order[:_MOST_HEAT_ROWS]]
    figure = charts.heat_map(
        worst,
        "%{y}<br>%{x}: %{z:.3f}",
        text=worst.map(cell_text, style=".2f").to_numpy(),
        texttemplate="%{text}" if worst.shape[1] <= _MOST_WRITTEN_COLUMNS else None,
        textfont={"color": charts.ink()},
        zmin=grid.ends[0],
        zmax=grid.ends[1],
    ).update_xaxes(side="top")
    charts.show_chart(figure, key=grid.name, height=max(80 + 26 * len(worst), 180), alt=grid.name)
    with st.expander("As a table"):
        show_terms(grid.table)


def show_terms(table: ReportTable, visible_rows: int = 10, **more: Any) -> None:
    """The download keeps shares as fractions.

    Other arguments go to `show_table`.
    """
    config: dict[str, Any] = {}
    shown = table.frame.copy()
    for column in shown:
        heading, meaning, style = table.term(column)
        if shown[column].dtype == bool:  # A tick box would look like a control.
            shown[column] = shown[column].map({True: "yes", False: "no"})
        if not style:
            config[column] = st.column_config.Column(heading, help=meaning or None)
            continue
        is_share = style.endswith("%")
        cells = shown[column] = shown[column].astype(float) * (100 if is_share else 1)
        pattern = f"%,{style.replace('%', 'f%%')}"
        if style == SHARE:  # Among thousands of levels, most would read 0.0%.
            pattern = "%.3f%%" if cells[cells > 0].median() < 0.5 else "%.1f%%"
        config[column] = st.column_config.NumberColumn(heading, format=pattern, help=meaning)
    if "level" in shown and shown["level"].astype(str).str.len().max() > 20:
        config["level"]["width"] = 280
    config |= more.pop("column_config", {})
    more = {
        "download": table.frame if table.documented else table.headed,
        **sized(shown, visible_rows),
        **more,
    }
    show_table(shown, table.name, column_config=config, **more)

"""The Rates tab, for a count or an amount: one column, level by level."""

import streamlit as st

from encexplorer.diagnostics.report import RATE_TERMS
from encexplorer.diagnostics.tables import column_rates
from encexplorer.reports.glossary import HELP
from encexplorer.reports.tables import ReportTable
from encexplorer.ui.diagnose.strength import strength_of, strongest_first
from encexplorer.ui.numbers import brief
from encexplorer.ui.rates import overall_rate, show_rates
from encexplorer.ui.report import show_terms
from encexplorer.ui.state import pick
from encexplorer.ui.text import bold
from encexplorer.workspace.diagnosing import DiagnosisParts


def show_level_rates(parts: DiagnosisParts) -> None:
    dataset, strengths = parts.dataset, strongest_first(parts)
    if not strengths:
        st.markdown("There are no features to measure.")
        return
    name = pick("diagnose.woe column", "Column", strengths, width=320)
    order, special = parts.order(name), parts.profiles[name].special
    table = parts.space.cached(column_rates, dataset, name, order, special)
    unit = f"unit of {bold(exposure)}" if (exposure := dataset.setup.exposure) else "row"
    st.markdown(
        f"The overall rate of {bold(dataset.setup.target)} is {brief(overall_rate(table))} per "
        f"{unit}. The column's strength is **{strength_of(strengths[name])}**.",
        help=f"It explains {strengths[name].net:.2%} of the deviance. {HELP['d2_held_out']}",
    )
    show_rates(table, "level-rates", height=300)
    shown = table[[*table.columns.drop("count"), "count"]]
    show_terms(ReportTable(shown, "rates", RATE_TERMS), 16)

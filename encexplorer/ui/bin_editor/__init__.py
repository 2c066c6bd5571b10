"""The bin editor: one column's WOE or rates, and the controls that change its bins in the plan."""

from dataclasses import replace

import streamlit as st

from encexplorer.reports.glossary import TERMS
from encexplorer.scorecard.report import CARD_TERMS, card_table
from encexplorer.scorecard.review import BinReview
from encexplorer.sources import Bins, Source
from encexplorer.ui.bin_editor.controls import edit_edges
from encexplorer.ui.bin_editor.figures import woe_by_bin, woe_by_period
from encexplorer.ui.charts import show_chart
from encexplorer.ui.level_editor import show_level_editor
from encexplorer.ui.rates import rate_table, show_rates
from encexplorer.ui.report import show_rows, show_terms
from encexplorer.ui.state import edit_button
from encexplorer.ui.text import bold, counted, escape, event_name, shorten
from encexplorer.ui.widgets import verdict
from encexplorer.workspace import Workspace
from encexplorer.workspace.edits import Rebin
from encexplorer.workspace.exploring import role_of
from encexplorer.workspace.scorecards import review_of, step_to_edit

_TRENDS = {
    "ascending": "rises from each range to the next",
    "descending": "falls from each range to the next",
    "peak": "rises and then falls",
    "valley": "falls and then rises",
    None: "turns more than once, which is often noise",
}


def show_bin_editor(space: Workspace, source: Source, page: str) -> None:
    """A column's bins as a scorecard takes them, or for a count or an amount a rating table."""
    step = step_to_edit(space, source)
    review, is_rate = review_of(space, step), space.dataset.target.is_rate
    _show_verdict(space, step, review)
    picture, controls = st.columns([3, 2] if step.is_binned else [2, 3], gap="medium")
    with picture:
        if is_rate:
            show_rates(review.table, "bins-rates")
        else:
            show_rows(space.cached(woe_by_bin, review), key="bins-woe")
        with st.expander("Deviance and PSI" if is_rate else "IV and PSI"):
            _show_measures(space, step, review)
    with controls:
        if isinstance(step, Bins):
            edit_edges(space, step, review)
        else:
            show_level_editor(space, step, page, review)
            if role_of(space, step) == "numeric":
                meaning = "The plan encodes this number value by value, so it has no ranges."
                edit_button("Cut it into ranges", Rebin(step), help=meaning)
    table = (rate_table if is_rate else card_table)(review.table, f"bins of {step.name}")
    brief = table.frame.assign(level=[shorten(one, 70) for one in review.table["level"]])
    show_terms(replace(table, frame=brief), download=table.frame)
    if review.by_period is not None:
        show_chart(space.cached(woe_by_period, review), key="bins-periods")
        with st.expander("Each period's numbers"):
            show_terms(card_table(review.by_period, f"bins of {step.name} by period"))


def _show_verdict(space: Workspace, step: Source, review: BinReview) -> None:
    name, target = bold(step.unbinned.title), space.dataset.target
    used = counted(int(review.table["rate"].notna().sum()), "bin")
    if target.is_rate:  # A rating table draws neighbours together, so their noise does no harm.
        words, outcome, is_noisy = f"{name} has {used}.", space.setup.target, False
    else:
        words = f"{name} has {used}, with a held-out IV of {review.held_out_iv:z.3f}."
        outcome = event_name(space.setup.target, target.event)
        is_noisy = bool(review.edges and not review.trend)
    if review.edges and (review.trend or is_noisy):
        words += f" The rate of {bold(outcome)} {_TRENDS[review.trend]}."
    drifts = review.psi is not None and review.psi.drift != "none"
    if drifts:
        words += f" The bins' shares shift in {escape(review.later)}."
    if not space.plan.get(step):
        words += " An edit puts these bins in the plan."
    if drifts or is_noisy:
        verdict(words, "caution")
    else:
        st.markdown(words)


def _show_measures(space: Workspace, step: Source, review: BinReview) -> None:
    optimal = None
    if isinstance(step, Bins) and isinstance(step.edges, tuple):
        edges = review_of(space, replace(step, edges=None)).edges
        optimal = review_of(space, replace(step, edges=edges))
    is_rate = space.dataset.target.is_rate
    terms, digits = ({"iv": "d2", "held_out_iv": "d2_held_out"}, 4) if is_rate else (CARD_TERMS, 3)
    with st.container(horizontal=True):
        for name in ("iv", "held_out_iv"):
            (title, meaning, style), value = TERMS[terms.get(name, name)], getattr(review, name)
            gain = optimal and round(value - getattr(optimal, name), digits)
            st.metric(
                title, f"{value:z{style}}", f"{gain:+{style}}" if gain else None, help=meaning
            )
        if psi := review.psi:
            meaning = (
                f"How far the bins' shares move in {escape(review.later)}. Chance alone gives "
                f"{psi.noise:.3f}. More than 0.1 is a moderate shift, and 0.25 a severe one."
            )
            st.metric("PSI", f"{psi.textbook:.3f}", help=meaning)
    if optimal:
        st.caption("Changes are against the optimal edges.")
    if optimal or (is_rate and review.edges):
        st.caption("Edges that were chosen with every row in view flatter the held-out value.")
    if not review.psi:
        st.caption("To see how stable the bins are, set a time column or a test table under Data.")

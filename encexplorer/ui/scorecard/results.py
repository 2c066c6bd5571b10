"""The tabs that show a finished card."""

from typing import Any

import streamlit as st

from encexplorer.predictors.score_counts import ScoreCounts
from encexplorer.scorecard import wording
from encexplorer.scorecard.development import ValidatedCard
from encexplorer.scorecard.findings import card_findings
from encexplorer.scorecard.report import card_table
from encexplorer.ui.charts import show_chart
from encexplorer.ui.findings import checked_findings, show_verdict
from encexplorer.ui.jobs import result_of
from encexplorer.ui.report import show_rows, show_terms
from encexplorer.ui.scorecard import figures
from encexplorer.ui.state import pick
from encexplorer.ui.text import escape
from encexplorer.ui.widgets import notices
from encexplorer.workspace import Workspace
from encexplorer.workspace.scorecards import scorecard_job


def judged_card(space: Workspace) -> ValidatedCard | None:
    """The card under its verdict, or None under the progress of its building."""
    if not (built := result_of(scorecard_job(space), "Building the card")):
        return None
    validation = built.validation
    own = card_findings(validation.pipeline) if validation.card.characteristics else []
    words, tone = escape(wording.verdict(validation)), wording.tone(validation)
    show_verdict(space, checked_findings(space, own), words, tone)
    notices(validation.card.notices)
    return built


def show_points(space: Workspace, built: ValidatedCard) -> None:
    card = built.validation.card
    if not card.characteristics:
        st.write("No column has points. The Columns tab says why.")
        return
    show_rows(space.cached(figures.points_by_column, card))
    first = ["column", "level", "points"]
    show_terms(card_table(card.table[[*first, *card.table.columns.drop(first)]], "scorecard"), 20)


def show_performance(space: Workspace, built: ValidatedCard) -> None:
    validation = built.validation
    if sentence := wording.against_lightgbm(validation):
        st.write(escape(sentence))
    bands = _chosen_sample(built).calibration(validation.card.scale.probability)
    shares = validation.distribution()
    left, right = st.columns(2)
    with left:
        show_chart(figures.calibration(bands), key="card-calibration", height=300)
    with right:
        show_chart(figures.distribution(shares), key="card-distribution", height=300)
    show_terms(card_table(validation.performance(), "performance"))
    notices(validation.notices)
    with st.expander("The numbers behind these charts"):
        show_terms(card_table(bands, "calibration"))
        show_terms(card_table(shares, "score distribution"))
    _show_stability(built)


def _show_stability(built: ValidatedCard) -> None:
    validation = built.validation
    if not (sentence := wording.stability(validation)):
        st.caption("For a test score and the PSI, set a time column or a test table under Data.")
        return
    st.write(escape(sentence))
    shares = {later.title: validation.distribution(later) for later in validation.all_later}
    for (title, bands), box in zip(shares.items(), st.columns(len(shares)), strict=True):
        with box:
            show_chart(figures.distribution(bands, title), key=f"card-drift-{title}")
    with st.expander("Each band's shares, and each column's PSI"):
        for title, bands in shares.items():
            st.caption(title)
            show_terms(card_table(bands, f"score distribution of the {title.lower()}"))
        show_terms(card_table(validation.stability(), "stability"))


def show_cut_offs(space: Workspace, built: ValidatedCard) -> None:
    sentence = st.empty()
    table = _chosen_sample(built).cut_offs()
    example = table.loc[(table["approval_rate"] - 0.7).abs().idxmin()]
    sentence.write(
        f"A cut-off of {example['cut_off']:,.0f} points approves {example['approval_rate']:.0%} of "
        f"the rows, and {example['event_rate']:.1%} of those have the event, against "
        f"{table['event_rate'].iloc[0]:.1%} with no cut-off."
    )
    show_chart(figures.cut_offs(table), key="card-cut-offs", height=300)
    show_terms(card_table(table, "cut-offs"))


def _chosen_sample(built: ValidatedCard) -> ScoreCounts:
    validation = built.validation
    samples, usual = validation.samples, validation.default_sample
    look: dict[str, Any] = {"horizontal": True, "label_visibility": "collapsed"}
    shown = pick("scorecard.sample", "Rows", samples, usual, st.radio, **look)
    st.caption(escape(wording.about_sample(validation, shown)))
    return samples[shown]

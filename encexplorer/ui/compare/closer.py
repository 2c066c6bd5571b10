"""Views that explain a ranking, and two experiments that run on request."""

from functools import partial

import pandas as pd
import streamlit as st

from encexplorer.comparison.result import Comparison
from encexplorer.comparison.running import Protocol
from encexplorer.pipeline.plans import source_title
from encexplorer.ui import charts
from encexplorer.ui.compare import experiments, figures
from encexplorer.ui.state import Workspace
from encexplorer.ui.text import bold, bold_list
from encexplorer.ui.widgets import boundary, download_csv


def look_closer(space: Workspace, result: Comparison, protocol: Protocol | None) -> None:
    """`protocol` is None for a stale result, which no experiment should be set beside."""
    views = {
        "Overfitting": partial(_overfit, result),
        "Time and width": partial(_costs, result),
        "Importance": partial(_importance, result),
    }
    if protocol:
        views["Sweep a parameter"] = partial(experiments.sweep, space, protocol)
        views["Encode before the split"] = partial(experiments.before_split, space, protocol)
    st.subheader("Look closer")
    tabs = st.tabs(list(views), key="compare-view", on_change="rerun")
    for tab, show in zip(tabs, views.values(), strict=True):
        if tab.open:
            with tab, boundary():
                show()


def _overfit(result: Comparison) -> None:
    encoding = [entry for entry in result.ranked if entry.contender.encodings]
    widest = max(encoding or result.ranked, key=result.gap)
    st.markdown(
        f"{bold(widest.contender.title)} has the widest gap: {result.metric.title} "
        f"{result.number(widest.train_mean)} on its training rows and "
        f"{result.number(widest.mean)} on held-out rows."
    )
    alt = "Each contender's score on training rows and on held-out rows"
    charts.show_chart(figures.overfit(result), key="compare-overfit", alt=alt)
    st.caption(
        "The gap is what the model memorised and could not use on new rows. Boosted trees always "
        "have one, above all on a small table. Worry when one contender has a wider gap **and** a "
        "worse held-out score than the rest: its encoding is giving the target away."
    )


def _costs(result: Comparison) -> None:
    quickest = min(result.tied, key=lambda entry: entry.seconds)
    slowest = max(result.ranked, key=lambda entry: entry.seconds)
    st.markdown(
        f"The quickest way to a top score is {bold(quickest.contender.title)}, in "
        f"{quickest.seconds:,.2f} s. The slowest contender took {slowest.seconds:,.2f} s."
    )
    alt = "Each contender's score beside its seconds and its width"
    charts.show_chart(figures.costs(result), key="compare-costs", alt=alt)
    st.caption(
        "Seconds are processor time to encode, train and predict, over all folds. Width is how "
        "many columns the model gets, numeric ones included."
    )


def _importance(result: Comparison) -> None:
    entries = {entry.contender.name: entry for entry in result.ranked}
    name = st.selectbox(
        "Contender",
        list(entries),
        format_func=lambda name: entries[name].contender.title,
        width=380,
    )
    shares = pd.DataFrame(
        [(source_title(source), share) for source, share in entries[name].importance.items()],
        columns=["column", "share"],
    ).sort_values("share", ascending=False)
    used = shares[shares["share"] > 0]
    if used.empty:
        st.markdown("This model used no column: it predicts the same for every row.")
        return
    st.markdown(f"This model leans most on {bold_list(used['column'][:3])}.")
    alt = "The share of importance of each column"
    charts.show_chart(figures.importance(entries[name]), key="compare-importance", alt=alt)
    st.caption(
        "The outputs of an encoded column are added up under its name. Importance is measured on "
        "training rows, so a column that is memorised looks important too."
        + f" These are the {figures.MOST_COLUMNS} largest of {len(shares):,}."
        * (len(shares) > figures.MOST_COLUMNS)
    )
    download_csv(shares, "importance")

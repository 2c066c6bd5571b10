"""The Leakage tab: columns that leak the target, and encodings that do."""

import numpy as np
import pandas as pd
import streamlit as st
from plotly.subplots import make_subplots

from encexplorer.diagnostics.leakage import AUC_BANDS, R2_BANDS
from encexplorer.diagnostics.probes import Pair, Probe, probe_values, probed_class
from encexplorer.diagnostics.views import target_classes
from encexplorer.pipeline.plans import source_title
from encexplorer.ui import charts
from encexplorer.ui.diagnose.figures import (
    COLOUR_OF,
    MOST_BARS,
    full_title,
    ranked_figure,
    show_pair_map,
)
from encexplorer.ui.diagnose.study import Study
from encexplorer.ui.diagnose.terms import TERMS, show_terms
from encexplorer.ui.glossary import HELP
from encexplorer.ui.text import bold, bold_list
from encexplorer.ui.widgets import page_link

BINS = 40


def show_leakage(study: Study) -> None:
    _show_columns(study)
    st.subheader("Encodings that leak", help=HELP["scheme"])
    if study.probes is None:
        st.markdown("The probes have not finished yet.")
    elif not study.probes:
        st.markdown("There is nothing to probe: it takes a categorical column and a dozen rows.")
    else:
        _show_probes(study, study.probes)


def _show_columns(study: Study) -> None:
    st.subheader("Columns that leak", help=HELP["leakage"])
    regression = study.dataset.target.task == "regression"
    term, bands, guess = ("r2", R2_BANDS, 0.0) if regression else ("auc", AUC_BANDS, 0.5)
    table = pd.DataFrame(
        [
            (name, leak.verdict, leak.power, leak.missing_power, leak.reason)
            for name, profile in study.profiles.items()
            if (leak := profile.leak)
        ],
        columns=["column", "leakage", term, "blank_auc", "reason"],
    )
    if table.empty:
        st.markdown("There are no features to check.")
        return
    table = table.iloc[np.lexsort((-table[term], table["leakage"] == "ok"))]
    flagged, top = table[table["leakage"] != "ok"], table.head(MOST_BARS)
    heading, _, meaning = TERMS[term]
    if flagged.empty:
        best = bold(top["column"].iloc[0])
        words = f"No column gives the target away. The best on its own is {best}."
    else:
        words = f"Suspiciously good at predicting the target alone: {bold_list(flagged['column'])}."
    st.markdown(words, help=meaning)
    figure = ranked_figure(top, f"{heading}, on held-out rows ({guess:g} is guessing)", bands)
    figure.add_bar(
        x=(top[term] - guess).clip(lower=0),
        base=guess,
        y=charts.labels(top["column"]),
        orientation="h",
        marker_color=[COLOUR_OF.get(kind, charts.VALUE) for kind in top["leakage"]],
        customdata=top[term],
        hovertemplate="%{y}: %{customdata:.3f}<extra></extra>",
    )
    figure.update_layout(xaxis_range=[guess, 1.005], margin={"t": 32})
    charts.show_chart(figure, key="leak-bars", alt=f"{heading} by column")
    table = table.dropna(axis=1, how="all")
    show_terms(table.drop(columns="reason") if flagged.empty else table, "column_leakage")


def _show_probes(study: Study, probes: dict[Pair, Probe]) -> None:
    planned = [pair for pair in study.planned if pair in probes]
    if leaking := [source_title(pair[0]) for pair in planned if probes[pair].leaks]:
        words = f"Your plan's encoding leaks in {bold_list(dict.fromkeys(leaking))}."
    else:
        words = "No encoding in your plan leaks."
    st.markdown(
        f"{words} We shuffle the target, encode, and let a small tree try to recover it from the "
        "training values. No column knows a shuffled target, so any AUC well above 0.5 is a leak.",
        help=HELP["auc"],
    )
    show_pair_map(
        {pair: probe.auc for pair, probe in probes.items()}, "encoding_leakage", "AUC", (0.5, 1.0)
    )

    worst = sorted(
        probes, key=lambda pair: (not (pair in planned and probes[pair].leaks), -probes[pair].auc)
    )
    with st.container(horizontal=True):
        sources = list(dict.fromkeys(source for source, _ in worst))
        source = study.pick("probe column", "Column", sources, format_func=source_title)
        encodings = [encoding for own, encoding in worst if own == source]
        encoding = study.pick("probe encoding", "Encoding", encodings, format_func=full_title)
    dataset, probe = study.dataset, probes[source, encoding]
    st.markdown(
        f"AUC {probe.auc:.2f}: "
        + (
            "the training values give the shuffled classes away, and held-out values do not."
            if probe.leaks
            else "the tree finds little or nothing. The classes should overlap on both sides."
        )
    )
    counts = study.on_demand(
        ("probe values", source, encoding),
        lambda runner: runner.one(
            "encoding", lambda: _histogram(probe_values(dataset, source, encoding))
        ),
        "values",
    )
    if counts is not None:
        _show_histogram(counts, target_classes(dataset).names[probed_class(dataset)])
    page_link("learn", "Learn why an encoding leaks")


def _histogram(values: pd.DataFrame) -> pd.DataFrame:
    """Each class's shares by bin, on both sides. Few distinct values get a bin each, in order."""
    distinct = np.unique(values["value"])
    if len(distinct) <= BINS:
        centres, bins = distinct, np.searchsorted(distinct, values["value"])
    else:
        edges = np.linspace(distinct[0], distinct[-1], BINS + 1)
        centres, bins = (edges[1:] + edges[:-1]) / 2, np.searchsorted(edges[1:-1], values["value"])
    shares = pd.crosstab(bins, [values["held_out"], values["event"]], normalize="columns")
    shares = shares.reindex(range(len(centres)), fill_value=0.0).set_axis(centres)
    shares.attrs["exact"] = len(distinct) <= BINS
    return shares


def _show_histogram(shares: pd.DataFrame, event: str) -> None:
    titles = ["Training rows", "Held-out rows"]
    figure = make_subplots(
        cols=2, shared_yaxes=True, subplot_titles=titles, horizontal_spacing=0.04
    )
    exact = shares.attrs["exact"]
    x = charts.labels(f"{value:.5g}" for value in shares.index) if exact else shares.index
    for held_out, is_event in shares.columns:
        figure.add_bar(
            x=x,
            y=shares[held_out, is_event],
            name=f"Shuffled class {charts.label(event)}" if is_event else "The other rows",
            marker_color=charts.EVENT if is_event else charts.NON_EVENT,
            legendgroup=str(is_event),
            showlegend=not held_out,
            hovertemplate="%{x}: %{y:.1%}<extra></extra>",
            row=1,
            col=1 + held_out,
        )
    figure.update_layout(barmode="group", bargap=0.1, legend={"y": 1.1}, margin={"t": 64})
    figure.update_xaxes(title="Encoded value", type="category" if exact else "linear", matches="x")
    figure.update_xaxes(nticks=6, tickangle=0)
    figure.update_yaxes(tickformat=".0%").update_yaxes(title="Share of the class", col=1)
    charts.show_chart(figure, key="probe-values", alt="Encoded values by shuffled class")

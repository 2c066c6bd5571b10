"""The Leakage tab: columns that leak the target, and encodings that do."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from encexplorer.diagnostics.charts import leak_chart
from encexplorer.diagnostics.leakage import AUC_BANDS, R2_BANDS, leak_measure
from encexplorer.diagnostics.planned import PlanProbes
from encexplorer.diagnostics.probes import probe_histogram
from encexplorer.diagnostics.views import target_classes, usual_event
from encexplorer.reports.glossary import HELP, TERMS
from encexplorer.reports.tables import ReportTable
from encexplorer.ui import charts
from encexplorer.ui.diagnose.figures import full_title, show_pair_map
from encexplorer.ui.jobs import result_of
from encexplorer.ui.report import show_parts, show_terms
from encexplorer.ui.state import pick
from encexplorer.ui.text import bold, bold_list
from encexplorer.ui.widgets import page_link
from encexplorer.workspace import Run
from encexplorer.workspace.diagnosing import DiagnosisParts


def show_leakage(parts: DiagnosisParts) -> None:
    _show_columns(parts)
    st.subheader("Encodings that leak", help=HELP["scheme"])
    if parts.probes is None:
        st.markdown("The probes have not finished yet.")
    elif not parts.probes.encodings:
        st.markdown("There is nothing to probe: it takes a categorical column and a dozen rows.")
    else:
        _show_probes(parts, parts.probes)


def _show_columns(parts: DiagnosisParts) -> None:
    term = leak_measure(parts.dataset)
    bands, guess = (R2_BANDS, 0.0) if term == "r2_alone" else (AUC_BANDS, 0.5)
    leaks = {name: profile.leak for name, profile in parts.profiles.items()}
    leaks |= {one.title: leak for one, leak in parts.probes.sources.items()} if parts.probes else {}
    table = pd.DataFrame(
        [
            (name, leak.verdict, leak.power, leak.missing_power, leak.reason)
            for name, leak in leaks.items()
            if leak and name not in parts.plan.dropped
        ],
        columns=["column", "leakage", term, "blank_auc", "reason"],
    )
    if table.empty:
        st.markdown("There are no features to check.")
        return
    table = table.iloc[np.lexsort((-table[term], table["leakage"] == "ok"))]
    flagged = table[table["leakage"] != "ok"]
    heading, meaning, _ = TERMS[term]
    if flagged.empty:
        best = bold(table["column"].iloc[0])
        words = f"No column gives the target away. The best on its own is {best}."
    else:
        words = f"Suspiciously good at predicting the target alone: {bold_list(flagged['column'])}."
    st.markdown(words, help=f"{HELP['leakage']}\n\n**{heading}**: {meaning}")
    chart = leak_chart(table.set_index("column")[term], table["leakage"], heading, guess, bands)
    table = table.dropna(axis=1, how="all")
    show_parts([chart])
    # The findings above give the reasons.
    show_terms(ReportTable(table.drop(columns="reason"), "column_leakage"), download=table)


def _show_probes(parts: DiagnosisParts, found: PlanProbes) -> None:
    probes, planned = found.encodings, found.planned
    if leaking := [pair[0].title for pair in planned if probes[pair].leaks]:
        words = f"Your plan's encoding leaks in {bold_list(dict.fromkeys(leaking))}."
    else:
        words = "No encoding in your plan leaks."
    st.markdown(
        f"{words} Below is target encoding under each scheme: an AUC well above 0.5 is a leak.",
        help="We shuffle the target, encode, and let a small tree try to recover it from the "
        f"training values. No column knows a shuffled target. **AUC**: {HELP['auc']}",
    )
    show_pair_map({pair: probe.auc for pair, probe in probes.items()}, "AUC", (0.5, 1.0))

    worst = sorted(
        probes, key=lambda pair: (not (pair in planned and probes[pair].leaks), -probes[pair].auc)
    )
    with st.container(horizontal=True, width=660):
        sources = list(dict.fromkeys(source for source, _ in worst))
        source = pick("diagnose.probe column", "Column", sources, format_func=lambda one: one.title)
        encodings = [encoding for own, encoding in worst if own == source]
        encoding = pick("diagnose.probe encoding", "Encoding", encodings, format_func=full_title)
    dataset, probe = parts.dataset, probes[source, encoding]
    st.markdown(
        f"AUC {probe.auc:.2f}: "
        + (
            "the training values give the shuffled classes away, and held-out values do not."
            if probe.leaks
            else "the tree finds little or nothing. The classes should overlap on both sides."
        )
    )
    job = parts.space.job(
        "diagnose-values", Run.queued, probe_histogram, dataset, source, encoding, parts.plan
    )
    counts = result_of(job, "Encoding")
    if counts is not None:
        _show_histogram(counts, target_classes(dataset).names[usual_event(dataset)])
    page_link("learn", "Learn why an encoding leaks")


def _show_histogram(shares: pd.DataFrame, event: str) -> None:
    exact = shares.attrs["exact"]
    x = charts.labels(f"{value:.5g}" for value in shares.index) if exact else shares.index
    for held_out, place in zip((False, True), st.columns(2), strict=True):
        title = "Held-out rows" if held_out else "Training rows"
        figure = go.Figure(layout={"title": title, "barmode": "group", "bargap": 0.1})
        for is_event, heights in shares[held_out].items():
            figure.add_bar(
                x=x,
                y=heights,
                name=f"Shuffled class {charts.label(event)}" if is_event else "The other rows",
                marker_color=charts.EVENT if is_event else charts.NON_EVENT,
                hovertemplate="%{x}: %{y:.1%}<extra></extra>",
            )
        figure.update_xaxes(title="Encoded value", type="category" if exact else "linear", nticks=5)
        reach = [0, 1.05 * shares.to_numpy().max()]
        figure.update_yaxes(title="Share of the class", tickformat=".0%", range=reach)
        with place:
            charts.show_chart(figure, key=f"probe-{held_out}", alt=f"{title} by encoded value")

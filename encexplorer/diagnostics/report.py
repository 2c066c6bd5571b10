"""A diagnosis as a report."""

from collections.abc import Sequence

import pandas as pd

from encexplorer.diagnostics.charts import against_chance
from encexplorer.diagnostics.information import strength_measure
from encexplorer.reports.findings import Finding
from encexplorer.reports.glossary import meanings
from encexplorer.reports.report import Facts, Parts, Report, Section, judge
from encexplorer.reports.tables import ReportTable

WOE_TERMS = {"woe": "level_woe", "iv": "level_iv"}
RATE_TERMS = {
    "count": "rows",
    "exposure": "level_exposure",
    "observed": "level_total",
    "rate": "level_rate",
    "low": "rate_low",
    "high": "rate_high",
    "relativity": "level_relativity",
}
SHARE_TERMS = {"train": "share_train", "test": "share_test", "psi": "level_psi"}


def diagnosis_report(
    columns: pd.DataFrame,
    rows: int,
    task: str,
    findings: Sequence[Finding],
    notices: Sequence[str],
    all_clear: str = "Nothing needs attention.",
) -> Report:
    """`columns` is indexed by their names."""
    verdict, tone = judge(findings, all_clear)
    measured = columns.dropna(axis=1, how="all")
    own = strength_measure(task)
    strength, drift = (
        against_chance(measured.sort_values(f"{name}_held_out", ascending=False), name)
        if name in measured
        else None
        for name in (own, "psi")
    )
    terms = meanings(own, f"{own}_noise", f"{own}_held_out", *["psi"] * bool(drift))
    parts: Parts = [
        ReportTable(measured.reset_index(), "diagnosis"),
        Section("Strength", [strength], "detail"),
        Section("Drift", [drift], "detail"),
        Section("What the measures mean", [Facts(terms)], "folded"),
    ]
    title = f"Diagnosis of {len(columns):,} columns and {rows:,} rows ({task})"
    return Report(title, parts, verdict=verdict, tone=tone, findings=findings, notices=notices)

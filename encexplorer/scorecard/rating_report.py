"""A rating table as a report."""

from dataclasses import replace

import pandas as pd

from encexplorer.core.plotting import EVENT, MUTED, NON_EVENT
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.rating import Tariff
from encexplorer.reports.charts import Chart, Series
from encexplorer.reports.glossary import SCORE, GlossaryEntry
from encexplorer.reports.phrases import percent
from encexplorer.reports.report import Facts, Part, Report, Section, Text, Tone
from encexplorer.reports.tables import ReportTable
from encexplorer.scorecard.rating import RatingValidation

_MOST_LEVELS_SHOWN, _RATE = 100, ".4g"
RATING_TERMS: dict[str, str | GlossaryEntry] = {
    "exposure": "level_exposure",
    "observed": "level_total",
    "expected": GlossaryEntry("Expected", "The total of each row's prediction times its exposure."),
    "relativity": GlossaryEntry(
        "Relativity", "What the level multiplies the rate by, beside the other columns.", SCORE
    ),
    "tenth": GlossaryEntry("Tenth", "A tenth of the exposure, from the lowest prediction up."),
    "observed_rate": GlossaryEntry("Observed rate", "Observed, over the exposure.", _RATE),
    "predicted_rate": GlossaryEntry("Predicted rate", "Expected, over the exposure.", _RATE),
}
HOW_TO_READ = (
    "A row's rate for one unit of exposure is the base rate times one relativity from each column. "
    "A level that is not listed gets 1. A number without bins multiplies the rate by its "
    "relativity for each unit above the value stated, and divides it for each unit below."
)


def rating_frame(frame: pd.DataFrame, name: str = "table") -> ReportTable:
    return ReportTable(frame, name, RATING_TERMS, documented=True)


def rating_facts(fitted: FittedPipeline) -> dict[str, object]:
    setup = fitted.setup
    facts = {"Target": setup.target, "Task": setup.task, "Exposure": setup.exposure}
    return {name: text for name, text in facts.items() if text}


def rating_report(fitted: FittedPipeline, validation: RatingValidation | None = None) -> Report:
    tariff = Tariff.of(fitted)
    assert fitted.model
    saved = fitted.model.held_out.values()
    explained = validation.deviance_explained if validation else next(iter(saved), None)
    verdict = f"The base rate is {tariff.base_rate:.6g} for one unit of exposure."
    if explained is not None and explained > 0:
        verdict += f" On held-out rows the table explains {percent(explained, 2)} of the deviance."
    elif explained is not None:
        verdict += " On held-out rows the table does no better than one rate for all."
    if validation and validation.explained_in_test is not None:
        verdict += f" In the test table it explains {percent(validation.explained_in_test, 2)}."
    table = tariff.table
    columns, ends = table.groupby("column", sort=False), table["relativity"].agg(["min", "max"])
    relativities = [
        Section(str(title), [_relativities(own, ends.tolist())]) for title, own in columns
    ]
    parts: list[Part] = [
        Facts(rating_facts(fitted)),
        Section("Relativities", [Text(HOW_TO_READ), *relativities]),
        Section("Actual against expected", [tenths_chart(validation.tenths)] if validation else []),
    ]
    tone: Tone = "caution" if explained is not None and explained <= 0 else "info"
    return Report("Rating table", parts, verdict=verdict, tone=tone)


def tenths_chart(tenths: pd.DataFrame) -> Chart:
    series = [
        Series("Predicted rate", tenths["predicted_rate"], MUTED),
        Series("Observed rate", tenths["observed_rate"], EVENT),
    ]
    return Chart(
        "Observed and predicted rate of held-out rows, by tenth",
        "",
        list(map(str, tenths["tenth"])),
        series,
        _RATE,
        side_by_side=True,
        table=rating_frame(tenths, "tenths"),
    )


def _relativities(levels: pd.DataFrame, ends: list[float]) -> Part:
    """All columns share one axis, so that a weak one looks weak."""
    table = rating_frame(levels.drop(columns="column"))
    if len(levels) > _MOST_LEVELS_SHOWN:
        largest = table.frame.sort_values("exposure", ascending=False, kind="stable")
        return replace(table, frame=largest, most_rows=_MOST_LEVELS_SHOWN)
    relativity = levels["relativity"]
    series = [
        Series("", relativity.where(relativity > 1), EVENT, low=1),
        Series("", relativity.where(relativity <= 1), NON_EVENT, low=1),
    ]
    rows = list(levels["level"])
    return Chart(
        "Relativity of each level", "Relativity", rows, series, guides=[1], ends=ends, table=table
    )

"""The report of an export: its data, what was found and compared, the pipeline and its settings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import to_dense
from encexplorer.core.statistics import target_weights
from encexplorer.core.target import is_rate_task
from encexplorer.core.text import key_text
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.report import RATE_TERMS, WOE_TERMS
from encexplorer.export.bundle import Bundle
from encexplorer.export.commands import reproduce_commands
from encexplorer.export.self_check import Check
from encexplorer.pipeline.document import FORMAT
from encexplorer.pipeline.encoding import encoder_of, settings_of, title_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.lookups import reading_order
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.rating import is_rating
from encexplorer.pipeline.summary import how_labels_match, pipeline_report
from encexplorer.reports.html import to_html
from encexplorer.reports.report import Facts, Part, Parts, Report, Section, Text
from encexplorer.reports.tables import ReportTable, cell_text
from encexplorer.scorecard.rating_report import rating_report
from encexplorer.version import library_versions

_LEVELS_SHOWN, _OUTPUTS_SHOWN = 30, 8
_HOW_CHECKED = (
    "Each export was loaded again and its values compared with the pipeline's own, on training "
    "rows, a row of unseen levels and a row of missing values. Where the training file was at "
    "hand, each was also given its first rows, read afresh from that file."
)


def to_report(bundle: Bundle, checks: list[Check]) -> bytes:
    dataset = bundle.training.dataset if bundle.training else None
    fitted = bundle.pipeline
    pipeline, lookups = pipeline_report(fitted), Section("Lookup tables", list(_codebooks(fitted)))
    checked: Parts = [Text(_HOW_CHECKED), checks_table(checks)] if checks else []
    parts = [
        rating_report(fitted, bundle.rating_validation) if is_rating(fitted) else None,
        _data(bundle, dataset),
        _diagnosis(bundle),
        *_comparisons(bundle),
        Section("Plan", [*pipeline.parts, lookups]),
        Section("Check of the exports", checked),
        Section("Settings", [Facts(_settings(bundle)), *_reproduction(bundle)]),
    ]
    title = f"Encoding report: {bundle.file.title}".removesuffix(": ")
    verdict = f"This describes a fitted pipeline. {pipeline.verdict}"
    return to_html(replace(pipeline, title=title, verdict=verdict, parts=parts))


def checks_table(checks: list[Check]) -> ReportTable:
    def result(check: Check) -> str:
        return "Not run" if check.difference is None else "Same" if check.passed else "DIFFERENT"

    def difference(check: Check) -> str:
        return "" if check.difference is None else f"{check.difference:.2g}"

    rows = [(c.format, result(c), c.rows, difference(c), c.note) for c in checks]
    frame = pd.DataFrame(rows, columns=["Format", "Result", "Rows", "largest_difference", "How"])
    return ReportTable(frame, "check")


def _data(bundle: Bundle, dataset: Dataset | None) -> Section:
    sample = bundle.file.sample
    notices = [f"Source: {sample.credit} ({sample.licence})."] if sample else []
    parts: Parts = [
        Facts(_facts(bundle, dataset)),
        *(Text(notice, "quiet") for notice in notices + _data_notices(bundle)),
        ReportTable(_columns(bundle, dataset)),
    ]
    return Section("Data", parts)


def _diagnosis(bundle: Bundle) -> Section:
    if (diagnosis := bundle.results.get("diagnosis")) is None:
        unchecked = Text("The columns were not checked for leakage or drift before this export.")
        return Section("Findings", [unchecked])
    is_rate = is_rate_task(diagnosis.task)
    title, terms = ("Rates by level", RATE_TERMS) if is_rate else ("WOE tables", WOE_TERMS)
    tables = [
        Section(name, [ReportTable(table, terms=terms)], "folded")
        for name, table in bundle.woe_tables.items()
    ]
    return Section("Findings", [*diagnosis.report().body, Section(title, tables)])


def _comparisons(bundle: Bundle) -> Iterator[Section]:
    comparison, search = map(bundle.results.get, ("comparison", "recommendation"))
    if comparison:
        yield comparison.report()
    if search:
        report: Report = search.report()
        if set(Plan.of(search.plan).pairs) != set(bundle.pipeline.plan.pairs):
            other = Text("The exported plan is not the one that the search recommended.")
            report = replace(report, parts=[other, *report.parts])
        yield report
    if not (comparison or search):
        yield Section("Comparison", [Text("No encodings were compared before this export.")])


def _reproduction(bundle: Bundle) -> Iterator[Part]:
    if commands := reproduce_commands(bundle):
        yield Text("To fit it again, beside the training file and pipeline.json:")
        for command in commands:
            yield from (Text(command.caption, "quiet"), Text(command.code, "code"))


def _data_notices(bundle: Bundle) -> list[str]:
    if (training := bundle.training) is None:
        return []
    sampled = (
        "The pipeline was fitted on all the rows. The other figures come from a sample of "
        f"{len(training.dataset.frame):,}."
    )
    return [sampled] * training.is_sample + list(training.dataset.notices)


def _facts(bundle: Bundle, dataset: Dataset | None) -> dict[str, str]:
    fitted = bundle.pipeline
    facts: dict[str, Any] = {"Task": fitted.setup.task, "Event": fitted.event}
    if dataset:
        setup, target, weights = dataset.setup, dataset.target, dataset.observations.weights
        facts = {"Rows": fitted.rows, "Target": setup.target, **facts}
        weighted = "" if weights is None else ", weighted"
        if target.task != "multiclass":
            what = "Event rate" if target.task == "binary" else "Mean of the target"
            what = "Rate for one unit of exposure" if target.is_rate else what
            mean = np.average(target.values, weights=target_weights(dataset.observations))
            facts[what + weighted] = float(mean)
        facts |= {"Group": setup.group, "Time": setup.time, "Weight": setup.weight}
        facts |= {"Outcome known": setup.known_at, "Lag": setup.lag, "Exposure": setup.exposure}
        facts["Test rows"] = None if dataset.test is None else len(dataset.test)
    if fitted.task == "multiclass":
        facts["Classes"] = ", ".join(fitted.classes)
    return {name: cell_text(value) for name, value in facts.items() if value is not None}


def _columns(bundle: Bundle, dataset: Dataset | None) -> pd.DataFrame:
    if dataset is None:
        rows = [(one.name, one.kind, one.role) for one in bundle.pipeline.schema]
        return pd.DataFrame(rows, columns=["Column", "Holds", "Role"])
    described = [
        (
            name,
            role,
            len(dataset.levels[name].keys) if role == "categorical" else None,
            int(dataset.frame[name].isna().sum()),
        )
        for name, role in dataset.roles.items()
    ]
    table = pd.DataFrame(described, columns=["Column", "Role", "Levels", "Missing cells"])
    return table.astype({"Levels": "Int64"})


def _codebooks(fitted: FittedPipeline) -> Iterator[Section]:
    for block in fitted.blocks:
        if block.feature is None or block.kind == "distance":
            continue
        feature = fitted.features[block.feature]
        book, encoder = feature.codebook, encoder_of(feature.encoding)
        shown = reading_order(feature)[:_LEVELS_SHOWN]
        values = to_dense(book.values[shown][:, :_OUTPUTS_SHOWN])
        table = pd.DataFrame(values, columns=block.names[:_OUTPUTS_SHOWN])
        table.insert(0, "Level", list(map(key_text, book.keys[shown])), allow_duplicates=True)
        settings = settings_of(feature.encoding).items()
        is_cut = values.shape != book.values.shape
        parts: Parts = [
            Facts({"rule": encoder.formula} | {k: v for k, v in settings if v is not None}),
            Text(how_labels_match(feature), "quiet"),
            Text(_about_history(feature), "quiet"),
            ReportTable(table, terms=None),
            Text("This is the first part. The JSON export holds it all." * is_cut, "quiet"),
        ]
        yield Section(f"{feature.step.title}: {title_of(feature.encoding)}", parts, "folded")


def _about_history(feature: Feature) -> str:
    if not (feature.history and feature.at):
        return ""
    return (
        f"A row's value depends on its time in {feature.at.name!r}. The history runs until "
        f"{feature.until}, and an older row is refused. The table shows the values at "
        f"{feature.moment(feature.history.newest + feature.history.lag)}."
    )


def _settings(bundle: Bundle) -> dict[str, Any]:
    model = bundle.pipeline.model
    return {
        "Seed": bundle.pipeline.seed,
        "Model in the pipeline": model.title if model else "none",
        "Pipeline format": FORMAT,
        "Libraries": ", ".join(f"{name} {number}" for name, number in library_versions().items()),
    }

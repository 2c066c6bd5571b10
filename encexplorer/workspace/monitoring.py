"""A saved pipeline and later rows, which a visitor brings beside their project."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from encexplorer.core.columns import ColumnCache
from encexplorer.dataset.samples import SAMPLES
from encexplorer.estimators.loading import from_json
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.export.formats.json import to_json
from encexplorer.monitoring.checking import check_file
from encexplorer.monitoring.differences import differences
from encexplorer.monitoring.refreshing import refresh_file
from encexplorer.monitoring.result import CheckResult
from encexplorer.monitoring.updating import Update, update_file
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.reading.table import read_table
from encexplorer.workspace.jobs import Job, Run
from encexplorer.workspace.tables import LoadedTable, Reading, TableFile
from encexplorer.workspace.uploads import offer
from encexplorer.workspace.workspace import Workspace

PIPELINE, ROWS, OTHER = FILES = "monitored-pipeline", "monitored-rows", "other-pipeline"


@dataclass(frozen=True, eq=False)
class RefreshedFile:
    content: bytes
    changes: pd.DataFrame
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class UpdatedFile:
    content: bytes
    update: Update


def hold_example(space: Workspace) -> None:
    for slot, file in zip((PIPELINE, ROWS), space.cached(_example), strict=True):
        offer(space, slot, Reading(file))
    space.change_view({"monitor.time": "date"})


def read_pipeline(file: TableFile) -> FittedPipeline:
    """Only JSON, since a pickle could run code."""
    return from_json(file.content).pipeline_


def rows_job(space: Workspace, pipeline: FittedPipeline, rows: Reading) -> Job[LoadedTable]:
    return space.job("monitor-rows", Run.queued, _read_rows, pipeline, rows, keep=1)


def check_job(
    space: Workspace,
    pipeline: FittedPipeline,
    rows: Reading,
    fail_on: str,
    target: str | None,
    time: str | None,
) -> Job[CheckResult]:
    return space.job("monitor-check", _check, pipeline, rows, fail_on, target, time, keep=2)


def refresh_job(
    space: Workspace, pipeline: FittedPipeline, rows: Reading, target: str | None
) -> Job[RefreshedFile]:
    return space.job("monitor-refresh", _refresh, pipeline, rows, target, keep=1)


def update_job(
    space: Workspace, pipeline: FittedPipeline, rows: Reading, target: str | None
) -> Job[UpdatedFile]:
    return space.job("monitor-update", Run.queued, _update, pipeline, rows, target, keep=1)


def changes_between(old: FittedPipeline, new: FittedPipeline) -> pd.DataFrame:
    return differences(old.served, new.served)


def _read_rows(pipeline: FittedPipeline, rows: Reading) -> LoadedTable:
    """For the page's choices. The inputs stay text, since the pipeline knows how to read them."""
    texts = dict.fromkeys(pipeline.required, "text")
    table = read_table(rows.file.content, like=texts, **_options(rows))
    return LoadedTable(rows, table, ColumnCache(table.frame))


def _options(rows: Reading) -> dict[str, Any]:
    return {"name": rows.file.name, **rows.options}


def _check(
    run: Run,
    pipeline: FittedPipeline,
    rows: Reading,
    fail_on: str,
    target: str | None,
    time: str | None,
) -> CheckResult:
    roles = target, time, None
    return run.queued(
        check_file, pipeline, rows.file.content, fail_on, *roles, _options(rows), run.progress
    )


def _refresh(
    run: Run, pipeline: FittedPipeline, rows: Reading, target: str | None
) -> RefreshedFile:
    new, notices = run.queued(refresh_file, pipeline, rows.file.content, target, _options(rows))
    changes = run.queued(differences, pipeline, new)
    return RefreshedFile(to_json(TableEncoder.of(new)), changes, notices)


def _update(pipeline: FittedPipeline, rows: Reading, target: str | None) -> UpdatedFile:
    update = update_file(pipeline, rows.file.content, {"target": target}, _options(rows))
    return UpdatedFile(to_json(TableEncoder.of(update.pipeline)), update)


def _example() -> tuple[TableFile, TableFile]:
    """Flights of the first half of a year, and of the second, when an airport's code changes."""
    sample = SAMPLES["nyc_flights"]
    frame = sample.read().frame[["date", "carrier", "origin", "dest", "distance", sample.target]]
    early, later = frame[frame["date"].dt.month <= 6], frame[frame["date"].dt.month > 6].copy()
    later.loc[(later["date"].dt.month >= 10) & (later["origin"] == "LGA"), "origin"] = "KLGA"
    encoder = TableEncoder("target").fit(early.iloc[:, 1:-1], early[sample.target])
    return (
        TableFile("flights_january_to_june.json", to_json(encoder), public=True),
        TableFile("flights_july_to_december.csv", later.to_csv(index=False).encode(), public=True),
    )

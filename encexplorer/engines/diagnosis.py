"""Each column's Information Value and drift, from sums by level that DuckDB computes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats
from encexplorer.core.intervals import Intervals
from encexplorer.core.target import Target
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.column_drift import drift, false_alarms
from encexplorer.diagnostics.drift_findings import feature_findings
from encexplorer.diagnostics.information import measure_table
from encexplorer.diagnostics.leakage import MOST_ROWS, column_leak, leak_findings
from encexplorer.engines.backends.duckdb import DuckDb
from encexplorer.engines.distributions import spread_values, sum_by_interval
from encexplorer.engines.sampling import random_rows
from encexplorer.engines.stored import StoredRows
from encexplorer.engines.sums import GroupKey, sum_by_level
from encexplorer.engines.table import LazyTable
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.distributions import Distribution, target_sums
from encexplorer.pipeline.fitting import naming_the_step
from encexplorer.pipeline.interchange import to_pandas
from encexplorer.pipeline.setup import Setup
from encexplorer.reports.findings import Finding
from encexplorer.sources import Column
from encexplorer.sources.clean import as_in_training
from encexplorer.tasks import Progress


def diagnose_stored(
    rows: StoredRows, setup: Setup, test: StoredRows | None, progress: Progress
) -> tuple[LazyTable, pd.DataFrame, list[Finding]]:
    """The table with its target as read, a row for each feature, and how they drift."""
    if setup.weight or setup.group or setup.time:
        raise EncexplorerError(
            "Sums by level cannot say what chance gives under weights, groups or times. Leave "
            "those out, or diagnose a sample of the rows without --engine."
        )
    features = {k: role for k, role in setup.roles.items() if role in ("categorical", "numeric")}
    relation, names = rows.with_target(setup.target).relation, {"target": setup.target}
    read = table = LazyTable(DuckDb(relation), names, True, setup.task, setup.positive, setup.seed)
    if table.target and not table.target.classes:  # The two sides of the median, as in memory.
        values, y = spread_values(Column(setup.target), table), DuckDb.quoted(setup.target)
        middle = min(
            values[(len(values) - 1) // 2], values[values < values[-1]].max(initial=values[0])
        )
        halves = relation.project(f"* REPLACE ({y} > CAST('{float(middle)!r}' AS DOUBLE) AS {y})")
        table = LazyTable(DuckDb(halves), names, True, random_state=setup.seed)
    other = LazyTable(DuckDb(test.relation), {}, False) if test else None
    if other and (absent := [name for name in features if name not in other.backend.kinds]):
        raise EncexplorerError(f"The test table lacks {listing(absent)}. Add or rename them there.")

    records, drifts = [], {}
    for done, (name, role) in enumerate(features.items()):
        progress(done, len(features), name)
        count = _by_interval if role == "numeric" else _by_level
        with naming_the_step(Column(name)):
            by_class, sides = count(Column(name), [table, other] if other else [table])
        iv, levels = measure_table(by_class, setup.seed), int(by_class.any(axis=1).sum())
        record = {"name": name, "role": role, "levels": levels, **iv.fields("iv")}
        record["strength"] = iv.strength
        if other:
            drifts[name] = drift(sides[0], sides[1], false_alarms(len(features)), setup.seed)
            record |= drifts[name].fields()
        records.append(record)
    findings = feature_findings(drifts, {}, "the test table")
    return read, pd.DataFrame(records), list(findings)


def _by_level(column: Column, tables: list[LazyTable]) -> tuple[Floats, list[Distribution]]:
    """The first table's levels × classes, and each table's distribution."""
    keys = [GroupKey.of(column, "part", table) for table in tables]
    summed = [
        sum_by_level(table, table.backend.select(table.items | {"part": key.item}), [key])
        for table, key in zip(tables, keys, strict=True)
    ]
    source = as_in_training(column, summed[0].table)
    sides = [(source.levels(sums.table), sums.observations) for sums in summed]
    levels, observations = sides[0]
    by_class = target_sums(levels.codes, len(levels.keys), observations)
    return by_class, [Distribution.of_levels(*side, counted=True) for side in sides]


def _by_interval(column: Column, tables: list[LazyTable]) -> tuple[Floats, list[Distribution]]:
    bins = Intervals.of(spread_values(column, tables[0]))
    found = [sum_by_interval(column, table, bins) for table in tables]
    rows = [np.bincount(codes, sums.observations.weights, len(bins)) for codes, sums in found]
    by_class = target_sums(found[0][0], len(bins), found[0][1].observations)
    return by_class, [Distribution.from_sums(bins, side) for side in rows]


def leaks_in_sample(rows: StoredRows, setup: Setup, target: Target) -> list[Finding]:
    """A leak is so strong that a random sample shows it."""
    known = rows.with_target(setup.target)
    frame = to_pandas(random_rows(known.relation, known.size, MOST_ROWS))
    if frame[setup.target].nunique() < 2:
        return []
    dataset = Dataset.from_table(
        frame, replace(setup, task=target.full_task, positive=target.event)
    )
    names = [*dataset.categorical, *dataset.numeric, *dataset.dates]
    return list(leak_findings({Column(name): column_leak(dataset, name) for name in names}))

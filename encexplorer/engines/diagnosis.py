"""Each column's strength and drift, from sums by level that DuckDB computes, and from a sample."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Ints
from encexplorer.core.intervals import Intervals
from encexplorer.core.observations import Observations
from encexplorer.core.target import Target
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.column_drift import drift, false_alarms
from encexplorer.diagnostics.drift_findings import feature_findings
from encexplorer.diagnostics.information import Estimate, measure_table
from encexplorer.diagnostics.leakage import MOST_ROWS, column_leak, leak_findings
from encexplorer.diagnostics.views import column_levels, strength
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
from encexplorer.reports.findings import Finding, worst_first
from encexplorer.sources import Column
from encexplorer.sources.clean import as_in_training
from encexplorer.tasks import Progress


def diagnose_stored(
    rows: StoredRows, setup: Setup, test: StoredRows | None, progress: Progress
) -> tuple[LazyTable, pd.DataFrame, list[Finding]]:
    """The table with its target as read, a row for each feature, and the findings."""
    if setup.weight or setup.group or setup.time:
        raise EncexplorerError(
            "Sums by level cannot say what chance gives under weights, groups or times. Leave "
            "those out, or diagnose a sample of the rows without --engine."
        )
    features = {k: role for k, role in setup.roles.items() if role in ("categorical", "numeric")}
    relation = rows.usable(setup).relation
    read = table = LazyTable(DuckDb(relation), setup)
    assert read.target
    sample = _sample(rows, setup, read.target)
    if read.target.is_rate:
        table = LazyTable(DuckDb(relation), Setup(), False)
    elif read.target.is_numeric:  # The two sides of the median, as in memory.
        values, y = spread_values(Column(setup.target), table), DuckDb.quoted(setup.target)
        middle = min(
            values[(len(values) - 1) // 2], values[values < values[-1]].max(initial=values[0])
        )
        halves = relation.project(f"* REPLACE ({y} > CAST('{float(middle)!r}' AS DOUBLE) AS {y})")
        table = LazyTable(DuckDb(halves), Setup(setup.target, seed=setup.seed))
    other = LazyTable(DuckDb(test.relation), Setup(), False) if test else None
    if other and (absent := [name for name in features if name not in other.backend.kinds]):
        raise EncexplorerError(f"The test table lacks {listing(absent)}. Add or rename them there.")

    records, drifts = [], {}
    for done, (name, role) in enumerate(features.items()):
        progress(done, len(features), name)
        count = _by_interval if role == "numeric" else _by_level
        with naming_the_step(Column(name)):
            codes, observations, sides = count(Column(name), [table, other] if other else [table])
        if read.target.is_rate:
            found = _deviance_explained(sample, name)
        else:
            by_class = target_sums(codes, len(sides[0].counts), observations)
            found = measure_table(by_class, setup.seed)
        record = {"name": name, "role": role, "levels": np.count_nonzero(sides[0].counts)}
        record |= {**found.fields(found.measure), "strength": found.strength}
        if other:
            drifts[name] = drift(sides[0], sides[1], false_alarms(len(features)), setup.seed)
            record |= drifts[name].fields()
        records.append(record)
    findings = feature_findings(drifts, {}, "the test table")
    return read, pd.DataFrame(records), worst_first(*findings, *_leaks(sample))


#: The first table's summed rows with their levels' codes, and each table's distribution.
_Counted: TypeAlias = tuple[Ints, Observations, list[Distribution]]


def _by_level(column: Column, tables: list[LazyTable]) -> _Counted:
    keys = [GroupKey.of(column, "part", table) for table in tables]
    summed = [
        sum_by_level(table, table.backend.select(table.items | {"part": key.item}), [key])
        for table, key in zip(tables, keys, strict=True)
    ]
    source = as_in_training(column, summed[0].table)
    sides = [(source.levels(sums.table), sums.observations) for sums in summed]
    levels, observations = sides[0]
    return (
        levels.codes,
        observations,
        [Distribution.of_levels(*side, counted=True) for side in sides],
    )


def _by_interval(column: Column, tables: list[LazyTable]) -> _Counted:
    bins = Intervals.of(spread_values(column, tables[0]))
    found = [sum_by_interval(column, table, bins) for table in tables]
    rows = [np.bincount(codes, sums.observations.weights, len(bins)) for codes, sums in found]
    codes, sums = found[0]
    return codes, sums.observations, [Distribution.from_sums(bins, side) for side in rows]


def _sample(rows: StoredRows, setup: Setup, target: Target) -> Dataset | None:
    known = rows.usable(setup)
    frame = to_pandas(random_rows(known.relation, known.size, MOST_ROWS))
    if frame[setup.target].nunique() < 2:
        return None
    return Dataset.from_table(frame, replace(setup, task=target.full_task, positive=target.event))


def _deviance_explained(sample: Dataset | None, name: str) -> Estimate:
    """Holding a row out takes the rows themselves."""
    if sample is None:
        raise EncexplorerError(
            "A random sample of the rows has no claim to measure the columns by. Diagnose the "
            "rows with a claim and a sample of the others, with --weight and without --engine."
        )
    return strength(sample, column_levels(sample, name, ()).codes)


def _leaks(sample: Dataset | None) -> list[Finding]:
    """A leak is so strong that a random sample shows it."""
    if sample is None:
        return []
    names = [*sample.categorical, *sample.numeric, *sample.dates]
    return list(leak_findings({Column(name): column_leak(sample, name) for name in names}))

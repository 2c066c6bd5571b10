"""What one encoding makes of one column, and the summaries that the Encode page draws from it."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix
from encexplorer.core.binning import quantile_edges
from encexplorer.core.caching import cached_property
from encexplorer.core.levels import Key, Keys, Levels, key_array
from encexplorer.core.ordering import commonest_first
from encexplorer.core.statistics import LevelStats
from encexplorer.core.text import key_text
from encexplorer.dataset.counts import is_counted
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.deviance import level_rates
from encexplorer.errors import listing
from encexplorer.pipeline.encoding import Encoding, encoder_of, settings_of
from encexplorer.pipeline.features import fit_source
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import DatePart, Source
from encexplorer.sources.clean import cleaned_key, pooled
from encexplorer.workspace.jobs import Run

MOST_BUBBLES = 600
MOST_SINGLE_VALUES = 31
_MOST_CROSS_FITTED_CELLS = 50_000_000
_ROWS_WORTH_QUEUING = 50_000


@dataclass(frozen=True, eq=False)
class LevelSummary:
    """A column's levels, commonest first. `means` is weighted, with a column for each class."""

    keys: Keys
    rows: Ints
    means: Floats
    example_rows: Ints
    codes: Ints  # each level's code in the Levels that were counted
    rates: pd.DataFrame | None  # of a count or an amount

    @classmethod
    def of(cls, levels: Levels, dataset: Dataset) -> "LevelSummary":
        rows = levels.counts(row_counts(dataset))
        order = commonest_first(levels.keys, rows)
        examples = np.empty(len(rows), dtype=np.intp)
        examples[levels.codes] = np.arange(len(levels.codes))
        with np.errstate(divide="ignore", invalid="ignore"):  # a level whose weights are all 0
            means = LevelStats.of_all_rows(levels.codes, len(rows), dataset.observations).mean
        counts = rows[order].astype(np.intp)
        rates = _rates(dataset, levels.codes, len(rows))
        rates = None if rates is None else rates.iloc[order].reset_index(drop=True)
        return cls(levels.keys[order], counts, means[order], examples[order], order, rates)


@dataclass(frozen=True, eq=False)
class TargetCurve:
    """The mean target along a number: at each of a few values, or in ranges of equal size."""

    points: pd.DataFrame  # "low", "middle", "high" and "rows", in rising order
    means: Floats  # points × classes
    missing_rows: int
    missing_means: Floats | None
    dated: bool  # The numbers are days since 1970.
    rates: pd.DataFrame | None  # of a count or an amount: each point's, and then the missing rows'

    @property
    def has_few_values(self) -> bool:
        return bool((self.points["low"] == self.points["high"]).all())


def _rates(dataset: Dataset, codes: Ints, size: int) -> pd.DataFrame | None:
    return level_rates(codes, size, dataset.observations) if dataset.target.is_rate else None


def row_counts(dataset: Dataset) -> Floats | None:
    """In a table of counts, how many rows each row stands for."""
    return dataset.observations.weights if is_counted(dataset) else None


def context_of(plan: Plan, source: Source, encoding: Encoding | None = None) -> Plan:
    """The part of a plan that a step's values depend on, so that other edits refit nothing."""
    if encoding and encoder_of(encoding).prepare:
        return plan.without_step(source)
    parts = source.parts if source.is_cross else ()
    return Plan.of({part: Encoding("label", **plan.cleaning(part)) for part in parts})


def summarize_levels(
    dataset: Dataset, source: Source, context: Plan, cleaning: Mapping[str, Any]
) -> LevelSummary:
    return LevelSummary.of(cleaned_levels(dataset, source, context, cleaning), dataset)


def count_levels(
    dataset: Dataset, source: Source, context: Plan, cleaning: Mapping[str, Any]
) -> int:
    return len(cleaned_levels(dataset, source, context, cleaning).keys)


def cleaned_levels(
    dataset: Dataset, source: Source, context: Plan, cleaning: Mapping[str, Any]
) -> Levels:
    table, observations = dataset.levels, dataset.observations
    if source.is_raw and not cleaning:
        return table[source.name]
    fitted = fit_source(source, Encoding("label", **cleaning), table, observations, context)
    return pooled(fitted, table, observations, cleaning.get("min_count", 0)).levels(table)


def labels_of(dataset: Dataset, source: Source) -> Levels:
    """The labels that a merge or an order can name. For a cross, those of its parts end to end."""
    parts = [cleaned_levels(dataset, part, Plan(), {}) for part in source.level_parts]
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.keys) for part in parts)])
    codes = [part.codes + start for part, start in zip(parts, starts, strict=False)]
    keys = np.concatenate([part.keys for part in parts])
    return Levels(np.concatenate(codes), keys).relabel(lambda key: key)


def target_curve(dataset: Dataset, source: Source) -> TargetCurve:
    dated = source.is_raw and dataset.roles[source.name] == "date"
    along = DatePart(source, "elapsed") if dated else source
    numbers = along.fit(dataset.levels, dataset.observations).numbers(dataset.levels)
    known, counts = np.isfinite(numbers), row_counts(dataset)
    rows = np.ones(len(numbers), dtype=np.intp) if counts is None else counts.astype(np.intp)
    starts = np.unique(numbers[known])
    if len(starts) > MOST_SINGLE_VALUES:
        # With fewer rows each, the chart shows noise.
        count = np.clip(rows[known].sum() // 100, 5, 20)
        starts = np.array([starts[0], *quantile_edges(numbers, counts, int(count))])
    codes = np.where(known, np.searchsorted(starts, numbers, side="right") - 1, len(starts))
    with np.errstate(divide="ignore", invalid="ignore"):
        means = LevelStats.of_all_rows(codes, len(starts) + 1, dataset.observations).mean
    ranges = pd.Series(numbers[known]).groupby(codes[known])
    points = ranges.agg(low="min", middle="median", high="max")
    points["rows"] = pd.Series(rows[known]).groupby(codes[known]).sum()
    missing = int(rows[~known].sum())
    rates = _rates(dataset, codes, len(starts) + 1)
    return TargetCurve(points, means[:-1], missing, means[-1] if missing else None, dated, rates)


def order_warnings(dataset: Dataset, plan: Plan, only: Source | None = None) -> list[str]:
    """A sentence for each order or mapping that names no level, as after a change of sheet."""
    warnings = []
    for source, encoding in plan.pairs:
        settings = settings_of(encoding)
        kind = "order" if settings.get("order") else "mapping"
        if (given := settings.get(kind)) and only in (None, source):
            fitted = fit_source(source, encoding, dataset.levels, dataset.observations, plan)
            keys = [key for key in fitted.levels(dataset.levels).keys if key is not None]
            if {cleaned_key(fitted, label) for label in given}.isdisjoint(keys):
                warnings.append(
                    f"The {kind} given for {source.title!r} fits no level, so every row is encoded "
                    f"as unseen. It lists {listing(given, 3)}, and the column holds "
                    f"{listing(keys, 3)}. Set it again on Encode."
                )
    return warnings


class Preview:
    """One encoding, fitted to one source. `numbers` has the source of each number passed on."""

    def __init__(self, dataset: Dataset, source: Source, encoding: Encoding, context: Plan) -> None:
        self.encoding, table = encoding, dataset.table_for(context.with_step(source, encoding))
        started = time.thread_time()
        step = Plan.of({source: encoding})
        self._found = fit_plan(step, table, dataset.observations, "drop", within=context)
        self.seconds = time.thread_time() - started
        fitted = self._found.fitted
        self.outputs: Sequence[str] = fitted.output_names
        self.numbers = [block.number for block in fitted.blocks if block.number]
        self.columns = len(fitted.output_names)
        self.dense_bytes = table.size * self.columns * 8
        self.sparse_bytes: int | None = None
        self.notices: list[str] = []

    @property
    def uses_target(self) -> bool:
        return encoder_of(self.encoding).supervised


class LevelPreview(Preview):
    """An encoding of levels. `summary` counts them as the encoder sees them: merged and pooled.

    `bubbles` are the positions in it of the levels to draw, and `training_range` is the lowest
    and highest value that the scheme gives their training rows.
    """

    def __init__(self, dataset: Dataset, source: Source, encoding: Encoding, context: Plan) -> None:
        super().__init__(dataset, source, encoding, context)
        self.fit = fit = self._found.fits[0]
        self.outputs, self.width = fit.feature.suffixes, fit.feature.codebook.width
        rows, started = dataset.observations.size, time.thread_time()
        affordable = rows * self.width <= _MOST_CROSS_FITTED_CELLS
        training = fit.training_values() if encoding.scheme and affordable else None
        self.seconds += time.thread_time() - started

        self.summary = LevelSummary.of(fit.levels, dataset)
        self.bubbles = _common_and_rare(self.summary)
        self.training_range = None if training is None else self._range_of(training)
        if sparse.issparse(fit.feature.codebook.values):
            stored = fit.levels.counts()[self.summary.codes]
            filled = int(self.level_values(slice(None)).getnnz(axis=1) @ stored)
            self.sparse_bytes = 12 * filled + 4 * (rows + 1)
        self.notices = self._left_out()
        if dataset.setup.group in source.columns and encoding.scheme not in (None, "in_sample"):
            self.notices.append(
                "Rows of one group never feed each other, and this column is the group. So every "
                "training row is encoded as unseen, and a model learns nothing from it."
            )

    @cached_property
    def column_loads(self) -> Ints:
        """How many levels are not 0 in each output column."""
        return sparse.csr_matrix(self.level_values(slice(None))).getnnz(axis=0)

    def row_values(self, rows: Ints, labels: Sequence[Key] = ()) -> Matrix:
        """What these training rows would get as new rows, and then rows with these labels."""
        feature, levels = self.fit.feature, self.fit.source_levels
        keys = np.concatenate(
            [levels.keys[levels.codes[rows]], key_array(map(feature.key, labels))]
        )
        return feature.codebook.table_for(keys)

    def level_values(self, at: Ints | slice) -> Matrix:
        return self.row_values(self.summary.example_rows[at])

    def _range_of(self, training: Floats) -> tuple[Floats, Floats]:
        of_row, codes = self.fit.levels.codes, self.summary.codes[self.bubbles]
        rows = np.flatnonzero(np.isin(of_row, codes))
        by_level = pd.DataFrame(training[rows]).groupby(of_row[rows])
        return by_level.min().loc[codes].to_numpy(), by_level.max().loc[codes].to_numpy()

    def _left_out(self) -> list[str]:
        given = self.fit.settings.get("order") or self.fit.settings.get("mapping")
        if not given:
            return []
        listed = set(map(self.fit.feature.key, given))
        listed |= {None} if "order" in self.fit.settings else set()
        absent = [key_text(key) for key in self.summary.keys if key not in listed]
        lacking = "no place in the order" if "order" in self.fit.settings else "no number"
        return [f"With {lacking}, so encoded as unseen: {listing(absent, 3)}."] if absent else []


def in_turn(run: Run, function: Callable[..., Any], dataset: Dataset, *args: Any) -> Any:
    """Light work does not queue: it would wait behind a running comparison's models."""
    light = dataset.observations.size < _ROWS_WORTH_QUEUING
    return function(dataset, *args) if light else run.queued(function, dataset, *args)


def busiest_outputs(values: Matrix, most: int) -> Ints:
    """At most `most` output columns, in their order: those that the first rows use."""
    if values.shape[1] <= most:
        return np.arange(values.shape[1])
    used = values.indices[values.data != 0] if sparse.issparse(values) else np.nonzero(values)[1]
    return np.sort(pd.unique(used)[:most]) if len(used) else np.arange(most)


def _common_and_rare(summary: LevelSummary) -> Ints:
    at = np.flatnonzero(np.isfinite(summary.means[:, 0]))
    if len(at) <= MOST_BUBBLES:
        return at
    # The rare levels are the ones that smoothing moves, so they keep half of the chart.
    half = MOST_BUBBLES // 2
    rare = np.random.default_rng(0).choice(at[half:], half, replace=False)
    return np.r_[at[:half], np.sort(rare)]

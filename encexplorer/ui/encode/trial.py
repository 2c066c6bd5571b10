"""One encoding fitted to one column, and the summaries that the page draws from it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, Ints, Matrix
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Key, Keys, Levels, cross, key_array
from encexplorer.core.ordering import commonest_first
from encexplorer.core.statistics import LevelStats
from encexplorer.core.text import key_text
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import listing
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.plans import Source
from encexplorer.sources import as_source

MOST_BUBBLES = 600
_MOST_CROSS_FITTED_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Census:
    """A column's levels, commonest first. `means` is weighted, with a column for each class."""

    keys: Keys
    rows: Ints
    means: Floats
    example_rows: Ints
    codes: Ints  # each level's code in the Levels that were counted

    @classmethod
    def of(cls, levels: Levels, dataset: Dataset) -> "Census":
        rows = levels.counts()
        order = commonest_first(levels.keys, rows)
        examples = np.empty(len(rows), dtype=np.intp)
        examples[levels.codes] = np.arange(len(levels.codes))
        with np.errstate(divide="ignore", invalid="ignore"):  # a level whose weights are all 0
            means = LevelStats.of_all_rows(levels.codes, len(rows), dataset.observations).mean
        counts = rows[order].astype(np.intp)
        return cls(levels.keys[order], counts, means[order], examples[order], order)

    @classmethod
    def of_source(cls, source: Source, dataset: Dataset) -> "Census":
        """The labels as they stand in the table, before any merging."""
        return cls.of(cross([dataset.levels[name] for name in source]), dataset)


@dataclass(frozen=True, eq=False)
class Spread:
    """The lowest and highest value that the scheme gives the training rows of some levels."""

    at: Ints  # positions in the census
    low: Floats | None
    high: Floats | None


class Trial:
    """`census` counts the levels as the encoder sees them: merged and pooled."""

    def __init__(self, source: Source, encoding: Encoding, dataset: Dataset) -> None:
        self.encoding, self.columns = encoding, [dataset.levels[name] for name in source]
        started = time.thread_time()
        self.fit = fit = Fit(as_source(source), encoding, dataset.levels, dataset.observations)
        self.width = fit.feature.codebook.width
        affordable = dataset.observations.size * self.width <= _MOST_CROSS_FITTED_CELLS
        training = fit.training_values() if encoding.scheme and affordable else None
        self.seconds = time.thread_time() - started

        self.census = census = Census.of(fit.levels, dataset)
        self.spread = _spread(census, fit.levels, training)
        self.dense_bytes = dataset.observations.size * self.width * 8
        self.sparse_bytes: int | None = None
        self.notices = self._left_out()
        if dataset.setup.group in source and encoding.scheme not in (None, "in_sample"):
            self.notices.append(
                "Rows of one group never feed each other, and this column is the group. So every "
                "training row is encoded as unseen, and a model learns nothing from it."
            )
        if sparse.issparse(fit.feature.codebook.values):
            filled = int(self.level_values(slice(None)).getnnz(axis=1) @ census.rows)
            self.sparse_bytes = 12 * filled + 4 * (dataset.observations.size + 1)

    @property
    def outputs(self) -> tuple[str, ...]:
        return self.fit.feature.suffixes

    @cached_property
    def column_loads(self) -> Ints:
        """How many levels are not 0 in each output column."""
        return sparse.csr_matrix(self.level_values(slice(None))).getnnz(axis=0)

    def served(self, keys: Sequence[Key] | Keys) -> Matrix:
        """What new rows with these labels get, by the path that an exported pipeline takes."""
        parts = [keys] if len(self.columns) == 1 else list(zip(*keys, strict=True))
        cells = dict(zip(self.fit.feature.step.columns, map(key_array, parts), strict=True))
        return self.fit.feature.encode(ColumnCache(pd.DataFrame(cells, dtype=object)))

    def level_values(self, at: Ints | slice) -> Matrix:
        """The same for some of the census's levels."""
        rows = self.census.example_rows[at]
        return self.fit.feature.look_up(self.fit.source_levels.take(rows))

    def _left_out(self) -> list[str]:
        given = self.fit.settings.get("order") or self.fit.settings.get("mapping")
        if not given:
            return []
        listed = set(map(self.fit.feature.key, given))
        listed |= {None} if "order" in self.fit.settings else set()
        absent = [key_text(key) for key in self.census.keys if key not in listed]
        words = f"Left out of the grid in Settings, so encoded as unseen: {listing(absent, 3)}."
        return [words] if absent else []


def _spread(census: Census, levels: Levels, training: Floats | None) -> Spread:
    at = np.flatnonzero(np.isfinite(census.means[:, 0]))
    if len(at) > MOST_BUBBLES:
        # The rare levels are the ones that smoothing moves, so they keep half of the chart.
        half = MOST_BUBBLES // 2
        rare = np.random.default_rng(0).choice(at[half:], half, replace=False)
        at = np.r_[at[:half], np.sort(rare)]
    if training is None:
        return Spread(at, None, None)
    codes = census.codes[at]
    rows = np.flatnonzero(np.isin(levels.codes, codes))
    by_level = pd.DataFrame(training[rows]).groupby(levels.codes[rows])
    return Spread(at, by_level.min().loc[codes].to_numpy(), by_level.max().loc[codes].to_numpy())


def busiest_outputs(values: Matrix, most: int) -> Ints:
    """At most `most` output columns, in their order: those that the first rows use."""
    if values.shape[1] <= most:
        return np.arange(values.shape[1])
    used = values.indices[values.data != 0] if sparse.issparse(values) else np.nonzero(values)[1]
    return np.sort(pd.unique(used)[:most]) if len(used) else np.arange(most)

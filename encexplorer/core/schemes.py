"""Leakage schemes: which rows may feed the value of each training row."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.folds import (
    Folds,
    contiguous_folds,
    make_folds,
    make_steps,
    shuffled_inner_folds,
)
from encexplorer.core.row_sums import Arrivals, sums_of_others
from encexplorer.core.sample import Sample
from encexplorer.core.statistics import LevelStats, Quantity, minus


@dataclass(frozen=True)
class Portion:
    """Training rows that share their tables. Each row gets the mean of its entry in them.

    ``entries`` is None when the tables have one entry for each of the rows. Without a table,
    nothing may feed the rows and they get the neutral value.
    """

    rows: Ints | slice
    entries: Ints | None
    tables: Iterator[LevelStats]


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int = 5
    inner_folds: int = 10
    permutations: int = 1
    shuffle: bool = True

    def portions(self, whole: LevelStats, own_levels_only: bool = False) -> Iterator[Portion]:
        """Cover every training row once. ``whole`` holds the statistics of all rows.

        With ``own_levels_only``, tables may leave out the levels that their rows do not have.
        """
        sample = whole.sample
        if self.name == "in_sample":
            yield Portion(slice(None), whole.codes, iter([whole]))
        elif self.name == "kfold":
            yield from _kfold(whole, self._folds(sample))
        elif self.name == "nested":
            yield from _Nested(self, whole, self._folds(sample), own_levels_only).portions()
        elif self._arrives_in_steps(sample):
            sums = [partial(each.sums_before, whole.codes) for each in self._arrivals(sample)]
            yield Portion(slice(None), None, (_view(whole, each()) for each in sums))
        else:
            yield Portion(slice(None), None, iter([_view(whole, sums_of_others(whole))]))

    def feeding_rows(self, sample: Sample, row: int) -> list[Ints]:
        """The rows behind one training row's value: one array for each table that is averaged."""
        return [np.flatnonzero(mask) for mask in self.feeding_masks(sample, row)]

    def feeding_masks(self, sample: Sample, row: int) -> Iterable[Bools]:
        """The same as masks, made one at a time, since there can be hundreds."""
        units = np.arange(sample.size) if sample.groups is None else sample.groups
        if self.name == "in_sample":
            return [np.ones(sample.size, dtype=bool)]
        if self.name in ("kfold", "nested"):
            folds = self._folds(sample)
            fold = int(folds.of_row[row])
            outer = folds.feeding(fold)
            if self.name == "kfold" or not outer.any():
                return [outer]
            inner = self.inner_folds_of(sample, folds, fold)
            return (outer & (inner != left_out) for left_out in np.unique(inner[outer]))
        if self._arrives_in_steps(sample):
            steps = [each.steps for each in self._arrivals(sample)]
            return ((step < step[row]) & (units != units[row]) for step in steps)
        return [units != units[row]]

    def inner_folds_of(self, sample: Sample, folds: Folds, fold: int) -> Ints:
        """Each row's inner fold. It has a meaning only for the rows that feed ``fold``."""
        if self.shuffle:
            settings = (sample, self.folds, self.inner_folds)
            return sample.once(("inner", *settings[1:]), lambda: shuffled_inner_folds(*settings))
        feeding = np.flatnonzero(folds.feeding(fold))
        inner = np.zeros(sample.size, dtype=np.intp)
        inner[feeding] = contiguous_folds(sample.take(feeding), self.inner_folds)
        return inner

    def _folds(self, sample: Sample) -> Folds:
        settings = (self.folds, self.shuffle)
        return sample.once(("folds", *settings), lambda: make_folds(sample, *settings))

    def _arrives_in_steps(self, sample: Sample) -> bool:
        # With times, "all other rows" can only mean all earlier ones.
        return self.name == "ordered" or sample.times is not None

    def _arrivals(self, sample: Sample) -> list[Arrivals]:
        def compute() -> list[Arrivals]:
            return [Arrivals(make_steps(sample, self.shuffle, n), sample) for n in range(count)]

        count = self.permutations if self.shuffle and sample.times is None else 1
        return sample.once(("arrivals", self.shuffle, count), compute)


def _view(whole: LevelStats, sums: Any) -> LevelStats:
    # Constants stay those of all rows: a prior without the row would be an inverted leak.
    return LevelStats(whole.sample, whole.codes, sums, constants_from=whole)


def _with_rows(tables: Iterator[LevelStats]) -> Iterator[LevelStats]:
    return (table for table in tables if table.total_weight > 0)


def _kfold(whole: LevelStats, folds: Folds) -> Iterator[Portion]:
    count, levels = len(folds.feeds), len(whole.weight)
    cells = folds.of_row * levels + whole.codes

    @cache
    def by_fold(quantity: Quantity) -> Floats:
        return quantity.tally(cells, count * levels).reshape(count, levels, -1)

    def sums(fold: int, quantity: Quantity) -> Floats:
        # Adding the other folds, unlike subtracting this one, leaves no trace of its targets.
        return by_fold(quantity).sum(axis=0, where=folds.feeds[fold][:, None, None])

    for fold, rows in enumerate(folds.rows):
        stats = LevelStats(
            whole.sample, whole.codes, partial(sums, fold), partial(folds.feeding, fold)
        )
        yield Portion(rows, whole.codes[rows], _with_rows(iter([stats])))


class _Nested:
    """Hundreds of tables, each reached by subtraction from sums by inner fold and level."""

    def __init__(self, scheme: Scheme, whole: LevelStats, folds: Folds, narrow: bool) -> None:
        self.scheme, self.whole, self.folds, self.narrow = scheme, whole, folds, narrow
        self.sample, self.levels = whole.sample, len(whole.weight)
        self._of_all_rows: dict[tuple[Quantity, bool], Floats] = {}

    def portions(self) -> Iterator[Portion]:
        for fold, rows in enumerate(self.folds.rows):
            entries: Ints = self.whole.codes[rows]
            own: Ints | None = None
            if self.narrow:
                present = np.bincount(entries, minlength=self.levels) > 0
                own = np.flatnonzero(present)
                entries = (np.cumsum(present) - 1)[entries]
            yield Portion(rows, entries, _with_rows(self._tables(fold, own, entries)))

    def _tables(self, fold: int, own: Ints | None, entries: Ints) -> Iterator[LevelStats]:
        rows, codes = self.folds.rows[fold], self.whole.codes
        if not any(len(self.folds.rows[other]) for other in np.flatnonzero(self.folds.feeds[fold])):
            return
        inner = self.scheme.inner_folds_of(self.sample, self.folds, fold)
        count = self.scheme.inner_folds
        feeding = cache(partial(self.folds.feeding, fold))
        # Shuffled inner folds are the same for every outer fold, so their sums can be reused.
        reusable = self.scheme.shuffle and self.sample.times is None

        def tally(quantity: Quantity, at: Any, bins: Ints | int, size: int) -> Floats:
            cells = inner[at] * size + bins
            return quantity.take(at).tally(cells, count * size).reshape(count, size, -1)

        @cache
        def by_inner_fold(quantity: Quantity, scope: str) -> Floats:
            """Sums over the feeding rows: ``overall``, by ``all`` levels or by ``own`` levels."""
            overall, kept = scope == "overall", own if scope == "own" else slice(None)
            size = 1 if overall else self.levels
            if not reusable:
                return tally(quantity, feeding(), 0 if overall else codes[feeding()], size)[:, kept]
            if (quantity, overall) not in self._of_all_rows:
                everyone = tally(quantity, slice(None), 0 if overall else codes, size)
                self._of_all_rows[quantity, overall] = everyone
            everyone = self._of_all_rows[quantity, overall]
            if scope == "own" and own is not None:
                everyone = everyone.take(own, axis=1)
            bins = 0 if overall else entries if scope == "own" else codes[rows]
            return everyone - tally(quantity, rows, bins, everyone.shape[1])

        @cache
        def without_each(quantity: Quantity, scope: str) -> Floats:
            parts = by_inner_fold(quantity, scope)
            total = parts.sum(axis=0)
            return total - parts if self.sample.weights is None else minus(total, parts)

        def table(left_out: int) -> LevelStats:
            def sums(scope: str, quantity: Quantity) -> Floats:
                return without_each(quantity, scope)[left_out]

            full = LevelStats(
                self.sample,
                codes,
                partial(sums, "all"),
                lambda: feeding() & (inner != left_out),
                sum_overall=lambda quantity: sums("overall", quantity)[0],
            )
            return full if own is None else _view(full, partial(sums, "own"))

        yield from map(table, np.flatnonzero(by_inner_fold(_ROWS, "overall").ravel()).tolist())


_ROWS = Quantity(None)

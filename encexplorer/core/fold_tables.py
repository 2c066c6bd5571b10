"""The statistics of each fold's feeding rows, from a few passes over the table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.folds import Folds
from encexplorer.core.statistics import LevelStats, LevelSummary, Quantity, minus, target_weights

_ROWS = Quantity(None)


@dataclass(frozen=True)
class Holdout:
    """``size`` entries that share their tables. Each gets the mean of its values in them.

    Without a table, nothing may feed the entries and they get the neutral value.
    """

    size: int
    tables: Iterable[LevelStats]
    kept: Ints | None = None  # which entries of the tables, where not all


@dataclass(frozen=True)
class Tables:
    """With the holdouts laid end to end, row i has entry ``entries[i]``, or i if that is None."""

    entries: Ints | None
    holdouts: Iterable[Holdout]


def kfold_tables(whole: LevelStats, folds: Folds) -> Tables:
    count, levels = len(folds.feeds), len(whole.weight)
    cells = _cells(folds.of_row, whole.codes, levels)
    fed = cells if folds.of_outcome is None else _cells(folds.of_outcome, whole.codes, levels)
    by_fold = cache(partial(_tally, fed, count, levels))

    def sums(fold: int, quantity: Quantity) -> Floats:
        # Adding the other folds, unlike subtracting this one, leaves no trace of its targets.
        return by_fold(quantity).sum(axis=0, where=folds.feeds[fold][:, None, None])

    def holdout(fold: int) -> Holdout:
        feeding = partial(folds.feeding, fold)
        table = LevelStats(whole.observations, whole.codes, partial(sums, fold), feeding)
        return Holdout(levels, _with_rows([table]))

    return Tables(cells, map(holdout, range(count)))


class NestedTables:
    """Hundreds of tables, each reached by subtraction from sums by inner fold and level.

    ``inner_of(fold)`` gives each row's inner fold. It is ``reusable`` when that is the same for
    every outer fold and all other folds feed it, so that no fold needs a pass of its own.
    """

    def __init__(
        self,
        whole: LevelStats,
        folds: Folds,
        inner_of: Callable[[int], Ints],
        inner_count: int,
        reusable: bool,
    ) -> None:
        self.observations, self.codes, self.folds = whole.observations, whole.codes, folds
        self.inner_of, self.count, self.reusable = inner_of, inner_count, reusable
        self.levels = len(whole.weight)
        # An entry is a level that an outer fold holds.
        cells = _cells(folds.of_row, self.codes, self.levels)
        held = np.zeros(len(folds.feeds) * self.levels, dtype=bool)
        held[cells] = True
        self.entries = (np.cumsum(held) - 1).take(cells)
        self.own = [np.flatnonzero(fold) for fold in held.reshape(-1, self.levels)]
        self.starts = np.cumsum([0, *map(len, self.own)])
        self._tallies: dict[Quantity, tuple[Floats, Floats]] = {}
        self._summaries: dict[LevelSummary, list[Floats]] = {}

    def tables(self, own_levels_only: bool) -> Tables:
        def holdout(fold: int) -> Holdout:
            own = self.own[fold]
            tables = _with_rows(self._tables_of(fold, own_levels_only))
            return Holdout(len(own), tables, None if own_levels_only else own)

        return Tables(self.entries, map(holdout, range(len(self.own))))

    def _tables_of(self, fold: int, own_levels_only: bool) -> Iterator[LevelStats]:
        feeding = cache(partial(self.folds.feeding, fold))
        if not feeding().any():
            return
        inner = self.inner_of(fold)

        @cache
        def by_inner_fold(scope: str, quantity: Quantity) -> Floats:
            """Sums over the feeding rows: ``overall``, by ``all`` levels or by ``own`` levels.

            ``with own rows`` is as ``own``, but before the fold itself is taken out.
            """
            if self.reusable:
                return self._less_own_fold(fold, scope, quantity)
            if scope == "overall":
                return by_inner_fold("all", quantity).sum(axis=1, keepdims=True)
            if scope == "own":
                return by_inner_fold("all", quantity).take(self.own[fold], axis=1)
            rows = np.flatnonzero(feeding())
            cells = _cells(inner[rows], self.codes[rows], self.levels)
            return _tally(cells, self.count, self.levels, quantity.take(rows))

        @cache
        def without_each(scope: str, quantity: Quantity) -> Floats:
            return self._without_each(by_inner_fold(scope, quantity))

        def table(left_out: int) -> LevelStats:
            def sums(scope: str, quantity: Quantity) -> Floats:
                return without_each(scope, quantity)[left_out]

            def add_up(summary: LevelSummary) -> Floats:
                """Taking the fold out changes only its own levels, which are far fewer."""
                before = summary(self._stats(partial(sums, "with own rows")))
                after = summary(self._stats(partial(sums, "own")))
                return self._summary_of_all_folds(summary, left_out) - before + after

            full = LevelStats(
                self.observations,
                self.codes,
                partial(sums, "all"),
                lambda: feeding() & (inner != left_out),
                sum_overall=lambda quantity: sums("overall", quantity)[0],
                add_up=add_up if self.reusable and own_levels_only else None,
            )
            return full.view(partial(sums, "own")) if own_levels_only else full

        yield from map(table, np.flatnonzero(by_inner_fold("overall", _ROWS).ravel()).tolist())

    def _less_own_fold(self, fold: int, scope: str, quantity: Quantity) -> Floats:
        if scope == "overall":
            by_fold = self.observations.once(
                (self.folds, self.count, quantity),
                lambda: self._by_inner_fold(self.folds.of_row, len(self.own), quantity),
            )
            return np.delete(by_fold, fold, axis=1).sum(axis=1, keepdims=True)
        by_level, by_entry = self._tallied(quantity)
        own = self.own[fold]
        rest = by_level.take(own, axis=1)
        if scope == "with own rows":
            return rest
        rest -= by_entry[:, self.starts[fold] : self.starts[fold + 1]]
        if scope == "own":
            return rest
        by_level = by_level.copy()
        by_level[:, own] = rest
        return by_level

    def _tallied(self, quantity: Quantity) -> tuple[Floats, Floats]:
        if quantity not in self._tallies:
            self._tallies[quantity] = (
                self._by_inner_fold(self.codes, self.levels, quantity),
                self._by_inner_fold(self.entries, int(self.starts[-1]), quantity),
            )
        return self._tallies[quantity]

    def _without_each(self, parts: Floats) -> Floats:
        total = parts.sum(axis=0)
        return total - parts if target_weights(self.observations) is None else minus(total, parts)

    def _summary_of_all_folds(self, summary: LevelSummary, left_out: int) -> Floats:
        if summary not in self._summaries:
            sums = cache(lambda quantity: self._without_each(self._tallied(quantity)[0]))

            def table(inner: int) -> LevelStats:
                return self._stats(lambda quantity: sums(quantity)[inner])

            self._summaries[summary] = [summary(table(inner)) for inner in range(self.count)]
        return self._summaries[summary][left_out]

    def _stats(self, sums: Callable[[Quantity], Floats]) -> LevelStats:
        return LevelStats(self.observations, self.codes, sums)

    def _by_inner_fold(self, bins: Ints, size: int, quantity: Quantity) -> Floats:
        return _tally(_cells(self.inner_of(0), bins, size), self.count, size, quantity)


def _cells(fold: Ints, bins: Ints, size: int) -> Ints:
    cells = fold * size
    cells += bins
    return cells


def _tally(cells: Ints, folds: int, size: int, quantity: Quantity) -> Floats:
    return quantity.tally(cells, folds * size).reshape(folds, size, -1)


def _with_rows(tables: Iterable[LevelStats]) -> Iterator[LevelStats]:
    return (table for table in tables if table.total_weight > 0)

"""Sums that differ from row to row: over a level's other rows, or over its earlier rows."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.observations import Observations
from encexplorer.core.ordering import ranks
from encexplorer.core.statistics import LevelStats, Quantity, Sums, minus


def sums_of_others(whole: LevelStats) -> Sums:
    """Each row's level, less the row itself or, with groups, less the row's whole group."""
    codes, groups = whole.codes, whole.observations.groups
    cells = None if groups is None else _pairs(codes, groups)

    def sums(quantity: Quantity) -> Floats:
        totals = whole.sum(quantity).take(codes, axis=0)
        if cells is None:
            totals -= _by_row(quantity, len(codes))
        else:
            totals -= quantity.tally(cells, int(cells.max()) + 1)[cells]
        return totals

    return sums


class Arrivals:
    """Rows in the order of their steps. Rows of one step do not feed each other.

    A row feeds only the steps after its entry in ``held_until``, which by default is its own step.
    """

    def __init__(
        self, steps: Ints, observations: Observations, held_until: Ints | None = None
    ) -> None:
        self.steps, self.held_until = steps, steps if held_until is None else held_until
        self._tied = observations.groups is not None or observations.times is not None
        # A row that is held back arrives twice: first to be fed, and later to feed.
        self._visits = steps = steps if held_until is None else np.append(steps, held_until)
        self._order = np.argsort(steps, kind="stable") if self._tied else ranks(steps)
        self._places = ranks(self._order) if self._tied else steps
        # Without times a group arrives in one step, and so cannot feed itself.
        self._groups = None if observations.times is None else observations.groups
        self._in_order = cache(lambda quantity: quantity.take(self._order))

    @cached_property
    def totals_before(self) -> Sums:
        """As ``sums_before``, over all levels. Every column shares them."""
        return cache(self.sums_before(np.zeros_like(self.steps)))

    def sums_before(self, codes: Ints) -> Sums:
        """Each row's level, over the rows of earlier steps that are not in its own group."""
        of_level = self._running_sums(codes)
        if self._groups is None:
            return of_level
        of_own_group = self._running_sums(_pairs(codes, self._groups))
        return lambda quantity: minus(of_level(quantity), of_own_group(quantity))

    def _running_sums(self, codes: Ints) -> Sums:
        # A cell is the rows of one level in one step. Cells are numbered in order of arrival.
        rows = len(codes)
        codes = codes if len(self._visits) == rows else np.tile(codes, 2)
        level_of_cell, cell_of_row = codes[self._order], self._places
        if self._tied:
            cells = _pairs(level_of_cell, self._visits[self._order])
            cell_of_row = cells[self._places]
            level_of_cell = np.empty(int(cells.max()) + 1, dtype=np.intp)
            level_of_cell[cell_of_row] = codes
        levels = pd.Categorical.from_codes(level_of_cell, pd.RangeIndex(int(codes.max()) + 1))

        def sums(quantity: Quantity) -> Floats:
            if self._tied:
                own = quantity.tally(cell_of_row[-rows:], len(levels))
            else:
                own = _by_row(self._in_order(quantity), len(levels))
            running = pd.DataFrame(own, copy=False).groupby(levels, observed=False).cumsum()
            return (running.to_numpy() - own).take(cell_of_row[:rows], axis=0)

        return sums


class EarlierRows:
    """Weighted sums over the rows that each row may count, for a statistic without the target."""

    def __init__(self, codes: Ints, observations: Observations) -> None:
        def arrivals() -> Arrivals:
            assert observations.times is not None
            held_until = observations.steps_until_seen(outcomes=False)
            return Arrivals(observations.times, replace(observations, groups=None), held_until)

        self._arrivals, self._codes = observations.once("earlier rows", arrivals), codes
        self._weights = observations.weights

    def of_level(self, amounts: Floats | None = None) -> Floats:
        """Rows × 1. Without ``amounts``, each row counts as 1."""
        return self._arrivals.sums_before(self._codes)(self._weighted(amounts))

    def of_all_levels(self) -> Floats:
        return self._arrivals.sums_before(np.zeros_like(self._codes))(self._weighted(None))

    def _weighted(self, amounts: Floats | None) -> Quantity:
        if amounts is None or self._weights is None:
            return Quantity(self._weights if amounts is None else amounts)
        return Quantity(amounts * self._weights)


def _pairs(first: Ints, second: Ints) -> Ints:
    """Codes of the pairs, in order of first appearance."""
    return pd.factorize(first * (int(second.max()) + 1) + second)[0]


def _by_row(quantity: Quantity, rows: int) -> Floats:
    if quantity.columns is not None:
        return quantity.tally(np.arange(rows), rows)
    return np.ones((rows, 1)) if quantity.amounts is None else quantity.amounts[:, None]

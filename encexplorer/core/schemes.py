"""Leakage schemes: which rows may feed the value of each training row."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from encexplorer.core.arrays import Bools, Ints
from encexplorer.core.fold_tables import Holdout, NestedTables, Tables, kfold_tables
from encexplorer.core.folds import (
    Folds,
    contiguous_folds,
    make_folds,
    make_steps,
    shuffled_inner_folds,
)
from encexplorer.core.observations import Observations
from encexplorer.core.rebasing import RebasedStats, Rebasing
from encexplorer.core.row_sums import Arrivals, sums_of_others
from encexplorer.core.statistics import LevelStats

# Under the row-by-row schemes a count is dealt into as many turns as are quick to work with.
_TURNS_OF_A_COUNT, _MOST_PARTS = (20, 1000), 1_000_000


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int = 5
    inner_folds: int = 10
    permutations: int = 1
    shuffle: bool = True

    @property
    def has_folds(self) -> bool:
        return self.name in ("kfold", "nested")

    def rebases(self, observations: Observations) -> bool:
        """Whether the feeding rows can differ from the whole table by more than a fair draw."""
        if self.name == "in_sample":
            return False
        if observations.target and observations.target.is_rate and self.has_folds and self.shuffle:
            return True  # Claims are few and exposures uneven, so no draw of folds is fair.
        if observations.summed:
            return observations.summed.uneven
        if observations.groups is not None or observations.times is not None:
            return True
        weights = observations.weights
        if weights is None or not (self.has_folds and self.shuffle):
            return False
        return observations.once("uneven weights", lambda: bool(np.ptp(weights)))

    def is_literal(self, observations: Observations) -> bool:
        """Whether the user asked for a textbook's arithmetic, with whatever it gives away."""
        return not self.rebases(observations) and (self.name == "loo" or not self.shuffle)

    def is_starved(self, observations: Observations) -> bool:
        """Whether outcomes arrive so late that none of them feeds any row."""
        late = observations.steps_until_seen()
        if self.name == "in_sample" or late is None or observations.times is None:
            return False
        if not self.has_folds:
            return bool(late.min() >= observations.times.max())
        folds = self.folds_of(observations)
        return not folds.feeds[:, np.unique(np.asarray(folds.of_outcome))].any()

    def parts_of_a_count(self, rows: int) -> int:
        """Into how many each row of a table of counts is dealt."""
        return (
            self.folds if self.has_folds else int(np.clip(_MOST_PARTS // rows, *_TURNS_OF_A_COUNT))
        )

    def tables(self, whole: LevelStats, own_levels_only: bool = False) -> Tables:
        """The statistics behind every training row. ``whole`` holds those of all rows.

        With ``own_levels_only``, tables may leave out the levels that their rows do not have.
        """
        observations = whole.observations
        if self.name == "in_sample":
            return Tables(whole.codes, [Holdout(len(whole.weight), [whole])])
        if not self.has_folds:
            return Tables(None, [Holdout(observations.size, self._tables_by_row(whole))])
        folds = self.folds_of(observations)
        if self.name == "kfold":
            found = kfold_tables(whole, folds)
        else:
            inner = partial(self.inner_folds_of, observations, folds)
            reusable = self.shuffle and observations.times is None
            nested = NestedTables(whole, folds, inner, self.inner_folds, reusable)
            found = nested.tables(own_levels_only)
        if not self.rebases(observations):
            return found

        def rebased(holdout: Holdout) -> Holdout:
            tables = (RebasedStats(one, Rebasing.of_table(whole, one)) for one in holdout.tables)
            return replace(holdout, tables=tables)

        return replace(found, holdouts=map(rebased, found.holdouts))

    def _tables_by_row(self, whole: LevelStats) -> Iterable[LevelStats]:
        observations = whole.observations
        rebases = self.rebases(observations)
        if self._arrives_in_steps(observations):
            for each in self._arrivals(observations):
                raw = whole.view(each.sums_before(whole.codes))
                yield RebasedStats(raw, Rebasing(whole, each.totals_before)) if rebases else raw
        elif rebases:
            one_level = LevelStats.of_all_rows(np.zeros_like(whole.codes), 1, observations)
            rebasing = Rebasing(whole, cache(sums_of_others(one_level)))
            yield RebasedStats(whole.view(sums_of_others(whole)), rebasing)
        else:
            yield whole.view(sums_of_others(whole))

    def feeding_masks(self, observations: Observations, row: int) -> Iterable[Bools]:
        """The rows behind one training row's value: a mask for each table that is averaged."""
        units = np.arange(observations.size) if observations.groups is None else observations.groups
        if self.name == "in_sample":
            return [np.ones(observations.size, dtype=bool)]
        if self.has_folds:
            folds = self.folds_of(observations)
            fold = int(folds.of_row[row])
            outer = folds.feeding(fold)
            if self.name == "kfold" or not outer.any():
                return [outer]
            inner = self.inner_folds_of(observations, folds, fold)
            return (outer & (inner != left_out) for left_out in np.unique(inner[outer]))
        if self._arrives_in_steps(observations):
            arrivals = self._arrivals(observations)
            return ((one.held_until < one.steps[row]) & (units != units[row]) for one in arrivals)
        return [units != units[row]]

    def inner_folds_of(self, observations: Observations, folds: Folds, fold: int) -> Ints:
        """Each row's inner fold. It has a meaning only for the rows that feed ``fold``."""
        if self.shuffle:
            deal = partial(shuffled_inner_folds, observations, self.folds, self.inner_folds)
            return observations.once(("inner", self.folds, self.inner_folds), deal)
        feeding = np.flatnonzero(folds.feeding(fold))
        inner = np.zeros(observations.size, dtype=np.intp)
        inner[feeding] = contiguous_folds(observations.take(feeding), self.inner_folds)
        return inner

    def folds_of(self, observations: Observations) -> Folds:
        settings = (self.folds, self.shuffle)
        return observations.once(("folds", *settings), lambda: make_folds(observations, *settings))

    def _arrives_in_steps(self, observations: Observations) -> bool:
        # With times, "all other rows" can only mean all earlier ones.
        return self.name == "ordered" or observations.times is not None

    def _arrivals(self, observations: Observations) -> list[Arrivals]:
        def compute() -> list[Arrivals]:
            shuffles = (make_steps(observations, self.shuffle, n) for n in range(count))
            return [
                Arrivals(steps, observations, observations.steps_until_seen()) for steps in shuffles
            ]

        count = self.permutations if self.shuffle and observations.times is None else 1
        return observations.once(("arrivals", self.shuffle, count), compute)

"""Leakage schemes: which rows may feed the value of each training row."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from encexplorer.core.arrays import Bools, Ints
from encexplorer.core.fold_tables import NestedTables, Portion, Tables, kfold_tables
from encexplorer.core.folds import (
    Folds,
    contiguous_folds,
    make_folds,
    make_steps,
    shuffled_inner_folds,
)
from encexplorer.core.row_sums import Arrivals, sums_of_others
from encexplorer.core.sample import Sample
from encexplorer.core.statistics import LevelStats


@dataclass(frozen=True)
class Scheme:
    name: str
    folds: int = 5
    inner_folds: int = 10
    permutations: int = 1
    shuffle: bool = True

    def tables(self, whole: LevelStats, own_levels_only: bool = False) -> Tables:
        """The statistics behind every training row. ``whole`` holds those of all rows.

        With ``own_levels_only``, tables may leave out the levels that their rows do not have.
        """
        sample = whole.sample
        if self.name == "in_sample":
            return Tables(whole.codes, [Portion(len(whole.weight), [whole])])
        if self.name == "kfold":
            return kfold_tables(whole, self._folds(sample))
        if self.name == "nested":
            folds = self._folds(sample)
            inner = partial(self.inner_folds_of, sample, folds)
            reusable = self.shuffle and sample.times is None
            nested = NestedTables(whole, folds, inner, self.inner_folds, reusable)
            return nested.tables(own_levels_only)
        if self._arrives_in_steps(sample):
            sums = (each.sums_before(whole.codes) for each in self._arrivals(sample))
            return Tables(None, [Portion(sample.size, map(whole.view, sums))])
        return Tables(None, [Portion(sample.size, [whole.view(sums_of_others(whole))])])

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

"""Restating the rows that feed a value as if their overall rate were the whole table's.

Groups and periods differ in their rate, so the rows outside a fold have a low one just when the
fold has a high one. Level means pass that on, and so invert the target. Classes are therefore
weighted back to their shares in the whole table, and a numeric target is shifted back to its mean.
For a rate the exposure is scaled, so that the totals, which are the evidence, stay as observed.
"""

from dataclasses import dataclass
from functools import cache, partial
from math import comb

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.statistics import (
    LevelStats,
    Quantity,
    Sums,
    minus,
    target_power,
)

_ROUNDING_DUST = 1e-10  # as a share of the feeding rows


@dataclass(frozen=True, eq=False)
class Rebasing:
    """``feeding`` sums the feeding rows of all levels: once, or for each entry if they differ."""

    whole: LevelStats
    feeding: Sums

    @classmethod
    def of_table(cls, whole: LevelStats, table: LevelStats) -> "Rebasing":
        return cls(whole, cache(lambda quantity: table.total(quantity)[None]))

    @cached_property
    def shift(self) -> Floats:
        """What is added to a numeric target."""
        feeding_mean = _ratio(self._power(self.feeding, 1), self._power(self.feeding, 0))
        return self.whole.prior - self.whole.centre - feeding_mean

    @cached_property
    def exposure_scale(self) -> Floats:
        """What the exposure of a rate is multiplied by. It is 0 if no feeding row has a claim."""
        totals = self._power(self.feeding, 1)
        totals = np.where(totals > _ROUNDING_DUST * self.whole.power_total(1), totals, 0)
        return _ratio(totals, self._power(self.feeding, 0) * self.whole.prior)

    @cached_property
    def class_shares(self) -> tuple[Floats, Floats]:
        """Among the feeding rows, and in the whole table."""
        return _shares(self._by_class(self.feeding)), _shares(self._by_class(self._of_whole))

    @cached_property
    def class_weights(self) -> Floats:
        return balancing_weights(*self.class_shares)

    def sums(self, raw: Sums, quantity: Quantity) -> Floats:
        """What ``raw`` would give for the restated rows."""
        has_classes = bool(self.whole.target.classes)
        if quantity.power is None:  # Counts by any other sorting of the target, such as its bins.
            shares = _shares(self.feeding(quantity)), _shares(self._of_whole(quantity))
            counts = _reweighted(raw(quantity), balancing_weights(*shares), *shares)
            return _shares(counts) * self._power(partial(self.sums, raw), 0)
        if self.whole.target.is_rate:
            scale = self.exposure_scale
            restated = raw(quantity) * np.where(scale > 0, scale, 1) ** (1 - quantity.power)
            # Rows without any claim say nothing of how levels differ, so each gets the prior.
            at_prior = self._power(raw, 0) * self.whole.prior**quantity.power
            return np.where(scale > 0, restated, at_prior)
        if not has_classes:
            top = quantity.power
            return sum(
                (comb(top, k) * self.shift ** (top - k) * self._power(raw, k) for k in range(top)),
                start=raw(quantity),
            )
        counts = _reweighted(self._by_class(raw), self.class_weights, *self.class_shares)
        if quantity.power == 0:
            return counts.sum(axis=1, keepdims=True)
        return counts[:, 1:] if self.whole.target.task == "binary" else counts

    def _of_whole(self, quantity: Quantity) -> Floats:
        return self.whole.total(quantity)[None]

    def _power(self, sums: Sums, power: int) -> Floats:
        return sums(target_power(self.whole.observations, power))

    def _by_class(self, sums: Sums) -> Floats:
        events = self._power(sums, 1)
        if self.whole.target.task == "binary":
            events = np.hstack([minus(self._power(sums, 0), events), events])
        return np.maximum(events, 0)


class RebasedStats(LevelStats):
    """The statistics of the restated rows. Their prior is that of the whole table."""

    def __init__(self, raw: LevelStats, rebasing: Rebasing) -> None:
        self._raw, self.rebasing = raw, rebasing
        reference = raw.constants_from
        if reference is not None and reference is not rebasing.whole:
            reference = RebasedStats(reference, rebasing)
        totals = partial(rebasing.sums, lambda quantity: raw.total(quantity)[None])
        super().__init__(
            raw.observations,
            raw.codes,
            partial(rebasing.sums, raw.sum),
            raw.permitted_rows,
            reference,
            sum_overall=cache(lambda quantity: totals(quantity)[0]),
        )
        self.__dict__["prior"] = rebasing.whole.prior  # to the last digit, which a tree can see

    @property
    def raw(self) -> LevelStats:
        return self._raw

    @property
    def base(self) -> LevelStats:
        return self.rebasing.whole

    def rows(self) -> tuple[Ints, np.ndarray, Floats]:
        codes, values, weights = self.raw.rows()
        if self.reference is self.base:
            return codes, values, weights
        if self.target.classes:
            return codes, values, weights * self.rebasing.class_weights[0, values]
        return codes, values + self.rebasing.shift[0, 0], weights


def balancing_weights(found: Floats, wanted: Floats) -> Floats:
    """Each class's weight, which takes its share from ``found`` to ``wanted``.

    Uneven weights hold less evidence than even ones, so they add up to Kish's effective sample
    size. A class that the feeding rows lack gets the weight that ``_reweighted`` gives its share.
    """
    present = found > _ROUNDING_DUST
    lifts = np.divide(wanted, found, out=np.ones_like(found), where=present)
    return lifts / (wanted * lifts).sum(axis=1, keepdims=True)


def _reweighted(counts: Floats, weights: Floats, found: Floats, wanted: Floats) -> Floats:
    """Nothing is known of a class that the feeding rows lack, so each level gets its share."""
    lacking = found <= _ROUNDING_DUST
    if lacking.any():
        counts = np.where(lacking, wanted * counts.sum(axis=1, keepdims=True), counts)
    return counts * weights


def _shares(counts: Floats) -> Floats:
    return _ratio(counts, counts.sum(axis=1, keepdims=True))


def _ratio(part: Floats, total: Floats) -> Floats:
    return part / np.where(total > 0, total, 1)

"""What a supervised encoder may read: sums per level, over the rows that a scheme permits."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.caching import cached_property
from encexplorer.core.observations import NeedsRows, Observations
from encexplorer.core.target import Target


@dataclass(frozen=True, eq=False)
class Quantity:
    """An amount per row (None is 1) that is added to one of ``width`` columns."""

    amounts: Floats | None
    columns: Ints | None = None
    width: int = 1
    power: int | None = None  # of the target, where the amounts are one

    def take(self, rows: Ints) -> "Quantity":
        amounts = None if self.amounts is None else self.amounts[rows]
        columns = None if self.columns is None else self.columns[rows]
        return replace(self, amounts=amounts, columns=columns)

    def tally(self, bins: Ints, size: int) -> Floats:
        """Sums by bin: ``size`` × ``width``."""
        cells = bins if self.columns is None else bins * self.width + self.columns
        sums = np.bincount(cells, self.amounts, size * self.width)
        return sums.astype(float, copy=False).reshape(size, self.width)


#: Some rows' sums of a quantity, with one row for each entry.
Sums = Callable[[Quantity], Floats]


def counted_rows(observations: Observations) -> Quantity:
    """Rows by their weight alone. One without exposure counts for nothing."""
    exposure, weights = observations.known_target.exposure, observations.weights
    if exposure is None:
        return target_power(observations, 0)
    return observations.once(
        "counted rows", lambda: Quantity((exposure > 0) * (1.0 if weights is None else weights))
    )


def mean_exposure(observations: Observations) -> float:
    """Of the rows that have any. Exposure counts as rows in this unit, so its own drops out."""
    exposure = observations.known_target.exposure
    if exposure is None:
        return 1.0

    def compute() -> float:
        counted = counted_rows(observations).amounts
        assert counted is not None
        return float(exposure @ counted / counted.sum()) if counted.any() else 1.0

    return observations.once("mean exposure", compute)


def target_weights(observations: Observations) -> Floats | None:
    """What each row's target counts for in a mean: its weight, times its exposure in rows."""
    exposure, weights = observations.known_target.exposure, observations.weights
    if exposure is None:
        return weights
    return observations.once(
        "target weights",
        lambda: exposure / mean_exposure(observations) * (1.0 if weights is None else weights),
    )


def rate_sums(observations: Observations) -> tuple[Quantity, ...]:
    """Weight × (y, e, y², y·e, e²), for a total y over an exposure e in the user's unit.

    They give the scatter of the totals around any rate.
    """

    def compute() -> tuple[Quantity, ...]:
        if observations.summed and observations.summed.powers is not None:
            return tuple(map(Quantity, observations.summed.powers.T))
        y, e = observations.known_target.totals, observations.known_target.exposure
        assert e is not None
        weights = 1.0 if observations.weights is None else observations.weights
        return tuple(Quantity(weights * one) for one in (y, e, y * y, y * e, e * e))

    return observations.once("rate sums", compute)


def target_centre(observations: Observations) -> float:
    """Taken off a regression target before summing, or powers near 1e9 lose all precision."""
    target = observations.known_target
    if target.task != "regression":
        return 0.0
    if observations.summed:
        return observations.summed.centre
    return observations.once(
        "centre", lambda: float(np.average(target.values, weights=observations.weights))
    )


def target_power(observations: Observations, power: int) -> Quantity:
    """Weight × (centred target) ** power. A multiclass target is one indicator per class.

    A rate has the powers 0 and 1, and `rate_sums` for the rest.
    """
    target = observations.known_target
    if not target.is_numeric:
        power = min(power, 1)

    def compute() -> Quantity:
        weights = target_weights(observations)
        if power == 0:
            return Quantity(weights)
        if target.task == "multiclass":
            return Quantity(weights, target.values, len(target.classes))
        if observations.summed and observations.summed.powers is not None:
            return Quantity(observations.summed.powers[:, power - 1] / mean_exposure(observations))
        amounts = target.values - target_centre(observations)
        amounts = amounts if power == 1 else amounts**power
        return Quantity(amounts if weights is None else amounts * weights)

    return observations.once(("power", power), lambda: replace(compute(), power=power))


def minus(total: Floats, part: Floats) -> Floats:
    """``total - part``, with rounding dust swept to 0 so that an emptied cell reads as empty."""
    rest = total - part
    rest[np.abs(rest) <= 1e-13 * np.abs(total)] = 0
    return rest


@dataclass(eq=False)
class LevelStats:
    """Lazy statistics with one row per entry, and one column per class or a single column.

    An entry is a level or, under the row-by-row schemes, one training row's view of its level.
    Constants such as the prior come from ``reference``, whose entries are always all the levels.
    """

    observations: Observations
    codes: Ints
    sum_by_entry: Sums
    permitted_rows: Callable[[], Any] = lambda: slice(None)
    constants_from: "LevelStats | None" = None
    sum_overall: Callable[[Quantity], Floats] | None = None  # a shortcut past the level sums
    add_up: Callable[["LevelSummary"], Floats] | None = None  # a shortcut for `over_levels`
    _sums: dict[Quantity, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def of_all_rows(cls, codes: Ints, levels: int, observations: Observations) -> "LevelStats":
        return cls(observations, codes, lambda quantity: quantity.tally(codes, levels))

    def view(self, sum_by_entry: Sums) -> "LevelStats":
        """Other entries with these constants: a prior without the row is an inverted leak."""
        return LevelStats(self.observations, self.codes, sum_by_entry, constants_from=self)

    @property
    def reference(self) -> "LevelStats":
        return self.constants_from or self

    @property
    def raw(self) -> "LevelStats":
        """Before any rebasing. Chance is judged from these, since their rows count as they are."""
        return self

    @property
    def base(self) -> "LevelStats":
        """The rows whose scale the values must have: the whole table, after a rebasing."""
        return self

    @property
    def target(self) -> Target:
        return self.observations.known_target

    @property
    def centre(self) -> float:
        return target_centre(self.observations)

    def sum(self, quantity: Quantity) -> Floats:
        if quantity not in self._sums:
            self._sums[quantity] = self.sum_by_entry(quantity)
        return self._sums[quantity]

    def total(self, quantity: Quantity) -> Floats:
        """The sum over all the reference's rows."""
        if self.reference.sum_overall:
            return self.reference.sum_overall(quantity)
        return self.reference.sum(quantity).sum(axis=0)

    def over_levels(self, summary: "LevelSummary") -> Floats:
        """Of the reference. A summary must be a sum of one term for each level."""
        reference = self.reference
        return reference.add_up(summary) if reference.add_up else summary(reference)

    def power_sum(self, power: int) -> Floats:
        return self.sum(target_power(self.observations, power))

    def power_total(self, power: int) -> Floats:
        return self.total(target_power(self.observations, power))

    @property
    def weight(self) -> Floats:
        return self.power_sum(0)

    @cached_property
    def total_weight(self) -> float:
        return float(self.power_total(0)[0])

    @cached_property
    def prior(self) -> Floats:
        return self.power_total(1) / self.total_weight + self.centre

    @cached_property
    def mean(self) -> Floats:
        return self.shrunk_mean(0)

    def shrunk_mean(self, rows: float | Floats) -> Floats:
        """The mean after adding ``rows`` imaginary rows at the prior."""
        means = self.power_sum(1) + rows * (self.prior - self.centre)
        means /= self.weight + rows
        return means + self.centre if self.centre else means

    @property
    def events(self) -> Floats:
        return self.power_sum(1)

    @cached_property
    def non_events(self) -> Floats:
        exact = self.observations.weights is None
        return self.weight - self.events if exact else minus(self.weight, self.events)

    @property
    def class_totals(self) -> tuple[Floats, Floats]:
        """All events and all non-events."""
        events = self.power_total(1)
        return events, minus(np.full_like(events, self.total_weight), events)

    def rows(self) -> tuple[Ints, np.ndarray, Floats]:
        """Codes, targets and weights of the reference's rows, for rules that sums cannot serve."""
        if self.observations.summed and not self.target.classes:
            raise NeedsRows
        rows = self.reference.permitted_rows()
        codes, values = self.codes[rows], self.target.values[rows]
        if (weights := target_weights(self.observations)) is None:
            return codes, values, np.ones(len(codes))
        weights = weights[rows]
        counted = weights > 0
        return codes[counted], values[counted], weights[counted]


LevelSummary = Callable[[LevelStats], Floats]

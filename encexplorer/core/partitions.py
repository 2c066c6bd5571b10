"""The best way to cut a run of sums into bins, under a trend.

A bin's worth depends on its own sums alone, so a dynamic programme finds the partition exactly.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.observations import Observations
from encexplorer.core.rates import deviance
from encexplorer.core.statistics import rate_sums
from encexplorer.core.target import NUMERIC_TASKS, RATE_TASKS

Trend: TypeAlias = Literal["ascending", "descending", "peak", "valley"]
TRENDS: tuple[Trend, ...] = ("ascending", "descending", "peak", "valley")

BEYOND_CHANCE = 3.84  # chi-squared at the 5% level
#: The settings that choose a trend, and the chi-squared that a turn must gain under each. The
#: second allows for the turn being the best of many places where it could have been.
CHOOSING = {"auto": BEYOND_CHANCE, "cautious": 12.0}
DUST = 1e-12
# The direction of each trend's last steps, and the trend that may come before them.
_STEPS: dict[str | None, tuple[int, str | None]] = {
    None: (0, None),
    "ascending": (1, None),
    "descending": (-1, None),
    "peak": (-1, "ascending"),
    "valley": (1, "descending"),
}


def trend_of(rates: Floats) -> Trend | None:
    """The simplest trend that these rates follow, or None if they turn more than once."""
    signs = np.sign(np.diff(rates))
    signs = signs[signs != 0]
    turns = np.count_nonzero(np.diff(signs))
    return None if turns > 1 else TRENDS[2 * turns + int(len(signs) > 0 and signs[0] < 0)]


@dataclass(frozen=True, eq=False)
class Criterion:
    """What a bin is worth: its part of the IV, or of the variance or the deviance explained.

    Sums have a first axis with the weight of each class, or with the weight and the weighted
    standard score of a regression target, or with the weight, the total and the expected total
    of a rate. ``amounts`` holds those for each row.
    """

    task: str
    amounts: Floats | None  # None where every row counts once for its class
    totals: Floats
    power: float = 0.0

    @classmethod
    def of(cls, observations: Observations) -> "Criterion":
        def compute() -> Criterion:
            target, weights = observations.known_target, observations.weights
            if weights is not None and (weights % 1).any():
                weights = weights / weights[weights > 0].mean()  # fractions have no scale
            if target.is_rate:
                return cls._of_rates(observations, weights)
            if not target.is_numeric:
                totals = np.bincount(target.values, weights, len(target.classes))
                return cls(target.task, weights, totals.astype(float))
            weights = np.ones(observations.size) if weights is None else weights
            total = weights.sum() or 1.0
            scores = target.values - weights @ target.values / total
            scores /= np.sqrt(weights @ scores**2 / total) or 1.0
            return cls(target.task, np.stack([weights, weights * scores]), np.array([total, 0.0]))

        return observations.once("binning criterion", compute)

    @classmethod
    def _of_rates(cls, observations: Observations, weights: Floats | None) -> "Criterion":
        """Totals are scaled so that worth is a share of their own scatter, as for regression."""
        target = observations.known_target
        assert target.exposure is not None
        totals, exposure, *products = (np.asarray(one.amounts) for one in rate_sums(observations))
        squares, crossed, exposure_squares = (one.sum() for one in products)
        rate = totals.sum() / (exposure.sum() or 1.0) or 1.0
        scatter = squares - 2 * rate * crossed + rate**2 * exposure_squares
        rows = (target.exposure > 0) * (1.0 if weights is None else weights)
        scale = scatter / totals.sum() * rows.sum() if scatter > DUST * squares > 0 else 1.0
        amounts = np.stack([rows, totals / scale, rate * exposure / scale])
        return cls(target.task, amounts, amounts.sum(axis=1), target.power)

    @property
    def is_numeric(self) -> bool:
        return self.task in NUMERIC_TASKS

    def weight(self, sums: Floats) -> Floats:
        return sums[0] if self.is_numeric else sums.sum(axis=0)

    def rate(self, sums: Floats) -> Floats:
        """What a trend is about. For a count or an amount, as a multiple of the overall rate."""
        if self.task in RATE_TASKS:
            return np.maximum(sums[1], 0) / np.maximum(sums[2], DUST * self.totals[2])
        return sums[1] / self.weight(sums)

    def worth(self, sums: Floats) -> Floats:
        weight, total = self.weight(sums), self.weight(self.totals)
        if self.task in RATE_TASKS:
            return sums[2] * deviance(np.maximum(self.rate(sums), 1e-300), 1.0, self.power)
        if self.task == "regression":
            return sums[1] ** 2 / weight / total
        if self.task == "binary":
            return _iv_terms(sums[1], sums[0], self.totals[1], self.totals[0])
        terms = np.zeros_like(weight)
        for own, whole in zip(sums, self.totals, strict=True):
            terms += whole / total * _iv_terms(own, weight - own, whole, total - whole)
        return terms

    def evidence(self, better: Any, worse: Any) -> Any:
        """A gain in worth as a chi-squared statistic: chance alone gives about 1 for each cut."""
        total = self.weight(self.totals)
        if self.is_numeric:
            return (better - worse) * total / np.maximum(1 - better, 1e-6)
        return (better - worse) * (total - self.totals @ self.totals / total) / 2


def _iv_terms(events: Floats, others: Floats, all_events: float, all_others: float) -> Floats:
    """As the WOE table has them: a bin with an empty cell gets half a row in both."""
    if not (all_events > 0 and all_others > 0):
        return np.zeros_like(events)
    added = 0.5 * ((events <= DUST * all_events) | (others <= DUST * all_others))
    woe = np.log((events + added) / (others + added) * (all_others / all_events))
    return np.maximum((events / all_events - others / all_others) * woe, 0)


@dataclass(frozen=True, eq=False)
class Partitions:
    """For each table of a batch: the points at which it is cut, what that is worth, and the trend
    that it was held to."""

    cuts: Bools
    worth: Floats
    trend: np.ndarray


def best_partitions(
    before: Floats, criterion: Criterion, max_bins: int, min_share: float, monotonic: str | None
) -> Partitions:
    """``before`` is sums × tables × points: the running sums at each point that may be cut."""
    programme = _Programme(before, criterion, max_bins, min_share)
    if monotonic not in CHOOSING:
        return programme.best(monotonic)
    found = [programme.best(trend) for trend in TRENDS]
    worth, tables = np.array([each.worth for each in found]), np.arange(before.shape[1])
    plain, turning = worth[:2].argmax(axis=0), worth[2:].argmax(axis=0) + 2
    # A peak can be a plain rise, so it never does worse: its turn must earn its place.
    gain = criterion.evidence(worth[turning, tables], worth[plain, tables])
    cuts = np.array([each.cuts for each in found])
    if monotonic == "cautious" and criterion.task == "binary":
        # IV makes much of a nearly pure bin.
        with_turn, without = (_chi_squared(before, cuts[at, tables]) for at in (turning, plain))
        gain = np.minimum(gain, with_turn - without)
    chosen = np.where(gain > CHOOSING[monotonic], turning, plain)
    return Partitions(cuts[chosen, tables], worth[chosen, tables], np.array(TRENDS)[chosen])


def _chi_squared(before: Floats, cuts: Bools) -> Floats:
    """Pearson's, of each table's bins against a binary target."""
    ends = np.maximum.accumulate(before * cuts, axis=2)  # the sums at the latest cut
    others, events = np.diff(np.concatenate([ends, before[:, :, -1:]], axis=2), axis=2)
    rate = events.sum(axis=1, keepdims=True) / np.maximum(before[:, :, -1:].sum(axis=0), DUST)
    rows = others + events
    return ((events - rate * rows) ** 2 / np.maximum(rows * rate * (1 - rate), DUST)).sum(axis=1)


class _Programme:
    """Its arrays have a cell ``[table, i, j]`` for the bin from point i to point j."""

    def __init__(
        self, before: Floats, criterion: Criterion, max_bins: int, min_share: float
    ) -> None:
        self.max_bins = max_bins
        sums = before[:, :, None, :] - before[:, :, :, None]
        weight = criterion.weight(sums)
        smallest = min_share * criterion.weight(criterion.totals) * (1 - DUST)
        allowed = (weight >= smallest) & (weight > 0)
        sums = sums.reshape(len(sums), -1).compress(allowed.ravel(), axis=1)
        self.worth, self.rate = np.full(weight.shape, -np.inf), np.zeros(weight.shape)
        self.worth[allowed] = criterion.worth(sums)
        self.worth[:, 0, -1] = np.maximum(self.worth[:, 0, -1], 0)  # one bin is always an answer
        self.rate[allowed] = criterion.rate(sums)
        self._layers: dict[str | None, list[Floats]] = {}
        self._rankings: dict[int, tuple[Ints, Ints]] = {}

    def best(self, trend: str | None) -> Partitions:
        worth = np.array([layer[:, :, -1].max(axis=1) for layer in self._solved(trend)])
        counts = (worth >= worth.max(axis=0) - DUST).argmax(axis=0)  # the fewest cuts that do
        cuts = np.zeros(self.worth.shape[:2], dtype=bool)
        for table, count in enumerate(counts.tolist()):
            cuts[table, self._trace(table, trend, count)] = True
        return Partitions(cuts, worth.max(axis=0), np.full(len(counts), trend))

    def _solved(self, trend: str | None) -> list[Floats]:
        """Layer k holds the most that k + 1 bins can be worth, if the last of them is this one."""
        if trend not in self._layers:
            direction, earlier = _STEPS[trend]
            before_turn = self._solved(earlier) if earlier else []
            layers = [np.full_like(self.worth, -np.inf)]
            layers[0][:, 0] = self.worth[:, 0]
            for count in range(1, min(self.max_bins, len(self.worth[0]) - 1)):
                layer = self.worth + self._best_before(layers[-1], direction)
                if count < len(before_turn):
                    np.maximum(layer, before_turn[count], out=layer)
                if layer.max() == -np.inf:
                    break
                layers.append(layer)
            self._layers[trend] = layers
        return self._layers[trend]

    def _best_before(self, layer: Floats, direction: int) -> Floats:
        """The best cell of the layer among the bins that may come just before each bin."""
        if not direction:
            return layer.max(axis=1)[:, :, None]
        if direction not in self._rankings:
            self._rankings[direction] = _rank_by_rate(direction * self.rate)
        ending_there, places = self._rankings[direction]
        return np.maximum.accumulate(layer.take(ending_there), axis=2).take(places)

    def _trace(self, table: int, trend: str | None, count: int) -> list[int]:
        rate, end, cuts = self.rate[table], -1, []
        start = int(self._solved(trend)[count][table, :, end].argmax())
        for k in range(count, 0, -1):
            cuts.append(start)
            earlier, cell = _STEPS[trend][1], (table, start, end)
            if earlier and k < len(before_turn := self._solved(earlier)):
                trend = trend if before_turn[k][cell] < self._solved(trend)[k][cell] else earlier
            options = self._solved(trend)[k - 1][table, :, start]
            if direction := _STEPS[trend][0]:
                follows = direction * rate[:, start] <= direction * rate[start, end] - DUST
                options = np.where(follows, options, -np.inf)
            start, end = int(options.argmax()), start
        return cuts


def _rank_by_rate(rate: Floats) -> tuple[Ints, Ints]:
    """Queue up, at each point, the bins that end there and those that start there, by rate.

    A bin may follow whatever stands before it in its queue, so one running maximum serves them
    all. Gives each queue as flat positions of the bins that end at its point (a bin that starts
    there reads as one that runs backwards, which is worth -inf), and each bin's flat place.
    """
    tables, size = len(rate), rate.shape[-1]
    points = np.arange(size)
    queue = np.where(points[:, None] < points, rate - DUST, rate.swapaxes(1, 2)).argsort(axis=2)
    first_cell = np.arange(tables)[:, None, None] * size**2
    places = np.empty(rate.size, dtype=np.intp)
    places[(first_cell + points[:, None] * size + queue).ravel()] = np.arange(rate.size)
    return first_cell + queue * size + points[:, None], places.reshape(rate.shape)

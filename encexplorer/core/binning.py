"""The edges that cut a numeric column into the bins that say most about the target.

A bin is a run of neighbouring values, and its worth depends on its own sums alone, so a dynamic
programme finds the best partition exactly. A column with many distinct values is first cut into a
grid of round numbers, which is then made finer around the chosen edges for as long as that pays.
"""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.observations import Observations
from encexplorer.errors import EncexplorerError

Trend: TypeAlias = Literal["ascending", "descending", "peak", "valley"]
TRENDS: tuple[Trend, ...] = ("ascending", "descending", "peak", "valley")

EXACT_UP_TO = 128  # distinct values; with more, the search starts from a grid
_GRID_CELLS = 96
_FINER_CELLS = 8  # into which the two cells beside an edge are cut
_MOST_REFINEMENTS, _MOST_REFINED_CUTS = 12, 20  # The work grows with the cube of the cuts.
_PRICE_OF_ROUND_EDGES = 0.002  # the share of the criterion that they may cost
_BEYOND_CHANCE = 3.84  # chi-squared at the 5% level
#: The settings that choose a trend, and the chi-squared that a turn must gain under each. The
#: second allows for the turn being the best of many places where it could have been.
CHOOSING = {"auto": _BEYOND_CHANCE, "cautious": 12.0}
_DUST = 1e-12
# The direction of each trend's last steps, and the trend that may come before them.
_STEPS: dict[str | None, tuple[int, str | None]] = {
    None: (0, None),
    "ascending": (1, None),
    "descending": (-1, None),
    "peak": (-1, "ascending"),
    "valley": (1, "descending"),
}


def optimal_edges(
    values: Floats,
    observations: Observations,
    max_bins: int,
    min_share: float,
    monotonic: str | None,
) -> tuple[float, ...]:
    """The lower edge of every bin but the first.

    ``values`` is NaN in the rows that have a bin of their own. Those rows still count in the
    totals, and so in ``min_share``.
    """
    criterion = Criterion.of(observations)
    if criterion.task == "multiclass" and monotonic is not None:
        if monotonic not in CHOOSING:
            raise EncexplorerError(
                f"Bins cannot be {monotonic!r} for a multiclass target, which has no single event "
                "rate. Leave monotonic at 'auto', or set it to None."
            )
        monotonic = None
    column = _SortedColumn(values, observations, criterion)
    if len(column.distinct) < 2:
        return ()

    def solve(grid: Ints, trend: str | None) -> tuple[Ints, float, str | None]:
        before = column.sums_before(grid)[:, None]
        found = best_partitions(before, criterion, max_bins, min_share, trend)
        return grid[found.cuts[0]], float(found.worth[0]), found.trend[0]

    exact = len(column.distinct) <= EXACT_UP_TO
    grid = np.arange(len(column.distinct) + 1) if exact else column.first_grid(_GRID_CELLS)
    cuts, worth, trend = solve(grid, monotonic)
    for _ in range(0 if exact else _MOST_REFINEMENTS):
        if not 0 < len(cuts) <= _MOST_REFINED_CUTS:
            break
        grid = column.finer_grid(grid, cuts)
        finer_cuts, more, _ = solve(grid, trend)
        slight = more <= worth * (1 + _PRICE_OF_ROUND_EDGES) + _DUST
        if slight and criterion.evidence(more, worth) <= _BEYOND_CHANCE * len(cuts):
            break
        cuts, worth = finer_cuts, more
    return column.edges_at(cuts)


def quantile_edges(values: Floats, weights: Floats | None, bins: int) -> tuple[float, ...]:
    """Edges that make bins of about equal weight. Equal values stay together."""
    counted = np.isfinite(values) if weights is None else np.isfinite(values) & (weights > 0)
    if weights is None:
        distinct, sizes = np.unique(values[counted], return_counts=True)
    else:
        distinct, position = np.unique(values[counted], return_inverse=True)
        sizes = np.bincount(position, weights[counted])
    if len(distinct) < 2:
        return ()
    running = np.cumsum(sizes)
    starts = running.searchsorted(running[-1] * np.arange(1, bins) / bins, "right")
    # Where the lowest value fills a quantile, such as 0 in a column of debts, cut just above it.
    return tuple(distinct[np.unique(np.maximum(starts, 1))].tolist())


def grid_edges(values: Floats, observations: Observations, cells: int) -> tuple[float, ...]:
    """Round edges that make about this many cells, whatever the target."""
    column = _SortedColumn(values, observations, Criterion.of(observations))
    count = len(column.distinct)
    return column.edges_at(
        np.arange(1, count) if count <= cells else column.first_grid(cells)[1:-1]
    )


def roundest(above: Floats, up_to: Floats) -> Floats:
    """For each pair, the number with the fewest digits in ``(above, up_to]``."""
    with np.errstate(all="ignore"):
        size = np.ceil(np.log10(np.maximum(np.abs(above), np.abs(up_to))))
        power = size[:, None] - np.repeat(np.arange(1, 16), 2)
        multiple = np.tile([10.0, 5.0], 15)
        # One exact power of ten and one operation, so that 0.3 is the float that "0.3" reads as.
        up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
        middle = (above / 2 + up_to / 2)[:, None]
        nearest = np.floor(middle * down / up / multiple + 0.5) * multiple * up / down
    nearest = np.column_stack([nearest, up_to])
    inside = (nearest > above[:, None]) & (nearest <= up_to[:, None])
    return nearest[np.arange(len(above)), inside.argmax(axis=1)] + 0.0


def trend_of(rates: Floats) -> Trend | None:
    """The simplest trend that these rates follow, or None if they turn more than once."""
    signs = np.sign(np.diff(rates))
    signs = signs[signs != 0]
    turns = np.count_nonzero(np.diff(signs))
    return None if turns > 1 else TRENDS[2 * turns + int(len(signs) > 0 and signs[0] < 0)]


@dataclass(frozen=True, eq=False)
class Criterion:
    """What a bin is worth: its part of the IV, or for regression of the variance explained.

    Sums have a first axis with the weight of each class, or with the weight and the weighted
    standard score of a regression target. ``amounts`` holds those for each row.
    """

    task: str
    amounts: Floats | None  # None where every row counts once for its class
    totals: Floats

    @classmethod
    def of(cls, observations: Observations) -> "Criterion":
        def compute() -> Criterion:
            target, weights = observations.known_target, observations.weights
            if weights is not None and (weights % 1).any():
                weights = weights / weights[weights > 0].mean()  # fractions have no scale
            if target.task != "regression":
                totals = np.bincount(target.values, weights, len(target.classes))
                return cls(target.task, weights, totals.astype(float))
            weights = np.ones(observations.size) if weights is None else weights
            total = weights.sum() or 1.0
            scores = target.values - weights @ target.values / total
            scores /= np.sqrt(weights @ scores**2 / total) or 1.0
            return cls(target.task, np.stack([weights, weights * scores]), np.array([total, 0.0]))

        return observations.once("binning criterion", compute)

    def weight(self, sums: Floats) -> Floats:
        return sums[0] if self.task == "regression" else sums.sum(axis=0)

    def worth(self, sums: Floats) -> Floats:
        weight, total = self.weight(sums), self.weight(self.totals)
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
        if self.task == "regression":
            return (better - worse) * total / np.maximum(1 - better, 1e-6)
        return (better - worse) * (total - self.totals @ self.totals / total) / 2


def _iv_terms(events: Floats, others: Floats, all_events: float, all_others: float) -> Floats:
    """As the WOE table has them: a bin with an empty cell gets half a row in both."""
    if not (all_events > 0 and all_others > 0):
        return np.zeros_like(events)
    added = 0.5 * ((events <= _DUST * all_events) | (others <= _DUST * all_others))
    woe = np.log((events + added) / (others + added) * (all_others / all_events))
    return np.maximum((events / all_events - others / all_others) * woe, 0)


class _SortedColumn:
    """The distinct values in order. Cut ``i`` lies just below ``distinct[i]``."""

    def __init__(self, values: Floats, observations: Observations, criterion: Criterion) -> None:
        known = ~np.isnan(values)
        if observations.weights is not None:
            known &= observations.weights > 0
        classes = observations.known_target.values
        self._running: Floats | None = None
        if criterion.amounts is None:
            # Sorting values is several times faster than sorting rows.
            others = range(1, len(criterion.totals))
            self._by_class = [np.sort(values.compress(known & (classes == k))) for k in others]
            ordered = np.sort(values)[: np.count_nonzero(known)]
        else:
            rows = np.flatnonzero(known)
            rows = rows[np.argsort(values[rows])]
            ordered, amounts = values[rows], criterion.amounts[..., rows]
        starts = np.flatnonzero(_starts_a_value(ordered))
        self.distinct = ordered[starts]
        self._rows_before = np.append(starts, len(ordered))
        self._weights = np.diff(self._rows_before)
        if len(starts) and np.isinf(self.distinct[0]):
            self.distinct[0] = ordered[np.isfinite(ordered).argmax()]
        if criterion.amounts is not None and len(starts):
            if criterion.task == "regression":
                sums = np.add.reduceat(amounts, starts, axis=1)
            else:
                own = (amounts * (classes[rows] == k) for k in range(len(criterion.totals)))
                sums = np.stack([np.add.reduceat(each, starts) for each in own])
            self._weights = criterion.weight(sums)
            self._running = np.pad(np.cumsum(sums, axis=1), ((0, 0), (1, 0)))

    def sums_before(self, grid: Ints) -> Floats:
        """The sums of the rows below each cut. A grid starts and ends with the column."""
        if self._running is not None:
            return self._running[:, grid]
        inner = self.distinct[grid[1:-1]]
        sums = np.array([[0, *each.searchsorted(inner), len(each)] for each in self._by_class])
        return np.vstack([self._rows_before[grid] - sums.sum(axis=0), sums]).astype(float)

    def edges_at(self, cuts: Ints) -> tuple[float, ...]:
        return tuple(roundest(self.distinct[cuts - 1], self.distinct[cuts]).tolist())

    def first_grid(self, cells: int) -> Ints:
        # A value that fills many quantiles, such as 0 in a column of debts, would use up the grid.
        # It counts for one cell, and gets a cut on either side.
        cell = self._weights.sum() / cells
        running = np.cumsum(np.minimum(self._weights, cell))
        marks = running.searchsorted(np.linspace(0, running[-1], cells + 1)[:-1])
        marks = np.unique(np.append(marks, len(running) - 1))
        heavy = np.flatnonzero(self._weights >= cell)
        return self._grid(self._round_cuts(marks[:-1], marks[1:]), heavy, heavy + 1)

    def finer_grid(self, grid: Ints, cuts: Ints) -> Ints:
        at = grid.searchsorted(cuts)
        marks = np.linspace(grid[at - 1], grid[at + 1] - 1, _FINER_CELLS + 1).astype(np.intp)
        between = self._round_cuts(marks[:-1].ravel(), marks[1:].ravel())
        return self._grid(between, grid[at - 1], cuts, grid[at + 1])

    def _round_cuts(self, above: Ints, up_to: Ints) -> Ints:
        return self.distinct.searchsorted(roundest(self.distinct[above], self.distinct[up_to]))

    def _grid(self, *cuts: Ints) -> Ints:
        return np.unique(np.concatenate([[0, len(self.distinct)], *cuts]))


def _starts_a_value(ordered: Floats) -> Bools:
    """An infinity goes with the nearest finite value, so that every edge is finite."""
    starts = np.ones(len(ordered), dtype=bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    for joined in (ordered.searchsorted(-np.inf, "right"), ordered.searchsorted(np.inf)):
        if 0 < joined < len(ordered):
            starts[joined] = False
    return starts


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
    if (
        monotonic == "cautious" and criterion.task == "binary"
    ):  # IV makes much of a nearly pure bin.
        with_turn, without = (_chi_squared(before, cuts[at, tables]) for at in (turning, plain))
        gain = np.minimum(gain, with_turn - without)
    chosen = np.where(gain > CHOOSING[monotonic], turning, plain)
    return Partitions(cuts[chosen, tables], worth[chosen, tables], np.array(TRENDS)[chosen])


def _chi_squared(before: Floats, cuts: Bools) -> Floats:
    """Pearson's, of each table's bins against a binary target."""
    ends = np.maximum.accumulate(before * cuts, axis=2)  # the sums at the latest cut
    others, events = np.diff(np.concatenate([ends, before[:, :, -1:]], axis=2), axis=2)
    rate = events.sum(axis=1, keepdims=True) / np.maximum(before[:, :, -1:].sum(axis=0), _DUST)
    rows = others + events
    return ((events - rate * rows) ** 2 / np.maximum(rows * rate * (1 - rate), _DUST)).sum(axis=1)


class _Programme:
    """Its arrays have a cell ``[table, i, j]`` for the bin from point i to point j."""

    def __init__(
        self, before: Floats, criterion: Criterion, max_bins: int, min_share: float
    ) -> None:
        self.max_bins = max_bins
        sums = before[:, :, None, :] - before[:, :, :, None]
        weight = criterion.weight(sums)
        smallest = min_share * criterion.weight(criterion.totals) * (1 - _DUST)
        allowed = (weight >= smallest) & (weight > 0)
        sums = sums.reshape(len(sums), -1).compress(allowed.ravel(), axis=1)
        self.worth, self.rate = np.full(weight.shape, -np.inf), np.zeros(weight.shape)
        self.worth[allowed] = criterion.worth(sums)
        self.worth[:, 0, -1] = np.maximum(self.worth[:, 0, -1], 0)  # one bin is always an answer
        self.rate[allowed] = sums[1] / weight[allowed]
        self._layers: dict[str | None, list[Floats]] = {}
        self._rankings: dict[int, tuple[Ints, Ints]] = {}

    def best(self, trend: str | None) -> Partitions:
        worth = np.array([layer[:, :, -1].max(axis=1) for layer in self._solved(trend)])
        counts = (worth >= worth.max(axis=0) - _DUST).argmax(axis=0)  # the fewest cuts that do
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
                follows = direction * rate[:, start] <= direction * rate[start, end] - _DUST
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
    queue = np.where(points[:, None] < points, rate - _DUST, rate.swapaxes(1, 2)).argsort(axis=2)
    first_cell = np.arange(tables)[:, None, None] * size**2
    places = np.empty(rate.size, dtype=np.intp)
    places[(first_cell + points[:, None] * size + queue).ravel()] = np.arange(rate.size)
    return first_cell + queue * size + points[:, None], places.reshape(rate.shape)

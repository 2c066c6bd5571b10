"""The edges that cut a numeric column into the bins that say most about the target.

A column with many distinct values is first cut into a grid of round numbers, which is then made
finer around the chosen edges for as long as that pays.
"""

import numpy as np

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.intervals import quantile_positions
from encexplorer.core.observations import Observations
from encexplorer.core.partitions import BEYOND_CHANCE, CHOOSING, DUST, Criterion, best_partitions
from encexplorer.errors import EncexplorerError

EXACT_UP_TO = 128  # distinct values; with more, the search starts from a grid
_GRID_CELLS = 96
_FINER_CELLS = 8  # into which the two cells beside an edge are cut
_MOST_REFINEMENTS, _MOST_REFINED_CUTS = 12, 20  # The work grows with the cube of the cuts.
_PRICE_OF_ROUND_EDGES = 0.002  # the share of the criterion that they may cost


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
        slight = more <= worth * (1 + _PRICE_OF_ROUND_EDGES) + DUST
        if slight and criterion.evidence(more, worth) <= BEYOND_CHANCE * len(cuts):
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
    starts = quantile_positions(sizes, bins)
    # Where the lowest value fills a quantile, such as 0 in a column of debts, cut just above it.
    return tuple(distinct[np.unique(np.maximum(starts, 1))].tolist())


def grid_edges(values: Floats, observations: Observations, cells: int) -> tuple[float, ...]:
    """Round edges that make about this many cells, whatever the target."""
    column = _SortedColumn(values, observations, Criterion.of(observations))
    count = len(column.distinct)
    cuts = np.arange(1, count) if count <= cells else column.first_grid(cells)[1:-1]
    return column.edges_at(cuts)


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
            if criterion.is_numeric:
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
        inner = quantile_positions(np.minimum(self._weights, cell), cells, closed="right")
        marks = np.unique([0, *inner, len(self._weights) - 1])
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

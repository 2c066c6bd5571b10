"""The classes that a column is measured against, and how chance would have dealt them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtrit
from scipy.stats import random_table

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.caching import cached_property

FEWEST_DRAWS, MOST_DRAWS = 24, 200
_CELLS_PER_COLUMN = 200_000  # drawn as tables
_ROWS_PER_COLUMN = 2_000_000  # drawn as shuffles
_GROUPS_PER_STRATUM, _MOST_STRATA = 20, 50


@dataclass(frozen=True, eq=False)
class Outcome:
    """Each row's class, from 0 to ``width`` - 1: the target for IV, the side of a split for PSI.

    Weights enter every share. They add evidence only if ``counted``, when a row of weight 30
    stands for 30 independent rows. The rows of one group are one piece of evidence.
    """

    classes: Ints
    width: int = 2
    weights: Floats | None = None
    groups: Ints | None = None
    counted: bool = False
    seed: int = 0

    @property
    def independent(self) -> bool:
        return self.groups is None and (self.weights is None or self.counted)

    @cached_property
    def unit(self) -> float:
        """The weight of one row. Fractional weights have no scale, so their mean serves."""
        if self.weights is None or not (self.weights % 1).any():
            return 1.0
        return float(self.weights[self.weights > 0].mean())

    @cached_property
    def totals(self) -> Floats:
        return np.bincount(self.classes, self.weights, self.width).astype(float)

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.classes)) if self.weights is None else self.weights

    def take(self, rows: Ints) -> "Outcome":
        return replace(
            self,
            classes=self.classes[rows],
            weights=None if self.weights is None else self.weights[rows],
            groups=None if self.groups is None else self.groups[rows],
        )

    def one_versus_rest(self, event: int) -> "Outcome":
        return replace(self, classes=(self.classes == event).astype(np.intp), width=2)

    def table(self, codes: Ints, levels: int = 0) -> Floats:
        """Levels × classes: the weight of each pair."""
        return tally(codes, levels or int(codes.max()) + 1, self.classes, self.width, self.weights)

    @cached_property
    def shuffles(self) -> list[np.ndarray]:
        """The classes dealt afresh, for rows that are weighted or grouped. Columns share them."""
        classes = self.classes.astype(np.min_scalar_type(self.width))
        return [classes[rows] for rows in self._deal()]

    @cached_property
    def dealt_rows(self) -> list[np.ndarray]:
        """The same dealings, as the row whose target each row gets."""
        return [rows.astype(np.int32) for rows in self._deal()]

    def _deal(self) -> Iterator[Ints]:
        draws = _draws(_ROWS_PER_COLUMN, len(self.classes) * (self.width - 1))
        generator = _generator(self.seed)
        if self.groups is None:
            return (generator.permutation(len(self.classes)) for _ in range(draws))
        return _rows_of_other_groups(self.groups, draws, generator)


def _generator(seed: int) -> np.random.Generator:
    # Its own stream: a table simulated from the same seed must not be dealt to itself.
    return np.random.default_rng([seed, 0xC4A])


def random_tables(sizes: Ints, totals: Floats, seed: int, few: bool = False) -> Floats:
    """Draws × levels × classes, as shuffling independent rows would give, without the rows."""
    draws = _draws(_CELLS_PER_COLUMN, len(sizes) * len(totals))
    draws = draws // 3 if few else draws
    present = totals > 0
    tables = np.zeros((draws, len(sizes), len(totals)))
    if len(sizes) == 1:
        return tables + totals
    chance = random_table(sizes, totals[present].astype(np.int64), seed=_generator(seed))
    tables[..., present] = chance.rvs(draws)
    return tables


def tally(codes: Ints, levels: int, classes: Ints, width: int, weights: Floats | None) -> Floats:
    cells = np.bincount(codes * width + classes, weights, levels * width)
    return cells.reshape(levels, width).astype(float, copy=False)


def ceiling(draws: Floats, alarms: float | None = None) -> float:
    """What chance exceeds once in a hundred times, or with the smaller probability ``alarms``.

    So few draws do not reach that far, so the tail is that of a gamma curve fitted to them.
    """
    mean, spread, sigmas = draws.mean(), draws.std(), 2.6
    if alarms is not None and spread > 1e-12:
        skew = np.clip((((draws - mean) / spread) ** 3).mean(), 0.01, 3)
        skew = skew if len(draws) >= FEWEST_DRAWS else 0.01  # too few to show one
        normal = -stdtrit(len(draws) - 1, alarms)
        sigmas = 2 / skew * ((1 + skew * normal / 6 - skew**2 / 36) ** 3 - 1)  # Wilson-Hilferty
    return float(max(np.quantile(draws, 0.99), mean + sigmas * spread)) + 1e-9


def _draws(budget: int, cost: int) -> int:
    return min(max(budget // max(cost, 1), FEWEST_DRAWS), MOST_DRAWS)


def _rows_of_other_groups(
    groups: Ints, draws: int, generator: np.random.Generator
) -> Iterator[Ints]:
    """Each group takes the rows of another of about its size, so likeness within groups is kept."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    count = len(sizes)
    starts = np.cumsum(sizes) - sizes
    by_size = np.lexsort((generator.random(count), sizes))
    strata = np.array_split(by_size, min(max(count // _GROUPS_PER_STRATUM, 1), _MOST_STRATA))
    # Two unrelated orders, or a trend within the groups would survive the swap.
    giving, taking = (np.lexsort((generator.random(len(groups)), groups)) for _ in range(2))
    place = np.empty(len(groups))
    place[taking] = (np.arange(len(groups)) - np.repeat(starts, sizes)) / np.repeat(sizes, sizes)
    for _ in range(draws):
        donor = np.empty(count, dtype=np.intp)
        donor[by_size] = np.concatenate([generator.permutation(each) for each in strata])
        size = sizes[donor][groups]
        turned = ((place + generator.random(count)[groups]) * size).astype(np.intp) % size
        yield giving[starts[donor][groups] + turned]

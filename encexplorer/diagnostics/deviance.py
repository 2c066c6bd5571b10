"""A count or an amount by level: the rates with their intervals, and the deviance explained.

Counts are seldom as even as Poisson's, so chance is never taken from that formula. It comes from
shuffling the rows, or from their own scatter.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaincinv

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.observations import Observations
from encexplorer.core.rates import deviance
from encexplorer.core.row_sums import sums_of_others
from encexplorer.core.statistics import LevelStats, counted_rows, mean_exposure, target_power
from encexplorer.diagnostics.information import Estimate
from encexplorer.diagnostics.null_distribution import Outcome, ceiling
from encexplorer.encoders.relativities import relativity

_FALSE_ALARMS = 0.01
_TAIL = 0.025  # on each side of an interval
_FEW_CLAIMS = 10  # In the test against chance, a level that expects fewer counts for less.


def deviance_explained(codes: Ints, observations: Observations, outcome: Outcome) -> Estimate:
    """Of each row's rate, weighted by its exposure. ``outcome`` deals the same rows by chance.

    The held-out value predicts a row by the relativity of its level's other rows, or groups.
    """
    target, size = observations.known_target, int(codes.max(initial=0)) + 1
    exposure, totals = _amounts(observations)
    if not totals.any():
        return Estimate(0.0, 0.0, 0.0, False, measure="d2")
    rate = totals.sum() / exposure.sum()
    exposed = exposure > 0

    def left(predicted: Floats) -> float:
        found = deviance(target.values[exposed], predicted[exposed], target.power)
        return float(exposure[exposed] @ found)

    whole = left(np.full(len(codes), rate))
    if whole <= 0:
        return Estimate(0.0, 0.0, 0.0, False, measure="d2")
    stats = LevelStats.of_all_rows(codes, size, observations)
    others = relativity(stats.view(sums_of_others(stats)), "auto").values[:, 0]
    held_out = 1 - left(rate * np.exp(others)) / whole

    cells, level_of_cell = _cells(codes, size, observations.groups)
    residuals = totals - rate * exposure
    damping = _FEW_CLAIMS * (residuals @ residuals) / totals.sum() / rate

    def scores(rows: Ints | slice) -> tuple[float, float]:
        """The share explained in sample, and how far the residuals of a level's cells agree."""
        own = residuals[rows] if cells is None else np.bincount(cells, residuals[rows])
        excess, squares = (np.bincount(level_of_cell, one, size) for one in (own, own**2))
        sizes = np.bincount(codes, exposure[rows], size)
        agreeing = ((excess**2 - squares) / (sizes + damping)).sum()
        sizes, excess = sizes[sizes > 0], excess[sizes > 0]
        rates = np.maximum(rate + excess / sizes, 1e-300)
        return float(sizes @ deviance(rates, rate, target.power)) / whole, agreeing / whole

    textbook, agreeing = scores(slice(None))
    floors, chances = np.array(list(map(scores, outcome.dealt_rows))).T
    spread = chances.std() or 1.0  # so that no unit decides what `ceiling` takes for rounding
    significant = bool(agreeing / spread > ceiling(chances / spread, _FALSE_ALARMS))
    noise, net = float(floors.mean()), max(held_out, 0.0)
    return Estimate(float(textbook), noise, net, significant, measure="d2")


def level_rates(codes: Ints, size: int, observations: Observations) -> pd.DataFrame:
    """Each level's rows, exposure and observed total, and its rate with a 95% interval.

    The interval is the exact one of a Poisson count, in claims of the size that would give the
    totals their scatter. For evenly scattered counts that size is 1.
    """
    unit = mean_exposure(observations)
    by_row = [amounts * unit for amounts in _amounts(observations)]
    exposure, observed = (np.bincount(codes, amounts, size) for amounts in by_row)
    known = np.where(exposure > 0, exposure, np.nan)
    rates = observed / known
    residuals = by_row[1] - by_row[0] * np.nan_to_num(rates)[codes]
    claim = _claim_sizes(codes, observed, residuals, observations)
    claims = observed / claim
    low = gammaincinv(np.maximum(claims, 1e-9), _TAIL).round(12)
    return pd.DataFrame(
        {
            "count": counted_rows(observations).tally(codes, size)[:, 0],
            "exposure": exposure,
            "observed": observed,
            "rate": rates,
            "low": low * claim / known,
            "high": gammaincinv(claims + 1, 1 - _TAIL) * claim / known,
            "relativity": rates * exposure.sum() / (observed.sum() or np.nan),
        }
    )


def _claim_sizes(
    codes: Ints, observed: Floats, residuals: Floats, observations: Observations
) -> Floats:
    """Each level's variance over its total: its own, or all levels' if that is more."""
    size, target = len(observed), observations.known_target
    cells, level_of_cell = _cells(codes, size, observations.groups)
    own = residuals if cells is None else np.bincount(cells, residuals)
    units = np.bincount(level_of_cell, minlength=size)
    several = (units > 1) & (observed > 0)
    variance = np.bincount(level_of_cell, own**2, size) * units / np.maximum(units - 1, 1)
    weights = np.ones(len(codes)) if observations.weights is None else observations.weights
    weighted = target.totals * weights
    if target.task == "poisson":
        least = weights @ weighted / (weighted.sum() or 1.0) or 1.0
    else:
        least = 0.0 if variance[several].any() else weighted @ weighted / (weighted.sum() or 1) or 1
    pooled = variance[several].sum() / observed[several].sum() if several.any() else 0.0
    return np.maximum(variance / np.where(several, observed, np.inf), max(pooled, least))


def _amounts(observations: Observations) -> tuple[Floats, Floats]:
    """Each row's weighted exposure and total, both over the mean exposure."""
    exposure, totals = (np.asarray(target_power(observations, power).amounts) for power in (0, 1))
    return exposure, totals


def _cells(codes: Ints, size: int, groups: Ints | None) -> tuple[Ints | None, Ints]:
    """Each row's cell, unless it is its own, and each cell's level. A cell is a group's rows in
    one level, which are one piece of evidence."""
    if groups is None:
        return None, codes
    cells, pairs = pd.factorize(groups * size + codes)
    return cells, pairs % size

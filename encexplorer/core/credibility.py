"""How far the rates of levels really differ, and how far single rows scatter around them.

These are moment estimates for Bühlmann and Straub's model. Theirs divides each row's squared
residual by its exposure, so that one claim on a policy of two days can decide it. These do not.
"""

from typing import NamedTuple

import numpy as np

from encexplorer.core.statistics import LevelStats, rate_sums

_FEW_CLAIMS = 10  # A level that expects fewer says less of how levels differ.
_DUST = 1e-9


class Credibility(NamedTuple):
    dispersion: float  # a total's variance over its mean, within a level: 1 for Poisson counts
    spread: float  # the variance of the levels' true relativities


def credibility(stats: LevelStats) -> Credibility:
    """From the rows that the constants come from, as they were before any rebasing."""
    whole = stats.raw.reference
    sums = np.hstack([whole.sum(quantity) for quantity in rate_sums(whole.observations)])
    observed, exposure, squares, crossed, exposure_squares = sums[sums[:, 1] > 0].T
    if observed.sum() <= 0:
        return Credibility(1.0, 0.0)
    rate, share = observed.sum() / exposure.sum(), exposure / exposure.sum()
    expected, own_rate = rate * exposure, observed / exposure
    within = squares - 2 * own_rate * crossed + own_rate**2 * exposure_squares
    scatter = squares - 2 * rate * crossed + rate**2 * exposure_squares
    freedom = 1 - exposure_squares / exposure**2
    used = freedom > _DUST

    # Each row's own residual is taken out, which leaves how far a level's rows agree.
    noise, with_itself = scatter, rate**2 * exposure_squares
    if within[used].sum() > _DUST * squares.sum():
        dispersion = within[used].sum() / (observed @ (freedom * used))
    else:  # No level has rows that differ, as in a table with one row for each.
        is_count = stats.target.task == "poisson"
        dispersion = 1.0 if is_count else max(scatter.sum(), _DUST * squares.sum()) / observed.sum()
        noise, with_itself, used = dispersion * expected, 0 * expected, exposure > 0
    weights = used / (expected + _FEW_CLAIMS * dispersion) ** 2
    found = weights @ ((observed - expected) ** 2 - noise * (1 - share))
    per_unit = weights @ (expected**2 * (1 - 2 * share + share @ share) - with_itself * (1 - share))
    can_tell = len(share) > 1 and per_unit > _DUST * (weights @ expected**2)
    return Credibility(float(dispersion), max(float(found / per_unit), 0.0) if can_tell else 0.0)

"""Whether one plan really scores above another on the same rows.

Three fold scores say little about a difference, but thousands of rows say a lot. A score's error
is, to first order, a sum of one term per row, so the difference of two plans has a standard error
that needs no refitting. For AUC this is DeLong's test. A group's rows count as one observation.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from encexplorer.comparison.intervals import CONFIDENCE, Interval
from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.observations import Observations


@dataclass(frozen=True)
class Gain:
    size: float
    error: float
    observations: int

    @property
    def interval(self) -> Interval:
        if self.observations < 2:
            return Interval(self.size, -np.inf, np.inf)
        reach = float(stdtrit(self.observations - 1, (1 + CONFIDENCE) / 2) * self.error)
        return Interval(self.size, self.size - reach, self.size + reach)


@dataclass(frozen=True, eq=False)
class Score:
    """AUC or R², with each observation's term in its error."""

    value: float
    terms: Floats

    def over(self, other: "Score") -> Gain:
        count = len(self.terms)
        variance = np.square(self.terms - other.terms).sum() * count / max(count - 1, 1)
        return Gain(self.value - other.value, float(np.sqrt(variance)), count)


def weights_of(observations: Observations) -> Floats:
    return np.ones(observations.size) if observations.weights is None else observations.weights


def by_observation(observations: Observations, rows: Ints, terms: Floats) -> Floats:
    """Add up the terms of the same row, or of the same group. Weightless rows are no evidence."""
    counted = weights_of(observations)[rows] > 0
    units = rows if observations.groups is None else observations.groups[rows]
    return np.bincount(np.unique(units[counted], return_inverse=True)[1], terms[counted])


def row_terms(observations: Observations, predictions: Floats) -> Floats:
    """Each row's weight times the derivative of the score by that weight."""
    truth, weights = observations.known_target.values, weights_of(observations)
    if observations.known_target.task == "regression":
        missed = weights * (truth - predictions) ** 2
        spread = weights * (truth - np.average(truth, weights=weights)) ** 2
        return (spread * missed.sum() / spread.sum() - missed) / spread.sum()
    if predictions.ndim == 1:
        return _auc_terms(truth == 1, predictions, weights)
    present = np.flatnonzero(np.bincount(truth, weights))
    return np.mean([_auc_terms(truth == k, predictions[:, k], weights) for k in present], axis=0)


def _auc_terms(is_event: Bools, scores: Floats, weights: Floats) -> Floats:
    rank = np.unique(scores, return_inverse=True)[1]
    events, others = (weights * side / weights[side].sum() for side in (is_event, ~is_event))

    def share_below(shares: Floats) -> Floats:
        tied = np.bincount(rank, shares)
        return (np.cumsum(tied) - tied / 2)[rank]

    pairs_won = np.where(is_event, share_below(others), 1 - share_below(events))
    return (events + others) * (pairs_won - (events * pairs_won).sum())

"""Logistic regression on WOE, with the coefficients drawn towards each other and not towards 0.

WOE is on the scale of log odds already, so on a small table equal coefficients are hard to beat.
A lone column keeps its exact log odds.
"""

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from encexplorer.core.arrays import Floats
from encexplorer.core.observations import Observations

# How far each coefficient is expected to lie from the common one, and that from 0, as variances.
_VARIANCES = (10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003)
_COMMON_VARIANCE = 100.0


def fit_coefficients(woe: list[Floats], observations: Observations) -> tuple[list[float], float]:
    """Each column's coefficient, and the intercept."""
    events, weights = observations.known_target.values, observations.weights
    if not woe:
        sizes = np.bincount(events, weights)
        return [], float(np.log(sizes[1] / sizes[0]))
    # Scaled so that they add up to the number of rows that they are worth as evidence.
    weights = (
        np.ones(len(events)) if weights is None else weights * weights.sum() / (weights @ weights)
    )
    design = np.column_stack([*woe, np.sum(woe, axis=0), np.ones(len(events))])

    def fit(variance: float, start: Floats) -> Floats:
        spreads = _penalties(variance, len(woe))[:-1] ** -0.5
        model = LogisticRegression(solver="newton-cholesky", tol=1e-6, warm_start=True)
        model.coef_, model.intercept_ = (start[:-1] / spreads)[None], start[-1:]
        model.fit(design[:, :-1] * spreads, events, weights)
        return np.append(model.coef_[0] * spreads, model.intercept_)

    loose = fit(_VARIANCES[0], np.zeros(design.shape[1]))
    variance = _best_variance(loose, design, events, weights)
    *own, common, intercept = fit(variance, loose).tolist()
    return [each + common for each in own], intercept


def _penalties(variance: float, columns: int) -> Floats:
    return np.array([*[1 / variance] * columns, 1 / _COMMON_VARIANCE, 0])


def _best_variance(found: Floats, design: Floats, events: Floats, weights: Floats) -> float:
    """By Akaike's criterion, with the log likelihood taken as a parabola around one fit."""
    rates = expit(design @ found)
    curvature = design.T @ (design * (weights * rates * (1 - rates))[:, None])
    pull = design.T @ (weights * (events - rates)) + curvature @ found

    def merit(variance: float) -> float:
        inverse = np.linalg.inv(curvature + np.diag(_penalties(variance, len(found) - 2)))
        best = inverse @ pull
        return float(best @ pull - best @ curvature @ best / 2 - np.sum(inverse * curvature))

    return max(_VARIANCES, key=merit)

"""A generalised linear model of a rate, which estimates how far to shrink each column.

The coefficients are random effects in groups, and each group's variance is estimated along with
them by Fellner and Schall's update. That takes the place of a search over penalties.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.special import logsumexp
from sklearn.utils.sparsefuncs import mean_variance_axis

from encexplorer.core.arrays import Floats, Ints, Matrix, to_dense
from encexplorer.core.observations import Observations
from encexplorer.core.statistics import target_weights
from encexplorer.models.base import Factor, Trained, graded_columns, unit_weights
from encexplorer.models.losses import LEAST_RATE, Loss
from encexplorer.predictors import PlainModel, Sum, Terms
from encexplorer.tasks import Signal, stop_if

TITLE = "Rating table"
_MOST_STEPS, _MOST_HALVINGS, _UPDATES_OF_A_STEP = 60, 30, 5
_MOST_INVERTED = 1_200  # effects; with more, the diagonal stands in for the inverse
_MOST_ORDERED = 200  # ranges; more are taken for levels
_DAMPING = 1e-9  # of a step, so that columns may repeat each other. It does not move the optimum.
# What a step may gain, in nats, where tuning starts, where it ends, and under a given penalty.
_NEAR, _SETTLED, _CONVERGED = 1.0, 0.05, 1e-13
# Without evidence, a group's effects have this size. That belief counts as part of one effect.
_USUAL_EFFECT, _TRUST = 0.05, 0.3
_TREND = 3.0  # from the first range to the last, in usual effects


def fit_glm(
    X: Matrix,
    observations: Observations,
    factors: Sequence[Factor],
    penalty: float | None,
    cancel: Signal | None,
) -> Trained:
    """Its predictions for these rows add up to their total. A penalty of None is estimated."""
    loss, _, _ = Loss.of(observations).standardised()
    numbers, centre, spread = _numbers(X, loss.weights[:, 0])
    marks = np.setdiff1d(np.arange(X.shape[1]), numbers)
    design = sparse.csr_matrix(X[:, marks])
    if len(numbers):
        scaled = np.nan_to_num((to_dense(X[:, numbers]) - centre[numbers]) / spread[numbers])
        design = sparse.hstack([sparse.csr_matrix(scaled), design], format="csr")
        design = design[:, np.argsort(np.concatenate([numbers, marks]))]
    if not factors:
        factors = [Factor(marks.tolist()), *(Factor([at]) for at in numbers)]
    coefficients = _coefficients(design, loss, _noise(observations, loss), factors, penalty, cancel)
    for outputs, _ in factors:
        coefficients[outputs] -= _average_level(
            design[:, outputs], coefficients[outputs], observations
        )
    importance = coefficients**2 * mean_variance_axis(design, 0)[1]
    terms = Terms.lines(np.arange(X.shape[1]), centre, coefficients / spread, np.zeros(X.shape[1]))
    relative = np.exp(design @ coefficients)
    balance = observed_over_expected(observations, relative)
    model = PlainModel((Sum(0.0, terms=terms),), "exp", TITLE).times(balance)
    return Trained(
        model, model.predict, lambda: relative * balance, lambda: importance, plain=lambda: model
    )


def observed_over_expected(observations: Observations, rates: Floats) -> float:
    weights, observed = target_weights(observations), observations.known_target.values
    assert weights is not None
    return float(weights @ observed / (weights @ rates)) or LEAST_RATE


def _average_level(marks: Matrix, coefficients: Floats, observations: Observations) -> float:
    """Of one-hot columns, the coefficient that an unseen level should have. Otherwise 0."""
    if not ((marks.data == 1).all() and (np.diff(marks.indptr) == 1).all()):
        return 0.0
    exposure = marks.T @ target_weights(observations)
    return float(logsumexp(coefficients, b=exposure / exposure.sum()))


def _numbers(X: Matrix, weights: Floats) -> tuple[Ints, Floats, Floats]:
    """The columns that are no indicators, and every column's centre and spread.

    Indicators stay as they are: scaling a rare one up would free it from the penalty.
    """
    numbers = graded_columns(X)
    centre, spread = np.zeros(X.shape[1]), np.ones(X.shape[1])
    for at, cells in zip(numbers, to_dense(X[:, numbers]).T, strict=True):
        if (known := ~np.isnan(cells) & (weights > 0)).any():
            cells, own = cells[known], weights[known]
            mean = np.average(cells, weights=own)
            if cells.min() == cells.max():
                centre[at] = cells[0]
                continue
            spread[at] = np.average((cells - mean) ** 2, weights=own) ** 0.5
            # Round, since a rating table states it.
            centre[at] = round(mean, 1 - int(np.floor(np.log10(spread[at]))))
    return numbers, centre, spread


def _noise(observations: Observations, loss: Loss) -> float:
    """The dispersion that Poisson counts would have under these weights. An amount's is unknown."""
    target, weights = observations.known_target, unit_weights(observations)
    claims = target.totals.sum() if weights is None else target.totals @ weights
    return float(loss.weights.sum() / claims) if target.task == "poisson" and claims else 0.0


def _coefficients(
    X: Matrix,
    loss: Loss,
    noise: float,
    factors: Sequence[Factor],
    penalty: float | None,
    cancel: Signal | None,
) -> Floats:
    """Without the intercept, by Newton's method. `loss` is standardised.

    Tuning starts from a loose fit. From a tight one, a table that has a row for each combination
    of levels would have all its signal taken for dispersion.
    """
    # Equal rows, told by a random projection, are fitted as one. The dispersion needs them apart.
    cell = pd.factorize(X @ np.random.default_rng(0).random(X.shape[1]))[0]
    first = np.flatnonzero(~pd.Index(cell).duplicated())
    design = sparse.hstack([sparse.csr_matrix(np.ones((len(first), 1))), X[first]], format="csr")
    transposed, pooled, rows = design.T.tocsr(), loss.pooled(cell), np.count_nonzero(loss.weights)
    groups = factors if penalty is None else [Factor(range(X.shape[1]))]
    basis, group = _basis(transposed @ pooled.weights[:, 0], groups)
    effects, margins = np.zeros(basis.shape[1]), np.zeros_like(pooled.truth)
    penalties = np.where(group > 0, penalty or 0.0, 0.0)
    freedom, is_tuning = np.ones(1), False
    for _ in range(_MOST_STEPS):
        stop_if(cancel)
        slopes = basis.T @ (transposed @ pooled.gradient(margins)[:, 0])
        weighted = sparse.diags(pooled.second_derivative(margins)[:, 0]) @ design
        curvature = basis.T @ (transposed @ weighted) @ basis
        curvature = curvature.toarray() if len(effects) <= _MOST_INVERTED else curvature
        # Where the coefficients use up the rows, the usual noise is all that is known.
        spare_rows = max(rows - freedom.sum(), 0)
        dispersion = (rows * loss.dispersion(margins[cell]) + noise) / (spare_rows + 1)
        if penalty is None and not is_tuning:
            penalties = np.where(group > 0, dispersion, 0)
        step, freedom = _solved(curvature, slopes, effects, penalties)
        for _ in range(_UPDATES_OF_A_STEP if is_tuning else 0):
            squares = np.bincount(group, (effects + step) ** 2) + _TRUST * _USUAL_EFFECT**2
            variances = squares / (np.bincount(group, freedom) + _TRUST)
            penalties = np.where(group > 0, dispersion / variances[group], 0)
            step, freedom = _solved(curvature, slopes, effects, penalties)
        gain = -(slopes + penalties * effects) @ step / 2
        moved = (design @ (basis @ step))[:, None]
        share = _share_of_step(pooled, margins, moved, effects, step, penalties)
        effects, margins = effects + share * step, margins + share * moved
        if not share or gain < _CONVERGED + (_SETTLED * dispersion if is_tuning else 0):
            break
        is_tuning |= penalty is None and gain < _NEAR * dispersion
    return (basis @ effects)[1:]


def _solved(
    curvature: Matrix, slopes: Floats, effects: Floats, penalties: Floats
) -> tuple[Floats, Floats]:
    """The step to the least penalised loss, and the share of each effect that the data decide."""
    own, downhill = curvature.diagonal(), -slopes - penalties * effects
    added = penalties + _DAMPING * np.where(own > 0, own, 1)
    if sparse.issparse(curvature):
        inverse = sparse.diags(1 / (own + added))
        step = cg(curvature + sparse.diags(added), downhill, rtol=1e-8, M=inverse)[0]
    else:
        inverse = np.linalg.inv(curvature + np.diag(added))
        step = inverse @ downhill
    return step, 1 - penalties * inverse.diagonal()


def _share_of_step(
    loss: Loss, margins: Floats, moved: Floats, effects: Floats, step: Floats, penalties: Floats
) -> float:
    """A whole step can overshoot, where a level's rate is many times the usual one."""

    def cost(share: float) -> float:
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            total = loss.total(margins + share * moved)
        return total + float(penalties @ (effects + share * step) ** 2) / 2

    most = cost(0) * (1 + 1e-12)  # The last steps gain less than rounding hides.
    shares = (0.5**halvings for halvings in range(_MOST_HALVINGS))
    return next((share for share in shares if cost(share) <= most), 0.0)


def _basis(sizes: Floats, factors: Sequence[Factor]) -> tuple[Matrix, Ints]:
    """Coefficients × effects, and each effect's group. The intercept is first, in group 0."""
    parts = [(np.array([0]), np.ones((1, 1)))]
    parts += [(outputs + 1, part) for one in factors for outputs, part in _groups(one, sizes[1:])]
    blocks = sparse.block_diag([part for _, part in parts], format="coo")
    places = np.concatenate([outputs for outputs, _ in parts])[blocks.row], blocks.col
    basis = sparse.csr_matrix((blocks.data, places), shape=(len(sizes), blocks.shape[1]))
    return basis, np.arange(len(parts)).repeat([part.shape[1] for _, part in parts])


def _groups(factor: Factor, sizes: Floats) -> Iterator[tuple[Ints, Matrix]]:
    """Levels vary freely. Ranges take small steps from one to the next, around a trend."""
    is_ordered = 2 < len(factor.ranges) <= _MOST_ORDERED and sizes[factor.ranges].any()
    ranges = np.array(factor.ranges if is_ordered else [], dtype=np.intp)
    if is_ordered:
        steps = np.tri(len(ranges), len(ranges) - 1, -1)
        steps -= np.average(steps, axis=0, weights=sizes[ranges])
        yield ranges, steps
        yield ranges, _TREND * steps.mean(axis=1, keepdims=True)
    if len(others := np.setdiff1d(factor.outputs, ranges)):
        yield others, sparse.identity(len(others))

"""Levels scored by a ridge regression, which lets them learn from more than their own rows."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from encexplorer.core.arrays import Floats, Matrix
from encexplorer.core.codebook import TextFunction
from encexplorer.core.levels import Levels
from encexplorer.core.observations import NeedsRows
from encexplorer.core.statistics import LevelStats, target_power, target_weights
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.pieces import Pieces
from encexplorer.encoders.registry import ANY_TASK, Coding, TrainingData, encoder, per_class
from encexplorer.encoders.terms import Term, worked

FAMILY = "Ridge regressions"
_MOST_DEVIATIONS = 5  # An outlier among the other columns' numbers must not decide the fit.


def _regularization(default: float) -> Parameter:
    meaning = "The ridge penalty, in rows. A larger one pulls every level towards the prior."
    return Parameter("regularization", default, "number", meaning, low=0.001)


def _ridge(
    factors: Sequence[Matrix], weights: Floats, sums: Floats, penalty: float, **solver: Any
) -> Floats:
    """The coefficients, one column for each of `sums`, which holds weight × (target − prior).

    The design is the product of `factors`.
    """
    used = np.flatnonzero(weights)
    factors, weights = [factors[0][used], *factors[1:]], weights[used]
    transposed = [factor.T for factor in factors]

    def through(matrices: Iterable[Matrix], x: Floats) -> Floats:
        for matrix in matrices:
            x = matrix @ x
        return x

    def normal(x: Floats) -> Floats:
        return through(transposed, weights * through(reversed(factors), x)) + penalty * x

    sides = through(transposed, sums[used])
    return np.column_stack([_conjugate_gradients(normal, side, **solver) for side in sides.T])


def _conjugate_gradients(
    system: Callable[[Floats], Floats], side: Floats, rtol: float, scaling: Floats | float = 1.0
) -> Floats:
    """SciPy's wakes BLAS's threads for every dot product, which takes up to half as long again."""
    dot = partial(np.einsum, "i,i")
    solution, residual, direction = np.zeros(len(side)), side.copy(), np.zeros(len(side))
    enough, before = rtol**2 * dot(side, side), np.inf
    for _ in range(10 * len(side)):
        if dot(residual, residual) <= enough:
            break
        scaled = scaling * residual
        size = dot(residual, scaled)
        direction, before = scaled + size / before * direction, size
        change = system(direction)
        step = size / dot(direction, change)
        solution += step * direction
        residual -= step * change
    return solution


def _pieces_of_labels(data: TrainingData, regularization: float) -> dict[str, Any]:
    return {"pieces": Pieces.of(data.levels.keys), "regularization": regularization}


@encoder(
    "N-gram target",
    FAMILY,
    "p + the sum of the weights of the label's m pieces / √m",
    _regularization(1.0),
    neutral="computed from its spelling",
    tasks=ANY_TASK,
    prepare=_pieces_of_labels,
    from_text=True,
)
def ngram_target(stats: LevelStats, pieces: Pieces, regularization: float) -> Coding:
    """Predicts the target from the label's pieces of three and four characters. Labels that share
    words share what is known, so it also scores a job title that training never saw."""
    prior, factors = stats.prior, (pieces.by_word, pieces.of_words)
    sums = stats.power_sum(1) - stats.weight * (prior - stats.centre)
    # Not scaled by the diagonal: pieces that always come together would then double the steps.
    weights = _ridge(factors, stats.weight[:, 0], sums, regularization, rtol=1e-11)

    def function() -> TextFunction:
        used = np.flatnonzero(weights.any(axis=1))
        by_piece = dict(zip(pieces.names[used].tolist(), weights[used].tolist(), strict=True))
        return TextFunction("piece_scores", {"weights": by_piece, "prior": prior.tolist()})

    def derivation(entry: int, output: int) -> list[Term]:
        own = pieces.design[entry].indices
        heaviest = own[np.argsort(-np.abs(weights[own, output]))[:3]]
        named = ", ".join(f"{pieces.names[at]!r} {weights[at, output]:+.3g}" for at in heaviest)
        return worked(
            "p + Σw / sqrt(m)",
            Term("m", len(own), "pieces in the label"),
            Term("Σw", weights[own].sum(axis=0), f"the sum of their weights, led by {named}"),
        )

    values = prior + pieces.design @ weights
    return Coding(values, prior, per_class(stats), derivation=derivation, make_function=function)


def _all_columns(data: TrainingData, regularization: float) -> dict[str, Any]:
    if data.observations.summed:
        raise NeedsRows
    columns, numbers = data.all_columns()
    own = next(at for at, levels in enumerate(columns) if levels is data.levels)
    return {"columns": columns, "numbers": numbers, "own": own, "regularization": regularization}


@encoder(
    "Adjusted target",
    FAMILY,
    "p + the level's coefficient in a ridge regression on all columns",
    _regularization(10.0),
    neutral="the prior",
    tasks=ANY_TASK,
    prepare=_all_columns,
)
def adjusted_target(
    stats: LevelStats,
    columns: list[Levels],
    numbers: list[Floats],
    own: int,
    regularization: float,
) -> Coding:
    """The level's effect on the target, net of the other columns. A district no longer gets the
    credit for the size of its houses."""
    observations = stats.observations
    weights = np.zeros(observations.size)
    rows = stats.permitted_rows()
    given = target_weights(observations)
    weights[rows] = 1 if given is None else given[rows]
    fit = partial(_joint_effects, stats.raw, columns, numbers, weights, regularization)
    # One fit serves every column of the plan. Its result holds the arrays, so no id is reused.
    arrays = [*(levels.codes for levels in columns), *numbers]
    key = (*map(id, arrays), hashlib.sha256((weights > 0).tobytes()).digest(), regularization)
    effects, _ = observations.once(key, lambda: (fit(), arrays))

    def derivation(entry: int, output: int) -> list[Term]:
        meaning = "the level's ridge coefficient, beside the other columns"
        return worked("p + effect", Term("effect", effects[own], meaning))

    return Coding(stats.prior + effects[own], stats.prior, per_class(stats), derivation=derivation)


def _joint_effects(
    stats: LevelStats, columns: list[Levels], numbers: list[Floats], weights: Floats, penalty: float
) -> list[Floats]:
    size = len(weights)
    ends = np.cumsum([len(levels.keys) for levels in columns])
    starts = np.r_[0, ends[:-1]]
    positions = [levels.codes + start for levels, start in zip(columns, starts, strict=True)]
    positions += [np.full(size, ends[-1] + at) for at in range(len(numbers))]
    cells = [np.ones(size)] * len(columns) + [_standardized(one, weights) for one in numbers]
    parts = np.column_stack(cells).ravel(), np.column_stack(positions).ravel()
    design = sparse.csr_matrix(
        (*parts, np.arange(size + 1) * len(cells)), shape=(size, ends[-1] + len(numbers))
    )
    sums = target_power(stats.observations, 1).tally(np.arange(size), size) * (weights > 0)[:, None]
    sums -= weights[:, None] * (stats.prior - stats.centre)
    scaling = 1 / (design.power(2).T @ weights + penalty)
    return np.split(_ridge([design], weights, sums, penalty, rtol=1e-7, scaling=scaling), ends)


def _standardized(values: Floats, weights: Floats) -> Floats:
    """With 0, the mean, for what is missing."""
    known = np.isfinite(values)
    values, weights = np.where(known, values, 0), weights * known
    if not weights.any():
        return np.zeros(len(values))
    with np.errstate(all="ignore"):
        centred = (values - np.average(values, weights=weights)) * known
        scores = centred / np.sqrt(np.average(centred**2, weights=weights))
    return np.clip(np.nan_to_num(scores, posinf=0, neginf=0), -_MOST_DEVIATIONS, _MOST_DEVIATIONS)

"""Boosted trees whose number is chosen on inner folds."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from encexplorer.core.arrays import Floats, Matrix
from encexplorer.core.libraries import load_library
from encexplorer.models.labels import lightgbm_rate_objective, rate_shrinkage
from encexplorer.models.losses import Loss
from encexplorer.models.parts import Grown, InnerFolds, Sized
from encexplorer.predictors import Sum
from encexplorer.predictors.conversion.lightgbm import from_text
from encexplorer.predictors.conversion.preparation import Preparation
from encexplorer.tasks import Signal, stop_if

_OBJECTIVES = {"identity": "regression", "logistic": "binary", "softmax": "multiclass"}
_STEP, _PATIENCE, _MOST_ROUNDS = 10, 30, 600
_LEAST_GAIN = 1e-4  # as a share of the loss
_GROWTH = 0.35  # The best number of rounds grows about as this power of the rows.


@dataclass(frozen=True)
class Shape:
    leaves: int
    learning_rate: float
    leaf_rows: int
    column_share: float = 0.5
    random_splits: bool = False


def shapes_for(rows: int) -> list[Shape]:
    """Trees of different shapes err differently, so their blend beats the best of them.

    Random thresholds give smooth curves, which pays while the rows are few.
    """
    shallow, deep = Shape(4, 0.12, 10), Shape(int(np.clip(rows**0.5 / 4, 12, 63)), 0.07, 20)
    return [shallow, deep, Shape(32, 0.08, 3, 0.8, random_splits=True)][: 3 if rows < 30_000 else 2]


def size_trees(shape: Shape, inner: InnerFolds, seed: int, cancel: Signal | None) -> Sized:
    """The folds grow side by side, until their joint loss has stopped falling."""
    boosters = [_booster(shape, fold.train, fold.loss, seed) for fold in inner.folds]
    margins = np.vstack([np.tile(f.loss.prior, (f.valid.shape[0], 1)) for f in inner.folds])
    best, least, best_margins = 0, inner.loss.total(margins), margins
    for rounds in range(_STEP, _MOST_ROUNDS + 1, _STEP):
        stop_if(cancel)
        added = (_step(b, fold.valid) for b, fold in zip(boosters, inner.folds, strict=True))
        margins = margins + np.vstack(list(added))
        if (loss := inner.loss.total(margins)) < least * (1 - _LEAST_GAIN):
            best, least, best_margins = rounds, loss, margins
        elif rounds >= best + max(_PATIENCE, best // 5):
            break
    grow = partial(_grow, shape, best / inner.mean_rows**_GROWTH, seed, cancel)
    return Sized("LightGBM", best_margins, grow)


def _grow(
    shape: Shape, pace: float, seed: int, cancel: Signal | None, X: Matrix, loss: Loss
) -> Grown:
    booster = _booster(shape, X, loss, seed)
    for _ in range(round(pace * X.shape[0] ** _GROWTH)):
        stop_if(cancel)
        booster.update()
    sums, _ = from_text(booster.model_to_string(), Preparation.of(X.shape[1]))
    started = [own + Sum(start) for own, start in zip(sums, loss.prior, strict=True)]
    return Grown(started, booster.feature_importance("gain"))


def _step(booster: Any, rows: Matrix) -> Floats:
    """What the next rounds add. One that finds no split adds no tree."""
    start = booster.current_iteration()
    for _ in range(_STEP):
        booster.update()
    if booster.current_iteration() == start:
        return np.zeros((rows.shape[0], booster.num_model_per_iteration()))
    added = booster.predict(rows, start_iteration=start, raw_score=True, num_threads=1)
    return added.reshape(rows.shape[0], -1)


def _objective(loss: Loss) -> dict[str, Any]:
    if loss.link == "exp":
        return lightgbm_rate_objective(loss.power) | {"lambda_l2": rate_shrinkage(len(loss.truth))}
    return {"objective": _OBJECTIVES[loss.link]}


def _booster(shape: Shape, X: Matrix, loss: Loss, seed: int) -> Any:
    lightgbm, (rows, sums) = load_library("lightgbm"), loss.truth.shape
    parameters = {
        "num_class": sums,
        "num_leaves": shape.leaves,
        "learning_rate": shape.learning_rate,
        "min_data_in_leaf": max(min(shape.leaf_rows, rows // 10), 1),
        "extra_trees": shape.random_splits,
        # With fewer, the trees of a narrow table could not learn how its columns interact.
        "feature_fraction": min(max(shape.column_share, 4 / X.shape[1]), 1),
        "bagging_fraction": 0.8,
        "bagging_freq": 1,
        "lambda_l2": 3 if shape.random_splits else 1,
        "max_bin": 127 if rows < 30_000 else 255,
        "seed": seed % 2**31,
        "num_threads": 1,
        "force_row_wise": True,  # Otherwise a timing test decides, and can change the sums.
        "metric": "none",
        "verbosity": -1,
        **_objective(loss),
    }
    data = lightgbm.Dataset(
        X,
        loss.truth.argmax(axis=1) if sums > 1 else loss.truth[:, 0],
        weight=loss.weights[:, 0],
        init_score=np.repeat(loss.prior, rows),
        params=parameters,
    )
    return lightgbm.Booster(parameters, data)

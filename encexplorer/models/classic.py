"""The linear model and the random forest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from encexplorer.core.arrays import Floats, Matrix, to_dense
from encexplorer.core.observations import Observations
from encexplorer.models.base import (
    LOWEST,
    Encoded,
    Factor,
    Model,
    Trained,
    for_every_class,
    graded_columns,
    missing_as_lowest,
    setting,
    unit_weights,
)
from encexplorer.models.glm import fit_glm
from encexplorer.models.labels import Labels
from encexplorer.predictors import PlainModel, Sum
from encexplorer.predictors.conversion.preparation import Preparation
from encexplorer.predictors.conversion.scikit_learn import from_forest, from_linear
from encexplorer.tasks import Signal, stop_if

_TREES_AT_A_TIME = 20


@dataclass(frozen=True)
class Linear(Model):
    """Logistic or ridge regression, or for a rate a GLM with a log link."""

    name = "linear"
    title = "Linear model"
    slowness = 0.3

    penalty: float | str = setting(
        "auto",
        "number",
        0,
        1e6,
        "How hard large coefficients are shrunk. For a count or an amount with an exposure, auto "
        "estimates it for each column; otherwise it is 1.",
    )

    def load(self) -> Any:
        return import_module("sklearn.linear_model")

    def fit_encoded(
        self, rows: Encoded, observations: Observations, cancel: Signal | None = None
    ) -> Trained:
        return self.fit(rows.matrix, observations, cancel, rows.factors)

    def fit(
        self,
        X: Matrix,
        observations: Observations,
        cancel: Signal | None = None,
        factors: Sequence[Factor] = (),
    ) -> Trained:
        target, weights = observations.known_target, unit_weights(observations)
        given = None if isinstance(self.penalty, str) else self.penalty
        if target.is_rate:
            return fit_glm(X, observations, factors, given, cancel)
        linear, penalty = self.load(), 1.0 if given is None else given
        scale, preparation = _scaler(X, weights)
        scaled = scale(X)
        stop_if(cancel)
        if target.classes:
            model = linear.LogisticRegression(C=1 / penalty if penalty else np.inf, max_iter=1_000)
        else:
            model = linear.Ridge(alpha=penalty, solver="lsqr", tol=1e-8)
        model.fit(scaled, target.values, sample_weight=weights)

        def predict(rows: Matrix) -> Floats:
            if not target.classes:
                return model.predict(rows)
            return for_every_class(model.predict_proba(rows), model.classes_, observations)

        def importance() -> Floats:
            """The variance that each column adds to the linear score."""
            squares = scaled.power(2) if sparse.issparse(scaled) else scaled**2
            mean, mean_square = (np.asarray(m.mean(axis=0)).ravel() for m in (scaled, squares))
            shares = (np.atleast_2d(model.coef_) ** 2).sum(axis=0) * (mean_square - mean**2)
            return np.bincount(preparation.input, shares.clip(0), X.shape[1])

        def plain() -> PlainModel:
            sums, link = from_linear(model, preparation)
            return PlainModel(tuple(sums), link, self.title)

        return Trained(
            model,
            lambda rows: predict(scale(rows)),
            lambda: predict(scaled),
            importance,
            plain=plain,
        )


def _scaler(X: Matrix, weights: Floats | None) -> tuple[Callable[[Matrix], Matrix], Preparation]:
    """Standardise, with the mean for a missing number; and the same for the plain form.

    Indicators stay as they are: scaling a rare one up would free it from the penalty.
    """
    graded = graded_columns(X)
    indicators = np.setdiff1d(np.arange(X.shape[1]), graded)
    numbers = to_dense(X[:, graded])
    known = ~np.isnan(numbers if weights is None else numbers[weights > 0]).all(axis=0)
    graded = graded[known]
    scaler = StandardScaler().fit(numbers[:, known], sample_weight=weights) if known.any() else None

    def scale(rows: Matrix) -> Matrix:
        numbers = to_dense(rows[:, graded])
        parts = [scaler.transform(numbers) if scaler else numbers, rows[:, indicators]]
        if not sparse.issparse(rows):
            return np.nan_to_num(np.hstack(parts), copy=False)
        joined = sparse.hstack(list(map(sparse.csr_matrix, parts)), format="csr")
        np.nan_to_num(joined.data, copy=False)
        return joined

    columns = np.concatenate([graded, indicators])
    mean, spread = np.zeros(len(columns)), np.ones(len(columns))
    if scaler:
        mean[: len(graded)], spread[: len(graded)] = scaler.mean_, scaler.scale_
    filled = replace(Preparation.of(len(columns)), input=columns, missing=mean)
    return scale, filled.scaled(less=mean, over=spread)


@dataclass(frozen=True)
class RandomForest(Model):
    name = "random_forest"
    title = "Random forest"
    slowness = 5

    trees: int = setting(100, "whole", 1, 2_000, "How many trees to average.")
    min_leaf_rows: int = setting(
        5, "whole", 1, 100_000, "The fewest rows in a leaf; never above a tenth of the rows."
    )

    def load(self) -> Any:
        return import_module("sklearn.ensemble")

    def fit(self, X: Matrix, observations: Observations, cancel: Signal | None = None) -> Trained:
        ensemble, target = self.load(), observations.known_target
        kind = ensemble.RandomForestClassifier if target.classes else ensemble.RandomForestRegressor
        model = kind(
            min_samples_leaf=max(min(self.min_leaf_rows, observations.size // 10), 1),
            max_features="sqrt" if target.classes else 1 / 3,
            random_state=observations.seed,
            warm_start=True,  # The same trees, grown in steps so that a cancel is heard.
        )
        labels = Labels.of(observations)
        if labels.is_rate:
            assert labels.weights is not None
            share = labels.leaf_evidence / labels.weights.sum()
            model.set_params(criterion="poisson", min_weight_fraction_leaf=share)
        filled = missing_as_lowest(X)
        for trees in [*range(_TREES_AT_A_TIME, self.trees, _TREES_AT_A_TIME), self.trees]:
            stop_if(cancel)
            model.set_params(n_estimators=trees).fit(filled, labels.values, labels.weights)

        def predict(rows: Matrix) -> Floats:
            rows = missing_as_lowest(rows)
            if not target.classes:
                return labels.restored(model.predict(rows))
            return for_every_class(model.predict_proba(rows), model.classes_, observations)

        def plain() -> PlainModel:
            filled = replace(Preparation.of(X.shape[1]), missing=np.full(X.shape[1], LOWEST))
            sums, link = from_forest(model, filled)
            if labels.is_rate:
                return PlainModel(tuple(sums), link, self.title).times(np.exp(labels.centre))
            return PlainModel(tuple(one + Sum(labels.centre) for one in sums), link, self.title)

        return Trained(
            model, predict, lambda: predict(X), lambda: model.feature_importances_, plain=plain
        )

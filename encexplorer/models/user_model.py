"""A user's own scikit-learn estimator as the model."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from encexplorer.core.arrays import Floats, Matrix, to_dense
from encexplorer.core.observations import Observations
from encexplorer.core.statistics import mean_exposure, target_weights
from encexplorer.encoders.parameters import Parameter
from encexplorer.errors import EncexplorerError
from encexplorer.models.base import (
    Encoded,
    Model,
    Trained,
    dense_inputs,
    exposures_differ,
    for_every_class,
)
from encexplorer.predictors import Predictor
from encexplorer.predictors.conversion.steps import for_classes, from_steps, steps_of
from encexplorer.predictors.unsaved import UnsavedModel
from encexplorer.tasks import Signal, stop_if


@dataclass(frozen=True, eq=False)
class UserModel(Model):
    """It gets what it would get in a pipeline: the user's own labels, and the weights as given.

    `labels` holds the user's value for each of the target's classes, and is empty for regression.
    `fit` and `predict` take a DataFrame as well as a matrix. With an exposure it is fitted to the
    rate for each mean exposure, weighted by exposure, so that the exposure's unit drops out.
    """

    estimator: Any
    labels: np.ndarray
    keeps_sparse: bool = False  # as from a transformer; TableEncoder's own output is dense

    # Its fields are not plain settings, so two are equal only if they are one.
    __eq__, __hash__ = object.__eq__, object.__hash__

    def __post_init__(self) -> None:
        name = type(last_step(self.estimator)).__name__
        self.__dict__.update(name=name, title=name)

    @classmethod
    def specs(cls) -> list[Parameter]:
        return []

    def load(self) -> None:
        pass

    @property
    def takes_weights(self) -> bool:
        return takes(last_step(self.estimator).fit, "sample_weight")

    @property
    def needs_safe_names(self) -> bool:
        return type(self.estimator).__module__.startswith(("lightgbm.", "xgboost."))

    def fit(self, X: Matrix, observations: Observations, cancel: Signal | None = None) -> Trained:
        stop_if(cancel)
        model, y = clone(self.estimator), as_given(observations, self.labels, X)
        weights, unit = {}, mean_exposure(observations)
        if observations.known_target.is_rate:
            y = y * unit
        if (given := self._weights(observations)) is not None:
            weights[_path_to_last_step(model) + "sample_weight"] = given
        model.fit(X if self.keeps_sparse else to_dense(X), y, **weights)

        names = list(X.columns) if isinstance(X, pd.DataFrame) else None
        target = observations.known_target.take(np.arange(0))
        empty = Observations(0, target)
        predict = _Predicting(model, self.labels, empty, self.keeps_sparse, names, unit)

        def plain() -> Predictor:
            try:
                found = from_steps(list(steps_of(model)), X.shape[1])
                if len(self.labels):
                    found = for_classes(found, pd.Series(model.classes_), target.classes)
                elif unit != 1:
                    found = found.times(1 / unit)
            except EncexplorerError as refusal:
                return UnsavedModel(predict, str(refusal), estimator=model)
            return replace(found, estimator=model)

        # Only some estimators have one, and a pipeline's would not be of these columns.
        def importance() -> Floats:
            return np.asarray(getattr(model, "feature_importances_", np.zeros(X.shape[1])))

        is_users = unit == 1  # Otherwise it does not predict for one unit of exposure.
        return Trained(model, predict, lambda: predict(X), importance, is_users, plain)

    def _weights(self, observations: Observations) -> Floats | None:
        if not exposures_differ(observations):
            return observations.weights
        if not self.takes_weights:
            raise EncexplorerError(
                f"{self.title} takes no sample_weight, so it cannot allow for an exposure. "
                "Choose another model."
            )
        return target_weights(observations)

    def input_of(self, rows: Encoded) -> Matrix:
        matrix = dense_inputs(rows)
        return matrix if self.needs_safe_names else pd.DataFrame(matrix, columns=list(rows.names))


@dataclass(frozen=True, eq=False)
class _Predicting:
    """A function that can be pickled. `target` has the classes, and no rows."""

    model: Any
    labels: np.ndarray
    target: Observations
    keeps_sparse: bool
    names: list[str] | None  # of the columns that it was fitted on
    unit: float = 1.0  # the exposure that the model predicts for

    def __call__(self, rows: Matrix) -> Floats:
        rows = rows if self.keeps_sparse else to_dense(rows)
        if self.names and isinstance(rows, np.ndarray):
            rows = pd.DataFrame(rows, columns=self.names)
        if not len(self.labels):
            return np.asarray(self.model.predict(rows), dtype=float).ravel() / self.unit
        seen = pd.Index(self.labels).get_indexer(self.model.classes_)
        return for_every_class(_shares(self.model, rows), seen, self.target)


def as_given(observations: Observations, labels: np.ndarray, X: Any) -> Any:
    """The target in the user's own values. Beside a DataFrame, it is a Series with its index."""
    values = observations.known_target.values
    y = labels[values] if len(labels) else values
    return pd.Series(y, index=X.index) if isinstance(X, pd.DataFrame) else y


def last_step(estimator: Any) -> Any:
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator


def takes(function: Any, name: str) -> bool:
    found = inspect.signature(function).parameters
    return name in found or any(one.kind is one.VAR_KEYWORD for one in found.values())


def fit_arguments(transformer: Any, offered: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the `offered` arguments that its `fit` names, or in a pipeline each step's."""
    if not isinstance(transformer, Pipeline):
        named = inspect.signature(transformer.fit).parameters if hasattr(transformer, "fit") else {}
        return {key: value for key, value in offered.items() if key in named and value is not None}
    return {
        key if _routes_metadata() else f"{name}__{key}": value
        for name, step in transformer.steps
        for key, value in fit_arguments(step, offered).items()
    }


def _path_to_last_step(model: Any) -> str:
    if not isinstance(model, Pipeline) or _routes_metadata():
        return ""
    return f"{model.steps[-1][0]}__{_path_to_last_step(model[-1])}"


def _routes_metadata() -> bool:
    return get_config()["enable_metadata_routing"]


def _shares(model: Any, rows: Any) -> Floats:
    """Without probabilities, a classifier's margins are squeezed into shares in the same order."""
    if hasattr(model, "predict_proba"):
        shares = np.asarray(model.predict_proba(rows), dtype=float)
        # Single precision leaves a sum that scikit-learn's log loss would warn of.
        return shares / shares.sum(axis=1, keepdims=True) if shares.shape[1] > 2 else shares
    if not hasattr(model, "decision_function"):
        return np.asarray(model.predict(rows))[:, None] == model.classes_
    margins = model.decision_function(rows)
    return softmax(margins, axis=1) if margins.ndim == 2 else expit(np.outer(margins, [-1, 1]))

"""A scikit-learn `scoring` as a Metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from encexplorer.comparison.metrics import METRICS, Metric, by_class, find_metric
from encexplorer.core.arrays import Floats
from encexplorer.core.observations import Observations
from encexplorer.core.target import Target
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.models import Trained
from encexplorer.models.base import exposures_differ, model_weights
from encexplorer.models.user_model import as_given, takes

# The scorers that look at one class of two. That is the event, and not always the label 1.
_OF_ONE_CLASS = {
    "f1": (metrics.f1_score, "predict"),
    "precision": (metrics.precision_score, "predict"),
    "recall": (metrics.recall_score, "predict"),
    "jaccard": (metrics.jaccard_score, "predict"),
    "average_precision": (metrics.average_precision_score, ("decision_function", "predict_proba")),
    "neg_brier_score": (metrics.brier_score_loss, "predict_proba"),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Scorer(Metric):
    """`rule` is a scorer, called with an estimator, X and y. Higher is always better."""

    labels: np.ndarray  # the user's value for each class

    __eq__, __hash__ = object.__eq__, object.__hash__

    def score_model(
        self, trained: Trained, raw: Any, observations: Observations, encode: Callable[[Any], Any]
    ) -> float:
        """In place of `score`. The scorer gets a pipeline and the raw rows, as is usual.

        With an exposure it gets the rates, under the weights that stand for an offset.
        """
        model = trained.model if trained.is_users else self._stand_in(trained.predict)
        pipeline = Pipeline([("encode", FunctionTransformer(encode)), ("model", model)])
        given = observations.weights
        if exposures_differ(observations):
            if not self.takes_weights:
                raise EncexplorerError(
                    f"The scorer {self.name!r} takes no sample_weight, so it cannot allow for an "
                    "exposure. Give it that argument, or use metric='deviance'."
                )
            given = model_weights(observations)
        weights = {"sample_weight": given} if given is not None and self.takes_weights else {}
        return float(self.rule(pipeline, raw, as_given(observations, self.labels, raw), **weights))

    @property
    def takes_weights(self) -> bool:
        return takes(self.rule, "sample_weight")

    def _stand_in(self, predict: Callable[[Any], Floats]) -> Any:
        return _AsClassifier(predict, self.labels) if len(self.labels) else _AsRegressor(predict)


class _AsRegressor(RegressorMixin, BaseEstimator):
    """One of our trained models, with the methods that a scorer calls."""

    def __init__(self, predictions: Callable[[Any], Floats]) -> None:
        self.predictions = predictions

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Any, y: Any) -> None:
        raise EncexplorerError("A scorer cannot refit a built-in model. Pass your own as model=.")

    def predict(self, X: Any) -> np.ndarray:
        return self.predictions(X)


class _AsClassifier(ClassifierMixin, BaseEstimator):
    """Its classes are sorted, wherever the event stands among them, as scorers assume."""

    def __init__(self, predictions: Callable[[Any], Floats], labels: np.ndarray) -> None:
        self.predictions, self.labels, self.classes_ = predictions, labels, np.sort(labels)

    __sklearn_is_fitted__, fit = _AsRegressor.__sklearn_is_fitted__, _AsRegressor.fit

    def predict_proba(self, X: Any) -> Floats:
        return by_class(self.predictions(X))[:, np.argsort(self.labels)]

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def read_scoring(scoring: Any, target: Target, labels: np.ndarray) -> Metric:
    names = metrics.get_scorer_names()
    if isinstance(scoring, str):
        if scoring not in names:
            if scoring in METRICS:
                return find_metric(scoring, target.task)
            raise not_found("scoring", scoring, names)
        name, scorer = scoring, metrics.get_scorer(scoring)
        if name in _OF_ONE_CLASS and target.task == "binary" and labels[1] != 1:
            function, method = _OF_ONE_CLASS[name]
            scorer = metrics.make_scorer(
                function,
                response_method=method,
                greater_is_better=not name.startswith("neg_"),
                pos_label=labels.tolist()[1],
            )
    elif not callable(scoring):
        raise EncexplorerError(
            "scoring must be one scorer: a name such as 'roc_auc', or a function of the "
            f"estimator, X and y. A ranking cannot follow {scoring!r:.80}."
        )
    elif getattr(scoring, "__module__", "").startswith("sklearn.") and hasattr(scoring, "__name__"):
        raise EncexplorerError(
            f"{scoring.__name__} is a metric and not a scorer. "
            f"Pass scoring=make_scorer({scoring.__name__})."
        )
    else:
        name, scorer = getattr(scoring, "__name__", "score").replace("<lambda>", "score"), scoring
    return Scorer(
        name,
        name,
        "A scikit-learn scorer: higher is better.",
        scorer,
        for_regression=target.is_numeric,
        needs_variety=name.startswith(("roc_auc", "average_precision", "r2")),
        bounds=(-np.inf, 0 if name.startswith("neg_") else 1 if name in names else np.inf),
        labels=labels,
    )

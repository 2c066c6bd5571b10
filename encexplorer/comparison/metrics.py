"""The scores. All are weighted, and all are undefined on some rows, which `obstacle` detects.

Predictions are the event's probability, rows × classes probabilities, or numbers, by task. For a
count or an amount they are rates, for one unit of exposure.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics

from encexplorer.core import ranking
from encexplorer.core.arrays import Floats
from encexplorer.core.observations import Observations
from encexplorer.core.target import Task, is_numeric_task, is_rate_task
from encexplorer.errors import EncexplorerError, listing, not_found
from encexplorer.models.losses import deviance_explained, mean_deviance


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    explanation: str
    rule: Callable[..., float]  # of the truth, the predictions and sample_weight=
    for_regression: bool = False
    higher_is_better: bool = True
    needs_variety: bool = False  # undefined where every row has the same target
    bounds: tuple[float, float] = (0, 1)  # the least and the most that a score can be

    @property
    def sign(self) -> int:
        """Times a score, it makes higher better."""
        return 1 if self.higher_is_better else -1

    def score(self, observations: Observations, predictions: Floats) -> float:
        if obstacle := self.obstacle(observations):
            raise EncexplorerError(f"{self.title} is undefined on these rows: {obstacle}.")
        return self._score(observations, predictions)

    def _score(self, observations: Observations, predictions: Floats) -> float:
        target, weights = observations.known_target, observations.weights
        truth = target.totals
        if target.exposure is not None:
            predictions = predictions * target.exposure
        if weights is not None:
            truth, predictions, weights = (v[weights > 0] for v in (truth, predictions, weights))
        return float(self.rule(truth, predictions, sample_weight=weights))

    def decimals(self, score: float) -> int:
        """Three for a share; for an error in the target's units, four significant digits."""
        size = abs(score)
        in_units = self.bounds[1] != 1 and (size > 10 or self.for_regression)
        if not (in_units and 0 < size < np.inf):
            return 3
        return int(np.clip(3 - np.floor(np.log10(size)), 0, 12))

    def obstacle(self, observations: Observations) -> str | None:
        """Why these rows cannot be scored, whatever the model. None if they can."""
        return lack_in(observations, self.needs_variety)


class RateMetric(Metric):
    """Only for a count or an amount. `rule` takes the observations and the predicted rates."""

    def _score(self, observations: Observations, predictions: Floats) -> float:
        return self.rule(observations, predictions)


def counted_targets(observations: Observations) -> np.ndarray:
    values = observations.known_target.values
    return values if observations.weights is None else values[observations.weights > 0]


def lack_in(observations: Observations, needs_variety: bool) -> str | None:
    values = counted_targets(observations)
    if not len(values):
        return "their weights are all zero" if observations.size else "there are none"
    if needs_variety and values.min() == values.max():
        what = "class" if observations.known_target.classes else "target value"
        return f"they hold only one {what}"
    return None


def by_class(predictions: Floats) -> Floats:
    return predictions if predictions.ndim == 2 else np.column_stack([1 - predictions, predictions])


def _log_loss(truth: np.ndarray, predictions: Floats, **weights: Any) -> float:
    shares = by_class(predictions)
    return metrics.log_loss(truth, shares, labels=range(shares.shape[1]), **weights)


def _accuracy(truth: np.ndarray, predictions: Floats, **weights: Any) -> float:
    return metrics.accuracy_score(truth, by_class(predictions).argmax(axis=1), **weights)


def _of_ranking(name: str, title: str, explanation: str, rule: Callable[..., float]) -> Metric:
    explanation += " With several classes, it is the mean over each class against the rest."
    return Metric(
        name, title, explanation, partial(ranking.one_versus_rest, rule), needs_variety=True
    )


# The first of each task is its default.
_METRICS = (
    _of_ranking(
        "auc",
        "AUC",
        "The chance that a random event is ranked above a random non-event: 0.5 is guessing and "
        "1 is perfect.",
        ranking.auc,
    ),
    Metric(
        "log_loss",
        "Log loss",
        "How surprised the model is by what happened; confident mistakes cost most. Lower is "
        "better.",
        _log_loss,
        higher_is_better=False,
        bounds=(0, np.inf),
    ),
    _of_ranking(
        "average_precision",
        "Average precision",
        "The share of events among the top-ranked rows, averaged over cut-offs: guessing scores "
        "the event rate and 1 is perfect.",
        ranking.average_precision,
    ),
    _of_ranking(
        "ks",
        "KS",
        "Kolmogorov–Smirnov: the widest gap between the shares of events and of non-events above "
        "a cut-off. 0 is no separation and 1 is perfect.",
        ranking.ks,
    ),
    Metric(
        "accuracy",
        "Accuracy",
        "The share of rows whose likeliest class is the true one.",
        _accuracy,
    ),
    RateMetric(
        "deviance",
        "Deviance",
        "How far the predicted counts or amounts are from the observed ones, for an average row, "
        "allowing for larger ones varying more. Lower is better.",
        mean_deviance,
        for_regression=True,
        higher_is_better=False,
        bounds=(0, np.inf),
    ),
    RateMetric(
        "d2",
        "Deviance explained",
        "The share of the deviance that the model saves: 0 is no better than one rate for all. "
        "With rare claims, a few percent is a useful model.",
        deviance_explained,
        for_regression=True,
        needs_variety=True,
        bounds=(-np.inf, 1),
    ),
    Metric(
        "r2",
        "R²",
        "The share of the target's variance that the model explains: 0 is no better than the "
        "mean and 1 is perfect.",
        metrics.r2_score,
        bounds=(-np.inf, 1),
        for_regression=True,
        needs_variety=True,
    ),
    Metric(
        "rmse",
        "RMSE",
        "Root mean squared error, in the target's units; large misses cost most. Lower is better.",
        metrics.root_mean_squared_error,
        for_regression=True,
        higher_is_better=False,
        bounds=(0, np.inf),
    ),
    Metric(
        "mae",
        "MAE",
        "Mean absolute error: the average miss, in the target's units. Lower is better.",
        metrics.mean_absolute_error,
        for_regression=True,
        higher_is_better=False,
        bounds=(0, np.inf),
    ),
)
METRICS = {metric.name: metric for metric in _METRICS}


def metrics_for(task: Task) -> list[Metric]:
    found = (metric for metric in _METRICS if metric.for_regression == is_numeric_task(task))
    return [metric for metric in found if is_rate_task(task) or not isinstance(metric, RateMetric)]


def find_metric(name: Metric | str | None, task: Task) -> Metric:
    """The metric of that name, or the task's default."""
    if isinstance(name, Metric):
        return name
    suitable = {metric.name: metric for metric in metrics_for(task)}
    key = next(iter(suitable)) if name is None else str(name).lower()
    if key not in METRICS:
        raise not_found("metric", name, suitable)
    if key not in suitable:
        raise EncexplorerError(
            f"{METRICS[key].title} does not score a {task} target. Use {listing(suitable)}."
        )
    return suitable[key]

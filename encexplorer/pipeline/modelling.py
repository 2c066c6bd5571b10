"""Training the model that a pipeline carries."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.metrics import r2_score

from encexplorer.core.arrays import Floats, Matrix
from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import looks_counted, single_rows
from encexplorer.core.observations import Observations
from encexplorer.core.ranking import auc, one_versus_rest
from encexplorer.core.splits import Split
from encexplorer.errors import EncexplorerError
from encexplorer.models import Linear, Model
from encexplorer.models.base import FEWEST_SCORED_ROWS, Encoded, Factor, can_learn_from
from encexplorer.models.glm import observed_over_expected
from encexplorer.models.losses import Loss, deviance_explained
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.fitted import FittedPipeline, Values
from encexplorer.pipeline.fitting import PlanFit, fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.replay import fold_values
from encexplorer.predictors import ClassLabels, PlainModel, Predictor
from encexplorer.predictors.experience import Experience
from encexplorer.tasks import Signal, stop_if

_MOST_LEAN = 0.4  # in standard deviations of the scores


def with_model(
    fit: PlanFit, model: Model, labels: ClassLabels, cancel: Signal | None = None
) -> PlanFit:
    stop_if(cancel)
    fitted, table, observations = fit.fitted, fit.table, fit.observations
    if not fitted.blocks:
        raise EncexplorerError("The plan drops every column. Give at least one an encoding.")
    inputs = fit.training_matrix()
    if looks_counted(table, observations):  # Held out whole, a count would take its class along.
        rows = single_rows(observations)
        inputs, table = inputs[rows], table.take(rows)
        observations = replace(observations.take(rows), weights=None)
    encode = partial(_encoded, fitted.plan, table, observations)
    trained = model.fit_to_keep(encoded(fitted, inputs), observations, encode, cancel)
    held_out = trained.held_out
    predictor, distribution = replace(trained.plain(), labels=labels), None
    if makes_rating_table(model, observations):
        predictor = as_rating_table(predictor, fit)
    if held_out and observations.size >= FEWEST_SCORED_ROWS:
        held, predicted = observations.take(held_out.rows), held_out.predictions
        cross_fitted = inputs[held_out.rows]
        # A history cannot serve its own rows again, and their training values are as served.
        served = cross_fitted if fitted.histories else fitted.matrix(table.take(held_out.rows))
        own = map(predictor.predict, (served, cross_fitted))
        distribution = _score_distribution(held, predicted, own)
        predictor = replace(predictor, held_out=_score(held, predicted))
    return fit.with_fitted(predictor=predictor, score_distribution=distribution)


def makes_rating_table(model: Model | None, observations: Observations) -> bool:
    return isinstance(model, Linear) and observations.known_target.is_rate


def as_rating_table(model: Predictor, fit: PlanFit) -> PlainModel:
    """The GLM saw cross-fitted values, so its base rate is set again by those that are served."""
    assert isinstance(model, PlainModel)
    target, weights = fit.observations.known_target, fit.observations.weights
    assert target.exposure is not None
    amounts = np.array([target.exposure, target.totals]) * (1.0 if weights is None else weights)
    experience = []
    for levels in (one.source_levels for one in fit.fits):
        sums = (np.bincount(levels.codes, each, len(levels.keys)) for each in amounts)
        experience.append(Experience(tuple(levels.keys), *sums))
    model = replace(model, experience=tuple(experience))
    served = model.predict(fit.fitted.matrix(fit.table, _served(fit)))
    return model.times(observed_over_expected(fit.observations, served))


def _served(fit: PlanFit) -> Values:
    """A history cannot serve its own rows again, and their training values are as served."""

    def values(at: int) -> Matrix:
        feature = fit.fitted.features[at]
        return fit.training_values(at) if feature.history else feature.encode(fit.table)

    return values


def encoded(fitted: FittedPipeline, matrix: Matrix) -> Encoded:
    return Encoded(matrix, fitted.output_names, factors_of(fitted))


def factors_of(fitted: FittedPipeline) -> list[Factor]:
    """Which outputs belong together, and which of those are the one-hot ranges of a number."""
    factors, start = [], 0
    for block in fitted.blocks:
        outputs, ranges = range(start, start := start + len(block.names)), list[int]()
        feature = None if block.feature is None else fitted.features[block.feature]
        if feature and sparse.issparse((book := feature.codebook).values):
            marks = book.table_for(feature.source.ranges)
            ranges = marks.indices.tolist() if np.diff(marks.indptr).max(initial=0) == 1 else []
        is_ordered = ranges == sorted(set(ranges))
        factors.append(Factor(outputs, [outputs[at] for at in ranges if is_ordered]))
    return factors


def _encoded(
    plan: Plan, table: ColumnCache, observations: Observations, split: Split
) -> tuple[Encoded, Encoded] | None:
    """The plan is fitted again, since the whole table's training values have seen every target."""
    try:
        fit = fit_plan(plan, table.take(split.train), observations.take(split.train))
        training, later = fold_values(fit, table, observations, split.train, split.valid)
        both = (
            fit.fitted.matrix(fit.table, training),
            fit.fitted.matrix(table.take(split.valid), later),
        )
    except EncexplorerError:  # such as too few groups for the encoder's own folds
        return None
    return encoded(fit.fitted, both[0]), encoded(fit.fitted, both[1])


def _score_distribution(
    held: Observations, predicted: Floats, own: Iterable[Floats]
) -> Distribution:
    """What new rows like these will score. `own` are by the final model, which trained on them.

    A model is surer of its own rows, so beside those, new ones could look drifted. But a fold's
    model knows less, and puts each clump of scores elsewhere. So its `predicted` serve only where
    all of `own` lean far towards the targets.
    """
    loss = Loss.of(held)
    errors = loss.truth.reshape(predicted.shape) - predicted
    errors *= loss.weights[:, 0] if loss.link == "exp" else 1  # A rate on little exposure is wild.
    most = _MOST_LEAN * np.linalg.norm(predicted - predicted.mean(axis=0)) * np.linalg.norm(errors)
    scores = next((one for one in own if np.vdot(one - predicted, errors) <= most), predicted)
    return Distribution.of_numbers(scores.max(axis=1) if scores.ndim == 2 else scores, held)


def _score(held: Observations, predicted: Floats) -> dict[str, float]:
    target, weights = held.known_target, held.weights
    if not can_learn_from(held):
        return {}
    if target.classes:
        return {"AUC": one_versus_rest(auc, target.values, predicted, weights)}
    if target.is_rate:
        is_scored = (predicted > 0).all()  # A user's own model need not have a log link.
        return {"Deviance explained": deviance_explained(held, predicted)} if is_scored else {}
    return {"R²": float(r2_score(target.values, predicted, sample_weight=weights))}

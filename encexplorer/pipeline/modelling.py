"""Training the model that a pipeline carries."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.metrics import r2_score

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import looks_counted, single_rows
from encexplorer.core.observations import Observations
from encexplorer.core.ranking import auc, one_versus_rest
from encexplorer.core.splits import Split
from encexplorer.errors import EncexplorerError
from encexplorer.models import Model
from encexplorer.models.base import FEWEST_SCORED_ROWS, Encoded, can_learn_from
from encexplorer.models.losses import Loss
from encexplorer.pipeline.distributions import Distribution
from encexplorer.pipeline.fitting import PlanFit, fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.replay import fold_values
from encexplorer.predictors import ClassLabels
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
    trained = model.fit_to_keep(Encoded(inputs, fitted.output_names), observations, encode, cancel)
    held_out = trained.held_out
    predictor, distribution = replace(trained.plain(), labels=labels), None
    if held_out and observations.size >= FEWEST_SCORED_ROWS:
        held, predicted = observations.take(held_out.rows), held_out.predictions
        cross_fitted = inputs[held_out.rows]
        # A history cannot serve its own rows again, and their training values are as served.
        served = cross_fitted if fitted.histories else fitted.matrix(table.take(held_out.rows))
        own = map(predictor.predict, (served, cross_fitted))
        distribution = _score_distribution(held, predicted, own)
        predictor = replace(predictor, held_out=_score(held, predicted))
    return fit.with_fitted(predictor=predictor, score_distribution=distribution)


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
    return Encoded(both[0], fit.fitted.output_names), Encoded(both[1], fit.fitted.output_names)


def _score_distribution(
    held: Observations, predicted: Floats, own: Iterable[Floats]
) -> Distribution:
    """What new rows like these will score. `own` are by the final model, which trained on them.

    A model is surer of its own rows, so beside those, new ones could look drifted. But a fold's
    model knows less, and puts each clump of scores elsewhere. So its `predicted` serve only where
    all of `own` lean far towards the targets.
    """
    errors = Loss.of(held).truth.reshape(predicted.shape) - predicted
    most = _MOST_LEAN * np.linalg.norm(predicted - predicted.mean(axis=0)) * np.linalg.norm(errors)
    scores = next((one for one in own if np.vdot(one - predicted, errors) <= most), predicted)
    return Distribution.of_numbers(scores.max(axis=1) if scores.ndim == 2 else scores, held)


def _score(held: Observations, predicted: Floats) -> dict[str, float]:
    target, weights = held.known_target, held.weights
    if not can_learn_from(held):
        return {}
    if target.classes:
        return {"AUC": one_versus_rest(auc, target.values, predicted, weights)}
    return {"R²": float(r2_score(target.values, predicted, sample_weight=weights))}

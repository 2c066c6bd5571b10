"""A rating table for a whole table: its usual plan, its fit, and its score on held-out rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats
from encexplorer.core.binning import quantile_edges, roundest
from encexplorer.core.columns import ColumnCache
from encexplorer.core.intervals import quantile_positions
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split, deal_splits
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.training import Training, fit_dataset
from encexplorer.diagnostics.leakage import leaks_among
from encexplorer.diagnostics.splits import weights_of_test
from encexplorer.errors import EncexplorerError
from encexplorer.models import Linear
from encexplorer.models.base import can_learn_from
from encexplorer.models.losses import deviance_explained
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.fitting import PlanFit, fit_plan
from encexplorer.pipeline.modelling import as_rating_table, encoded
from encexplorer.pipeline.plan import Plan
from encexplorer.scorecard.candidates import candidate_steps
from encexplorer.scorecard.development import offered_columns
from encexplorer.search.leaks import HOW_TO_KEEP, copies_of_target
from encexplorer.sources import Bins, Column, Source
from encexplorer.tasks import INLINE, Runner, Signal

#: Numbers that get a bin of their own, in every column or by column.
Special: TypeAlias = tuple[float, ...] | Mapping[str, tuple[float, ...]]
MOST_LEVELS = 100  # that are fitted together with the other columns; more get `relativity`
_RANGES, _FOLDS, _TENTHS = 20, 5, 10
_NO_PLAN, _GLM = Plan(), Linear()


def rating_plan(dataset: Dataset, plan: Plan = _NO_PLAN, special: Special = ()) -> Plan:
    """A coefficient for each level, and for each range of a number.

    `plan` lends its sources, its drops and its merges. Other numbers get many ranges with round
    edges that ignore the target, since the model draws neighbours together.
    """
    table, observations = offered_columns(dataset, plan), dataset.observations
    codes = special if isinstance(special, Mapping) else dict.fromkeys(table.names, special)
    usual = partial(Bins, edges=())
    steps, left_out = candidate_steps(plan, dataset.categorical, codes, table, usual)
    planned = {step.unbinned for step in plan if step.is_binned}

    def with_edges(step: Source) -> Source:
        if not isinstance(step, Bins) or step.source in planned:
            return step
        numbers = step.fit(table, observations).ordinary(table)
        return replace(step, edges=_round_edges(numbers, observations.weights))

    def encoding(step: Source) -> Encoding:
        cleaning = plan.cleaning(step)
        count = 0 if step.is_binned else len(step.fit(table, observations).levels(table).keys)
        return Encoding("relativity" if count > MOST_LEVELS else "one_hot", **cleaning)

    chosen = {step: encoding(step) for step in map(with_edges, steps)}
    if not chosen:
        raise EncexplorerError(
            "No column is left for a rating table: each is dropped, empty, a date or an ID. Bring "
            "one back, or name it as categorical."
        )
    return Plan.of(chosen | dict.fromkeys(left_out, "drop")).for_table(table.names, ())


def _round_edges(numbers: Floats, weights: Floats | None) -> tuple[float, ...]:
    """A range for each of a few values. Otherwise quantiles, moved a little to round numbers."""
    values = np.unique(numbers[np.isfinite(numbers)])
    starts = np.arange(1, len(values))
    if len(values) > _RANGES:
        starts = values.searchsorted(quantile_edges(numbers, weights, _RANGES))
    slack = np.minimum(starts - 1, len(values) - 1 - starts).clip(max=len(values) // _RANGES // 4)
    return tuple(np.unique(roundest(values[starts - 1 - slack], values[starts + slack])).tolist())


def plan_without_leaks(
    dataset: Dataset, keep_leaks: bool, plan: Plan = _NO_PLAN, special: Special = ()
) -> tuple[Plan, list[str]]:
    """What ``"auto"`` stands for, and what to say of leaks. As in a search, a copy is dropped."""
    names = [name for name in dataset.X if name not in plan.dropped]
    copies = copies_of_target(dataset, names, keep_leaks)
    dropped = [one.columns[0] for one in copies]
    others = leaks_among(dataset, (Column(name) for name in names if name not in dropped))
    notices = [*(f"{one} {HOW_TO_KEEP}" for one in copies), *map(str, others)]
    return rating_plan(dataset, plan.without(*dropped), special), notices


def fit_rating(
    dataset: Dataset, plan: Plan = _NO_PLAN, model: Linear = _GLM, cancel: Signal | None = None
) -> Training:
    """`plan` is one for `rating_plan`, or one that it gave."""
    if not dataset.target.is_rate:
        raise EncexplorerError(
            f"A rating table needs a count or an amount, and this target is {dataset.target.task}. "
            "Name the exposure, or set the task to poisson or tweedie."
        )
    return fit_dataset(dataset, rating_plan(dataset, plan), model, cancel)


@dataclass(frozen=True, eq=False)
class RatingValidation:
    """The rows that were held out in turn, and the rate that each was given."""

    observations: Observations
    rates: Floats
    explained_in_test: float | None = None  # by the final table, where there is a test table

    @property
    def deviance_explained(self) -> float:
        return deviance_explained(self.observations, self.rates)

    @property
    def tenths(self) -> pd.DataFrame:
        """Tenths of the exposure, from the lowest rates up. Equal rates stay together."""
        target, weights = self.observations.known_target, self.observations.weights
        assert target.exposure is not None
        amounts = [target.exposure, target.totals, target.exposure * self.rates]
        weighted = np.array(amounts) * (1.0 if weights is None else weights)
        counted = weighted[0] > 0
        rate_of_row = np.unique(self.rates[counted], return_inverse=True)[1]
        sums = np.array([np.bincount(rate_of_row, each) for each in weighted[:, counted]])
        starts = np.unique([0, *quantile_positions(sums[0], _TENTHS)])
        exposure, observed, expected = np.add.reduceat(sums, starts, axis=1)
        return pd.DataFrame(
            {
                "tenth": np.arange(len(starts)) + 1,
                "exposure": exposure,
                "observed": observed,
                "expected": expected,
                "observed_rate": observed / exposure,
                "predicted_rate": expected / exposure,
            }
        )


def validate_rating(
    training: Training, model: Linear = _GLM, runner: Runner = INLINE
) -> RatingValidation | None:
    """Each fold fits the plan and the model afresh. None if there are too few claims for folds."""
    assert training.fit
    observations = training.fit.observations
    splits = [
        split
        for split in deal_splits(observations, min(_FOLDS, observations.size))
        if len(split.valid) and can_learn_from(observations.take(split.train))
    ]
    if not splits:
        return None
    held = observations.take(np.concatenate([split.valid for split in splits]))
    if not can_learn_from(held):
        return None
    work = partial(_held_out_rates, training.fit, model)
    rates = runner.each("scoring held-out rows", work, splits)
    return RatingValidation(held, np.concatenate(list(rates.values())), _in_test(training))


def _in_test(training: Training) -> float | None:
    dataset = training.dataset
    if dataset.test is None or not dataset.test_labels:
        return None
    rows, target = dataset.test_labels
    truth = Observations(len(rows), target, weights_of_test(dataset, rows))
    rates = training.pipeline.scores(ColumnCache(dataset.test))[rows]
    return deviance_explained(truth, rates) if can_learn_from(truth) else None


def _held_out_rates(whole: PlanFit, model: Linear, split: Split) -> Floats:
    rows = whole.table.take(split.train), whole.observations.take(split.train)
    fit = fit_plan(whole.fitted.plan, *rows)
    trained = model.fit_encoded(encoded(fit.fitted, fit.training_matrix()), fit.observations)
    table = as_rating_table(trained.plain(), fit)
    return table.predict(fit.fitted.matrix(whole.table.take(split.valid)))

"""Scoring a plan on one fold, as a task that executors run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from encexplorer.comparison.backtest import Backtest, LabelledRows
from encexplorer.comparison.metrics import Metric
from encexplorer.comparison.scorers import Scorer
from encexplorer.comparison.scoring import guesser
from encexplorer.core.arrays import Floats, Ints, to_dense
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split
from encexplorer.models import LightGBM, Linear, Model, Trained
from encexplorer.models.base import Factor
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.modelling import factors_of
from encexplorer.pipeline.plan import Plan
from encexplorer.search.evidence import Score, jackknife, score_rows
from encexplorer.sources import Source
from encexplorer.tasks import Signal, stop_if

Pair: TypeAlias = tuple[Source, Encoding]
_LEAST_RELATIVITY = 0.01


class CoarseLightGBM(LightGBM):
    """With fewer bins for each number, which halves its time."""

    def parameters(self, observations: Observations) -> dict[str, Any]:
        return super().parameters(observations) | {"max_bin": 63}


class EncodedFold:
    """Training and validation rows. Each pair is encoded once, for all the plans that have it.

    `blocks` holds each validation row's block, for the standard errors.
    """

    def __init__(self, rows: LabelledRows, split: Split, blocks: Ints) -> None:
        table, observations = rows.table, rows.observations
        self._backtest = Backtest(rows, split.train, split.valid)
        self.train_table, self.valid_table = table.take(split.train), table.take(split.valid)
        self.train, self.valid = observations.take(split.train), observations.take(split.valid)
        self.blocks = blocks
        self._outputs: dict[Pair, tuple[Floats, Floats]] = {}
        self._fitted: dict[Pair, FittedPipeline] = {}

    def outputs(self, pair: Pair, plan: Plan) -> tuple[Floats, Floats]:
        if pair not in self._outputs:
            alone = Plan.of(dict([pair]))
            fit = fit_plan(alone, self.train_table, self.train, "drop", within=plan)
            tables = self.train_table, self.valid_table
            both = list(map(fit.fitted.matrix, tables, self._backtest.values(fit)))
            self._fitted[pair] = fit.fitted
            self._outputs[pair] = to_dense(both[0]), to_dense(both[1])
        return self._outputs[pair]

    def factors(self, plan: Plan) -> list[Factor]:
        """Of pairs whose `outputs` were taken, as they stand side by side."""
        found, start = [], 0
        for fitted in (self._fitted[pair] for pair in plan.pairs):
            found += [
                Factor(*([start + at for at in own] for own in one)) for one in factors_of(fitted)
            ]
            start += len(fitted.output_names)
        return found

    def encode(self, plan: Plan, frame: pd.DataFrame) -> Floats:
        """Rows that a scorer has changed, by pairs whose `outputs` were taken."""
        table = ColumnCache(frame)
        return _stacked([to_dense(self._fitted[p].matrix(table)) for p in plan.pairs], table.size)

    def score(
        self, metric: Metric, trained: Trained, valid: Floats, predictions: Floats, plan: Plan
    ) -> Score:
        """`valid` holds the validation rows as `plan` encodes them."""

        def score_of(rows: Ints) -> float:
            if not isinstance(metric, Scorer):
                return score_rows(metric, self.valid, predictions, rows)
            raw = self.valid_table.frame.iloc[rows]
            return metric.score_model(
                trained,
                raw,
                self.valid.take(rows),
                lambda frame: valid[rows] if frame is raw else self.encode(plan, frame),
            )

        return jackknife(score_of, self.valid, self.blocks, metric)

    def score_of_guessing(self, metric: Metric) -> Score:
        nothing, guessing = _stacked([], self.valid.size), guesser(self.train)
        return self.score(metric, guessing, nothing, guessing.predict(nothing), Plan())


def _stacked(outputs: Sequence[Floats], rows: int) -> Floats:
    """Without features, one column of zeros lets every model predict the prior."""
    return np.column_stack(outputs) if outputs else np.zeros((rows, 1))


@dataclass(frozen=True, eq=False)
class SearchData:
    """What the tasks share: the rows that the search may see, its folds, and how to score."""

    table: ColumnCache
    observations: Observations
    folds: Sequence[EncodedFold]
    model: Model
    metric: Metric
    all_rows: int  # that the plan will be fitted on
    past: LabelledRows  # the rows that a history may see, of which `table` can be a sample
    sample: Ints  # the place of each of `table`'s rows in `past`
    sizes_itself: bool = False  # whether `model` stands in for one that guards against overfitting


@dataclass(frozen=True, eq=False)
class FoldOutcome:
    score: Score
    predictions: Floats
    widths: dict[Pair, int]
    importance: dict[Pair, float]


def score_fold(data: SearchData, task: tuple[int, Plan, Model], stop: Signal | None) -> FoldOutcome:
    fold, plan, model = data.folds[task[0]], task[1], task[2]
    outputs = []
    for pair in plan.pairs:
        stop_if(stop)
        outputs.append(fold.outputs(pair, plan))
    train = _stacked([one for one, _ in outputs], fold.train.size)
    valid = _stacked([one for _, one in outputs], fold.valid.size)
    hints = {"factors": fold.factors(plan)} if isinstance(model, Linear) else {}
    trained = model.fit(train, fold.train, cancel=stop, **hints)
    predictions = trained.predict(valid)
    widths = [one.shape[1] for one, _ in outputs]
    owner = np.repeat(np.arange(len(outputs)), widths).astype(int)
    importance = np.bincount(owner, trained.importance()[: len(owner)])
    return FoldOutcome(
        fold.score(data.metric, trained, valid, predictions, plan),
        predictions,
        dict(zip(plan.pairs, widths, strict=True)),
        dict(zip(plan.pairs, importance, strict=True)),
    )


def truth_of(observations: Observations) -> Floats:
    """Rows × outputs, as predictions have them."""
    target = observations.known_target
    truth = target.values[:, None]
    return 1.0 * (truth == np.arange(len(target.classes)) if target.task == "multiclass" else truth)


def residuals_of(
    observations: Observations, splits: Sequence[Split], outcomes: Sequence[FoldOutcome]
) -> Floats:
    """Rows × outputs: the truth less its mean out-of-fold prediction; 0 for a row never scored.

    For a rate, that times `model_weights` is the slope of the row's deviance on the log scale.
    """
    truth, target = truth_of(observations), observations.known_target
    missed, times_scored = np.zeros(truth.shape), np.zeros((len(truth), 1))
    for split, outcome in zip(splits, outcomes, strict=True):
        predicted = outcome.predictions.reshape(len(split.valid), -1)
        errors = truth[split.valid] - predicted
        if target.task == "tweedie":
            errors *= (predicted / predicted.mean()).clip(_LEAST_RELATIVITY) ** (1 - target.power)
        missed[split.valid] += errors
        times_scored[split.valid] += 1
    return missed / times_scored.clip(1)

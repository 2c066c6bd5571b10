"""Scoring a plan on one fold, as a task that executors run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from encexplorer.comparison.metrics import Metric
from encexplorer.comparison.models import LightGBM, Model
from encexplorer.comparison.scorers import Scorer
from encexplorer.comparison.search.evidence import Score, jackknife, score_rows
from encexplorer.comparison.splits import Split
from encexplorer.core.arrays import Floats, Ints, to_dense
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.fitting import fit_plan
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Source
from encexplorer.tasks import Signal, stop_if

Pair: TypeAlias = tuple[Source, Encoding]


class CoarseLightGBM(LightGBM):
    """With fewer bins for each number, which halves its time."""

    def parameters(self, observations: Observations) -> dict[str, Any]:
        return super().parameters(observations) | {"max_bin": 63}


class EncodedFold:
    """Training and validation rows. Each pair is encoded once, for all the plans that have it.

    `blocks` holds each validation row's block, for the standard errors.
    """

    def __init__(
        self, table: ColumnCache, observations: Observations, split: Split, blocks: Ints
    ) -> None:
        self.train_table, self.valid_table = table.take(split.train), table.take(split.valid)
        self.train, self.valid = observations.take(split.train), observations.take(split.valid)
        self.blocks = blocks
        self._outputs: dict[Pair, tuple[Floats, Floats]] = {}

    def outputs(self, pair: Pair, plan: Plan) -> tuple[Floats, Floats]:
        if pair not in self._outputs:
            alone = Plan.of(dict([pair]))
            fit = fit_plan(alone, self.train_table, self.train, "drop", within=plan)
            both = fit.training_matrix(), fit.fitted.matrix(self.valid_table)
            self._outputs[pair] = to_dense(both[0]), to_dense(both[1])
        return self._outputs[pair]


@dataclass(frozen=True, eq=False)
class SearchData:
    """What the tasks share: the rows that the search may see, its folds, and how to score."""

    table: ColumnCache
    observations: Observations
    folds: Sequence[EncodedFold]
    model: Model
    metric: Metric
    all_rows: int  # that the plan will be fitted on


@dataclass(frozen=True, eq=False)
class FoldOutcome:
    score: Score
    predictions: Floats
    width: int
    importance: dict[Pair, float]


def score_fold(data: SearchData, task: tuple[int, Plan, Model], stop: Signal | None) -> FoldOutcome:
    fold, plan, model = data.folds[task[0]], task[1], task[2]
    outputs = []
    for pair in plan.pairs:
        stop_if(stop)
        outputs.append(fold.outputs(pair, plan))
    # Without features, one column of zeros lets every model predict the prior.
    nothing = np.zeros((fold.train.size, 1)), np.zeros((fold.valid.size, 1))
    train, valid = map(np.column_stack, zip(*(outputs or [nothing]), strict=True))
    trained = model.fit(train, fold.train, cancel=stop)
    predictions = trained.predict(valid)

    def score_of(rows: Ints) -> float:
        if isinstance(data.metric, Scorer):  # It may look at the model itself.
            return data.metric.score_model(trained, valid[rows], fold.valid.take(rows))
        return score_rows(data.metric, fold.valid, predictions, rows)

    owner = np.repeat(np.arange(len(outputs)), [one.shape[1] for one, _ in outputs]).astype(int)
    importance = np.bincount(owner, trained.importance()[: len(owner)])
    return FoldOutcome(
        jackknife(score_of, fold.valid, fold.blocks, data.metric),
        predictions,
        len(owner),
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
    """Rows × outputs: the truth less its out-of-fold prediction; 0 for a row never scored."""
    truth = truth_of(observations)
    missed = np.zeros(truth.shape)
    for split, outcome in zip(splits, outcomes, strict=True):
        missed[split.valid] += truth[split.valid] - outcome.predictions.reshape(
            len(split.valid), -1
        )
    return missed

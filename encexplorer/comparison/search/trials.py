"""Scoring plans with LightGBM on fixed folds. `score_fold` is the task that executors run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from encexplorer.comparison.metrics import find_metric
from encexplorer.comparison.models import LightGBM
from encexplorer.comparison.rows import Rows
from encexplorer.comparison.search.evidence import Score, by_observation, row_terms
from encexplorer.comparison.splits import Split
from encexplorer.core.arrays import Floats, to_dense
from encexplorer.core.observations import Observations
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.plans import Source
from encexplorer.sources import as_source
from encexplorer.tasks import Signal, stop_if

Part: TypeAlias = tuple[Source, Encoding]
Parts: TypeAlias = tuple[Part, ...]  # a plan, as the search handles it


class Judge(LightGBM):
    """The comparison's default model with coarser bins, which halve its time."""

    def parameters(self, observations: Observations) -> dict[str, Any]:
        return super().parameters(observations) | {"max_bin": 63}


class Fold:
    """Training and validation rows. Each part is encoded once, for all the plans that have it."""

    def __init__(self, rows: Rows, split: Split) -> None:
        self.train, self.valid = rows.take(split.train), rows.take(split.valid)
        self._blocks: dict[Part, tuple[Floats, Floats]] = {}

    def blocks(self, part: Part) -> tuple[Floats, Floats]:
        if part not in self._blocks:
            source, encoding = part
            fit = Fit(
                as_source(source), encoding, self.train.table(source), self.train.observations
            )
            train = to_dense(fit.training_values())
            valid = to_dense(fit.feature.encode(self.valid.table(source)))
            # Single precision halves the memory, and is enough once a large offset is gone.
            offset = np.round(train[0])
            self._blocks[part] = (train - offset).astype("f4"), (valid - offset).astype("f4")
        return self._blocks[part]


@dataclass(frozen=True, eq=False)
class Ground:
    """What the tasks share: the rows that the search may see, and its folds."""

    rows: Rows
    folds: Sequence[Fold]


@dataclass(frozen=True, eq=False)
class FoldResult:
    predictions: Floats
    widths: Floats  # of each part
    importance: Floats  # of each part


def score_fold(ground: Ground, task: tuple[int, Parts], stop: Signal | None) -> FoldResult:
    fold, parts = ground.folds[task[0]], task[1]
    blocks = []
    for part in parts:
        stop_if(stop)
        blocks.append(fold.blocks(part))
    train = np.column_stack([*(pair[0] for pair in blocks), *fold.train.numbers.values()])
    valid = np.column_stack([*(pair[1] for pair in blocks), *fold.valid.numbers.values()])
    trained = Judge().fit(train, fold.train.observations, cancel=stop)
    widths = np.array([pair[0].shape[1] for pair in blocks])
    owner = np.repeat(np.arange(len(parts)), widths)
    importance = np.bincount(owner, trained.importance()[: len(owner)])
    return FoldResult(trained.predict(valid), widths, importance)


def pooled_score(
    observations: Observations, splits: Sequence[Split], results: Sequence[FoldResult]
) -> Score:
    """The mean of the folds' scores."""
    metric = find_metric(None, observations.known_target.task)
    scored = [
        (observations.take(s.valid), r.predictions) for s, r in zip(splits, results, strict=True)
    ]
    terms = np.concatenate([row_terms(*pair) for pair in scored]) / len(splits)
    rows = np.concatenate([split.valid for split in splits])
    value = float(np.mean([metric.score(*pair) for pair in scored]))
    return Score(value, by_observation(observations, rows, terms))


def residuals(
    observations: Observations, splits: Sequence[Split], results: Sequence[FoldResult]
) -> Floats:
    """Rows × outputs: the truth less its out-of-fold prediction; 0 for a row never scored."""
    target = observations.known_target
    truth = target.values[:, None]
    if target.task == "multiclass":
        truth = truth == np.arange(len(target.classes))
    missed = np.zeros(truth.shape)
    for split, result in zip(splits, results, strict=True):
        errors = truth[split.valid] - result.predictions.reshape(len(split.valid), -1)
        missed[split.valid] += errors
    return missed


@dataclass(frozen=True, eq=False)
class Trial:
    """A plan that was scored. It is `parent` with one change, which `title` names."""

    title: str
    details: str
    parts: Parts
    parent: "Trial | None"
    score: Score
    width: int
    importance: dict[Part, float]
    residuals: Floats

    @property
    def has_crosses(self) -> bool:
        return any(len(source) > 1 for source, _ in self.parts)

    @property
    def lineage(self) -> list["Trial"]:
        return [*(self.parent.lineage if self.parent else []), self]

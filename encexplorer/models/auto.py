"""The default model: trees and an additive model, sized and blended on inner folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from encexplorer.core.arrays import Floats, Ints, Matrix
from encexplorer.core.libraries import load_library
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split, deal_splits, sample_rows
from encexplorer.models.additive import size_additive, unsized_additive
from encexplorer.models.base import Encode, Encoded, HeldOut, Model, Trained, can_learn_from
from encexplorer.models.blending import Blend, blend
from encexplorer.models.losses import Loss
from encexplorer.models.parts import Fold, InnerFolds
from encexplorer.models.sized_trees import shapes_for, size_trees
from encexplorer.predictors import PlainModel, Sum
from encexplorer.tasks import Signal

_FEWEST_ROWS, _FEW_ROWS, _ROWS_FOR_ONE_FOLD, _MOST_SIZING_ROWS = 20, 1_000, 30_000, 100_000


@dataclass(frozen=True)
class Auto(Model):
    name = "auto"
    title = "Self-sizing blend"
    slowness = 25

    def load(self) -> Any:
        return load_library("lightgbm")

    def fit(self, X: Matrix, observations: Observations, cancel: Signal | None = None) -> Trained:
        """The inner folds are rows of X."""

        def rows_of(split: Split) -> tuple[Encoded, Encoded]:
            return Encoded(X[split.train], ()), Encoded(X[split.valid], ())

        return self.fit_to_keep(Encoded(X, ()), observations, rows_of, cancel)

    def fit_to_keep(
        self, rows: Encoded, observations: Observations, encode: Encode, cancel: Signal | None
    ) -> Trained:
        X, (loss, centre, scale) = rows.matrix, Loss.of(observations).standardised()
        inner, held = _inner_folds(observations, loss, encode)
        held_out = None
        if inner:
            shapes = shapes_for(observations.size)
            parts = [size_trees(shape, inner, observations.seed, cancel) for shape in shapes]
            parts.append(size_additive(inner, cancel))
            # A rate that moved between past periods says little about the next one.
            chosen = blend(parts, inner.loss, loss.prior, may_shift=observations.times is None)
            predicted = inner.loss.expected(chosen.margins * scale + centre)
            held_out = HeldOut(held, predicted if predicted.shape[1] > 1 else predicted[:, 0])
        else:
            chosen = Blend([unsized_additive()], np.ones(1), np.zeros(len(loss.prior)))
        if len(counted := np.flatnonzero(loss.weights)) < observations.size:
            sums, importance = _grown(chosen, X[counted], loss.take(counted))
        else:
            sums, importance = _grown(chosen, X, loss)
        model = PlainModel(
            tuple(one.scaled(scale) + Sum(centre) for one in sums),
            loss.link,
            " and ".join(dict.fromkeys(part.title for part in chosen.parts)),
        )
        return Trained(
            model,
            model.predict,
            lambda: model.predict(X),
            lambda: importance,
            plain=lambda: model,
            held_out=held_out,
        )


def _inner_folds(
    observations: Observations, loss: Loss, encode: Encode
) -> tuple[InnerFolds | None, Ints]:
    """And their validation rows. Folds that have nothing to learn from or to score are left out."""
    rows, folds, held = np.flatnonzero(loss.weights), [], []
    if len(rows) > _MOST_SIZING_ROWS:
        rows = rows[sample_rows(observations.take(rows), _MOST_SIZING_ROWS)]
    count = 3 if _FEW_ROWS <= len(rows) < _ROWS_FOR_ONE_FOLD else 5
    dealt = deal_splits(observations.take(rows), count) if len(rows) >= _FEWEST_ROWS else []
    for split in reversed(dealt):
        split = Split(rows[split.train], rows[split.valid])
        is_usable = len(split.valid) and can_learn_from(observations.take(split.train))
        if is_usable and (encoded := encode(split)):
            folds.append(Fold(encoded[0].matrix, loss.take(split.train), encoded[1].matrix))
            held.append(split.valid)
            if len(rows) >= _ROWS_FOR_ONE_FOLD:
                break
    valid = np.concatenate(held) if held else rows[:0]
    return InnerFolds(folds, loss.take(valid)) if folds else None, valid


def _grown(chosen: Blend, X: Matrix, loss: Loss) -> tuple[list[Sum], Floats]:
    sums, importance = [Sum(shift) for shift in chosen.shift], np.zeros(X.shape[1])
    for part, weight in zip(chosen.parts, chosen.weights, strict=True):
        grown = part.grow(X, loss)
        sums = [total + own.scaled(weight) for total, own in zip(sums, grown.sums, strict=True)]
        importance += weight * grown.importance / (grown.importance.sum() or 1)
    return sums, importance

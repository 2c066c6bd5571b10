"""What an encoding does to a column: whether it leaks the target, and whether its values shift."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata, wasserstein_distance

from encexplorer.core.arrays import Floats, Ints, Matrix, to_dense
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.leakage import auc, auc_margin
from encexplorer.diagnostics.running import INLINE, Runner
from encexplorer.diagnostics.splits import TrainTest
from encexplorer.diagnostics.views import sample_rows, target_classes
from encexplorer.encoders.catalogue import SCHEMES
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, encoder_of
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.plans import Source, as_encodings
from encexplorer.sources import as_source

SCHEMES_SHOWN = tuple(Encoding("target", s) for s in ("in_sample", "loo", "kfold", "ordered"))
SHIFTS_SHOWN = tuple(map(Encoding, ("label", "frequency", "target", "target:in_sample")))
LEAKING_AUC = 0.6
MOST_COLUMNS = 24
_MOST_ROWS, _MOST_TREE_ROWS = 50_000, 6_000
_MOST_OUTPUTS = 20

Pair = tuple[Source, Encoding]


@dataclass(frozen=True)
class Probe:
    auc: float
    leaks: bool


def planned_pairs(plan: Mapping[Any, Any]) -> list[Pair]:
    return [
        (source if isinstance(source, tuple) else (source,), encoding)
        for source, choice in plan.items()
        for encoding in as_encodings(choice)
    ]


def grid(dataset: Dataset, usual: Iterable[Encoding], planned: list[Pair]) -> list[Pair]:
    """The usual and the planned encodings, on the columns with the most and the fewest levels.

    Planned crosses, and schemes that are known to leak, are never left out.
    """
    names = sorted(dataset.categorical, key=lambda name: -len(dataset.column(name).keys))
    del names[MOST_COLUMNS * 3 // 4 : max(len(names) - MOST_COLUMNS // 4, 0)]
    own = [
        (source, encoding)
        for source, encoding in planned
        if len(source) > 1 or source[0] in names or SCHEMES[encoding.scheme or "kfold"].leaks
    ]
    return list(dict.fromkeys([*(((name,), one) for name in names for one in usual), *own]))


def probe_encodings(
    dataset: Dataset, pairs: Iterable[Pair], runner: Runner = INLINE
) -> dict[Pair, Probe]:
    """Shuffle the target, encode, and see how well a tree recovers it from the training values.

    No column knows a shuffled target, so all that the tree finds was put there by the encoding.
    Encodings that never see the target are left out.
    """
    wanted = [pair for pair in pairs if encoder_of(pair[1]).supervised]
    found = runner.each("probing encodings for leaks", lambda pair: _probe(dataset, *pair), wanted)
    return {pair: probe for pair, probe in found.items() if probe}


def probe_values(dataset: Dataset, source: Source, encoding: Encoding) -> pd.DataFrame:
    """The probe's encoded ``value`` and shuffled ``event``, on training and ``held_out`` rows."""
    rows, observations, events, _ = _shuffled(dataset)
    held = np.arange(len(rows)) % 4 == 3
    fit = Fit(
        as_source(source),
        encoding,
        _columns(dataset, source, rows[~held]),
        observations.take(np.flatnonzero(~held)),
    )
    values = np.empty(len(rows))
    output = _event_output(dataset, fit)
    values[~held] = to_dense(fit.training_values())[:, output]
    values[held] = to_dense(fit.feature.encode(_columns(dataset, source, rows[held])))[:, output]
    return pd.DataFrame({"value": values, "event": events, "held_out": held})


def probed_class(dataset: Dataset) -> int:
    """The event, or the commonest of several classes."""
    outcome = target_classes(dataset).outcome
    return 1 if dataset.target.task != "multiclass" else int(outcome.totals.argmax())


def _event_output(dataset: Dataset, fit: Fit) -> int:
    name = target_classes(dataset).names[probed_class(dataset)]
    suffixes = fit.feature.suffixes
    return suffixes.index(name) if name in suffixes else 0


def _shuffled(dataset: Dataset) -> tuple[Ints, Observations, Ints, Ints]:
    """Rows in a random order, their sample with a shuffled target, its events, and tree rows."""

    def compute() -> tuple[Ints, Observations, Ints, Ints]:
        outcome = target_classes(dataset).outcome
        generator = np.random.default_rng([outcome.seed, 0x9B])
        rows = np.sort(generator.permutation(len(dataset.frame))[:_MOST_ROWS])
        observations = dataset.observations.take(rows)
        if outcome.counted:
            rows, weights = sample_rows(outcome, _MOST_ROWS)
            observations = replace(dataset.observations.take(rows), weights=weights)
        dealt = generator.permutation(len(rows))
        weights = None if observations.weights is None else observations.weights[dealt]
        observations = replace(
            observations, target=observations.known_target.take(dealt), weights=weights
        )
        events = 1 * (outcome.classes[rows][dealt] == probed_class(dataset))
        # A rare event is kept whole, or the tree would have nothing to find.
        order = generator.permutation(len(rows))
        picked = [order[events[order] == k][: _MOST_TREE_ROWS // 2] for k in (0, 1)]
        return rows, observations, events, np.concatenate(picked)

    return dataset.observations.once("shuffled target", compute)


def _columns(dataset: Dataset, source: Source, rows: Ints) -> ColumnCache:
    return ColumnCache.of_levels({name: dataset.column(name).take(rows) for name in source})


def _probe(dataset: Dataset, source: Source, encoding: Encoding) -> Probe | None:
    from sklearn.tree import DecisionTreeClassifier

    rows, observations, events, picked = _shuffled(dataset)
    y = events[picked]
    if np.bincount(y, minlength=2).min() < 4:
        return None
    try:
        fit = Fit(as_source(source), encoding, _columns(dataset, source, rows), observations)
        values = to_dense(fit.training_values()[picked])
    except EncexplorerError:  # Compare and Export say why it cannot be fitted.
        return None
    if values.shape[1] > _MOST_OUTPUTS:
        values = values[:, [_event_output(dataset, fit)]]
    # Ranks, because the tree works in single precision and leave-one-out leaks in the last digits.
    X = rankdata(values, method="dense", axis=0)
    scores = []
    for half in (0, 1):
        train, test = slice(half, None, 2), slice(1 - half, None, 2)
        tree = DecisionTreeClassifier(max_leaf_nodes=64, min_samples_leaf=3, random_state=0)
        guesses = tree.fit(X[train], y[train]).predict_proba(X[test])[:, 1]
        scores.append(auc(guesses, y[test], 1 - y[test]))
    score = float(np.mean(scores))
    return Probe(score, score >= max(LEAKING_AUC, 0.5 + auc_margin(y, None, None)))


def encoded_shifts(
    split: TrainTest, pairs: Iterable[Pair], runner: Runner = INLINE
) -> dict[Pair, float]:
    """How far the test side's encoded values lie from the training side's.

    It is the Wasserstein distance in standard deviations, for the output that moved most. PSI
    would not do: cross-fitted values never equal served ones, however close they lie.
    """
    found = runner.each("encoding both sides", lambda pair: _shift(split, *pair), pairs)
    return {pair: shift for pair, shift in found.items() if shift is not None}


def _shift(split: TrainTest, source: Source, encoding: Encoding) -> float | None:
    size, weights = len(split.train_rows), split.sides.weights
    sides = np.arange(size), np.arange(size, len(split.sides.classes))
    if not split.sides.totals.all():
        return None
    observations = split.dataset.observations.take(split.train_rows)
    observations = replace(observations, weights=None if weights is None else weights[:size])
    train, test = (
        ColumnCache.of_levels({name: split.levels(name).take(rows) for name in source})
        for rows in sides
    )
    try:
        fit = Fit(as_source(source), encoding, train, observations)
        if fit.feature.codebook.width * size > 50 * _MOST_ROWS * _MOST_OUTPUTS:
            encoded = fit.training_values(as_sparse=True), fit.feature.encode(test, True)
        else:
            encoded = fit.training_values(), fit.feature.encode(test)
    except EncexplorerError:
        return None
    generator = np.random.default_rng([observations.seed, 0x5F])
    kept = [np.sort(generator.permutation(len(rows))[:_MOST_ROWS]) for rows in sides]
    before, after = (values[rows] for values, rows in zip(encoded, kept, strict=True))
    shares = [None if weights is None else weights[s][k] for s, k in zip(sides, kept, strict=True)]
    busiest = np.argsort(-np.asarray((before != 0).sum(axis=0)).ravel())[:_MOST_OUTPUTS]
    return max(_distance(_output(before, at), _output(after, at), shares) for at in busiest)


def _output(values: Matrix, at: int) -> Floats:
    return to_dense(values[:, [at]]).ravel()


def _distance(before: Floats, after: Floats, weights: list[Floats | None]) -> float:
    spread = max(before.std(), np.concatenate([before, after]).std())
    if spread <= 1e-12 * np.abs(before).max():
        return 0.0
    return float(wasserstein_distance(before, after, *weights) / spread)

"""What an encoding does to a column: whether it leaks the target, and whether its values shift."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from encexplorer.core.arrays import Floats, Ints, Matrix, to_dense
from encexplorer.core.observations import Observations
from encexplorer.core.ranking import auc
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.leakage import auc_margin
from encexplorer.diagnostics.splits import TrainTest
from encexplorer.diagnostics.views import sample_rows, target_classes, usual_event
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import Encoding, encoder_of, leaks, reads_levels
from encexplorer.pipeline.features import Fit
from encexplorer.pipeline.plan import Plan
from encexplorer.sources import Column, Source
from encexplorer.tasks import INLINE, Runner

SCHEMES_SHOWN = tuple(Encoding("target", s) for s in ("in_sample", "loo", "kfold", "ordered"))
SHIFTS_SHOWN = tuple(map(Encoding, ("label", "frequency", "target", "target:in_sample")))
LEAKING_AUC = 0.6
MOST_COLUMNS = 24
_MOST_ROWS, _MOST_TREE_ROWS = 50_000, 6_000
MOST_OUTPUTS, _BINS = 20, 40
_NO_PLAN = Plan()

Pair = tuple[Source, Encoding]


@dataclass(frozen=True)
class Probe:
    auc: float
    leaks: bool


def grid(dataset: Dataset, usual: Iterable[Encoding], plan: Plan) -> list[Pair]:
    """The usual and the planned encodings, on the columns with the most and the fewest levels.

    Derived sources, and schemes that are known to leak, are never left out. Histories always are:
    they see no row's own target, and their values are meant to move.
    """
    names = [name for name in dataset.categorical if name not in plan.dropped]
    names.sort(key=lambda name: -len(dataset.column(name).keys))
    del names[MOST_COLUMNS * 3 // 4 : max(len(names) - MOST_COLUMNS // 4, 0)]
    own = [
        (step, encoding)
        for step, encoding in plan.pairs
        if reads_levels(encoding) and not encoder_of(encoding).history
        if step.parts or step.name in names or leaks(encoding)
    ]
    return list(dict.fromkeys([*((Column(name), one) for name in names for one in usual), *own]))


def probe_encodings(
    dataset: Dataset, pairs: Iterable[Pair], runner: Runner = INLINE, plan: Plan = _NO_PLAN
) -> dict[Pair, Probe]:
    """Shuffle the target, encode, and see how well a tree recovers it from the training values.

    No column knows a shuffled target, so all that the tree finds was put there by the encoding.
    Encodings that never see the target are left out.
    """
    wanted = [pair for pair in pairs if encoder_of(pair[1]).supervised]
    found = runner.each(
        "probing encodings for leaks", lambda pair: _probe(dataset, *pair, plan), wanted
    )
    return {pair: probe for pair, probe in found.items() if probe}


def probe_histogram(
    dataset: Dataset, source: Source, encoding: Encoding, plan: Plan
) -> pd.DataFrame:
    """The probe's encoded values: bins × (held out, shuffled event), as each side's shares.

    Few distinct values get a bin each, and ``attrs["exact"]`` then says so.
    """
    rows, observations, events, _ = _shuffled(dataset)
    held = np.arange(len(rows)) % 4 == 3
    own = observations.take(np.flatnonzero(~held))
    fit = Fit(source, encoding, dataset.table_for(plan).take(rows[~held]), own, plan)
    values = np.empty(len(rows))
    output = _event_output(dataset, fit)
    values[~held] = to_dense(fit.training_values())[:, output]
    values[held] = to_dense(fit.feature.encode(dataset.table_for(plan).take(rows[held])))[:, output]
    centres, bins = np.unique(values, return_inverse=True)
    if not (exact := len(centres) <= _BINS):
        edges = np.linspace(centres[0], centres[-1], _BINS + 1)
        centres, bins = (edges[1:] + edges[:-1]) / 2, np.searchsorted(edges[1:-1], values)
    shares = pd.crosstab(bins, [held, events], normalize="columns")
    shares = shares.reindex(range(len(centres)), fill_value=0.0).set_axis(centres)
    shares.attrs["exact"] = exact
    return shares


def _event_output(dataset: Dataset, fit: Fit) -> int:
    name = target_classes(dataset).names[usual_event(dataset)]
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
        events = 1 * (outcome.classes[rows][dealt] == usual_event(dataset))
        # A rare event is kept whole, or the tree would have nothing to find.
        order = generator.permutation(len(rows))
        picked = [order[events[order] == k][: _MOST_TREE_ROWS // 2] for k in (0, 1)]
        return rows, observations, events, np.concatenate(picked)

    return dataset.observations.once("shuffled target", compute)


def _probe(dataset: Dataset, source: Source, encoding: Encoding, plan: Plan) -> Probe | None:
    from sklearn.tree import DecisionTreeClassifier

    rows, observations, events, picked = _shuffled(dataset)
    y = events[picked]
    if np.bincount(y, minlength=2).min() < 4:
        return None
    try:
        fit = Fit(source, encoding, dataset.table_for(plan).take(rows), observations, plan)
        values = to_dense(fit.training_values()[picked])
    except EncexplorerError:  # Compare and Export say why it cannot be fitted.
        return None
    if values.shape[1] > MOST_OUTPUTS:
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
    split: TrainTest, pairs: Iterable[Pair], runner: Runner = INLINE, plan: Plan = _NO_PLAN
) -> dict[Pair, float]:
    """How far the test side's encoded values lie from the training side's.

    It is the Wasserstein distance in standard deviations, for the output that moved most. PSI
    would not do: cross-fitted values never equal served ones, however close they lie.
    """
    found = runner.each("encoding both sides", lambda pair: _shift(split, *pair, plan), pairs)
    return {pair: shift for pair, shift in found.items() if shift is not None}


def _shift(split: TrainTest, source: Source, encoding: Encoding, plan: Plan) -> float | None:
    size, weights = len(split.train_rows), split.sides.weights
    sides = np.arange(size), np.arange(size, len(split.sides.classes))
    if not split.sides.totals.all():
        return None
    observations = split.dataset.observations.take(split.train_rows)
    observations = replace(observations, weights=None if weights is None else weights[:size])
    try:
        train, test = split.tables(split.dataset.table_for(plan), source.columns)
        fit = Fit(source, encoding, train, observations, plan)
        if fit.feature.codebook.width * size > 50 * _MOST_ROWS * MOST_OUTPUTS:
            encoded = fit.training_values(as_sparse=True), fit.feature.encode(test, True)
        else:
            encoded = fit.training_values(), fit.feature.encode(test)
    except EncexplorerError:
        return None
    generator = np.random.default_rng([observations.seed, 0x5F])
    kept = [np.sort(generator.permutation(len(rows))[:_MOST_ROWS]) for rows in sides]
    before, after = (values[rows] for values, rows in zip(encoded, kept, strict=True))
    shares = [split.sides.row_weights[own[rows]] for own, rows in zip(sides, kept, strict=True)]
    busiest = np.argsort(-np.asarray((before != 0).sum(axis=0)).ravel())[:MOST_OUTPUTS]
    return max(encoded_distance(_output(before, at), _output(after, at), shares) for at in busiest)


def _output(values: Matrix, at: int) -> Floats:
    return to_dense(values[:, [at]]).ravel()


def encoded_distance(before: Floats, after: Floats, weights: list[Floats]) -> float:
    """The Wasserstein distance between weighted values, in standard deviations."""
    values = np.concatenate([before, after])
    pooled = np.cov(values, aweights=np.concatenate(weights), ddof=0)
    spread = np.sqrt(max(np.cov(before, aweights=weights[0], ddof=0), pooled))
    if spread <= 1e-12 * np.abs(before).max():
        return 0.0
    # The area between the two cumulative curves. SciPy's own takes five sorts for it.
    order = np.argsort(values)
    steps = np.concatenate([weights[0] / weights[0].sum(), -weights[1] / weights[1].sum()])
    return float(np.abs(np.cumsum(steps[order])[:-1]) @ np.diff(values[order]) / spread)

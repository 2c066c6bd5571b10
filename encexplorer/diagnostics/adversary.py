"""Adversarial validation: can a model tell test rows from training rows?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.folds import make_folds
from encexplorer.core.sample import Sample
from encexplorer.core.target import Target
from encexplorer.diagnostics.information import band
from encexplorer.diagnostics.leakage import auc, auc_margin
from encexplorer.diagnostics.running import INLINE, Runner
from encexplorer.diagnostics.splits import Split
from encexplorer.diagnostics.views import sample_rows

AUC_BANDS = {"severe": 0.8, "moderate": 0.6}
FEWEST_ROWS = 20  # on each side
_MOST_ROWS, _MOST_CELLS = 20_000, 2_000_000
_MOST_LEVELS = 200
_SUSPECTS = 8
_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.25,
    "num_leaves": 15,
    "min_data_in_leaf": 10,
    "min_data_per_group": 10,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


@dataclass(frozen=True, eq=False)
class Adversary:
    auc: float  # on held-out rows
    drift: str
    columns: pd.Series  # the AUC lost when each of the likeliest columns is shuffled


def adversarial_validation(split: Split, runner: Runner = INLINE) -> Adversary | None:
    """None when there are too few rows or no features."""
    return runner.one("telling test rows from training rows", lambda: _validate(split, runner))


def _validate(split: Split, runner: Runner) -> Adversary | None:
    import lightgbm

    names = split.features
    most = min(_MOST_ROWS, max(_MOST_CELLS // max(len(names), 1), 2_000))
    rows, given = sample_rows(split.sides, most)
    sides = split.sides.take(rows)
    y, weights = sides.classes, np.ones(len(rows)) if given is None else given
    if not names or np.bincount(y, minlength=2).min() < FEWEST_ROWS:
        return None
    weights = weights / np.bincount(y, weights)[y] * len(y) / 2  # The sides count alike.
    sample = Sample(
        len(y), Target("binary", y, ("train", "test")), None, sides.groups, None, sides.seed
    )
    half = make_folds(sample, 2, shuffle=True).of_row
    folds = [np.flatnonzero(half == 0), np.flatnonzero(half == 1)]
    if any(len(np.unique(y[fold])) < 2 for fold in folds):
        return None

    numeric = set(split.dataset.numeric)
    X = np.column_stack(
        [
            split.numbers(n)[rows] if n in numeric else _by_size(split.levels(n).codes)[rows]
            for n in names
        ]
    )
    categorical = [at for at, name in enumerate(names) if name not in numeric]
    models = [
        lightgbm.train(
            _SETTINGS | {"seed": sides.seed % 2**31},
            lightgbm.Dataset(
                X[fold], y[fold], weight=weights[fold], categorical_feature=categorical
            ),
            num_boost_round=25,
            callbacks=[lambda _: runner.check()],
        )
        for fold in folds[::-1]
    ]

    def score(table: Floats) -> float:
        scores = []
        for model, fold in zip(models, folds, strict=True):
            tests = weights[fold] * y[fold]
            guesses = np.asarray(model.predict(table[fold], num_threads=1))
            scores.append(auc(guesses, tests, weights[fold] - tests))
        return float(np.mean(scores))

    whole = score(X)
    drift = band(whole, AUC_BANDS) if whole > 0.5 + auc_margin(y, weights, sides.groups) else "none"
    lost = {}
    if drift != "none":
        # Gain favours columns with many levels, so it only picks whom to test on held-out rows.
        gain = sum(model.feature_importance("gain") for model in models)
        order = np.random.default_rng([sides.seed, 0xAD]).permutation(len(y))
        for at in np.argsort(-gain, kind="stable")[:_SUSPECTS]:
            runner.check()
            column = X[:, at].copy()
            X[:, at] = column[order]
            lost[names[at]] = whole - score(X)
            X[:, at] = column
    return Adversary(whole, drift, pd.Series(lost, dtype=float).sort_values(ascending=False))


def _by_size(codes: Ints) -> Ints:
    """Codes from the commonest level down, with the rare levels as one."""
    sizes = np.bincount(codes)
    place = np.argsort(np.argsort(-sizes, kind="stable"))
    return np.where((place < _MOST_LEVELS) & (sizes >= 5), place, _MOST_LEVELS)[codes]

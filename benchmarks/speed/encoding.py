"""`fit_transform` and `transform` against scikit-learn, feature-engine and category_encoders."""

import multiprocessing
from collections.abc import Iterator
from functools import partial
from typing import Any

import category_encoders as ce
import feature_engine.encoding as fe
import pandas as pd
from sklearn import preprocessing as sk

from benchmarks.speed.measure import Line, seconds
from benchmarks.speed.tables import flights, long_tailed
from encexplorer import TableEncoder

ROWS = 1_000_000
PEER_PATIENCE_SECONDS = 300
LIBRARIES = {"sklearn": "scikit-learn", "feature_engine": "feature-engine"}


class InSampleTargetEncoder(sk.TargetEncoder):
    __module__ = "sklearn"

    def fit_transform(self, X: Any, y: Any) -> Any:
        return self.fit(X, y).transform(X)


# feature-engine's WoEEncoder refuses this table, as some levels have only one class. Ours runs
# `woe` and `james_stein` at their default, K-fold, which is more work than the peer's in-sample.
PEERS = {
    "label": [sk.OrdinalEncoder(), fe.OrdinalEncoder("arbitrary"), ce.OrdinalEncoder()],
    "count": [fe.CountFrequencyEncoder(), ce.CountEncoder()],
    "hashing": [ce.HashingEncoder()],
    "binary": [ce.BinaryEncoder()],
    "target": [sk.TargetEncoder()],
    "target:in_sample": [InSampleTargetEncoder(), fe.MeanEncoder(), ce.TargetEncoder()],
    "woe": [ce.WOEEncoder()],
    "james_stein": [ce.JamesSteinEncoder()],
    "leave_one_out": [ce.LeaveOneOutEncoder()],
    "catboost": [ce.CatBoostEncoder()],
}


def _time(encoder: Any, X: pd.DataFrame, y: pd.Series, runs: int = 5) -> float:
    return seconds(partial(encoder.fit_transform, X, y), runs)


def _library(peer: Any) -> str:
    package = type(peer).__module__.partition(".")[0]
    return LIBRARIES.get(package, package)


def against_peers() -> Iterator[Line]:
    X, y = long_tailed(ROWS)
    for name, peers in PEERS.items():
        theirs, library = min((_time(peer, X, y, runs=2), _library(peer)) for peer in peers)
        yield Line(f"`{name}`", _time(TableEncoder(name), X, y), library, theirs, faster=10)
    ours = _time(TableEncoder("one_hot", sparse_output=True), X, y)
    yield Line("sparse `one_hot`", ours, "scikit-learn", _time(sk.OneHotEncoder(), X, y, 2), 5)


def overheads() -> Iterator[Line]:
    X, y = long_tailed(ROWS)
    factorizing = seconds(lambda: [pd.factorize(X[name]) for name in X])
    yield Line("`target`", _time(TableEncoder(), X, y), "factorizing", factorizing, within=2.5)
    for nested, plain in (("likelihood", "kfold_target"), ("target:nested", "target")):
        ours, theirs = (_time(TableEncoder(name), X, y) for name in (nested, plain))
        yield Line(f"`{nested}` (20 × 10)", ours, f"`{plain}`", theirs, within=3)

    def one_row_ms(levels: int) -> float:
        X = pd.DataFrame({"x": [f"level_{row % levels}" for row in range(len(y))]})
        return 1000 * seconds(partial(TableEncoder().fit(X, y).transform, X[:1]), runs=50)

    many, few = one_row_ms(100_000), one_row_ms(100)
    yield Line("one row, 100,000 levels", many, "100 levels", few, within=2, unit="ms")


def mixed_model() -> Iterator[Line]:
    X, y, categorical = flights()
    ours = _time(TableEncoder("glmm"), X, y)
    work = (ce.GLMMEncoder(cols=categorical), X, y, 1)
    # The peer can run for a very long time, so it gets a process that can be stopped.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(_library, work[:1])  # its imports are not on the clock
        try:
            theirs, stopped = pool.apply_async(_time, work).get(PEER_PATIENCE_SECONDS), ""
        except multiprocessing.TimeoutError:
            theirs, stopped = PEER_PATIENCE_SECONDS, ", stopped unfinished"
    yield Line("`glmm` on nyc_flights", ours, f"category_encoders{stopped}", theirs, faster=50)

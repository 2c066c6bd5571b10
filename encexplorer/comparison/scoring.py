"""One task: fit one contender on one fold's training rows, and score it on the others."""

import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context, get_config

from encexplorer.comparison.backtest import Backtest, LabelledRows
from encexplorer.comparison.contenders import Contender
from encexplorer.comparison.inputs import ModelInputs, by_plan, by_transformer, spelled_out
from encexplorer.comparison.metrics import Metric
from encexplorer.comparison.scorers import Scorer
from encexplorer.comparison.settings import require_probabilities
from encexplorer.comparison.splits import Splits
from encexplorer.core.arrays import Floats, Ints, Matrix
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.core.statistics import LevelStats
from encexplorer.core.target import read_target
from encexplorer.errors import EncexplorerError
from encexplorer.models import Linear, Trained, UserModel
from encexplorer.pipeline.plan import Plan
from encexplorer.pipeline.setup import Setup
from encexplorer.sources import Source
from encexplorer.tasks import Signal

#: With a fold's position, or None to train on all rows and score the test rows.
FoldTask = tuple[Contender, int | None]


@dataclass(frozen=True, eq=False)
class SharedData:
    """What all tasks read."""

    whole: LabelledRows  # from which histories come
    sample: Ints  # the rows of `whole` that are trained on or scored, as `splits` counts them
    y: pd.Series  # of `whole`, as the user gave it
    setup: Setup
    numeric: frozenset[str]  # the columns that pass through a plan
    splits: Splits
    test: LabelledRows | None
    metric: Metric
    keeps_predictions: bool = False
    # scikit-learn's settings belong to a thread, so each task must be handed the caller's.
    config: dict[str, Any] = field(default_factory=get_config)


@dataclass(frozen=True)
class FoldScore:
    """`problem` says why there are no numbers."""

    problem: str | None = None
    score: float = np.nan
    train_score: float = np.nan
    width: int = 0
    seconds: float = 0.0
    importance: dict[Source, float] = field(default_factory=dict)  # shares of 1
    predictions: Floats | None = None
    score_of_guessing: float = np.nan  # NaN where the metric cannot score a guess


def score_task(data: SharedData, task: FoldTask, stop: Signal) -> FoldScore:
    try:
        with config_context(**data.config):
            return _score(data, *task, stop)
    except EncexplorerError as error:
        return FoldScore(str(error))


@contextmanager
def _failing_as(what: str) -> Iterator[None]:
    """Whatever a library raises becomes this contender's reason, and stops no other."""
    try:
        yield
    except (CancelledError, EncexplorerError):
        raise
    except MemoryError:
        raise EncexplorerError(
            "There is not enough memory. Sample the rows, or pool rare levels."
        ) from None
    except Exception as error:
        words = " ".join(str(error).split())[:200]
        raise EncexplorerError(f"{what} ({type(error).__name__}: {words})") from None


def _score(data: SharedData, contender: Contender, fold: int | None, stop: Signal) -> FoldScore:
    contender.model.load()
    require_probabilities(contender.model, data.metric)
    started = time.thread_time()
    backtest = _backtest(data, fold)
    train, valid = data.whole.take(backtest.train), backtest.validation_rows()

    with _failing_as("It could not encode the rows"):
        if contender.before_split:
            everything = replace(backtest, train=data.sample)
            inputs = _fit_inputs(data, contender, everything, data.whole.take(data.sample))
            inputs = replace(inputs, training=inputs.encode(train.table))
        else:
            inputs = _fit_inputs(data, contender, backtest, train)
        X_valid = inputs.validation

    with _failing_as(f"{contender.model.title} could not use it"):
        hints: dict[str, Any] = {}
        if contender.native:
            hints["categorical"] = _label_codes(inputs, contender.plan)
        elif isinstance(contender.model, Linear):
            hints["factors"] = inputs.factors
        trained = contender.model.fit(inputs.training, train.observations, stop, **hints)
        predictions = trained.predict(X_valid)
        if not np.isfinite(predictions).all():
            raise EncexplorerError(
                "Its predictions are not finite. Look for extremely large numbers."
            )
        seconds = time.thread_time() - started
        importance = _shares(inputs.sources, trained.importance())

    with _failing_as("It could not be scored"):
        if isinstance(data.metric, Scorer):
            score = _by_scorer(data.metric, trained, inputs, valid, X_valid)
            train_score = _by_scorer(data.metric, trained, inputs, train, inputs.training)
        else:
            score = data.metric.score(valid.observations, predictions)
            train_score = data.metric.score(train.observations, trained.on_training_rows())
    if not np.isfinite(score):
        raise EncexplorerError(f"Its {data.metric.title} is {score} on one fold.")
    kept = predictions if data.keeps_predictions and fold is not None else None
    guessing = _score_of_guessing(data.metric, train.observations, valid)
    width = len(inputs.sources)
    return FoldScore(None, score, train_score, width, seconds, importance, kept, guessing)


def guesser(train: Observations) -> Trained:
    """The model that gives every row the training rows' prior."""
    prior = LevelStats.of_all_rows(np.zeros(train.size, dtype=np.intp), 1, train).prior.squeeze()

    def guess(rows: Matrix) -> Floats:
        return np.full((rows.shape[0], *prior.shape), prior)

    return Trained(None, guess, lambda: prior, lambda: np.zeros(1))


def _score_of_guessing(metric: Metric, train: Observations, valid: LabelledRows) -> float:
    guessing = guesser(train)
    if not isinstance(metric, Scorer):
        return metric.score(valid.observations, guessing.predict(np.empty((valid.table.size, 0))))
    try:
        with _failing_as("A scorer may ask for more than predictions"):
            return metric.score_model(
                guessing, valid.table.frame, valid.observations, lambda frame: frame
            )
    except EncexplorerError:
        return np.nan


def _backtest(data: SharedData, fold: int | None) -> Backtest:
    if fold is not None:
        split = data.splits[fold]
        return Backtest(data.whole, data.sample[split.train], data.sample[split.valid])
    assert data.test is not None
    train, ours, theirs = (
        data.sample,
        data.whole.observations.timeline,
        data.test.observations.timeline,
    )
    if ours and theirs and ours.is_delayed and ours.at.max() <= theirs.at.min():
        train = train[ours.seen_at(theirs.at.min())[train]]
    return Backtest(data.whole, train, data.test)


def _fit_inputs(
    data: SharedData, contender: Contender, backtest: Backtest, train: LabelledRows
) -> ModelInputs:
    observations, model, y = train.observations, contender.model, data.y.iloc[backtest.train]
    if contender.transformer:
        return by_transformer(contender.transformer, model, train, y, backtest)
    is_settled = observations.known_target.is_rate or contender.plan.history_time
    if isinstance(model, UserModel) and contender.plan.uses_target and not is_settled:
        # In the user's pipeline, TableEncoder would find the task and the event from these rows.
        target = read_target(y, data.setup.task, data.setup.positive, observations.weights)
        train = LabelledRows(train.table, replace(observations, target=target))
    others = (name for name in train.table.names if name not in data.numeric)
    return by_plan(spelled_out(contender.plan, others), model, train, backtest)


def _label_codes(inputs: ModelInputs, plan: Plan) -> list[int]:
    labelled = {source for source, own in plan.items() if {one.name for one in own} == {"label"}}
    return [at for at, source in enumerate(inputs.sources) if source in labelled]


def _by_scorer(
    scorer: Scorer, trained: Trained, inputs: ModelInputs, rows: LabelledRows, encoded: Any
) -> float:
    raw = rows.table.frame

    def encode(frame: pd.DataFrame) -> Any:
        return encoded if frame is raw else inputs.encode(ColumnCache(frame))

    return scorer.score_model(trained, raw, rows.observations, encode)


def _shares(sources: list[Source], amounts: Floats) -> dict[Source, float]:
    total, shares = amounts.sum() or 1, defaultdict[Source, float](float)
    for source, amount in zip(sources, amounts, strict=False):  # X may be padded.
        shares[source] += float(amount / total)
    return dict(shares)

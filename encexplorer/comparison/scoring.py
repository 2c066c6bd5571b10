"""One task: fit one contender on one fold's training rows, and score it on the others."""

import time
from collections import defaultdict
from concurrent.futures import CancelledError
from dataclasses import dataclass, field

import numpy as np

from encexplorer.comparison.contenders import Contender
from encexplorer.comparison.metrics import METRICS
from encexplorer.comparison.rows import Design, Rows
from encexplorer.comparison.splits import Splits
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.encoding import require_task
from encexplorer.pipeline.plans import Source
from encexplorer.tasks import Signal

Job = tuple[Contender, int | None]  # a fold's position, or None for all rows against the test rows


@dataclass(frozen=True, eq=False)
class Arena:
    """What all tasks share."""

    rows: Rows
    splits: Splits
    test: Rows | None
    metric: str


@dataclass(frozen=True)
class FoldScore:
    """`problem` says why there are no numbers."""

    problem: str | None = None
    score: float = np.nan
    train_score: float = np.nan
    width: int = 0
    seconds: float = 0.0
    importance: dict[Source, float] = field(default_factory=dict)  # shares of 1


def score_job(arena: Arena, job: Job, stop: Signal) -> FoldScore:
    try:
        return _score(arena, *job, stop)
    except CancelledError:
        raise
    except EncexplorerError as error:
        return FoldScore(str(error))
    except MemoryError:
        return FoldScore("There is not enough memory. Sample the rows, or pool rare levels.")
    except Exception as error:  # Whatever a model's library raises must not stop the others.
        words = " ".join(str(error).split())[:200]
        return FoldScore(f"{job[0].model.title} could not use it ({type(error).__name__}: {words})")


def _score(arena: Arena, contender: Contender, fold: int | None, stop: Signal) -> FoldScore:
    for encoding in contender.encodings:
        require_task(encoding, arena.rows.observations.known_target.task)
    contender.model.load()
    started = time.thread_time()
    rows = arena.rows.seeded(arena.rows.observations.seed + contender.seed)
    if fold is None:
        assert arena.test is not None
        train, valid = rows, arena.test
    else:
        train, valid = rows.take(arena.splits[fold].train), rows.take(arena.splits[fold].valid)

    steps = {source: list(encodings) for source, encodings in contender.steps}
    design = Design(rows if contender.before_split else train, steps)
    X = design.matrix(train) if contender.before_split else design.training_matrix()
    codes = [at for at, source in enumerate(design.sources) if contender.native and source in steps]
    trained = contender.model.fit(X, train.observations, codes, stop)

    metric = METRICS[arena.metric]
    predictions = trained.predict(design.matrix(valid))
    score = metric.score(valid.observations, predictions)
    if not (np.isfinite(predictions).all() and np.isfinite(score)):
        raise EncexplorerError("Its predictions are not finite. Look for extremely large numbers.")
    seconds = time.thread_time() - started
    train_score = metric.score(train.observations, trained.on_training_rows())

    of_column = trained.importance()
    total, importance = of_column.sum() or 1, defaultdict[Source, float](float)
    for source, amount in zip(design.sources, of_column, strict=False):  # X may be padded.
        importance[source] += float(amount / total)
    return FoldScore(None, score, train_score, len(design.sources), seconds, dict(importance))

"""A whole comparison: every contender on the same folds, quick ones first."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from encexplorer.comparison.contenders import Contender
from encexplorer.comparison.metrics import Metric, find_metric
from encexplorer.comparison.models import LightGBM, Model
from encexplorer.comparison.result import Comparison
from encexplorer.comparison.rows import Rows
from encexplorer.comparison.scoring import Arena, FoldScore, Job, score_job
from encexplorer.comparison.splits import make_splits, sample_rows
from encexplorer.dataset.dataset import Dataset
from encexplorer.encoders.parameters import Parameter
from encexplorer.tasks import Progress, Runner, Signal

FOLDS = Parameter("folds", 5, "whole", "How many parts are held out in turn.", low=2, high=100)
REPEATS = Parameter("repeats", 1, "whole", "How often the rows are dealt afresh.", low=1, high=100)
MAX_ROWS = Parameter("max_rows", None, "whole", "Compare on a random sample of rows.", low=10)

# Finished folds of one Dataset, by everything else that decides them.
Finished = dict[Hashable, FoldScore]


@dataclass(frozen=True)
class Protocol:
    """What is the same for every contender. The Dataset adds groups, times, weights and seed."""

    metric: str | None = None
    model: Model = LightGBM()  # noqa: RUF009 (it is immutable)
    folds: int = FOLDS.default
    repeats: int = REPEATS.default
    max_rows: int | None = None

    def __post_init__(self) -> None:
        for spec in (FOLDS, REPEATS, MAX_ROWS):
            object.__setattr__(self, spec.name, spec.check(getattr(self, spec.name)))


def run_comparison(
    dataset: Dataset,
    contenders: Sequence[Contender],
    protocol: Protocol,
    *,
    with_test: bool = True,
    finished: Finished | None = None,
    so_far: Callable[[Comparison], object] | None = None,
    executor: Any = None,
    progress: Progress | None = None,
    cancel: Signal | None = None,
) -> Comparison:
    """`finished` is read and added to. `so_far` gets the ranking whenever a contender completes."""
    dataset.require_categorical()
    metric = find_metric(protocol.metric, dataset.target.task)
    arena, notices = _arena(dataset, contenders, protocol, metric, with_test)
    settings = _settings(arena, protocol)
    finished = {} if finished is None else finished
    folds = [*range(len(arena.splits)), *([None] if arena.test else [])]

    def key(contender: Contender, fold: int | None) -> Hashable:
        return contender, fold, metric.name, protocol.folds, protocol.repeats, protocol.max_rows

    def is_complete(contender: Contender) -> bool:
        return all(key(contender, fold) in finished for fold in folds)

    def ranking() -> Comparison:
        complete = filter(is_complete, contenders)
        scores = [(one, {fold: finished[key(one, fold)] for fold in folds}) for one in complete]
        return Comparison(scores, metric, arena.splits.held_out_ratio, settings, notices)

    levels = {name: len(column.keys) for name, column in arena.rows.levels.items()}
    queue = sorted(dict.fromkeys(contenders), key=lambda one: one.rough_cost(levels))
    jobs: list[Job] = [(one, k) for one in queue for k in folds if key(one, k) not in finished]

    def report(done: int, changed: bool) -> None:
        if so_far and changed:
            so_far(ranking())
        if progress:
            progress(done, len(jobs), next((c.title for c in queue if not is_complete(c)), ""))

    report(0, changed=any(map(is_complete, queue)))
    with Runner(arena, executor, cancel) as runner:
        for done, (position, score) in enumerate(runner.run(score_job, jobs), 1):
            finished[key(*jobs[position])] = score
            report(done, changed=is_complete(jobs[position][0]))
    return ranking()


def _arena(
    dataset: Dataset,
    contenders: Sequence[Contender],
    protocol: Protocol,
    metric: Metric,
    with_test: bool,
) -> tuple[Arena, list[str]]:
    named = {name for one in contenders for source, _ in one.steps for name in source}
    rows, notices = Rows.of(dataset, also=named), []
    if protocol.max_rows and protocol.max_rows < rows.observations.size:
        rows = rows.take(sample_rows(rows.observations, protocol.max_rows))
        whole = ", in whole groups" * (rows.observations.groups is not None)
        notices.append(
            f"The scores come from a random {rows.observations.size:,} of "
            f"{dataset.observations.size:,} rows{whole}. Columns with many levels tend to do "
            "better with all rows."
        )
    splits = make_splits(rows.observations, metric, protocol.folds, protocol.repeats)
    notices += splits.notices
    test = None
    if with_test and dataset.test is not None:
        test, about_test = _test_rows(dataset, rows, metric)
        notices += about_test
    return Arena(rows, splits, test, metric.name), notices


def _test_rows(dataset: Dataset, rows: Rows, metric: Metric) -> tuple[Rows | None, list[str]]:
    assert dataset.test is not None
    test, setup = rows.of_test(dataset), dataset.setup
    if test is None:
        return None, [f"There is no test score: no test row has a usable {setup.target!r}."]
    if obstacle := metric.obstacle(test.observations):
        return None, [f"{metric.title} is undefined on the test rows, as {obstacle}."]
    notices = []
    if left_out := len(dataset.test) - test.observations.size:
        notices.append(
            f"The test score leaves out {left_out:,} of {len(dataset.test):,} rows, whose target "
            "is blank or of a kind that training never saw."
        )
    if rows.observations.weights is not None and test.observations.weights is None:
        notices.append("The test rows have no weights, so they count equally in the test score.")
    classes = test.observations.known_target.classes
    if metric.needs_variety and len(np.unique(test.observations.known_target.values)) < len(
        classes
    ):
        notices.append(f"The test {metric.title} is the mean over the classes that the test has.")
    return test, notices


def _settings(arena: Arena, protocol: Protocol) -> dict[str, Any]:
    observations = arena.rows.observations
    settings = {
        "task": observations.known_target.task,
        "event": observations.known_target.event,
        "metric": arena.metric,
        "rows": observations.size,
        "split": arena.splits.kind,
        "folds": arena.splits.folds,
        "repeats": arena.splits.repeats,
        "weighted": observations.weights is not None,
        "seed": observations.seed,
        "model": protocol.model.name,
        **asdict(protocol.model),
    }
    return {name: value for name, value in settings.items() if value is not None}

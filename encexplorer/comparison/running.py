"""A whole comparison: every contender on the same folds, quick ones first."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from encexplorer.comparison.backtest import LabelledRows, timeline_of_test
from encexplorer.comparison.contenders import Contender
from encexplorer.comparison.metrics import Metric, find_metric
from encexplorer.comparison.result import Comparison, ScoredRows
from encexplorer.comparison.scorers import Scorer
from encexplorer.comparison.scoring import FoldScore, FoldTask, SharedData, score_task
from encexplorer.comparison.settings import ComparisonSettings, class_labels
from encexplorer.core.arrays import Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.core.splits import sample_rows
from encexplorer.dataset.counts import as_single_rows, is_counted
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.splits import weights_of_test
from encexplorer.models import Model
from encexplorer.pipeline.encoding import encoder_of
from encexplorer.reports.findings import Finding
from encexplorer.tasks import Progress, Runner, Signal

#: Finished folds of one Dataset, by everything else that decides them.
FinishedFolds = dict[Hashable, FoldScore]

_ONE_OUTPUT_PER_LEVEL = ("Indicators", "Contrasts")
_FITS_IN_A_SEARCH = 50


def run_comparison(
    dataset: Dataset,
    contenders: Sequence[Contender],
    settings: ComparisonSettings,
    *,
    with_test: bool = True,
    with_predictions: bool = False,
    leaks: Sequence[Finding] = (),
    finished: FinishedFolds | None = None,
    so_far: Callable[[Comparison], object] | None = None,
    executor: Any = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    cancel: Signal | None = None,
) -> Comparison:
    """`finished` is read and added to. `so_far` gets the ranking whenever a contender completes."""
    data, positions, notices = _prepare(dataset, contenders, settings, with_test)
    data = replace(data, keeps_predictions=with_predictions)
    scored_rows = ScoredRows(
        dataset.frame.index,
        class_labels(dataset.target, dataset.y),
        [positions[split.valid] for split in data.splits] if with_predictions else [],
        [name for name in dataset.roles if name not in data.numeric],
    )
    used, ratio = _settings_used(data, settings.model), data.splits.held_out_ratio
    finished = {} if finished is None else finished
    folds = [*range(len(data.splits)), *([None] if data.test else [])]
    keys = {one: (one.unnamed, settings) for one in contenders}

    def is_complete(contender: Contender) -> bool:
        return all((keys[contender], fold) in finished for fold in folds)

    def ranking() -> Comparison:
        complete = filter(is_complete, contenders)
        scores = [(one, {fold: finished[keys[one], fold] for fold in folds}) for one in complete]
        return Comparison(scores, data.metric, ratio, used, notices, scored_rows, leaks)

    costs = {one: _rough_seconds(one, data) for one in contenders}
    queue = sorted({keys[one]: one for one in contenders}.values(), key=costs.__getitem__)
    tasks: list[FoldTask] = [(c, k) for c in queue for k in folds if (keys[c], k) not in finished]

    def report(done: int, changed: bool) -> None:
        if so_far and changed:
            so_far(ranking())
        if progress:
            progress(done, len(tasks), next((c.title for c in queue if not is_complete(c)), ""))

    report(0, changed=any(map(is_complete, queue)))
    with Runner(data, executor, cancel, n_jobs=n_jobs) as runner:
        results = runner.run(score_task, tasks, [costs[contender] for contender, _ in tasks])
        for done, (position, score) in enumerate(results, 1):
            contender, fold = tasks[position]
            finished[keys[contender], fold] = score
            report(done, changed=is_complete(contender))
    return ranking()


def _prepare(
    dataset: Dataset, contenders: Sequence[Contender], settings: ComparisonSettings, with_test: bool
) -> tuple[SharedData, Ints, list[str]]:
    """What the tasks read, the positions of its rows in the dataset, and notices."""
    metric, notices = find_metric(settings.metric, dataset.target.task), list(settings.notices)
    numeric = frozenset(dataset.numeric)
    read = numeric.union(
        *(c.transformer.columns if c.transformer else c.plan.columns for c in contenders)
    )
    if isinstance(metric, Scorer):
        read = frozenset(dataset.roles)  # A scorer may look at any column.
    scored, positions = _rows_to_score(dataset, settings, notices)
    table = scored.levels.select([name for name in dataset.roles if name in read])
    rows, sample = LabelledRows(table, scored.observations), None
    if settings.max_rows and settings.max_rows < table.size:
        positions = sample = sample_rows(rows.observations, settings.max_rows)
        whole = ", in whole groups" * (rows.observations.groups is not None)
        notices.append(
            f"The scores come from a random {len(positions):,} of {table.size:,} rows{whole}. "
            "Columns with many levels tend to do better with all rows."
        )
    splits = settings.splits(scored.observations, sample)
    notices += splits.notices
    test = _test_rows(dataset, table.names, metric, notices) if with_test else None
    sample = np.arange(table.size) if sample is None else sample
    data = SharedData(rows, sample, scored.y, dataset.setup, numeric, splits, test, metric)
    return data, positions, notices


def _rows_to_score(
    dataset: Dataset, settings: ComparisonSettings, notices: list[str]
) -> tuple[Dataset, Ints]:
    """A table of counts gives its single rows, so that a fold can take part of a count."""
    counted = is_counted(dataset)
    if counted and settings.own_splits:
        notices.append(
            "The rows are counts, and your splits hold each out whole, with all of its class in "
            "its level, which makes the scores too low. Give cv a number to split the counts."
        )
    if not counted or settings.own_splits:
        return dataset, np.arange(len(dataset.frame))
    single, positions = as_single_rows(dataset, settings.max_rows)
    assert dataset.observations.weights is not None
    if len(positions) < (total := dataset.observations.weights.sum()):
        notices.append(
            f"The scores come from a random {len(positions):,} of the {total:,.0f} rows that the "
            "table counts. Set max_rows to use more."
        )
    return single, positions


def _test_rows(
    dataset: Dataset, names: Sequence[str], metric: Metric, notices: list[str]
) -> LabelledRows | None:
    """The test rows that can be scored. What became of the others is added to `notices`."""
    frame, setup = dataset.test, dataset.setup
    if frame is None:
        return None
    exposure = dataset.observations.names.get("exposure")
    if exposure is not None and exposure not in frame:
        notices.append("There is no test score: the test rows have no column of exposures.")
        return None
    if dataset.test_labels is None:
        notices.append(f"There is no test score: no test row has a usable {setup.target!r}.")
        return None
    kept, target = dataset.test_labels
    weights = weights_of_test(dataset, kept)
    observations = Observations(
        len(kept), target, weights, timeline=timeline_of_test(dataset, kept)
    )
    if obstacle := metric.obstacle(observations):
        notices.append(f"{metric.title} is undefined on the test rows, as {obstacle}.")
        return None
    if left_out := len(frame) - len(kept):
        notices.append(
            f"The test score leaves out {left_out:,} of {len(frame):,} rows, whose target is "
            "blank or of a kind that training never saw."
        )
    if dataset.observations.weights is not None and weights is None:
        notices.append("The test rows have no weights, so they count equally in the test score.")
    if metric.needs_variety and len(np.unique(target.values)) < len(target.classes):
        notices.append(f"The test {metric.title} is the mean over the classes that the test has.")
    # A stray word in a numeric column is missing, so that it costs no contender its rank.
    words = [name for name in dataset.numeric if frame[name].dtype.kind not in "biuf"]
    frame = frame.assign(**{name: dataset.numbers(name, test=True) for name in words})
    table = ColumnCache(frame[[name for name in names if name in frame]])
    return LabelledRows(table.take(kept), observations)


def _rough_seconds(contender: Contender, data: SharedData) -> float:
    """Of one fold, well enough to start the quick ones first."""
    table, classes = data.whole.table, len(data.whole.observations.known_target.classes)
    width = float(len(table.names) if contender.transformer else len(data.numeric))
    for source, encoding in contender.plan.pairs:
        encoder = encoder_of(encoding)
        if contender.native or encoder.family in _ONE_OUTPUT_PER_LEVEL:
            # A tree's work on sparse or coded levels grows more slowly than their number.
            width += (len(table[source.name].keys) if source.is_raw else 100) ** 0.5
        else:
            width += classes if encoder.supervised and classes > 2 else 1
    fits = _FITS_IN_A_SEARCH if contender.transformer and contender.is_plan else 1
    return fits * contender.model.rough_seconds(len(data.sample), width, classes)


def _given(observations: Observations, use: str) -> str | None:
    return observations.names[use] or "given" if use in observations.names else None


def _settings_used(data: SharedData, model: Model) -> dict[str, Any]:
    observations, timeline = data.whole.observations, data.whole.observations.timeline
    used = {
        "task": observations.known_target.full_task,
        "event": observations.known_target.event,
        "metric": data.metric.name,
        "rows": len(data.sample),
        "split": data.splits.kind,
        "folds": data.splits.folds,
        "repeats": data.splits.repeats,
        "weighted": "weight" in observations.names and observations.weights is not None,
        "exposure": _given(observations, "exposure"),
        "known_at": (timeline and timeline.given_delay) or _given(observations, "known_at"),
        "lag": timeline and timeline.given_lag,
        "seed": observations.seed,
        "model": model.name,
        **{spec.name: getattr(model, spec.name) for spec in model.specs()},
    }
    return {name: value for name, value in used.items() if value is not None}

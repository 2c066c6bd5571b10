"""Setting rows aside, searching on the others, and scoring the result once."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from encexplorer.comparison.metrics import Metric, find_metric
from encexplorer.comparison.rows import Rows
from encexplorer.comparison.search import strategy
from encexplorer.comparison.search.recommendation import Recommendation, final_verdict, steps_table
from encexplorer.comparison.search.strategy import COUNT, LABEL, STAGES, TARGET, Search, per_column
from encexplorer.comparison.search.trials import Fold, Ground, Parts, pooled_score, score_fold
from encexplorer.comparison.splits import Split, Splits, make_splits, sample_rows
from encexplorer.core.arrays import Ints
from encexplorer.core.observations import Observations
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.leakage import leaking_columns
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing
from encexplorer.pipeline.encoding import with_parameters
from encexplorer.tasks import Progress, Runner, Signal

FEWEST_ROWS = 100
_SEARCHED_ROWS = (3_000, 60_000)  # the bounds of a sample


def recommend(
    X: Any,
    y: Any,
    columns: Any = None,
    *,
    task: str | None = None,
    positive: Any = None,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    random_state: int | None = 0,
    executor: Any = None,
) -> dict[Any, Any]:
    """Search for the plan under which LightGBM scores best, preferring the simpler on a tie.

    >>> plan = recommend(X, y)
    >>> train = TableEncoder(plan).fit_transform(X, y)

    The plan is a dict from every categorical column, and from each chosen cross, to a list of
    encodings. ``columns`` names the categorical columns, and ``groups``, ``times`` and
    ``sample_weight`` should be those that the encoder will be fitted with. ``executor`` is a
    ``concurrent.futures.Executor`` or a Dask client; by default, threads do the work.

    A column that looks like a leak of the target is warned of before the search starts.
    """
    dataset = Dataset.from_arrays(
        X,
        y,
        columns,
        task=task,
        positive=positive,
        groups=groups,
        times=times,
        sample_weight=sample_weight,
        random_state=random_state,
    )
    for warning in leak_warnings(dataset):
        warnings.warn(warning, EncexplorerWarning, stacklevel=2)
    found = search_plan(dataset, executor=executor)
    if found.score is None:
        warnings.warn(found.verdict, EncexplorerWarning, stacklevel=2)
    return found.plan


def leak_warnings(dataset: Dataset) -> list[str]:
    return [
        f"{name!r} looks like a leak of the target. {reason} The search will build on it and "
        "score too well: leave it out, unless it is really known before the outcome."
        for name, reason in leaking_columns(dataset).items()
    ]


def search_plan(
    dataset: Dataset,
    *,
    executor: Any = None,
    progress: Progress | None = None,
    cancel: Signal | None = None,
) -> Recommendation:
    """The recommended plan, with the steps that led to it and its score on unseen rows."""
    dataset.require_categorical()
    notices = leak_warnings(dataset)
    rows, metric = Rows.of(dataset), find_metric(None, dataset.target.task)
    try:
        final = _set_aside(rows, metric)
        searched = rows.take(final.train)
        splits = _search_folds(searched.observations, metric)
    except EncexplorerError as error:
        plan = _as_plan(per_column(rows.levels, TARGET), dataset)
        verdict = f"No search was possible, so the plan is plain target encoding. {error}"
        return Recommendation(plan, steps_table([], None), verdict, tuple(notices), metric.title)

    def report(stage: int, text: str) -> None:
        if progress:
            progress(stage, STAGES + 1, text)

    ground = Ground(searched, [*(Fold(searched, split) for split in splits), Fold(rows, final)])
    with Runner(ground, executor, cancel) as runner:
        search = Search(searched, splits, runner, report)
        search.run()
        guessing = 0.0 if metric.for_regression else 0.5
        start, chosen = search.trials[0], strategy.choose(search.trials, guessing)
        report(STAGES, "scoring the plan on the rows set aside")
        finalists = dict.fromkeys([chosen.parts, start.parts])
        results = runner.map(score_fold, [(len(splits), parts) for parts in finalists])
    report(STAGES + 1, "done")
    score, *of_start = (pooled_score(rows.observations, [final], [result]) for result in results)
    gain = score.over(of_start[0]) if of_start else None
    return Recommendation(
        _as_plan(chosen.parts, dataset),
        steps_table(search.trials, chosen),
        final_verdict(start.title, metric.title, score.value, gain, len(final.valid)),
        (*notices, *_protocol(rows.observations, final, splits, search.unaffordable)),
        metric.title,
        score.value,
        gain,
    )


def _set_aside(rows: Rows, metric: Metric) -> Split:
    """The rows to search on, and those for the final score: the latest, if there are times."""
    observations = rows.observations
    if observations.size < FEWEST_ROWS:
        raise EncexplorerError(
            f"Telling plans apart takes at least {FEWEST_ROWS} rows, and there are "
            f"{observations.size}."
        )
    split = make_splits(observations, metric, folds=5)[-1]
    # Each row is trained on twice in a trial, and the budget should last for several trials.
    stack = strategy.cost_per_row(rows, per_column(rows.take(split.train).levels, *_STACK))
    most = int(np.clip(strategy.BUDGET // (2 * 8 * stack), *_SEARCHED_ROWS))
    valid = _at_most(_SEARCHED_ROWS[1], split.valid, observations)
    if metric.obstacle(observations.take(valid)):
        valid = split.valid
    return Split(_at_most(most, split.train, observations), valid)


_STACK = (TARGET, COUNT, LABEL)


def _at_most(most: int, positions: Ints, observations: Observations) -> Ints:
    if len(positions) <= most:
        return positions
    return positions[sample_rows(observations.take(positions), most)]


def _search_folds(observations: Observations, metric: Metric) -> Splits:
    """A small table's scores are noisier and its fits cheaper, so it gets more folds."""
    return make_splits(
        observations, metric, folds=3 if observations.size >= _SEARCHED_ROWS[0] else 5
    )


def _as_plan(parts: Parts, dataset: Dataset) -> dict[Any, Any]:
    plan: dict[Any, Any] = {name: [] for name in dataset.categorical}
    for source, encoding in parts:
        if set(source) & set(dataset.setup.normalize):
            encoding = with_parameters(encoding, normalize=True)
        plan.setdefault(source if len(source) > 1 else source[0], []).append(encoding)
    return plan


def _protocol(
    observations: Observations, final: Split, splits: Splits, skipped: Sequence[str]
) -> list[str]:
    notices = [
        f"The search compared plans by LightGBM on {len(splits)} {splits.kind} folds of "
        f"{len(final.train):,} of the {observations.size:,} rows. The final score is that of a "
        "model trained on those rows."
    ]
    if skipped:
        notices.append(f"The search's budget did not reach these steps: {listing(skipped)}.")
    return notices

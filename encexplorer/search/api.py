"""Setting rows aside, searching on the others, and scoring the result once."""

import warnings
from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from encexplorer.comparison.backtest import LabelledRows
from encexplorer.comparison.metrics import Metric, find_metric
from encexplorer.comparison.scorers import Scorer
from encexplorer.comparison.settings import (
    ComparisonSettings,
    read_folds,
    read_metric,
    read_model,
    read_settings,
    suit_task,
)
from encexplorer.comparison.splits import Splits, given_splits, make_splits
from encexplorer.core.arrays import Ints
from encexplorer.core.observations import Observations
from encexplorer.core.splits import Split, sample_rows
from encexplorer.dataset.counts import as_single_rows, is_counted
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.leakage import leaks_among, source_leak
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing
from encexplorer.models import Auto, LightGBM, UserModel
from encexplorer.pipeline.plan import Plan
from encexplorer.reports.findings import Finding
from encexplorer.search.budget import SEARCHED_ROWS, SearchBudget
from encexplorer.search.evidence import deal_blocks
from encexplorer.search.leaks import HOW_TO_KEEP
from encexplorer.search.recommendation import Recommendation, final_verdict, steps_table
from encexplorer.search.scope import NO_TIME_COLUMN, Scope, with_guessed_roles
from encexplorer.search.strategy import STAGES, Search
from encexplorer.search.validation import (
    CoarseLightGBM,
    EncodedFold,
    SearchData,
    score_fold,
)
from encexplorer.sources import Column, Source
from encexplorer.tasks import Progress, Runner, Signal, notebook_progress

FEWEST_ROWS = 100
# Numbers and dates give more to overfit, which only a model that fits hard will show.
_MODELS = {False: "lightgbm", True: "lightgbm(trees=75, learning_rate=0.15)"}
# Sizing a model for every plan would cost far too much, so quick trees stand in for it.
_FOR_AUTO = LightGBM(trees=40, learning_rate=0.2, leaves=12)
_SMALL_TABLE = 4_000
_NO_PLAN, _DEFAULTS = Plan(), ComparisonSettings()


def recommend(
    X: Any,
    y: Any,
    columns: Any = None,
    *,
    whole_table: bool = True,
    sql_only: bool = False,
    keep_leaks: bool = False,
    task: str | None = None,
    positive: Any = None,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    model: Any = None,
    metric: str | None = None,
    scoring: Any = None,
    cv: Any = None,
    n_jobs: int | None = None,
    executor: Any = None,
    known_at: Any = None,
    lag: Any = None,
    exposure: Any = None,
) -> dict[Any, Any]:
    """Search for the plan under which a model scores best, preferring the simpler on a tie.

    Parameters
    ----------
    X, y : table and target
        The training rows.
    columns : list, optional
        The categorical columns. By default they are those that hold text or booleans.
    whole_table : bool, default True
        Cover the dates and numbers too, and drop IDs, so that the output is all numeric. If False,
        the plan is for the categorical columns alone.
    sql_only : bool, default False
        Try only what the SQL export can compute.
    keep_leaks : bool, default False
        Build even on a column that copies the target, which is otherwise dropped.
    task, positive, groups, times, sample_weight, random_state, known_at, lag, exposure
        Those that the encoder will be fitted with. Groups and times also shape the folds. With
        a ``lag``, which may be 0, the search also tries each level's own history.
    model, metric, scoring, cv, n_jobs, executor
        As in `compare`. The defaults are LightGBM, the task's metric and the search's own folds.

    Returns
    -------
    dict
        A plan for `TableEncoder`: a list of encodings for each column and each addition.

    Warns
    -----
    EncexplorerWarning
        For each column that it drops as a copy of the target, and before it builds on any other
        column or derived source that looks like a leak.

    Examples
    --------
    >>> import pandas as pd
    >>> from encexplorer import recommend
    >>> X = pd.DataFrame({"id": range(120), "plan": ["free", "paid"] * 60})
    >>> recommend(X, [0, 0, 1] * 40)
    {'id': 'drop', 'plan': [Encoding('label')]}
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
        known_at=known_at,
        lag=lag,
        exposure=exposure,
        random_state=random_state,
    )
    model = _MODELS[bool(whole_table)] if model is None else model
    dataset, present = suit_task(dataset, model, task), _NO_PLAN
    if whole_table:
        dataset = with_guessed_roles(dataset, () if columns is None else dataset.categorical)
        covered = Scope.covering(dataset, present, whole_table, sql_only).columns
        present = present.without(*(name for name in dataset.roles if name not in covered))
    scored_by, folds = read_metric(dataset, metric, scoring), read_folds(dataset, cv, groups)
    settings = read_settings(dataset, model, scored_by, folds)
    if n_jobs is None and isinstance(settings.model, UserModel):
        n_jobs = 1  # It may have threads of its own.

    def warn(text: str) -> None:
        warnings.warn(text, EncexplorerWarning, stacklevel=3)

    if cv is not None and not settings.own_splits:  # Without, the search would deal its own.
        dataset = as_single_rows(dataset)[0] if is_counted(dataset) else dataset
        own = settings.splits(dataset.observations)
        settings = replace(settings, folds=own.splits, notices=(*settings.notices, *own.notices))
    for notice in settings.notices:
        warn(notice)
    with notebook_progress("Searching") as progress:
        found = search_plan(
            dataset,
            settings,
            present,
            whole_table=whole_table,
            sql_only=sql_only,
            keep_leaks=bool(keep_leaks),
            executor=executor,
            n_jobs=n_jobs,
            progress=progress,
            warn=warn,
        )
    if found.steps.empty:
        warn(found.verdict)
    return {source.spelled(): list(own) or "drop" for source, own in found.plan.steps}


def default_settings(whole_table: bool, for_auto: bool = False) -> ComparisonSettings:
    return ComparisonSettings(model=Auto() if for_auto else read_model(_MODELS[whole_table]))


def search_plan(
    dataset: Dataset,
    settings: ComparisonSettings = _DEFAULTS,
    present: Plan = _NO_PLAN,
    *,
    whole_table: bool = True,
    sql_only: bool = False,
    keep_leaks: bool | Collection[str] = False,
    executor: Any = None,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    cancel: Signal | None = None,
    warn: Callable[[str], object] = lambda text: None,
) -> Recommendation:
    """The recommended plan, with the steps that led to it and its score on unseen rows.

    The drops and merges of the `present` plan are kept. `warn` hears of a leak as it is found.
    """
    if not settings.own_splits and is_counted(dataset):
        dataset = as_single_rows(dataset)[0]
    scope = Scope.of(dataset, present, whole_table, sql_only, keep_leaks)
    metric, model = find_metric(settings.metric, dataset.target.task), settings.model
    sizes_itself = isinstance(model, Auto)
    model = _FOR_AUTO if sizes_itself else model
    # A scorer may look at any column.
    table = dataset.levels.select(list(dataset.roles if isinstance(metric, Scorer) else scope.read))
    observations = dataset.observations
    warned: list[Finding] = []
    for copy in scope.copies:
        warn(f"{copy} {HOW_TO_KEEP}")

    def probe(source: Source) -> None:
        if source_leak(dataset, source).is_near_perfect:
            for found in leaks_among(dataset, [source]):
                if found not in warned:
                    warned.append(found)
                    warn(str(found))

    def leaks_of(plan: Plan) -> tuple[Finding, ...]:
        return *scope.copies, *leaks_among(dataset, [*map(Column, scope.columns), *plan])

    def report(stage: int, text: str) -> None:
        if progress:
            progress(stage, STAGES + 1, text)

    if scope.lacks_time:
        warn(NO_TIME_COLUMN)
    for name in scope.columns:
        probe(Column(name))
    plain = scope.with_dates(scope.plain_plan(table))
    start = "plain target encoding" if scope.categorical else "the numbers as they are"
    try:
        size = SearchBudget(table, observations).rows_for(plain, _passes(settings, observations))
        rows, splits, final = _split(observations, settings, metric, size)
        searched = table.take(rows), observations.take(rows)
        if not SearchBudget(*searched, splits.splits).affords(plain):
            raise EncexplorerError(
                "One score of this table would take more than the search's budget. Search fewer "
                "columns or classes, or on fewer folds."
            )
    except EncexplorerError as error:
        verdict = f"No search was possible, so the plan is {start}. {error}"
        plan, steps = scope.finished(plain, dataset), steps_table([], metric)
        return Recommendation(plan, steps, verdict, (), metric.title, leaks_of(plain))

    blocks = deal_blocks(searched[1])
    whole, earlier = LabelledRows(table, observations), _up_to(rows, observations)
    past, sample = whole.take(earlier), earlier.searchsorted(rows)
    folds = [
        EncodedFold(past, Split(sample[one.train], sample[one.valid]), blocks[one.valid])
        for one in splits
    ]
    if final:
        aside = deal_blocks(observations.take(final.valid))
        folds.append(EncodedFold(whole, final, aside))
    quick = CoarseLightGBM(**asdict(model)) if type(model) is LightGBM else model
    data = SearchData(
        *searched, folds, quick, metric, observations.size, past, sample, sizes_itself
    )
    with Runner(data, executor, cancel, n_jobs=n_jobs) as runner:
        search = Search(data, splits.splits, blocks, scope, runner, report, probe)
        search.run()
        finalists = list(dict.fromkeys([search.best.plan, search.attempts[0].plan]))
        report(STAGES, "scoring the plan on the rows set aside")
        outcomes = runner.map(
            score_fold, [(len(splits), plan, quick) for plan in finalists if final]
        )
    report(STAGES + 1, "done")

    plan, score, gain = finalists[0], None, None
    verdict = "The plan was chosen on the given folds, so their scores flatter it."
    if final:
        score = metric.sign * outcomes[0].score.value
        gain = outcomes[0].score.over(outcomes[1].score) if len(outcomes) > 1 else None
        verdict = final_verdict(start, metric, score, gain, len(final.valid))
        if gain and gain.is_clear_loss:
            plan, score = finalists[1], metric.sign * outcomes[1].score.value
    notices = [
        f"The search compared plans by {model.title} and {metric.title} on {len(splits)} "
        f"{splits.kind} folds of {len(rows):,} of the {observations.size:,} rows."
    ]
    if names := scope.expiring_columns:
        notices.append(f"Later rows do not have the levels of {listing(names)}, which got no code.")
    notices += [NO_TIME_COLUMN] * scope.lacks_time
    if search.unaffordable:
        notices.append(f"The search's budget did not reach: {listing(search.unaffordable)}.")
    return Recommendation(
        scope.finished(plan, dataset),
        steps_table(search.attempts, metric),
        verdict,
        (*notices, *search.failures),
        metric.title,
        leaks_of(plan),
        score,
        gain,
        metric.decimals(search.best.score.value),
        final,
    )


def _passes(settings: ComparisonSettings, observations: Observations) -> float:
    """How many times one score of a plan trains on each row."""
    if not settings.own_splits:
        return 2
    return sum(len(split.train) for split in settings.own_splits) / observations.size


def _split(
    observations: Observations, settings: ComparisonSettings, metric: Metric, most: int
) -> tuple[Ints, Splits, Split | None]:
    """At most `most` rows to search on, their folds, and the split for the final score.

    That is made on the latest rows if there are times. The user's own folds set no rows aside.
    """
    if observations.size < FEWEST_ROWS:
        raise EncexplorerError(
            f"Telling plans apart takes at least {FEWEST_ROWS} rows, and there are "
            f"{observations.size}."
        )
    if settings.own_splits:
        rows = _at_most(most, np.arange(observations.size), observations)
        given = [split.within(rows) for split in settings.own_splits]
        if len(given) == 1:  # Candidates are chosen on some validation rows and tried on others.
            given = [Split(given[0].train, half) for half in np.array_split(given[0].valid, 2)]
        return rows, given_splits(observations.take(rows), metric, given), None
    split = make_splits(observations, metric, folds=5)[-1]
    valid = _at_most(SEARCHED_ROWS[1], split.valid, observations)
    if metric.obstacle(observations.take(valid)):
        valid = split.valid
    rows = _at_most(most, split.train, observations)
    # A small table's scores are noisier and its fits cheaper, so it gets more folds.
    is_small = len(split.train) < min(_SMALL_TABLE, most / 2)
    folds = 5 if is_small and not isinstance(settings.model, Auto) else 3
    return rows, make_splits(observations.take(rows), metric, folds), Split(rows, valid)


def _up_to(rows: Ints, observations: Observations) -> Ints:
    """With times, these rows and all others that are no later, since a sample thins a history."""
    times = observations.times
    return rows if times is None else np.flatnonzero(times <= times[rows].max())


def _at_most(most: int, positions: Ints, observations: Observations) -> Ints:
    if len(positions) <= most:
        return positions
    return positions[sample_rows(observations.take(positions), most)]

"""The public `compare`."""

from dataclasses import replace
from typing import Any

from encexplorer.comparison.backtest import history_time
from encexplorer.comparison.contenders import Transformer, make_contenders
from encexplorer.comparison.result import Comparison
from encexplorer.comparison.running import run_comparison
from encexplorer.comparison.settings import read_folds, read_metric, read_settings, suit_task
from encexplorer.core.target import as_column
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError, listing
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.models import UserModel
from encexplorer.pipeline.frames import as_frame
from encexplorer.pipeline.plan import AUTO
from encexplorer.search.leaks import copies_of_target
from encexplorer.tasks import notebook_progress


def compare(
    X: Any,
    y: Any,
    encoders: Any = None,
    columns: Any = None,
    *,
    task: str | None = None,
    positive: Any = None,
    groups: Any = None,
    times: Any = None,
    sample_weight: Any = None,
    random_state: Any = 0,
    folds: int = 5,
    repeats: int = 1,
    metric: str | None = None,
    model: Any = "lightgbm",
    cv: Any = None,
    scoring: Any = None,
    test: tuple[Any, Any] | None = None,
    max_rows: int | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    known_at: Any = None,
    lag: Any = None,
    exposure: Any = None,
) -> Comparison:
    """Rank encodings by cross-validation, fitting each one inside each training fold.

    Parameters
    ----------
    X : DataFrame or array
        The features.
    y : array-like
        The target, matched to the rows of X by position.
    encoders : list or dict, optional
        The contenders; a dict gives each a name. A contender is a plan, as `TableEncoder` takes
        it, a scikit-learn transformer or pipeline, or one of ``"lightgbm_native"``,
        ``"catboost_native"`` and ``"dropped"``. The default is a usual set.
    columns : list, optional
        The categorical columns; by default every text, category and boolean column.
    task, positive : optional
        The kind of target and the event of a binary one, as in `TableEncoder`.
    groups, times : array-like, optional
        They switch to group folds or forward folds, and reach the encoders too.
    sample_weight : array-like, optional
        The weights reach the encoders, the model and the score.
    random_state : int, RandomState or None, default=0
        The seed of the folds, the encoders and the built-in models.
    folds, repeats : int, default=5 and 1
        How many folds there are, and how often the rows are dealt into them afresh.
    metric : str, optional
        ``"auc"`` (the default), ``"log_loss"``, ``"average_precision"``, ``"ks"`` or
        ``"accuracy"``; for regression ``"r2"`` (the default), ``"rmse"`` or ``"mae"``. A count or
        an amount also has ``"deviance"`` (its default) and ``"d2"``.
    model : str or estimator, default="lightgbm"
        Any scikit-learn estimator, or ``"lightgbm"``, ``"linear"``, ``"random_forest"`` or
        ``"xgboost"`` with any settings in brackets: ``"lightgbm(trees=300)"``.
    cv : int, splitter or iterable of (train, test) positions, optional
        As in `cross_val_score`, in place of `folds` and `repeats`.
    scoring : str or callable, optional
        As in `cross_val_score`, in place of `metric`.
    test : tuple of (X, y), optional
        Rows for a further score, from a fit on all of X. It does not rank.
    max_rows : int, optional
        Compare on a random sample of this many rows.
    n_jobs : int, optional
        How many fits run at once, on threads; -1 is one for each core. That is the default for
        a built-in model. For your own, which may start threads itself, the default is 1.
    executor : concurrent.futures.Executor or distributed.Client, optional
        Where the fits run, in place of those threads.
    known_at, lag, exposure : optional
        As in `TableEncoder`. A forward fold trains only on outcomes known at its start. Under a
        history encoding, a scored row sees all earlier rows as far as the first two allow.

    Returns
    -------
    Comparison
        With ``verdict``, ``table``, ``best_plan``, ``notices``, ``plot()`` and ``out_of_fold()``.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = pd.DataFrame({"city": ["Bern", "Lima", "Oslo"] * 20})
    >>> y = X["city"] == "Lima"
    >>> result = compare(X, y, ["label", "one_hot"], model=LogisticRegression(), cv=4)
    >>> result.table["mean"].to_dict()
    {'one_hot': 1.0, 'label': 0.5}
    >>> result.best_plan
    {'city': Encoding('one_hot')}
    """
    test_frame = None
    if test is not None:
        X, y, test_frame = _with_test_target(X, y, test)
    if times is None and (at := history_time(encoders)):
        times = as_frame(X).get(at)  # A name that is no column is refused with its plan.
    as_read = Dataset.from_arrays(
        X,
        y,
        columns,
        test_frame,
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
    if test is not None and exposure is not None and as_read.test_labels is None:
        raise EncexplorerError(
            "The test rows need their exposure too. Pass a named column as exposure=, and give "
            "the test table a column of that name, in the same unit."
        )
    dataset = suit_task(as_read, model, task)
    dataset = replace(dataset, setup=replace(dataset.setup, task=task, positive=positive))
    scored_by = read_metric(dataset, metric, scoring)
    dealt = read_folds(dataset, cv, groups, folds, repeats)
    settings = read_settings(dataset, model, scored_by, dealt, repeats, max_rows)
    notices = list(settings.notices)
    dataset = without_claims(dataset, notices)
    search = search_transformer(dataset, raw=columns is None)
    contenders = make_contenders(encoders, dataset, settings.model, notices, search)
    if all(one.encodes_nothing for one in contenders):
        dataset.require_categorical()
    if dataset.target.task != as_read.target.task and any(c.plan.uses_target for c in contenders):
        notices.append(
            f"The model treats the target as {dataset.target.task}, but the encoders read it as "
            f"{as_read.target.task}, as TableEncoder would. To make them agree, pass "
            f"task={dataset.target.task!r} here and to TableEncoder."
        )
    if n_jobs is None and any(isinstance(one.model, UserModel) for one in contenders):
        n_jobs = 1
    with notebook_progress("Comparing") as progress:
        return run_comparison(
            dataset,
            contenders,
            replace(settings, notices=tuple(notices)),
            with_predictions=True,
            executor=executor,
            n_jobs=n_jobs,
            progress=progress,
        )


def without_claims(dataset: Dataset, notices: list[str]) -> Dataset:
    """A table of claims often holds their number, their cost and a flag. One gives all away."""
    features = [*dataset.categorical, *dataset.numeric] * dataset.target.is_rate
    if not (names := [found.columns[0] for found in copies_of_target(dataset, features)]):
        return dataset
    notices.append(
        f"Left out for giving the target away: {listing(names)}. To score such a column all the "
        "same, name it in a plan."
    )
    return replace(dataset, roles={**dataset.roles, **dict.fromkeys(names, "ignored")})


def search_transformer(dataset: Dataset, raw: bool = False) -> Transformer:
    """The search runs inside each fold, so its choices cannot flatter its score.

    In a `raw` table nobody has chosen the categorical columns, so it reads text for itself.
    """
    target, seed = dataset.target, dataset.observations.seed
    named = None if raw else dataset.categorical
    encoder = TableEncoder(AUTO, named, target.full_task, target.event, random_state=seed)
    columns = tuple(name for name, role in dataset.roles.items() if role != "ignored")
    return Transformer(encoder, columns, is_search=True)


def _with_test_target(X: Any, y: Any, test: Any) -> tuple[Any, Any, Any]:
    """A Dataset finds the test target in the test table, under the name of `y`."""
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise EncexplorerError("Pass the test rows with their target: test=(X_test, y_test).")
    X, frame = as_frame(X), as_frame(test[0])
    name = "target"
    while name in X or name in frame:
        name += "_"
    labels = as_column(test[1], "The test target", len(frame)).array
    return X, as_column(y, "y", len(X)).rename(name), frame.assign(**{name: labels})

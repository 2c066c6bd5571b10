"""The public `compare`."""

from typing import Any

from encexplorer.comparison.contenders import make_contenders
from encexplorer.comparison.models import Model, find_model
from encexplorer.comparison.result import Comparison
from encexplorer.comparison.running import Protocol, run_comparison
from encexplorer.core.target import as_column
from encexplorer.dataset.dataset import Dataset
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.frames import as_frame
from encexplorer.pipeline.spelling import read_call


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
    random_state: int | None = 0,
    folds: int = 5,
    repeats: int = 1,
    metric: str | None = None,
    model: str = "lightgbm",
    test: tuple[Any, Any] | None = None,
    max_rows: int | None = None,
    executor: Any = None,
) -> Comparison:
    """Score encodings by cross-validation, each fitted inside each training fold.

    >>> result = compare(X, y, ["one_hot", "target:ordered", "lightgbm_native"])  # doctest: +SKIP
    >>> result.verdict, result.table  # doctest: +SKIP

    ``encoders`` lists plans, as `TableEncoder` takes them, and any of ``"lightgbm_native"``,
    ``"catboost_native"`` and ``"dropped"``; a dict gives each a name. ``groups`` and ``times``
    switch to group and forward folds. ``model`` is ``"lightgbm"`` or ``"linear"``, with any
    settings in brackets: ``"lightgbm(trees=300)"``. ``test`` is ``(X_test, y_test)``.
    ``executor`` is a `concurrent.futures.Executor` or a Dask ``Client``; the default is threads.
    """
    protocol = Protocol(metric, read_model(model), folds, repeats, max_rows)
    test_frame = None
    if test is not None:
        X, y, test_frame = _with_test_target(X, y, test)
    dataset = Dataset.from_arrays(
        X,
        y,
        columns,
        test_frame,
        task=task,
        positive=positive,
        groups=groups,
        times=times,
        sample_weight=sample_weight,
        random_state=random_state,
    )
    contenders = make_contenders(encoders, dataset, protocol.model)
    return run_comparison(dataset, contenders, protocol, executor=executor)


def read_model(text: str) -> Model:
    return find_model(*read_call(text)) if isinstance(text, str) else find_model(text)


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

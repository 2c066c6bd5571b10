"""`check`: whether new rows still suit a pipeline."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from encexplorer.core.target import as_column
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.estimators.loading import fitted_estimator
from encexplorer.monitoring.counts import BatchCounts
from encexplorer.monitoring.result import FAIL_ON, CheckResult
from encexplorer.monitoring.verdicts import check_result
from encexplorer.pipeline.applying import read_with_setup, respelled
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.frames import as_frame, column_name, has_names
from encexplorer.pipeline.interchange import engine_of
from encexplorer.tasks import Progress

_CELLS_PER_BATCH = 1_000_000


def check(
    encoder: Any,
    X: Any,
    y: Any = None,
    fail_on: str = "severe",
    *,
    times: Any = None,
    sample_weight: Any = None,
    exposure: Any = None,
) -> CheckResult:
    """Compare new rows with the rows that a pipeline was trained on, from the pipeline alone.

    Parameters
    ----------
    encoder : TableEncoder or Scorecard
        Fitted, or the path of a saved one.
    X : DataFrame, path or lazy table
        The new rows. A file is read piece by piece, so it may have any length.
    y : array-like or str, optional
        Their target, or the name of its column. It adds the levels whose rate has changed.
    fail_on : {"severe", "moderate"}, default="severe"
        The mildest verdict that fails the check.
    times : array-like or str, optional
        Each row's time, or the name of its column. It adds the drift in each period.
    sample_weight : array-like or str, optional
        How much each row counts, or the name of that column.
    exposure : array-like or str, optional
        What a count in ``y`` was observed over. By default, the column that training used.

    Returns
    -------
    CheckResult
        ``passed``, and ``columns`` with each input's ``psi``, ``unseen_share``, ``missing`` and
        ``drift``.

    Examples
    --------
    >>> from encexplorer import TableEncoder
    >>> encoder = TableEncoder("one_hot").fit(pd.DataFrame({"city": ["Oslo", "Lima"] * 100}))
    >>> found = check(encoder, pd.DataFrame({"city": ["Oslo", "LIMA"] * 50}))
    >>> found.passed, float(found.columns.loc["city", "unseen_share"])
    (False, 0.5)
    """
    if fail_on not in FAIL_ON:
        raise not_found("verdict to fail on called", fail_on, FAIL_ON)
    estimator = fitted_estimator(encoder)
    pipeline = estimator.pipeline_
    given = {"y": y, "times": times, "sample_weight": sample_weight, "exposure": exposure}
    if isinstance(X, str | os.PathLike) or engine_of(X):
        if not all(name is None or isinstance(name, str) for name in given.values()):
            raise EncexplorerError(
                "With a file or a lazy table, give y, times, sample_weight and exposure as "
                "column names."
            )
        return check_file(pipeline, X, fail_on, y, times, sample_weight, exposure=exposure)

    # Unlike transform, this does not refuse a table that lacks a column.
    by_name = pipeline.named and has_names(X)
    frame = as_frame(X) if by_name else estimator.new_rows(X)

    def column(role: str) -> pd.Series | None:
        if isinstance(given[role], str):
            return frame[column_name(given[role], list(frame.columns))]
        return None if given[role] is None else as_column(given[role], role, len(frame))

    y, times, weights, exposure = map(column, given)
    if exposure is None:
        exposure = frame.get(pipeline.setup.exposure)
    counts = BatchCounts(pipeline, None if times is None else [times])
    counts.add(pipeline.named_rows(frame), y, times, weights, exposure)
    return check_result(counts, fail_on, [])


def check_file(
    pipeline: FittedPipeline,
    file: Any,
    fail_on: str = "severe",
    target: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
    exposure: str | None = None,
) -> CheckResult:
    """Of a file or a lazy table. All columns but the time default to those of training."""
    pipeline = respelled(pipeline, options or {})
    named = {"target": target, "time": time, "weight": weight, "exposure": exposure}
    wanted = named | {
        r: pipeline.setup.columns.get(r) for r in ("target", "weight", "exposure") if not named[r]
    }

    def pieces(notices: list[str]) -> Iterator[pd.DataFrame]:
        if engine_of(file):
            yield from _batches(file, pipeline, wanted.values())
            return
        reader = read_with_setup(pipeline, file, wanted, options or {})
        for piece in reader:
            yield piece.frame
            if progress:
                progress(int(piece.done * 100), 100, "")
        notices += reader.notices

    def column(frame: pd.DataFrame, role: str) -> Any:
        if (name := named[role]) and name not in frame:
            raise EncexplorerError(f"The new rows have no column {name!r} to use as the {role}.")
        return frame.get(wanted[role])

    times = (column(frame, "time") for frame in pieces([])) if time else None
    counts, notices = BatchCounts(pipeline, times), list[str]()
    for frame in pieces(notices):
        counts.add(frame, *(column(frame, role) for role in wanted))
    return check_result(counts, fail_on, notices)


def _batches(
    table: Any, pipeline: FittedPipeline, also: Iterable[str | None]
) -> Iterator[pd.DataFrame]:
    from encexplorer.engines.backends import backend_of

    backend, wanted = backend_of(table).named_for(pipeline), {*pipeline.required, *also}
    # Even if it has none of the columns, its rows must be counted.
    names = [name for name in backend.kinds if name in wanted] or list(backend.kinds)[:1]
    return backend.batches(names, max(_CELLS_PER_BATCH // len(names), 1_000))

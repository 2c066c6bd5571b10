"""`check`: whether new rows still suit a pipeline."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from encexplorer.core.observations import read_weights
from encexplorer.core.target import as_column
from encexplorer.errors import EncexplorerError
from encexplorer.export.applying import read_rows
from encexplorer.monitoring.checker import Checker
from encexplorer.monitoring.periods import Calendar
from encexplorer.monitoring.pipelines import Pipeline
from encexplorer.monitoring.result import CheckResult
from encexplorer.pipeline.frames import as_frame, column_name, has_names
from encexplorer.reading.names import match_column
from encexplorer.tasks import Progress

_ONE_PERIOD = "The times span only one period, so no periods are shown."


def check(
    encoder: Any,
    X: Any,
    y: Any = None,
    fail_on: str = "severe",
    *,
    times: Any = None,
    sample_weight: Any = None,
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
    pipeline = Pipeline.of(encoder)
    given = {"y": y, "times": times, "sample_weight": sample_weight}
    if isinstance(X, str | os.PathLike):
        if not all(name is None or isinstance(name, str) for name in given.values()):
            raise EncexplorerError("With a file, give y, times and sample_weight as column names.")
        return check_file(pipeline, X, fail_on, y, times, sample_weight)

    # Unlike transform, this does not refuse a table that lacks a column.
    by_name = pipeline.encoder._named and has_names(X)
    frame = as_frame(X) if by_name else pipeline.encoder._new_rows(X)

    def column(role: str) -> pd.Series | None:
        if isinstance(given[role], str):
            return frame[column_name(given[role], list(frame.columns))]
        return None if given[role] is None else as_column(given[role], role, len(frame))

    y, times, weights = map(column, given)
    calendar = None if times is None else Calendar.of([times])
    checker = Checker(pipeline, fail_on, calendar.names if calendar else ())
    checker.notices += [_ONE_PERIOD] * (times is not None and calendar is None)
    if len(frame):
        _add(checker, calendar, frame, y, times, weights)
    return checker.result()


def check_file(
    pipeline: Pipeline,
    file: Any,
    fail_on: str = "severe",
    target: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    options: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> CheckResult:
    """The target and the weight default to the columns of training, where the file has them."""
    named = {"target": target, "time": time, "weight": weight}
    wanted = named | {
        role: named[role] or pipeline.trained_with(role) for role in ("target", "weight")
    }
    also = {
        name: "text" for name in wanted.values() if name and name not in pipeline.fitted.required
    }

    def pieces() -> Any:
        return read_rows(pipeline.encoder, file, also=also, optional=True, **(options or {}))

    def column(frame: pd.DataFrame, role: str) -> pd.Series | None:
        name = wanted[role]
        if name is None or not (named[role] or name in frame):
            return None
        return frame[match_column(name, frame.columns)]

    times: Iterable[Any] = (column(piece.frame, "time") for piece in pieces()) if time else ()
    calendar = Calendar.of(times)
    checker, reader = Checker(pipeline, fail_on, calendar.names if calendar else ()), pieces()
    for piece in reader:
        _add(checker, calendar, piece.frame, *(column(piece.frame, role) for role in wanted))
        if progress:
            progress(int(piece.done * 100), 100, f"{checker.rows:,} rows")
    checker.notices += [*reader.notices, *[_ONE_PERIOD] * bool(time and not calendar)]
    return checker.result()


def _add(
    checker: Checker,
    calendar: Calendar | None,
    frame: pd.DataFrame,
    y: pd.Series | None,
    times: pd.Series | None,
    weights: pd.Series | None,
) -> None:
    periods = calendar.codes(times) if calendar and times is not None else None
    checker.add(frame, y, None if weights is None else read_weights(weights), periods)

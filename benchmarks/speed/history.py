"""The history encoders against `target` and pandas, and at ten times the rows."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from benchmarks.speed.measure import Line, in_turns
from benchmarks.speed.scaling import measure
from benchmarks.speed.tables import long_tailed
from encexplorer import Encoding, TableEncoder

ROWS, LEVELS, HALF_LIFE = 1_000_000, 100_000, "7D"
THREE = [
    Encoding("recent_target", at="at", half_life=HALF_LIFE),
    Encoding("recent_count", at="at", half_life=HALF_LIFE),
    Encoding("time_since", at="at"),
]


def event_log(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    """A year of events in order, timed to the second."""
    X, y = long_tailed(rows, (LEVELS,))
    moments = np.sort(np.random.default_rng(0).integers(0, 365 * 86_400, rows))
    X = X.set_axis(["level"], axis=1)
    return X.assign(at=pd.to_datetime(moments, unit="s", origin="2024-01-01")), y


def _by_pandas(X: pd.DataFrame, y: pd.Series) -> pd.Series:
    """Less than ours does: it neither smooths, nor leaves out a row's own outcome."""
    return y.groupby(X["level"]).ewm(halflife=HALF_LIFE, times=X["at"]).mean()


def history() -> Iterator[Line]:
    X, y = event_log(ROWS)
    shuffled = np.random.default_rng(0).permutation(ROWS)

    def fit(plan: object, X: pd.DataFrame = X, y: pd.Series = y) -> Callable[[], object]:
        return lambda: TableEncoder({"level": plan}).fit_transform(X, y)

    target, three, out_of_order, alone, theirs = in_turns(
        fit("target"),
        fit(THREE),
        fit(THREE, X.iloc[shuffled], y.iloc[shuffled]),
        fit(THREE[0]),
        lambda: _by_pandas(X, y),
    )
    yield Line("Three history encoders, 1,000,000 rows", three, "`target`", target, within=3)
    yield Line("the same, with the rows shuffled", out_of_order, "`target`", target, within=3)
    yield Line("`recent_target`", alone, "pandas' `groupby().ewm`", theirs, faster=5)

    encoder = TableEncoder({"level": THREE})
    small, large = (measure(encoder, event_log, rows) for rows in (ROWS, 10 * ROWS))
    work = "Three history encoders, 10,000,000 rows"
    yield Line(work, large[0], "1,000,000 rows", small[0], within=13)
    yield Line("their peak memory", large[1], "1,000,000 rows", small[1], within=11, unit="MB")

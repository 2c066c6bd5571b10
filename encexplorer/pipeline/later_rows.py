"""Training rows as they might come again in service, since a history refuses its own rows."""

import numpy as np
import pandas as pd

from encexplorer.core.durations import DAY, SECOND
from encexplorer.pipeline.fitted import FittedPipeline


def with_later_times(fitted: FittedPipeline, rows: pd.DataFrame) -> pd.DataFrame:
    """The times are spread from each history's newest row until it has seen all that it holds, and
    then over another day. Without a history, the rows stay as they are."""
    columns = {}
    timed = [(one.history, one.at, one) for one in fitted.features if one.history and one.at]
    for history, at, feature in sorted(timed, key=lambda own: own[0].steps.after.max()):
        start = history.newest // SECOND + 1
        end = max(history.steps.after.max() // SECOND, start) + DAY // SECOND
        seconds = np.linspace(start, end, len(rows)).astype(np.int64)
        columns[at.name] = [feature.moment(time * SECOND) for time in seconds.tolist()]
    if not columns:
        return rows
    rows = rows.copy(deep=False)
    for name, times in columns.items():
        rows[name] = pd.Series(times, rows.index, dtype=object)
    return rows

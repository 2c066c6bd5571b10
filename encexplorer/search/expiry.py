"""Telling the sources whose levels belong to a stretch of time, so that later rows lack them.

Forward folds cannot be left to reject these. Such a step gives every later row the same value, so
its gain in a fold is luck, and among many candidates some are lucky.
"""

from collections.abc import Iterable

import numpy as np

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations
from encexplorer.sources import Source

_MOST_ROWS = 100_000
_EARLIER = 0.8  # of the rows
_LEAST_SEEN = 0.2  # of the later rows' levels that would be seen if the rows came in any order
_MOST_AT_ONCE = 1.1  # levels in use, on average, where each gives way to the next
_STEADY_RISE = 0.9  # a correlation with time


def expiring_among(
    sources: Iterable[Source], table: ColumnCache, observations: Observations
) -> tuple[Source, ...]:
    """Those of the sources whose levels expire."""
    assert observations.times is not None
    # Rows of one time are shuffled, or a file that is sorted by a column would make it a clock.
    shuffled = np.random.default_rng(0).permutation(observations.size)[:_MOST_ROWS]
    rows = shuffled[np.argsort(observations.times[shuffled], kind="stable")]
    table, observations = table.take(rows), observations.take(rows)

    def expires(source: Source) -> bool:
        codes = source.fit(table, observations).levels(table).codes
        return _is_new_later(codes) or _is_clock(codes)

    return tuple(filter(expires, sources))


def tells_time(numbers: Floats, observations: Observations) -> bool:
    """Whether they rise so steadily with time that later rows lie beyond all earlier ones."""
    numbers, times = np.nan_to_num(numbers), observations.times
    if times is None or not np.ptp(numbers):
        return False
    return bool(np.corrcoef(numbers, times)[0, 1] > _STEADY_RISE)


def _is_new_later(codes: Ints) -> bool:
    """Whether the latest rows have new levels far more often than rare levels would explain."""
    earlier, later = np.split(codes, [int(_EARLIER * len(codes))])
    expected = 1 - (1 - _EARLIER) ** (np.bincount(codes)[later] - 1)
    return bool(np.isin(later, earlier).sum() < _LEAST_SEEN * expected.sum())


def _is_clock(codes: Ints) -> bool:
    """Whether each level gives way to the next for good, as the years do."""
    first = np.unique(codes, return_index=True)[1]
    last = len(codes) - 1 - np.unique(codes[::-1], return_index=True)[1]
    in_use = (last - first + 1) / len(codes)
    return bool(in_use.sum() < _MOST_AT_ONCE and in_use.max() < 0.99)

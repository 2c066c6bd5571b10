"""The encodings of a level's own history that the search may add, and the sources for them."""

import zlib
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from encexplorer.core.columns import ColumnCache
from encexplorer.core.counted import row_codes
from encexplorer.core.durations import read_duration
from encexplorer.core.timeline import Timeline
from encexplorer.pipeline.encoding import Encoding
from encexplorer.sources import Column, DatePart, Source, as_source

_ROUND = "1s 10s 1min 5min 15min 1h 3h 6h 12h 1D 3D 7D 14D 30D 90D 180D 365D 1825D"
_DURATIONS = {text: float(read_duration(text, "half_life").amount) for text in _ROUND.split()}
_FEWEST_ROWS = 20  # that the whole table gains in the shortest half-life
_LONGEST = 1 / 8  # of the table's span, so that most rows have a full history
_HALF_LIVES = 3
_WEEKLY = ("weekday", "hour", "minute_of_day")
_LEAST_REPEATS = 0.02  # of the rows, which are not the first of their level


def may_be_codes(name: str, table: ColumnCache) -> bool:
    """Whole numbers may stand for customers or products."""
    return not (table.numbers(name) % 1 > 0).any()


def recurring(names: Sequence[str], table: ColumnCache, most: int) -> list[Source]:
    """At most `most` of the columns and of their pairs, in which enough rows have a history.

    Of several that part the rows alike, only the first is given.
    """
    names = names[: max(most // 2, 1)]
    pairs = sorted(combinations(names, 2), key=lambda pair: sum(map(names.index, pair)))
    found: dict[int, Source] = {}
    for some in [*((name,) for name in names), *pairs]:
        if len(found) >= most:
            break
        codes = row_codes((table[name].codes for name in some), table.size)
        if codes.max() < (1 - _LEAST_REPEATS) * table.size:
            ordered = tuple(sorted(some, key=table.names.index))
            source = as_source(ordered) if len(some) > 1 else Column(some[0])
            found.setdefault(zlib.crc32(codes.tobytes()), source)
    return list(found.values())


def weekly_parts(date: str, table: ColumnCache) -> list[tuple[Source, Encoding]]:
    """The parts of a date that cannot tell one week from another, if any of them varies."""
    parts = [one for one in _WEEKLY if len(DatePart(date, one).levels(table).keys) > 1]
    return [(Column(date), Encoding("date_parts", parts=parts))] if parts else []


def half_lives(timeline: Timeline, wait: float) -> list[str]:
    """From the table's pace to its span. `wait` is the age of the newest rows that are seen, and
    they must not have faded away by then."""
    span = float(np.diff(np.quantile(timeline.at, [0.01, 0.99]))[0])
    shortest = max(span * _FEWEST_ROWS / len(timeline.at), wait / 2, 1)
    wanted = np.geomspace(shortest, max(span * _LONGEST, shortest), _HALF_LIVES)
    texts, sizes = list(_DURATIONS), np.array(list(_DURATIONS.values()))
    nearest = np.abs(np.log(wanted[:, None] / sizes)).argmin(axis=1)
    return [texts[at] for at in np.unique(nearest)]


def history_encodings(at: str, timeline: Timeline) -> list[Encoding]:
    delay = float(np.median(timeline.known - timeline.at))
    rates = [*half_lives(timeline, timeline.lag + delay), None]
    counts = [*half_lives(timeline, timeline.lag), None]
    return [
        *(Encoding("recent_target", at=at, half_life=one) for one in rates),
        *(Encoding("recent_count", at=at, half_life=one) for one in counts),
        Encoding("time_since", at=at),
    ]

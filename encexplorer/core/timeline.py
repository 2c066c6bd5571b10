"""When each row happened and when its outcome was known, and so what a later row can see.

Times are whole numbers of ticks, so that ties and strict inequalities are exact.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Bools, Ints
from encexplorer.core.date_columns import read_dates
from encexplorer.core.date_formats import date_spelling
from encexplorer.core.durations import DAY, Duration, duration_text, read_duration
from encexplorer.core.levels import holds_durations, kind_of
from encexplorer.core.number_columns import as_floats, read_numbers
from encexplorer.core.number_text import EXACT_INTEGERS
from encexplorer.core.spelling import spelling_of
from encexplorer.core.text_columns import UnreadableCell, places_of
from encexplorer.errors import EncexplorerError

_MOST_DECIMALS = 9
_LARGEST_TIME, _LONGEST_DURATION = 2**62, 2**60  # so that a time and two durations fit in 64 bits


@dataclass(frozen=True)
class Clock:
    """What a tick is: a microsecond for dates, and a power of ten of their unit for numbers."""

    #: "dates", "zoned dates" (counted in UTC), "durations", "numbers" or "ordered labels"
    holds: str = "dates"
    per_unit: int = DAY  # the ticks in a day, or in one unit of numbers

    def ticks(self, duration: Duration, name: str) -> int:
        """Rounded down, which changes no strict inequality between whole ticks."""
        if not duration.amount:
            return 0
        if self.holds == "ordered labels":
            raise EncexplorerError(f"{name} needs times that are dates or numbers, not labels.")
        if duration.plain != (self.holds == "numbers"):
            wanted = "with a unit, such as '28D'" if duration.plain else "as a number in their unit"
            raise EncexplorerError(
                f"{name} is {duration.text!r}, but the times are {self.holds}. Give it {wanted}."
            )
        ticks = int(duration.amount * self.per_unit if duration.plain else duration.amount)
        return min(ticks, _LONGEST_DURATION)

    def times(self, ticks: Ints) -> pd.Series:
        """The dates, durations or numbers that ticks stand for."""
        if self.holds.endswith("dates"):
            dates = pd.Series(ticks.astype("M8[us]"))
            return dates.dt.tz_localize("UTC") if self.holds == "zoned dates" else dates
        if self.holds == "durations":
            return pd.Series(ticks.astype("m8[us]"))
        return pd.Series(ticks if self.per_unit == 1 else ticks / self.per_unit)


@dataclass(frozen=True, eq=False)
class Timeline:
    """A row at t counts row i if ``counted_after[i] < t``, and sees its outcome if
    ``seen_after[i] < t``. That is the one rule, in training and in service.
    """

    at: Ints
    known: Ints  # never before `at`
    lag: int = 0
    clock: Clock = Clock()
    given_delay: str | None = None  # `known_at`, where it was given as a duration
    given_lag: str | None = None

    @property
    def counted_after(self) -> Ints:
        return self.at + self.lag

    @property
    def seen_after(self) -> Ints:
        return self.known + self.lag

    @property
    def is_delayed(self) -> bool:
        """Whether a row can fail to see an earlier one."""
        return bool(self.lag) or (self.known is not self.at and bool((self.known > self.at).any()))

    @property
    def steady_delay(self) -> str | None:
        """The duration after which every outcome was known, if the times are dates."""
        delays = self.known - self.at
        is_steady = self.clock.holds.endswith("dates") and len(delays) and not np.ptp(delays)
        return duration_text(int(delays[0])) if is_steady else None

    def seen_at(self, time: int) -> Bools:
        return self.seen_after < time

    def take(self, rows: Ints) -> "Timeline":
        at = self.at[rows]
        return replace(self, at=at, known=at if self.known is self.at else self.known[rows])


def refuse_without_times(has_known_at: bool, has_lag: bool) -> None:
    """For rows that have no times."""
    if has_known_at or has_lag:
        raise EncexplorerError(
            f"{'known_at' if has_known_at else 'lag'} needs the time of each row. "
            "Give the times too: times= in Python, or --time on the command line."
        )


def read_timeline(times: pd.Series, known_at: Any = None, lag: Any = None) -> Timeline:
    """``known_at`` is a duration, or a column of times or of durations."""
    times = in_time_order(times)
    clock = _clock_of(times)
    at = _ticks(times, clock)
    timeline = Timeline(at, at, clock=clock)
    if isinstance(known_at, pd.Series):
        timeline = replace(timeline, known=_known_times(known_at, timeline))
    elif known_at is not None:
        delay = read_duration(known_at, "known_at")
        known = at + clock.ticks(delay, "known_at")
        timeline = replace(timeline, known=known, given_delay=delay.text)
    if lag is not None:
        age = read_duration(lag, "lag")
        timeline = replace(timeline, lag=clock.ticks(age, "lag"), given_lag=age.text)
    return timeline


def in_time_order(column: pd.Series) -> pd.Series:
    """Times in a type that sorts them. A blank is refused."""
    column = _typed(column, "times")
    if (blank := column.isna().to_numpy()).any():
        raise EncexplorerError(
            f"The time is blank in {blank.sum():,} rows, which cannot be put in order: "
            f"{places_of(column, blank)}. Fill them in, drop them, or do without a time column."
        )
    return column


def read_times(column: pd.Series) -> pd.Series:
    """Text as the numbers or the dates that it spells."""
    if not spelling_of(column).formats:
        with suppress(UnreadableCell):
            numbers = read_numbers(column, spelling_of(column))
            return pd.Series(numbers, column.index, name=column.name)
    return pd.Series(read_dates(column, date_spelling(column)), column.index, name=column.name)


def date_ticks(dates: pd.DatetimeIndex) -> Ints:
    """Microseconds since 1970, in UTC if the dates have a zone."""
    return (dates.tz_convert(None) if dates.tz else dates).to_numpy("M8[us]").view(np.int64)


def _typed(column: pd.Series, name: str) -> pd.Series:
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.start_time
    if getattr(column.dtype, "ordered", False):
        return column
    if kind_of(column) == "text":
        return read_times(column.rename(column.name or name))
    if kind_of(column) == "date" and not isinstance(column.dtype, pd.DatetimeTZDtype):
        if column.dtype.kind == "M" and isinstance(column.dtype, np.dtype):
            return column
        return pd.Series(read_dates(column, date_spelling(column)), column.index, name=column.name)
    return column


def _clock_of(times: pd.Series) -> Clock:
    if isinstance(times.dtype, pd.CategoricalDtype) and times.dtype.ordered:
        return Clock("ordered labels", 1)
    if holds_durations(times):
        return Clock("durations")
    if kind_of(times) == "date":
        return Clock("zoned dates" if isinstance(times.dtype, pd.DatetimeTZDtype) else "dates")
    numbers = np.abs(as_floats(times))
    largest = numbers.max(initial=1, where=np.isfinite(numbers))
    decimals = np.clip(np.log10(EXACT_INTEGERS / largest), 0, _MOST_DECIMALS)
    return Clock("numbers", 10 ** int(decimals))


def _ticks(times: pd.Series, clock: Clock) -> Ints:
    if clock.holds == "ordered labels":
        return times.cat.codes.to_numpy(np.int64)
    if clock.holds == "durations":
        return pd.to_timedelta(times.to_numpy()).to_numpy("m8[us]").view(np.int64)
    if clock.holds != "numbers":
        return date_ticks(pd.DatetimeIndex(times))
    ticks = np.rint(as_floats(times) * clock.per_unit)
    if times.dtype.kind in "iu" and np.abs(ticks).max(initial=0) < _LARGEST_TIME:
        return times.to_numpy(np.int64) * clock.per_unit
    return ticks.clip(-_LARGEST_TIME, _LARGEST_TIME).astype(np.int64)


def _known_times(column: pd.Series, timeline: Timeline) -> Ints:
    column, clock = _typed(column, "known_at"), timeline.clock
    if (blank := column.isna().to_numpy()).any():
        raise EncexplorerError(
            f"known_at is blank in {blank.sum():,} rows: {places_of(column, blank)}. Say when "
            "their outcomes were known, or drop the rows whose outcome is not known yet."
        )
    own = _clock_of(column)
    if own.holds == "durations" and clock.holds.endswith("dates"):
        known = timeline.at + _ticks(column, own)
    elif own.holds == clock.holds != "ordered labels":
        known = _ticks(column, clock)
    else:
        how = "Give both as dates, or both as numbers in one unit."
        if own.holds.endswith("dates") and clock.holds.endswith("dates"):
            how = "Give both a time zone, or neither."
        raise EncexplorerError(
            f"known_at holds {own.holds}, but the times are {clock.holds}. {how}"
        )
    if (early := known < timeline.at).any():
        raise EncexplorerError(
            f"The outcome is known before the row's own time in {early.sum():,} rows: "
            f"{places_of(column, early)}. Mend known_at there, or drop those rows."
        )
    return known

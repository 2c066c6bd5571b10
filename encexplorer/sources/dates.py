"""Dates, their parts, and a part's place on its circle."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.date_columns import read_dates, zone_of
from encexplorer.core.date_formats import date_spelling
from encexplorer.core.date_text import as_date, date_key
from encexplorer.core.levels import Levels, factorize
from encexplorer.core.observations import Observations
from encexplorer.core.text_columns import UnreadableCell, places_of
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.sources.base import Call, Column, ReadColumn, Source, as_source
from encexplorer.sources.one_row import date_part, on_circle

if TYPE_CHECKING:
    from encexplorer.sql.dates import SqlDates
    from encexplorer.sql.keys import SqlKey
    from encexplorer.sql.syntax import Sql
    from encexplorer.sql.table import SqlTable
    from encexplorer.tensors.builder import Tensor
    from encexplorer.tensors.dates import TensorDates
    from encexplorer.tensors.keys import TensorKey
    from encexplorer.tensors.table import TensorTable

#: Each part, and after how many units it repeats.
PERIODS: dict[str, float | None] = {
    "year": None,
    "quarter": 4,
    "month": 12,
    "week": 53,
    "day": 31,
    "day_of_year": 366,
    "weekday": 7,
    "hour": 24,
    "minute_of_day": 1440,
    "elapsed": None,
}
_DAY = np.timedelta64(86_400_000_000, "us")


@dataclass(frozen=True, repr=False)
class Date(ReadColumn):
    """A column of dates."""

    gives = "dates"

    @classmethod
    def of(cls, source: Source, table: ColumnCache) -> "Date":
        if isinstance(source, Date):
            return source
        if not isinstance(source, Column):
            raise EncexplorerError(f"{source.title!r} is not a column of dates.")
        return cls(source, table.per_column("date", source.name, date_spelling))

    @property
    def zone(self) -> str | None:
        return self.spelling.zone

    @property
    def note(self) -> str:
        formats = " or ".join(self.spelling.formats)
        form = f"Text in {self.title} is read as {formats}." if formats else ""
        return f"{form} The clock is that of {self.zone}.".lstrip() if self.zone else form

    def moments(self, table: ColumnCache) -> pd.DatetimeIndex:
        read = partial(read_dates, spelling=self.spelling)
        return table.per_row(("dates", self.spelling), self.name, read)

    def instants(self, table: ColumnCache) -> np.ndarray:
        """Microseconds on a clock that never changes."""
        moments = self.moments(table)
        return (moments.tz_convert(None) if self.zone else moments).to_numpy("M8[us]")

    def ticks(self, table: ColumnCache) -> Ints:
        """``instants`` as whole numbers, for a history, which needs every row's time."""
        instants = self.instants(table)
        if (blank := np.isnat(instants)).any():
            raise EncexplorerError(
                f"Column {self.name!r} is blank in {places_of(table.column(self.name), blank)}, "
                "but a history needs the time of every row. Fill it in, or drop those rows."
            )
        return instants.view(np.int64)

    def levels(self, table: ColumnCache) -> Levels:
        """Text that is no date is a level too, which training will not have seen."""
        name = self.name
        has_no_zone = not self.zone and not table.per_column("zone", name, zone_of)
        if has_no_zone and table.kind(name) == "date" and not self._has_placeholders(table):
            return table[name]
        with suppress(UnreadableCell):
            return factorize(pd.Series(self.moments(table)))
        try:
            return table[name].relabel(partial(date_key, column=name, spelling=self.spelling))
        except ValueError as error:
            raise UnreadableCell(str(error)) from None

    def _has_placeholders(self, table: ColumnCache) -> bool:
        return self.moments(table).isna().sum() > table.column(self.name).isna().sum()

    def key_call(self) -> Call:
        return self._call(date_key)

    def call(self) -> Call:
        return self._call(as_date)

    def in_sql(self, table: "SqlTable") -> "SqlDates":
        return table.dates(self.name, self.spelling)

    def sql_key(self, table: "SqlTable", labels: Collection[str]) -> "SqlKey":
        return self.in_sql(table).key()

    def in_graph(self, table: "TensorTable") -> "TensorDates":
        return table.dates(self.name, self.spelling)

    def tensor_key(self, table: "TensorTable") -> "TensorKey":
        return self.in_graph(table).key()


@dataclass(frozen=True, repr=False, init=False)
class DatePart(Source):
    """One part of a date, to encode, to cross, or to pass on as a ``"number"``.

    Parameters
    ----------
    source : str
        The column of dates. Zoned times are read on the clock of the training rows' zone.
    part : str
        ``year``, ``quarter``, ``month``, ``week`` (ISO), ``day``, ``day_of_year``, ``weekday``
        (Monday is 0), ``hour``, ``minute_of_day`` or ``elapsed`` (days since 1970).

    Examples
    --------
    >>> import pandas as pd
    >>> from encexplorer import DatePart, TableEncoder
    >>> X = pd.DataFrame({"flown": pd.to_datetime(["2024-02-29", "2024-03-04"])})
    >>> TableEncoder({DatePart("flown", "weekday"): "number"}).fit_transform(X)
       flown_weekday
    0            3.0
    1            0.0
    """

    __module__ = "encexplorer"
    source: Source
    part: str

    def __init__(self, source: Any, part: str) -> None:
        if not isinstance(part, str) or part not in PERIODS:
            raise not_found("part of a date called", part, PERIODS)
        self._set(source=as_source(source), part=part)

    @property
    def part_title(self) -> str:
        return "days since 1970" if self.part == "elapsed" else self.part.replace("_", " ")

    @property
    def title(self) -> str:
        return f"{self.part_title} of {self.source.title}"

    @property
    def name(self) -> str:
        return f"{self.source.name}_{self.part}"

    @property
    def follows_calendar(self) -> bool:
        return True

    @property
    def note(self) -> str:
        return {"weekday": "Monday is 0.", "week": "Weeks follow ISO 8601."}.get(self.part, "")

    def fit(self, table: ColumnCache, observations: Observations) -> "DatePart":
        return DatePart(Date.of(self.source, table), self.part)

    def numbers(self, table: ColumnCache) -> Floats:
        date = Date.of(self.source, table)
        if self.part == "elapsed":
            return days(date.instants(table) - np.datetime64(0, "us"))
        clock = date.moments(table).tz_localize(None).to_numpy("M8[us]")
        missing = np.isnat(clock)
        microseconds = np.where(missing, 0, clock.view(np.int64)) if missing.any() else clock
        values = _part_of(microseconds.view(np.int64), self.part)
        values[missing] = np.nan
        return values

    def call(self) -> Call:
        return date_part, [self.source.call()], {"part": self.part}

    def sql(self, table: "SqlTable") -> "Sql":
        assert isinstance(self.source, Date)
        return table.let(self.name, self.source.in_sql(table).part(self.part))

    def tensor(self, table: "TensorTable") -> "Tensor":
        assert isinstance(self.source, Date)
        return self.source.in_graph(table).part(self.part)


@dataclass(frozen=True, repr=False)
class Cycle(Source):
    """The sine or cosine of a part that repeats, so that 23:00 lies beside midnight."""

    source: Source
    period: float
    function: str  # "sin" or "cos"

    def __post_init__(self) -> None:
        if self.function not in ("sin", "cos"):
            raise not_found("function", self.function, ("sin", "cos"))

    @property
    def title(self) -> str:
        return f"{'sine' if self.function == 'sin' else 'cosine'} of {self.source.title}"

    @property
    def name(self) -> str:
        return f"{self.source.name}_{self.function}"

    @property
    def note(self) -> str:
        return f"The angle is 2π × {self.source.title} ÷ {self.period:g}."

    def numbers(self, table: ColumnCache) -> Floats:
        return self._of(self.source.numbers(table))

    def call(self) -> Call:
        return on_circle, [self.source.call()], {"period": self.period, "function": self.function}

    def sql(self, table: "SqlTable") -> "Sql":
        if table.feeds_trees:
            return table.look_up(self.source.sql(table), self._values)
        template = f"{self.function.upper()}(:turn * :x / :period)"
        return table.fill(template, turn=2 * np.pi, x=self.source.sql(table), period=self.period)

    def tensor(self, table: "TensorTable") -> "Tensor":
        return self.source.tensor(table).look_up(self._values, np.nan)

    def _of(self, numbers: Floats) -> Floats:
        return getattr(np, self.function)(2 * np.pi * numbers / self.period)

    @property
    def _values(self) -> dict[float, float]:
        """For each value of the part. Runtimes differ in the last bit of a sine, and a tree may
        split between the sines of 30 and 150 degrees."""
        parts = np.arange(self.period + 1, dtype=float)
        return dict(zip(parts.tolist(), self._of(parts).tolist(), strict=True))


def days(spans: np.ndarray) -> Floats:
    """Time spans as days with their fraction, and NaN for NaT."""
    return spans / _DAY


def _part_of(microseconds: np.ndarray, part: str) -> Floats:
    if part in ("hour", "minute_of_day"):
        minutes = microseconds // 60_000_000 % 1440
        return (minutes // 60 if part == "hour" else minutes).astype(float)
    day = microseconds // 86_400_000_000
    if not len(day):
        return np.empty(0)
    # The calendar is worked out for each day in the span, which are far fewer than the rows.
    first, span = day.min(), np.ptp(day) + 1
    each, position = (np.arange(span) + first, day - first) if span < len(day) else (day, ...)
    dates = pd.DatetimeIndex(each.astype("M8[D]").astype("M8[s]"))
    name = "day_of_week" if part == "weekday" else part
    values = dates.isocalendar().week if part == "week" else getattr(dates, name)
    return np.array(values, dtype=float)[position]

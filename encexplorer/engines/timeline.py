"""The times of a lazy table's rows, read and checked as `core.timeline` does in memory.

An engine holds ticks as floats, which are exact for microseconds until the year 2255.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import narwhals as nw
import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats
from encexplorer.core.columns import ColumnCache
from encexplorer.core.date_text import REAL_YEARS
from encexplorer.core.folds import blocks_of_time
from encexplorer.core.timeline import Clock, read_timeline
from encexplorer.engines.backends.base import Backend, Item
from encexplorer.sources import Column, Date, Source
from encexplorer.sql.syntax import Sql, as_float, case
from encexplorer.sql.table import SqlTable

_TIME_CELLS = 2**16


@dataclass(frozen=True, repr=False)
class Ticks(Source):
    """A column of dates as microseconds since 1970. It is never saved."""

    source: Date

    def numbers(self, table: ColumnCache) -> Floats:
        return (self.source.instants(table) - np.datetime64(0, "us")) / np.timedelta64(1, "us")

    def sql(self, table: SqlTable) -> Sql:
        name = self.source.name
        if table.kinds[name] != "date":
            return as_float(self.source.in_sql(table).microseconds)
        # A history reads its times again and again, so stored dates skip the way through text.
        template, cell = table.dialect.microseconds, table.cell(name)
        if table.dialect.name == "spark" and self.source.zone:
            template = "UNIX_MICROS(:x)"
        elif table.dialect.name == "spark":
            cell = table.native("CAST(:x AS TIMESTAMP_NTZ)", x=cell)
        time = table.native(template, x=cell)
        first, end = (
            np.datetime64(f"{year:04}", "us").astype(float)
            for year in (REAL_YEARS[0], REAL_YEARS[1] + 1)
        )
        is_real = table.fill(":x >= :first AND :x < :end", x=time, first=first, end=end)
        return as_float(case([(is_real, time.copy())]))


class LazyTimeline:
    """`at` and `known` are each row's ticks, over `items`. Making one reads those columns once.

    `names` has the column of the "time", and maybe of "known_at", which otherwise is `delay`.
    """

    def __init__(
        self,
        backend: Backend,
        names: Mapping[str, str],
        date: Callable[[str], Date],
        delay: str | None = None,
        lag: str | None = None,
    ) -> None:
        self.backend = backend
        self.items: dict[str, Item] = {}
        self._cells, clocks = {}, {}
        for use in (use for use in ("time", "known_at") if use in names):
            alias = f"time{list(backend.kinds).index(names[use])}"
            self.items[alias], clocks[use] = _reading(backend, names[use], date)
            self._cells[use] = nw.col(alias)
        like = {use: clock.times(np.zeros(2, np.int64)) for use, clock in clocks.items()}
        read_timeline(like["time"], like.get("known_at"))  # It refuses two that do not go together.
        is_wait = clocks.get("known_at", clocks["time"]) != clocks["time"]
        ends = self._checked_ends(is_wait)
        examples = pd.Series(ends) if clocks["time"].holds == "numbers" else like["time"]
        #: Of two made-up rows. It has the clock, the lag and the durations as they were given.
        self.rule = read_timeline(examples, delay, lag)
        self.is_delayed = "known_at" in names or self.rule.is_delayed

        scales = {
            use: 1 if "dates" in one.holds else self.rule.clock.per_unit
            for use, one in clocks.items()
        }
        ticks = {
            use: cell if "dates" in clocks[use].holds else (cell * float(scales[use])).round()
            for use, cell in self._cells.items()
        }
        self.at = ticks["time"]
        self.known = self.at + float(self.rule.known[0] - self.rule.at[0])
        if "known_at" in names:
            self.known = self.at + ticks["known_at"] if is_wait else ticks["known_at"]
        oldest, newest = np.rint(ends * scales["time"]).tolist()
        self.span: tuple[float, float] = oldest, newest

    @property
    def counted_after(self) -> nw.Expr:
        return self.at + float(self.rule.lag)

    @property
    def seen_after(self) -> nw.Expr:
        return self.known + float(self.rule.lag)

    def block_starts(self, count: int) -> Floats:
        """The earliest time of each block of rows but the first."""
        frame, time = self.backend.select(self.items).select(at=self.at), nw.col("at")
        oldest, newest = self.span
        cell = ((time - oldest) / ((newest - oldest or 1) / _TIME_CELLS)).floor()
        cells = frame.with_columns(cell=cell).group_by("cell").agg(rows=nw.len(), start=time.min())
        found = self.backend.collect(cells).sort_values("start")
        blocks = blocks_of_time(found["rows"].to_numpy(dtype=np.intp), count)
        return found["start"].to_numpy(dtype=float)[1:][np.diff(blocks) > 0]

    def _checked_ends(self, is_wait: bool) -> Floats:
        """The lowest and the highest time, as the column holds them."""
        time = self._cells["time"]
        faults = {
            "The time is blank in {rows}, which cannot be put in order. Fill them in, drop "
            "them, or do without a time column.": ~time.is_finite().fill_null(False)
        }
        if (known := self._cells.get("known_at")) is not None:
            faults |= {
                "known_at is blank in {rows}. Say when their outcomes were known, or drop the "
                "rows whose outcome is not known yet.": known.is_null(),
                "The outcome is known before the row's own time in {rows}. Mend known_at "
                "there, or drop those rows.": known < (0 if is_wait else time),
            }
        frame = self.backend.select(self.items)
        found = self.backend.checked(frame, faults, low=time.min(), high=time.max())
        return found[["low", "high"]].to_numpy(dtype=float)


def _reading(backend: Backend, name: str, date: Callable[[str], Date]) -> tuple[Source, Clock]:
    if name in backend.durations:
        return Column(name), Clock("durations")
    if backend.kinds[name] == "number":
        return Column(name), Clock("numbers", 1)
    dates = date(name)
    return Ticks(dates), Clock("zoned dates" if dates.zone else "dates")

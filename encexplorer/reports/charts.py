"""A chart as data: named rows, and marks along one axis of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from encexplorer.core.plotting import VALUE
from encexplorer.reports.tables import ReportTable, cell_text

#: A backdrop is a wide bar behind the others, and a speck is one of many small dots.
Shape = Literal["bar", "backdrop", "circle", "square", "diamond", "speck", "tick"]


class Mark(NamedTuple):
    row: int
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Series:
    """A value for each row, or for each of `rows`. NaN gets no mark.

    `low` and `high` are a dot's interval. A bar starts at `low`, or else at 0. Without a colour,
    a mark has that of the text.
    """

    name: str
    values: Any
    colour: str | None = VALUE
    shape: Shape = "bar"
    low: Any = np.nan
    high: Any = np.nan
    rows: Sequence[int] | None = None

    @property
    def is_bar(self) -> bool:
        return self.shape in ("bar", "backdrop")

    @property
    def marks(self) -> list[Mark]:
        given = (np.asarray(one, dtype=float) for one in (self.values, self.low, self.high))
        values, low, high = np.broadcast_arrays(*given)
        # A single split has an endless interval.
        fallback = 0.0 if self.is_bar else values
        low = np.where(np.isfinite(low), low, fallback)
        high = np.where(np.isfinite(high), high, values)
        rows = range(len(values)) if self.rows is None else self.rows
        marks = map(Mark, rows, values.tolist(), low.tolist(), high.tolist())
        return [mark for mark in marks if np.isfinite(mark.value)]


def by_kind(
    values: Any, kinds: Any, colours: Mapping[str, str], shape: Shape = "bar", **ends: Any
) -> list[Series]:
    """A series for each kind that occurs, so that the legend explains the colours."""
    kinds = np.asarray(kinds)
    return [
        Series(kind, np.where(kinds == kind, values, np.nan), colour, shape, **ends)
        for kind, colour in colours.items()
        if (kinds == kind).any()
    ]


@dataclass(frozen=True, eq=False)
class Chart:
    """`name` says what it shows, and `axis` what its numbers are. `guides` are dotted lines.

    Where the rows are those of a `table`, a document draws the marks in that table's last column.
    """

    name: str
    axis: str
    rows: Sequence[str]
    series: Sequence[Series]
    style: str = ".3f"
    guides: Sequence[float] = ()
    ends: Sequence[float] = ()  # of the axis, where several charts share them
    caption: str = ""
    side_by_side: bool = False  # whether a row's bars are, rather than one over another
    labelled: bool = False  # whether a page writes each bar's value at its end
    table: ReportTable | None = None

    def __bool__(self) -> bool:
        return bool(len(self.rows))

    @property
    def has_bars(self) -> bool:
        return any(series.is_bar for series in self.series)

    @property
    def has_legend(self) -> bool:
        return any(series.name not in ("", self.axis) for series in self.series)

    def describe(self, series: Series, mark: Mark) -> str:
        value, low, high = (cell_text(one, self.style) for one in mark[1:])
        if series.is_bar and mark.low:
            value = f"{low} to {value}"
        elif not series.is_bar and mark.low < mark.high:
            value += f" ({low} to {high})"
        return f"{series.name or self.axis}: {value}"

"""Dates in a graph: from text to microseconds, and from those to the parts of the calendar."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.caching import cached_property
from encexplorer.core.date_text import EXCEL_DAY, EXCEL_DAYS, EXCEL_EPOCH, EXCEL_RANGE, REAL_YEARS
from encexplorer.core.spelling import Spelling
from encexplorer.core.text import read_label
from encexplorer.core.time_zones import clock_changes
from encexplorer.tensors import date_patterns, patterns
from encexplorer.tensors.builder import FLOAT, INT, TEXT, Tensor
from encexplorer.tensors.cells import CellTensors
from encexplorer.tensors.keys import TensorKey
from encexplorer.tensors.numbers import cast_where

# Months, days and seconds are counted from the start of the year 0, so that none is negative.
_START = np.datetime64("0000-01")
_CYCLE_MONTHS, _CYCLE_DAYS = 4_800, 146_097  # The calendar repeats after 400 years.
_MONTH_STARTS = ((_START + np.arange(_CYCLE_MONTHS + 1)).astype("M8[D]") - _START).astype(INT)
_DAY, _MILLION = 86_400, 1_000_000
_UNIX_EPOCH, _EXCEL_EPOCH = (
    int((np.datetime64(day, "s") - _START).astype(INT)) for day in ("1970-01-01", EXCEL_EPOCH)
)
_SATURDAY = 5  # the first day of the year 0
_MISSING = -(2**62)

_MONTHS = {"century": 1_200, "year": 12, "month": 1}
_SECONDS = {
    **{"afternoon": 43_200, "hour": 3_600, "minute": 60, "second": 1},
    **{"hours east": -3_600, "minutes east": -60, "hours west": 3_600, "minutes west": 60},
}
_MICROSECONDS = {f"place {at}": 10 ** (5 - at) for at in range(date_patterns.FRACTION_PLACES)}


class TensorDates:
    """A column of text, read as `as_date` reads a cell. It gives up on a cell of any other form."""

    def __init__(self, cells: CellTensors, name: str, spelling: Spelling) -> None:
        self.cells, self.spelling, self.written = cells, spelling, cells.stored[name]
        self.layout = date_patterns.layout_of(spelling)
        self.has_named_zone = spelling.zone not in (None, "UTC")
        self._month, day = self._total(_MONTHS), self._total({"day": 1})
        self._day_of_month, self._day = day, _first_day(self._month) + day
        self._time = self._total(_SECONDS)
        self._seconds = self._day * _DAY + self._time  # in UTC, or in no zone
        self._is_as_written = spelling.zone is None

        is_date = self.written.matches(date_patterns.valid(self.layout)) & (self._month >= 12)
        is_date &= day < (self._month % _CYCLE_MONTHS).pick(np.diff(_MONTH_STARTS))
        self.is_missing = self.written.matches(patterns.blank(spelling))
        if spelling.placeholders:
            first, last = REAL_YEARS
            is_unreal = (self._month < 12 * first) | (self._month >= 12 * (last + 1))
            self.is_missing |= is_date & is_unreal
        if EXCEL_DAYS in spelling.formats and not self.has_named_zone:
            is_date |= self._read_day_numbers()
        cells.give_up(~(is_date | self.is_missing))

    def days_since(self, start: "TensorDates | None") -> Tensor:
        """Since 1970, if there is no other start."""
        span = self.microseconds - start.microseconds if start else self.microseconds
        is_missing = self.is_missing | start.is_missing if start else self.is_missing
        return (span.cast(FLOAT) / (_DAY * _MILLION)).mask(is_missing)

    def part(self, part: str) -> Tensor:
        if part == "elapsed":
            return self.days_since(None)
        return self._whole_part(part).cast(FLOAT).mask(self.is_missing)

    def key(self) -> TensorKey:
        def values_of(label: str) -> list[Any]:
            moments = (one for one in read_label(label, pd.Timestamp) if not one.nanosecond)
            return [int(one.to_datetime64().astype("M8[us]").astype(INT)) for one in moments]

        return TensorKey(self.microseconds.mask(self.is_missing, _MISSING), values_of, (_MISSING,))

    def _total(self, weights: Mapping[str, int]) -> Tensor:
        """The weighted sum of these quantities, of which those that a text lacks are 0."""
        graph, bits = self.cells.graph, np.arange(date_patterns.BITS)
        numbers = graph.constant(list(map(str, bits)), TEXT)
        numbered = graph.node("StringConcat", [numbers, self.written], TEXT)
        asked = {name: date_patterns.question(self.layout, name) for name in weights}
        answers = {name: numbered.matches(one) for name, one in asked.items() if one}
        if not answers:
            return self.written.look_up({}, 0)
        worth = np.concatenate([weights[name] * 2**bits for name in answers])
        return graph.stacked(list(answers.values()), axis=1).cast(INT).times(worth[:, None])

    def _read_day_numbers(self) -> Tensor:
        """Take in the cells that are Excel's, and say which those are."""
        days = cast_where(self.written, EXCEL_DAY)
        is_day = (days >= EXCEL_RANGE[0]) & ~(days > EXCEL_RANGE[1])
        seconds = (days.mask(~is_day, 0) * _DAY + 0.5).cast(INT) + _EXCEL_EPOCH
        self._seconds, self._is_as_written = self._seconds.mask(is_day, seconds), False
        return is_day

    @cached_property
    def microseconds(self) -> Tensor:
        """Since 1970."""
        return (self._seconds - _UNIX_EPOCH) * _MILLION + self._total(_MICROSECONDS)

    @cached_property
    def _clock(self) -> Tensor:
        """The seconds on the clock of the training rows' zone."""
        if not self.has_named_zone:
            return self._seconds
        starts, offsets = clock_changes(str(self.spelling.zone))
        span = self._seconds.count_from(starts + _UNIX_EPOCH)
        self.cells.give_up(((span < 1) | (span > len(offsets))) & ~self.is_missing)
        return self._seconds + span.pick(np.pad(offsets, 1))

    def _whole_part(self, part: str) -> Tensor:
        day, month, day_of_month, time = self._day, self._month, self._day_of_month, self._time
        if not self._is_as_written:
            day, time = self._clock // _DAY, self._clock % _DAY
            month = _month_of(day)
            day_of_month = day - _first_day(month)
        weekday = (day + _SATURDAY) % 7
        thursday = day - weekday + 3  # A week belongs to the year of its Thursday.
        parts = {
            "year": month // 12,
            "quarter": month % 12 // 3 + 1,
            "month": month % 12 + 1,
            "week": _days_into_year(thursday, _month_of(thursday)) // 7 + 1,
            "day": day_of_month + 1,
            "day_of_year": _days_into_year(day, month) + 1,
            "weekday": weekday,
            "hour": time // 3_600,
            "minute_of_day": time // 60,
        }
        return parts[part]


def _first_day(month: Tensor) -> Tensor:
    return month // _CYCLE_MONTHS * _CYCLE_DAYS + (month % _CYCLE_MONTHS).pick(_MONTH_STARTS)


def _month_of(day: Tensor) -> Tensor:
    nearest = (day + 15) * _CYCLE_MONTHS // _CYCLE_DAYS  # the month whose first day is nearest
    return nearest - (day < _first_day(nearest)).cast(INT)


def _days_into_year(day: Tensor, month: Tensor) -> Tensor:
    return day - _first_day(month - month % 12)

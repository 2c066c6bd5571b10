"""The one reader of durations, such as a lag or a half-life."""

import datetime
import re
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from encexplorer.errors import EncexplorerError

SECOND = 1_000_000  # in microseconds, as are all durations that have a unit
DAY = 86_400 * SECOND
_UNITS = {
    ("w", "week", "weeks"): 7 * DAY,
    ("d", "day", "days"): DAY,
    ("h", "hr", "hrs", "hour", "hours"): 3600 * SECOND,
    ("min", "mins", "minute", "minutes"): 60 * SECOND,
    ("s", "sec", "secs", "second", "seconds"): SECOND,
    ("ms",): 1000,
    ("us",): 1,
}
_SIZES = {name: size for names, size in _UNITS.items() for name in names}
# pandas' own reader takes "1,5h" for 15 hours, "28" for nanoseconds and "3m" for minutes.
_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?"
_PART = rf"({_NUMBER}) *({'|'.join(_SIZES)})(?![a-z]) *"
_LONGEST_TEXT = 100


class Duration(NamedTuple):
    """``amount`` is in microseconds or, if ``plain``, in the unit of a time column of numbers."""

    amount: Fraction
    plain: bool
    text: str  # which `read_duration` reads back

    @property
    def days(self) -> float:
        """A plain number stays as it is."""
        return float(self.amount if self.plain else self.amount / DAY)


def is_duration(text: str) -> bool:
    return _parsed(text.strip().removeprefix("-")) is not None


def read_duration(value: Any, name: str) -> Duration:
    """Of text such as "28D" or "12 hours", a timedelta or a plain number. Errors use ``name``."""
    if isinstance(value, Duration):
        return value
    text = _as_text(value).strip()
    duration = _parsed(text.removeprefix("-"))
    if duration is None:
        raise EncexplorerError(
            f"{name} is {str(value)[:_LONGEST_TEXT]!r}, which cannot be read as a duration. Write "
            "a number of weeks, days, hours, minutes or seconds, such as '28D', '36h' or '90 min'."
        )
    if text.startswith("-") and duration.amount:
        raise EncexplorerError(f"{name} is {text!r}, but a duration cannot be negative.")
    return duration


def duration_text(microseconds: int) -> str:
    """In the largest unit that gives a whole number."""
    units = ("D", "h", "min", "s", "ms", "us")
    unit = next(unit for unit in units if microseconds % _SIZES[unit.lower()] == 0)
    return f"{microseconds // _SIZES[unit.lower()]}{unit}"


def _as_text(value: Any) -> str:
    if isinstance(value, datetime.timedelta | np.timedelta64):
        if pd.isna(value) or getattr(value, "dtype", None) in ("m8", "m8[M]", "m8[Y]"):
            return ""
        return duration_text(pd.Timedelta(value) // pd.Timedelta(microseconds=1))
    return str(value) if isinstance(value, str | Real) else ""


def _parsed(text: str) -> Duration | None:
    lowered = text.lower()
    if len(text) > _LONGEST_TEXT:
        return None
    if re.fullmatch(_NUMBER, lowered):
        return Duration(Fraction(lowered), True, text)
    if not re.fullmatch(f"(?:{_PART})+", lowered):
        return None
    parts = [Fraction(number) * _SIZES[unit] for number, unit in re.findall(_PART, lowered)]
    return Duration(sum(parts, Fraction()), False, text)

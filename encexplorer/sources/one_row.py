"""Each kind of source, computed for one row. A missing result is None.

The Python export carries this source, so it may import only NumPy, pandas, the standard library
and `core.text`.
"""

import bisect
import contextlib
import datetime
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.text import is_blank, level_key


def evaluate(call: Any, row: Mapping[str, Any]) -> Any:
    """A call is a column's name, or a function with the calls of its arguments and its settings."""
    if isinstance(call, str):
        return row[call]
    function, arguments, settings = call
    return function(*[evaluate(argument, row) for argument in arguments], **settings)


def crossed(*cells: Any) -> tuple[str | None, ...]:
    return tuple(map(level_key, cells))


def unspelled(cell: Any) -> Any:
    """Where training had numbers or booleans: 1 for the text "01" or "1.0", and None for "NA"."""
    if not isinstance(cell, str):
        return cell
    for read in (int, float):
        with contextlib.suppress(ValueError):
            return read(cell)
    return None if is_blank(cell) else cell


def as_number(cell: Any) -> float | None:
    if isinstance(cell, pd.Timestamp):
        raise ValueError(f"{cell} is a date, not a number")
    if pd.isna(cell) is True or (isinstance(cell, str) and is_blank(cell)):
        return None
    if isinstance(cell, str) and ("_" in cell or not cell.strip().isascii()):
        raise ValueError(f"{cell!r} is not a number")  # Only Python's float would take it.
    number = float(str(cell) if isinstance(cell, np.floating) else cell)
    return None if math.isnan(number) else number


def finite(cell: Any) -> float | None:
    number = as_number(cell)
    return number if number is not None and math.isfinite(number) else None


def difference(first: Any, second: Any) -> float | None:
    first, second = as_number(first), as_number(second)
    return None if first is None or second is None else finite(first - second)


def ratio(numerator: Any, denominator: Any) -> float | None:
    numerator, denominator = as_number(numerator), as_number(denominator)
    return None if numerator is None or not denominator else finite(numerator / denominator)


def bin_of(
    cell: Any, edges: Sequence[float], labels: Sequence[str], special: Sequence[float]
) -> str | None:
    number = as_number(cell)
    if number is None or number in special:
        return level_key(number)
    return labels[bisect.bisect_right(edges, number)]


def as_date(cell: Any, format: str | None, zone: str | None) -> pd.Timestamp | None:
    """Text is read in `format`, or as ISO 8601. Without a `zone`, a zoned time is moved to UTC."""
    if isinstance(cell, str):
        if is_blank(cell):
            return None
        cell = read_date(cell.strip(), format)
    elif pd.isna(cell) is True:
        return None
    elif not isinstance(cell, datetime.date | np.datetime64):
        raise ValueError(f"{cell!r} is not a date")
    moment = pd.Timestamp(cell)
    if moment.tzinfo is not None:
        return moment.tz_convert(zone)
    if zone not in (None, "UTC"):
        raise ValueError(f"{moment} has no time zone, and the training dates were in {zone}")
    return moment.tz_localize(zone)


def date_key(cell: Any, format: str | None, zone: str | None) -> str | None:
    """A date's level. What is no date stays as it is."""
    key = level_key(cell)
    if key is None or is_blank(key):
        return None
    try:
        moment = read_date(key.strip(), format)
    except ValueError:
        return key
    return level_key(as_date(moment, None, zone))


def read_date(text: str, format: str | None) -> datetime.datetime:
    # The standard library reads most dates, and is many times quicker than pandas on one.
    with contextlib.suppress(ValueError, re.error):
        if format:
            return datetime.datetime.strptime(text, format)
        if re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:]+(\.\d{1,6})?(Z|[+-][\d:]+)?)?", text):
            return datetime.datetime.fromisoformat(text)
    moment = pd.to_datetime(text, format=format, errors="coerce") if format else pd.NaT
    if moment is pd.NaT and text[:4].isdigit() and len(text) >= 8:
        moment = pd.to_datetime(text, format="ISO8601", errors="coerce")
    if moment is pd.NaT:
        raise ValueError(f"{text!r} is not a date in the form {format or '%Y-%m-%d'}")
    return moment


def days_between(later: pd.Timestamp | None, earlier: pd.Timestamp | None) -> float | None:
    if later is None or earlier is None:
        return None
    microseconds = later.to_datetime64().astype("M8[us]") - earlier.to_datetime64().astype("M8[us]")
    return int(microseconds.astype(np.int64)) / 86_400_000_000


def date_part(moment: pd.Timestamp | None, part: str) -> float | None:
    if moment is None:
        return None
    if part == "elapsed":
        return days_between(moment, pd.Timestamp("1970-01-01"))
    if part == "minute_of_day":
        return moment.hour * 60 + moment.minute
    return moment.weekday() if part == "weekday" else getattr(moment, part)


def on_circle(cell: Any, period: float, function: str) -> float | None:
    return None if cell is None else getattr(math, function)(2 * math.pi * cell / period)

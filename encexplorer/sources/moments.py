"""Reading a column of dates: how its text is spelled, its time zone, and its moments."""

import datetime
import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from encexplorer.core.levels import factorize, kind_of
from encexplorer.core.text import distinct_cells, is_blank
from encexplorer.errors import EncexplorerError, listing
from encexplorer.sources.one_row import as_date

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_OFFSET = re.compile(r":\d\d[\d.]* ?(Z|[+-][\d:]+)$")
_ISO_FORMAT = re.compile(r"%Y-%m-%d(.%H:%M(:%S(\.%f)?)?(%z|Z)?)?")


def format_and_zone(column: pd.Series) -> tuple[str | None, str | None]:
    kind = kind_of(column)
    if kind == "date" or column.isna().all():
        # The reader notes how the file spelled them, so that raw text can be served later.
        format = column.attrs.get("date_formats", {}).get(column.name) or ""
        zone = zone_of(column) or ("UTC" if "%z" in format else None)
        return None if _ISO_FORMAT.fullmatch(format) else format or None, zone
    if kind != "text":
        raise EncexplorerError(
            f"Column {column.name!r} holds {kind}s, not dates. Convert it to dates first."
        )
    texts = pd.Series([key.strip() for key in factorize(column).keys if key and not is_blank(key)])
    has_offsets = any(map(_OFFSET.search, texts[:1000]))
    return _format_of(texts, column.name), "UTC" if has_offsets else None


def zone_of(column: pd.Series) -> str | None:
    """The name of the dates' time zone, which is UTC where they have several."""
    zones = {_zone_name(getattr(cell, "tzinfo", None)) for cell in _some(column)}
    if len(zones) > 1:
        return "UTC"
    zone = next(iter(zones), None)
    try:
        pd.Timestamp(0, tz=zone)
    except (ValueError, KeyError):
        raise EncexplorerError(
            f"Column {column.name!r} is in the time zone {zone}, which has no name that a saved "
            "pipeline can keep. Convert it first, as with .dt.tz_convert('Europe/Paris')."
        ) from None
    return zone


def _zone_name(zone: datetime.tzinfo | None) -> str | None:
    if zone is None:
        return None
    if from_dateutil := re.fullmatch(r"tzfile\('(?:.*zoneinfo/)?(.+)'\)", str(zone)):
        return from_dateutil[1]
    fixed = zone.utcoffset(None)
    return str(zone if fixed is None else datetime.timezone(fixed))


def _some(column: pd.Series) -> Any:
    present = column.dropna()
    return present.iloc[:: len(present) // 1000 + 1] if column.dtype == object else present.head(1)


def _format_of(texts: pd.Series, name: str) -> str | None:
    """How the text spells dates; None for ISO 8601. Day and month are never guessed."""
    readings: dict[str, tuple[Any, ...]] = {}
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(t, first) for t in texts[:20] for first in (False, True)]
    # pandas also takes 2024/1/5 for ISO 8601, but a database must be told of that form.
    is_strict = all(map(_ISO_DAY.match, texts[:1000]))
    for format in dict.fromkeys([*["ISO8601"] * is_strict, *filter(None, guesses), "ISO8601"]):
        if not format.startswith("%Y") or "%d" not in format[:5]:  # nobody writes year, day, month
            dates = pd.to_datetime(texts, format=format, errors="coerce", utc=True)
            if dates.notna().all():
                if format == "ISO8601":
                    return next(iter(readings), None)
                readings[format] = tuple(dates)
    if len(set(readings.values())) == 1:
        return next(iter(readings))
    why = "may have the day or the month first" if readings else "are not dates in one spelling"
    raise EncexplorerError(
        f"The cells of {name!r}, such as {listing(texts, 3)}, {why}. Convert the column "
        "to dates first, with read_table or pandas.to_datetime."
    )


def unreadable(name: object, error: ValueError) -> EncexplorerError:
    return EncexplorerError(
        f"Column {name!r} cannot be read as in training: {error}. Convert it to dates."
    )


def read_moments(column: pd.Series, format: str | None, zone: str | None) -> pd.DatetimeIndex:
    if isinstance(column.dtype, pd.ArrowDtype) and column.dtype.kind == "M":
        own_zone = getattr(column.dtype.pyarrow_dtype, "tz", None)
        column = column.astype(pd.DatetimeTZDtype("us", own_zone) if own_zone else "M8[us]")
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        return pd.DatetimeIndex(column).tz_convert(zone)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M" and zone in (None, "UTC"):
        return pd.DatetimeIndex(column).tz_localize(zone)
    codes, cells = distinct_cells(column)
    cells = np.fromiter([*cells, None], dtype=object)
    dates = np.full(len(cells), np.datetime64("NaT"), "M8[us]")
    if zone in (None, "UTC"):  # most text is read in one call
        text = [isinstance(cell, str) and len(cell.strip()) >= 8 for cell in cells]
        read = pd.to_datetime(cells[text], format=format or "ISO8601", errors="coerce", utc=True)
        dates[text] = read.tz_convert(None).to_numpy("M8[us]")
    try:
        for at in np.flatnonzero(np.isnat(dates)):
            # Cells of mixed types arrive as their level keys, which are ISO 8601.
            if (moment := as_date(cells[at], format, zone)) is not None:
                dates[at] = moment.to_datetime64()
    except ValueError as error:
        raise unreadable(column.name, error) from None
    moments = pd.DatetimeIndex(dates[codes])
    return moments.tz_localize("UTC").tz_convert(zone) if zone else moments

"""Finding out how a column's dates are written, once, from the training rows."""

import datetime
import re
import warnings
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from encexplorer.core.date_columns import instants_of, zone_of
from encexplorer.core.date_text import EXCEL_DAYS, MONTHS, read_date
from encexplorer.core.levels import factorize, kind_of
from encexplorer.core.names import words_of
from encexplorer.core.spelling import Spelling, filled_text, spelling_of
from encexplorer.core.text_columns import places_of
from encexplorer.errors import EncexplorerError, listing

_MONTH = "[a-zà-žа-я]{3,12}"
DATE = (  # its day, month and year are a, b (or B) and c, in some order
    rf"(?i:(?:(?P<w>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? )?(?P<a>\d{{1,4}}|{_MONTH})"
    rf"(?:(?P<o>st|nd|rd|th|er)?[-/. 年] ?(?P<de>de )?(?P<b>\d\d?|{_MONTH})(?P<O>st|nd|rd|th)?"
    r"[-/., 月] ?(?P<DE>de )?|(?P<B>jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec))"
    r"(?P<c>\d{1,4})日?"  # B is for SAS: 05MAR2024:10:00:00
    r"(?P<time>(?:T|:|,? +)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    r" ?(?:[ap]m)? ?(?:UTC|GMT)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?)"
)
_SHORT_YEAR = re.compile(r"(?m)^[^:\n]*?[^0-9:\n]([0-9]{2})日?(?:(?:T|:|,? +)[0-9]{1,2}:[0-9].*)?$")
_BIRTH = re.compile("born|birth.*|dob|geb|geboren|geburt.*|naissance|nacimiento|nascita|nascimento")
_FURTHEST_AHEAD = 40  # years
_ZEROS = str.maketrans("123456789", "0" * 9)
_STANDARD_SHAPE = re.compile("0000(-00-|/00/)00")


def spelling_for(texts: pd.Series, day_first: bool, century: int | None = None) -> Spelling:
    """The spelling that reads as many of these filled texts as can be."""
    formats = _formats_of(texts, day_first)
    if not any("%y" in format for format in formats):
        return Spelling(formats=formats)
    return Spelling(formats=formats, century=century or _century_of(texts))


def century_for(name: object) -> int | None:
    """Where a column's name settles its century: nobody is born in the future."""
    is_birth = any(map(_BIRTH.fullmatch, words_of(str(name))))
    return datetime.date.today().year - 99 if is_birth else None


def _century_of(texts: pd.Series) -> int:
    """The hundred years that keep the two-digit years closest together, and hold the present.

    Among equals, a year ahead counts as far off as three gone by, and then the cut keeps clear of
    the years that occur.
    """
    short = "\n".join(text for text in texts.tolist() if not re.match("[0-9]{4}", text))
    years, now = set(map(int, _SHORT_YEAR.findall(short))), datetime.date.today().year
    if not 0 < len(years) <= 80:  # Only the past goes on for so long.
        return now - 99

    def cost(last: int) -> tuple[int, int, float]:
        full = [last - (last - year) % 100 for year in years]
        distance = sum(max(now - year, 3 * (year - now)) for year in full)
        return max(full) - min(full), distance, abs(last - (min(full) + max(full) + 100) / 2)

    return min(range(now, now + _FURTHEST_AHEAD + 1), key=cost) - 99


def _formats_of(texts: pd.Series, day_first: bool) -> tuple[str, ...]:
    """The formats that these filled texts need, the commonest first."""
    shapes = Counter("\n".join(texts.tolist()).translate(_ZEROS).split("\n"))
    formats = (_format(shape, day_first) for shape, _ in shapes.most_common())
    return tuple(dict.fromkeys(filter(None, formats)))


def in_order(spelling: Spelling, day_first: bool) -> Spelling:
    """For a file whose date order the user has given: every usual way to write that order."""
    order = ("%d", "%m") if day_first else ("%m", "%d")
    usual = [f"{'-/.'.join(order)}-/.{year}" for year in ("%Y", "%y")]
    usual += ["%d%o-/. %b-/., %Y", "%b-/. %d%o-/., %Y", "%Y-/.年%m-/.月%d日", EXCEL_DAYS]
    own = (one for one in spelling.formats if _day_is_first(one) in (None, day_first))
    return spelling._replace(formats=(*own, *usual))


def orders_of(spelling: Spelling) -> set[bool]:
    """Whether the day is first, in each format where that could be either way."""
    return {order for order in map(_day_is_first, spelling.formats) if order is not None}


def _day_is_first(format: str) -> bool | None:
    found = re.match("[^Y]*?%([dm])[^%]*%[dm]", format)
    return found[1] == "d" if found else None


def date_spelling(column: pd.Series) -> Spelling:
    """The spelling that the column carries, with its zone, or else the one that its text shows.

    Whether the day or the month comes first is never guessed.
    """
    kind, spelling = kind_of(column), spelling_of(column)
    if kind == "date" or column.isna().all():
        return spelling._replace(zone=zone_of(column) or spelling.zone)
    if spelling.formats or spelling.zone:
        return spelling
    if kind != "text":
        raise EncexplorerError(
            f"Column {column.name!r} holds {kind}s, not dates. Convert it to dates first."
        )
    filled = (filled_text(key, spelling) for key in factorize(column).keys if key)
    texts = pd.Series(list(filter(None, filled)), dtype=object)
    for candidates in _candidates(texts, century_for(column.name)):
        found = [one._replace(blanks=spelling.blanks) for one in dict.fromkeys(candidates)]
        if found := [one for one in found if _reads_all(texts, one)]:
            break
    if len(found) != 1:
        why = "may have the day or the month first" if found else "are not dates in one spelling"
        strays = None if found else _stray_cells(column, texts)
        raise EncexplorerError(
            f"The cells of {column.name!r}, such as {strays or listing(texts, 3)}, {why}. "
            f"{'Mend those, or convert' if strays else 'Convert'} the column to dates first, with "
            "read_table or pandas.to_datetime."
        )
    dates = (read_date(text, found[0]) for text in texts[:1000])
    return found[0]._replace(zone="UTC" if any(one and one.tzinfo for one in dates) else None)


def _stray_cells(column: pd.Series, texts: pd.Series) -> str | None:
    """Where most of a column is dates, the other cells and their rows."""

    def unread(some: pd.Series) -> np.ndarray:
        spellings = (spelling_for(some, day_first) for day_first in (False, True))
        return min((np.isnat(instants_of(some, one)) for one in spellings), key=np.count_nonzero)

    if texts.empty or unread(texts[:20]).mean() >= 0.5:
        return None
    strays = texts[unread(texts)]
    rows = column.astype(str).str.strip().isin(strays).to_numpy()
    return f"{listing(strays, 3)} in {places_of(column, rows)}" if rows.any() else None


def _reads_all(texts: pd.Series, spelling: Spelling) -> bool:
    return not any(np.isnat(instants_of(some, spelling)).any() for some in (texts[:20], texts))


def _candidates(texts: pd.Series, century: int | None) -> Iterator[list[Spelling]]:
    """Sets of spellings to try: the usual ones, and then those that pandas sees in the text."""
    usual = [spelling_for(texts, day_first, century) for day_first in (False, True)]
    # 24-01-31 may as well have its year first.
    yield [one for one in usual if not {"%d-%m-%y", "%m-%d-%y"} & set(one.formats)]
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(t, first) for t in texts[:20] for first in (False, True)]
    # Nobody writes year, day, month.
    yield [Spelling(formats=(one,)) for one in guesses if one and not re.match("%Y.?%d", one)]


def _format(shape: str, day_first: bool) -> str | None:
    """The format of a date whose digits are all 0, if it is one and needs one."""
    if not (found := re.fullmatch(DATE, shape)):
        return "%Y%m%d" if shape == "0" * 8 else None
    shape = shape[: found.start("time")] if found["time"] else shape
    a, b = found["a"], found["b"] or found["B"]
    month = a if a.isalpha() else b if b.isalpha() else ""
    order = "Ymd" if a == "0000" else "dmY" if month != a and (month or day_first) else "mdY"
    short = found["abc"[order.index("Y")]] == "00"
    # 1.2.10 is a version: a two-digit year needs slashes, a month's name or padded parts.
    is_version = short and "/" not in shape and not a == b == "00"
    if _STANDARD_SHAPE.fullmatch(shape) or (month.lower() not in MONTHS and (month or is_version)):
        return None
    order = order.replace("Y", "y" if short else "Y").replace("m", "b" if month else "m")
    codes = {"w": "%a", "a": f"%{order[0]}", "o": "%o", "de": "%o ", "b": f"%{order[1]}"}
    codes |= {"O": "%o", "DE": "%o ", "B": f"%{order[1]}", "c": f"%{order[2]}"}
    for part, code in reversed(codes.items()):
        if found[part]:
            shape = shape[: found.start(part)] + code + shape[found.end(part) :]
    return shape

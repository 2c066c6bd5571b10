"""How dates are written. Each function takes distinct, trimmed texts."""

import re

import pandas as pd

from encexplorer.core.names import words_of
from encexplorer.reading.spellings import DATE, matches

SHORT_YEAR = r"^\d\d[-/.]\d\d?[-/.]\d\d?(?:[ T,]|$)"  # 24-01-05 may have its year at either end
EXCEL_DAY = r"[1-9]\d{4}(?:\.\d+)?"
_LIKELY_DAYS = 20_000, 60_000  # from 1954 to 2064, as Excel counts them
_POSSIBLE_DAYS = 10_000, 73_416  # from 1927 to the end of 2100
_MONTHS = (  # in English, German, French, Spanish, Italian, Portuguese and Dutch
    "january januar jänner janvier enero gennaio janeiro januari, february februar février fevrier "
    "febrero febbraio fevereiro februari, march märz maerz mrz mars marzo março maart mrt, april "
    "avril abril aprile, may mai mayo maggio maio mei, june juni juin junio giugno junho, july "
    "juli juillet julio luglio julho, august août aout agosto augustus, september septembre "
    "septiembre settembre setembro, october oktober octobre octubre ottobre outubro, november "
    "novembre noviembre novembro, december dezember décembre diciembre dicembre dezembro"
)
_NAMES = [(name, month[:3]) for month in _MONTHS.split(", ") for name in month.split()]
_IN_ENGLISH = {name[:length]: english for name, english in _NAMES for length in (3, 4, 5, None)}
del _IN_ENGLISH["jui"]  # juin or juillet
_WORD_FOR_DATE = re.compile("date|dt|dob|fecha|.*(datum|日付|日期|年月日)")
_ZEROS = str.maketrans("123456789", "0" * 9)


def parse(texts: pd.Series, day_first: bool) -> pd.Series:
    """Dates, NaT where a text is none. A time with a UTC offset is moved to UTC."""
    dates = pd.Series(pd.NaT, texts.index, "datetime64[us]")
    written = texts[matches(texts, rf"{DATE}|\d{{8}}")]
    shapes = pd.Series("\n".join(written.tolist()).translate(_ZEROS).splitlines(), written.index)
    for shape, alike in written.groupby(shapes):
        format, month = _format(str(shape), day_first)
        if format:
            alike = alike.str.replace(month, _IN_ENGLISH[month.lower()]) if month else alike
            alike = alike.str.replace(" 0?0:", " 12:", regex=True) if "%p" in format else alike
            read = pd.to_datetime(alike, format=format, errors="coerce", utc=True)
            dates[alike.index] = read.dt.tz_localize(None).dt.round("us").dt.as_unit("us")
    days = texts[matches(texts, EXCEL_DAY)].astype(float)
    # Among dates that are written out, five digits may as well be a code.
    days = days[days.between(*(_LIKELY_DAYS if dates.notna().any() else _POSSIBLE_DAYS))]
    dates[days.index] = pd.to_datetime(days, unit="D", origin="1899-12-30").dt.round("s")
    return dates.where(dates.dt.year.between(1600, 2999) | (dates.dt.year >= 9900))


def strptime_format(texts: pd.Series, day_first: bool) -> str | None:
    """The one format of the first texts as they stand, if they have one."""
    some = texts.iloc[:1_000]
    short = _format("".join(some[:1]).translate(_ZEROS), day_first)[0]
    for format in filter(None, (short, short.replace("%b", "%B"))):
        if pd.to_datetime(some, format=format, errors="coerce", utc=True).notna().all():
            return format
    return None


def as_numbers(name: str, values: pd.Series) -> str | None:
    """How a column of numbers seems to hold dates, if its name and its range both say so."""
    if any(map(_WORD_FOR_DATE.fullmatch, words_of(name))):
        if _LIKELY_DAYS[0] <= values.min() <= values.max() <= _LIKELY_DAYS[1]:
            return "Excel dates, which count the days since 1900"
        if 1900_01_01 <= values.min() <= values.max() <= 2100_12_31:
            return "dates written as year, month and day"
    return None


def _format(shape: str, day_first: bool) -> tuple[str, str]:
    """The strptime format of a date whose digits are all 0, if it is one, and its month's name."""
    if not (found := re.fullmatch(DATE, shape)):
        return "%Y%m%d" * (shape == "0" * 8), ""
    a, b = found["a"], found["b"] or found["B"]
    month = a if a.isalpha() else b if b.isalpha() else ""
    order = "Ymd" if a == "0000" else "dmY" if month != a and (month or day_first) else "mdY"
    short = found["abc"[order.index("Y")]] == "00"
    # 1.2.10 is a version: a two-digit year needs slashes, a month's name or padded parts.
    is_version = short and "/" not in shape and not a == b == "00"
    if month.lower() not in _IN_ENGLISH and (month or is_version):
        return "", ""
    order = order.replace("Y", "y" if short else "Y").replace("m", "b" if month else "m")
    codes = dict(zip("abBc", order[:2] + order[1:], strict=True))
    codes |= {"H": "I" if found["p"] else "H", "M": "M", "S": "S", "f": "f", "p": "p", "z": "z"}
    for part, code in reversed(codes.items()):
        if found[part]:
            shape = f"{shape[: found.start(part)]}%{code}{shape[found.end(part) :]}"
    return shape, month

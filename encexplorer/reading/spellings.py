"""How numbers, dates and missing values are written. Each parser takes distinct, trimmed texts."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from encexplorer.core.text import level_key

# These mean "missing" only among numbers, dates or booleans. In a text column they are levels.
MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "missing", "\\n"}
    | {"?", ".", "..", "-", "--", "–", "—"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
MISSING = f"(?i:{'|'.join(map(re.escape, sorted(MISSING_WORDS)))})"
BOOLEANS = {"true": 1.0, "false": 0.0}
UNIT = "[$€£¥₹%]"
CODE = r"0\d+(?:\.\d+)?|[+-]?\d{19,}"
EXACT_INTEGERS = 2**53
SHORT_YEAR = r"\d\d[-/.]\d\d?[-/.]\d\d?(?:[ T,].*)?"  # 24-01-05 may have its year at either end
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # as East Asian keyboards type

_SPACES = "[ '’\u00a0\u202f\u2009]"
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": "9"} | {
    name[:length]: str(number)
    for number, name in enumerate(_MONTHS.split(), 1)
    for length in (3, None)
}
_DATE = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?(?P<mark>[-/. 年]) ?"
    r"(?P<b>\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月] ?(?P<c>\d{1,4})日?"
    r"(?:(?:T|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:Z|UTC|GMT)?(?:(?P<sign>[+-])(?P<zh>\d\d):?(?P<zm>\d\d)?)?)?$"
)


_SAS_DATE = r"^(\d\d)([A-Za-z]{3})(\d\d(?:\d\d)?)(?:[: ]|$)"  # 05MAR2024:10:00:00


def _number_pattern(point: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:{group}|{_SPACES})\d{{3}})+"
    if group == ",":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # Indian grouping: 12,34,567
    size = rf"(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?"
    amount = rf"(?:{UNIT} ?)?{size}(?:[ \xa0]?{UNIT})?"
    return rf"[+\-−]?(?:{amount}|(?i:inf|infinity))|{UNIT} ?[\-−]{size}|\({amount}\)|{amount}-"


_NUMBERS = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
_VALUE = re.compile(f"{_NUMBERS['.']}|{_NUMBERS[',']}|{_SAS_DATE}.*|(?i:true|false|{_DATE[4:]})")


def matches(texts: pd.Series, pattern: str) -> np.ndarray:
    """Which texts match in full. Unlike in pandas, a digit is always an ASCII digit."""
    return np.asarray(pc.match_substring_regex(pa.array(texts), f"^(?:{pattern})$"))


def spell(value: object) -> str | None:
    """A typed cell as text. A huge float keeps its exponent, or it would pass for a long ID."""
    huge = isinstance(value, float) and abs(value) > EXACT_INTEGERS
    return repr(value) if huge else level_key(value)


def is_value(text: str) -> bool:
    """Whether one cell is a number, date or boolean rather than a word."""
    return len(text) < 50 and _VALUE.fullmatch(text.translate(FULL_WIDTH)) is not None


def is_word(text: str) -> bool:
    return text.lower() not in MISSING_WORDS and not is_value(text)


def plain_numbers(texts: pd.Series, decimal: str) -> pd.Series:
    """Each number respelled the way Python writes it; missing where a text is no number."""
    plain = matches(texts, rf"-?\d+(?:{re.escape(decimal)}\d+)?")
    result = texts
    if not plain.all():
        result = texts.where(plain)
        fancy = texts[~plain]
        fancy = fancy[matches(fancy, _NUMBERS[decimal])]
        group = "," if decimal == "." else r"\."
        result[fancy.index] = (
            fancy.str.replace(rf"{UNIT}|{_SPACES}|{group}|^\+", "", regex=True)
            .str.replace("−", "-")
            .str.replace(r"^\((.*)\)$", r"-\1", regex=True)
            .str.replace(r"^(.*)-$", r"-\1", regex=True)
        )
    return result.str.replace(",", ".") if decimal == "," else result


def to_floats(plain: pd.Series) -> pd.Series:
    floats = pc.cast(pa.array(plain), pa.float64())
    return pd.Series(floats.to_numpy(zero_copy_only=False), index=plain.index)


def parse_dates(texts: pd.Series, day_first: bool) -> pd.Series:
    """Dates, NaT where a text is none. A time with a UTC offset is moved to UTC."""
    spaced = pc.replace_substring_regex(pa.array(texts), _SAS_DATE, r"\1 \2 \3 ")
    found = pc.extract_regex(pc.utf8_rtrim_whitespace(spaced), _DATE)
    part = {
        field.name: pd.Series(pc.struct_field(found, field.name), dtype="str").fillna("")
        for field in found.type
    }
    a, b, c = part["a"], part["b"], part["c"]
    year_first = a.str.len() == 4
    named_a, named_b = a.str.isalpha(), b.str.isalpha()
    month_first = named_a | (~named_b & ~year_first & (not day_first))
    year = a.where(year_first, c)
    month = a.where(month_first, b)
    if (named_a | named_b).any():
        month = month.str.lower().replace(_MONTH_NUMBERS)
    day = c.where(year_first, b.where(month_first, a))
    # 1.2.10 is a version: a two-digit year needs slashes, a month's name or padded parts.
    padded = (a.str.len() == 2) & (b.str.len() == 2)
    short = (year.str.len() == 2) & (named_a | named_b | padded | (part["mark"] == "/"))
    year = year.mask(short, ("20" + year).where(year < "69", "19" + year))
    year = year.where(matches(year, r"(?:1[6-9]|2\d|99)\d\d"), "")
    dates = pd.to_datetime(year + "-" + month + "-" + day, format="%Y-%m-%d", errors="coerce")

    def amount(name: str) -> pd.Series:
        return to_floats(part[name].replace("", "0"))

    half = part["half"].str.lower()
    hour = amount("hour").where(half == "", amount("hour") % 12 + 12 * (half == "pm"))
    offset = np.where(part["sign"] == "-", -1, 1) * (amount("zh") * 60 + amount("zm"))
    seconds = (hour * 60 + amount("minute") - offset) * 60 + amount("second")
    clock = np.round(seconds.to_numpy() * 1e6).astype("timedelta64[us]")
    return pd.Series(dates.to_numpy("datetime64[us]") + clock, index=texts.index)


def may_be_date(texts: pd.Series) -> np.ndarray:
    return matches(texts, f"{_SAS_DATE}.*|{_DATE}")

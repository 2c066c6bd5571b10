"""How numbers, dates and missing values are written. Each parser takes distinct, trimmed texts."""

import datetime
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from encexplorer.core.text import BLANK_WORDS, NO_AND_YES, level_key

# These mean "missing" only among numbers, dates or booleans. In a text column they are levels.
MISSING_WORDS = {*BLANK_WORDS, "n.a.", "<na>", "missing", "\\n", "..", "--", "–", "—"}
MISSING_WORDS |= {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}  # Excel's errors
MISSING = f"(?i:{'|'.join(map(re.escape, sorted(MISSING_WORDS)))})"
BOOLEANS = {word: float(truth) for truth, words in enumerate(NO_AND_YES) for word in words}
CURRENCY = "[$€£¥₹%￥₩円元]"
MEASURE = r"^-?\d[\d.,]* ?(?P<unit>[\pL\p{So}][\pL\p{So}/²³]{0,7})$"
ODD_MINUS = r"\d+-|\(\d+\)|[▲△].*"  # may as well be a grade, a footnote or a rise
CODE = r"0\d+(?:\.\d+)?|[+-]?\d{19,}"
try:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)  # which pandas 3 calls "str"
except TypeError:
    TEXT = pd.StringDtype("pyarrow_numpy")  # the same in pandas 2.2
EXACT_INTEGERS = 2**53
FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # as East Asian keyboards type

_SPACES = "[ '’\u00a0\u202f\u2009]"
_SIGNS = {"[−▲△]": "-", r"^\((.*)\)$|^(.*)-$": r"-\1\2", "[万萬]": "e4", "[億亿]": "e8"}
_NOTE = re.compile(r"(?i)```|\(\d+ rows?|(sources?|notes?|quelle|fuente|出典|注) ?[:：]")
_MONTH = "[a-zà-žа-я]{3,12}"
DATE = (  # its day, month and year are a, b (or B) and c, in some order
    rf"(?i:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>\d{{1,4}}|{_MONTH})"
    rf"(?:(?:st|nd|rd|th|er)?[-/. 年] ?(?:de )?(?P<b>\d\d?|{_MONTH})(?:st|nd|rd|th)?"
    r"[-/., 月] ?(?:de )?|(?P<B>jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec))"
    r"(?P<c>\d{1,4})日?"  # B is for SAS: 05MAR2024:10:00:00
    r"(?:(?:T|:|,? +)(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:\.(?P<f>\d+))?)?"
    r" ?(?P<p>[ap]m)? ?(?:UTC|GMT)?(?P<z>Z|[+-]\d\d(?::?\d\d)?)?)?)"
)


def _number_pattern(point: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:(?:{group}|{_SPACES})\d{{3}})+"
    if group == ",":
        whole += r"|[1-9]\d?(?:,\d\d)+,\d{3}"  # Indian grouping: 12,34,567
    size = rf"(?:(?:{whole})(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+|[万萬億亿])?"
    amount = rf"(?:{CURRENCY} ?)?{size}(?:[ \xa0]?{CURRENCY})?"
    negative = rf"{CURRENCY} ?[\-−]{size}|\({amount}\)|{amount}-"
    return rf"[+\-−▲△]?(?:{amount}|(?i:inf|infinity))|{negative}"


_NUMBERS = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
NUMBER = "|".join(_NUMBERS.values())
_VALUE = re.compile(f"{NUMBER}|(?i:true|false)|{DATE}")


def matches(texts: pd.Series | pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Which texts match in full. Unlike in pandas, a digit is always an ASCII digit."""
    cells = pa.array(texts) if isinstance(texts, pd.Series) else texts
    return np.array(pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False), bool)


def spell(value: object) -> str | None:
    """A typed cell as text. A huge float keeps its exponent, or it would pass for a long ID."""
    if isinstance(value, str | datetime.date):
        return str(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    huge = isinstance(value, float) and abs(value) > EXACT_INTEGERS
    return repr(value) if huge else level_key(value)


def is_value(text: str) -> bool:
    """Whether one cell is a number, date or boolean rather than a word."""
    return len(text) < 50 and _VALUE.fullmatch(text.translate(FULL_WIDTH)) is not None


def is_word(text: str) -> bool:
    return text.lower() not in MISSING_WORDS and not is_value(text)


def is_note(text: str) -> bool:
    """Whether a cell says of itself that it is a remark."""
    return bool(_NOTE.match(text))


def plain_numbers(texts: pd.Series, decimal: str) -> pd.Series:
    """Each number respelled the way Python writes it; missing where a text is no number."""
    plain = matches(texts, rf"-?\d+(?:{re.escape(decimal)}\d+)?")
    result, fancy = texts.where(plain), texts[~plain]
    fancy = fancy[matches(fancy, _NUMBERS[decimal])]
    if len(fancy):
        group = "," if decimal == "." else r"\."
        for pattern, plainly in {rf"{CURRENCY}|{_SPACES}|{group}|^\+": "", **_SIGNS}.items():
            fancy = fancy.str.replace(pattern, plainly, regex=True)
        result[fancy.index] = fancy
    return result.str.replace(",", ".") if decimal == "," else result


def has_long_digits(plain: pd.Series) -> bool:
    long = plain[matches(plain, r"-?\d{16,}")]
    return any(len(text) > 17 or abs(int(text)) > EXACT_INTEGERS for text in long)

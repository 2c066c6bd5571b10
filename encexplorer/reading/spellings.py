"""What a file's cells look like, before any column has a kind."""

import datetime
import json
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from encexplorer.core.date_formats import DATE
from encexplorer.core.number_text import CURRENCIES, EXACT_INTEGERS, plain_number, with_decimal
from encexplorer.core.spelling import BLANK_WORDS, FULL_WIDTH, PLAIN
from encexplorer.core.text import level_key

MISSING = f"(?i:{'|'.join(map(re.escape, BLANK_WORDS))})"
CURRENCY = f"[{CURRENCIES}]"
MEASURE = r"^-?\d[\d.,]* ?(?P<unit>[\pL\p{So}][\pL\p{So}/²³]{0,7})$"
ODD_MINUS = r"\d+-|\(\d+\)|[▲△].*"  # may as well be a grade, a footnote or a rise
CODE = r"0\d+(?:\.\d+)?|[+-]?\d{19,}"
try:
    TEXT = pd.StringDtype("pyarrow", na_value=np.nan)  # which pandas 3 calls "str"
except TypeError:
    TEXT = pd.StringDtype("pyarrow_numpy")  # the same in pandas 2.2

ANY_NUMBER = {decimal: with_decimal(PLAIN, decimal) for decimal in ".,"}
_NOTE = re.compile(r"(?i)```|\(\d+ rows?|(sources?|notes?|quelle|fuente|出典|注) ?[:：]")
_TRUTH_OR_DATE = re.compile(f"(?i:true|false)|{DATE}")


def matches(texts: pd.Series | pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Which texts match in full. Unlike in pandas, a digit is always an ASCII digit."""
    cells = pa.array(texts) if isinstance(texts, pd.Series) else texts
    return np.array(pc.match_substring_regex(cells, f"^(?:{pattern})$").fill_null(False), bool)


def spell(value: object, marked: bool = False) -> str | None:
    """A typed cell as text. A huge float keeps its exponent, or it would pass for a long ID.

    A `marked` fraction ends in e0, by which `with_stored_fractions` tells it from typed text.
    """
    if isinstance(value, str | datetime.date):
        return str(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    huge = isinstance(value, float) and abs(value) > EXACT_INTEGERS
    text = repr(value) if huge else level_key(value)
    is_fraction = isinstance(value, float) and text and "." in text and "e" not in text
    return f"{text}e0" if marked and is_fraction else text


def with_stored_fractions(texts: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    """Each fraction that `spell` marked, or gave an exponent, written with this decimal mark."""
    return pc.replace_substring_regex(
        texts, r"^(-?\d+)\.(\d+)(?:e0|(e[-+]\d+))$", rf"\1{decimal}\2\3"
    )


def is_value(text: str) -> bool:
    """Whether one cell is a number, date or boolean rather than a word."""
    text = text.translate(FULL_WIDTH)
    return len(text) < 50 and (is_number(text) or _TRUTH_OR_DATE.fullmatch(text) is not None)


def is_number(text: str) -> bool:
    return any(plain_number(text, spelling) for spelling in ANY_NUMBER.values())


def is_word(text: str) -> bool:
    return text.lower() not in BLANK_WORDS and not is_value(text)


def is_note(text: str) -> bool:
    """Whether a cell says of itself that it is a remark."""
    return bool(_NOTE.match(text))


def has_long_digits(plain: pd.Series) -> bool:
    long = plain[matches(plain, r"-?\d{16,}")]
    return any(len(text) > 17 or abs(int(text)) > EXACT_INTEGERS for text in long)

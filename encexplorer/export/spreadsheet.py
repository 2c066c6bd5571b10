"""CSV for people who will open it in a spreadsheet, where a label must never become a formula."""

import re
from decimal import Decimal

import pandas as pd

# Spreadsheets skip leading white space, and some accept the full-width signs too.
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run: ``=1+1`` but not ``-1.5``."""
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return "'" + cell
    return cell


def safe_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy whose column names and text cells have been through `as_text`."""
    safe = frame.rename(columns=as_text)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OSU" and dtype.type is not Decimal:
            cells = frame.iloc[:, position].astype(object)
            safe.isetitem(position, pd.Series(map(as_text, cells), frame.index, dtype=object))
    return safe


def safe_csv(frame: pd.DataFrame) -> bytes:
    """The frame without its index, in UTF-8 with the byte-order mark that Excel needs."""
    return safe_frame(frame).to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")

"""What reading a column of numbers and reading a column of dates share."""

from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.spelling import unreadable
from encexplorer.errors import EncexplorerError

#: An index of one of these names numbers the rows as their file does.
LINE, RECORD = "line of the file", "record of the file"


class UnreadableCell(EncexplorerError):
    """A cell that is not the number or the date that its column must hold."""


def place_of(column: pd.Series, at: int) -> str:
    where = {LINE: "on line", RECORD: "in record"}.get(str(column.index.name), "in row")
    return f"{where} {column.index[at]}"


def places_of(column: pd.Series, marked: np.ndarray, most: int = 3) -> str:
    """The first few marked rows: ``lines 4, 9, 12 and 80 more``."""
    noun = {LINE: "line", RECORD: "record"}.get(str(column.index.name), "row")
    labels = column.index[marked]
    more = f" and {len(labels) - most:,} more" if len(labels) > most else ""
    return f"{noun}{'s' * (len(labels) > 1)} {', '.join(map(str, labels[:most]))}{more}"


def refusal(column: pd.Series, unread: np.ndarray, wanted: str) -> UnreadableCell:
    """For the first row that could not be read."""
    at = int(unread.argmax())
    words = unreadable(column.name, column.iloc[at], wanted, f" {place_of(column, at)}")
    if str(column.index.name) in (LINE, RECORD):
        words += " If the whole file is spelled another way, set its decimal mark or date order."
    return UnreadableCell(words)


def as_texts(cells: Any) -> pd.Series | None:
    """Distinct cells as a column, if they are all text."""
    if len(cells) and pd.api.types.infer_dtype(cells) == "string":
        is_typed = isinstance(cells.dtype, pd.StringDtype)
        return pd.Series(cells) if is_typed else pd.Series(np.asarray(cells), dtype=object)
    return None


def full_matches(texts: pd.Series, pattern: str) -> np.ndarray:
    return texts.str.fullmatch(f"(?:{pattern})").to_numpy(dtype=bool, na_value=False)

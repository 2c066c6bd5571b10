"""One column's cells, and the values that they can be read as."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from encexplorer.core.text import level_key
from encexplorer.reading import spellings
from encexplorer.reading.spellings import matches

PROBE = 1_000  # distinct cells looked at before a whole column is parsed

# The two readings that a kind's spelling can have: decimal marks, and "day first" or not.
READINGS: dict[str, tuple[Any, ...]] = {
    "number": (".", ","),
    "date": (False, True),
    "boolean": (None,),
}
_AMBIGUOUS = {"number": "[.,]", "date": r"^\D*\d\d?[-/. ]+\d"}


class Cells:
    """One column of text, as its distinct cells and a code for each row."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        encoded = column.cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
        self.codes = encoded.indices.to_numpy()
        trimmed = pc.utf8_trim_whitespace(pc.utf8_rtrim(encoded.dictionary, "\0"))
        if pc.any(pc.starts_with(trimmed, '="')).as_py():  # ="007" keeps its zeros in Excel
            trimmed = pc.replace_substring_regex(trimmed, '^="(.*)"$', r"\1")
        texts = pd.Series(trimmed, dtype="str")
        accented = ~np.asarray(pc.string_is_ascii(trimmed))
        if accented.any():  # macOS writes é as two characters
            texts[accented] = texts[accented].str.normalize("NFC")
        self.texts = texts
        self._accented = accented
        self._found: dict[str, bool] = {}
        self._parsed: dict[tuple[str, Any], pd.Series] = {}

    @cached_property
    def counts(self) -> pd.Series:
        return pd.Series(np.bincount(self.codes, minlength=len(self.texts)))

    @cached_property
    def is_missing(self) -> np.ndarray:
        return matches(self.texts, spellings.MISSING)

    @cached_property
    def filled(self) -> pd.Series:
        """The texts that do not stand for a missing number or date."""
        filled = self.texts[~self.is_missing]
        wide = self._accented[~self.is_missing]
        if wide.any():
            wide[wide] = matches(filled[wide], ".*[０-９].*")
            filled[wide] = filled[wide].str.translate(spellings.FULL_WIDTH)
        return filled

    def parsed(self, kind: str, reading: Any) -> pd.Series:
        """`filled` as values of `kind`, missing where one is not. Numbers stay exact, as text."""
        if (kind, reading) not in self._parsed:
            if kind == "number":
                values = spellings.plain_numbers(self.filled, reading)
            elif kind == "date":
                values = spellings.parse_dates(self.filled, reading)
            else:
                values = self.filled.str.lower().map(spellings.BOOLEANS | {"1": 1.0, "0": 0.0})
            self._parsed[kind, reading] = values
        return self._parsed[kind, reading]

    def best_readings(self, kind: str) -> list[Any]:
        """The readings that make sense of most rows; none if the choice changes nothing."""
        if kind == "boolean" or not self.has(_AMBIGUOUS[kind]):
            return []
        if kind == "number" and not self.has(",") and self.has(r"\.(?:\d\d?|\d{4,})\b"):
            return ["."]  # the usual case, seen without parsing twice
        first, second = (self.parsed(kind, reading) for reading in READINGS[kind])
        if first.equals(second):
            return []
        lead = self.rows(first.dropna()) - self.rows(second.dropna())
        return list(READINGS[kind]) if lead == 0 else [READINGS[kind][lead < 0]]

    def contrary(self, kind: str, reading: Any) -> pd.Series:
        """The texts that make sense only in the other reading."""
        other = READINGS[kind][0] if reading != READINGS[kind][0] else READINGS[kind][-1]
        return self.filled[self.parsed(kind, reading).isna() & self.parsed(kind, other).notna()]

    def has(self, pattern: str) -> bool:
        if pattern not in self._found:
            found = pc.match_substring_regex(pa.array(self.filled), pattern)
            self._found[pattern] = bool(pc.any(found).as_py())
        return self._found[pattern]

    def rows(self, some: pd.Series) -> int:
        return int(self.counts.to_numpy()[some.index].sum())

    def likely_kind(self) -> str:
        """The only kind worth trying, judged from the first few distinct cells."""
        probe = self.filled.iloc[:PROBE]
        if probe.empty:
            return "text"
        if matches(probe, "(?i:true|false)").all():
            return "boolean"
        if spellings.may_be_date(probe).mean() > 0.5:
            return "date"
        numeric = matches(probe, r"[^\p{L}]*\d.*|-?(?i:inf.*)").mean() > 0.5
        return "number" if numeric and not matches(self.filled, spellings.CODE).any() else "text"

    def spread(self, values: pd.Series) -> pd.Series:
        """One value for each row, from values indexed like `texts`."""
        return pd.Series(values.reindex(self.texts.index).array.take(self.codes))

    def as_text(self) -> pd.Series:
        return self.spread(self.texts[self.texts != ""])

    def as_numbers(self, plain: pd.Series) -> pd.Series:
        if not matches(plain, r"-?\d{1,19}").all():
            return self.spread(spellings.to_floats(plain))
        try:
            whole = pd.Series(pc.cast(pa.array(plain), pa.int64()), plain.index, dtype="Int64")
        except pa.ArrowInvalid:  # past 64 bits
            return self.spread(spellings.to_floats(plain))
        return _narrowest(self.spread(whole))


def _narrowest(whole: pd.Series) -> pd.Series:
    """Plain NumPy numbers, unless a blank would force floats that round the others."""
    if not whole.hasnans:
        return whole.astype(whole.dtype.numpy_dtype)
    return whole if (whole.abs() > spellings.EXACT_INTEGERS).any() else whole.astype(float)


def has_long_integers(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_integer(column.type):
        return False
    ends = pc.min_max(column).as_py().values()
    return any(abs(end or 0) > spellings.EXACT_INTEGERS for end in ends)


def own_kind(column: pa.ChunkedArray) -> str | None:
    if pa.types.is_boolean(column.type):
        return "boolean"
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return "number"
    return "date" if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type) else None


def spelled_out(column: pa.ChunkedArray) -> pa.ChunkedArray:
    distinct = column.unique().drop_null()
    texts = [None if pd.isna(value) else level_key(value) for value in distinct.to_pylist()]
    return pa.array(texts, pa.large_string()).take(pc.index_in(column, distinct))


def to_series(column: pa.ChunkedArray, kind: str) -> pd.Series:
    if kind == "date":
        return column.cast(pa.timestamp("us"), safe=False).to_pandas()
    if kind == "boolean":
        return column.to_pandas().astype("boolean" if column.null_count else bool)
    if column.type == pa.uint64() and has_long_integers(column):
        return column.to_pandas()
    if pa.types.is_integer(column.type):
        return _narrowest(
            column.cast(pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
        )
    return column.to_pandas()

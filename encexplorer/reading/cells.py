"""One column's cells, and the values that they can be read as."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from encexplorer.core.caching import cached_property
from encexplorer.core.date_formats import DATE
from encexplorer.core.number_columns import plain_numbers
from encexplorer.core.number_text import EXACT_INTEGERS, PLAIN_NUMBER, with_decimal
from encexplorer.core.spelling import FULL_WIDTH, PLAIN, Spelling
from encexplorer.core.text import BOOLEANS, level_key
from encexplorer.reading import dates, spellings
from encexplorer.reading.spellings import MISSING, TEXT, matches

PROBE = 1_000  # cells looked at before a whole column is parsed
REPEAT_PROBE = 20_000  # rows that show whether cells repeat enough to be worked on once each
READINGS = {"number": (".", ","), "date": (False, True)}  # decimal marks, and "day first" or not
_AMBIGUOUS = {"number": "[.,]", "date": r"^\D*\d\d?[-/. ]+\d"}
_CLEAR_POINT = r"\.(?:\d\d?|\d{4,})\b|^-?0\."
_CASTS = {pa.int64(): "number", pa.float64(): "number"}
_CASTS |= {pa.timestamp("us"): "date", pa.timestamp("us", "UTC"): "date"}


class Typed(NamedTuple):
    kind: str
    values: pd.Series
    missing_words: list[str]
    has_point: bool = False
    was_text: bool = False


def widened(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet's decimals and short floats as 64-bit numbers, or as text if too long for those."""
    is_decimal = pa.types.is_decimal(column.type)
    if not is_decimal and column.type not in (pa.float16(), pa.float32()):
        return column
    # Through text, or the 32-bit 0.1 becomes 0.10000000149. Databases keep keys as decimals.
    texts = column.cast(pa.large_string())
    with suppress(pa.ArrowInvalid):
        return texts.cast(pa.int64() if is_decimal and not column.type.scale else pa.float64())
    return texts


def as_found(column: pa.ChunkedArray) -> pd.Series:
    """A column with the type that its file stores, or else as text, with None for no text."""
    column = widened(column)
    if own_kind(column):
        return _series(column, own_kind(column))
    texts = _unwrapped(column.cast(pa.large_string()))
    return pd.Series(pc.if_else(pc.equal(texts, ""), None, texts), dtype=TEXT)


def _unwrapped(cells: Any) -> Any:
    """Without a trailing NUL, and without the ="…" that makes Excel keep the zeros of 007."""
    cells = pc.ascii_rtrim(cells, "\0")
    if pc.any(pc.starts_with(pc.ascii_ltrim_whitespace(cells), '="')).as_py():
        return pc.replace_substring_regex(cells, r'^\s*="(.*)"\s*$', r"\1")
    return cells


def read_typed(column: pa.ChunkedArray, kinds: list[str], allow_point: bool) -> Typed | None:
    """A column that has one of `kinds` as its type, or that pyarrow can cast to one in a step."""
    if column.type != pa.large_string():
        is_key = len(kinds) > 1 and pa.types.is_integer(column.type) and _is_huge(column)
        own = own_kind(column)
        return Typed(own, _series(column, own), []) if own in kinds and not is_key else None
    for arrow_type, kind in (cast for cast in _CASTS.items() if cast[1] in kinds):
        with suppress(pa.ArrowInvalid):
            _cast(column[:PROBE], arrow_type)
            (values, words), has_point = _cast(column, arrow_type), arrow_type == pa.float64()
            is_clear = not has_point or (allow_point and _has(column[:REPEAT_PROBE], _CLEAR_POINT))
            if is_clear and values.null_count < len(values) and not _is_huge(values):
                values = values.cast(pa.timestamp("us")) if kind == "date" else values
                return Typed(kind, _series(values, kind), words, has_point, was_text=True)
    return None


def _cast(column: pa.ChunkedArray, to: pa.DataType) -> tuple[pa.ChunkedArray, list[str]]:
    """The values, and the words for missing ones. Codes such as 007, which would cast, do not."""
    # Its first two bytes tell how a cell starts, many times faster than a pattern does.
    starts = np.concatenate([np.zeros(0, np.uint16), *map(_first_two_bytes, column.chunks)])

    def between(low: bytes, high: bytes) -> np.ndarray:
        return (starts >= int.from_bytes(low)) & (starts < int.from_bytes(high))

    is_usual = between(b"16", b"3\0") if _CASTS[to] == "date" else between(b"-.", b":\0")
    odd = pa.array(~is_usual | between(b"00", b"1\0"))
    if not matches(words := column.filter(odd).unique().drop_null(), MISSING).all():
        raise pa.ArrowInvalid
    return (pc.if_else(odd, None, column) if len(words) else column).cast(to), words.to_pylist()


def _first_two_bytes(texts: pa.LargeStringArray) -> np.ndarray:
    """Of each text, as one number. A byte that it lacks is 0."""
    _, offsets, data = texts.buffers()
    if not (data and data.size):
        return np.zeros(len(texts), np.uint16)
    edges = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    every, starts, lengths = np.frombuffer(data, np.uint8), edges[:-1], np.diff(edges)
    first = every.take(starts, mode="clip") * (lengths > 0)
    return first.astype(np.uint16) << 8 | every.take(starts + 1, mode="clip") * (lengths > 1)


class Cells:
    """One column of text, as its distinct cells and a code for each row."""

    def __init__(
        self, column: pa.ChunkedArray, kinds: list[str], century: int | None = None
    ) -> None:
        self._century, self._date_spellings = century, dict[bool, Spelling]()
        self.kinds = kinds if column.type == pa.large_string() else ["date"]  # that it may have
        if own_kind(column):
            distinct = column.unique().drop_null()
            keys = pa.array(map(level_key, distinct.to_pylist()), pa.large_string())
            column = keys.take(pc.index_in(column, distinct))
        cells = column = column.cast(pa.large_string()).fill_null("").combine_chunks()
        if len(column[:REPEAT_PROBE].unique()) <= 0.9 * REPEAT_PROBE:
            encoded = column.dictionary_encode()
            cells, self.codes = encoded.dictionary, encoded.indices.to_numpy()
        else:
            self.codes = np.arange(len(column))
        self._column, self._cells = column, cells
        trimmed = pc.utf8_trim_whitespace(_unwrapped(cells))
        self.texts = pd.Series(trimmed, dtype=TEXT)
        self._units: tuple[str, ...] = ()  # besides the signs of currencies
        if (accented := ~np.asarray(pc.string_is_ascii(trimmed))).any():
            self.texts[accented] = self.texts[accented].str.normalize("NFC")  # macOS splits é
        self._parsed: dict[tuple[str, Any], pd.Series] = {}

    @cached_property
    def is_missing(self) -> np.ndarray:
        return matches(self.texts, MISSING)

    @cached_property
    def filled(self) -> pd.Series:
        """The texts that do not stand for a missing number or date."""
        filled = self.texts[~self.is_missing]
        if (wide := matches(filled, ".*[０-９].*")).any():
            filled[wide] = filled[wide].str.translate(FULL_WIDTH)
        return filled

    @cached_property
    def unit(self) -> str | None:
        """The unit after the number in nearly every row, as in 85㎡, but not in 12万 or 100円."""
        found = pc.extract_regex(pa.array(self.filled), spellings.MEASURE)
        units = pd.Series(pc.struct_field(found, "unit"), self.filled.index, dtype=TEXT).dropna()
        units = units[~units.isin([u for u in units.unique() if spellings.is_number(f"1{u}")])]
        unit = units.mode()[0] if len(units) else None
        return unit if self.rows(units[units == unit]) >= 0.9 * self.rows(self.filled) else None

    def leave_off_unit(self) -> None:
        self._units = (self.unit,) if self.unit else ()

    def parsed(self, kind: str, reading: Any) -> pd.Series:
        """`filled` as values of `kind`, missing where one is not. Numbers stay exact, as text."""
        if kind == "boolean":
            return self.filled.str.lower().map(BOOLEANS)
        if (kind, reading) not in self._parsed:
            parse = self._numbers if kind == "number" else self._dates
            self._parsed[kind, reading] = parse(reading)
        return self._parsed[kind, reading]

    def _dates(self, day_first: bool) -> pd.Series:
        self._date_spellings[day_first] = dates.propose(self.filled, day_first, self._century)
        return dates.parse(self.filled, self._date_spellings[day_first])

    def _numbers(self, decimal: str) -> pd.Series:
        numbers = plain_numbers(self.filled, with_decimal(Spelling(units=self._units), decimal))
        if (
            self._units
        ):  # A number without the unit is none, since 950 beside 12K has another scale.
            return numbers.where(self.filled.str.endswith(self._units[0]) | (self.filled == "0"))
        return numbers

    def spelling(self, kind: str, reading: Any) -> Spelling:
        """What reads each of these cells as `parsed` does, and no more than it must."""
        is_read = self.parsed(kind, reading).notna()
        read, own = self.filled[is_read], self.texts[self.filled.index]
        spelling = self._date_spellings[reading] if kind == "date" else PLAIN
        is_plain = reading == "." and matches(read, f"{PLAIN_NUMBER}|[+-]?(?i:inf.*)").all()
        if kind == "number" and not is_plain:
            spelling = with_decimal(Spelling(units=self._units), reading)
            signs = " ".join(read.str.replace("[0-9.,]+", " ", regex=True).unique())
            spelling = spelling._replace(units=tuple(u for u in spelling.units if u in signs))
        narrowed = "".join(own[own != self.filled])
        wide = "".join(sorted(one for one in set(narrowed) if ord(one) in FULL_WIDTH))
        return spelling._replace(blanks=tuple(sorted(set(own[~is_read]))), wide=wide)

    def best_readings(self, kind: str) -> list[Any]:
        """The readings that make sense of most rows; none if the choice changes nothing."""
        if kind not in READINGS or not self.has(_AMBIGUOUS[kind]):
            return []
        if kind == "number" and not self.has(",") and self.has(_CLEAR_POINT):
            return ["."]  # the usual case, seen without parsing twice
        first, second = (self.parsed(kind, reading) for reading in READINGS[kind])
        if lead := self.rows(first.dropna()) - self.rows(second.dropna()):
            return [READINGS[kind][lead < 0]]
        return [] if first.equals(second) else list(READINGS[kind])

    def contrary(self, kind: str, reading: Any) -> pd.Series:
        """The texts that make sense only in the other reading."""
        other = next((one for one in READINGS.get(kind, ()) if one != reading), None)
        return self.filled[self.parsed(kind, reading).isna() & self.parsed(kind, other).notna()]

    def has(self, pattern: str) -> bool:
        return _has(pa.array(self.filled), pattern)

    def rows(self, some: pd.Series) -> int:
        return int(np.bincount(self.codes, minlength=len(self.texts))[some.index].sum())

    def likely_kind(self) -> str:
        """The only kind worth trying, judged from the first few distinct cells."""
        if not matches(self.texts[:PROBE], r"(?i)\PL*\d.*|.*\d\D+\d.*|true|false|-?inf.*").any():
            return "text"
        probe, kind = self.filled.iloc[:PROBE], "text"
        if matches(probe, "(?i:true|false)").all():
            kind = "boolean"
        elif matches(probe, DATE).mean() > 0.5:
            kind = "date"
        elif matches(probe, r"\PL*\d.*|-?(?i:inf.*)").mean() > 0.5:
            kind = "text" if matches(self.filled, spellings.CODE).any() else "number"
        return kind if kind in self.kinds and len(probe) else "text"

    def as_text(self) -> pd.Series:
        texts = pa.array(self.texts)
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
        cells = self._column if texts.equals(self._cells) else texts.take(self.codes)
        return pd.Series(cells, dtype=TEXT)

    def as_kind(self, kind: str, parsed: pd.Series) -> pd.Series:
        """One value for each row."""
        values = pa.array(parsed.reindex(self.texts.index), from_pandas=True)
        if kind == "number" and matches(parsed.dropna(), r"-?\d{1,19}").all():
            with suppress(pa.ArrowInvalid):  # past 64 bits
                return _series(values.cast(pa.int64()).take(self.codes), kind)
        arrow_type = {"number": pa.float64(), "boolean": pa.bool_()}.get(kind, values.type)
        return _series(values.cast(arrow_type).take(self.codes), kind)


def own_kind(column: pa.ChunkedArray) -> str:
    """The kind that a Parquet column's type gives it; none for text."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return "number"
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        return "date"
    return "boolean" if pa.types.is_boolean(column.type) else ""


def _has(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(cells, pattern)).as_py())


def _is_huge(column: pa.ChunkedArray) -> bool:
    """Whether it has numbers past those that a float holds exactly."""
    ends = pc.min_max(column).as_py().values() if own_kind(column) == "number" else []
    return any(abs(end or 0) >= EXACT_INTEGERS for end in ends)


def _series(column: pa.ChunkedArray, kind: str) -> pd.Series:
    """Plain NumPy values, unless a blank would force floats on booleans or long integers."""
    nullable = {pa.bool_(): pd.BooleanDtype()}
    if kind == "date":
        column = column.cast(pa.timestamp("us", getattr(column.type, "tz", None)), safe=False)
    elif pa.types.is_integer(column.type) and _is_huge(column):
        nullable[pa.int64()] = pd.Int64Dtype()
    elif pa.types.is_integer(column.type):
        column = column.cast(pa.int64())
    return column.to_pandas(types_mapper=nullable.get if column.null_count else None)

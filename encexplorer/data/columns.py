"""Give each column its kind and values, working on its distinct cells only."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from encexplorer.core.text import level_key
from encexplorer.data import spellings
from encexplorer.data.options import Dialect, Options
from encexplorer.data.spellings import matches
from encexplorer.errors import EncexplorerError, listing

PLURALS = {"number": "numbers", "date": "dates", "boolean": "true or false", "text": "text"}
MANY_VALUES = 20  # with fewer, "5+" beside 1 to 4 is a level and not a slip
PROBE = 1_000  # distinct cells looked at before a whole column is parsed

# The two readings that a kind's spelling can have: decimal marks, and "day first" or not.
READINGS: dict[str, tuple[Any, ...]] = {
    "number": (".", ","),
    "date": (False, True),
    "boolean": (None,),
}


class Cells:
    """One column of text, as its distinct cells and a code for each row."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        encoded = column.cast(pa.large_string()).fill_null("").combine_chunks().dictionary_encode()
        self.codes = encoded.indices.to_numpy()
        trimmed = pc.utf8_trim_whitespace(pc.utf8_rtrim(encoded.dictionary, "\0"))
        texts = pd.Series(trimmed, dtype="str")
        accented = ~np.asarray(pc.string_is_ascii(trimmed))
        if accented.any():  # macOS writes é as two characters
            texts[accented] = texts[accented].str.normalize("NFC")
        self.texts = texts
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
        return self.texts[~self.is_missing]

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
        if kind == "boolean" or not matches(self.filled, _AMBIGUOUS[kind]).any():
            return []
        if kind == "number" and not self.has(",") and self.has(r"\.(?:\d\d?|\d{4,})\b"):
            return ["."]  # the usual case, seen without parsing twice
        first, second = (self.parsed(kind, reading) for reading in READINGS[kind])
        if first.equals(second):
            return []
        lead = self.rows(first.dropna()) - self.rows(second.dropna())
        return list(READINGS[kind]) if lead == 0 else [READINGS[kind][lead < 0]]

    def has(self, pattern: str) -> bool:
        return bool(matches(self.filled, f".*{pattern}.*").any())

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


_AMBIGUOUS = {"number": ".*[.,].*", "date": r"\D*\d\d?[-/. ]+\d.*"}


class ColumnTyper:
    """Types the chunks of one file. The first chunk settles each column's spelling."""

    def __init__(self, options: Options, dialect: Dialect, kinds: Mapping[str, str]) -> None:
        self.dialect = dialect
        self.kinds = dict(kinds)
        self.given = {"number": options.decimal, "date": options.day_first}
        self.readings: dict[str, Any] = {}
        self._notes: dict[str, dict[str, None]] = defaultdict(dict)
        self._strays: dict[str, tuple[int, dict[str, None]]] = {}

    def convert(self, table: pa.Table) -> pd.DataFrame:
        columns = {
            name: self._typed(name, column)
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
        texts = {name: cells for name, cells in columns.items() if isinstance(cells, Cells)}
        self._settle({name: cells for name, cells in texts.items() if name not in self.readings})
        values = {name: self._values(name, cells) for name, cells in texts.items()}
        return pd.DataFrame(columns | values, copy=False)

    @property
    def notices(self) -> list[str]:
        strays = [
            f"Column {name!r} holds {PLURALS[self.kinds[name]]}, so {count:,} other "
            f"{'cell was' if count == 1 else 'cells were'} read as missing: {listing(texts, 5)}."
            for name, (count, texts) in self._strays.items()
        ]
        notes = [
            f"In column{'s' * (len(names) > 1)} {listing(names)}, {note}"
            for note, names in self._notes.items()
        ]
        return notes + strays

    def _note(self, name: str, sentence: str) -> None:
        self._notes[sentence][name] = None

    def _typed(self, name: str, column: pa.ChunkedArray) -> pd.Series | Cells:
        """A Parquet column keeps its own type unless another is wanted. The rest are text."""
        if pa.types.is_decimal(column.type):
            with suppress(pa.ArrowInvalid):  # past 64 bits it stays text
                column = column.cast(pa.int64())
        own = _own_kind(column)
        if own is None:
            return Cells(column)
        if own == "number" and name not in self.kinds and _has_long_integers(column):
            return Cells(column)
        if self.kinds.setdefault(name, own) != own:
            return Cells(_as_text(column))
        return _to_series(column, own)

    def _settle(self, columns: dict[str, Cells]) -> None:
        """Choose kinds and spellings. A column that could be read two ways follows the others."""
        kinds = {
            name: self.kinds.get(name) or cells.likely_kind() for name, cells in columns.items()
        }
        if self.dialect.format == "parquet":  # its writer chose text over numbers
            kinds = {n: k if n in self.kinds or k == "date" else "text" for n, k in kinds.items()}
        best = {n: columns[n].best_readings(kind) for n, kind in kinds.items() if kind != "text"}
        shown: dict[str, set[Any]] = defaultdict(set)
        for name, readings in best.items():
            if len(readings) == 1 and columns[name].parsed(kinds[name], readings[0]).notna().all():
                shown[kinds[name]].add(readings[0])
        for name, kind in kinds.items():
            cells, self.readings[name] = columns[name], None
            if kind != "text":
                reading, guessed = self._reading(cells, kind, best[name], shown[kind])
                self.readings[name] = reading
                if name in self.kinds:
                    self._check_fits(name, cells, kind, reading)
                elif not self._is_mostly(name, cells, kind, reading):
                    kind = "text"
                if kind != "text" and best[name]:
                    self._report(name, kind, reading, guessed)
            self.kinds[name] = kind

    def _reading(
        self, cells: Cells, kind: str, best: list[Any], shown: set[Any]
    ) -> tuple[Any, bool]:
        """The column's decimal mark or date order, and whether that is a guess."""
        if kind == "boolean":
            return None, False
        commas = cells.has(",")
        if kind == "number" and self.dialect.format != "delimited" and not commas and "." in best:
            return ".", len(best) > 1 and shown == {","}  # the format's own numbers have a point
        if self.given[kind] is not None:
            return self.given[kind], False
        for known in (best, shown):
            if len(known) == 1:
                return next(iter(known)), False
        european = self.dialect.separator == ";"
        if kind == "date":
            return bool(european or cells.has(r"^\d+\.")), True
        if commas:
            return "," if european else ".", True
        # Decimals would not come in threes beside bare whole numbers, as in 850 and 1.200.
        return "," if european and matches(cells.filled, r"-?\d+").any() else ".", european

    def _report(self, name: str, kind: str, reading: Any, guessed: bool) -> None:
        if kind == "date":
            self.dialect.day_first = reading
            order = "day first, as 1 February" if reading else "month first, as 2 January"
            doubt = f"a date like 01/02 was read {order}. If that is wrong, set the date order."
        else:
            self.dialect.decimal = "," if "," in (reading, self.dialect.decimal) else "."
            other = "," if reading == "." else "."
            doubt = (
                f"numbers were read with {reading!r} as the decimal mark and {other!r} between "
                "thousands. If it is the other way round, set the decimal mark."
            )
        if guessed:
            self._note(name, doubt)

    def _is_mostly(self, name: str, cells: Cells, kind: str, reading: Any) -> bool:
        """Whether a column holds `kind`, but for a few slips."""
        values = cells.parsed(kind, reading)
        strays = cells.filled[values.isna()]
        if kind == "number" and _has_long_digits(values.dropna()):
            return False  # identifiers, which floats would round into one another
        if strays.empty:
            return True
        share, distinct = cells.rows(strays) / cells.rows(values), len(values) - len(strays)
        rare = len(strays) <= 5 and (share <= 0.01 or cells.rows(strays) == 1)
        if rare and distinct > MANY_VALUES:
            return True
        if (rare and distinct >= 5) or (share <= 0.1 and distinct > MANY_VALUES):
            self._note(
                name,
                f"most cells are {PLURALS[kind]}, but all were read as text because of "
                f"{listing(strays, 3)}. If those are slips, correct or empty them in the file.",
            )
        elif len(strays) > MANY_VALUES and matches(strays, r"-?[\d.,]+ \pL{1,6}").all():
            self._note(
                name,
                f"numbers with units, such as {listing(strays[:1])}, were read as text. "
                "To use them as numbers, remove the units.",
            )
        return False

    def _check_fits(self, name: str, cells: Cells, kind: str, reading: Any) -> None:
        strays = cells.filled[cells.parsed(kind, reading).isna()]
        if cells.rows(strays) > len(cells.codes) / 2:
            raise EncexplorerError(
                f"Column {name!r} held {PLURALS[kind]} in the training table, but here it holds "
                f"{listing(strays, 3)}. Check that this is the right file and the right column."
            )

    def _values(self, name: str, cells: Cells) -> pd.Series:
        kind = self.kinds[name]
        if kind == "text":
            return cells.as_text()
        values = cells.parsed(kind, self.readings[name])
        self._count_strays(name, cells, cells.filled[values.isna()])
        if words := sorted(set(cells.texts[cells.is_missing]) - {""}):
            self._note(name, f"cells that say {listing(words)} were read as missing.")
        if kind == "date":
            return cells.spread(values)
        if kind == "boolean":
            flags = cells.spread(values)
            return flags.astype("boolean" if flags.hasnans else bool)
        if cells.has(spellings.UNIT):
            self._note(name, "currency and percent signs were left off the numbers.")
        return _numbers(cells, values.dropna())

    def _count_strays(self, name: str, cells: Cells, strays: pd.Series) -> None:
        if strays.empty:
            return
        kind = self.kinds[name]
        for other in set(READINGS[kind]) - {self.readings[name]}:
            contrary = strays[cells.parsed(kind, other).loc[strays.index].notna()]
            if cells.rows(contrary) > max(1, len(cells.codes) // 100):
                setting = "decimal mark" if kind == "number" else "date order"
                raise EncexplorerError(
                    f"Column {name!r} holds {listing(contrary, 3)}, which does not fit the "
                    f"{setting} in use. Set the {setting}, or spell the whole column one way."
                )
        count, texts = self._strays.get(name, (0, {}))
        self._strays[name] = count + cells.rows(strays), dict.fromkeys([*texts, *strays[:5]][:5])


def _numbers(cells: Cells, plain: pd.Series) -> pd.Series:
    if not matches(plain, r"-?\d{1,19}").all():
        return cells.spread(spellings.to_floats(plain))
    try:
        whole = pd.Series(pc.cast(pa.array(plain), pa.int64()), plain.index, dtype="Int64")
    except pa.ArrowInvalid:  # past 64 bits
        return cells.spread(spellings.to_floats(plain))
    return _narrowest(cells.spread(whole))


def _narrowest(whole: pd.Series) -> pd.Series:
    """Plain NumPy numbers, unless a blank would force floats that round the others."""
    if not whole.hasnans:
        return whole.astype(whole.dtype.numpy_dtype)
    return whole if (whole.abs() > spellings.EXACT_INTEGERS).any() else whole.astype(float)


def _has_long_digits(plain: pd.Series) -> bool:
    long: Iterable[str] = plain[matches(plain, r"-?\d{16,}")]
    return any(len(text) > 17 or abs(int(text)) > spellings.EXACT_INTEGERS for text in long)


def _has_long_integers(column: pa.ChunkedArray) -> bool:
    if not pa.types.is_integer(column.type):
        return False
    ends = pc.min_max(column).as_py().values()
    return any(abs(end or 0) > spellings.EXACT_INTEGERS for end in ends)


def _own_kind(column: pa.ChunkedArray) -> str | None:
    if pa.types.is_boolean(column.type):
        return "boolean"
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return "number"
    return "date" if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type) else None


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    distinct = column.unique().drop_null()
    texts = [None if pd.isna(value) else level_key(value) for value in distinct.to_pylist()]
    return pa.array(texts, pa.large_string()).take(pc.index_in(column, distinct))


def _to_series(column: pa.ChunkedArray, kind: str) -> pd.Series:
    if kind == "date":
        return column.cast(pa.timestamp("us"), safe=False).to_pandas()
    if kind == "boolean":
        return column.to_pandas().astype("boolean" if column.null_count else bool)
    if pa.types.is_integer(column.type):
        return _narrowest(
            column.cast(pa.int64()).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
        )
    return column.to_pandas()

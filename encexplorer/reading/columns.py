"""Give each column its kind and values, working on its distinct cells only."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
import pyarrow as pa

from encexplorer.errors import EncexplorerError, listing
from encexplorer.reading import spellings
from encexplorer.reading.cells import (
    Cells,
    has_long_integers,
    own_kind,
    spelled_out,
    to_series,
)
from encexplorer.reading.options import Dialect, Options
from encexplorer.reading.spellings import matches

PLURALS = {"number": "numbers", "date": "dates", "boolean": "true or false", "text": "text"}
SETTINGS = {"number": "decimal mark", "date": "date order"}
MANY_VALUES = 20  # with fewer, "5+" beside 1 to 4 is a level and not a slip


class ColumnTyper:
    """Types the chunks of one file. The first chunk to show a column's spelling settles it."""

    def __init__(self, options: Options, dialect: Dialect, kinds: Mapping[str, str]) -> None:
        self.dialect = dialect
        self.kinds = dict(kinds)
        self.given = {"number": options.decimal, "date": options.day_first}
        self.readings: dict[str, Any] = {}
        self._settled: set[str] = set()
        self._guessed: set[str] = set()
        self._shown: dict[str, set[Any]] = defaultdict(set)  # readings that a column has proved
        self._notes: dict[str, dict[str, None]] = defaultdict(dict)
        self._strays: dict[str, tuple[int, dict[str, None]]] = {}

    def convert(self, table: pa.Table) -> pd.DataFrame:
        columns = {
            name: self._typed(name, column)
            for name, column in zip(table.column_names, table.columns, strict=True)
        }
        texts = {name: cells for name, cells in columns.items() if isinstance(cells, Cells)}
        self._settle({name: cells for name, cells in texts.items() if name not in self._settled})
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
        own = own_kind(column)
        if own is None:
            return Cells(column)
        if own == "number" and name not in self.kinds and has_long_integers(column):
            return Cells(column)
        if self.kinds.setdefault(name, own) != own:
            return Cells(spelled_out(column))
        return to_series(column, own)

    def _settle(self, columns: dict[str, Cells]) -> None:
        """Choose kinds and spellings. A column that could be read two ways follows the others."""
        kinds = {
            name: self.kinds.get(name) or cells.likely_kind() for name, cells in columns.items()
        }
        if self.dialect.format == "parquet":  # its writer chose text over numbers
            kinds = {n: k if n in self.kinds or k == "date" else "text" for n, k in kinds.items()}
        best = {n: columns[n].best_readings(kind) for n, kind in kinds.items() if kind != "text"}
        for name, readings in best.items():
            if len(readings) == 1 and columns[name].parsed(kinds[name], readings[0]).notna().all():
                self._shown[kinds[name]].add(readings[0])
        for name, kind in kinds.items():
            cells = columns[name]
            if kind != "text":
                reading, guessed = self._reading(cells, kind, best[name], self._shown[kind])
                if name not in self.kinds and not self._is_mostly(name, cells, kind, reading):
                    kind = "text"
                elif name not in self.readings:
                    self._check_fits(name, cells, kind, reading)
                self.readings[name] = reading
                if kind != "text" and best[name]:
                    self._report(name, kind, reading, guessed)
            self.kinds[name] = kind
            if kind == "text" or best[name]:
                self._settled.add(name)

    def _reading(
        self, cells: Cells, kind: str, best: list[Any], shown: set[Any]
    ) -> tuple[Any, bool]:
        """The column's decimal mark or date order, and whether that is a guess."""
        if kind == "boolean":
            return None, False
        commas = cells.has(",")
        if kind == "number" and self.dialect.format != "delimited" and not commas and best == ["."]:
            return ".", False  # the format's own numbers have a point, whatever mark is set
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
        whole = bool(matches(cells.filled, r"-?\d+").any())
        return "," if european and whole else ".", european or whole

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
            self._guessed.add(name)
            self._note(name, doubt)

    def _is_mostly(self, name: str, cells: Cells, kind: str, reading: Any) -> bool:
        """Whether a column holds `kind`, but for a few slips."""
        values = cells.parsed(kind, reading)
        strays = cells.filled[values.isna()]
        if kind == "number" and _has_long_digits(values.dropna()):
            return False  # identifiers, which floats would round into one another
        if strays.empty:
            return True
        contrary = cells.contrary(kind, reading)
        share, distinct = cells.rows(strays) / cells.rows(values), len(values) - len(strays)
        rare = len(strays) <= 5 and (share <= 0.01 or cells.rows(strays) == 1)
        if rare and distinct > MANY_VALUES:
            return True
        if len(contrary) == len(strays):
            self._note(
                name,
                f"the {SETTINGS[kind]} changes from row to row, as in {listing(contrary, 2)}, so "
                "the cells were read as text. Spell them all one way.",
            )
        elif (rare and distinct >= 5) or (share <= 0.1 and distinct > MANY_VALUES):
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
            if matches(cells.filled, spellings.SHORT_YEAR).any():
                self._note(name, "dates have two-digit years, which were taken to come last.")
            return cells.spread(values)
        if kind == "boolean":
            flags = cells.spread(values)
            return flags.astype("boolean" if flags.hasnans else bool)
        if cells.has(spellings.UNIT):
            self._note(name, "currency and percent signs were left off the numbers.")
        return cells.as_numbers(values.dropna())

    def _count_strays(self, name: str, cells: Cells, strays: pd.Series) -> None:
        if strays.empty:
            return
        kind = self.kinds[name]
        contrary = cells.contrary(kind, self.readings[name])
        slips = 0 if name in self._guessed else max(1, len(cells.codes) // 100)
        if cells.rows(contrary) > slips:
            raise EncexplorerError(
                f"Column {name!r} holds {listing(contrary, 3)}, which does not fit the "
                f"{SETTINGS[kind]} in use. Set the {SETTINGS[kind]}, or spell the whole "
                "column one way."
            )
        count, texts = self._strays.get(name, (0, {}))
        self._strays[name] = count + cells.rows(strays), dict.fromkeys([*texts, *strays[:5]][:5])


def _has_long_digits(plain: pd.Series) -> bool:
    long: Iterable[str] = plain[matches(plain, r"-?\d{16,}")]
    return any(len(text) > 17 or abs(int(text)) > spellings.EXACT_INTEGERS for text in long)

"""What every engine offers, as one lazy table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeAlias
from uuid import uuid4

import narwhals as nw
import pandas as pd
import pyarrow as pa

from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Kind
from encexplorer.core.spelling import PLAIN, Spelling, with_spellings
from encexplorer.errors import EncexplorerError, listing
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.interchange import to_pandas
from encexplorer.sources import Source


@dataclass(frozen=True)
class Draw:
    """A random whole number for each row, or each `group`, that is the same every time.

    A lazy table has no row order, so it comes from the row's cells. Equal rows are numbered first,
    or they would all land in one fold.
    """

    seed: int
    group: str | None = None


#: A column as it is stored, a fitted source's numbers, a draw, or an output's position.
Item: TypeAlias = str | Source | Draw | int


@contextmanager
def explaining(engine: str, what: str = "the table") -> Iterator[None]:
    """Each engine has many errors of its own, and wraps an interruption in one of them."""
    try:
        yield
    except EncexplorerError:
        raise
    except Exception as error:
        if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        words = " ".join(str(error).split())[:300].rstrip(".")
        raise EncexplorerError(f"{engine} could not read {what}: {words}.") from error


class Backend:
    """One lazy table. Narwhals sees only the plain names that `select` gives its columns."""

    title = ""

    def __init__(self, native: Any, spellings: Mapping[str, Spelling] | None = None) -> None:
        """`spellings` say how a file wrote the numbers and dates that were read from it."""
        self.native, self.spellings = native, spellings or {}
        with explaining(self.title):
            schema = nw.from_native(native).collect_schema()
        self.kinds: dict[str, Kind] = {name: _kind(dtype) for name, dtype in schema.items()}
        self._types = dict(schema)
        self.durations: Sequence[str] = ()  # the columns that `with_days` turned into numbers

    def require_labels(self, names: Iterable[str]) -> None:
        """An engine spells these types otherwise than Python does, so their levels would differ."""
        odd = (nw.Duration, nw.Time, nw.Binary, nw.List, nw.Array, nw.Struct)
        if found := [name for name in names if self._types.get(name) in odd]:
            raise EncexplorerError(
                f"{self.title} cannot encode {listing(found)}, of type {self._types[found[0]]}. "
                "Cast it to text or to a number first."
            )

    def named_for(self, fitted: FittedPipeline) -> Self:
        """With the columns that the pipeline reads under their names in training."""
        names = list(self.kinds)
        if (matched := fitted.match_columns(names)) == names:
            return self
        aliases = {f"c{at}": name for at, name in enumerate(names)}
        return type(self)(
            self.renamed(self.select(aliases), dict(zip(aliases, matched, strict=True)))
        )

    def with_days(self, names: Iterable[str]) -> Self:
        """With the durations among these columns as numbers of days."""
        durations = [name for name in names if name in self.kinds and self._is_duration(name)]
        if not durations:
            return self
        converted = type(self)(self._in_days(durations), self.spellings)
        converted.durations = durations
        return converted

    @property
    def is_stream(self) -> bool:
        """Whether a query could use its rows up."""
        return False

    def may_be_long(self, name: str) -> bool:
        return self._types[name] in (nw.Int64, nw.UInt64, nw.Int128, nw.UInt128)

    def as_table(self, columns: Mapping[str, pd.Series]) -> ColumnCache:
        """Collected cells under their columns' names, as the reader would hand them on."""
        frame = pd.DataFrame(columns)
        for name in frame.select_dtypes("datetimetz"):
            if zone := self.spellings.get(name, PLAIN).zone:
                frame[name] = frame[name].dt.tz_convert(zone)
        return ColumnCache(with_spellings(frame, self.spellings))

    def declared_order(self, name: str) -> Sequence[str] | None:
        dtype: Any = self._types[name]
        return dtype.categories if dtype == nw.Enum else None

    def select(self, items: Mapping[str, Item], fitted: FittedPipeline | None = None) -> Any:
        """A narwhals frame of these items. Positions are those of `fitted`'s outputs."""
        raise NotImplementedError

    def serves(self, feature: Feature) -> bool:
        """Whether `select` gives this feature's values to labels that training never saw."""
        return True

    def frame_of(self, table: pa.Table) -> Any:
        return nw.from_native(self._lazy(table))

    def joined(self, frame: Any, lookup: Any, on: list[str]) -> Any:
        return frame.join(lookup, on=on, how="left")

    def renamed(self, frame: Any, names: Mapping[str, str]) -> Any:
        """The native table of these columns, under the user's names."""
        raise NotImplementedError

    def batches(self, names: Sequence[str], rows: int) -> Iterator[pd.DataFrame]:
        """Some columns, a batch of rows at a time."""
        aliases = {f"c{at}": name for at, name in enumerate(names)}
        with explaining(self.title):
            for batch in self._batches(self.select(aliases).to_native(), rows):
                yield to_pandas(batch).rename(columns=aliases)

    @contextmanager
    def kept(self, frame: Any) -> Iterator[Any]:
        """The frame, computed once for all the queries inside the block."""
        yield frame

    def collect(self, frame: Any) -> pd.DataFrame:
        with explaining(self.title):
            return to_pandas(self._collect(frame))

    def checked(self, frame: Any, faults: Mapping[str, nw.Expr], **figures: nw.Expr) -> pd.Series:
        """Figures of the whole frame, unless a row has a fault. Each fault's key is its message,
        with {rows} in place of their number."""
        flags = {f"fault{at}": one.cast(nw.Int32) for at, one in enumerate(faults.values())}
        counts = {name: nw.col(name).sum() for name in flags}
        totals = frame.with_columns(**flags).select(**counts, **figures)
        found = self.collect(totals).astype(float).iloc[0]
        for name, message in zip(flags, faults, strict=True):
            if (count := found[name]) > 0:
                raise EncexplorerError(
                    message.format(rows=f"{count:,.0f} row{'s' * int(count > 1)}")
                )
        return found

    def _collect(self, frame: Any) -> Any:
        return frame.collect(backend="pyarrow").to_native()

    def _is_duration(self, name: str) -> bool:
        return self._types[name] == nw.Duration

    def _in_days(self, names: Sequence[str]) -> Any:
        raise NotImplementedError

    def _lazy(self, table: pa.Table) -> Any:
        raise NotImplementedError

    def _batches(self, native: Any, rows: int) -> Iterator[Any]:
        raise NotImplementedError


def _kind(dtype: Any) -> Kind:
    if dtype.is_numeric():
        return "number"
    if dtype == nw.Boolean:
        return "boolean"
    return "date" if dtype in (nw.Date, nw.Datetime) else "text"


def new_name() -> str:
    return f"encexplorer_{uuid4().hex}"

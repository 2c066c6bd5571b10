"""The little that differs between engines. All else is written once, over narwhals."""

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeAlias
from uuid import uuid4

import narwhals as nw
import pandas as pd
import pyarrow as pa

from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Kind
from encexplorer.errors import EncexplorerError, EncexplorerWarning, listing
from encexplorer.export.sql.features import needs_python
from encexplorer.export.sql.query import select_outputs
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.foreign import engine_of, to_pandas
from encexplorer.sources import Source
from encexplorer.sql.dialects import DIALECTS, column_names
from encexplorer.sql.table import SqlTable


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

    def __init__(self, native: Any) -> None:
        self.native = native
        with explaining(self.title):
            schema = nw.from_native(native).collect_schema()
        self.kinds: dict[str, Kind] = {name: _kind(dtype) for name, dtype in schema.items()}
        self._types = dict(schema)

    def require_labels(self, names: Iterable[str]) -> None:
        """An engine spells these types otherwise than Python does, so their levels would differ."""
        odd = (nw.Duration, nw.Time, nw.Binary, nw.List, nw.Array, nw.Struct)
        if found := [name for name in names if self._types.get(name) in odd]:
            raise EncexplorerError(
                f"{self.title} cannot encode {listing(found)}, of type {self._types[found[0]]}. "
                "Cast it to text or to a number first."
            )

    def declared_order(self, name: str) -> Sequence[str] | None:
        dtype: Any = self._types[name]
        return dtype.categories if dtype == nw.Enum else None

    def select(self, items: Mapping[str, Item], fitted: FittedPlan | None = None) -> Any:
        """A narwhals frame of these items. Positions are those of `fitted`'s outputs."""
        raise NotImplementedError

    def serves(self, feature: Feature) -> bool:
        """Whether `select` gives this feature's values to labels that training never saw."""
        return True

    def joined(self, frame: Any, lookup: pa.Table, on: list[str]) -> Any:
        return frame.join(nw.from_native(self._lazy(lookup)), on=on, how="left")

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

    def _collect(self, frame: Any) -> Any:
        return frame.collect(backend="pyarrow").to_native()

    def _lazy(self, table: pa.Table) -> Any:
        raise NotImplementedError

    def _batches(self, native: Any, rows: int) -> Iterator[Any]:
        raise NotImplementedError


class _SqlBackend(Backend):
    """Sources and codebooks are rendered as the SQL export renders them."""

    dialect, hashed = "", ""

    def select(self, items: Mapping[str, Item], fitted: FittedPlan | None = None) -> Any:
        # A pipeline compares a column as what it held in training.
        kinds = self.kinds | {one.name: one.kind for one in (fitted.inputs if fitted else ())}
        native, view = self.native, _new_name()
        table = SqlTable(view, kinds, DIALECTS[self.dialect])
        draws = {item: _new_name() for item in items.values() if isinstance(item, Draw)}
        if draws:
            drawn = ", ".join(f"{self._drawn(draw)} AS {name}" for draw, name in draws.items())
            native = self._query(
                {(first := _new_name()): native}, f"SELECT *, {drawn} FROM {first}"
            )
        outputs, joined = select_outputs(fitted, table, stored=True) if fitted else ([], [])

        def expression(item: Item) -> Any:
            if isinstance(item, Source):
                return item.sql(table)
            if isinstance(item, int):
                return outputs[item]
            return table.cell(draws[item] if isinstance(item, Draw) else item)

        query = table.select(
            {name: expression(item) for name, item in items.items()}, [one.join for one in joined]
        )
        views = {view: native}
        for number, feature in enumerate(joined, 1):
            lookup = pa.table({f"column{at}": own for at, own in enumerate(feature.lookup, 1)})
            views[f"{view}_lookup_{number}"] = self._lazy(lookup)
        with explaining(self.title):
            return nw.from_native(self._query(views, query))

    def serves(self, feature: Feature) -> bool:
        return needs_python(feature, self.kinds, DIALECTS[self.dialect]) is None

    def _distinct(self, names: Mapping[str, str]) -> dict[str, str]:
        """The engine ignores case in names, and would answer c_a with the column c_A."""
        wanted = list(names.values())
        caseless = replace(DIALECTS["duckdb"], case_clashes=True)
        given = column_names(wanted, caseless)
        if changed := [
            f"{old} is {new}" for old, new in zip(wanted, given, strict=True) if old != new
        ]:
            words = f"{self.title} ignores case in names, so in its result {listing(changed, 3)}."
            warnings.warn(words, EncexplorerWarning, stacklevel=2)
        return dict(zip(names, given, strict=True))

    def _drawn(self, draw: Draw) -> str:
        cells = ", ".join(map(self.quoted, [draw.group] if draw.group else self.kinds))
        repeat = "0" if draw.group else f"ROW_NUMBER() OVER (PARTITION BY {cells} ORDER BY 0 + 0)"
        return self.hashed.format(f"{draw.seed}, {cells}, {repeat}")

    @classmethod
    def quoted(cls, name: str) -> str:
        mark = "`" if cls.dialect == "spark" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def _query(self, views: Mapping[str, Any], query: str) -> Any:
        raise NotImplementedError


class DuckDb(_SqlBackend):
    title, dialect, hashed = "DuckDB", "duckdb", "CAST(HASH(HASH({})) >> 1 AS BIGINT)"

    def renamed(self, frame: Any, names: Mapping[str, str]) -> Any:
        chosen = ", ".join(
            f"{old} AS {self.quoted(new)}" for old, new in self._distinct(names).items()
        )
        return frame.to_native().project(chosen)

    @contextmanager
    def kept(self, frame: Any) -> Iterator[Any]:
        view, table = _new_name(), _new_name()
        with explaining(self.title):
            frame.to_native().query(view, f"CREATE TEMP TABLE {table} AS FROM {view}")
        try:
            yield nw.from_native(self.native.query(view, f"FROM {table}"))
        finally:
            self.native.query(view, f"DROP TABLE {table}")

    def _query(self, views: Mapping[str, Any], query: str) -> Any:
        # A relation does not give out its connection, but it can run a query there, and DuckDB
        # looks for the query's tables among the variables of the code that calls it.
        scope = {**views, "run": self.native.query, "name": _new_name(), "query": query}
        return eval("run(name, query)", {}, scope).set_alias(_new_name())

    def _lazy(self, table: pa.Table) -> Any:
        return self._query({"encexplorer_lookup": table}, "FROM encexplorer_lookup")

    def _batches(self, native: Any, rows: int) -> Iterator[Any]:
        return iter(native.to_arrow_reader(rows))


class _Spark(_SqlBackend):
    title, dialect, hashed = "Spark", "spark", "SHIFTRIGHTUNSIGNED(XXHASH64({}), 1)"

    def renamed(self, frame: Any, names: Mapping[str, str]) -> Any:
        return frame.to_native().select(*names).toDF(*self._distinct(names).values())

    @contextmanager
    def kept(self, frame: Any) -> Iterator[Any]:
        native = frame.to_native().persist()
        try:
            yield nw.from_native(native)
        finally:
            native.unpersist()

    def _query(self, views: Mapping[str, Any], query: str) -> Any:
        for name, native in views.items():
            native.createOrReplaceTempView(name)
        return self.native.sparkSession.sql(query)

    def collect(self, frame: Any) -> pd.DataFrame:
        """Spark hands times over in UTC, but its users see them on the session's clock."""
        found, zone = (
            super().collect(frame),
            self.native.sparkSession.conf.get("spark.sql.session.timeZone"),
        )
        zoned = found.select_dtypes("datetimetz")
        return found.assign(**{name: cells.dt.tz_convert(zone) for name, cells in zoned.items()})

    def _lazy(self, table: pa.Table) -> Any:
        return self.native.sparkSession.createDataFrame(table)

    def _batches(self, native: Any, rows: int) -> Iterator[Any]:
        schema, each = native.limit(0).toArrow().schema, native.toLocalIterator()
        while batch := [row.asDict() for row in islice(each, rows)]:
            # Spark hands a time over on this machine's clock, without saying so.
            for field in schema:
                if getattr(field.type, "tz", None):
                    for row in batch:
                        row[field.name] = row[field.name] and row[field.name].astimezone()
            yield pa.Table.from_pylist(batch, schema)


class _Polars(Backend):
    """Polars runs in this process, so it streams its batches through the in-memory code."""

    title = "Polars"

    def select(self, items: Mapping[str, Item], fitted: FittedPlan | None = None) -> Any:
        import polars as pl

        def cell(name: str) -> Any:
            return pl.selectors.by_name(name).as_expr()

        computed = {name: item for name, item in items.items() if isinstance(item, Source | int)}
        read = [
            name for one in computed.values() if isinstance(one, Source) for name in one.columns
        ]
        read = list(dict.fromkeys([*read, *(fitted.required if fitted else ())]))

        def compute(batch: Any) -> Any:
            table = ColumnCache(to_pandas(batch.struct.unnest()))
            outputs = fitted.frame(table) if fitted else None
            columns = {
                name: item.numbers(table)
                if isinstance(item, Source)
                else outputs.iloc[:, item].to_numpy()  # type: ignore[union-attr]
                for name, item in computed.items()
            }
            return pl.DataFrame(columns, nan_to_null=True).to_struct()

        native, chosen = self.native, []
        for name, item in items.items():
            if isinstance(item, str):
                chosen.append(cell(item).alias(name))
            elif isinstance(item, Draw):
                cells = [cell(one) for one in ([item.group] if item.group else self.kinds)]
                if not item.group:
                    native, repeat = self._numbered(native, cells)
                    cells.append(repeat)
                chosen.append((pl.struct(cells).hash(item.seed) // 2).cast(pl.Int64).alias(name))
        if not computed:
            return nw.from_native(native.select(chosen))
        shape = pl.Struct(dict.fromkeys(computed, pl.Float64))
        packed = pl.struct(map(cell, read)).map_batches(compute, shape, is_elementwise=True)
        return nw.from_native(native.select(*chosen, packed.alias("packed")).unnest("packed"))

    def _numbered(self, native: Any, cells: list[Any]) -> tuple[Any, Any]:
        """A row's number streams. Where the rows' order may vary, only equal rows are numbered."""
        import polars as pl

        name = _new_name()
        if re.search(r"AGGREGATE|JOIN|UNIQUE|SORT", native.explain(optimized=False)):
            return native, pl.int_range(pl.len()).over(cells).alias(name)
        return native.with_row_index(name), pl.col(name)

    def joined(self, frame: Any, lookup: pa.Table, on: list[str]) -> Any:
        import polars as pl

        lazy = pl.DataFrame(lookup).lazy()
        return nw.from_native(frame.to_native().join(lazy, on, "left", maintain_order="left"))

    def renamed(self, frame: Any, names: Mapping[str, str]) -> Any:
        import polars as pl

        return frame.to_native().select(pl.col(old).alias(new) for old, new in names.items())

    def _collect(self, frame: Any) -> Any:
        return frame.to_native().collect(engine="streaming")

    def _batches(self, native: Any, rows: int) -> Iterator[Any]:
        return iter(native.collect_batches(chunk_size=rows))


def backend_of(native: Any) -> Backend:
    return {"duckdb": DuckDb, "polars": _Polars, "spark": _Spark}[str(engine_of(native))](native)


def _kind(dtype: Any) -> Kind:
    if dtype.is_numeric():
        return "number"
    return (
        "boolean" if dtype == nw.Boolean else "date" if dtype in (nw.Date, nw.Datetime) else "text"
    )


def _new_name() -> str:
    return f"encexplorer_{uuid4().hex}"

"""A Polars LazyFrame. Polars runs in this process, so its batches go through the in-memory code."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import narwhals as nw
import polars as pl
import pyarrow as pa

from encexplorer.core.columns import ColumnCache
from encexplorer.engines.backends.base import Backend, Draw, Item, new_name
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.interchange import to_pandas
from encexplorer.sources import Source


class Polars(Backend):
    title = "Polars"

    def select(self, items: Mapping[str, Item], fitted: FittedPipeline | None = None) -> Any:
        computed = {name: item for name, item in items.items() if isinstance(item, Source | int)}
        sources = [one for one in computed.values() if isinstance(one, Source)]
        read = dict.fromkeys(name for source in sources for name in source.columns)
        read |= dict.fromkeys(fitted.required if fitted else ())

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
                chosen.append(_cell(item).alias(name))
            elif isinstance(item, Draw):
                cells = [_cell(one) for one in ([item.group] if item.group else self.kinds)]
                if not item.group:
                    native, repeat = self._numbered(native, cells)
                    cells.append(repeat)
                chosen.append((pl.struct(cells).hash(item.seed) // 2).cast(pl.Int64).alias(name))
        if not computed:
            return nw.from_native(native.select(chosen))
        shape = pl.Struct(dict.fromkeys(computed, pl.Float64))
        packed = pl.struct(map(_cell, read)).map_batches(compute, shape, is_elementwise=True)
        return nw.from_native(native.select(*chosen, packed.alias("packed")).unnest("packed"))

    def _numbered(self, native: Any, cells: list[Any]) -> tuple[Any, Any]:
        """A row's number streams. Where the rows' order may vary, only equal rows are numbered."""
        name = new_name()
        if re.search(r"AGGREGATE|JOIN|UNIQUE|SORT", native.explain(optimized=False)):
            return native, pl.int_range(pl.len()).over(cells).alias(name)
        return native.with_row_index(name), pl.col(name)

    def joined(self, frame: Any, lookup: Any, on: list[str]) -> Any:
        rows = frame.to_native().join(lookup.to_native(), on, "left", maintain_order="left")
        return nw.from_native(rows)

    def renamed(self, frame: Any, names: Mapping[str, str]) -> Any:
        return frame.to_native().select(pl.col(old).alias(new) for old, new in names.items())

    def _collect(self, frame: Any) -> Any:
        return frame.to_native().collect(engine="streaming")

    def _in_days(self, names: Sequence[str]) -> Any:
        return self.native.with_columns(_cell(name) / pl.duration(days=1) for name in names)

    def _lazy(self, table: pa.Table) -> Any:
        return pl.DataFrame(table).lazy()

    def _batches(self, native: Any, rows: int) -> Iterator[Any]:
        return iter(native.collect_batches(chunk_size=rows))


def _cell(name: str) -> pl.Expr:
    """`pl.col` would take a name such as ^a$ for a pattern."""
    return pl.selectors.by_name(name).as_expr()

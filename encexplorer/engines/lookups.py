"""Values that are worked out apart from a lazy table's rows, and joined back to them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from encexplorer.core.arrays import Floats
from encexplorer.engines.backends.base import Backend, Item
from encexplorer.engines.sums import LazyFit, as_text
from encexplorer.engines.table import LazyTable, position_among


@dataclass(frozen=True, eq=False)
class Lookup:
    """Values in memory, for each group of rows."""

    items: dict[str, Item]
    keys: dict[str, nw.Expr]  # over the items; each is joined on as text, but for "fold"
    groups: pd.DataFrame  # a column for each key
    values: Floats  # a row for each group
    otherwise: Callable[[int], nw.Expr] | None = None  # an output's value for rows of no group

    @classmethod
    def of_groups(cls, table: LazyTable, fit: LazyFit, by_row: Floats) -> "Lookup":
        """From the values of the summed table's rows."""
        sums, folds, values = fit.sums, fit.folds, by_row[fit.sums.first_rows]
        keys = {f"text{at}": key.expression for at, key in enumerate(sums.keys)}
        items = {key.alias: key.item for key in sums.keys}
        if folds:
            keys["fold"], items = folds.of_row, table.fold_items | items
        if not sums.pooled:
            return cls(items, keys, sums.groups, values)
        rare = sums.groups["rare"].to_numpy(dtype=bool)
        of_rare = np.zeros((len(folds.feeds) if folds else 1, values.shape[1]))
        of_rare[sums.groups["fold"][rare] if folds else np.zeros(rare.sum(), int)] = values[rare]

        def otherwise(output: int) -> nw.Expr:
            if not folds:
                return nw.lit(float(of_rare[0, output]), nw.Float64)
            results = of_rare[:, output]
            return position_among(nw.col("fold"), range(1, len(of_rare)), results=results)

        return cls(items, keys, sums.groups[~rare], values[~rare], otherwise)

    def joined(self, backend: Backend, frame: Any, outputs: list[str]) -> Any:
        on = list(self.keys)
        frame = frame.with_columns(**self.keys)
        frame = frame.with_columns(**{key: as_text(frame, key) for key in on if key != "fold"})
        once = ~self.groups.duplicated(on).to_numpy()  # A key listed twice would double its rows.
        columns = {
            key: pa.array(self.groups[key][once], pa.int64() if key == "fold" else pa.string())
            for key in on
        }
        table = pa.table(columns | dict(zip(outputs, self.values[once].T, strict=True)))
        frame = backend.joined(frame, backend.frame_of(table), on)
        if self.otherwise:
            filled = {
                name: nw.coalesce(name, self.otherwise(at)) for at, name in enumerate(outputs)
            }
            frame = frame.with_columns(**filled)
        return frame.drop(on)

"""Recognising a table of counts, such as a GROUP BY gives, which folds cannot split fairly."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations

_LEAST_MEAN_COUNT = 3
_FEWEST_ROWS = 6


def looks_counted(table: ColumnCache, observations: Observations) -> bool:
    """Whether the weights count independent rows, as in a table that was grouped and counted.

    Such a table lists a combination of cells once for each target value. Survey and class weights
    are often whole numbers too, but taking them for evidence would turn noise into signal.
    """
    weights, target = observations.weights, observations.target
    if weights is None or target is None or (weights % 1).any():
        return False
    roles = [observations.names.get(role) for role in ("weight", "target")]
    cells = row_codes((table[name].codes for name in table.names if name not in roles), table.size)
    if row_codes([cells, pd.factorize(target.values)[0]], table.size).max() + 1 < table.size:
        return False
    mixed = np.bincount(cells)[cells] > 1
    return bool(weights[mixed].sum() >= weights[weights > 1].sum() / 4)


def row_codes(columns: Iterable[Ints], rows: int) -> Ints:
    """A code for each distinct row. It stops reading columns once all rows differ."""
    codes = np.zeros(rows, dtype=np.intp)
    for column in columns:
        codes, distinct = pd.factorize(codes * (int(column.max()) + 1) + column)
        if len(distinct) == rows:
            break
    return codes


def counted_warning(table: ColumnCache, observations: Observations) -> str | None:
    weights = observations.weights
    if weights is None or table.size < _FEWEST_ROWS or weights.mean() < _LEAST_MEAN_COUNT:
        return None
    if not looks_counted(table, observations):
        return None
    return (
        f"The table looks counted: its {table.size:,} rows stand for {weights.sum():,.0f}, with "
        "one row for each combination of cells and target. A fold then holds all of a level's rows "
        "of one class, so cross-fitted values and cross-validated scores mislead. Repeat each row "
        "as often as its weight says, and leave the weights out: in a command, add --expand."
    )

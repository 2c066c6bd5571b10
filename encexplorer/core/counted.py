"""Recognising a table of counts, such as a GROUP BY gives, which folds cannot split fairly."""

import numpy as np
import pandas as pd

from encexplorer.core.columns import ColumnCache
from encexplorer.core.observations import Observations

_LEAST_MEAN_COUNT = 3
_FEWEST_ROWS = 6


def looks_counted(table: ColumnCache, observations: Observations) -> bool:
    """Whether whole-number weights count rows: the same cells come once for each target value."""
    weights, target = observations.weights, observations.target
    if weights is None or target is None:
        return False
    if weights.mean() < _LEAST_MEAN_COUNT or (weights % 1).any():
        return False
    cells = np.zeros(table.size, dtype=np.intp)
    for name in set(table.names) - {observations.names.get(role) for role in ("weight", "target")}:
        cells = pd.factorize(cells * len(table[name].keys) + table[name].codes)[0]
    repeated = pd.DataFrame({"cells": cells, "target": target.values}).duplicated().any()
    return not repeated and (np.bincount(cells)[cells] > 1).mean() >= 0.5


def counted_warning(table: ColumnCache, observations: Observations) -> str | None:
    weights = observations.weights
    if weights is None or table.size < _FEWEST_ROWS or not looks_counted(table, observations):
        return None
    return (
        f"The table looks counted: its {table.size:,} rows stand for {weights.sum():,.0f}, with "
        "one row for each combination of cells and target. A fold then holds all of a level's rows "
        "of one class, so cross-fitted values and cross-validated scores mislead. Repeat each row "
        "as often as its weight says, and leave the weights out: in a command, add --expand."
    )

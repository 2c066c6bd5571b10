"""Levels whose relation to the target differs between the two sides of a split."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from encexplorer.core.levels import Levels
from encexplorer.diagnostics.splits import TrainTest
from encexplorer.diagnostics.views import as_classes, level_names

FEWEST_ROWS = 20  # on each side
_FALSE_ALARMS = 0.001  # for a column, over all of its levels and classes
_LEAST_MOVE = 0.2  # in standard deviations of the target
_MOST_LISTED = 200


def moved_rates(split: TrainTest, levels: Levels) -> pd.DataFrame | None:
    """The levels with enough rows on both sides, the surest move first; None without a target.

    ``of`` names the class that moved most, or is "mean". A level has ``moved`` if its change is
    large, beyond chance, and not merely the change that the whole table shows.
    """
    if split.labelled is None:
        return None
    rows, target = split.labelled
    sides, codes, count = split.sides.take(rows), levels.codes[rows], len(levels.keys)
    weights = np.ones(len(rows)) if sides.weights is None else sides.weights
    cells = codes * 2 + sides.classes

    def by_side(values: np.ndarray) -> np.ndarray:
        return np.bincount(cells, values, count * 2).reshape(count, 2)

    sizes = by_side(weights)
    effective = sizes if sides.counted else sizes**2 / np.maximum(by_side(weights**2), 1e-300)
    kept = np.flatnonzero(effective.min(axis=1) >= FEWEST_ROWS)
    columns = ["level", "of", "train_rows", "test_rows", "train", "test", "z", "moved"]
    if not len(kept):
        return pd.DataFrame(columns=columns).astype({"moved": bool})
    outputs: dict[str, Callable[[], np.ndarray]]
    if target.task == "regression":
        outputs = {"mean": lambda: target.values}
    else:
        classes, names = as_classes(target, sides.weights)
        first = int(target.task == "binary")
        outputs = {n: partial(np.equal, classes, k) for k, n in enumerate(names) if k >= first}
    safe = np.where(sizes > 0, sizes, np.inf)
    pull = weights / safe.ravel()[cells] * (2 * sides.classes - 1)
    units, pairs = np.arange(len(rows)), codes
    if sides.groups is not None:
        units, pairs = pd.factorize(sides.groups * count + codes)

    tables = []
    for name, output in outputs.items():
        values = output()
        sums = by_side(weights * values)
        means, total = sums / safe, np.maximum(sizes.sum(axis=1), 1e-300)
        errors = values - (sums.sum(axis=1) / total)[codes]
        spread = np.bincount(codes, weights * errors**2, count) / total
        variance = spread[kept] * (1 / effective[kept]).sum(axis=1)
        if not sides.counted:
            # The sandwich estimate allows for groups and for one wild row; the pooled one for a
            # side that happens to be all alike. The larger is right more often than either.
            sandwich = np.bincount(pairs % count, np.bincount(units, pull * errors) ** 2, count)
            variance = np.maximum(variance, sandwich[kept])
        change = np.diff(means[kept]).ravel()
        overall = np.diff(sums.sum(axis=0) / sizes.sum(axis=0))
        own = np.minimum(np.abs(change), np.abs(change - overall))
        deviation = np.sqrt(np.cov(values, aweights=weights, ddof=0))
        z = own / np.sqrt(np.where(variance > 0, variance, np.inf))
        sure = z > -ndtri(_FALSE_ALARMS / (2 * len(kept) * len(outputs)))
        moved = sure & (own >= _LEAST_MOVE * deviation)
        found = [kept, name, *sizes[kept].T, *means[kept].T, z, moved]
        tables.append(pd.DataFrame(dict(zip(columns, found, strict=True))))
    table = pd.concat(tables).sort_values(["moved", "z"], ascending=False, kind="stable")
    table = table.drop_duplicates("level").head(_MOST_LISTED).reset_index(drop=True)
    return table.assign(level=level_names(levels.keys[table["level"]]))

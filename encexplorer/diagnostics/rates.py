"""Levels whose relation to the target differs between the two sides of a split."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from encexplorer.core.arrays import Floats
from encexplorer.core.levels import Keys, Levels
from encexplorer.diagnostics.splits import TrainTest
from encexplorer.diagnostics.views import as_classes, level_names
from encexplorer.pipeline.distributions import FEWEST_RATED_ROWS

_FALSE_ALARMS = 0.001  # for a column, over all of its levels and classes
_LEAST_MOVE = 0.2  # in standard deviations of the target
_MOST_LISTED = 200
_FIELDS = ["level", "of", "train_rows", "test_rows", "train", "test", "z", "moved"]


@dataclass(frozen=True, eq=False)
class RateSums:
    """The target, or the indicator of one class, summed by level."""

    of: str  # the class, or "mean"
    sums: Floats  # levels × (train, test)
    spread: Floats  # each level's variance over both sides
    sandwich: Floats  # the variance of each level's change, estimated without pooling
    change: float  # of the whole table's mean
    deviation: float  # of the whole table


def moved_rates(split: TrainTest, levels: Levels, alarms: float) -> pd.DataFrame | None:
    """``judge_rates`` on the rows of a split; None without a target."""
    if split.labelled is None:
        return None
    rows, target = split.labelled
    sides, codes, count = split.sides.take(rows), levels.codes[rows], len(levels.keys)
    weights, cells = sides.row_weights, codes * 2 + sides.classes

    def by_side(values: np.ndarray) -> np.ndarray:
        return np.bincount(cells, values, count * 2).reshape(count, 2)

    sizes = by_side(weights)
    effective = sizes if sides.counted else sizes**2 / np.maximum(by_side(weights**2), 1e-300)
    outputs: dict[str, Callable[[], np.ndarray]]
    if target.task == "regression":
        outputs = {"mean": lambda: target.values}
    else:
        classes, names = as_classes(target, sides.weights)
        first = int(target.task == "binary")
        outputs = {n: partial(np.equal, classes, k) for k, n in enumerate(names) if k >= first}
    pull = weights / np.where(sizes > 0, sizes, np.inf).ravel()[cells] * (2 * sides.classes - 1)
    units, pairs = np.arange(len(rows)), codes
    if sides.groups is not None:
        units, pairs = pd.factorize(sides.groups * count + codes)

    def summed(name: str) -> RateSums:
        values, total = outputs[name](), np.maximum(sizes.sum(axis=1), 1e-300)
        sums = by_side(weights * values)
        errors = values - (sums.sum(axis=1) / total)[codes]
        sandwich = np.bincount(pairs % count, np.bincount(units, pull * errors) ** 2, count)
        return RateSums(
            name,
            sums,
            np.bincount(codes, weights * errors**2, count) / total,
            sandwich * (not sides.counted),
            float(np.diff(sums.sum(axis=0) / sizes.sum(axis=0))[0]),
            float(np.sqrt(np.cov(values, aweights=weights, ddof=0))),
        )

    return judge_rates(levels.keys, sizes, effective, map(summed, outputs), len(outputs), alarms)


def judge_rates(
    keys: Keys,
    sizes: Floats,
    effective: Floats,
    outputs: Iterable[RateSums],
    count: int,
    alarms: float,
) -> pd.DataFrame:
    """The levels with enough rows on both sides, the surest move first.

    ``sizes`` is levels × (train, test) in weight, and ``effective`` in independent rows. ``of``
    names the class that moved most. A level has ``moved`` if its change is large, beyond chance,
    and not merely the change that the whole table shows.
    """
    kept = np.flatnonzero(effective.min(axis=1) >= FEWEST_RATED_ROWS)
    if not len(kept):
        return pd.DataFrame(columns=_FIELDS).astype({"moved": bool})
    tables = []
    for output in outputs:
        means = output.sums[kept] / sizes[kept]
        # The sandwich estimate allows for groups and for one wild row; the pooled one for a side
        # that happens to be all alike. The larger is right more often than either.
        pooled = output.spread[kept] * (1 / effective[kept]).sum(axis=1)
        variance = np.maximum(pooled, output.sandwich[kept])
        change = np.diff(means).ravel()
        own = np.minimum(np.abs(change), np.abs(change - output.change))
        z = own / np.sqrt(np.where(variance > 0, variance, np.inf))
        sure = z > -ndtri(min(alarms, _FALSE_ALARMS) / (2 * len(kept) * count))
        moved = sure & (own >= _LEAST_MOVE * output.deviation)
        found = [kept, output.of, *sizes[kept].T, *means.T, z, moved]
        tables.append(pd.DataFrame(dict(zip(_FIELDS, found, strict=True))))
    table = pd.concat(tables).sort_values(["moved", "z"], ascending=False, kind="stable")
    table = table.drop_duplicates("level").head(_MOST_LISTED).reset_index(drop=True)
    return table.assign(level=level_names(keys[table["level"]]))

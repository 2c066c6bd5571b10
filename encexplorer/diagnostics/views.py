"""A Dataset as the diagnostics see it: every column as levels, and every target as classes."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.levels import Levels, key_array
from encexplorer.core.target import Target
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.chance import Outcome

BINS = 10
MOST_CLASSES = 20  # the rarer ones are measured as one
MISSING = "(missing)"


@dataclass(frozen=True, eq=False)
class Classes:
    outcome: Outcome
    names: tuple[str, ...]


def measured_columns(dataset: Dataset) -> list[str]:
    """The features, and the IDs, which a user may be tempted to make features."""
    return [name for name, role in dataset.roles.items() if role not in ("date", "ignored")]


def column_levels(dataset: Dataset, name: str) -> Levels:
    """A column's levels, or for numbers its deciles."""
    if dataset.roles[name] == "numeric":
        return quantile_bins(dataset.numbers(name))
    return dataset.column(name)


def quantile_bins(values: Floats, bins: int = BINS, reference: Floats | None = None) -> Levels:
    """Bins in rising order, then the missing level. ``reference`` sets the cuts, if given."""
    known = ~np.isnan(values)
    ordered = np.sort(values[known])
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    cuts = distinct
    if len(distinct) > bins:
        base = ordered if reference is None else np.sort(reference[~np.isnan(reference)])
        base = base if len(base) else ordered
        places = np.ceil(np.arange(1, bins) * len(base) / bins).astype(int) - 1
        cuts, repeats = np.unique(base[places], return_counts=True)
        # A value that fills several bins, such as 0 in a column of debts, gets one to itself.
        below = distinct[np.maximum(np.searchsorted(distinct, cuts[repeats > 1]) - 1, 0)]
        cuts = np.unique(np.concatenate([cuts, below, distinct[-1:]]))
    lows = distinct[np.append(0, np.searchsorted(distinct, cuts[:-1], "right"))[: len(cuts)]]
    names = _spell(np.concatenate([lows, cuts]))
    keys = [
        low if low == high else f"{low} to {high}"
        for low, high in zip(names[: len(cuts)], names[len(cuts) :], strict=True)
    ]
    codes = np.where(known, np.searchsorted(cuts, values), len(cuts))
    return Levels(codes, key_array(keys if known.all() else [*keys, None]))


def _spell(values: Floats) -> list[str]:
    """With the fewest digits that keep different numbers different."""
    for digits in range(4, 18):
        names = [
            f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
            for value in values
        ]
        if len(set(names)) == len(set(values)):
            break
    return names


def level_names(keys: Iterable[object]) -> list[str]:
    return [MISSING if key is None else str(key) for key in keys]


def missing_rows(levels: Levels) -> np.ndarray:
    return pd.isna(levels.keys)[levels.codes]


def target_classes(dataset: Dataset) -> Classes:
    def compute() -> Classes:
        observations = dataset.observations
        classes, names = as_classes(dataset.target, observations.weights)
        outcome = Outcome(
            classes,
            len(names),
            observations.weights,
            observations.groups,
            holds_counts(dataset),
            observations.seed,
        )
        return Classes(outcome, names)

    return dataset.observations.once("target classes", compute)


def as_classes(target: Target, weights: Floats | None) -> tuple[Ints, tuple[str, ...]]:
    """A regression target becomes two classes, either side of its median."""
    values = target.values
    if target.task == "regression":
        cut = np.quantile(values, 0.5, weights=weights, method="inverted_cdf")
        below = values[values < cut]
        # Of the two sides that the median's own rows may join, take the more even split.
        above, from_cut = (
            np.average(side, weights=weights) for side in (values > cut, values >= cut)
        )
        if len(below) and abs(from_cut - 0.5) < abs(above - 0.5):
            cut = below.max()
        shown = f"{cut:,.10g}" if abs(cut) >= 1000 else f"{cut:.4g}"
        return (values > cut).astype(np.intp), (f"up to {shown}", f"above {shown}")
    if len(target.classes) <= MOST_CLASSES:
        return values.astype(np.intp), target.classes
    sizes = np.bincount(values, weights, len(target.classes))
    kept = np.sort(np.argsort(-sizes, kind="stable")[: MOST_CLASSES - 1])
    place = np.full(len(sizes), len(kept))
    place[kept] = np.arange(len(kept))
    return place[values], (*(target.classes[at] for at in kept), "(other classes)")


def holds_counts(dataset: Dataset) -> bool:
    """Whether the weights count independent rows, as in a table that was grouped and counted.

    Such a table lists a combination of features once for each class. Survey and class weights
    are often whole numbers too, but taking them for evidence would turn noise into signal.
    """
    weights = dataset.observations.weights
    if weights is None or (weights % 1).any() or dataset.target.task == "regression":
        return False
    columns = [name for name in dataset.roles if name != dataset.setup.weight]
    combination = row_codes((dataset.levels[name].codes for name in columns), len(weights))
    if row_codes([combination, dataset.target.values], len(weights)).max() + 1 < len(weights):
        return False
    mixed = np.bincount(combination)[combination] > 1
    return bool(weights[mixed].sum() >= weights[weights > 1].sum() / 4)


def row_codes(columns: Iterable[Ints], rows: int) -> Ints:
    """A code for each distinct row. It stops reading columns once all rows differ."""
    codes = np.zeros(rows, dtype=np.intp)
    for column in columns:
        codes, distinct = pd.factorize(codes * (int(column.max()) + 1) + column)
        if len(distinct) == rows:
            break
    return codes


def sample_rows(outcome: Outcome, most: int) -> tuple[Ints, Floats | None]:
    """At most about ``most`` rows and their weights, which make up for any thinning.

    Large classes are thinned first, so a rare one is kept whole. Counted rows are spelled out.
    """
    generator = np.random.default_rng([outcome.seed, 0x5A3])
    counted = outcome.counted and outcome.weights is not None
    weights = np.ones(len(outcome.classes)) if outcome.weights is None else outcome.weights
    copies = (weights if counted else weights > 0).astype(np.int64)
    sizes = np.bincount(outcome.classes, copies, outcome.width)
    kept = np.ones(len(copies))
    if thinned := sizes.sum() > most:
        kept = np.minimum(most / outcome.width / np.maximum(sizes, 1), 1)[outcome.classes]
        copies = generator.binomial(copies, kept)
    rows = np.repeat(np.arange(len(copies)), copies)
    if counted or outcome.weights is None:
        return rows, 1 / kept[rows] if thinned else None
    return rows, (weights / kept)[rows]

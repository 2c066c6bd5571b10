"""A Dataset as the diagnostics see it: every column as levels, and every target as classes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.counted import looks_counted
from encexplorer.core.intervals import BINS, Intervals, quantile_positions
from encexplorer.core.levels import Keys, Levels, key_array
from encexplorer.core.target import Target
from encexplorer.core.text import key_text
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.deviance import deviance_explained
from encexplorer.diagnostics.information import Estimate, measure
from encexplorer.diagnostics.null_distribution import Outcome
from encexplorer.diagnostics.special import likely_special_codes
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.distributions import Distribution
from encexplorer.sources import Column, Date

MOST_CLASSES = 20  # the rarer ones are measured as one
MISSING = "(missing)"


@dataclass(frozen=True, eq=False)
class Classes:
    outcome: Outcome
    names: tuple[str, ...]


def measured_columns(dataset: Dataset) -> list[str]:
    """The features, and the IDs, which a user may be tempted to make features."""
    return [name for name, role in dataset.roles.items() if role not in ("date", "ignored")]


def column_levels(dataset: Dataset, name: str, special: Sequence[float] | None = None) -> Levels:
    """A column's levels. Numbers and dates are cut at their deciles, and each special code is a
    level; without ``special``, the likely ones are."""
    if dataset.roles[name] == "date":
        return quantile_bins(days_of(dataset, name), spell=_spell_days)
    if dataset.roles[name] != "numeric":
        return dataset.column(name)
    values = dataset.numbers(name)
    return quantile_bins(values, BINS, likely_special_codes(values) if special is None else special)


def days_of(dataset: Dataset, name: str) -> Floats:
    """Days since 1970, read as a plan reads them, with NaN for what is no date."""
    try:
        moments = Date.of(Column(name), dataset.levels).instants(dataset.levels)
    except EncexplorerError:  # No plan can read it, but its blanks may still leak.
        return np.where(dataset.frame[name].isna(), np.nan, 0.0)
    return (moments - np.datetime64(0, "D")) / np.timedelta64(1, "D")


def quantile_bins(
    values: Floats,
    bins: int = BINS,
    special: Sequence[float] = (),
    spell: Callable[[Floats], list[str]] | None = None,
) -> Levels:
    """Bins in rising order, named by the values in them, then the special codes, then missing."""
    intervals = Intervals.of(values, bins, special)
    codes, size = intervals.codes(values), len(intervals)
    lows, highs = np.full(size, np.inf), np.full(size, -np.inf)
    with np.errstate(invalid="ignore"):  # The missing bin is full of NaN.
        np.minimum.at(lows, codes, values)
        np.maximum.at(highs, codes, values)
    used = np.flatnonzero(np.bincount(codes, minlength=size))
    filled = used[used < size - 1]
    filled = filled[np.lexsort((lows[filled], filled >= size - 1 - len(set(special))))]
    names = (spell or _spell)(np.concatenate([lows[filled], highs[filled]]))
    keys: list[str | None] = [
        low if low == high else f"{low} to {high}"
        for low, high in zip(names[: len(filled)], names[len(filled) :], strict=True)
    ]
    place = np.full(size, len(filled))
    place[filled] = np.arange(len(filled))
    return Levels(place[codes], key_array(keys + [None] * (len(used) - len(filled))))


def levels_beside(reference: Distribution, new: Distribution) -> tuple[Keys, Floats]:
    """A key for each level or bin of either, and those × (reference, new)."""
    keys, table = reference.beside(new)
    return _interval_names(reference.intervals or Intervals()) if keys is None else keys, table


def _interval_names(intervals: Intervals) -> Keys:
    """A key for each of the bins, from their bounds."""
    names = _spell(np.array([*intervals.cuts, *intervals.points]))
    cuts, points = names[: len(intervals.cuts)], names[len(intervals.cuts) :]
    if not cuts:
        return key_array(["(filled)", *points, None])
    tops = [f"under {cut}" if cut in points else f"up to {cut}" for cut in cuts]
    between = (f"over {low}, {top}" for low, top in zip(cuts, tops[1:], strict=False))
    return key_array([tops[0], *between, f"over {cuts[-1]}", *points, None])


def _spell_days(days: Floats) -> list[str]:
    moments = (days * 86_400).round().astype("datetime64[s]")
    return [str(text).replace("T", " ") for text in np.datetime_as_string(moments, unit="auto")]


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


def level_names(keys: Iterable[Any]) -> list[str]:
    return [str(key_text(key)) for key in keys]


def missing_rows(levels: Levels) -> np.ndarray:
    return pd.isna(levels.keys)[levels.codes]


def target_classes(dataset: Dataset) -> Classes:
    def compute() -> Classes:
        observations = dataset.observations
        table = dataset.levels.select(list(dataset.roles))
        classes, names = as_classes(dataset.target, observations.weights)
        outcome = Outcome(
            classes,
            len(names),
            observations.weights,
            observations.groups,
            not dataset.target.is_numeric and looks_counted(table, observations),
            observations.seed,
        )
        return Classes(outcome, names)

    return dataset.observations.once("target classes", compute)


def strength(dataset: Dataset, codes: Ints, rows: Ints | None = None) -> Estimate:
    """What some levels say of the target, in all rows or in these. ``codes`` covers all rows."""
    outcome, observations = target_classes(dataset).outcome, dataset.observations
    if rows is not None:
        codes, outcome, observations = codes[rows], outcome.take(rows), observations.take(rows)
    if dataset.target.is_rate:
        return deviance_explained(codes, observations, outcome)
    return measure(codes, outcome)


def usual_event(dataset: Dataset) -> int:
    """The event, or the commonest of several classes, as a place in ``target_classes``."""
    outcome = target_classes(dataset).outcome
    return 1 if dataset.target.task != "multiclass" else int(outcome.totals.argmax())


def as_classes(target: Target, weights: Floats | None) -> tuple[Ints, tuple[str, ...]]:
    """A numeric target becomes two classes, either side of its median."""
    values = target.values
    if target.is_numeric:
        order = np.argsort(values)
        sizes = np.ones(len(values)) if weights is None else weights[order]
        [cut] = values[order[quantile_positions(sizes, 2, closed="right")]]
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


def sample_rows(outcome: Outcome, most: int) -> tuple[Ints, Floats | None]:
    """At most about ``most`` rows and their weights, which make up for any thinning.

    Large classes are thinned first, so a rare one is kept whole. Counted rows are spelled out.
    """
    generator = np.random.default_rng([outcome.seed, 0x5A3])
    counted = outcome.counted and outcome.weights is not None
    weights = outcome.row_weights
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

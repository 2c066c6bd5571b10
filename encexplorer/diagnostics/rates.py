"""How the target has moved: in the whole table, and within the levels of a column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from encexplorer.core.arrays import Floats
from encexplorer.core.intervals import Intervals
from encexplorer.core.levels import Levels, key_array
from encexplorer.core.target import Target, is_numeric_task, is_rate_task
from encexplorer.diagnostics.information import TARGET_BANDS, Estimate, band
from encexplorer.diagnostics.views import level_names, levels_beside
from encexplorer.pipeline.distributions import FEWEST_RATED_ROWS, Distribution

_LOG_ODDS_RATIO = np.log(1.25)  # A rare event can double without moving PSI.
_FALSE_ALARMS = 0.001  # for a column, over all of its levels and classes
_LEAST_MOVE = 0.2  # in standard deviations of the target, or as a share of a level's rate
_FEWEST_INDEPENDENT = 10  # rows that each side of a level is worth, for it to have moved
_MOST_LISTED = 200
RATIO_BANDS = {"severe": 1.5, "moderate": 1.1}  # of the higher rate of claims to the lower
_SURE = -ndtri(0.01 / 2)  # standard errors


@dataclass(frozen=True, eq=False)
class TargetDrift:
    task: str
    psi: Estimate
    rates: pd.DataFrame  # train and test: a row for each class, for the event, or the row "mean"
    deviation: Floats  # of each of those, over both sides; a rate has none
    group_size: float  # the most rows of a group that may be worth only one, for any of those
    beyond_chance: bool = False  # of a count or an amount, whose PSI says nothing

    @property
    def drift(self) -> str:
        if is_rate_task(self.task):
            low, high = np.sort(self.rates.iloc[0])
            return (
                band(high / low if low else np.inf, RATIO_BANDS) if self.beyond_chance else "none"
            )
        verdict = band(self.psi.real, TARGET_BANDS)
        if self.task == "binary" and verdict == "none" and self.psi.significant:
            return "moderate" if np.ptp(logit(self.rates.iloc[0])) >= _LOG_ODDS_RATIO else "none"
        return verdict


def target_drift(
    task: str, classes: Sequence[str], reference: Distribution, new: Distribution, psi: Estimate
) -> TargetDrift | None:
    """From the target's own distributions, and the PSI that `drift` gives them."""
    totals = np.array([reference.counts.sum(), new.counts.sum()])
    if not totals.all():
        return None
    if is_rate_task(task):
        return _drift_of_a_rate(task, reference, new, psi)
    if is_numeric_task(task):
        names, moments = ["mean"], np.column_stack([_powers(reference), _powers(new)]) / totals
        means, squares = moments[:1], moments[1:]
    else:
        names = list(classes[1:] if task == "binary" else classes)
        keys, table = levels_beside(reference, new)
        shares = pd.DataFrame(table / totals, keys).reindex(names, fill_value=0.0)
        means = squares = shares.to_numpy()  # The square of an indicator is the indicator.
    mix = totals / totals.sum()
    deviation = np.sqrt(np.maximum(squares @ mix - (means @ mix) ** 2, 0))
    # The design effect is a mean over the classes or bins, and all of it may lie in one direction.
    group_size = 1 + (reference.group_size - 1) * max(int((reference.counts > 0).sum()) - 1, 1)
    rates = pd.DataFrame(means, names, ["train", "test"])
    return TargetDrift(task, psi, rates, deviation, float(group_size))


def _drift_of_a_rate(
    task: str, reference: Distribution, new: Distribution, psi: Estimate
) -> TargetDrift | None:
    both = reference.sums_beside(new)
    if both is None or not len(both[0]):
        return None
    sums = both[1].sum(axis=0, keepdims=True)
    if not sums[0, 1].all():
        return None
    row_weights = np.array([reference.row_weight, new.row_weight]) * reference.group_size
    means, variance = _rates_and_variance(sums, row_weights)
    sure = np.diff(means).item() ** 2 > _SURE**2 * variance.item()
    rates = pd.DataFrame(means[0], ["mean"], ["train", "test"])
    return TargetDrift(task, psi, rates, np.zeros(1), reference.group_size, bool(sure))


def _rates_and_variance(sums: Floats, row_weights: Floats) -> tuple[Floats, Floats]:
    """From levels × a rate's five sums × sides."""
    totals, exposure, squares, crossed, exposure_squares = np.split(sums, 5, axis=1)
    rate = totals.sum(axis=2, keepdims=True) / exposure.sum(axis=2, keepdims=True)
    errors = squares - 2 * rate * crossed + rate**2 * exposure_squares
    return totals / exposure, _variance(np.maximum(errors, 1e-14 * squares), exposure, row_weights)


def _means_and_variance(
    sums: Floats, squares: Floats, sizes: Floats, row_weights: Floats
) -> tuple[Floats, Floats]:
    mean = sums.sum(axis=2, keepdims=True) / sizes.sum(axis=2, keepdims=True)
    # Far from zero, the spread is lost in the rounding of the squares.
    errors = np.maximum(squares - 2 * mean * sums + mean**2 * sizes, 1e-14 * squares)
    return sums / sizes, _variance(errors, sizes, row_weights)


def _variance(errors: Floats, sizes: Floats, row_weights: Floats) -> Floats:
    """Of the difference between the sides. ``row_weights`` are those of an independent row."""
    # Each side's own spread allows for one wild row; the pooled one for a side that happens to be
    # all alike. The larger is right more often than either.
    pooled = errors.sum(axis=2) / sizes.sum(axis=2) * (row_weights / sizes).sum(axis=2)
    return np.maximum(pooled, (errors * row_weights / sizes**2).sum(axis=2))


def target_values(target: Target) -> Levels | Floats:
    """The target as a column to count."""
    return Levels(target.values, key_array(target.classes)) if target.classes else target.values


def _powers(target: Distribution) -> Floats:
    """The sums of a number and of its square. A bin without sums stands in with its upper cut."""
    bins = target.intervals or Intervals()
    values = np.array([*bins.cuts, *(bins.cuts[-1:] or [0.0]), *bins.points, 0.0])
    powers = target.counts[:, None] * values[:, None] ** [1, 2]
    if target.rated is not None and target.sums is not None:
        powers[target.rated] = target.sums
    return powers.sum(axis=0)


def moved_rates(
    reference: Distribution, new: Distribution, target: TargetDrift, alarms: float
) -> pd.DataFrame | None:
    """The levels with enough rows on both sides, the surest move first.

    ``new`` counts the rows that have a target. ``of`` names the class that moved most. A level has
    ``moved`` if its change is large, beyond chance, and not merely the whole table's change.
    """
    if (both := reference.sums_beside(new)) is None:
        return None
    (rated, sums), (keys, table) = both, levels_beside(reference, new)
    rows = table[rated] / [reference.row_weight, new.row_weight]
    kept = rows.min(axis=1) >= FEWEST_RATED_ROWS
    if is_rate_task(target.task) and kept.any():
        kept &= sums[:, 1].all(axis=1)  # Both sides need some exposure.
    # A group weakens the evidence only as far as its rows share both their level and their target.
    group_size = min(reference.group_size, target.group_size)
    # From here on, arrays are levels × classes × sides.
    sizes, effective = table[rated[kept], None], rows[kept, None] / group_size
    sums, overall = sums[kept], target.rates.to_numpy()
    row_weights = np.array([reference.row_weight, new.row_weight]) * group_size
    if is_rate_task(target.task):
        means, variance = _rates_and_variance(sums, row_weights)
        # Rates change by a factor, so the whole table's change is more in a riskier level.
        shared = means[..., 0] * (overall[0, 1] / (overall[0, 0] or np.inf) - 1)
        scale = means[..., 0]
    else:
        if is_numeric_task(target.task):
            sums, squares = sums[:, :1], sums[:, 1:]
        else:
            sums = squares = sums[:, -len(target.rates) :]
        means, variance = _means_and_variance(sums, squares, sizes, row_weights)
        shared, scale = np.diff(overall).ravel(), target.deviation

    change = np.diff(means)[..., 0]
    own = np.minimum(np.abs(change), np.abs(change - shared))
    z = own / np.sqrt(np.where(variance > 0, variance, np.inf))
    moved = z > -ndtri(min(alarms, _FALSE_ALARMS) / (2 * max(z.size, 1)))
    moved &= own >= _LEAST_MOVE * scale
    moved &= effective.min(axis=2) >= _FEWEST_INDEPENDENT

    surest = np.arange(len(z)), np.lexsort((-z, ~moved))[:, 0]
    found = pd.DataFrame(
        {"level": level_names(keys[rated[kept]]), "of": target.rates.index[surest[1]]}
    )
    found[["train_rows", "test_rows"]], found[["train", "test"]] = sizes[:, 0], means[surest]
    found = found.assign(z=z[surest], moved=moved[surest])
    found = found.sort_values(["moved", "z"], ascending=False, kind="stable", ignore_index=True)
    return found.head(_MOST_LISTED)

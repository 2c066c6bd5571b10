"""Counts and amounts over an exposure: what makes them valid, and their deviance."""

import numpy as np
import pandas as pd
from scipy.special import xlogy

from encexplorer.core.arrays import Bools, Floats
from encexplorer.core.levels import kind_of
from encexplorer.core.number_columns import as_floats
from encexplorer.core.text_columns import place_of
from encexplorer.errors import EncexplorerError

POISSON_POWER, USUAL_POWER, GAMMA_POWER = 1.0, 1.5, 2.0
_LEAST_ZEROS_OF_AN_AMOUNT = 0.5
_COMMON_COUNTS = 2  # the commonest value of a count of rare events is 0, 1 or 2


def deviance(observed: Floats, expected: Floats | float, power: float) -> Floats:
    """Of each total: Poisson's with a power of 1, the gamma's with 2, and Tweedie's between."""
    if power == POISSON_POWER:
        return 2 * (xlogy(observed, observed) - xlogy(observed, expected) - observed + expected)
    if power == GAMMA_POWER:
        return 2 * (observed / expected - np.log(observed / expected) - 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossed = np.where(observed > 0, observed * np.power(expected, 1 - power), 0)
    return 2 * (
        observed ** (2 - power) / ((1 - power) * (2 - power))
        - crossed / (1 - power)
        + np.power(expected, 2 - power) / (2 - power)
    )


def read_exposure(column: pd.Series) -> Floats:
    exposure = as_floats(column)
    unusable = ~np.isfinite(exposure) | (kind_of(column) == "date")
    _refuse(column, unusable, "The exposure is blank or no finite number")
    _refuse(column, exposure < 0, "The exposure is negative")
    if not exposure.any():
        raise EncexplorerError("Every exposure is zero. Give at least one row a positive exposure.")
    return exposure


def check_totals(column: pd.Series, totals: Floats, exposure: Floats, power: float) -> None:
    _refuse(column, totals < 0, "A count or an amount cannot be negative, but the target is")
    _refuse(column, (totals > 0) & (exposure == 0), "The target is above 0 on an exposure of 0")
    if power == GAMMA_POWER:
        _refuse(
            column,
            (totals == 0) & (exposure > 0),
            "A power of 2 is the gamma, which needs positive amounts, but the target is 0",
            "Drop those rows, or choose a power below 2.",
        )


def _refuse(
    column: pd.Series, rows: Bools, fault: str, remedy: str = "Mend or drop those rows."
) -> None:
    if found := np.flatnonzero(rows).tolist():
        places = ", ".join(place_of(column, row) for row in found[:3])
        raise EncexplorerError(
            f"{fault} in {len(found):,} of {len(rows):,} rows: "
            f"{'first ' if len(found) > 3 else ''}{places}. {remedy}"
        )


def suggested_rate_task(column: pd.Series) -> str | None:
    """``poisson`` for what looks like a count, and ``tweedie`` for an amount with many zeros."""
    if kind_of(column) != "number" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    values = as_floats(column)
    distinct, rows = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) <= 2 or distinct[0] != 0:
        return None
    is_whole = not (distinct % 1).any()
    # Counts thin out from their first values on. Numbered classes and whole amounts do not.
    if is_whole and distinct[1] == 1 and distinct[rows.argmax()] <= _COMMON_COUNTS:
        return "poisson" if 2 * rows[-1] <= rows[1] else None
    return "tweedie" if rows[0] >= _LEAST_ZEROS_OF_AN_AMOUNT * rows.sum() else None


def rate_hint(column: pd.Series, how: str) -> str:
    """A sentence for a target that looks like a count or an amount. ``how`` takes the task."""
    task = suggested_rate_task(column)
    what = "a count" if task == "poisson" else "an amount that is often 0"
    return f"The target looks like {what}. If it is one, use {how.format(task)}." if task else ""

"""Checking a lazy table's counts or amounts and their exposure, as `core.rates` does in memory."""

from collections.abc import Mapping

import narwhals as nw
import pandas as pd

from encexplorer.core.rates import GAMMA_POWER, read_exposure
from encexplorer.core.target import Target, read_target, warn_of_unexposed
from encexplorer.engines.backends.base import Backend, Item


def check_rates(
    backend: Backend, items: Mapping[str, Item], exposure: nw.Expr, target: Target
) -> int:
    """Gives how many rows have no exposure, and warns of them. The items have the "target"."""
    y, rate = nw.col("target"), nw.col("rate")
    frame = backend.select(items).with_columns(exposure=exposure)
    exposure = nw.col("exposure")
    faults = {
        "The target is blank or no finite number": ~y.is_finite().fill_null(False),
        "The exposure is blank or no finite number": ~exposure.is_finite().fill_null(False),
        "The exposure is negative": exposure < 0,
        "A count or an amount cannot be negative, but the target is": y < 0,
        "The target is above 0 on an exposure of 0": (y > 0) & (exposure == 0),
    }
    if target.power == GAMMA_POWER:
        words = "A power of 2 is the gamma, which needs positive amounts, but the target is 0"
        faults[words] = (y == 0) & (exposure > 0)
    found = backend.checked(
        frame.with_columns(rate=nw.when(exposure > 0).then(y / exposure)),
        {f"{words} in {{rows}}. Mend or drop those rows.": test for words, test in faults.items()},
        low=rate.min(),
        high=rate.max(),
        exposed=rate.count(),
        rows=nw.len(),
    )
    # These two refuse an exposure that is always 0, and a rate that is always the same.
    if found["rows"]:
        read_exposure(pd.Series([found["exposed"]]))
        read_target(found[["low", "high"]], target.full_task)
    if unexposed := int(found["rows"] - found["exposed"]):
        warn_of_unexposed(unexposed, int(found["rows"]))
    return unexposed

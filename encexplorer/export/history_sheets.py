"""A history's sums as a sheet of a workbook, and the words that lead from them to a row's value."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from encexplorer.core.durations import DAY
from encexplorer.core.history import ALWAYS
from encexplorer.pipeline.features import Feature

_SPREADSHEET_DAYS = 25_569  # from a spreadsheet's day 0 to 1970


def sums_of_tracks(feature: Feature) -> Iterator[list[Any]]:
    """Times are a spreadsheet's day numbers, so that a formula can subtract them from a date."""
    assert feature.history
    steps = feature.history.steps
    sums = ["Sum"] if len(feature.suffixes) == 1 else [f"Sum for {one}" for one in feature.suffixes]
    yield ["Track", "After", "Last row", "Weight", *sums * (feature.history.kind == "mean")]
    used = steps.sums[:, 0] > 0
    after, last = (
        np.where(times == ALWAYS, 0, times / DAY + _SPREADSHEET_DAYS)[used].tolist()
        for times in (steps.after, steps.last)
    )
    columns = (steps.track[used] + 1).tolist(), after, last, *steps.sums[used].T.tolist()
    yield from map(list, zip(*columns, strict=True))


def how_to_use(feature: Feature) -> str:
    history = feature.history
    assert history and feature.at
    unseen = ", ".join(map(repr, history.unseen.tolist()))
    fading = "1"
    if history.half_life:
        fading = f"2^((Last row - t) / {history.half_life / DAY!r})"
    rows = history.smoothing
    value = {
        "age": "t - Last row",
        "count": f"Weight × {fading}",
        "mean": f"(Sum × f + {rows!r} × p) / (Weight × f + {rows!r}), with f = {fading}",
    }[history.kind]
    otherwise = {"age": "missing", "count": "0", "mean": f"p = {unseen}"}[history.kind]
    return (
        f"Let t be the row's {feature.at.name!r}, which must not be before {feature.until}, as a "
        f"day number{' in UTC' * bool(feature.at.zone)}. Take the track's last line whose After is "
        f"less than t. The value is {value}. Without such a line, it is {otherwise}."
    )

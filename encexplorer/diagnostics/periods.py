"""A time column cut into periods, and how the target moves across them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.levels import kind_of
from encexplorer.core.observations import rank_times
from encexplorer.core.text import level_key
from encexplorer.core.timeline import read_times
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.deviance import level_rates
from encexplorer.diagnostics.information import (
    DEVIANCE_BANDS,
    TARGET_BANDS,
    Estimate,
    band,
)
from encexplorer.diagnostics.views import quantile_bins, strength, target_classes

MOST_PERIODS = 30
_BINNED_PERIODS = 12
_DEVIANCE_BANDS = {"severe": DEVIANCE_BANDS["strong"], "moderate": DEVIANCE_BANDS["weak"]}
_CALENDAR = {
    "h": "%Y-%m-%d %H:00",
    "D": "%Y-%m-%d",
    "W": "%Y-%m-%d",
    "M": "%Y-%m",
    "Q": "",
    "Y": "%Y",
}


@dataclass(frozen=True, eq=False)
class Periods:
    """Each row's period, earliest first; -1 where the time is blank."""

    column: str
    codes: Ints
    names: list[str]

    def first_after(self, share: float, weights: Floats | None) -> int:
        """The period, never the first, that starts nearest to this share of the rows."""
        sizes = np.bincount(self.codes + 1, weights, len(self.names) + 1)[1:]
        return 1 + int(np.abs(np.cumsum(sizes)[:-1] - share * sizes.sum()).argmin())


def cut_periods(times: pd.Series, column: str) -> Periods | None:
    """Calendar periods for dates, else values or bins. None if there are not two periods."""
    if kind_of(times) == "text" and not getattr(times.dtype, "ordered", False):
        times = read_times(times.rename(times.name or column))
    known = times.notna().to_numpy()
    if not known.any():
        return None
    ranks = rank_times(times[known])
    example = np.empty(ranks.max() + 1, dtype=np.intp)
    example[ranks] = np.arange(len(ranks))
    distinct = times[known].iloc[example]
    period, names = _calendar(distinct) or _binned(distinct, ranks)
    codes = np.full(len(times), -1)
    codes[known] = period[ranks]
    return Periods(column, codes, names) if len(names) > 1 else None


def _calendar(distinct: pd.Series) -> tuple[Ints, list[str]] | None:
    if kind_of(distinct) != "date" or getattr(distinct.dtype, "ordered", False):
        return None
    if distinct.dtype.kind != "M":
        distinct = read_times(distinct)
    dates = pd.DatetimeIndex(distinct).tz_localize(None)
    for step, spelling in _CALENDAR.items():
        codes, spans = pd.factorize(dates.to_period(step), sort=True)
        if 1 < len(spans) <= MOST_PERIODS and not (step == "h" and not spans.hour.any()):
            names = spans.start_time.strftime(spelling) if spelling else spans.astype(str)
            return codes, list(names)
    return None


def _binned(distinct: pd.Series, ranks: Ints) -> tuple[Ints, list[str]]:
    period = np.arange(len(distinct))
    if len(distinct) > MOST_PERIODS:
        period[ranks] = quantile_bins(ranks.astype(float), _BINNED_PERIODS).codes
    starts = np.flatnonzero(np.diff(period, prepend=-1))
    ends = np.append(starts[1:], len(period)) - 1
    first, last = (map(level_key, distinct.iloc[at]) for at in (starts, ends))
    return period, [f"{a}" if a == b else f"{a} to {b}" for a, b in zip(first, last, strict=True)]


@dataclass(frozen=True, eq=False)
class TargetTimeline:
    """The target by period. ``rates`` has a column for each class, or one for a mean or a rate."""

    periods: Periods
    sizes: Floats
    rates: pd.DataFrame
    iv: Estimate  # of the period as a predictor of the target

    @property
    def drift(self) -> str:
        return band(self.iv.real, TARGET_BANDS if self.iv.measure == "iv" else _DEVIANCE_BANDS)


def target_timeline(dataset: Dataset, periods: Periods) -> TargetTimeline:
    rows = np.flatnonzero(periods.codes >= 0)
    view = target_classes(dataset)
    codes, outcome = periods.codes[rows], view.outcome.take(rows)
    table = outcome.table(codes)
    sizes = table.sum(axis=1)
    if dataset.target.is_rate:
        found = level_rates(codes, len(sizes), dataset.observations.take(rows))
        sums = pd.DataFrame({"mean": found["rate"] * sizes})
    elif dataset.target.is_numeric:
        weighted = outcome.row_weights * dataset.target.values[rows]
        sums = pd.DataFrame({"mean": np.bincount(codes, weighted)})
    else:
        sums = pd.DataFrame(table, columns=list(view.names))
        sums = sums.iloc[:, 1:] if dataset.target.task == "binary" else sums
    rates = sums.div(sizes, axis=0).set_axis(periods.names)
    return TargetTimeline(periods, sizes, rates, strength(dataset, periods.codes, rows))

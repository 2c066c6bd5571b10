"""One column's bins under review, as the editor shows them after every edit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from encexplorer.core.arrays import Ints
from encexplorer.core.columns import ColumnCache
from encexplorer.core.levels import Key, Levels, key_array
from encexplorer.core.ordering import sorted_order
from encexplorer.core.partitions import Trend, trend_of
from encexplorer.core.text import key_text
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.deviance import level_rates
from encexplorer.diagnostics.drift import drift_across
from encexplorer.diagnostics.information import Estimate
from encexplorer.diagnostics.null_distribution import Outcome
from encexplorer.diagnostics.periods import Periods, cut_periods
from encexplorer.diagnostics.special import likely_special_codes
from encexplorer.diagnostics.splits import TrainTest, against_test, by_time
from encexplorer.diagnostics.views import strength
from encexplorer.encoders.woe_table import woe_table
from encexplorer.pipeline.encoding import Encoding
from encexplorer.pipeline.features import Feature, Fit
from encexplorer.pipeline.plan import Plan
from encexplorer.predictors.card import bin_table
from encexplorer.scorecard.bins import bins_of
from encexplorer.scorecard.building import card_rows, fit_steps
from encexplorer.scorecard.candidates import order_of, pooling_of
from encexplorer.scorecard.strength import fitted_bins, measure_strength
from encexplorer.sources import Bins, Source


@dataclass(frozen=True, eq=False)
class BinReview:
    """For a count or an amount, ``table`` has rates, and each IV is a share of the deviance."""

    table: pd.DataFrame
    iv: float
    held_out_iv: float
    feature: Feature
    places: Mapping[Key, int]  # each level's row in ``table``
    pooled_under: int  # the rows that a level needs to escape pooling
    edges: tuple[float, ...] | None = None  # None for a category
    trend: Trend | None = None
    likely_special: tuple[float, ...] = ()
    later: str | None = None  # the rows that ``psi`` compares with the earlier ones
    psi: Estimate | None = None
    by_period: pd.DataFrame | None = None  # period, level, rows, events, woe

    def bin_of(self, label: Key) -> int | None:
        """Its row in ``table``."""
        return self.places.get(self.feature.key(label))


def review_bins(dataset: Dataset, plan: Plan, step: Source) -> BinReview:
    """``step`` as a scorecard, or a rating table, would take it under this plan."""
    review = (_of_rates if dataset.target.is_rate else _of_events)(dataset, plan, step)
    if step.is_binned:
        fitted = fitted_bins(review.feature.source)
        assert isinstance(fitted.edges, tuple)
        review = replace(
            review,
            edges=fitted.edges,
            trend=trend_of(review.table["rate"][: len(fitted.edges) + 1].dropna().to_numpy()),
            likely_special=tuple(likely_special_codes(fitted.ordinary(dataset.levels))),
        )
    return _with_stability(review, dataset)


def _of_rates(dataset: Dataset, plan: Plan, step: Source) -> BinReview:
    observations, cleaning = dataset.observations, plan.cleaning(step)
    fit = Fit(step, Encoding("label", **cleaning), dataset.levels, observations, plan)
    keys, source = fit.levels.keys, fit.feature.source
    listed = list(
        source.keys if isinstance(source, Bins) else keys[sorted_order(keys, source.ranges)]
    )
    first = {fit.feature.key(label): at for at, label in enumerate(order_of(step, plan))}
    listed.sort(key=lambda key: first.get(key, np.inf))
    place = {key: at for at, key in enumerate(listed)}
    codes = np.array([place[key] for key in keys])[fit.levels.codes]
    table = level_rates(codes, len(listed), observations).assign(level=list(map(key_text, listed)))
    of_level = np.empty(len(fit.source_levels.keys), np.intp)
    of_level[fit.source_levels.codes] = codes
    places = dict(zip(fit.source_levels.keys, of_level.tolist(), strict=True))
    found = strength(dataset, codes)
    return BinReview(table, found.textbook, found.net, fit.feature, places, 0)


def _of_events(dataset: Dataset, plan: Plan, step: Source) -> BinReview:
    features = [name for name in dataset.roles if name in {*dataset.X.columns, *step.columns}]
    table, observations = card_rows(dataset.levels.select(features), dataset.observations)
    # A cross sees its columns as the card pools them.
    crossed = step.parts if step.is_cross else ()
    parts = [part for part in crossed if part.is_raw and plan.get(part) != ()]
    fits = fit_steps([*parts, step], plan, table, observations).fits
    [fit] = (one for one in fits if one.feature.step == step)
    found = measure_strength(fit, table)
    bins, place = bins_of(fit, observations, order_of(step, plan))
    places = dict(zip(fit.source_levels.keys, place.tolist(), strict=True))
    least = pooling_of(step, plan, fit.observations)
    return BinReview(bin_table(bins), found.iv, found.held_out_iv, fit.feature, places, least)


def period_column(dataset: Dataset) -> str | None:
    return dataset.setup.time or next(iter(dataset.dates), None)


def _with_stability(review: BinReview, dataset: Dataset) -> BinReview:
    def bins_in(table: ColumnCache) -> Ints:
        levels, place = review.feature.source.levels(table), review.places
        return np.array([place.get(key, len(review.table)) for key in levels.keys])[levels.codes]

    def stability(split: TrainTest, *sides: Ints) -> BinReview:
        keys = key_array(map(str, range(len(review.table) + 1)))
        found = drift_across(split, Levels(np.concatenate(sides), keys))
        return replace(review, later=split.test_name, psi=found.psi)

    own = bins_in(dataset.levels)
    time = period_column(dataset)
    periods = cut_periods(dataset.frame[time], time) if time else None
    if periods:
        split = by_time(dataset, periods)
        review = stability(split, own[split.train_rows], own[split.test_rows])
    if periods and not dataset.target.is_rate:
        by_period = _by_period(own, list(review.table["level"]), periods, dataset)
        review = replace(review, by_period=by_period)
    read = review.feature.step.columns
    if dataset.test is not None and all(name in dataset.test for name in read):
        return stability(against_test(dataset), own, bins_in(ColumnCache(dataset.test)))
    return review


def _by_period(bins: Ints, labels: list[str], periods: Periods, dataset: Dataset) -> pd.DataFrame:
    """Each period's WOE is against its own event rate, so only a change in the bin moves it."""
    outcome = Outcome(dataset.target.values, weights=dataset.observations.weights)
    tables = []
    for period, name in enumerate(periods.names):
        rows = np.flatnonzero((periods.codes == period) & (bins < len(labels)))
        counts = outcome.take(rows).table(bins[rows], len(labels))
        tables.append(woe_table(counts, labels, outcome.unit).assign(period=name))
    table = pd.concat(tables, ignore_index=True).rename(columns={"count": "rows"})
    return table.loc[table["rows"] > 0, ["period", "level", "rows", "events", "woe"]]

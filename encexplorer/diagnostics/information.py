"""Information Value and PSI, which are one divergence: between classes, or between samples.

    >>> found = information_value(codes, y)  # level codes from 0; y is 1 for the event
    >>> found.textbook, found.noise, found.net, found.strength
    >>> population_stability(train_codes, test_codes).drift

The textbook value scores each row with a weight of evidence that the row helped to make, so it
grows with the number of levels. Subtracting the noise floor over-corrects when the signal is real,
as strong levels carry less noise. ``net`` scores each row with the weight of evidence of the other
rows (or groups) instead: it is centred on 0 for noise at any cardinality, and on the true value
once levels hold a few rows of each class.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.target import is_rate_task
from encexplorer.diagnostics.null_distribution import Outcome, ceiling, random_tables, tally
from encexplorer.encoders.woe_table import against_rest, iv_terms, shares_of, textbook_woe

STRENGTH_BANDS = {"suspicious": 0.5, "strong": 0.3, "medium": 0.1, "weak": 0.02}
# Most of the deviance of rare claims is luck that no column explains, so these are low.
DEVIANCE_BANDS = {"strong": 0.05, "medium": 0.01, "weak": 0.001}
BANDS = {"iv": STRENGTH_BANDS, "d2": DEVIANCE_BANDS}
DRIFT_BANDS = {"severe": 0.25, "moderate": 0.1}
# A late rate that goes from 20% to 30% has a PSI of only 0.05, so the target is held to less.
TARGET_BANDS = {"severe": 0.25, "moderate": 0.02}
# A small level that is empty on one side makes a held-out value leap, so its far tail is heavier
# than a gamma curve's. At 100 rows a side, what the curve puts at 1e-5 comes about at 2e-4.
_HEAVY_TAIL = 1.35
FEWEST_STRAYS = 2.5  # One or two rows in new levels are never a finding.


@dataclass(frozen=True)
class Estimate:
    textbook: float
    noise: float  # the mean textbook value when the classes are dealt at random
    net: float  # the held-out value, at least 0
    significant: bool  # whether ``net`` is more than chance gives
    exclusive_significant: bool = False  # whether too much of class 1 is in levels that 0 lacks
    measure: str = "iv"  # or "d2", where the values are shares of the deviance

    @property
    def real(self) -> float:
        """What the verdict rests on: ``net``, or 0 where chance could explain it."""
        return self.net if self.significant else 0.0

    @property
    def strength(self) -> str:
        return band(self.real, BANDS[self.measure])

    @property
    def drift(self) -> str:
        return band(self.real, DRIFT_BANDS)

    def fields(self, name: str) -> dict[str, float]:
        """As a table's columns hold it, where `name` is "iv", "d2" or "psi"."""
        return {name: self.textbook, f"{name}_noise": self.noise, f"{name}_held_out": self.net}


def strength_measure(task: str) -> str:
    return "d2" if is_rate_task(task) else "iv"


def band(value: float, bands: dict[str, float]) -> str:
    return next((name for name, least in bands.items() if value >= least), "none")


def information_value(codes: Any, y: Any, seed: int = 0) -> Estimate:
    """IV of level codes against classes from 0. Several classes are taken one versus the rest."""
    classes = np.asarray(y, dtype=np.intp)
    outcome = Outcome(classes, max(int(classes.max()) + 1, 2), seed=seed)
    return measure(np.asarray(codes, dtype=np.intp), outcome)


def population_stability(train: Any, test: Any, seed: int = 0) -> Estimate:
    """PSI between two samples whose codes name the same levels."""
    sides = np.repeat([0, 1], [len(train), len(test)])
    return information_value(np.concatenate([train, test]), sides, seed)


def measure(codes: Ints, outcome: Outcome, alarms: float | None = None) -> Estimate:
    """``alarms`` is how often chance may pass for real, if that must be less than 1%."""
    if outcome.independent or np.count_nonzero(outcome.totals) < 2:
        return measure_table(outcome.table(codes), outcome.seed, alarms)
    rows = int(np.count_nonzero(outcome.classes == 1))
    return _estimate(*_score_shuffles(codes, outcome), rows, alarms, outcome.groups is not None)


def measure_table(table: Floats, seed: int = 0, alarms: float | None = None) -> Estimate:
    """From levels × classes, in whole numbers of independent rows."""
    totals = table.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return Estimate(0.0, 0.0, 0.0, False)
    # With so many rows on both sides, chance is far below any band of drift.
    few = alarms is not None and totals.min() >= 100_000
    found = _estimate(*_score_tables(table, seed, few), totals[1], alarms)
    if alarms is not None and _chance_of_singles(table) < alarms:
        return replace(found, exclusive_significant=True)
    return found


def _chance_of_singles(table: Floats) -> float:
    """That class 1 gets so many of the levels of one row, by Fisher's exact test.

    New rare levels show most clearly here, where the luck of larger levels cannot hide them.
    """
    totals, singles = table.sum(axis=0).round(), table[table.sum(axis=1) == 1].sum(axis=0).round()
    if singles[1] < FEWEST_STRAYS:
        return 1.0
    return float(hypergeom.sf(singles[1] - 1, totals.sum(), singles.sum(), totals[1]))


def _estimate(
    observed: Floats, drawn: Floats, rows: float, alarms: float | None, grouped: bool = False
) -> Estimate:
    (textbook, held_out, exclusive), (floors, chances, exclusives) = observed, drawn
    # Chance gives a held-out mean just under 0. Any more is signal that swapping groups of like
    # size could not destroy.
    kept = max(chances.mean(), 0.0)
    chances = chances - kept
    return Estimate(
        textbook=float(textbook),
        noise=float(max(floors.mean() - kept * grouped, 0.0)),
        net=float(max(held_out - chances.mean(), 0.0)),
        significant=bool(held_out > ceiling(chances, alarms and alarms**_HEAVY_TAIL)),
        exclusive_significant=bool(
            exclusive > ceiling(exclusives, alarms) and exclusive * rows > FEWEST_STRAYS
        ),
    )


def divergence_terms(table: Floats, totals: Floats | None = None) -> Floats:
    """Each level's part of the textbook IV or PSI of levels × classes."""
    totals = table.sum(axis=0) if totals is None else totals
    terms = iv_terms(table, totals, textbook_woe(table, totals))
    # Smoothing can turn the sign of a tiny level's WOE; such a level adds nothing.
    return _over_classes(np.maximum(terms, 0), totals)


def _over_classes(terms: Floats, totals: Floats) -> Floats:
    return terms[..., 0] if len(totals) == 2 else terms @ (totals / totals.sum())


def _exclusive_terms(table: Floats, totals: Floats) -> Floats:
    return shares_of(table[..., 1], totals[1]) * (table[..., 0] == 0)


def _log_odds(events: Floats, others: Floats) -> Floats:
    return np.log((np.maximum(events, 0) + 0.5) / (np.maximum(others, 0) + 0.5))


def _score_tables(observed: Floats, seed: int, few: bool) -> tuple[Floats, Floats]:
    """The three scores of independent rows, as observed and for each random table."""
    totals, width = observed.sum(axis=0), observed.shape[1]
    sizes = observed.sum(axis=1).astype(np.int64)
    # Single-row levels differ only by class, so they are drawn as one and scored by the lot.
    several, singles = sizes > 1, observed[sizes == 1].sum(axis=0)
    margins = np.append(sizes[several], int(singles.sum()))
    tables = np.zeros((1, len(margins), width))
    drawn = random_tables(margins[margins > 0], totals, seed, few)
    tables = tables.repeat(1 + len(drawn), axis=0)
    tables[0, :-1], tables[0, -1], tables[1:, : drawn.shape[1]] = observed[several], singles, drawn
    all_events, all_others = against_rest(totals)

    def terms(table: Floats) -> Floats:
        events, others = against_rest(table)
        held_out = shares_of(events, all_events) * _log_odds(events - 1, others)
        held_out -= shares_of(others, all_others) * _log_odds(events, others - 1)
        textbook, exclusive = divergence_terms(table, totals), _exclusive_terms(table, totals)
        return np.stack([textbook, _over_classes(held_out, totals), exclusive])

    scores = terms(tables[:, :-1]).sum(axis=-1) + terms(np.eye(width)) @ tables[:, -1].T
    return scores[:, 0], scores[:, 1:]


def _score_shuffles(codes: Ints, outcome: Outcome) -> tuple[Floats, Floats]:
    """The same for weighted or grouped rows, where a row is held out with all of its group."""
    levels, width = int(codes.max()) + 1, outcome.width
    if outcome.groups is None:
        cells, level_of_cell = np.arange(len(codes)), codes
    else:
        cells, pairs = pd.factorize(outcome.groups * levels + codes)
        level_of_cell = pairs % levels
    # The part of a weight that the class explains moves with the class; the rest stays put.
    class_weight, weights, evidence = np.ones(width), None, None
    if outcome.weights is not None:
        rows = np.bincount(outcome.classes, outcome.weights > 0, width)
        class_weight = np.where(rows > 0, shares_of(outcome.totals, rows), 1.0)
        weights = outcome.weights / class_weight[outcome.classes]
        evidence = weights * (weights.sum() / (weights @ weights))  # Kish's effective rows
    # With two classes a class's weight cancels out of IV. With more it shapes "the rest".
    mix = 1.0 if width == 2 else class_weight / class_weight.mean()

    def scores(classes: Ints) -> tuple[float, float, float]:
        table = tally(codes, levels, classes, width, weights) * class_weight / outcome.unit
        totals = table.sum(axis=0)
        whole = tally(codes, levels, classes, width, evidence) * mix
        own = tally(cells, len(level_of_cell), classes, width, evidence) * mix
        woe = _log_odds(*against_rest(whole.take(level_of_cell, axis=0) - own))
        held_out = iv_terms(own, whole.sum(axis=0), woe).sum(axis=0)
        return (
            divergence_terms(table, totals).sum(),
            float(_over_classes(held_out, totals)),
            _exclusive_terms(table, totals).sum(),
        )

    return np.array(scores(outcome.classes)), np.array(list(map(scores, outcome.shuffles))).T

"""Columns that give the target away: by their values, or by where they are blank."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.stats import rankdata

from encexplorer.core.arrays import Bools, Floats, Ints
from encexplorer.core.folds import make_folds
from encexplorer.core.levels import Levels
from encexplorer.core.observations import Observations
from encexplorer.core.ranking import auc
from encexplorer.core.rebasing import balancing_weights
from encexplorer.core.target import Target
from encexplorer.dataset.dataset import Dataset
from encexplorer.diagnostics.information import band
from encexplorer.diagnostics.null_distribution import tally
from encexplorer.diagnostics.views import (
    Classes,
    days_of,
    missing_rows,
    quantile_bins,
    sample_rows,
    target_classes,
)
from encexplorer.errors import EncexplorerError
from encexplorer.reports.findings import Finding, Remedy
from encexplorer.reports.wording import leak_reason
from encexplorer.sources import Column, Source

AUC_BANDS = {"leak": 0.97, "suspicious": 0.90}
R2_BANDS = {"leak": 0.95, "suspicious": 0.85}
MISSING_BANDS = {"leak": 0.97, "suspicious": 0.80}
FOLDS = 5
MOST_ROWS = 200_000
_SIGMAS = 3.5  # a score must be this far from guessing, or a handful of rows would always leak
_MOST_BINS = 64
#: The held-out AUC, or R², of a column alone from which it is taken for a copy of the target.
COPY_POWER = 0.999
# Levels that hold one class alone are suspicious once they cover this much of the rarer class.
_PURE, _PURE_ROWS, _PURE_COVER = 0.99, 20, 0.25


@dataclass(frozen=True)
class Leak:
    verdict: str  # ok, suspicious or leak
    power: float  # out of fold and alone: AUC, or for regression R² on the target's ranks
    missing_power: float  # the AUC of being blank; NaN for a column without blanks
    evidence: Mapping[str, Any] = field(default_factory=dict)  # the arguments of `leak_reason`
    by_blanks: bool = False  # whether it is being blank or filled that gives the target away
    may_be_trend: bool = False  # as strong as a leak, but of a date

    @property
    def is_near_perfect(self) -> bool:
        return self.verdict == "leak" or self.may_be_trend

    @property
    def reason(self) -> str:
        return leak_reason(**self.evidence) if self.evidence else ""


def column_leak(dataset: Dataset, name: str) -> Leak:
    def compute() -> Leak:
        if dataset.roles[name] == "numeric":
            return values_leak(dataset, dataset.numbers(name))
        if dataset.roles[name] != "date":
            return values_leak(dataset, dataset.column(name))
        leak = values_leak(dataset, days_of(dataset, name))
        # A target may follow the calendar closely in all honesty, as a growing price does.
        trend = leak.verdict == "leak" and not leak.by_blanks
        return replace(leak, verdict="suspicious", may_be_trend=True) if trend else leak

    return dataset.observations.once(("leak", name), compute)


def source_leak(dataset: Dataset, source: Source) -> Leak:
    """A date part, a difference, a ratio, bins or a cross, probed as a column is."""

    def compute() -> Leak:
        table = dataset.levels
        try:
            fitted = source.fit(table, dataset.observations)
            labelled = fitted.gives == "labels"
            return values_leak(dataset, fitted.levels(table) if labelled else fitted.numbers(table))
        except EncexplorerError:  # Whatever fits it says why it cannot be computed.
            return Leak("ok", np.nan, np.nan)

    if source.is_raw:
        return column_leak(dataset, source.name)
    return dataset.observations.once(("leak", source), compute)


def leak_findings(leaks: Mapping[Source, Leak]) -> Iterator[Finding]:
    """One for each leak: what is built on it gets none, unless that gives away still more."""
    told: list[set[str]] = []
    for source, leak in sorted(
        ((source, leak) for source, leak in leaks.items() if leak.verdict != "ok"),
        key=lambda one: (not one[1].is_near_perfect, len(one[0].columns), not one[0].is_raw),
    ):
        if any(columns <= set(source.columns) for columns in told):
            continue
        told.append(set(source.columns))
        dropped = source if len(source.columns) > 1 else Column(source.columns[0])
        facts, remedy = {"title": source.title, **leak.evidence}, Remedy("drop", (dropped,))
        if leak.verdict == "leak":
            yield Finding("leak", "bad", source.columns, facts, remedy)
        else:
            yield Finding("possible_leak", "caution", source.columns, facts, remedy)


def leaks_among(dataset: Dataset, sources: Iterable[Source]) -> list[Finding]:
    """Certain and possible ones, in these sources and in the columns that they read."""
    probed = dict.fromkeys(part for one in sources for part in (*map(Column, one.columns), one))
    leaks = {source: source_leak(dataset, source) for source in probed}
    strongest = sorted(leaks.items(), key=lambda item: -np.nan_to_num(item[1].power))
    return list(leak_findings(dict(strongest)))


def values_leak(dataset: Dataset, values: Floats | Levels) -> Leak:
    """Probe any levels or numbers (NaN where missing) that have an entry for each row."""
    found, *others = (probe.of(values) for probe in _probes(dataset))
    copies = (leak for leak in others if leak.verdict == "leak" and leak.power >= COPY_POWER)
    return next(copies, found)


def leak_measure(dataset: Dataset) -> str:
    """The glossary's term for a leak's ``power``."""
    return "r2_alone" if _probes(dataset)[0].by_order else "auc_alone"


def _probes(dataset: Dataset) -> list["_LeakProbe"]:
    """The first gives the verdict. Any others look only for copies."""

    def compute() -> list[_LeakProbe]:
        view, target = target_classes(dataset), dataset.target
        if not target.is_rate:
            return [_LeakProbe(view, target.values if target.is_numeric else None)]
        claimed = (target.values > 0).astype(np.intp)
        claims = Classes(replace(view.outcome, classes=claimed), ("0", "above 0"))
        any_claim = [] if claimed.all() else [_LeakProbe(claims, None, target.exposure)]
        if claimed.mean() <= 0.5:  # The order of so many zeros says little.
            return any_claim
        totals = _LeakProbe(view, target.totals, target.exposure)
        return [_LeakProbe(view, target.values), totals, *any_claim]

    return dataset.observations.once("leak probes", compute)


def can_be_time(dataset: Dataset, name: str) -> bool:
    """A date that is filled in only once the outcome is known cannot put the rows in order."""
    return not (dataset.frame[name].isna().any() and column_leak(dataset, name).by_blanks)


def auc_margin(classes: Ints, weights: Floats | None, groups: Ints | None) -> float:
    """How far above 0.5 chance could take the AUC of one class against the rest."""
    units = np.arange(len(classes)) if groups is None else groups
    table = tally(units, int(units.max()) + 1, classes, 2, weights)
    totals = table.sum(axis=0)
    if not totals.all():
        return np.inf
    # A group that holds both classes cannot tilt the score by its own level, only its rows can.
    by_group = ((table / totals) @ [-1, 1]) ** 2
    shares = (1.0 if weights is None else weights) / totals[classes]
    return _SIGMAS * float(np.sqrt(max(by_group.sum(), shares @ shares) / 12))


class _LeakProbe:
    """What all columns share: the rows, their folds, and the target as classes and as ranks.

    ``numbers`` are a numeric target's. What its ``exposure`` alone tells of it is no leak.
    """

    def __init__(
        self, view: Classes, numbers: Floats | None, exposure: Floats | None = None
    ) -> None:
        self.rows, weights = sample_rows(view.outcome, MOST_ROWS)
        self.weights = np.ones(len(self.rows)) if weights is None else weights / weights.mean()
        outcome = view.outcome.take(self.rows)
        self.classes, self.names = outcome.classes, view.names
        self.by_order, self.of_claims = numbers is not None, exposure is not None
        self.is_binary = len(self.names) == 2 and not self.by_order
        target = Target("multiclass", self.classes, self.names)
        observations = Observations(
            len(self.rows), target, groups=outcome.groups, seed=outcome.seed
        )
        self.fold = make_folds(observations, FOLDS, shuffle=True).of_row
        self.rebases = outcome.groups is not None
        self.prior = np.bincount(self.classes, self.weights, len(self.names)) / len(self.rows)
        self.events = [1] if len(self.names) == 2 else np.flatnonzero(self.prior).tolist()
        self.margins = [
            auc_margin(1 * (self.classes == k), self.weights, outcome.groups) for k in self.events
        ]
        self.least_auc = 0.5 + self._mean(self.margins)
        self.least_r2 = 0.0
        if numbers is not None:
            self.ranks = self._standardized(rankdata(numbers[self.rows]))
            units = len(self.rows) if outcome.groups is None else len(np.unique(outcome.groups))
            self.least_r2 = _SIGMAS**2 / units
        if exposure is not None:  # A leak must go half of the way from there to certainty.
            least = (1 + self.numbers(exposure[self.rows]).power) / 2
            self.least_auc, self.least_r2 = max(self.least_auc, least), max(self.least_r2, least)

    def of(self, values: Floats | Levels) -> Leak:
        if not isinstance(values, Levels):
            return self.numbers(np.where(np.isfinite(values), values, np.nan)[self.rows])
        levels = values.take(self.rows)
        return self.levels(levels.codes, missing_rows(levels))

    def numbers(self, values: Floats) -> Leak:
        bins = min(_MOST_BINS, int(np.sqrt(len(values))) + 1)
        missing = np.isnan(values)
        # Bins blur a threshold, which the bare order of the numbers shows with nothing fitted.
        ordered = np.where(missing, -np.inf, values)
        if self.by_order:
            ranks = self._standardized(rankdata(ordered))
            monotone = float(np.average(ranks * self.ranks, weights=self.weights) ** 2)
        else:
            monotone = self._either_way(ordered)[0] if self.is_binary else 0.0
        return self.levels(quantile_bins(values, bins).codes, missing, monotone)

    def levels(self, codes: Ints, missing: Bools, at_least: float = 0.0) -> Leak:
        levels = int(codes.max()) + 1
        cells = self.fold * levels + codes
        own = tally(cells, FOLDS * levels, self.classes, len(self.names), self.weights)
        fed = _other_folds(own)
        if self.by_order:
            power = max(self._r2(cells, fed.sum(axis=1)), at_least)
            verdict = band(power, R2_BANDS) if power > self.least_r2 else "none"
            evidence = {"sign": "order", "score": power}
        else:
            power = max(self._auc(own, fed), at_least)
            verdict = band(power, AUC_BANDS) if power > self.least_auc else "none"
            evidence = {"sign": "claims" if self.of_claims else "values", "score": power}

        blank, by_blanks, why = self._blanks(missing)
        if by_blanks == "leak" or (by_blanks == "suspicious" and verdict != "leak"):
            return Leak(by_blanks, power, blank, why, by_blanks=True)
        if verdict != "none":
            return Leak(verdict, power, blank, evidence, by_blanks != "none")
        # Where claims are common, an honest level of high risk has one in every row.
        may_be_pure = self.is_binary and not (self.of_claims and self.prior[1] > _PURE_COVER)
        if may_be_pure and (evidence := self._pure_levels(own, fed)):
            return Leak("suspicious", power, blank, evidence)
        return Leak("ok", power, blank)

    def _blanks(self, missing: Bools) -> tuple[float, str, dict[str, Any]]:
        if missing.all() or not missing.any():
            return np.nan, "none", {}
        by_class = self._either_way(missing)
        power = self._mean(by_class)
        verdict = band(power, MISSING_BANDS) if power > self.least_auc else "none"
        if not self.by_order and verdict != "none":
            return power, verdict, {"sign": "blanks", "score": power}
        # Short of the whole target, blanks may give away one class, or one half of a number.
        for event, score, margin in zip(self.events, by_class, self.margins, strict=True):
            if score >= max(MISSING_BANDS["leak"], 0.5 + margin):
                evidence = {"sign": "blanks_of_class", "score": score, "label": self.names[event]}
                return power, "suspicious", evidence
        return power, "none", {}

    def _auc(self, own: Floats, fed: Floats) -> float:
        if self.rebases:
            by_fold = fed.reshape(FOLDS, -1, len(self.names))
            totals = by_fold.sum(axis=1)
            shares = totals / (totals.sum(axis=1, keepdims=True) + 1e-300)
            fed = (by_fold * balancing_weights(shares, self.prior)[:, None]).reshape(fed.shape)
        used = own.any(axis=1)
        own, fed = own[used], fed[used]
        rates = np.round((fed + self.prior) / (fed.sum(axis=1, keepdims=True) + 1), 12)
        sizes = own.sum(axis=1)
        return self._mean([auc(rates[:, k], own[:, k], sizes - own[:, k]) for k in self.events])

    def _r2(self, cells: Ints, fed_weight: Floats) -> float:
        sums = _other_folds(np.bincount(cells, self.weights * self.ranks, len(fed_weight)))
        if self.rebases:  # The ranks of all rows have a mean of 0.
            weight, total = (part.reshape(FOLDS, -1).sum(axis=1) for part in (fed_weight, sums))
            sums -= fed_weight * (total / (weight + 1e-9)).repeat(len(sums) // FOLDS)
        guess = (sums / (fed_weight + 1e-9))[cells]
        return max(1 - float(np.average((self.ranks - guess) ** 2, weights=self.weights)), 0.0)

    def _either_way(self, scores: np.ndarray) -> list[float]:
        hits = [self.weights * (self.classes == k) for k in self.events]
        return [0.5 + abs(auc(scores, hit, self.weights - hit) - 0.5) for hit in hits]

    def _pure_levels(self, own: Floats, fed: Floats) -> dict[str, Any]:
        """Catches what is recorded after the fact for only some events, such as a recovery fee."""
        rare = 1 if self.prior[1] <= 0.6 else 0
        sizes = fed.sum(axis=1)
        caught = own[(sizes >= _PURE_ROWS) & (fed[:, rare] >= _PURE * sizes)].sum(axis=0)
        if caught[rare] < max(_PURE * caught.sum(), _PURE_COVER * own[:, rare].sum(), _PURE_ROWS):
            return {}
        marked = caught[rare] / own[:, rare].sum()
        return {"sign": "pure_levels", "score": marked, "label": self.names[rare]}

    def _mean(self, by_class: list[float]) -> float:
        return float(np.average(by_class, weights=self.prior[self.events] + 1e-12))

    def _standardized(self, values: Floats) -> Floats:
        centred = values - np.average(values, weights=self.weights)
        spread = np.sqrt(np.average(centred**2, weights=self.weights))
        return centred / spread if spread > 1e-6 else np.zeros(len(values))


def _other_folds(own: Floats) -> Floats:
    """For each (fold, level) entry, the sum of that level's entries in the other folds."""
    by_fold = own.reshape(FOLDS, -1)
    return (by_fold.sum(axis=0) - by_fold).reshape(own.shape)

"""Log odds of the event, as credit scoring and click prediction use them."""

from functools import partial

import numpy as np
from scipy.special import log_expit

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.statistics import LevelStats
from encexplorer.core.target import CLASS_TASKS
from encexplorer.encoders.means import sigmoid_parameters, sigmoid_terms
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import Coding, encoder, per_class
from encexplorer.encoders.terms import Term, worked

FAMILY = "Odds"
REGULARIZATION = Parameter(
    "regularization", 1.0, "number", "Imaginary events and non-events added to each level."
)
_MOST_STARTING_GROUPS = 100
ODDS_RATIO_TERMS = (
    Term("a", "events + 0.5", "the level's events, plus a half"),
    Term("b", "non_events + 0.5", "the level's non-events, plus a half"),
    Term("c", "all_events - events + 0.5", "the events elsewhere, plus a half"),
    Term("d", "all_non_events - non_events + 0.5", "the non-events elsewhere, plus a half"),
)


def weight_of_evidence(
    events: Floats, non_events: Floats, totals: tuple[Floats, Floats], regularization: float
) -> Floats:
    """Positive means riskier. Unregularised, a level with an empty cell gets 0.5 in both."""
    added = regularization or 0.5 * ((events == 0) | (non_events == 0))
    all_events, all_non_events = (total + 2 * regularization for total in totals)
    odds = (events + added) / (non_events + added)
    both_classes = (totals[0] > 0) & (totals[1] > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(both_classes, np.log(odds * (all_non_events / all_events)), 0.0)


def _counts_of(what: str, events: Floats, non_events: Floats) -> list[Term]:
    return [
        Term("events", events, f"events in {what}"),
        Term("non_events", non_events, f"non-events in {what}"),
    ]


def _woe_derivation(
    what: str, events: Floats, non_events: Floats, r: float, entry: int, output: int
) -> list[Term]:
    patched = not r and not (events[entry, output] and non_events[entry, output])
    share = "({0} + 0.5) / all_{0}" if patched else "({0} + r) / (all_{0} + 2 * r)"
    note = ", with 0.5 added since one count is 0" if patched else ""
    return worked(
        "ln(A / B)",
        *_counts_of(what, events, non_events),
        Term("r", r, "the regularization"),
        Term("A", share.format("events"), f"its share of the events{note}"),
        Term("B", share.format("non_events"), f"its share of the non-events{note}"),
    )


def log_odds_ratio(stats: LevelStats) -> tuple[Floats, Floats]:
    """Each entry's log odds against all other rows, and its variance. Each cell gets 0.5 more."""
    return _log_odds_ratio(stats.events, stats.non_events, stats.class_totals)


def _log_odds_ratio(
    events: Floats, non_events: Floats, totals: tuple[Floats, Floats]
) -> tuple[Floats, Floats]:
    a, b = events + 0.5, non_events + 0.5
    c, d = totals[0] + 0.5 - events, totals[1] + 0.5 - non_events
    return np.log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d


@encoder(
    "Weight of evidence",
    FAMILY,
    "ln( (events + r)/(all events + 2r) ÷ (non-events + r)/(all non-events + 2r) )",
    REGULARIZATION,
    tasks=CLASS_TASKS,
    row_by_row=True,
)
def woe(stats: LevelStats, regularization: float) -> Coding:
    """How much the level raises or lowers the log odds of the event: positive means riskier. It
    is the standard input to a logistic scorecard."""
    values = weight_of_evidence(stats.events, stats.non_events, stats.class_totals, regularization)
    derivation = partial(
        _woe_derivation, "the level", stats.events, stats.non_events, regularization
    )
    return Coding(values, names=per_class(stats), derivation=derivation)


@encoder(
    "Binned weight of evidence",
    FAMILY,
    "the weight of evidence of the level's group",
    Parameter("bins", 5, "whole", "The most groups to form.", low=1, high=50),
    Parameter("min_share", 0.05, "number", "The smallest share of rows in a group.", high=0.5),
    REGULARIZATION,
    tasks=CLASS_TASKS,
)
def woe_binned(stats: LevelStats, bins: int, min_share: float, regularization: float) -> Coding:
    """Merges levels of similar event rate into a few large groups, then takes each group's
    weight of evidence. Scorecard builders call it coarse classing."""
    seen = stats.weight[:, 0] > 0
    rows = stats.weight[seen, 0]
    events, non_events = np.zeros_like(stats.events), np.zeros_like(stats.events)
    for column in range(events.shape[1]):
        group = _rate_groups(rows, stats.events[seen, column], bins, min_share * rows.sum())
        events[seen, column] = np.bincount(group, stats.events[seen, column])[group]
        non_events[seen, column] = np.bincount(group, stats.non_events[seen, column])[group]
    values = weight_of_evidence(events, non_events, stats.class_totals, regularization)
    what = "the level's group of levels with a similar rate"
    derivation = partial(_woe_derivation, what, events, non_events, regularization)
    return Coding(values, names=per_class(stats), derivation=derivation)


def _rate_groups(rows: Floats, events: Floats, most: int, smallest: float) -> Ints:
    """Join neighbours in event rate, least different first, and undersized groups before all."""
    group = np.unique(np.round(events / rows, 11), return_inverse=True)[1]
    if group.max() >= _MOST_STARTING_GROUPS:
        sizes = np.bincount(group, rows)
        slices = (np.cumsum(sizes) - sizes / 2) * _MOST_STARTING_GROUPS // sizes.sum()
        group = np.unique(slices, return_inverse=True)[1][group]
    start_sizes, start_events = np.bincount(group, rows), np.bincount(group, events)
    joined = np.arange(len(start_sizes))
    while True:
        sizes = np.bincount(joined, start_sizes)
        small = sizes < smallest
        if len(sizes) == 1 or (len(sizes) <= most and not small.any()):
            return joined[group]
        gaps = np.diff(np.bincount(joined, start_events) / sizes)
        cost = np.round(gaps**2 / (1 / sizes[:-1] + 1 / sizes[1:]), 11)
        if small.any():
            cost[~(small[:-1] | small[1:])] = np.inf
        joined[joined > cost.argmin()] -= 1


@encoder(
    "Log odds",
    FAMILY,
    "logit(λ·p + (1 − λ)·ȳ) − logit(p), with λ = 1 / (1 + exp((n − k) / f))",
    *sigmoid_parameters(k=20.0, f=10.0),
    tasks=CLASS_TASKS,
    row_by_row=True,
)
def log_odds(stats: LevelStats, k: float, f: float) -> Coding:
    """The log odds of the level's smoothed event rate, less those of the prior. With several
    classes it is the log of each class's smoothed share over its prior."""
    trust = (stats.weight - k) / f

    def log_lift(count: Floats, total: Floats) -> Floats:
        # In logs, since λ underflows for a large level whose count is 0.
        lift = np.log(count) - np.log(stats.weight) + (np.log(stats.total_weight) - np.log(total))
        blend = np.logaddexp(log_expit(-trust), log_expit(trust) + lift)
        return np.where(total > 0, blend, 0.0)

    events, non_events = stats.class_totals
    values = log_lift(stats.events, events)
    if stats.target.task == "binary":
        values -= log_lift(stats.non_events, non_events)

    def derivation(entry: int, output: int) -> list[Term]:
        terms = [*sigmoid_terms(k, f), Term("q", "λ * p + (1 - λ) * ȳ", "the smoothed rate")]
        if stats.target.task != "binary":
            return worked("ln(q / p)", *terms)
        rest = Term("u", "λ * (1 - p) + (1 - λ) * (1 - ȳ)", "the same for non-events, or 1 − q")
        return worked("ln(q / u) - ln(p / (1 - p))", *terms, rest)

    return Coding(values, names=per_class(stats), derivation=derivation)


@encoder(
    "Bin counting",
    FAMILY,
    "rows of each class, and ln(odds in the level / odds in all other rows)",
    Parameter("backoff", 5.0, "number", "Levels with fewer rows share one back-off bin."),
    neutral="all 0",
    tasks=CLASS_TASKS,
    gives="counts",
)
def bin_count(stats: LevelStats, backoff: float) -> Coding:
    """Hands the model the level's class counts and its log odds ratio, so it sees both the rate
    and the evidence. Rare levels are counted together."""
    rare = stats.raw.weight[:, 0] < backoff
    events, non_events = stats.events.copy(), stats.non_events.copy()
    for counts in (events, non_events):
        counts[rare] = counts[rare].sum(axis=0)
    ratio = _log_odds_ratio(events, non_events, stats.class_totals)[0]
    # Early periods have had fewer rows, and their counts must not be lower for that.
    stretch = stats.base.total_weight / stats.total_weight

    def derivation(entry: int, output: int) -> list[Term]:
        what = "the back-off bin of all rare levels" if rare[entry] else "the level"
        counts = _counts_of(what, events, non_events)
        if output >= len(stats.target.classes):
            return worked("ln(a * d / (b * c))", *counts, *ODDS_RATIO_TERMS)
        first_of_two = stats.target.task == "binary" and output == 0
        own = "non_events" if first_of_two else "events"
        if stretch == 1:
            return worked(own, *counts)
        meaning = "all training rows, over the feeding ones"
        return worked(f"{own} * stretch", *counts, Term("stretch", stretch, meaning))

    if stats.target.task == "multiclass":
        by_class = per_class(stats, "count", "log_odds")
        return Coding(np.hstack([events * stretch, ratio]), names=by_class, derivation=derivation)
    names = [*(f"count_{label}" for label in stats.target.classes), "log_odds"]
    values = np.hstack([non_events * stretch, events * stretch, ratio])
    return Coding(values, names=names, derivation=derivation)

"""More of the target's distribution in a level than its mean."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import betaincinv

from encexplorer.core.arrays import Floats, Ints
from encexplorer.core.statistics import LevelStats, Quantity
from encexplorer.encoders.means import M, imaginary_rows
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import BUT_RATES, Coding, encoder, per_class
from encexplorer.encoders.terms import Term, worked

FAMILY = "Target distributions"
OVERALL = "that of all rows"
_SMALLEST_SHAPE = 1e-3  # a Beta with α or β of 0 has no finite skewness or kurtosis
_BETA_FORMULAS = {
    "mean": "α / (α + β)",
    "mode": "(α - 1) / (α + β - 2)",
    "median": "beta_median(α, β)",
    "variance": "α * β / ((α + β) ** 2 * (α + β + 1))",
    "skewness": "2 * (β - α) * sqrt(α + β + 1) / ((α + β + 2) * sqrt(α * β))",
    "kurtosis": "6 * ((α - β) ** 2 * (α + β + 1) - α * β * (α + β + 2))"
    " / (α * β * (α + β + 2) * (α + β + 3))",
}
# Each with the highest power of the target that it needs.
_MOMENT_FORMULAS = {
    "variance": (2, "M2 - M1 ** 2"),
    "skewness": (3, "(M3 - 3 * M1 * M2 + 2 * M1 ** 3) / (M2 - M1 ** 2) ** 1.5"),
    "kurtosis": (4, "(M4 - 4 * M1 * M3 + 6 * M1**2 * M2 - 3 * M1**4) / (M2 - M1**2) ** 2 - 3"),
}


def _statistics(default: tuple[str, ...], *choices: str) -> Parameter:
    return Parameter("stats", default, "choices", "Which statistics to output.", choices=choices)


@encoder(
    "Beta",
    FAMILY,
    "a statistic of Beta(events + t·p, non-events + t·(1 − p)), with t = max(n_min − n, 0)",
    Parameter("n_min", 10.0, "number", "Smaller levels are topped up to this many rows."),
    _statistics(("mean",), "mean", "mode", "median", "variance", "skewness", "kurtosis"),
    neutral="that of n_min rows at the prior",
    tasks=BUT_RATES,
    row_by_row=True,
)
def beta(level: LevelStats, n_min: float, stats: Sequence[str]) -> Coding:
    """Describes our belief about the level's event rate, so a model can also see how sure it is.
    A regression target is first scaled to run from 0 to 1."""
    low, span = 0.0, 1.0
    if level.target.is_numeric:
        values = level.base.rows()[1]
        low, span = values.min(), np.ptp(values) or 1.0

    def describe(rate: Floats, rows: Floats | float) -> Floats:
        rate = np.clip((rate - low) / span, 0, 1)
        return np.hstack([_beta_statistic(name, rate, rows) for name in stats])

    top_up = np.maximum(n_min - level.weight, 0)
    values = describe(level.shrunk_mean(top_up), level.weight + top_up)

    def derivation(entry: int, output: int) -> list[Term]:
        place, column = divmod(output, len(level.prior))
        rows = (level.weight + top_up)[entry, 0]
        a = rows * (level.shrunk_mean(top_up)[entry, column] - low) / span
        scale = (low, span) if level.target.is_numeric else None
        return _beta_derivation(stats[place], n_min, min(a, rows - a), scale, values[entry, output])

    neutral = describe(level.prior, n_min or 1.0)
    return Coding(values, neutral, per_class(level, *stats), derivation=derivation)


def _beta_derivation(
    name: str, n_min: float, smaller: float, scale: tuple[float, float] | None, value: float
) -> list[Term]:
    terms = [
        Term("n_min", n_min, "smaller levels are topped up to this many rows"),
        Term("t", "max(n_min - n, 0)", "imaginary rows at the prior"),
    ]
    shapes = ["events + t * p", "non_events + t * (1 - p)"]
    if scale:
        terms += [
            Term("low", scale[0], "the lowest target"),
            Term("span", scale[1], "the distance to the highest"),
            Term("q", "((n * ȳ + t * p) / (n + t) - low) / span", "the mean, scaled to 0 to 1"),
        ]
        shapes = ["(n + t) * q", "(n + t) * (1 - q)"]
    if name != "mean" and smaller < _SMALLEST_SHAPE:
        shapes = [f"max({shape}, {_SMALLEST_SHAPE})" for shape in shapes]
    terms += [
        Term("α", shapes[0], "the evidence for"),
        Term("β", shapes[1], "the evidence against"),
    ]
    if name == "mode" and smaller <= 1 + 1e-9:
        end = Term("end", value, "with α or β at most 1 there is no inner peak: the heavier end")
        return worked("end", *terms, end)
    return worked(_BETA_FORMULAS[name], *terms)


def _beta_statistic(name: str, rate: Floats, rows: Floats | float) -> Floats:
    a = np.maximum(rate * rows, _SMALLEST_SHAPE)
    b = np.maximum((1 - rate) * rows, _SMALLEST_SHAPE)
    n = a + b
    match name:
        case "mean":
            return rate
        case "mode":
            # Without an inner peak, the mode is the end that the density leans to.
            peaked = (a > 1 + 1e-9) & (b > 1 + 1e-9)
            return np.where(peaked, (a - 1) / (n - 2), (np.sign(np.round(a - b, 9)) + 1) / 2)
        case "median":
            return betaincinv(a, b, 0.5)
        case "variance":
            return a * b / (n**2 * (n + 1))
        case "skewness":
            return 2 * (b - a) * np.sqrt(n + 1) / ((n + 2) * np.sqrt(a * b))
        case _:
            return 6 * ((a - b) ** 2 * (n + 1) - a * b * (n + 2)) / (a * b * (n + 2) * (n + 3))


@encoder(
    "Bayesian moments",
    FAMILY,
    "a moment of the level's targets, mixed with m rows of the overall distribution",
    M,
    _statistics(("mean", "variance"), "mean", "variance", "skewness", "kurtosis"),
    neutral=OVERALL,
    tasks=BUT_RATES,
    row_by_row=True,
    moments=4,
)
def bayesian(level: LevelStats, m: float, stats: Sequence[str]) -> Coding:
    """The mean, spread and shape of the target in the level, each shrunk towards that of all
    rows. It helps where levels differ in risk as well as in average."""

    def overall(power: int) -> Floats:
        return level.power_total(power) / level.total_weight

    def shrunk(power: int) -> Floats:
        return (level.power_sum(power) + m * overall(power)) / (level.weight + m)

    def describe(raw: Callable[[int], Floats]) -> Floats:
        return np.hstack([_moment(name, raw, level.centre) for name in stats])

    def derivation(entry: int, output: int) -> list[Term]:
        name, terms = stats[output // len(level.prior)], [imaginary_rows(m)]
        if name == "mean":
            return worked("(n * ȳ + m * p) / (n + m)", *terms)
        highest, formula = _MOMENT_FORMULAS[name]
        base = f"(y − {level.centre:.10g})".replace("− -", "+ ") if level.centre else "y"
        for k, raised in enumerate(["", "²", "³", "⁴"][:highest], 1):
            terms += [
                Term(f"S{k}", level.power_sum(k), f"the level's sum of {base}{raised}"),
                Term(f"A{k}", overall(k), f"the overall mean of {base}{raised}"),
                Term(f"M{k}", f"(S{k} + m * A{k}) / (n + m)", f"the shrunk mean of {base}{raised}"),
            ]
        return worked(formula, *terms)

    return Coding(
        describe(shrunk), describe(overall), per_class(level, *stats), derivation=derivation
    )


def _moment(name: str, raw: Callable[[int], Floats], centre: float) -> Floats:
    """From ``raw(k)``, the mean of the centred target's k-th power."""
    mean = raw(1)
    if name == "mean":
        return mean + centre
    variance = raw(2) - mean**2
    varies = variance > 1e-12 * raw(2)
    if name == "variance":
        return np.where(varies, variance, 0.0)
    if name == "skewness":
        shape = (raw(3) - 3 * mean * variance - mean**3) / variance**1.5
    else:
        shape = (
            raw(4) - 4 * mean * raw(3) + 6 * mean**2 * variance + 3 * mean**4
        ) / variance**2 - 3
    # Where the spread is tiny beside the mean, rounding swamps the higher powers.
    return np.where(variance > 1e-6 * raw(2), shape, 0.0)


@encoder(
    "Quantile",
    FAMILY,
    "(n·q + m·Q) / (n + m), with q the level's quantile and Q that of all rows",
    Parameter("quantiles", (0.5,), "numbers", "Which quantiles; 0.5 is the median.", high=1),
    M,
    neutral=OVERALL,
    tasks=BUT_RATES,
)
def quantile(stats: LevelStats, quantiles: Sequence[float], m: float) -> Coding:
    """A shrunk median, or any quantiles, of the target in the level. It resists outliers, so it
    suits skewed amounts; on classes it is only a vote."""
    codes, values, weights = stats.rows()
    classes = range(len(stats.target.classes))
    targets = [values == c for c in classes] if stats.target.task == "multiclass" else [values]

    def by(bins: Ints, size: int) -> Floats:
        each = [_quantiles(bins, size, y.astype(float), weights, quantiles) for y in targets]
        return np.stack(each, axis=2).reshape(size, -1)

    own, overall = by(codes, len(stats.weight)), by(np.zeros_like(codes), 1)[0]
    names = per_class(stats, *(f"q{100 * share:g}" for share in quantiles))

    def derivation(entry: int, output: int) -> list[Term]:
        which = f"the {quantiles[output // len(targets)]:g} quantile"
        return worked(
            "(n * q + m * Q) / (n + m)",
            imaginary_rows(m),
            Term("q", own, f"{which} of the level's targets"),
            Term("Q", overall, f"{which} over all levels"),
        )

    shrunk = (stats.weight * own + m * overall) / (stats.weight + m)
    return Coding(shrunk, overall, names, derivation=derivation)


def _quantiles(
    bins: Ints, size: int, values: Floats, weights: Floats, shares: Sequence[float] | Floats
) -> Floats:
    """``np.quantile`` in each bin, as if each row were repeated as often as its weight says."""
    order = np.lexsort((values, bins))
    weights = weights / min(weights.min(), 1)
    reached, sizes = np.cumsum(weights[order]), np.bincount(bins, weights, size)[:, None]
    ends = np.cumsum(np.bincount(bins, minlength=size))[:, None]
    starts = np.r_[[[0]], ends[:-1]]

    def value_at(position: Floats) -> Floats:
        row = np.searchsorted(reached, np.r_[0, reached][starts] + position + 0.5)
        return values[order[np.minimum(row, ends - 1)]]

    whole, fraction = np.divmod(np.maximum(sizes - 1, 0) * np.asarray(shares), 1)
    return value_at(whole) + fraction * (value_at(whole + 1) - value_at(whole))


@encoder(
    "Histogram",
    FAMILY,
    "rows of each class in the level / n",
    Parameter("bins", 4, "whole", "Quantile bins for a regression target.", low=2, high=100),
    neutral=OVERALL,
    tasks=BUT_RATES,
    row_by_row=True,
)
def histogram(stats: LevelStats, bins: int) -> Coding:
    """The share of each class in the level, with no smoothing. A regression target is first cut
    into bins of equal size."""
    target = stats.target
    column, names = target.values, target.classes
    if target.is_numeric:
        codes, values, weights = stats.base.rows()
        edges = _quantiles(np.zeros_like(codes), 1, values, weights, np.arange(1, bins) / bins)[0]
        column = np.searchsorted(edges, target.values)
        names = tuple(f"bin{number + 1}" for number in range(bins))
    counts = Quantity(stats.observations.weights, column, len(names))
    if not target.is_numeric:
        counts = stats.observations.once("class counts", lambda: counts)

    def derivation(entry: int, output: int) -> list[Term]:
        what = f"is {names[output]}"
        if target.is_numeric:
            low, high = np.r_[-np.inf, edges, np.inf][output : output + 2]
            what = f"is above {low:.10g} and at most {high:.10g}".replace("inf", "∞")
        return worked("c / n", Term("c", stats.sum(counts), f"those of them whose target {what}"))

    overall = stats.total(counts) / stats.total_weight
    return Coding(stats.sum(counts) / stats.weight, overall, names, derivation=derivation)

"""The level's mean target, pulled towards the prior where the level is small."""

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from encexplorer.core.arrays import Floats
from encexplorer.core.credibility import credibility
from encexplorer.core.statistics import LevelStats, mean_exposure
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import ANY_TASK, BUT_RATES, Coding, encoder, per_class
from encexplorer.encoders.terms import Term, worked

FAMILY = "Target means"
PRIOR = "the prior"
M = Parameter("m", 1.0, "number", "How many imaginary rows at the prior each level gets.")
SMOOTHING = Parameter(
    "smoothing",
    "auto",
    "number",
    "How many imaginary rows at the prior each level gets. 0 is the raw mean; auto estimates it.",
)
# A single-row level is always shrunk a little, and a useless column keeps its order of levels.
AUTO_SMOOTHING_BOUNDS = (0.1, 1000.0)


def sigmoid_parameters(k: float, f: float) -> tuple[Parameter, Parameter]:
    return (
        Parameter("k", k, "number", "The level size at which level and prior count equally."),
        Parameter("f", f, "number", "How gradually trust passes to the level.", low=0.001),
    )


def sigmoid_terms(k: float, f: float) -> list[Term]:
    return [
        Term("k", k, "the level size at which level and prior count equally"),
        Term("f", f, "how gradually trust passes to the level"),
        Term("λ", "1 / (1 + exp((n - k) / f))", "the share given to the prior"),
    ]


def imaginary_rows(rows: float, symbol: str = "m", estimated: bool = False) -> Term:
    source = ", estimated from how much the levels differ" if estimated else ""
    return Term(symbol, rows, f"imaginary rows at the prior{source}")


def _spread_of_levels(stats: LevelStats) -> Floats:
    """How many levels have rows, Σn², and Σ(Σy)²/n."""
    weight, sums = stats.weight, stats.power_sum(1)
    empty = weight == 0
    explained = np.einsum("ij,ij", sums, sums / (weight + empty))
    levels = len(weight) - np.count_nonzero(empty)
    return np.array([levels, np.einsum("ij,ij", weight, weight), explained])


def squares_within(stats: LevelStats, explained: float | None = None) -> tuple[float, float]:
    """The target's sums of squares within and between levels, added over the classes."""
    if explained is None:
        explained = float(stats.over_levels(_spread_of_levels)[2])
    overall = float((stats.power_total(1) ** 2).sum()) / stats.total_weight
    return max(float(stats.power_total(2).sum()) - explained, 0.0), explained - overall


def _credibility_rows(stats: LevelStats) -> float:
    """The bounds are on claims here, since a row may hold very few."""
    least, most = AUTO_SMOOTHING_BOUNDS
    dispersion, spread = credibility(stats)
    claims = float(np.clip(1 / spread, least, most)) if spread else most
    per_row = float(stats.prior[0]) * mean_exposure(stats.observations)
    return claims * dispersion / per_row if per_row > 0 else most


def smoothing_rows(stats: LevelStats, smoothing: float | str) -> float:
    """``auto`` is within-level over between-level variance, from a one-way analysis of variance."""
    if not isinstance(smoothing, str):
        return smoothing
    if stats.target.is_rate:
        return _credibility_rows(stats)
    least, most = AUTO_SMOOTHING_BOUNDS
    stats = stats.raw
    rows = stats.total_weight
    levels, squared_sizes, explained = stats.over_levels(_spread_of_levels).tolist()
    if levels < 2 or rows <= levels:
        return most
    within, between = squares_within(stats, explained)
    noise = within / (rows - levels)
    typical_size = (rows - squared_sizes / rows) / (levels - 1)
    signal = (between / (levels - 1) - noise) / typical_size
    constant = within + between <= 1e-12 * float(stats.power_total(2).sum())
    return most if signal <= 0 or constant else float(np.clip(noise / signal, least, most))


@encoder(
    "Target encoding",
    FAMILY,
    "(n·ȳ + s·p) / (n + s)",
    SMOOTHING,
    neutral=PRIOR,
    tasks=ANY_TASK,
    row_by_row=True,
)
def target(stats: LevelStats, smoothing: float | str) -> Coding:
    """The level's mean target, shrunk towards the prior as far as the data call for. One strong
    column at any number of levels, and the usual first choice."""
    s = smoothing_rows(stats, smoothing)

    def derivation(entry: int, output: int) -> list[Term]:
        return worked("(n * ȳ + s * p) / (n + s)", imaginary_rows(s, "s", smoothing == "auto"))

    return Coding(stats.shrunk_mean(s), stats.prior, per_class(stats), derivation=derivation)


@encoder(
    "M-estimate", FAMILY, "(n·ȳ + m·p) / (n + m)", M, neutral=PRIOR, tasks=ANY_TASK, row_by_row=True
)
def m_estimate(stats: LevelStats, m: float) -> Coding:
    """The level's mean target after adding m imaginary rows at the prior. You choose m: the
    larger it is, the more small levels are shrunk."""

    def derivation(entry: int, output: int) -> list[Term]:
        return worked("(n * ȳ + m * p) / (n + m)", imaginary_rows(m))

    return Coding(stats.shrunk_mean(m), stats.prior, per_class(stats), derivation=derivation)


@encoder(
    "Sigmoid mean",
    FAMILY,
    "λ·p + (1 − λ)·ȳ, with λ = 1 / (1 + exp((n − k) / f))",
    *sigmoid_parameters(k=2.0, f=1.0),
    neutral=PRIOR,
    tasks=ANY_TASK,
    row_by_row=True,
)
def mean(stats: LevelStats, k: float, f: float) -> Coding:
    """Blends the prior and the level's mean along an S-curve. Levels well above k rows keep
    their own mean, and those well below get the prior."""
    doubt = expit((k - stats.weight) / f)
    values = doubt * stats.prior + (1 - doubt) * stats.mean

    def derivation(entry: int, output: int) -> list[Term]:
        return worked("λ * p + (1 - λ) * ȳ", *sigmoid_terms(k, f))

    return Coding(values, stats.prior, per_class(stats), derivation=derivation)


@encoder(
    "Target rank",
    FAMILY,
    "the rank of (n·ȳ + s·p) / (n + s) among the levels, from 0",
    SMOOTHING,
    neutral="where the prior would rank",
    tasks=ANY_TASK,
    gives="ranks",
)
def target_rank(stats: LevelStats, smoothing: float | str) -> Coding:
    """Label codes in the order of the levels' smoothed means. It keeps the order and drops the
    distances; tied levels share a rank."""
    seen = stats.weight[:, 0] > 0
    lift = stats.shrunk_mean(smoothing_rows(stats, smoothing))[seen] - stats.prior
    # Rounded, so that equal means tie however their sums were added up.
    lift = np.round(lift / (np.ptp(stats.target.values) or 1), 11)
    values = np.zeros((len(seen), lift.shape[1]))
    values[seen] = rankdata(lift, axis=0) - 1
    # Early periods have met fewer levels, and their ranks must not be lower for that.
    stretch = int(np.count_nonzero(stats.base.weight)) / len(lift)
    neutral: Floats = (lift < 0).sum(axis=0) + ((lift == 0).sum(axis=0) - 1) / 2

    def derivation(entry: int, output: int) -> list[Term]:
        gaps = values[seen, output] - values[entry, output]
        terms = [
            imaginary_rows(smoothing_rows(stats, smoothing), "s", smoothing == "auto"),
            Term("q", "(n * ȳ + s * p) / (n + s)", "the level's smoothed mean"),
            Term("lower", (gaps < 0).sum(), "levels with a lower smoothed mean"),
            Term("tied", (gaps == 0).sum() - 1, "other levels with the same smoothed mean"),
        ]
        if stretch == 1:
            return worked("lower + tied / 2", *terms)
        terms.append(Term("stretch", stretch, "all levels, over those that the feeding rows have"))
        return worked("(lower + tied / 2 + 0.5) * stretch - 0.5", *terms)

    stretched = (values + 0.5) * stretch - 0.5
    return Coding(stretched, neutral, per_class(stats), derivation=derivation)


@encoder(
    "Gradient",
    FAMILY,
    "Σ gradient / (Σ hessian + s)",
    Parameter("smoothing", 10.0, "number", "LightGBM's cat_smooth."),
    tasks=BUT_RATES,
    row_by_row=True,
)
def gradient(stats: LevelStats, smoothing: float) -> Coding:
    """The number by which LightGBM sorts levels in its first tree. It is negative where the
    level's target is above the prior."""
    hessian = 1.0 if stats.target.is_numeric else stats.prior * (1 - stats.prior)
    gradients = stats.weight * (stats.prior - stats.centre) - stats.power_sum(1)
    curvature = stats.weight * hessian + smoothing
    values = np.where(curvature > 0, gradients / curvature, 0.0)

    def derivation(entry: int, output: int) -> list[Term]:
        hessians = "n" if stats.target.is_numeric else "n * p * (1 - p)"
        return worked(
            "G / (H + s)",
            Term("s", smoothing, "the smoothing"),
            Term("G", "n * p - Σy", "the sum of the level's gradients"),
            Term("H", hessians, "the sum of its hessians"),
        )

    return Coding(values, names=per_class(stats), derivation=derivation)

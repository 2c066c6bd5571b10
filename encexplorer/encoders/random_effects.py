"""Shrinkage by a fitted model of how much the levels really differ."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from encexplorer.core.arrays import Floats
from encexplorer.core.credibility import credibility
from encexplorer.core.statistics import LevelStats, mean_exposure
from encexplorer.encoders.means import FAMILY, squares_within
from encexplorer.encoders.odds import ODDS_RATIO_TERMS, log_odds_ratio
from encexplorer.encoders.registry import ANY_TASK, BUT_RATES, Coding, encoder, per_class
from encexplorer.encoders.terms import Term, worked

# Bounds on log variances. The logistic ceiling keeps levels with one class only finite.
_LINEAR_BOUNDS = (-20.0, 14.0)
_LOGISTIC_BOUNDS = (-12.0, float(np.log(25.0)))


@encoder(
    "James-Stein",
    FAMILY,
    "μ + (1 − B)·(e − μ), with B = (L − 3)/(L − 1) · v / (v + τ²)",
    neutral="0, or the prior for a numeric target",
    tasks=ANY_TASK,
    row_by_row=True,
)
def james_stein(stats: LevelStats) -> Coding:
    """Shrinks each level's estimate e (its mean, or its log odds ratio for classes) by the share
    of its variance that is noise. It has nothing to tune."""
    whole = stats.reference
    seen = whole.weight[:, 0] > 0
    levels = int(seen.sum())
    estimates, noise = own = _estimates(stats)
    all_estimates, all_noise = own if whole is stats else _estimates(whole)
    pooled = map(_pool, all_estimates[seen].T, all_noise[seen].T)
    centre, spread = np.array(list(pooled)).T
    shrinkage = max(levels - 3, 0) / max(levels - 1, 1) * noise / (noise + spread)
    values = estimates - shrinkage * (estimates - centre)

    def derivation(entry: int, output: int) -> list[Term]:
        if stats.target.is_numeric:
            estimate = [
                Term("σ2", noise * stats.weight, "the variance of the target within levels"),
                Term("e", "ȳ", "the level's estimate"),
                Term("v", "σ2 / n", "its sampling variance"),
            ]
        else:
            estimate = [
                *ODDS_RATIO_TERMS,
                Term("e", "ln(a * d / (b * c))", "the level's estimate, a log odds ratio"),
                Term("v", "1 / a + 1 / b + 1 / c + 1 / d", "its sampling variance"),
            ]
        share = "(L - 3) / (L - 1) * v / (v + τ2)" if levels > 3 else "0"
        return worked(
            "μ + (1 - B) * (e - μ)",
            *estimate,
            Term("L", levels, "levels; with three or fewer nothing is shrunk"),
            Term("μ", centre + stats.centre, "the pooled estimate of all levels"),
            Term("τ2", spread, "the variance between the levels' true values"),
            Term("B", share, "the share that is shrunk away"),
        )

    if stats.target.is_numeric:
        return Coding(values + stats.centre, stats.prior, derivation=derivation)
    # A lone level has no rest to be compared with.
    return Coding(values * (levels > 1), names=per_class(stats), derivation=derivation)


def _estimates(stats: LevelStats) -> tuple[Floats, Floats]:
    """Each entry's estimate and its sampling variance."""
    if not stats.target.is_numeric:
        return log_odds_ratio(stats)
    if stats.target.is_rate:
        per_row = stats.prior[0] / mean_exposure(stats.observations)
        variance = credibility(stats).dispersion * per_row + 1e-100
        return stats.power_sum(1) / stats.weight, variance / stats.weight
    within, between = squares_within(stats.reference)
    spare_rows = stats.total_weight - np.count_nonzero(stats.reference.weight)
    variance = within / spare_rows if spare_rows > 0 else (within + between) / stats.total_weight
    floor = 1e-12 * (within + between) / stats.total_weight + 1e-100
    return stats.power_sum(1) / stats.weight, max(variance, floor) / stats.weight


def _pool(estimates: Floats, noise: Floats) -> tuple[float, float]:
    """The mean and variance of the levels' true values, by the method of Paule and Mandel."""
    spread = 0.0
    for _ in range(200):
        weights = 1 / (noise + spread)
        centre = float((weights * estimates).sum() / weights.sum())
        pulls = weights * (estimates - centre)
        misfit = float((pulls * (estimates - centre)).sum())
        expected = len(estimates) - 1
        if expected == 0 or misfit <= expected * (1 + 1e-12):
            break
        # Newton's step on 1 / misfit, which is nearly linear in the spread.
        spread += (misfit - expected) * misfit / (expected * float((pulls * pulls).sum()))
    return centre, spread


@encoder("Mixed model (GLMM)", FAMILY, "the level's random intercept", tasks=BUT_RATES)
def glmm(stats: LevelStats) -> Coding:
    """Fits a linear or logistic model with a random intercept per level, and uses that
    intercept. The model itself decides how much to shrink."""
    seen = stats.weight[:, 0] > 0
    rows, sums = stats.weight[seen, 0], stats.power_sum(1)[seen]
    values = np.zeros((len(seen), sums.shape[1]))
    models = [(0.0, 0.0)] * sums.shape[1]
    # With one level, or one row in each, differences between levels cannot be told from noise.
    if 1 < len(rows) < stats.total_weight:
        if stats.target.is_numeric:
            fits = [_linear_intercepts(rows, sums[:, 0] / rows, squares_within(stats)[0])]
        else:
            fits = [_logistic_intercepts(rows, own) for own in sums.T]
        values[seen] = np.column_stack([fit.intercepts for fit in fits])
        models = [(fit.base, fit.variance) for fit in fits]

    def derivation(entry: int, output: int) -> list[Term]:
        base, variance = models[output]
        if not variance:
            return worked("0", Term("τ2", 0.0, "the levels cannot be told apart from noise"))
        if stats.target.is_numeric:
            return worked(
                "n * k / (1 + n * k) * (ȳ - μ)",
                Term("μ", base + stats.centre, "the model's overall mean"),
                Term("k", variance, "its variance between levels over that within them"),
            )
        return worked(
            "τ2 * (events - n * q)",
            Term("τ2", variance, "the model's variance between levels"),
            Term("q", expit(base + values), "the rate that the model fits to the level"),
        )

    return Coding(values, names=per_class(stats), derivation=derivation)


class _Model(NamedTuple):
    intercepts: Floats
    base: float = 0.0
    variance: float = 0.0  # between levels; in the linear model, as a ratio to that within them


def _linear_intercepts(rows: Floats, means: Floats, squares: float) -> _Model:
    """By restricted maximum likelihood, profiled down to the ratio of the two variances."""

    def weigh(log_ratio: float) -> tuple[Floats, Floats]:
        weights = rows / (1 + rows * np.exp(log_ratio))
        return weights, means - (weights * means).sum() / weights.sum()

    def slope(log_ratio: float) -> float:
        weights, gaps = weigh(log_ratio)
        misfit = squares + (weights * gaps**2).sum() + 1e-100
        spent = weights.sum() - (weights**2).sum() / weights.sum()
        return float(spent - (rows.sum() - 1) * ((weights * gaps) ** 2).sum() / misfit)

    low, high = _LINEAR_BOUNDS
    if slope(low) >= 0:
        return _Model(np.zeros(len(rows)))
    best = high if slope(high) <= 0 else brentq(slope, low, high)
    weights, gaps = weigh(best)
    return _Model(np.exp(best) * weights * gaps, means[0] - gaps[0], np.exp(best))


def _logistic_intercepts(rows: Floats, events: Floats) -> _Model:
    """By maximum likelihood under Laplace's approximation. Equal levels are solved once."""
    rate = events.sum() / rows.sum()
    if not 0 < rate < 1:
        return _Model(np.zeros(len(rows)))
    pairs, which, copies = np.unique(rows + 1j * events, return_inverse=True, return_counts=True)
    n, hits = pairs.real, pairs.imag

    def loss(parameters: Floats) -> tuple[float, Floats]:
        base, variance = parameters[0], np.exp(parameters[1])
        odds = _likeliest_log_odds(n, hits, base, variance)
        p, effect = expit(odds), odds - base
        information = variance * n * p * (1 - p)
        bend = information * (1 - 2 * p) / (1 + information) ** 2
        penalty = effect**2 / variance
        fit = hits * odds - n * np.logaddexp(0, odds) - (penalty + np.log1p(information)) / 2
        by_base = hits - n * p - bend / 2
        by_variance = (penalty - information / (1 + information) - bend * effect) / 2
        return -float(copies @ fit), -np.array([copies @ by_base, copies @ by_variance])

    base, log_variance = minimize(
        loss,
        np.array([logit(rate), -1.0]),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-30, 30), _LOGISTIC_BOUNDS],
        options={"ftol": 1e-15, "gtol": 1e-8},
    ).x
    variance = np.exp(log_variance)
    return _Model((_likeliest_log_odds(n, hits, base, variance) - base)[which], base, variance)


def _likeliest_log_odds(n: Floats, hits: Floats, base: float, variance: float) -> Floats:
    # From 0, the logistic curve's inflection, Newton's method cannot overshoot.
    odds = np.zeros(len(n))
    for _ in range(100):
        p = expit(odds)
        step = (hits - n * p - (odds - base) / variance) / (n * p * (1 - p) + 1 / variance)
        odds += step
        if np.abs(step).max() < 1e-11:
            break
    return odds

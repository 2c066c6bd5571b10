"""Each supervised encoder by its textbook definition, on plain tables of rows.

`own` holds the feeding rows of the level and `pool` the rows that overall figures come from.
Both have the columns level, y and w. A class target comes as one 0/1 column at a time.
"""

from itertools import pairwise

import numpy as np
from scipy import optimize, stats
from scipy.special import expit


def mean(rows):
    return np.average(rows.y, weights=rows.w)


def counts(rows):
    return (rows.w * rows.y).sum(), (rows.w * (1 - rows.y)).sum()


def shrunk(own, pool, m):
    return ((own.w * own.y).sum() + m * mean(pool)) / (own.w.sum() + m)


def blend(own, pool, k, f):
    doubt = 1 / (1 + np.exp((own.w.sum() - k) / f))
    return doubt * mean(pool) + (1 - doubt) * mean(own)


def repeated(rows):
    return np.repeat(rows.y, rows.w.astype(int))


def levels(pool):
    return [pool[pool.level == level] for level in np.unique(pool.level)]


def squares_within(pool):
    return sum((rows.w * (rows.y - mean(rows)) ** 2).sum() for rows in levels(pool))


def auto_smoothing(pools):
    """One-way analysis of variance, added over the classes."""
    sizes = np.array([rows.w.sum() for rows in levels(pools[0])])
    total, count = sizes.sum(), len(sizes)
    noise = sum(map(squares_within, pools)) / (total - count)
    between = sum(r.w.sum() * (mean(r) - mean(pool)) ** 2 for pool in pools for r in levels(pool))
    signal = (between / (count - 1) - noise) * (count - 1) / (total - (sizes**2).sum() / total)
    return 1000 if signal <= 0 else np.clip(noise / signal, 0.1, 1000)


def odds_ratio(own, pool):
    (events, others), (all_events, all_others) = counts(own), counts(pool)
    cells = np.array([events, others, all_events - events, all_others - others]) + 0.5
    return np.log(cells[0] * cells[3] / cells[1] / cells[2]), (1 / cells).sum()


def target(own, pool, case):
    return shrunk(own, pool, auto_smoothing(case.pools))


def m_estimate(own, pool, case):
    return shrunk(own, pool, 1)


def sigmoid_mean(own, pool, case):
    return blend(own, pool, 2, 1)


def target_rank(own, pool, case):
    s = auto_smoothing(case.pools)
    gaps = np.array([shrunk(rows, pool, s) for rows in levels(pool)]) - shrunk(own, pool, s)
    return (gaps < -1e-12).sum() + ((abs(gaps) <= 1e-12).sum() - 1) / 2


def gradient(own, pool, case):
    p = mean(pool)
    hessian = 1 if case.task == "regression" else p * (1 - p)
    return (own.w * (p - own.y)).sum() / (own.w.sum() * hessian + 10)


def james_stein(own, pool, case):
    groups = levels(pool)

    def estimate(rows):
        if case.task != "regression":
            return odds_ratio(rows, pool)
        return mean(rows), squares_within(pool) / (pool.w.sum() - len(groups)) / rows.w.sum()

    e, v = np.array([estimate(rows) for rows in groups]).T

    def centre(spread):
        return np.average(e, weights=1 / (v + spread))

    def excess(spread):
        return ((e - centre(spread)) ** 2 / (v + spread)).sum() - (len(e) - 1)

    spread = 0 if excess(0) <= 0 else optimize.brentq(excess, 0, 1e6, xtol=1e-14)
    mine, noise = estimate(own)
    share = max(len(e) - 3, 0) / (len(e) - 1) * noise / (noise + spread)
    return mine - share * (mine - centre(spread))


def glmm(own, pool, case):
    n, y = np.array([(rows.w.sum(), mean(rows)) for rows in levels(pool)]).T
    if case.task == "regression":
        within = squares_within(pool)

        def fitted(log_ratio):
            weights = n / (1 + n * np.exp(log_ratio))
            base = np.average(y, weights=weights)
            misfit = within + (weights * (y - base) ** 2).sum()
            loss = (n.sum() - 1) * np.log(misfit) + np.log(n / weights).sum()
            return loss + np.log(weights.sum()), base

        best = optimize.minimize_scalar(
            lambda x: fitted(x)[0], bounds=(-20, 14), options={"xatol": 1e-9}
        ).x
        size = own.w.sum() * np.exp(best)
        return size / (1 + size) * (mean(own) - fitted(best)[1])

    def effects(base, variance, n, y):
        u = 0 * n
        for _ in range(12):
            p = expit(base + u)
            u = u + np.clip((n * (y - p) - u / variance) / (n * p * (1 - p) + 1 / variance), -1, 1)
        return u

    def loss(parameters):
        base, variance = parameters[0], parameters[1] ** 2 + 1e-9
        u = effects(base, variance, n, y)
        p = expit(base + u)
        fit = n * (y * np.log(p) + (1 - y) * np.log(1 - p)) - u**2 / variance / 2
        return -(fit - np.log1p(variance * n * p * (1 - p)) / 2).sum()

    base, deviation = optimize.minimize(loss, [0, 1], bounds=[(-5, 5), (-5, 5)], tol=1e-11).x
    return effects(base, deviation**2 + 1e-9, own.w.sum(), mean(own))


def beta(own, pool, case):
    low, span = (pool.y.min(), np.ptp(pool.y)) if case.task == "regression" else (0, 1)
    extra = max(10 - own.w.sum(), 0)
    a = ((own.w * (own.y - low)).sum() + extra * (mean(pool) - low)) / span
    b = own.w.sum() + extra - a
    mode = (a - 1) / (a + b - 2) if min(a, b) > 1 + 1e-9 else float(a > b)
    floored = max(a, 1e-3), max(b, 1e-3)
    return [
        a / (a + b),
        mode,
        stats.beta.median(*floored),
        *stats.beta.stats(*floored, moments="vsk"),
    ]


def bayesian(own, pool, case):
    y, w = np.r_[own.y, pool.y], np.r_[own.w, pool.w / pool.w.sum()]
    centre = np.average(y, weights=w)
    m2, m3, m4 = (np.average((y - centre) ** k, weights=w) for k in (2, 3, 4))
    return [centre, m2, m3 / m2**1.5, m4 / m2**2 - 3]


def quantile(own, pool, case):
    n = own.w.sum()
    mine, overall = (np.quantile(repeated(rows), [0.25, 0.5]) for rows in (own, pool))
    return (n * mine + overall) / (n + 1)


def histogram(own, pool, case):
    if case.task != "regression":
        return [1 - mean(own), mean(own)] if case.task == "binary" else mean(own)
    bins = np.searchsorted(np.quantile(repeated(pool), [0.25, 0.5, 0.75]), own.y)
    return np.bincount(bins, own.w, 4) / own.w.sum()


def woe(own, pool, case):
    events, others = (np.array(counts(own)) + 1) / (np.array(counts(pool)) + 2)
    return np.log(events / others)


def woe_binned(own, pool, case):
    """With `bins=3` and `min_share=0`: join the neighbours that differ least, by Ward's cost."""
    rates = np.round([mean(rows) for rows in levels(pool)], 11)
    groups = [list(np.unique(pool.level)[rates == rate]) for rate in np.unique(rates)]
    while len(groups) > 3:
        rows = [pool[np.isin(pool.level, group)] for group in groups]
        costs = [
            (mean(a) - mean(b)) ** 2 / (1 / a.w.sum() + 1 / b.w.sum()) for a, b in pairwise(rows)
        ]
        at = np.round(costs, 11).argmin()
        groups[at : at + 2] = [groups[at] + groups[at + 1]]
    mine = next(group for group in groups if own.level[0] in group)
    return woe(pool[np.isin(pool.level, mine)], pool, case)


def log_odds(own, pool, case):
    q, p = blend(own, pool, 20, 10), mean(pool)
    return np.log(q / p) - (np.log((1 - q) / (1 - p)) if case.task == "binary" else 0)


def bin_count(own, pool, case):
    if own.w.sum() < 5:
        own = pool[np.isin(pool.level, [r.level[0] for r in levels(pool) if r.w.sum() < 5])]
    events, others = counts(own)
    return [*[others] * (case.task == "binary"), events, odds_ratio(own, pool)[0]]


def of(name):
    """The definition of a registered encoder, or None for one that has none here."""
    return sigmoid_mean if name == "mean" else globals().get(name)

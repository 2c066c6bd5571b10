"""Optimal edges against brute force over every partition."""

from itertools import combinations, pairwise
from math import log

import numpy as np
import pytest

from encexplorer.core.binning import optimal_edges, roundest
from encexplorer.core.observations import read_observations
from encexplorer.core.partitions import trend_of
from encexplorer.errors import EncexplorerError


def edges_of(x, y, weights=None, max_bins=8, min_share=0.05, monotonic="auto", task=None):
    observations = read_observations(len(x), y, sample_weight=weights, task=task)
    return optimal_edges(np.asarray(x, float), observations, max_bins, min_share, monotonic)


def iv(bins, event, w):
    total = 0.0
    for rows in bins:
        e, n = w[rows & event].sum(), w[rows & ~event].sum()
        half = 0.5 * (e == 0 or n == 0)
        woe = log((e + half) / w[event].sum() / ((n + half) / w[~event].sum()))
        total += max((e / w[event].sum() - n / w[~event].sum()) * woe, 0)
    return total


def worth(x, y, w, edges, task, min_share, monotonic):
    """None where the edges break a constraint."""
    bins = [(x >= low) & (x < high) for low, high in pairwise([-np.inf, *edges, np.inf])]
    if edges and min(w[rows].sum() for rows in bins) < min_share * w.sum() - 1e-9:
        return None
    means = [np.average(y[rows], weights=w[rows]) for rows in bins]
    steps = "".join("u" if b > a else "d" for a, b in pairwise(means) if abs(b - a) > 1e-12)
    forbidden = {"ascending": "d", "descending": "u", "peak": "du", "valley": "ud", None: "x"}
    if forbidden[monotonic] in steps:
        return None
    if task == "regression":
        centre = np.average(y, weights=w)
        return sum(w[rows].sum() * (m - centre) ** 2 for rows, m in zip(bins, means, strict=True))
    if task == "binary":
        return iv(bins, y == 1, w)
    return sum(w[y == k].sum() / w.sum() * iv(bins, y == k, w) for k in set(y))


TRENDS = ["ascending", "descending", "peak", "valley", None]
CASES = [(task, trend) for task in ("binary", "regression") for trend in TRENDS]


@pytest.mark.parametrize(("task", "monotonic"), [*CASES, ("multiclass", None)])
def test_the_optimum_equals_brute_force(task, monotonic):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        level = rng.integers(0, 8, 70)
        x = np.where(rng.random(70) < 0.1 * (seed % 2), np.nan, level * 1.5)
        y = {
            "binary": (rng.random(70) < rng.random(8)[level]).astype(int),
            "regression": rng.normal(size=8)[level] + rng.normal(size=70),
            "multiclass": (level * rng.integers(0, 2, 70) + rng.integers(0, 2, 70)) % 3,
        }[task]
        weights = rng.integers(1, 4, 70) if seed % 3 else None
        max_bins, min_share = int(rng.integers(2, 7)), rng.choice([0, 0.05, 0.1, 0.2])
        w = np.ones(70) if weights is None else weights
        cuts = np.unique(x[~np.isnan(x)])[1:]
        every = (c for count in range(max_bins) for c in combinations(cuts, count))
        scores = [worth(x, y, w, list(c), task, min_share, monotonic) for c in every]
        found = edges_of(x, y, weights, max_bins, min_share, monotonic, task)
        assert len(found) < max_bins
        assert worth(x, y, w, found, task, min_share, monotonic) == pytest.approx(
            max(score for score in scores if score is not None)
        )


def test_auto_turns_only_where_the_rate_does():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, 5000)
    shapes = {"ascending": x, "descending": -x, "peak": 0.5 - x**2, "valley": x**2 - 0.5}
    for trend, shape in shapes.items():
        y = rng.random(5000) < 0.5 + 0.4 * shape
        bins = np.searchsorted(edges_of(x, y), x, "right")
        assert trend_of(np.bincount(bins, y) / np.bincount(bins)) == trend


def test_cautious_takes_no_turn_for_one_lucky_bin():
    x = np.arange(4).repeat([600, 250, 50, 100])
    y = np.concatenate([np.arange(n) < e for n, e in [(600, 270), (250, 40), (50, 0), (100, 12)]])
    assert edges_of(x, y) == (1, 2, 3)
    assert edges_of(x, y, monotonic="cautious") == (1, 2)
    y[900:960] = True
    assert edges_of(x, y, monotonic="cautious") == (1, 2, 3)


def test_a_sharp_step_is_found_between_the_points_of_the_grid():
    x = np.random.default_rng(0).integers(0, 20_000, 200_000)
    assert edges_of(x, x >= 6137) == (6137,)
    assert edges_of(x, 1e9 + (x >= 6137), task="regression") == (6137,)


def test_a_mostly_zero_column_is_cut_among_its_other_values():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(40_000) < 0.97, 0, rng.integers(1, 3000, 40_000))
    y = rng.random(40_000) < np.select([x == 0, x < 1000, x < 2000], [0.05, 0.3, 0.6], 0.9)
    found = edges_of(x, y, max_bins=4, min_share=0.001)
    assert found == pytest.approx((1, 1000, 2000), abs=100)


def test_weights_are_repeated_rows_and_have_no_scale():
    rng = np.random.default_rng(1)
    x, weights = rng.normal(size=2000), rng.integers(0, 5, 2000)
    y = rng.random(2000) < 1 / (1 + np.exp(-x))
    assert edges_of(x, y, weights) == edges_of(x.repeat(weights), y.repeat(weights))
    assert edges_of(x, y, weights / 7) == edges_of(x, y, weights / 7000)


@pytest.mark.parametrize(
    ("above", "up_to", "expected"),
    [
        (24, 31, 30),
        (3, 4, 4),
        (0.2, 0.3, 0.3),
        (-5, 3, 0),
        (1234.5, 1261, 1250),
        (-0.72, -0.68, -0.7),
        (0, 5e-324, 5e-324),
        (1, np.nextafter(1, 2), np.nextafter(1, 2)),
        (-1.7e308, 1.7e308, 0),
    ],
)
def test_an_edge_is_the_roundest_number_in_its_gap(above, up_to, expected):
    assert roundest(np.array([above], float), np.array([up_to], float)) == [expected]


@pytest.mark.parametrize("weights", [None, [2, 2, 2, 2]])
@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([7, 7, 7, 7], ()),
        ([np.nan] * 4, ()),
        ([-np.inf, -np.inf, np.inf, np.inf], ()),
        ([-np.inf, 1, 2, np.inf], (2,)),
        ([1, 1, np.inf, np.inf], ()),
    ],
)
def test_columns_with_little_to_cut(x, expected, weights):
    assert edges_of(x, [0, 0, 1, 1], weights) == expected


def test_constraints_that_allow_no_cut_give_one_bin():
    assert edges_of([1, 2, 3, 4], [0, 0, 1, 1], min_share=0.6) == ()
    assert edges_of([1, 2, 3, 4], [0, 0, 1, 1], monotonic="descending") == ()


def test_the_grid_bounds_the_work_however_many_bins_are_allowed():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(2, 3000))
    assert 20 < len(edges_of(x, y, max_bins=10_000, min_share=0, monotonic=None)) <= 128


def test_a_fold_with_one_class_gives_one_bin():
    observations = read_observations(4, [0, 0, 0, 1]).take(np.arange(3))
    assert optimal_edges(np.arange(3.0), observations, 8, 0.05, "auto") == ()


def test_a_multiclass_target_has_no_trend():
    with pytest.raises(EncexplorerError, match="no single event rate"):
        edges_of([1, 2, 3], ["a", "b", "c"], monotonic="ascending")

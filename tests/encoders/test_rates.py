"""Encoders and bins of a count or an amount over an exposure."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_tweedie_deviance

from encexplorer import Encoding
from encexplorer.core.binning import optimal_edges
from encexplorer.core.observations import read_observations
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import schemes_for
from encexplorer.errors import EncexplorerError, EncexplorerWarning
from tests.encoders.helpers import assert_close, served, trained

pytestmark = pytest.mark.filterwarnings("ignore::encexplorer.errors.EncexplorerWarning")
OF_RATES = [name for name, encoder in ENCODERS.items() if "poisson" in encoder.tasks]


def policies(rows=400, levels=6, spread=0.5, rate=0.5, shape=None, seed=0):
    """With a `shape`, each policy has a gamma-distributed risk of its own."""
    generator = np.random.default_rng(seed)
    level, years = generator.integers(levels, size=rows), generator.uniform(0.05, 2, rows)
    effects = generator.normal(0, spread, levels)
    risk = generator.gamma(shape, 1 / shape, rows) if shape else 1
    return level, generator.poisson(rate * years * np.exp(effects[level]) * risk), years, effects


@pytest.mark.parametrize("unit", [1, 365])
@pytest.mark.parametrize(("smoothing", "ratios"), [(0, [1.5, 0.5, 1]), (10, [4 / 3, 2 / 3, 1])])
def test_thirty_and_ten_claims_on_a_hundred_years_each(smoothing, ratios, unit):
    encoding, exposure = Encoding("relativity", smoothing=smoothing), np.array([40, 60, 100]) * unit
    assert_close(served(encoding, "aab", [25, 5, 10], "abz", exposure=exposure), np.log(ratios))


def test_given_smoothing_is_in_rows_of_the_mean_exposure():
    # The mean exposure is 2 and the prior 4 / 6, so one imaginary row adds 4/3 claims on 2 years.
    values = served("m_estimate", "aab", [1, 2, 1], "abz", exposure=[1, 2, 3])
    assert_close(values, [(3 + 4 / 3) / 5, (1 + 4 / 3) / 5, 4 / 6])


def test_a_level_without_claims_gets_half_a_claim_if_nothing_else_smooths_it():
    values = served("relativity(smoothing=0)", "ab", [4, 0], "ab", exposure=[1, 1])
    assert_close(values, np.log([2, 0.5 / 2.5]))


@pytest.mark.parametrize("name", OF_RATES)
def test_days_give_what_years_give(name):
    level, claims, years, _ = policies()
    rows = np.arange(len(level))
    contexts = [{}, {"groups": rows % 30, "times": rows // 9, "sample_weight": 0.5 + rows % 3}]
    per_day = 1 if name in ("relativity", "target_rank") else 365
    for scheme in schemes_for(ENCODERS[name]):
        encoding = Encoding(name, scheme, **({"folds": 3} if scheme == "nested" else {}))
        for context in contexts:
            in_years = trained(encoding, level, claims, exposure=years, **context)
            in_days = trained(encoding, level, claims, exposure=years * 365, **context)
            assert_close(in_days * per_day, in_years)


@pytest.mark.parametrize("scheme", ["kfold", "ordered"])
def test_feeding_rows_are_restated_at_the_whole_tables_rate(scheme):
    # The first period's rate is 4 / 4 and the table's 20 / 10. Its a has 3 claims for 1 expected.
    given = {"exposure": [1, 3, 2, 4], "times": [0, 0, 1, 1]}
    rates = trained(Encoding("target", scheme, smoothing=0), "abab", [3, 1, 8, 8], **given)
    assert_close(rates, [2, 2, 6, 2 / 3])
    logs = trained(Encoding("relativity", scheme, smoothing=1), "abab", [3, 1, 8, 8], **given)
    assert_close(logs, np.log([1, 1, 4 / 2, 2 / 4]))
    assert_close(trained(f"relativity:{scheme}", "abab", [0, 0, 8, 2], **given), [0] * 4)


@pytest.mark.parametrize("name", ["target", "relativity", "james_stein"])
def test_an_id_says_nothing(name):
    _, claims, years, _ = policies()
    assert np.ptp(trained(name, range(400), claims, exposure=years)) == 0


@pytest.mark.parametrize(
    ("task", "shape"), [("poisson", None), ("poisson", 0.3), ("tweedie", None)]
)
def test_the_estimated_smoothing_is_about_as_good_as_the_best(task, shape):
    level, y, years, effects = policies(12_000, 200, spread=0.3, shape=shape)
    scale = 1000 if task == "tweedie" else 1
    y = np.random.default_rng(1).gamma(y, scale) if task == "tweedie" else y
    truth = effects - np.log(np.exp(effects).mean())

    def error(smoothing):
        encoding = Encoding("relativity", smoothing=smoothing)
        return np.mean(
            (served(encoding, level, y, range(200), task, exposure=years).T - truth) ** 2
        )

    assert error("auto") < 1.1 * min(error(k * scale) for k in (3, 10, 20, 40, 80))


def test_one_claim_on_a_policy_of_an_hour_does_not_flatten_every_level():
    level, claims, years, _ = policies(4_000, 40)
    usual = served("relativity", level, claims, range(40), exposure=years)
    more = np.r_[level, 0], np.r_[claims, 1]
    assert_close(served("relativity", *more, range(40), exposure=np.r_[years, 1e-4]), usual, 0.04)


@pytest.mark.parametrize("name", ["target", "relativity", "count"])
def test_rows_without_exposure_count_for_nothing(name):
    level, claims, years, _ = policies()
    more = np.r_[level, 0, 9], np.r_[claims, 0, 0]
    plan = [Encoding(name), Encoding("m_estimate")]
    with pytest.warns(EncexplorerWarning, match="2 of 402 rows have no exposure"):
        found = served(plan, *more, range(10), exposure=np.r_[years, 0, 0])
    assert_close(found, served(plan, level, claims, range(10), exposure=years))
    assert np.isfinite(trained(plan, *more, exposure=np.r_[years, 0, 0])).all()


@pytest.mark.parametrize("name", ["quantile", "histogram", "beta", "glmm", "woe"])
def test_encoders_that_mean_nothing_for_a_rate_refuse_by_name(name):
    with pytest.raises(EncexplorerError, match=f"{name} needs.*'relativity'"):
        trained(name, "aab", [1, 2, 0], exposure=[1, 2, 3])


def deviance_of_bins(frame, edges, power, trend):
    """Infinite where the edges break a constraint."""
    bins = frame.groupby(np.searchsorted(edges, frame["x"], side="right"))
    rates = bins["y"].sum() / bins["years"].sum()
    steps = "".join("u" if b > a else "d" for a, b in pairwise(rates) if abs(b - a) > 1e-12)
    forbidden = {"ascending": "d", "descending": "u", "peak": "du", "valley": "ud", None: "x"}
    if forbidden[trend] in steps or bins.size().min() < 0.15 * len(frame):
        return np.inf
    fitted = np.maximum(rates.to_numpy()[bins.ngroup()], 1e-100)
    observed, years = frame["y"] / frame["years"], frame["years"]
    return mean_tweedie_deviance(observed, fitted, sample_weight=years, power=power)


@pytest.mark.parametrize("trend", ["ascending", "descending", "peak", "valley", None])
@pytest.mark.parametrize("power", [1, 1.5, 2])
def test_bins_explain_the_most_deviance(power, trend):
    x, y, years, _ = policies(120, 7, spread=0.8, seed=int(10 * power) + len(trend or ""))
    y = y + 0.1 * (power == 2)
    task = "poisson" if power == 1 else f"tweedie(power={power})"
    observations = read_observations(len(x), y, task=task, exposure=years)
    found = optimal_edges(x * 1.0, observations, 4, 0.15, trend)
    frame = pd.DataFrame({"x": x, "y": y, "years": years})
    every = (edges for cuts in range(4) for edges in combinations(range(1, 7), cuts))
    least = min(deviance_of_bins(frame, edges, power, trend) for edges in every)
    assert deviance_of_bins(frame, found, power, trend) == pytest.approx(least)

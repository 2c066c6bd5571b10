import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from encexplorer import EncexplorerError, compare, recommend
from encexplorer.comparison.metrics import find_metric
from encexplorer.comparison.splits import make_splits
from encexplorer.core.observations import read_observations
from encexplorer.errors import EncexplorerWarning

MODEL = "lightgbm(trees=20, learning_rate=0.2, leaves=4)"
TREE = DecisionTreeRegressor(criterion="poisson", min_samples_leaf=60, random_state=0)


def policies(task="poisson", rows=2_000):
    """Each pair of an area and a make has its own rate, and neither says anything alone."""
    random = np.random.default_rng(0)
    area, make, colour = random.integers(6, size=(3, rows))
    X = pd.DataFrame({"area": area, "make": make, "colour": colour}).astype(str)
    X["years"] = random.uniform(0.02, 1, rows)
    claims = random.poisson(X["years"] * np.where((area + make) % 2, 1.5, 0.15))
    return X, claims if task == "poisson" else random.gamma(2 * claims, 400)


@pytest.mark.parametrize("task", ["poisson", "tweedie"])
@pytest.mark.parametrize("model", [MODEL, "linear", TREE])
def test_days_and_years_give_the_same_ranking(task, model):
    X, y = policies(task, rows=600)
    years = X.pop("years")
    first, second = (
        compare(X, y, ["relativity", "one_hot"], task=task, exposure=one, model=model, folds=2)
        for one in (years, years * 365)
    )
    assert (first.settings["metric"], first.settings["split"]) == ("deviance", "stratified")
    pd.testing.assert_series_equal(first.table["mean"], second.table["mean"], rtol=1e-4)
    np.testing.assert_allclose(first.out_of_fold(), second.out_of_fold() * 365, rtol=1e-3)


def test_the_usual_contenders_all_run_and_none_reads_the_exposure_or_the_cost():
    X, y = policies(rows=300)
    X["cost"] = 500 * y
    result = compare(X, y, exposure=X["years"], model="lightgbm(trees=3)", folds=2)
    table = result.table
    assert result.best_plan["cost"] == result.best_plan["years"] == "drop"
    assert "giving the target away: 'cost'" in result.notices[0]
    assert set(table["status"]) == {"ok"}
    assert table.loc["relativity", "width"] == 3


def test_the_folds_share_rare_claims_evenly():
    claims = 1 * (np.arange(1_000) < 20)
    observations = read_observations(1_000, claims, task="poisson")
    splits = make_splits(observations, find_metric(None, "poisson"))
    assert [claims[split.valid].sum() for split in splits] == [4] * 5


def test_test_rows_need_their_exposure():
    X, y = policies(rows=300)
    arguments = {"exposure": X["years"], "model": "linear", "folds": 2}
    assert compare(X, y, "relativity", test=(X, y), **arguments).table["test_score"].iloc[0] > 0
    with pytest.raises(EncexplorerError, match="need their exposure"):
        compare(X, y, "relativity", test=(X.drop(columns="years"), y), **arguments)


@pytest.mark.parametrize("task", ["poisson", "tweedie"])
def test_the_search_finds_a_cross_in_any_unit_and_leaves_out_a_flag_of_a_claim(task):
    X, y = policies(task)
    X["claimed"] = 1 * (y > 0)
    with pytest.warns(EncexplorerWarning, match="claimed"):
        plans = [recommend(X, y, task=task, exposure=X["years"] * n, model=MODEL) for n in (1, 365)]
    assert plans[0] == plans[1]
    assert ("area", "make") in plans[0]
    assert plans[0]["claimed"] == plans[0]["years"] == "drop"
